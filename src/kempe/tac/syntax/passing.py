"""Pairs each `param` with its call, in the order of the text.

A `param` passes the value that its argument has then, so the call itself reads nothing. Those that
open a function and that no call takes declare the function's own parameters.
"""

from itertools import takewhile

from kempe.tac.syntax import tree
from kempe.tac.syntax.names import is_name
from kempe.tac.syntax.routine import Routine
from kempe.tac.syntax.tree import Statement

IN_ORDER = "param"
IN_REVERSE = "pushparam"  # the last that is pushed is the first argument
IN_EITHER_ORDER = ("push", "arg")  # courses differ


def count_taken(call: Statement, waiting: int) -> int:
    """How many of the waiting arguments a call takes. With no count and none of its own, all."""
    if call.count is not None:
        return call.count
    return 0 if len(call.inputs) > (call.kind == tree.INDIRECT_CALL) or call.formula else waiting


def passed_to_calls(routine: Routine) -> dict[Statement, list[Statement]]:
    """For each call that takes any, its `param` statements in the order of the arguments."""
    found = {}
    waiting: list[Statement] = []
    for statement in routine.statements():
        if statement.kind == tree.PARAM:
            waiting.append(statement)
        elif statement.kind in tree.CALLS:
            first = max(0, len(waiting) - count_taken(statement, len(waiting)))
            if taken := waiting[first:]:
                del waiting[first:]
                found[statement] = taken[::-1] if taken[0].operator == IN_REVERSE else taken
    return found


def read_declared_parameters(routine: Routine) -> None:
    """Moves them to `routine.received`, and that to the header."""
    statements = routine.blocks[0].statements if routine.blocks else []
    opening = list(takewhile(_may_declare, statements))
    if opening and not routine.parameters and (routine.has_header or routine.is_procedure):
        words = {each.operator for each in routine.statements() if each.kind == tree.PARAM}
        passed = passed_to_calls(routine).values() if words == {IN_ORDER} else ()
        taken = {each for arguments in passed for each in arguments}
        declared = list(takewhile(lambda each: each not in taken, opening))
        routine.received += [str(each.inputs[0]) for each in declared]
        del statements[: len(declared)]
    if routine.has_header:
        listed = set(routine.parameters)
        routine.header.results += tuple(name for name in routine.received if name not in listed)


def _may_declare(statement: Statement) -> bool:
    if statement.kind != tree.PARAM or statement.operator != IN_ORDER or statement.formula:
        return False
    return isinstance(name := statement.inputs[0], str) and is_name(name)
