"""Runs csmith's random C programs through the heuristic allocators on every target.

    python -m bench.soak_c --programs 300 -j 2

Each must pass the checker and llc's verifier, and print what gcc's build prints. A failure is
traced to one function, which is saved as `.tac` and `.mir` beside the program.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property, partial
from pathlib import Path

from tqdm import tqdm

import kempe
from bench.allocators import allocate_with_peer
from bench.conformance import csmith_program
from bench.corpus import Program
from bench.execute import execute, link
from kempe.formats.mir.function import MirFunction
from kempe.formats.mir.module import read_mir
from kempe.toolchain.compile_job import CompileJob
from kempe.toolchain.llvm import Llvm, find_llvm
from kempe.toolchain.plan import plan
from kempe.toolchain.process import MissingToolError, ToolError, run
from kempe.toolchain.targets import TARGETS
from tests.support.cases import Case, Failure
from tests.support.shrink import shrink_failure

# Taken in turn. With inlining, little of a csmith program is left to allocate.
FLAGS = ("-O2 -fno-inline", "-O3", "-O1 -fno-inline", "-O2", "-Os -fno-inline -fPIC")
_MOST_LINES_SHRUNK = 400  # shrinking takes quadratic time
_PATIENCE = 60  # seconds; natively, each program ends in one


class Trial:
    """One program on one target. All allocators share its MIR and the parsed functions."""

    def __init__(
        self, llvm: Llvm, program: Program, target: str, flags: Sequence[str], folder: Path
    ) -> None:
        self.name = f"{program.name}-{target}"
        self._llvm, self._source, self._folder = llvm, program.source(), folder
        self._arguments = [f"--target={TARGETS[target].triple}", *program.flags, *flags]
        (command,) = plan(llvm.clang, [*self._arguments, "-c", str(self._source)], folder).jobs
        self._job = CompileJob(command)
        self._mir = folder / "pre.mir"
        run(*self._job.first_half(self._mir))
        self._module = read_mir(self._mir.read_text())

    def failure(self, allocator: str, expected: str, out: Path) -> str | None:
        """What went wrong and where it is saved, or None."""
        documents = []
        for each in self._module.functions:
            try:
                documents.append(each.write(kempe.allocate(each.function, allocator)))
            except Exception as error:
                return self._saved(each, allocator, Failure(type(error).__name__, str(error)), out)
        fault = self._fault(documents, expected)
        if fault and self._fault(self._greedy, expected):
            # The program depends on the target, or LLVM is at fault; then it has the last word.
            expected = self._output(self._greedy)
            fault = self._fault(documents, expected)
        if fault is None:
            return None
        # LLVM's own allocation stands in for all functions after the first few.
        right, wrong = 0, len(documents)
        while wrong - right > 1:
            middle = (right + wrong) // 2
            if found := self._fault(documents[:middle] + self._greedy[middle:], expected):
                wrong, fault = middle, found
            else:
                right = middle
        return self._saved(self._module.functions[right], allocator, fault, out)

    @cached_property
    def _greedy(self) -> list[str]:
        allocated = self._folder / "greedy.mir"
        allocate_with_peer("greedy", self._llvm, self._job.target, self._mir, allocated)
        return [f"---\n{each.text}\n...\n" for each in read_mir(allocated.read_text()).functions]

    def _output(self, documents: list[str]) -> str:
        target, mir, code = self._job.target, self._folder / "post.mir", self._folder / "post.o"
        mir.write_text("".join([self._module.prologue, *documents]))
        self._llvm.resume(target, mir, code, *self._job.second_half(), verify=True)
        return execute(target, link(target, [code], self._folder / "program"), patience=_PATIENCE)

    def _fault(self, documents: list[str], expected: str) -> Failure | None:
        try:
            output = self._output(documents)
        except MissingToolError:
            raise
        except ToolError as error:
            return Failure("failed run", str(error))
        return None if output == expected else Failure("wrong output", f"{output!r}")

    def _saved(self, culprit: MirFunction, allocator: str, failure: Failure, out: Path) -> str:
        name = f"{self.name}-{culprit.name}"
        out.mkdir(parents=True, exist_ok=True)
        shutil.copy(self._source, out / f"{self.name}.c")
        path = out / f"{name}.mir"
        path.write_text(f"{self._module.prologue}---\n{culprit.text}\n...\n")
        try:
            case = Case(name, kempe.format_tac(culprit.function), culprit.function.target, [[]])
        except kempe.InputError:
            pass  # the MIR reader is at fault
        else:
            shown = failure
            if case.text.count("\n") <= _MOST_LINES_SHRUNK:
                replayed = case.failure(allocator)
                if replayed and replayed.kind == failure.kind:
                    case, shown = shrink_failure(case, allocator, replayed)
            path = case.save(out, allocator, shown)
        return f"{path}: {failure.kind}: {failure.message}\n(clang {' '.join(self._arguments)})"


def failures(arguments: argparse.Namespace, seed: int) -> list[str]:
    program = csmith_program(seed)
    expected = run(program.library() / "random").stdout
    found = []
    for target in arguments.targets:
        with tempfile.TemporaryDirectory() as scratch:
            flags = FLAGS[seed % len(FLAGS)].split()
            try:
                trial = Trial(find_llvm(), program, target, flags, Path(scratch))
                for allocator in arguments.allocators:
                    found.append(trial.failure(allocator, expected, arguments.out))
            except MissingToolError:
                raise
            except ToolError as error:
                found.append(f"{program.name}-{target} fails with LLVM's own allocator: {error}")
    return [each for each in found if each]


def main(argv: Sequence[str] | None = None) -> int:
    def names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(
        prog="python -m bench.soak_c", description=__doc__.split("\n")[0]
    )
    add = parser.add_argument
    add("--programs", type=int, default=300, help="how many (default: 300)")
    add("--first", type=int, default=1, help="the first seed")
    add("--allocators", type=names, default=["coloring", "fast", "split"], metavar="A,B")
    add("--targets", type=names, default=list(TARGETS), metavar="A,B")
    add("--out", type=Path, default="build/failures", help="where failures are saved")
    add("-j", dest="jobs", type=int, default=1, help="processes")
    arguments = parser.parse_args(argv)
    seeds = range(arguments.first, arguments.first + arguments.programs)
    count = 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        results = pool.map(partial(failures, arguments), seeds)
        for found in tqdm(results, total=len(seeds), unit=" programs", disable=None, leave=False):
            count += len(found)
            for failure in found:
                tqdm.write(failure)
    tried = f"{', '.join(arguments.allocators)} on {', '.join(arguments.targets)}"
    print(f"{len(seeds)} programs, {tried}: {count} failures")
    return 1 if count else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except kempe.KempeError as error:
        sys.exit(str(error))
