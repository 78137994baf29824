"""A failure on either side ends both, with a message and no output."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import kempe

SOURCE = "int first(int x) { return x * x; }\nint second(int x) { return x * x + 1; }\n"
TILES = """#include <immintrin.h>
void tiles(void *at) {
    __tile1024i a = {16, 64}; __tile_loadd(&a, at, 64); __tile_stored(at, 64, a); }
"""
AMX = "-O2 -mamx-tile -mamx-int8"


def compiler():
    """The process that the allocator's own has started."""
    children = Path(f"/proc/self/task/{os.getpid()}/children")
    if children.exists():
        return int(children.read_text())
    return int(subprocess.check_output(["pgrep", "-P", str(os.getpid()), "clang"]))


def kills_the_compiler(problem):
    os.kill(compiler(), signal.SIGSEGV)
    return kempe.Placement(problem)


def is_killed(problem):
    os.kill(os.getpid(), signal.SIGKILL)


def is_interrupted(problem):
    os.kill(os.getpid(), signal.SIGINT)


def is_terminated(problem):
    os.kill(os.getpid(), signal.SIGTERM)


def is_mistaken(problem):
    return None


def raises(problem):
    return 1 / 0


@pytest.mark.parametrize(
    ("allocator", "status", "message"),
    [
        (kills_the_compiler, 1, "kempe: clang"),
        (is_killed, -signal.SIGKILL, "the allocator's process has ended"),
        (is_interrupted, 130, "interrupted"),
        (is_terminated, 143, "interrupted"),
        (is_mistaken, 1, "must return a kempe.Placement"),
        (raises, 1, "ZeroDivisionError"),
    ],
)
def test_either_side_takes_the_other_with_it(compilers, allocator, status, message):
    Path("a.c").write_text(SOURCE)
    chosen = f"{__file__}:{allocator.__name__}"
    command = [sys.executable, "-m", "kempe", "cc", "--fallback", "--allocator", chosen]
    # The pipes close only when the compiler has ended, too.
    done = subprocess.run(
        [*command, "-fno-crash-diagnostics", "-c", "a.c"], capture_output=True, text=True
    )
    assert done.returncode == status
    assert message in done.stderr
    assert os.listdir() == ["a.c"]


def test_an_allocation_that_fails_the_check_is_never_applied(compilers, monkeypatch):
    from kempe.pipeline import allocate

    def damaged(problem, placement):
        assignment = finish(problem, placement)
        assignment.location[len(assignment.location) - 1] += 1
        return assignment

    finish = allocate.finish
    monkeypatch.setattr(allocate, "finish", damaged)
    Path("a.c").write_text(SOURCE)
    assert "of first" in compilers("cc --fallback -O2 -c a.c", 1).err
    assert os.listdir() == ["a.c"]


def test_what_kempe_cannot_handle_is_named_or_handed_to_clang(compilers):
    Path("a.c").write_text(SOURCE)
    Path("tiles.c").write_text(TILES)
    assert "tiles.c: in tiles: AMX is not" in compilers(f"cc {AMX} -c a.c tiles.c", 2).err
    assert sorted(os.listdir()) == ["a.c", "tiles.c"]
    said = compilers(f"cc --fallback --dump dump {AMX} -c tiles.c a.c").err
    assert said.count("clang allocates this file, not Kempe") == 1
    assert {"a.o", "tiles.o"} <= set(os.listdir())
    assert sorted(path.stem for path in Path("dump").glob("*.tac")) == ["first", "second"]


@pytest.mark.parametrize("option, status", [("", 2), ("--fallback", 0)])
def test_a_refusal_is_not_shown_as_a_crash(compilers, version, option, status):
    Path("tiles.c").write_text(TILES)
    said = compilers(f"cc {option} {AMX} -c tiles.c", status).err
    assert said.startswith("kempe: ") and len(said.splitlines()) <= 2
    assert sorted(os.listdir()) == ["tiles.c", *["tiles.o"] * (not status)]


def test_standard_input_is_compiled_even_after_a_fallback(compilers):
    command = [sys.executable, "-m", "kempe", "cc", "--fallback", *AMX.split(), "-S", "-xc", "-"]
    done = subprocess.run([*command, "-o", "-"], input=TILES, capture_output=True, text=True)
    assert done.stdout.count("tiles:") == 1
    assert "clang allocates this file, not Kempe" in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "-c wrong.c -o a.o",
        f"{AMX} -c tiles.c -o a.o",
        "-c a.c wrong.c",
        "--fallback -c wrong.c -o a.o",
        "--fallback --allocator nonesuch -c a.c",
        "--explain a.c -c a.c",
        "needy.c -o a.o",
        "@words",
    ],
)
def test_a_failed_run_leaves_an_existing_output_as_it_was(compilers, line):
    files = {
        "a.c": SOURCE,
        "a.o": "old",
        "tiles.c": TILES,
        "wrong.c": "int f(void) { return }",
        "needy.c": "int absent(void); int main(void) { return absent(); }",
        "words": "-c wrong.c '-oa.o'",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    os.utime("a.o", (1, 1))
    assert compilers(f"cc {line}", 2).err
    assert {path.name: path.read_text() for path in Path().iterdir()} == files
    assert os.stat("a.o").st_mtime == 1
