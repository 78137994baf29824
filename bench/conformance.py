"""Builds programs and test suites with Kempe, under LLVM's verifier, and runs them everywhere."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from bench.allocators import compiler
from bench.build import Build
from bench.cache import cache_folder, cached
from bench.corpus import Program
from bench.execute import installed
from bench.jobs import run_jobs
from bench.llvm import Llvm, find_llvm
from bench.process import ToolError, run
from bench.suites import SUITES
from bench.targets import TARGETS, Target
from kempe import KempeError

VERIFY = ("-mllvm", "-verify-machineinstrs")
# -fPIC, so that thread-local variables are reached through a call.
CORNERS = Program("corners", "corners.c", flags=("-fPIC",))
GUARDED_CORNERS = Program(
    "guarded-corners",
    "corners.c",
    flags=("-fstack-protector-all", "-fno-omit-frame-pointer", "-gdwarf-4"),
)
UNWINDING = Program("unwinding", "unwinding.cpp")
# Each suite's flags, where they are not -O2.
_LEVELS = {
    ("jsoncpp", "i686"): ["-O2 -msse2 -mfpmath=sse"],  # with x87, clang's build fails too
}
_CSMITH_HEADERS = "-I/usr/include/csmith"


def csmith_program(seed: int) -> Program:
    """A random program, beside its `output` when gcc builds it for this machine.

    About one in ten never ends, and gives way to another.
    """

    def generate(folder: Path) -> None:
        folder.mkdir()
        source, binary = folder / "random.c", folder / "random"
        for attempt in count(seed * 100):
            run("env", "-C", folder, installed("csmith"), "--seed", str(attempt), "-o", source.name)
            run("gcc", "-w", _CSMITH_HEADERS, source, "-o", binary)
            try:
                done = run("prlimit", "--cpu=1", binary)
            except ToolError:
                continue
            (folder / "output").write_text(done.stdout)
            binary.unlink()
            return

    library = partial(cached, cache_folder() / "sources" / "csmith" / str(seed), generate)
    return Program(f"csmith-{seed}", "random.c", library, (_CSMITH_HEADERS, "-w"))


def with_flags(program: Program, flags: str) -> Program:
    return replace(program, flags=(*program.flags, *flags.split()))


def check_output(allocator: str, build: Build) -> str:
    """The program prints what clang's build of it prints; returns that."""
    with tempfile.TemporaryDirectory() as scratch:
        code = build.compile(allocator, Path(scratch, "program.o"), *VERIFY)
        return build.run_checked(build.link(code))


def check_suite(allocator: str, llvm: Llvm, name: str, target: Target, flags: str) -> str:
    suite = SUITES[name]
    command = [*compiler(allocator, llvm, suite.is_cxx), f"--target={target.triple}"]
    with tempfile.TemporaryDirectory() as scratch:
        verdict = suite.run(target, suite.make(command, [*flags.split(), *VERIFY], Path(scratch)))
    print(f"{name} {target.name} {flags}: {verdict}", flush=True)
    return verdict


def checks(llvm: Llvm, options: argparse.Namespace) -> dict[str, Callable[[], str]]:
    groups = {
        "corners": [CORNERS, GUARDED_CORNERS, UNWINDING, with_flags(UNWINDING, "-O0")],
        "csmith": [csmith_program(seed) for seed in range(1, options.csmith + 1)],
    }
    jobs: dict[str, Callable[[], str]] = {}
    for name in options.programs:
        for target in map(TARGETS.get, options.targets):
            for program in groups.get(name, []):
                build = Build(llvm, program, target)
                jobs[" ".join([str(build), *program.flags])] = partial(
                    check_output, options.allocator, build
                )
            levels = ["-O0", f"-O2 {target.debug_flag}"] if name == "lua" else ["-O2"]
            levels += ["-O3 -march=x86-64-v3"] * (name == "lua" and target.name == "x86_64")
            for flags in _LEVELS.get((name, target.name), levels) if name in SUITES else []:
                check = partial(check_suite, options.allocator, llvm, name, target, flags)
                jobs[f"{name} {target.name} {flags}"] = check
    return jobs


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.conformance", description=__doc__)
    add = parser.add_argument
    add("-a", "--allocator", default="split")
    names = ["corners", "csmith", *SUITES]
    add("-p", "--programs", nargs="+", choices=names, default=names)
    add("-t", "--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    add("--csmith", type=int, default=10, metavar="N", help="how many random programs")
    add("-j", "--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    jobs = checks(find_llvm(), options)
    passed = run_jobs(jobs, options.jobs)
    print(f"{options.allocator}: {len(passed)} of {len(jobs)} programs run right")
    return len(passed) < len(jobs)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KempeError as error:
        sys.exit(str(error))
