"""Runs the jobs that clang would run, with Kempe in the place of LLVM's register allocator."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from kempe.formats.files import STANDARD_STREAM, display_name
from kempe.formats.mir.allocate import allocate_mir
from kempe.formats.mir.losses import JumpTableError
from kempe.model.effort import checked_effort
from kempe.model.errors import AllocationError, InputError, KempeError
from kempe.pipeline.allocate import find_allocator
from kempe.pipeline.batch import Batch, Totals
from kempe.toolchain.compile_job import CompileJob, leads_to_machine_code
from kempe.toolchain.llvm import NO_AARCH64_JUMP_TABLES, Llvm
from kempe.toolchain.plan import plan
from kempe.toolchain.process import MissingToolError, ToolError

_OUTPUT_OPTIONS = ("-o", "-dependency-file", "-split-dwarf-output")
_FUNCTION_NAME = re.compile(r"^name: *(.*)", re.MULTILINE)


class _Rejected(Exception):
    """A job failed, and has said why."""


class Driver:
    """With `on_fallback`, a file that Kempe cannot handle goes to clang, and it is told why."""

    def __init__(
        self,
        llvm: Llvm,
        allocator: str,
        on_fallback: Callable[[str], object] | None = None,
        effort: float | None = None,
    ) -> None:
        checked_effort(allocator, effort)
        find_allocator(allocator)  # a wrong name is no reason to fall back
        self._llvm = llvm
        self._allocator = allocator
        self._effort = effort
        self._on_fallback = on_fallback
        self._is_verbose = False

    def run(self, arguments: Sequence[str]) -> bool:
        """Whether clang accepts the command and its files. If not, no existing output changes."""
        with TemporaryDirectory(prefix="kempe-") as scratch, _Drafts() as drafts:
            planned = plan(self._llvm.clang, arguments, Path(scratch))
            if "-###" in arguments or (planned.is_valid and not planned.jobs):
                return subprocess.run([self._llvm.clang, *arguments]).returncode == 0
            sys.stderr.write(planned.messages)
            if not planned.is_valid:
                return False
            self._is_verbose = planned.is_verbose
            try:
                for job in planned.jobs:
                    command = drafts.redirected(job)
                    if leads_to_machine_code(command):
                        self._compile_or_fall_back(command, Path(scratch))
                    else:
                        self._execute(command)
            except _Rejected:
                return False
            drafts.keep()
            return True

    def _compile_or_fall_back(self, command: list[str], scratch: Path) -> None:
        source = display_name(command[-1])
        given = sys.stdin.buffer.read() if command[-1] == STANDARD_STREAM else None
        try:
            self._compile(CompileJob(command), source, given, scratch)
        except (InputError, AllocationError, ToolError) as error:
            if self._on_fallback is None:
                cause = f"{error.cause}\nWith --fallback, clang compiles such a file."
                raise type(error)(cause, source) from None
            self._on_fallback(f"{source}: clang allocates this file, not Kempe: {error.cause}")
            self._execute(command, given)

    def _compile(self, job: CompileJob, source: str, given: bytes | None, scratch: Path) -> None:
        mir = scratch / "kempe.mir"
        self._execute(job.first_half(mir), given)
        try:
            totals = self._allocate(mir)
        except JumpTableError:
            self._execute([*job.first_half(mir, NO_AARCH64_JUMP_TABLES), "-w"], given)
            totals = self._allocate(mir)
        if self._is_verbose:
            print(f"kempe: {source}: {self._allocator}, checked: {totals}", file=sys.stderr)
        code = mir.with_suffix(".out")
        sys.stderr.write(self._llvm.resume(job.target, mir, code, *job.second_half()))
        if job.output == STANDARD_STREAM:
            sys.stdout.buffer.write(code.read_bytes())
            sys.stdout.flush()
        else:
            Path(job.output).write_bytes(code.read_bytes())

    def _allocate(self, mir: Path) -> Totals:
        text = mir.read_text("utf-8", "surrogateescape")
        batch = Batch(self._allocator, effort=self._effort)
        try:
            mir.write_text(allocate_mir(text, None, batch), "utf-8", "surrogateescape")
        except KempeError as error:
            raise _without_line(error, text) from None
        return batch.totals

    def _execute(self, command: Sequence[str], given: bytes | None = None) -> None:
        if self._is_verbose:
            # Build systems read the linker's line, in this form, for the standard libraries.
            print(f' "{command[0]}" {shlex.join(command[1:])}', file=sys.stderr)
        sys.stderr.flush()
        try:
            status = subprocess.run(command, input=given).returncode
        except FileNotFoundError:
            raise MissingToolError(f"{command[0]} is not installed") from None
        if status < 0:
            raise ToolError(f"{command[0]} was ended by signal {-status}")
        if status > 0:
            raise _Rejected


class _Drafts(ExitStack):
    """Stand-ins for the outputs that exist already, since a tool that fails deletes its output."""

    def __init__(self) -> None:
        super().__init__()
        self._drafts: dict[str, str] = {}

    def redirected(self, command: list[str]) -> list[str]:
        if not self._drafts.keys().isdisjoint(command):
            self.keep()  # as with -save-temps, this job reads what an earlier one wrote
        words = command.copy()
        for at, output in enumerate(command[1:], 1):
            is_file = output != STANDARD_STREAM and os.path.isfile(output)
            if command[at - 1] in _OUTPUT_OPTIONS and is_file and not output.startswith("/dev/"):
                folder, name = os.path.split(output)
                beside = self.enter_context(TemporaryDirectory(prefix=".kempe-", dir=folder or "."))
                words[at] = self._drafts[output] = os.path.join(beside, name)
        return words

    def keep(self) -> None:
        while self._drafts:
            output, draft = self._drafts.popitem()
            if os.path.exists(draft):
                os.replace(draft, output)


def _without_line(error: KempeError, text: str) -> KempeError:
    """The user never sees the MIR, so a function's name takes the place of a line in it."""
    if error.file or not error.line:
        return error
    names = _FUNCTION_NAME.findall("\n".join(text.split("\n", error.line)[: error.line]))
    is_named = not names or error.cause.startswith("in ")
    return type(error)(error.cause if is_named else f"in {names[-1]}: {error.cause}")
