"""Makes a function of each label that is called.

    main:   x = call square(3)          func main():     ...
            return x
    square: y = n * n                   func square(n):  ...
            return y

A procedure has the blocks that its label reaches. A label that other code also jumps to is an
ordinary one, as in `goto exit; ...; exit: call exit(1)`.
"""

from collections.abc import Callable, Collection, Iterator
from itertools import pairwise

from kempe.model.errors import InputError
from kempe.tac.syntax import tree
from kempe.tac.syntax.formula import Tree, nodes
from kempe.tac.syntax.passing import passed_to_calls
from kempe.tac.syntax.routine import BARE_NAME, Block, Routine
from kempe.tac.syntax.tree import Statement
from kempe.tac.syntax.uses import Uses


def split_procedures(routine: Routine, called: Collection[str]) -> list[Routine]:
    """`called` names what the file calls and gives no header. The edges are not linked yet."""
    blocks = routine.blocks
    starts = {at for at, block in enumerate(blocks) if block.labelled and block.label in called}
    if called:
        starts |= _taken_as_values(routine)
    if not (routine.has_header or routine.is_bounded):
        starts.update(
            at
            for at, block in enumerate(blocks)
            if at and block.label == BARE_NAME and (starts or not blocks[at - 1].falls_through)
        )
    starts = {at for at in starts if not _calls_its_namesake(blocks, at)}
    if routine.has_header or routine.is_bounded:
        starts.discard(0)
    if not starts:
        return [routine]
    owners = _owners(routine, starts)
    pieces: dict[int, list[Block]] = {}
    for at, block in enumerate(blocks):
        piece = pieces.setdefault(owners[at], [])
        if piece and owners[at - 1] != owners[at] and piece[-1].falls_through:
            piece.append(_stop(piece[-1].line))
        piece.append(block)
    named = {blocks[at].label for at in starts}
    declared = [*routine.received, *routine.classes, *routine.references, *routine.types]
    ranks = {name: at for at, name in reversed(list(enumerate(declared)))}
    found = []
    for start, piece in pieces.items():
        if start in starts:
            found.append(_procedure(routine, piece, piece[0].label, ranks))
        elif BARE_NAME in named:
            found.append(_procedure(routine, piece, piece[0].label or "entry", ranks))
        else:
            routine.blocks = piece
            found.append(routine)
    return found


def _taken_as_values(routine: Routine) -> set[int]:
    """The labels that only a call through a variable can reach, as after `fp = square`."""
    blocks = routine.blocks
    jumped_to = {jump.label for block in blocks if block.ending for jump in block.ending.jumps}
    found = {
        at
        for at, (before, block) in enumerate(pairwise(blocks), 1)
        if block.labelled and not before.falls_through and block.label not in jumped_to
    }
    unknown = Uses(routine, ()).unknown if found else set()
    return {at for at in found if blocks[at].label in unknown}


def _calls_its_namesake(blocks: list[Block], at: int) -> bool:
    """As in `exit: call exit(0)`: a procedure that began by calling itself would never end."""
    label = blocks[at].label
    return any(each.kind == tree.CALL and each.operator == label for each in blocks[at].statements)


def _owners(routine: Routine, starts: set[int]) -> list[int]:
    """Each block's first block. `starts` loses the labels that prove to be ordinary."""
    blocks = routine.blocks
    numbers = {block.label: at for at, block in enumerate(blocks) if block.labelled}
    owners: dict[int, int] = {}
    for start in sorted({0, *starts}):
        if start in owners:
            continue
        owners[start] = start
        reached = [start]
        for at in reached:  # grows as it goes
            ending = blocks[at].ending
            targets = [numbers.get(jump.label, at) for jump in ending.jumps] if ending else []
            if blocks[at].falls_through and at + 1 < len(blocks) and at + 1 not in starts:
                targets.append(at + 1)
            for target in targets:
                if owners.get(target, start) != start or target < start:
                    cause = (
                        f"{blocks[start].label} is called, so it starts a function, but it goes on"
                        f" to {blocks[target].label or 'code'} outside it;"
                        " give each function a `func` header and its own blocks"
                    )
                    raise InputError(cause, routine.file, (ending or blocks[at]).line)
                if target not in owners:
                    owners[target] = start
                    starts.discard(target)
                    reached.append(target)
    listed = [0]
    for at in range(1, len(blocks)):
        listed.append(owners.get(at, listed[-1]))
    return listed


