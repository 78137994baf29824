"""Finds the variables whose address is taken, and the statements that may reach them unnamed.

Such a variable lives in memory. It is no operand of any instruction, and keeps its name in
allocated text. Nothing tracks where a pointer points, so each may point at any of them.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple

from kempe.tac.syntax import formula, tree
from kempe.tac.syntax.forms import set_arguments
from kempe.tac.syntax.formula import Node, Tree
from kempe.tac.syntax.names import InMemory
from kempe.tac.syntax.tree import Statement, Term
from kempe.tac.syntax.uses import Uses


class Reach(NamedTuple):
    """Whether a statement may read, and may write, through a pointer."""

    reads: bool
    writes: bool


def read_addresses(uses: Uses, registers: Container[str]) -> None:
    routine = uses.routine
    takers = [each for each in uses.statements if each.formula and any(addressed_in(each))]
    if not takers:
        return
    # As in C, the address of an array or of a function is what its name already stands for.
    arrays = {base for each in uses.statements for base in indexed_in(each)} - uses.written

    def without_ampersand(part: Tree) -> Tree:
        if not isinstance(part, Node) or part.sign != formula.ADDRESS:
            return part
        name = part.operands[0]
        return name if name in arrays or isinstance(name, int) else part

    for statement in takers:
        set_arguments(statement, formula.rebuilt(statement.arguments, without_ampersand))
    reached = (each for block in routine.reachable_blocks() for each in block.statements)
    taken = {str(name): each for each in reached if each.formula for name in addressed_in(each)}
    for name, statement in taken.items():
        if name in registers:
            raise uses.error(f"{name} names a register, which has no address", statement)
    routine.in_memory = tuple(sorted(taken))
    _refuse_constraints(uses)
    for statement in (routine.header, *uses.statements):
        mark_in_memory(statement, taken)


def mark_in_memory(statement: Statement, names: Container[str]) -> None:
    statement.results = tuple(InMemory(at) if at in names else at for at in statement.results)
    statement.inputs = tuple(
        InMemory(at) if isinstance(at, str) and at in names else at for at in statement.inputs
    )


def _refuse_constraints(uses: Uses) -> None:
    routine = uses.routine
    places = [(phi.line, [phi.result]) for block in routine.blocks for phi in block.phis]
    places += [(line, list(map(str, terms))) for line, terms in uses.edge_inputs()]
    for each in (routine.header, *uses.statements):
        if each.marks or "cheap" in each.flags:
            places.append((each.line, list(map(str, each.terms))))
    in_memory = set(routine.in_memory)
    for line, names in places:
        for name in sorted(in_memory.intersection(names)):
            cause = (
                f"the address of {name} is taken, so it cannot be in a phi or beside constraints"
            )
            raise uses.error(cause, line)


def addressed_in(statement: Statement) -> Iterator[Tree]:
    return (
        at.operands[0] for at in formula.nodes(statement.arguments) if at.sign == formula.ADDRESS
    )


def read_by_name(statement: Statement) -> list[Term]:
    """To take an address is not to read."""
    read = [term for at, term in enumerate(statement.terms) if statement.reads(at)]
    for name in addressed_in(statement):
        if isinstance(name, InMemory):
            read.remove(name)
    return read


def indexed_in(statement: Statement) -> list[Term]:
    """The `a` of each `a[i]`."""
    if not statement.formula:
        return [statement.inputs[0]] if statement.kind in (tree.LOAD, tree.STORE) else []
    bases = (
        at.operands[0] for at in formula.nodes(statement.arguments) if at.sign == formula.ELEMENT
    )
    return [base for base in bases if not isinstance(base, Node)]


def reach_of(statement: Statement, written: Container[Term]) -> Reach:
    """A name that the function never writes cannot point at one of its variables."""

    def may_point(base: Tree) -> bool:
        return not isinstance(base, str) or isinstance(base, InMemory) or base in written

    def is_through_a_pointer(node: Node) -> bool:
        is_plain = len(node.operands) == 1 + (node.sign == formula.ELEMENT)
        return node.sign in formula.READS_MEMORY and (may_point(node.operands[0]) or not is_plain)

    kind, arguments = statement.kind, statement.arguments
    if statement.makes_a_call or (kind == tree.OPAQUE and statement.inputs):
        return Reach(True, True)
    if kind in (tree.LOAD, tree.STORE):
        reaches = may_point(arguments[0])
        return Reach(reaches and kind == tree.LOAD, reaches and kind == tree.STORE)
    writes = False
    if kind == tree.STORE_THROUGH and isinstance(place := arguments[0], Node):
        writes, arguments = is_through_a_pointer(place), (*place.operands, arguments[1])
        if len(place.operands) > 2:  # `a[i][j]` may load its row
            return Reach(True, True)
    return Reach(any(map(is_through_a_pointer, formula.nodes(arguments))), writes)
