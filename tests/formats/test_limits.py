"""Input past a limit is refused with the limit's name, in little memory."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import kempe
from bench import limits
from kempe.pipeline.parallel import in_order
from tests.support.commands import as_json, command
from tests.support.fuzz import MIR, SAMPLES

resource = pytest.importorskip("resource")

MEMORY = 200 << 20
MANY = 10_000_001
HUGE = 99_999_999_999
PLAIN = SAMPLES / "plain.tac"
COMMANDS = {
    "tac": ("alloc", "-k3"),
    "mir": ("alloc",),
    "ll": ("live",),
    "col": ("color",),
    "ranges": ("color",),
    "toml": ("alloc", PLAIN, "--target"),
    "txt": ("graph", SAMPLES / "graph.col", "--mapping-file"),
}


def refusal(path, words=None):
    done = subprocess.run(
        [sys.executable, "-m", "kempe", *(words or COMMANDS[path.suffix[1:]]), path],
        capture_output=True,
        text=True,
        timeout=120,
        env={**os.environ, "PYTHONPATH": str(Path(kempe.__file__).parents[1])},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
    )
    path.unlink()
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert done.stderr.startswith(f"kempe: {path}")
    return done.stderr


def registers(count):
    return f"format = 1\nclasses.all = {[f'r{number}' for number in range(count)]}\n"


def tables(kind, count, entry):
    return registers(3) + "".join(f"{kind}.t{number} = {entry}\n" for number in range(count))


@pytest.mark.parametrize(
    "kind, text, message",
    [
        ("col", lambda: f"p edge {HUGE} 0", ":1: the header claims 99,999,999,999 nodes"),
        ("col", lambda: f"p edge 2 {HUGE}", ":1: the header claims 99,999,999,999 edges"),
        ("col", lambda: "p edge 2 1\n" + "e 1 2\n" * 5_000_000, ":4: the header gives 1 edges"),
        ("col", lambda: "p edge 2 1\n" + "10 " * MANY, ":2: the line is longer"),
        ("col", lambda: "\n" * 50_000_001, "more than 50,000,000 lines"),
        ("ranges", lambda: f"2 {HUGE}", ":1: the header claims 99,999,999,999 ranges"),
        ("ranges", lambda: "2 1 1 0 " + "10 " * MANY, ":1: the header gives 1 ranges"),
        ("ranges", lambda: "\n" * MANY, "more than 10,000,000 lines"),
        (
            "ranges",
            lambda: "2 7100" + "".join(f"\n{key} 0 9 1" for key in range(1, 7101)),
            "the limit is 25,000,000",
        ),
        ("tac", lambda: "x = 1\n" + "x=1;" * MANY, ":2: the line is longer"),
        ("tac", lambda: "\n" * MANY, "more than 5,000,000 lines"),
        ("tac", lambda: "op " + '"\\' * 500_000, ":1: expected an operation's name"),
        ("mir", lambda: MIR.read_text().replace("RET 0", "RET 0" + ",%0" * 4_000_000, 1), "longer"),
        ("txt", lambda: "10 " * MANY, ":1: the line is longer"),
        ("toml", lambda: registers(4097), "the limit is 4096"),
        ("toml", lambda: tables("classes", 1024, "['r0']"), "1025 classes; the limit is 1024"),
        ("toml", lambda: tables("parts", 1025, "{}"), "1025 parts; the limit is 1024"),
        ("toml", lambda: "a." * 1_000_000 + "a = 1", ":1: a key has more than 16 parts"),
    ],
)
def test_input_past_a_limit_is_refused_in_little_memory(tmp_path, kind, text, message):
    path = tmp_path / f"large.{kind}"
    path.write_text(text())
    assert message in refusal(path)


@pytest.mark.parametrize(
    "limit", [each for each in limits.LIMITS if not each.is_large], ids=lambda limit: limit.name
)
def test_input_just_past_a_limit_is_refused_by_its_name(monkeypatch, tmp_path, limit):
    monkeypatch.setenv("PYTHONPATH", str(Path(kempe.__file__).parents[1]))
    assert limits.attempt(limit, limit.sizes[0], tmp_path)[1] == ""


@pytest.mark.parametrize(
    "limit, name, within, more, message",
    [
        ("appel.MAX_LINES", "g.appel", "a --> b\n\n\n", "\n", ": the text has more than 3 lines"),
        ("appel.MAX_NODES", "g.appel", "a --> b c\n", "d --> a", ":2: the graph has more than 3"),
        ("appel.MAX_NEIGHBORS", "g.appel", "a --> b c d\n", "b --> a", ":2: the graph lists more"),
        ("range_table.MAX_NODES", "r.csv", "from,to\n" + "1,2\n\n" * 3, "1,2", ":8: the table has"),
    ],
)
def test_a_lowered_limit_on_a_graph_is_exact(
    monkeypatch, tmp_path, limit, name, within, more, message
):
    monkeypatch.setattr(f"kempe.formats.{limit}", 3)
    path = tmp_path / name
    path.write_text(within)
    assert command("color", path)[0] == 0
    path.write_text(within + more)
    assert f"{name}{message}" in command("color", path)[2]


def test_calls_in_bril_may_not_nest_past_the_limit(monkeypatch, tmp_path):
    monkeypatch.setattr("kempe.bril.interpreter.MAX_CALL_DEPTH", 3)
    (tmp_path / "f.bril").write_text("@main { call @main; }")
    assert "f.bril:1: " in (errors := command("run", tmp_path / "f.bril")[2])
    assert "nested more than 3 deep" in errors


def all_live_at_once(count):
    names = [f"v{number}" for number in range(count)]
    return "".join(f"{name} = 1\n" for name in names) + f"call f({', '.join(names)})"


@pytest.mark.parametrize("words", [("graph",), ("alloc", "-k3", "--allocator=coloring")])
def test_a_graph_past_its_limit_is_refused_in_little_memory(tmp_path, words):
    path = tmp_path / "wide.tac"
    path.write_text(all_live_at_once(4600))
    assert "10,000,000" in refusal(path, words)


@pytest.mark.parametrize(
    "limit, words, message",
    [
        ("analysis.dataflow.gen_kill.MAX_BITS", ("dataflow", "reaching", PLAIN), "limit"),
        ("tac.run.interpreter.MAX_CALL_DEPTH", ("run", PLAIN, 1, 2), "nested more than 1 "),
    ],
)
def test_a_limit_that_takes_long_to_reach_holds_when_lowered(monkeypatch, limit, words, message):
    monkeypatch.setattr(f"kempe.{limit}", 1)
    status, _, errors = command(*words)
    assert status == 2
    assert message in errors


@pytest.mark.parametrize("kind", COMMANDS)
def test_a_file_past_its_size_is_refused_unread(tmp_path, kind):
    path = tmp_path / f"large.{kind}"
    path.touch()
    os.truncate(path, (1 << 30) + 1)
    assert "the file is larger than" in refusal(path)


@pytest.mark.parametrize("method", ["basic", "dsatur", "optimal"])
def test_a_huge_number_of_colours_costs_nothing(method):
    colors = as_json("color", SAMPLES / "loops.ranges", "-k", HUGE, "--method", method)["colors"]
    assert set(colors.values()) == {0, 1, 2}


def test_a_huge_number_of_jobs_starts_few_processes():
    import multiprocessing

    counts = [len(multiprocessing.active_children()) for _ in in_order(int, 500, HUGE)]
    assert 1 < max(counts) <= max(os.cpu_count(), 4)


def test_a_message_does_not_repeat_an_enormous_name(tmp_path):
    (tmp_path / "f.tac").write_text("goto " + "a" * 100_000)
    errors = command("live", tmp_path / "f.tac")[2]
    assert "f.tac:1: there is no label aaa" in errors
    assert len(errors) < 10_000
