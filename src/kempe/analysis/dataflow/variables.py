"""Stack variables that are only ever loaded and stored whole, so that no other code changes them.

Unoptimised LLVM IR spells `x = 5` as a store to such a variable.
"""

from collections.abc import Hashable
from typing import Literal, NamedTuple

from kempe.analysis.statements import Statement, flow_graph
from kempe.model.function import Function


class Access(NamedTuple):
    """What a payload's method `variable_access` gives. `variable` is the value of its address."""

    kind: Literal["alloca", "load", "store"]
    variable: Hashable
    type: str
    stored: Hashable = None  # a value, a Constant or None


def variable_accesses(function: Function, kind: str) -> dict[Statement, Access]:
    """The loads or the stores of the function's variables."""
    graph = flow_graph(function)
    accesses: dict[Statement, Access] = {}
    escaped: set[Hashable] = set()
    for block in graph.blocks:
        for statement in graph.statements(block):
            payload = statement.instruction and statement.instruction.payload
            method = getattr(payload, "variable_access", None)
            if access := method and method():
                accesses[statement] = access
                escaped.add(access.stored)
            else:
                escaped.update(statement.reads)
    types = {each.variable: each.type for each in accesses.values() if each.kind == "alloca"}
    escaped.update(
        each.variable for each in accesses.values() if types.get(each.variable) != each.type
    )
    return {
        statement: access
        for statement, access in accesses.items()
        if access.kind == kind and access.variable not in escaped
    }
