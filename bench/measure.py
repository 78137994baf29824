"""Allocates a build, runs it and gathers its figures. No allocated MIR is ever run twice."""

import json
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import static
from bench.allocators import PEERS, allocate_with_kempe, allocate_with_peer
from bench.build import Build
from bench.cache import cached, digest
from bench.execute import code_symbols, counts_by_function


@dataclass
class Result:
    build: Build
    allocator: str
    folder: Path  # holds allocated.mir, program and counts
    figures: dict[str, float]
    functions: dict[str, list[int]]  # instructions and memory accesses executed


def measure(build: Build, allocator: str, retime: bool = False) -> Result:
    """A peer's time is the one from its first run, unless `retime`."""
    mir = build.mir()
    with tempfile.TemporaryDirectory(dir=build.folder) as scratch:
        allocated = Path(scratch, "allocated.mir")
        if allocator not in PEERS:
            seconds = allocate_with_kempe(allocator, mir, allocated)["seconds"]["allocate"]
        elif retime:
            seconds = allocate_with_peer(allocator, build.llvm, build.target, mir, allocated)
        else:
            allocated = peer_mir(build, allocator)
            seconds = float(allocated.with_name("seconds").read_text())
        folder = cached(
            build.folder / "runs" / digest(allocated.read_bytes()),
            lambda folder: _run(build, allocated, folder),
        )
    figures, functions = json.loads((folder / "result.json").read_text())
    return Result(build, allocator, folder, figures | {"allocation": seconds}, functions)


def peer_mir(build: Build, peer: str) -> Path:
    def make(folder: Path) -> None:
        folder.mkdir()
        allocated = folder / "allocated.mir"
        seconds = allocate_with_peer(peer, build.llvm, build.target, build.mir(), allocated)
        (folder / "seconds").write_text(str(seconds))

    return cached(build.folder / peer, make) / "allocated.mir"


def time_natively(results: Sequence[Result], rounds: int) -> None:
    """Runs the programs in turn, so that all meet the same load, and keeps each one's best."""
    for _ in range(rounds):
        for result in results:
            start = time.perf_counter()
            result.build.run(result.folder / "program")
            seconds = time.perf_counter() - start
            result.figures["wall"] = min(seconds, result.figures.get("wall", seconds))


def _run(build: Build, allocated: Path, folder: Path) -> None:
    folder.mkdir()
    mir, code = folder / "allocated.mir", folder / "program.o"
    mir.hardlink_to(allocated)
    figures: dict[str, float] = {}
    if build.hot:
        build.llvm.resume(build.target, mir, code, "-disable-verify")
    else:
        report = build.llvm.resume(build.target, mir, code, *static.REPORT_FLAGS, verify=True)
        figures.update(static.weighted_edits(mir.read_text(), report))
        figures["frames"] = static.frame_bytes(report)
        figures["size"] = sum(symbol.size for symbol in code_symbols(build.llvm, code))
    binary = build.link(code)
    build.run_checked(binary, counted=True)
    functions = counts_by_function(build.llvm, binary, build.function_names())
    figures["instructions"], figures["accesses"] = map(sum, zip(*functions.values(), strict=True))
    (folder / "result.json").write_text(json.dumps([figures, functions]))
