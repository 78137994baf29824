"""Damages one message between `kempe llc` and its plugin, on its way to either end.

Well-formed damage may give other code, as a damaged file may be another program. What must not
happen is a crash, a hang, a traceback, or an end with no message.
"""

import os
import re
import resource
import signal
import socket
import sys
import traceback
from array import array
from pathlib import Path
from random import Random
from unittest.mock import patch

from bench.process import run
from kempe.cli.main import main
from kempe.llvm.plugin import server
from kempe.llvm.plugin.service import Service

ENDS = ("question", "answer", "header", "stream")
TRIPLES = ("x86_64-linux-gnu", "aarch64-linux-gnu", "riscv64-linux-gnu")
_SOURCE = Path(__file__).resolve().parents[1] / "plugin" / "channel.cpp"
_MEMORY = 2 << 30
_SECONDS = 30
_NUMBERS = (0, 1, -1, -2, 255, 4096, 65536, 2**24, 2**31, 2**32, 2**40, 2**62, 2**63 - 1, -(2**63))
_CRASH = re.compile(r"Traceback|Stack dump|crashed|by signal|out of memory")


class Sample:
    """A module of IR, and how many messages it takes."""

    def __init__(self, llvm, triple, flags, folder):
        self.path = Path(folder, f"{triple}{''.join(flags)}.ll")
        options = [f"--target={triple}", "-O2", *flags, "-S", "-emit-llvm"]
        run(llvm.tool("clang++"), *options, _SOURCE, "-o", self.path)
        self.output = self.path.with_suffix(".o")
        self.words = ["llc", "-filetype=obj", str(self.path), "-o", str(self.output)]
        with patch.object(Service, "answer", autospec=True, side_effect=Service.answer) as answer:
            assert main(self.words) == 0
        self.questions = answer.call_count


def samples(llvm, folder, triples=TRIPLES):
    return [Sample(llvm, each, flags, folder) for each in triples for flags in ([], ["-g"])]


def outcome(sample, end, seed):
    """Whether it was "a result" or "a message", or else what went wrong."""
    log = sample.path.with_suffix(".log")
    sample.output.unlink(missing_ok=True)
    with log.open("w") as said:
        if not (child := os.fork()):
            _run(sample, _Damage(Random(f"{end} {seed}"), sample), end, said)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    text = log.read_text(errors="replace")
    if status < 0:
        return f"ended by {signal.Signals(-status).name}"
    if _CRASH.search(text):
        lines = [line for line in text.splitlines() if re.search("ERROR|Error|pass '", line)]
        return f"a crash: {' '.join(lines[-2:])} {text.splitlines()[-1]}"[:300]
    if sample.output.exists() != (status == 0):
        return f"status {status} {'with' if status else 'without'} an output"
    if status and not re.search(r"^(kempe|.*error): \S", text, re.MULTILINE):
        return f"status {status} and no message"
    return "a message" if status else "a result"


def _run(sample, damage, end, said):
    """In a process of its own, which never returns."""
    status = 1
    try:
        os.dup2(said.fileno(), 2)
        sys.stderr = said
        os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS, _SECONDS))
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(2 * _SECONDS)
        getattr(damage, end)()
        status = main(sample.words)
    except BaseException:
        traceback.print_exc(file=said)
    finally:
        said.flush()
        os._exit(status)


class _Damage:
    """Each public method patches one end, for good."""

    def __init__(self, random, sample):
        self._random = random
        self._wait = random.randrange(sample.questions - 1)

    def question(self):
        usual = Service.answer

        def answer(service, kind, numbers, text):
            if self._is_due():
                if self._random.random() < 0.9:
                    numbers = array("q", self._numbers(array("q", numbers).tolist())).tobytes()
                else:
                    text = self._bytes(text)
            return usual(service, kind, numbers, text)

        Service.answer = answer

    def answer(self):
        usual = Service.answer

        def answer(*question):
            numbers = usual(*question)
            return (self._numbers(numbers) or [0]) if numbers and self._is_due() else numbers

        Service.answer = answer

    def header(self):
        """What the server reads first of a question."""
        usual = server._receive

        def receive(client, size):
            received = usual(client, size)
            if size == 32 and self._is_due():
                return self._bytes(received).ljust(size, b"\0")[:size]
            return received

        server._receive = receive

    def stream(self):
        """What the plugin reads: noise before an answer, or half of one and then the end."""
        usual = server._send

        def send(client, numbers):
            if not (numbers and self._is_due()):
                usual(client, numbers)
            elif self._random.random() < 0.5:
                client.sendall(self._random.randbytes(self._random.randint(1, 40)))
                usual(client, numbers)
            else:
                whole = array("q", [len(numbers), ~len(numbers), *numbers]).tobytes()
                client.sendall(whole[: self._random.randrange(len(whole))])
                client.shutdown(socket.SHUT_WR)

        server._send = send

    def _is_due(self):
        self._wait -= 1
        return self._wait == -1

    def _numbers(self, numbers):
        random = self._random
        for _ in range(random.choice((1, 1, 1, 2, 4))):
            if not numbers:
                break
            at, how = random.randrange(len(numbers)), random.random()
            if how < 0.25:
                numbers[at] = random.choice(_NUMBERS)
            elif how < 0.5:
                numbers[at] = random.choice(numbers)
            elif how < 0.8:
                numbers[at] ^= 1 << random.choice((0, 0, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12))
            elif how < 0.88:
                del numbers[at : at + random.randint(1, 4)]
            elif how < 0.96:
                numbers[at:at] = numbers[at : at + random.randint(1, 4)]
            else:
                del numbers[at:]
        return numbers

    def _bytes(self, text):
        random = self._random
        at = random.randrange(len(text) + 1)
        new = random.choice((b"", b"\0", b"\xff", random.randbytes(3)))
        return text[:at] + new + text[at + random.choice((1, 1, 8, len(text))) :]
