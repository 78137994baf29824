"""What `kempe alloc`, `kempe check` and `kempe run` do to a file, done to its text."""

from collections.abc import Iterable
from typing import NamedTuple

from kempe.formats.files import plain_text
from kempe.model.errors import InputError
from kempe.model.function import Function
from kempe.model.target import Target, checked_target, target_or_default
from kempe.pipeline.allocate import DEFAULT_ALLOCATOR
from kempe.pipeline.batch import Batch


class Run(NamedTuple):
    """What a program printed, and what it returned."""

    printed: tuple[int, ...]
    returned: int | None


def allocate_mir(
    text: str,
    allocator: str = DEFAULT_ALLOCATOR,
    *,
    rotate: bool = False,
    spill: bool = True,
    effort: float | None = None,
    jobs: int = 1,
    file: str | None = None,
) -> str:
    """Allocates and checks each function of LLVM's MIR, on `jobs` processes."""
    from kempe.formats.mir import allocate

    if type(jobs) is not int or jobs < 1:
        raise InputError(f"jobs must be a positive integer, not {jobs!r}")
    batch = Batch(allocator, jobs, rotate=rotate, spill=spill, effort=effort)
    return allocate.allocate_mir(plain_text(text), file, batch)


def parse_mir(text: str, *, file: str | None = None) -> list[Function]:
    """The functions of LLVM's MIR, each for the target that the text names."""
    from kempe.formats.mir.module import read_mir

    return [each.function for each in read_mir(plain_text(text), file).functions]


def check_tac(
    original: str, allocated: str, target: Target, *, live_out: Iterable[str] = ()
) -> None:
    """Raises CheckError unless `allocated` is a right allocation of `original`.

    `live_out` is as for `parse_tac`. Messages call the texts `<original>` and `<allocated>`.
    """
    from kempe.formats.tac.checking.check import check_text

    texts = plain_text(original), plain_text(allocated)
    check_text(*texts, checked_target(target), "<original>", "<allocated>", live_out)


def run_tac(
    text: str,
    arguments: Iterable[int] = (),
    *,
    target: Target | None = None,
    function: str | None = None,
    steps: int | None = None,
) -> Run:
    """Runs `function`, or `main`, or the first, of original or allocated three-address text.

    Raises InputError where the program cannot go on, or has not ended after `steps` steps.
    """
    from kempe.formats.tac import syntax
    from kempe.formats.tac.interpreter import Interpreter
    from kempe.formats.tac.program import entry_point, load_program

    numbers = list(arguments) if isinstance(arguments, Iterable) else None
    if numbers is None or not all(isinstance(number, int) for number in numbers):
        raise InputError(f"the arguments must be a list of integers, not {arguments!r}")
    if steps is not None and (type(steps) is not int or steps < 1):
        raise InputError(f"steps must be a positive integer, not {steps!r}")
    target = target_or_default(target)
    routines = load_program(plain_text(text), target)
    printed: list[int] = []
    returned = None
    for event in Interpreter(routines, target, steps).run(
        function or entry_point(routines), numbers
    ):
        if event.kind == syntax.PRINT:
            printed += map(int, event.numbers)
        elif event.kind == syntax.RETURN and event.numbers:
            returned = int(event.numbers[0])
    return Run(tuple(printed), returned)
