"""Checks each allocated function against the original of its name."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from kempe.formats.tac.checking.live_out import read_at_end, written_locations
from kempe.formats.tac.checking.proof import Prover, Trail
from kempe.formats.tac.checking.rules import Rules
from kempe.formats.tac.checking.shapes import Match, match, repeatable_shapes, shape
from kempe.formats.tac.checking.stretches import Stretch, stretches
from kempe.formats.tac.checking.symbolic import Run, Vocabulary, may_trap
from kempe.formats.tac.checking.terms import Term
from kempe.formats.tac.parser import parse_routines
from kempe.formats.tac.reader import fragments_of, function_of
from kempe.formats.tac.routine import Routine
from kempe.formats.tac.syntax import Statement
from kempe.model.code import Code
from kempe.model.collector import paused_collector
from kempe.model.errors import CheckError, InputError
from kempe.model.machine import NONE
from kempe.model.target import Target


def check_text(
    original: str,
    allocated: str,
    target: Target,
    original_file: str | None = None,
    allocated_file: str | None = None,
    live_out: Sequence[str] = (),
) -> None:
    """Raises CheckError at the allocation's first fault, or InputError for unreadable text."""
    registers = target._machine.register_number
    with paused_collector():
        originals = parse_routines(original, original_file, registers)
        is_bare = not originals[0].has_header
        fragments = fragments_of(originals, live_out)
        for routine in fragments:
            with read_at_end(routine, tuple(live_out)):
                function_of(routine, target)  # what is live out may be a parameter
            routine.has_header = True
        codes = [function_of(routine, target)._code for routine in originals]
        routines = parse_routines(allocated, allocated_file)
        left = {routine.name: routine for routine in routines}
        if len(originals) == len(routines) == 1 and is_bare:
            left = {originals[0].name: routines[0]}  # the original gave it no name
        for routine, code in zip(originals, codes, strict=True):
            if routine.name not in left:
                raise CheckError(f"function {routine.name} is missing", allocated_file)
            theirs = left.pop(routine.name)
            if not theirs.has_header:
                with suppress(InputError):  # with slots it needs a header, as the check will say
                    function_of(theirs, target)
            _Check(code, routine, theirs).run()
            for name in live_out if routine in fragments else ():
                _check_live_out(name, routine, theirs, target)
        for name, extra in left.items():
            cause = f"the original has no function {name}"
            raise CheckError(cause, allocated_file, extra.header.line)


def _check_live_out(name: str, original: Routine, allocated: Routine, target: Target) -> None:
    with read_at_end(original, (name,)):
        code = function_of(original, target)._code
        for location in written_locations(allocated):
            with read_at_end(allocated, (location,)), suppress(CheckError):
                _Check(code, original, allocated).run()
                return
    cause = f"{name} is live out of {original.name}, but no one location holds it at the end"
    raise CheckError(cause, allocated.file)


