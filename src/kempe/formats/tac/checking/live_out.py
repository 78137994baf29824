"""Judges what is live after a fragment. Only a comment says where that is, so it is looked for.

Both texts get a call at their end, which reads a name in one and a location in the other.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from kempe.formats.tac import syntax
from kempe.formats.tac.routine import Routine
from kempe.formats.tac.syntax import Statement

_CALLEE = "live.out"


@contextmanager
def read_at_end(routine: Routine, names: tuple[str, ...]) -> Iterator[None]:
    """Where nothing falls off the end, each bare `return` stands for that."""
    last = routine.blocks[-1]
    places = [(last.statements, len(last.statements))]
    if not last.falls_through:
        places = [
            (block.statements, len(block.statements) - 1)
            for block in routine.blocks
            if block.ending and block.ending.kind == syntax.RETURN and not block.ending.inputs
        ]
    for statements, at in places:
        statements.insert(at, Statement(syntax.CALL, (), names, _CALLEE))
    try:
        yield
    finally:
        for statements, at in places:
            del statements[at]


def written_locations(routine: Routine) -> list[str]:
    """The latest in the text come first, since they are the likeliest to hold a result."""
    written = [
        str(term)
        for statement in (routine.header, *routine.statements())
        for place, term in enumerate(statement.terms)
        if statement.writes(place)
    ]
    return list(dict.fromkeys(reversed(written)))
