"""Turns three-address text into functions whose payloads are its statements."""

from collections.abc import Callable, Iterable
from itertools import groupby

from kempe.analysis.live_sets import LiveSets
from kempe.formats.files import Path, check_warn, display_name, plain_text
from kempe.model.collector import paused_collector
from kempe.model.errors import InputError
from kempe.model.function import Function
from kempe.model.target import Target, target_or_default
from kempe.tac.lowering import lowered
from kempe.tac.syntax import tree
from kempe.tac.syntax.names import is_identifier
from kempe.tac.syntax.parser import parse_routines, read_source
from kempe.tac.syntax.pointers import mark_in_memory, reach_of, read_by_name
from kempe.tac.syntax.procedures import check_procedures
from kempe.tac.syntax.routine import EXIT, Block, Routine
from kempe.tac.syntax.tree import Jump, Statement, Term

Warn = Callable[[str], object]

_MAX_WARNINGS = 20  # in one function


def read_tac(
    path: Path,
    target: Target | None = None,
    *,
    live_out: Iterable[str] = (),
    warn: Warn | None = None,
) -> list[Function]:
    """Reads the functions of a `.tac` file. The arguments are those of `parse_tac`."""
    text = read_source(path)
    return parse_tac(text, target, live_out=live_out, warn=warn, file=display_name(path))


def parse_tac(
    text: str,
    target: Target | None = None,
    *,
    live_out: Iterable[str] = (),
    warn: Warn | None = None,
    file: str | None = None,
) -> list[Function]:
    """Reads the functions of three-address text, for `target` or else for 32 registers.

    `live_out` names what is live where the text ends with no `return`. `warn` is called with a
    message for each name that may be read before it is written, and for code that cannot be
    reached. Messages name `file`.
    """
    check_warn(warn)
    text, target = plain_text(text), target_or_default(target)
    with paused_collector():
        routines = read_routines(text, target, live_out, file)
        return functions_of(routines, target, warn)


def read_routines(
    text: str, target: Target, live_out: Iterable[str], file: str | None
) -> list[Routine]:
    if not isinstance(live_out, Iterable):
        raise InputError(f"live_out must be a list of names, not {live_out!r}")
    names = [live_out] if isinstance(live_out, str) else list(live_out)
    for name in names:
        if not isinstance(name, str) or not is_identifier(name):
            raise InputError(f"{name!r} cannot be live out: it is not a name", file)
    routines = parse_routines(text, file, target._machine.register_number, names)
    if names:
        _add_exits(routines, names)
    return routines


def functions_of(
    routines: list[Routine], target: Target, warn: Warn | None = None
) -> list[Function]:
    functions = [function_of(routine, target, warn) for routine in routines]
    check_procedures(routines, warn)
    return functions


def function_of(routine: Routine, target: Target, warn: Warn | None = None) -> Function:
    """Builds the function, and fills in the parameters of a bare list of statements."""
    refuse_shared_parameters(routine, routine.parameters)
    for name, type_name in routine.types.items():
        if type_name in target.classes:
            routine.classes.setdefault(name, type_name)
    if warn:
        warn_of_text(routine, warn)
    if not routine.has_header:
        # What the text reads first is right for straight code, and saves a second build.
        _set_parameters(routine, guessed := _first_readings(routine, skip_written=True))
    function = lowered(routine, target)
    if not routine.has_header:
        needed = _live_on_entry(function, 1) | guessed.keys() & routine.in_memory
        before = routine.parameters
        _set_parameters(routine, (name for name in _first_readings(routine) if name in needed))
        if routine.parameters != before:
            function = lowered(routine, target)
    elif warn and (unwritten := _live_on_entry(function, 0)):
        found = [each for each in _first_readings(routine).items() if each[0] in unwritten]
        for name, line in found[:_MAX_WARNINGS]:
            warn(str(InputError(f"{name} may be read before it is written", routine.file, line)))
        if len(found) > _MAX_WARNINGS:
            warn(f"and {len(found) - _MAX_WARNINGS} more such names in {routine.name}")
    return function


