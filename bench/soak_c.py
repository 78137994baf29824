"""Runs csmith's random C programs through Kempe, under LLVM's verifier.

    python -m bench.soak_c --programs 1500 -j 2

The programs take the targets and the sets of flags in turn, and one in three is starved of
registers. Each must print the checksum that gcc's build does, or else that of clang's for the same
target. A failure counts only if clang's build runs: on ARM, a pointer into a packed structure can
stop both. One that fails is saved with its functions, as `kempe cc --dump` writes them.
"""

import argparse
import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import kempe
from bench.conformance import csmith_program
from bench.jobs import run_jobs
from bench.process import ToolError
from bench.small_builds import FLAGS, SmallBuild
from bench.targets import TARGETS


def check(arguments: argparse.Namespace, seed: int, allocator: str) -> bool:
    """Whether the program could be judged. Raises ToolError if only Kempe's build fails."""
    program = csmith_program(seed)
    target = TARGETS[arguments.targets[seed % len(arguments.targets)]]
    flags, is_starved = FLAGS[seed % len(FLAGS)], seed % 3 == 0
    build = SmallBuild(target, [program.source()], [*program.flags, *flags.split()])
    try:
        output = build.with_kempe(allocator, is_starved)
        if output != (program.library() / "output").read_text() and output != build.with_clang():
            raise ToolError(f"it printed the wrong {output.strip()}")
    except ToolError as error:
        if build.fails_with_clang():
            return False
        folder = arguments.out / f"{program.name}-{target.name}"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(program.source(), folder)
        with suppress(ToolError):
            build.with_kempe(allocator, is_starved, "--dump", str(folder))
        raise ToolError(f"{folder}: {flags}{', starved' * is_starved}: {error}") from None
    return True


def main(argv: Sequence[str] | None = None) -> int:
    def names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(
        prog="python -m bench.soak_c", description=__doc__.split("\n")[0]
    )
    add = parser.add_argument
    add("--programs", type=int, default=300, help="how many (default: 300)")
    add("--first", type=int, default=1, help="the first seed")
    add("--allocators", type=names, default=["split"], metavar="A,B")
    add("--targets", type=names, default=list(TARGETS), metavar="A,B")
    add("--out", type=Path, default="build/failures", help="where failures are saved")
    add("-j", dest="jobs", type=int, default=1, help="processes")
    arguments = parser.parse_args(argv)
    seeds = range(arguments.first, arguments.first + arguments.programs)
    jobs = {
        f"seed {seed}, {allocator}": partial(check, arguments, seed, allocator)
        for seed in seeds
        for allocator in arguments.allocators
    }
    passed = [*run_jobs(jobs, arguments.jobs, ProcessPoolExecutor).values()]
    count, both = len(jobs) - len(passed), passed.count(False)
    tried = f"{', '.join(arguments.allocators)} on {', '.join(arguments.targets)}"
    print(f"{len(seeds)} programs, {tried}: {both} fail with clang too, and {count} failures")
    return 1 if count or not any(passed) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except kempe.KempeError as error:
        sys.exit(str(error))
