"""Runs GCC's `c-torture/execute` tests. Each must pass with Kempe wherever it does with clang.

A test ends with status 0 or aborts. The tests take the sets of flags in turn, and `--shift` gives
each the next, so that several runs cover every pairing.
"""

import argparse
import os
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from bench.cache import cache_folder, cached
from bench.jobs import run_jobs
from bench.process import ToolError, run
from bench.small_builds import FLAGS, SmallBuild
from bench.sources import debian_source
from bench.targets import TARGETS, Target
from kempe import KempeError

_OLD_C = ("-w", "-std=gnu17", "-Wno-everything")  # much of it predates prototypes
_OWN_OPTIONS = re.compile(r'dg-(?:additional-)?options\s+\{?\s*"([^"]*)"\s*\}?\s*\}')
_SEMANTIC = re.compile(r"-f(?:wrapv|no-strict-\w+|no-builtin\S*|gnu89-inline|signed-char)|-std=\S+")


def tests() -> list[Path]:
    def unpack(folder: Path) -> None:
        package = debian_source("gcc-12-source", None, "usr/src/gcc-12")
        folder.mkdir()
        wanted = ["--wildcards", "--strip-components=5", "*/gcc.c-torture/execute/*"]
        run("tar", "--extract", "-f", next(package.glob("gcc-*.tar.xz")), "-C", folder, *wanted)

    folder = cached(cache_folder() / "sources" / "gcc-torture", unpack)
    found = [*folder.glob("*.c"), *folder.glob("ieee/*.c"), *folder.glob("builtins/*.c")]
    return sorted(each for each in found if not each.stem.endswith("-lib"))


def verdict(allocator: str, is_starved: bool, target: Target, test: Path, flags: str) -> str:
    """Raises ToolError if only Kempe's build fails."""
    asked = " ".join(_OWN_OPTIONS.findall(test.read_text("latin-1"))).split()
    own = [each for each in asked if _SEMANTIC.fullmatch(each)]
    sources = [test]
    if test.parent.name == "builtins":
        sources += [test.with_stem(f"{test.stem}-lib"), test.parent / "lib" / "main.c"]
    build = SmallBuild(target, sources, [*_OLD_C, *flags.split(), *own])
    try:
        build.with_kempe(allocator, is_starved)
    except ToolError:
        if build.fails_with_clang():
            return "fail with clang too"
        raise
    return "pass"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.torture", description=__doc__)
    add = parser.add_argument
    add("-a", "--allocator", default="split")
    add("-t", "--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    add("--starve", action="store_true", help="leave the allocator four registers of each bank")
    add("--shift", type=int, default=0)
    add("--every", type=int, default=1, metavar="N", help="give each target one test in N")
    add("-j", "--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    jobs = {}
    for place, name in enumerate(options.targets):
        for number, test in enumerate(tests()[place % options.every :: options.every]):
            flags = FLAGS[(number + place + options.shift) % len(FLAGS)]
            job = partial(verdict, options.allocator, options.starve, TARGETS[name], test, flags)
            jobs[f"{test.parent.name}/{test.name} {name} {flags}"] = job
    verdicts = Counter(run_jobs(jobs, options.jobs, ProcessPoolExecutor).values())
    verdicts["fail with Kempe alone"] = len(jobs) - verdicts.total()
    print(", ".join(f"{count} {what}" for what, count in verdicts.items()))
    return verdicts["fail with Kempe alone"] > 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KempeError as error:
        sys.exit(str(error))
