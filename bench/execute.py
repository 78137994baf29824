"""Links and runs code for any target, and counts what it executes."""

import platform
import shutil
import subprocess
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench.cache import ROOT, cache_folder, cached, digest
from bench.llvm import Llvm
from bench.process import MissingToolError, ToolError, run
from bench.targets import Target

LIBRARY = "(libraries)"
_ENVIRONMENT = {"PATH": "/usr/bin:/bin"}
_PATIENCE = 600  # seconds; a wrong allocation may loop for ever


class Symbol(NamedTuple):
    address: int
    size: int
    name: str


def installed(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise MissingToolError(f"{name} is not installed")


def is_native(target: Target) -> bool:
    return platform.machine() == target.name


def emulator(target: Target) -> str:
    return installed(target.emulator)


def gcc(target: Target, is_cxx: bool) -> str:
    prefix = "" if is_native(target) else f"{target.triple}-"
    return installed(prefix + ("g++" if is_cxx else "gcc"))


def link(
    target: Target, objects: Sequence[Path], output: Path, is_cxx: bool = False, static: bool = True
) -> Path:
    # A 32-bit machine has no instruction for some atomic operations.
    run(gcc(target, is_cxx), *["-static"] * static, *objects, "-lm", "-latomic", "-o", output)
    return output


def execute(
    target: Target,
    binary: Path,
    arguments: Sequence[str] = (),
    given: bytes = b"",
    counted: bool = False,
    patience: float = _PATIENCE,
) -> str:
    """Runs a program in its own folder and returns its output; `counted` leaves counts there.

    The path and the environment are always the same, since they shift the stack and the counts.
    """
    command = [f"./{binary.name}", *arguments]
    if counted:
        command = [emulator(target), "-plugin", f"{counting_plugin()},out=counts", *command]
    elif not is_native(target):
        command = [emulator(target), "-L", f"/usr/{target.triple}", *command]
    try:
        done = subprocess.run(
            command,
            cwd=binary.parent,
            env=_ENVIRONMENT,
            input=given,
            capture_output=True,
            timeout=patience,
        )
    except subprocess.TimeoutExpired:
        raise ToolError(f"{binary} did not end in {patience} seconds") from None
    if done.returncode != 0:
        said = (done.stdout + done.stderr)[-600:].decode(errors="replace")
        raise ToolError(f"{binary} ended with status {done.returncode}:\n{said}")
    return done.stdout.decode(errors="replace")


def counts_by_address(binary: Path) -> tuple[Counter[int], Counter[int]]:
    """The runs and the memory accesses of each instruction in the last counted run."""
    runs: Counter[int] = Counter()
    accesses: Counter[int] = Counter()
    numbers = map(int, binary.with_name("counts").read_text().split())
    for address, ran, accessed in zip(numbers, numbers, numbers, strict=True):
        runs[address] += ran
        accesses[address] += accessed
    return runs, accesses


def code_symbols(llvm: Llvm, file: Path) -> list[Symbol]:
    """The functions and labels of an object or a program, by address."""
    listing = run(llvm.tool("llvm-nm"), "--defined-only", "--format=posix", file).stdout
    rows = (line.split() for line in listing.splitlines())
    return sorted(
        Symbol(int(row[2], 16), int(row[3], 16), row[0]) for row in rows if row[1] in "tTW"
    )


def counts_by_function(llvm: Llvm, binary: Path, own: set[str]) -> dict[str, list[int]]:
    """[instructions, memory accesses] for each function in `own` that ran, and for LIBRARY."""
    symbols = [symbol for symbol in code_symbols(llvm, binary) if symbol.name in own]
    starts = [symbol.address for symbol in symbols]
    runs, accesses = counts_by_address(binary)
    totals: dict[str, list[int]] = {}
    for address, ran in runs.items():
        start, size, name = symbols[bisect_right(starts, address) - 1]
        total = totals.setdefault(name if start <= address < start + size else LIBRARY, [0, 0])
        total[0] += ran
        total[1] += accesses[address]
    return totals


def counting_plugin() -> Path:
    source = ROOT / "bench" / "count.c"
    return cached(
        cache_folder() / f"count-{digest(source.read_bytes())}.so",
        lambda plugin: run("gcc", "-O2", "-shared", "-fPIC", source, "-o", plugin),
    )