def _stop(line: int) -> Block:
    block = Block("", False, line)
    block.next = Statement(tree.NEXT, line=line)
    return block


def _procedure(whole: Routine, blocks: list[Block], name: str, ranks: dict[str, int]) -> Routine:
    """`ranks` has the place of each name that the whole declares, the received ones first."""
    header = Statement(tree.PARAMETERS, operator=name, line=blocks[0].line)
    routine = Routine(header, whole.file, has_header=False)
    routine.blocks = blocks
    routine.is_procedure = name != BARE_NAME
    uses = Uses(routine, ())
    names = sorted(ranks.keys() & (uses.written | uses.read | uses.declared), key=ranks.__getitem__)
    routine.classes = {name: whole.classes[name] for name in names if name in whole.classes}
    routine.references = {at: whole.references[at] for at in names if at in whole.references}
    routine.types = {name: whole.types[name] for name in names if name in whole.types}
    routine.class_lines = whole.class_lines
    routine.received = [name for name in names if ranks[name] < len(whole.received)]
    if blocks[0] is whole.blocks[0]:
        routine.warnings = whole.warnings
    return routine


def check_procedures(routines: list[Routine], warn: Callable[[str], object] | None) -> None:
    """Holds the parameters that were found for procedures against the calls.

    Text with no headers may mean its variables to be global, and Kempe's never are.
    """
    procedures = {each.name: each for each in routines if each.is_procedure}
    if not procedures:
        return
    uses = {routine: Uses(routine, ()) for routine in routines}
    wants = {each: set(each.parameters) for each in procedures.values()}
    unread = {each: uses[each].written - uses[each].read for each in procedures.values()}
    for caller in uses.values():
        own = set(caller.routine.parameters)
        ours = caller.written | own
        common: dict[Routine, set[str]] = {}
        for call, callee, arguments in _calls(caller, procedures):
            wanted = callee.parameters
            if is_first := callee not in common:
                common[callee] = wants[callee] & ours
            shared = []
            if len(wanted) > len(arguments) and (left := common[callee].difference(arguments)):
                shared = [name for name in wanted if name in left]
            may_share = is_first and not caller.routine.has_header and caller.routine is not callee
            if may_share and (lost := own & unread[callee]):
                shared += [name for name in caller.routine.parameters if name in lost]
            if shared:
                raise caller.error(
                    f"{shared[0]} may be a global that {callee.name} shares, or a variable of each"
                    " function: pass it to the call or return it, or give each a `func` header",
                    call,
                )
            if not callee.received and set(arguments) == wants[callee] and arguments != wanted:
                raise caller.error(
                    f"{callee.name} reads {', '.join(wanted)} in another order than this call"
                    f" gives them: say which is meant with a header, `func {callee.name}(...):`",
                    call,
                )
    for name, each in procedures.items():
        if warn and len(each.parameters) > len(each.received) + 1:
            cause = f"{name} has no header, so it is taken as `{each.header}:`"
            warn(str(InputError(cause, each.file, each.header.line)))


def _calls(
    caller: Uses, procedures: dict[str, Routine]
) -> Iterator[tuple[Statement, Routine, tuple[Tree, ...]]]:
    passed = passed_to_calls(caller.routine)
    for statement in caller.statements:
        if statement.kind == tree.CALL and statement.operator in procedures:
            given = [statement, *passed.get(statement, ())]
            arguments = tuple(argument for each in given for argument in each.arguments)
            yield statement, procedures[statement.operator], arguments
        for node in nodes(statement.arguments):
            if node.callee in procedures:
                yield statement, procedures[node.callee], node.operands
