"""Tells a call through the variable `f` from a call of the function `f`.

`call *f(x)` and `call "f"(x)` say which. A plain `call f(x)` reads the variable if the function
has one that holds something there, and the file has no function of that name.
"""

from collections.abc import Callable, Container, Iterable

from kempe.analysis.flow_graph import FlowGraph, visiting_orders
from kempe.tac.syntax import formula, tree
from kempe.tac.syntax.routine import Routine
from kempe.tac.syntax.tree import UNMARKED, Statement, Term
from kempe.tac.syntax.uses import Uses

_EQUALITIES = ("", "==", "!=")
_COMPUTED = (tree.CONSTANT, tree.BINARY, tree.NEGATE)


def may_be_indirect(uses: Uses) -> bool:
    callees = {each.operator for each in uses.statements if each.kind == tree.CALL}
    return any(uses.has(name) or uses.has(name.partition(".")[0]) for name in callees)


def read_allocated_calls(uses: Uses, direct: Container[str]) -> None:
    """The original shows which functions are called, so any other callee is a register."""
    for call in uses.statements:
        is_open = call.kind == tree.CALL and not call.is_quoted and call.operator not in direct
        if is_open and uses.has(call.operator):
            _make_indirect(call)


def read_calls(uses: Uses, functions: Container[str]) -> None:
    """The file defines `functions`. The routine's edges are linked."""
    calls = [each for each in uses.statements if each.kind == tree.CALL and not each.is_quoted]
    mentions: dict[Term, list[Statement]] = {}  # of each variable that is named like a callee
    for call in calls:
        name, holder = call.operator, call.operator.partition(".")[0]
        if uses.has(name):
            mentions[name] = []
        elif uses.has(holder) and name not in functions:
            raise uses.error(
                f"{name} may be a method of {holder}, or a function: pass {holder} as an argument,"
                f' or write `call "{name}"(...)`',
                call,
            )
    for statement in uses.statements:
        for term in mentions.keys() & statement.terms:
            mentions[term].append(statement)
    numbers = {name for name, own in mentions.items() if _holds_a_number(uses, name, own)}
    names = [
        name
        for name, own in mentions.items()
        if name not in functions or _is_only_called(uses, name, own)
    ]
    for call in _calls_that_may_see(uses, names):
        name = call.operator
        if name in functions or name in numbers or name in call.terms:
            raise uses.error(
                f"{name} may be the variable or a function of that name:"
                f' write `call *{name}(...)` for the first, or `call "{name}"(...)`',
                call,
            )
        _make_indirect(call)


def refuse_nested_variables(uses: Uses, functions: Container[str]) -> None:
    """Inside an expression, `f(x)` can only call a function."""
    for statement in uses.statements:
        for node in formula.nodes(statement.formula):
            name = node.callee
            if name not in functions and (uses.has(name) or uses.has(name.partition(".")[0])):
                raise uses.error(
                    f"`{name}(...)` may call a function or use the variable: write an element as"
                    f" `{name}[...]`, and a call in a statement of its own",
                    statement,
                )


def _is_only_called(uses: Uses, name: Term, mentions: list[Statement]) -> bool:
    """Whether the variable is of no use unless a call goes through it."""
    if name not in uses.read:
        return True
    return name in uses.routine.parameters and all(
        each.kind == tree.CALL or (each.kind == tree.IF and each.operator in _EQUALITIES)
        for each in mentions
    )


def _holds_a_number(uses: Uses, name: Term, mentions: list[Statement]) -> bool:
    """Whether it is computed with or printed, or else computed and then put to another use."""
    for each in mentions:
        if name in each.results and each.kind in _COMPUTED and name in uses.read:
            return True
        computes = each.kind in (tree.BINARY, tree.IF) and each.operator not in _EQUALITIES
        if name in each.inputs and (computes or each.kind in (tree.NEGATE, tree.PRINT)):
            return True
    return False


def _calls_that_may_see(uses: Uses, names: list[Term]) -> list[Statement]:
    """The calls of one of the names before which that variable may hold something."""
    routine = uses.routine
    bits: dict[Term, int] = {name: 1 << number for number, name in enumerate(names)}

    def mask(terms: Iterable[Term]) -> int:
        return sum({bits.get(term, 0) for term in terms})

    def after_a_write(held: int, written: list[Term], callee: str) -> int:
        # `f = call f()` shows only that f is a function.
        return held | mask(name for name in written if name != callee)

    arriving = mask(routine.parameters)
    if not routine.has_header:
        arriving = mask(bits.keys() - uses.written)
        unwritten = _forward(routine, mask(names), lambda left, written, _: left & ~mask(written))
        for statement, left in unwritten.items():
            arriving |= left & mask(statement.inputs)
    held = _forward(routine, arriving, after_a_write)
    return [
        each
        for each in uses.statements
        if each.kind == tree.CALL and not each.is_quoted and held[each] & mask([each.operator])
    ]


def _forward(
    routine: Routine, on_entry: int, transfer: Callable[[int, list[Term], str], int]
) -> dict[Statement, int]:
    """The bits that some path brings to each statement.

    `transfer` takes the bits before a statement, what it writes, and what it calls.
    """
    blocks = {block.label: block for block in routine.blocks}
    entering = dict.fromkeys(blocks, 0) | {routine.blocks[0].label: on_entry}
    before: dict[Statement, int] = {}
    # A root that leads to every block, the entry first, takes in those that cannot be reached.
    graph = FlowGraph(
        None, lambda at: reversed(blocks) if at is None else [to.label for to in blocks[at].jumps]
    )
    order = [blocks[str(label)] for label in visiting_orders(graph, backward=False)[0][1:]]
    # Whole passes, since going back at each jump would repeat a loop once for each of its blocks.
    waiting = set(blocks)
    while waiting:
        for block in (each for each in order if each.label in waiting):
            waiting.remove(block.label)
            now = transfer(entering[block.label], [phi.result for phi in block.phis], "")
            for each in block.statements:
                before[each] = now
                written = [term for place, term in enumerate(each.terms) if each.writes(place)]
                now = transfer(now, written, each.operator)
            for jump in block.jumps:
                if now & ~entering[jump.label]:
                    waiting.add(jump.label)
                    entering[jump.label] |= now
    return before


def _make_indirect(call: Statement) -> None:
    place = len(call.results)
    if call.marks:
        marks = [
            each._replace(tied=each.tied + 1) if each.tied and each.tied >= place else each
            for each in call.marks
        ]
        call.marks = (*marks[:place], UNMARKED, *marks[place:])
    if call.formula:
        call.formula = (*formula.emptied([call.operator]), *call.formula)
    call.spelling = ()
    call.kind, call.inputs, call.operator = tree.INDIRECT_CALL, (call.operator, *call.inputs), ""