class _Check:
    def __init__(self, code: Code, original: Routine, allocated: Routine) -> None:
        self._original = original
        self._allocated = allocated
        self._rules = Rules(code, original, allocated)
        self._words = Vocabulary(code)
        self._prover = Prover(self._words)
        self._repeatable = repeatable_shapes(original)
        self._seen: dict[tuple[Stretch, Statement], list[Term]] = {}
        self._sure: list[tuple[Stretch, Statement, Statement]] = []
        self._likely: dict[tuple[Stretch, Statement], Statement] = {}
        self._unpaired: list[tuple[Stretch, Statement]] = []

    def run(self) -> None:
        ours, theirs = self._original.header, self._allocated.header
        if len(ours.results) != len(theirs.results):
            names = ", ".join(ours.results) or "it has none"
            cause = f"the header must say where each parameter of {ours.operator} arrives: {names}"
            raise self._fault(theirs, cause)
        for stretch in stretches(self._original, self._allocated):
            self._execute(stretch, self._pair(stretch))
        for stretch, original, allocated in self._sure:
            self._check_reads(stretch, original, allocated)
        for stretch, allocated in self._unpaired:
            self._check_division(stretch, allocated)

    def _pair(self, stretch: Stretch) -> dict[Statement, Statement]:
        """Returns the original of each allocated statement that can have only one.

        The others are judged by what later statements read of them.
        """
        rules, allocated = self._rules, stretch.allocated
        required = [
            step
            for step in stretch.original
            if isinstance(step, Statement) and rules.is_required(step)
        ]
        matches = match(required, allocated, self._repeatable, self._allocated.file, stretch.line)
        for statement in allocated:
            rules.check_names(statement)
        sure = {}
        for each in matches:
            chosen = rules.check_one_of(each.original, _candidates(each, allocated))
            if len(each.candidates) == 1:
                sure[chosen] = each.original
            else:
                self._likely.setdefault((stretch, chosen), each.original)
        for statement in allocated:
            if statement not in sure:
                self._unpaired.append((stretch, statement))
                if (stretch, statement) not in self._likely:
                    rules.check_unpaired(statement)
        return sure

    def _execute(self, stretch: Stretch, sure: dict[Statement, Statement]) -> None:
        ours = Run(self._words, False, not stretch.before).run(stretch.original)
        theirs = Run(self._words, True, not stretch.before).run(stretch.allocated)
        self._prover.states[stretch] = ours.state | theirs.state
        for statement, terms in (ours.seen | theirs.seen).items():
            self._seen[stretch, statement] = terms
        for allocated, original in sure.items():
            self._sure.append((stretch, original, allocated))
            if original in ours.made:
                self._prover.paired.add((ours.made[original], theirs.made[allocated], stretch))

    def _check_reads(self, stretch: Stretch, original: Statement, allocated: Statement) -> None:
        ours, theirs = self._seen[stretch, original], self._seen[stretch, allocated]
        for place, name in enumerate(original.terms):
            if not original.reads(place):
                continue
            table = None if original.marks_of(place).part else self._words.class_of.get(name)
            width = self._words.widest if isinstance(name, int) else table.size if table else 0
            trail = self._prover.refute((ours[place], theirs[place], width, Trail(stretch, None)))
            if trail:
                location = str(allocated.terms[place])
                verb = "is not" if isinstance(allocated.terms[place], int) else "does not hold"
                cause = f"as `{original}` it reads {name}, but {location} {verb} {name}"
                if writer := self._last_writer(location, allocated, trail):
                    cause += f" after `{writer}` on line {writer.line}"
                raise self._fault(allocated, cause)

    def _check_division(self, stretch: Stretch, statement: Statement) -> None:
        """An added division by anything else than the original's divisor may stop the program."""
        if may_trap(statement) and statement not in self._prover.divisions:
            if (stretch, statement) not in self._likely:
                raise self._fault(statement, "it may divide by zero, and nothing reads its result")
            self._check_reads(stretch, self._likely[stretch, statement], statement)

    def _last_writer(self, location: str, reader: Statement, trail: Trail) -> Statement | None:
        machine, register = self._words.machine, self._words.register(location)
        for statement in _backward(reader, trail):
            written = [str(term) for at, term in enumerate(statement.terms) if statement.writes(at)]
            for name in (*written, *statement.clobbers):
                other = self._words.register(name)
                if name == location or (
                    NONE not in (register, other) and machine.overlap(register, other)
                ):
                    return statement
        return None

    def _fault(self, statement: Statement, cause: str) -> CheckError:
        return CheckError(f"`{statement}`: {cause}", self._allocated.file, statement.line)


def _candidates(each: Match, allocated: list[Statement]) -> list[Statement]:
    first, last = allocated[each.candidates[0]], allocated[each.candidates[-1]]
    if first is last:
        return [first]
    if not each.original.marks:
        return [first, last]
    wanted = shape(first)
    return [allocated[at] for at in each.candidates if shape(allocated[at]) == wanted]


def _backward(reader: Statement, trail: Trail) -> Iterator[Statement]:
    """The allocated statements on a path to the reader, the latest first."""
    path = []
    step: Trail | None = trail
    while step:
        path.append(step.stretch.allocated)
        step = step.rest
    path[-1] = path[-1][: path[-1].index(reader)]
    for statements in reversed(path):
        yield from reversed(statements)
