"""Neither end of the channel trusts what it reads. `bench.fuzz_channel` damages many more."""

import os
import sys
from array import array
from pathlib import Path

import pytest

from kempe import KempeError
from kempe.llvm.plugin import script
from kempe.llvm.plugin.server import ALLOCATE, Server
from kempe.llvm.plugin.service import FRAMES, FUNCTION, Service
from tests.support.fuzz_channel import ENDS, outcome, samples

SOURCE = Path(__file__).with_name("channel.cpp")


@pytest.mark.parametrize("end", ENDS)
def test_a_damaged_message_gives_a_result_or_a_message(llvm, tmp_path, end):
    modules = samples(llvm, tmp_path, ["x86_64-linux-gnu"])
    found = {outcome(modules[seed % 2], end, seed) for seed in range(6)}
    assert found - {"a result"} == {"a message"}


@pytest.mark.parametrize(
    "kind, answer, cause",
    [
        (FUNCTION, [script.FINISH], "leaves a value with no register"),
        (FUNCTION, [script.ASSIGN, 10**6], "names what the function does not have"),
        (FUNCTION, [script.GO_BEFORE], "ends early"),
        (FUNCTION, [script.FINISH + 1], "has an unknown command"),
        (FUNCTION, [script.ERASE, 0, script.ERASE, 0], "names an instruction that is not there"),
        (FRAMES, [0] * 99, "leaves a block without its frame"),
    ],
)
def test_a_wrong_answer_is_refused_with_its_cause(compilers, monkeypatch, kind, answer, cause):
    usual = Service.answer
    monkeypatch.setattr(
        Service, "answer", lambda *asked: answer * (asked[1] == kind) or usual(*asked)
    )
    assert cause in compilers(f"c++ -O2 -c {SOURCE}", 1).err
    assert os.listdir() == []


@pytest.mark.parametrize("count", [2**40, -1])
def test_no_room_is_made_for_more_instructions_than_a_question_holds(count):
    numbers = array("q", [0] * 7 + [count]).tobytes()
    with pytest.raises(KempeError, match=f"no room for {count} instructions"):
        Service(None).answer(FUNCTION, numbers, b"x86\0f\0f.c\0f.c\0")


def test_noise_at_the_door_does_not_shut_it():
    knock = """if True:
        import os, socket
        door = socket.socket(fileno=int(os.environ["KEMPE_CHANNEL"]))
        ours, theirs = socket.socketpair()
        door.send(b"noise")
        socket.send_fds(door, [b"k"], [theirs.fileno()])
        ours.settimeout(30)
        assert ours.recv(99)"""
    server = Server(lambda _: ALLOCATE, lambda *_: [])
    assert server.run([sys.executable, "-c", knock], {}) == 0
    assert server.connected == 1