def _set_parameters(routine: Routine, found: Iterable[str]) -> None:
    """Those that it declares come first, and so does a method's `this`."""
    names = sorted(found, key=lambda name: name != "this" or not routine.is_bounded)
    routine.header.results = tuple(dict.fromkeys([*routine.received, *names]))
    mark_in_memory(routine.header, routine.in_memory)


def warn_of_text(routine: Routine, warn: Warn) -> None:
    """Of what the parser doubted, and of each stretch of code that cannot be reached."""
    found = list(routine.warnings)
    reached = set(routine.reachable_blocks())
    for is_reached, blocks in groupby(routine.blocks, reached.__contains__):
        if not is_reached and (lost := next(filter(_does_something, blocks), None)):
            what = lost.label if lost.labelled else "this code"
            # A statement's number may be one that the text never wrote.
            first = lost.statements[0] if lost.label.isdecimal() and lost.statements else lost
            found.append((first.line, f"{what} is unreachable, so it is left out"))
    for line, cause in sorted(found)[:_MAX_WARNINGS]:
        warn(str(InputError(cause, routine.file, line)))
    if len(found) > _MAX_WARNINGS:
        warn(f"and {len(found) - _MAX_WARNINGS} more warnings in {routine.name}")


def _does_something(block: Block) -> bool:
    """A front end leaves a `goto` or a bare `return` after a `return`, and loses nothing by it."""
    return block.label != EXIT and any(
        each.inputs or each.kind not in (tree.GOTO, tree.RETURN, tree.HALT, tree.NOTHING)
        for each in block.statements
    )


def refuse_shared_parameters(routine: Routine, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"{name} holds two parameters", routine.file, routine.header.line)
        seen.add(name)


def source_of(function: Function) -> Routine | None:
    """The text that the function was read from, if it was."""
    return function._source if isinstance(function._source, Routine) else None


def _add_exits(routines: list[Routine], live_out: list[str]) -> None:
    """Has a block of its own read the names after each routine that falls off its end."""
    file = routines[0].file
    outermost = [routine for routine in routines if not routine.is_procedure] or routines
    fragments = [routine for routine in outermost if routine.blocks[-1].falls_through]
    if not fragments:
        raise InputError("nothing can be live out: the text ends in a jump or a return", file)
    for routine in fragments:
        block = Block(EXIT, False)
        block.statements.append(Statement(tree.LIVE_OUT, (), tuple(dict.fromkeys(live_out))))
        mark_in_memory(block.statements[0], routine.in_memory)
        routine.blocks[-1].jumps = (Jump(EXIT),)
        routine.blocks.append(block)


def _live_on_entry(function: Function, block: int) -> set[object]:
    code = function._code
    return {code.value_keys[value] for value in LiveSets(code).live_in().of(block)}


def _first_readings(routine: Routine, skip_written: bool = False) -> dict[str, int]:
    """The line of each value's first reading, in the order of the text."""
    lines: dict[str, int] = {}
    written: set[Term] = set()
    unreached = routine.in_memory if skip_written else ()  # by a store through a pointer

    def note(terms: Iterable[Term | None], line: int) -> None:
        for term in terms:
            if isinstance(term, str) and term not in written and term[0] != "$":
                lines.setdefault(term, line)

    for block in routine.reachable_blocks():
        if skip_written:
            written.update(phi.result for phi in block.phis)
        for phi in block.phis:
            note(phi.inputs.values(), phi.line)
        for statement in block.statements:
            read: Iterable[Term] = statement.inputs
            if statement.marks or routine.in_memory:
                read = read_by_name(statement)
            note(read, statement.line)
            if unreached and reach_of(statement, written).writes:
                written.update(unreached)
                unreached = ()
            if skip_written:
                written.update(statement.results)
        for jump in block.jumps:
            note(jump.arguments or (), (block.ending or block).line)
    return lines
