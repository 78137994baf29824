"""Builds large projects by their own build systems, with Kempe as CC and CXX, and runs their tests.

If any fail, the project is also built with plain clang, where the same must fail. The folders stay
in the cache, with the output of each step.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from bench.allocators import CLANG, compiler
from bench.cache import cache_folder
from bench.llvm import find_llvm
from bench.output import markdown
from bench.process import ToolError, run
from bench.sources import debian_upstream
from kempe import KempeError


class Project(NamedTuple):
    """`ran` and `failed` match the tests' output. `test` may take the names that `failed` finds."""

    package: str
    version: str
    build: str
    test: str
    ran: str
    failed: str
    refuses_root: bool = False


PROJECTS = {
    "cpython": Project(
        *("python3.11", "3.11.2", "./configure && make"),
        # Many of these tests mostly wait. One that fails is tried again alone. Of the two that are
        # left out, one talks to a virtual machine's host, and the other builds all of Python again.
        "./python -m test -j 4 --timeout 900 -w -i '*VSOCK*' -i test_freeze_simple_script $FAILED",
        r"^(?:All )?(\d+) tests? OK",
        r"^\d+ tests? failed again:\n((?:    .*\n)+)",
    ),
    "sqlite": Project(
        *("sqlite3", "3.40.1", "./configure && make testfixture"),
        "./testfixture test/veryquick.test",
        r"^\d+ errors? out of (\d+) tests",
        r"^!Failures on these tests: (.*)",
        refuses_root=True,
    ),
    "cppcheck": Project(
        *("cppcheck", "2.10", "make testrunner", "./testrunner -q"),
        r"^Number of tests: (\d+)",
        r"^(\S+): Assertion failed",
    ),
}
_UPSETTING = {"PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE"}  # to the tests of CPython


class Outcome(NamedTuple):
    ran: int
    failed: set[str]


def outcome(name: str, allocator: str, jobs: int, only: set[str]) -> Outcome:
    project, llvm = PROJECTS[name], find_llvm()
    folder = cache_folder() / "projects" / f"{name}-{allocator}"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(debian_upstream(project.package, project.version), folder)
    cc, cxx = (shlex.join(map(str, compiler(allocator, llvm, each))) for each in (False, True))
    variables = {key: os.environ[key] for key in os.environ.keys() - _UPSETTING}
    variables |= {"CC": cc, "CXX": cxx, "MAKEFLAGS": f"-j{jobs}"}
    variables["FAILED"] = " ".join(sorted(only))

    def step(script: str, log: Path, user: str | None = None) -> tuple[int, str]:
        with log.open("wb") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            command = ["env", "--default-signal", "sh", "-c", script]  # some tests send Ctrl-C
            status = subprocess.call(command, cwd=folder, env=variables, user=user, **streams)
        return status, log.read_text(errors="replace")

    status, said = step(project.build, folder / "build.log")
    # CPython goes on without a module that does not compile.
    if status or "Failed to build these modules" in said or not (cc in said or cxx in said):
        raise ToolError(f"{name} was not built by {cc}; see {folder / 'build.log'}")
    user = "nobody" if project.refuses_root and os.geteuid() == 0 else None
    if user:
        run("chown", "-R", user, folder)
    status, said = step(project.test, folder / "test.log", user)
    ran = sum(map(int, re.findall(project.ran, said, re.MULTILINE)[-1:]))
    failed = set(" ".join(re.findall(project.failed, said, re.MULTILINE)).split())
    if not failed and (status or not ran):
        raise ToolError(f"the tests of {name} stopped early; see {folder / 'test.log'}")
    return Outcome(ran, failed)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.projects", description=__doc__)
    add = parser.add_argument
    add("-p", "--projects", nargs="+", choices=PROJECTS, default=list(PROJECTS))
    add("-a", "--allocator", default="split")
    add("-j", "--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    rows = []
    for name in options.projects:
        ran, failed = outcome(name, options.allocator, options.jobs, set())
        shared = failed and failed & outcome(name, CLANG, options.jobs, failed).failed
        names = (" ".join(sorted(each)) for each in (failed - shared, shared))
        rows.append([name, *names, f"{ran:,}"])
    print(markdown(["project", "fail with Kempe alone", "fail with clang too", "tests"], rows, 3))
    return any(row[1] for row in rows)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KempeError as error:
        sys.exit(str(error))
