"""Single-steps programs under gdb, and checks at each instruction that the stack can be unwound.

What a function is entered with is the truth: the backtrace, the caller's stack pointer and its
callee-saved registers. gdb must find all that again from the unwinding tables, wherever the
function has got to. The functions are those that Kempe's build can leave or branch in before it
makes a frame. The same functions of clang's build are judged in the same way.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench.allocators import CLANG
from bench.build import Build
from bench.corpus import PROGRAMS, Program
from bench.execute import code_symbols, counts_by_address, emulator, installed
from bench.llvm import find_llvm
from bench.output import markdown
from bench.process import run
from bench.targets import TARGETS
from kempe import KempeError

REGIONS = Program("regions", "regions.cpp")
_SCRIPT = Path(__file__).with_name("programs") / "stepping.gdb.py"
# The callee-saved registers, the register of a second argument, and the instructions that call.
_CONVENTIONS = {
    "x86_64": (["rbx", "rbp", "r12", "r13", "r14", "r15"], "rsi", ["call"]),
    "aarch64": ([f"x{number}" for number in range(19, 30)], "x1", ["bl", "blr"]),
    "riscv64": (["fp", *(f"s{number}" for number in range(1, 12))], "a1", ["jal", "jalr"]),
}
# An instruction that lowers the stack pointer, and one that branches.
_FRAMING = re.compile(r"\t(push|sub\w*\t.*, %rsp|sub\tsp,|addi\tsp, sp, -|.*\[sp, #-\w+\]!)")
_BRANCH = re.compile(r"\t(j\w+|b\.\w+|[ct]bn?z|b(eq|ne|[lg][te])[uz]?)\t")


class Verdict(NamedTuple):
    checked: dict[str, int]  # by function: how many of its instructions
    faults: list[str]


def with_moved_saves(build: Build, code: Path) -> set[str]:
    listing = run(build.llvm.tool("llvm-objdump"), "-d", "--no-show-raw-insn", code).stdout
    _, *pieces = re.split(r"\n[0-9a-f]+ <([^.].*)>:\n", listing)
    return {
        name
        for name, body in zip(pieces[::2], pieces[1::2], strict=True)
        if (frame := _FRAMING.search(body)) and _BRANCH.search(body, 0, frame.start())
    }


def stepped(build: Build, code: Path, calls: int, wanted: Callable[[str], bool]) -> Verdict:
    """Follows the first `calls` calls of each wanted function in an object file."""
    binary = build.link(code)
    own = {each.name for each in code_symbols(build.llvm, code) if wanted(each.name)}
    symbols = code_symbols(build.llvm, binary)
    # qemu crawls through a page with a breakpoint, so none may wait for a call that never comes.
    build.run(binary, counted=True)
    runs = counts_by_address(binary)[0]
    called = [each for each in symbols if each.name in own and each.size and runs[each.address]]
    saved, second, calling = _CONVENTIONS[build.target.name]
    task = {
        "functions": [[each, min(calls, runs[each.address])] for each in called],
        "landing": [each.address for each in symbols if each.name == "_Unwind_SetIP"],
        "leaving": [each.address for each in symbols if each.name.endswith("longjmp")],
        "saved": saved,
        "second": second,
        "calling": calling,
    }
    with tempfile.TemporaryDirectory() as scratch:
        socket, given, script = (Path(scratch, name) for name in ("gdb", "input", "step.py"))
        given.write_bytes(build.program.standard_input())
        script.write_text(f"{_SCRIPT.read_text()}\nmain(**json.loads({json.dumps(task)!r}))\n")
        command = [emulator(build.target), "-g", socket, binary, *build.program.arguments()]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with given.open() as stdin, subprocess.Popen(command, stdin=stdin, **quiet) as program:
            try:
                while not socket.exists() and program.poll() is None:
                    time.sleep(0.01)
                gdb = installed("gdb-multiarch"), "-batch", "-nx"
                said = run(*gdb, "-ex", f"target remote {socket}", "-x", script, binary)
            finally:
                program.kill()
    if "\nverdict " not in said.stdout:
        raise KempeError(f"gdb did not get through {binary}:\n{said.stderr}")
    return Verdict(*json.loads(said.stdout.rpartition("\nverdict ")[2]))


def main() -> int:
    programs = {REGIONS.name: REGIONS, **PROGRAMS}
    parser = argparse.ArgumentParser(prog="python -m bench.stepping", description=__doc__)
    add = parser.add_argument
    add("-p", "--programs", nargs="+", choices=programs, default=["regions", "lua", "pugixml"])
    add("-t", "--targets", nargs="+", choices=_CONVENTIONS, default=list(_CONVENTIONS))
    add("--calls", type=int, default=8, help="how many calls of each function to follow")
    options = parser.parse_args()
    rows, faults = [], []
    for target in options.targets:
        for name in options.programs:
            build = Build(find_llvm(), programs[name], TARGETS[target])
            moved = None
            for allocator in ("split", CLANG):
                with tempfile.TemporaryDirectory() as scratch:
                    code = build.compile(allocator, Path(scratch, "program.o"))
                    moved = moved or with_moved_saves(build, code)
                    verdict = stepped(build, code, options.calls, moved.__contains__)
                counts = len(verdict.checked), sum(verdict.checked.values()), len(verdict.faults)
                rows.append([str(build), allocator, *(f"{count:,}" for count in counts)])
                print(*rows[-1], file=sys.stderr)  # it takes minutes for each
                faults += [f"{build}: {fault}" for fault in verdict.faults if allocator != CLANG]
    print(markdown(["program", "build", "functions", "instructions", "wrong"], rows, 2))
    print(*faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KempeError as error:
        sys.exit(str(error))
