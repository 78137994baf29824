"""A program with its target and its arguments, and the judging of an allocator on it."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import kempe
from kempe.tac.reader import source_of
from kempe.tac.run.interpreter import UNDECIDED, Interpreter, StepLimitError
from kempe.tac.run.program import entry_point, load_program
from kempe.tac.run.storage import Poison

OPTIMAL_EFFORT = 0.15


class Failure(NamedTuple):
    """`kind` is an exception's name or "wrong result". Shrinking keeps it."""

    kind: str
    message: str


class Case:
    function_count = 1  # that were generated: a helper is always the same

    def __init__(self, name, text, target, runs, step_limit=100_000):
        self.name = name
        self.text = text
        self.target = target
        self.runs = runs  # a list of arguments for each
        self.step_limit = step_limit
        self.options = {}  # of `allocate`
        self.checks_text = False
        self._expected = None
        self._right = set()  # allocated texts that were found to run right

    def with_text(self, text, runs):
        other = Case(self.name, text, self.target, runs, self.step_limit)
        other.options, other.checks_text = self.options, self.checks_text
        return other

    @cached_property
    def _functions(self):
        return self.functions()

    def functions(self):
        return kempe.parse_tac(self.text, self.target)

    def expected(self):
        """The events of each run of the original."""
        if self._expected is None:
            routines = list(map(source_of, self._functions))
            self._expected = _events(routines, self.target, self.runs, self.step_limit)
        return self._expected

    def difference(self, allocated_text):
        """How a run of the allocated text differs from the original's, or None."""
        if allocated_text in self._right:
            return None
        try:
            found = traces(allocated_text, self.target, self.runs, 50 * self.step_limit)
        except StepLimitError as error:
            return str(error)
        for arguments, wanted, got in zip(self.runs, self.expected(), found, strict=True):
            for first, second in zip(wanted, got, strict=False):
                if first.kind == UNDECIDED:
                    break
                if not _agree(first, second):
                    return f"with arguments {arguments}: expected {first}, got {second}"
        self._right.add(allocated_text)
        return None

    def failure(self, allocator):
        """Allocates, checks and runs the program. Returns a Failure or None."""
        try:
            options = {**self.options, "effort": OPTIMAL_EFFORT if allocator == "optimal" else None}
            allocations = [kempe.allocate(each, allocator, **options) for each in self._functions]
            text = "".join(map(kempe.format_tac, allocations))
            difference = self.difference(text)
            if self.checks_text and not difference:
                kempe.check_tac(self.text, text, self.target)
        except Exception as error:
            return Failure(type(error).__name__, str(error))
        return difference and Failure("wrong result", difference)

    def save(self, folder, allocator, failure):
        """Writes the program and its target, and returns the program's path."""
        path = Path(folder, f"{self.name}-{allocator.replace(':', '-')}.tac")
        path.parent.mkdir(parents=True, exist_ok=True)
        target = path.with_suffix(".toml")
        target.write_text(kempe.format_target(self.target))
        notes = [
            f"kempe alloc {path.name} --target {target.name} --allocator {allocator}",
            *[f"with the options {self.options}"] * bool(self.options),
            *f"{failure.kind}: {failure.message}".splitlines(),
        ]
        path.write_text("".join(f"# {note}\n" for note in notes) + self.text)
        return path


def traces(text, target, runs, step_limit=100_000):
    """The events of each run of original or allocated text."""
    return _events(load_program(text, target), target, runs, step_limit)


def _events(routines, target, runs, step_limit):
    interpreter = Interpreter(routines, target, step_limit)
    return [list(interpreter.run(entry_point(routines), arguments)) for arguments in runs]


def _agree(wanted, got):
    """Where the original has poison, any number will do."""
    return (wanted.kind, wanted.name, len(wanted.numbers)) == (
        got.kind,
        got.name,
        len(got.numbers),
    ) and all(
        isinstance(first, Poison) or (first == second and not isinstance(second, Poison))
        for first, second in zip(wanted.numbers, got.numbers, strict=True)
    )


def shown(text, *arguments, target=None):
    """What a run prints, and then what it returns."""
    (events,) = traces(text, target or kempe.Target.simple(8), [arguments])
    return [n for event in events if event.kind in ("print", "return") for n in event.numbers]
