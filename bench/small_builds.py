"""Builds and runs small C programs by the thousand, under LLVM's verifier.

Loading Kempe would take most of the time, so `kempe cc` runs in the calling process. It handles
signals and takes over standard error, so each job needs a process to itself, and not a thread.
"""

import gc
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from bench.allocators import CLANG, compiler
from bench.conformance import VERIFY
from bench.execute import execute, link
from bench.llvm import find_llvm
from bench.process import ToolError, run, shortened
from bench.starved import starved_problem
from bench.targets import Target
from kempe.cli.main import main

_HARDENED = "-fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2 -fPIE"
# With inlining, little of a small program is left to allocate.
FLAGS = (
    "-O2 -fno-inline",
    "-O3",
    "-O1 -fno-inline -gdwarf-4",
    f"-O2 -fno-inline {_HARDENED}",
    "-Os -fno-inline -fPIC",
    "-O2 -fno-inline -fno-omit-frame-pointer -gdwarf-4",
    "-O0",
    "-O2 -fno-inline -flto",
)
_PATIENCE = 30  # seconds


class SmallBuild(NamedTuple):
    """`with_clang` and `with_kempe` return what it prints, and raise ToolError if a step fails."""

    target: Target
    sources: Sequence[Path]
    flags: Sequence[str]

    def with_clang(self) -> str:
        return self._output(lambda *words: run(*compiler(CLANG, find_llvm()), *words))

    def fails_with_clang(self) -> bool:
        """If so, a failure of Kempe's build says nothing of Kempe."""
        try:
            self.with_clang()
        except ToolError:
            return True
        return False

    def with_kempe(self, allocator: str, is_starved: bool, *options: str) -> str:
        starving = patch("kempe.pipeline.allocate.Problem", starved_problem)
        chosen = ["--allocator", allocator, *options]
        with starving if is_starved else nullcontext():
            return self._output(lambda *words: _kempe("cc", *chosen, *words))

    def _output(self, cc: Callable[..., object]) -> str:
        flags = [f"--target={self.target.triple}", *self.flags, *VERIFY]
        with tempfile.TemporaryDirectory() as scratch:
            binary = Path(scratch, "program")
            if "-flto" in flags:
                linking = ["-fuse-ld=lld", f"-Wl,-mllvm,{VERIFY[1]}", "-lm", "-latomic"]
                cc(*flags, *self.sources, *linking, "-o", binary)
            else:
                objects = [Path(scratch, f"{each.stem}.o") for each in self.sources]
                for source, code in zip(self.sources, objects, strict=True):
                    cc(*flags, source, "-c", "-o", code)
                link(self.target, objects, binary, static=False)
            return execute(self.target, binary, patience=_PATIENCE)


def _kempe(*words: str | Path) -> None:
    usual = os.dup(2)
    with tempfile.TemporaryFile("a+", errors="replace") as said, patch.object(sys, "stderr", said):
        os.dup2(said.fileno(), 2)
        try:
            status = main([str(word) for word in words])
        except Exception as error:
            raise ToolError(f"kempe raised {error!r}") from error
        finally:
            os.dup2(usual, 2)
            os.close(usual)
            gc.unfreeze()
        if status:
            said.seek(0)
            raise ToolError(f"kempe ended with status {status}:\n{shortened(said.read())}")
