"""Makes basic blocks of numbered statements.

The parser starts a block at each number. Only the *leaders* keep theirs: the first statement, each
target of a jump, and each statement after a jump. A block is named by its leader's number, or by
a label that stands with that number.
"""

import re
from collections import Counter

from kempe.model.errors import InputError
from kempe.tac.syntax.routine import Block, Routine
from kempe.tac.syntax.tokens import number_of

# What fragments jump to when they mean to leave.
_OUTSIDE = re.compile(r"(?:L_?|S\.)?(?:next|exit|end|out|done|last|after)", re.IGNORECASE)
_DEFINITION = re.compile(r"d[0-9]{1,9}")


def counts_lines(routines: list[Routine], text: str) -> bool:
    """Whether it jumps to numbers and shows none, and each line is just one statement."""
    if len(routines) != 1 or any(block.labelled for block in routines[0].blocks):
        return False
    statements = list(routines[0].statements())
    return (
        any(jump.label.isdecimal() for each in statements for jump in each.jumps)
        and all(each.line == number for number, each in enumerate(statements, 1))
        and len(statements) == text.rstrip().count("\n") + 1
    )


def read_numbers(routine: Routine) -> None:
    """Also adds the place after the last statement, if it is needed. Edges are not linked yet."""
    endings = [block.ending for block in routine.blocks if block.ending]
    targets = {jump.label: ending.line for ending in reversed(endings) for jump in ending.jumps}
    _read_definitions(routine, {*targets})
    numbers = Counter(block.label for block in routine.blocks if block.label.isdecimal())
    labels = {block.label for block in routine.blocks}
    aliases = {name: f".{name}" for name in targets.keys() - labels if f".{name}" in labels}
    outside = targets.keys() - labels - aliases.keys()
    if numbers:
        for block in reversed(routine.blocks):
            if numbers[block.label] > 1 and block.label in targets:
                cause = (
                    f"two statements have the number {block.label}:"
                    " if these are several listings, give each a file or a `func` header"
                )
                raise InputError(cause, routine.file, block.line)
        aliases |= _keep_leaders(routine, {*targets}, numbers)
        after, last = _next_number([int(each) for each in numbers]), routine.blocks[-1]
        if number_of(after) and (after in outside or (last.ending and last.falls_through)):
            routine.blocks.append(Block(after, True, targets.get(after, last.line)))
    for ending in endings if aliases else ():
        ending.jumps = tuple(
            at._replace(label=aliases.get(at.label, at.label)) for at in ending.jumps
        )
    for label in sorted(filter(_OUTSIDE.fullmatch, outside)):
        routine.blocks.append(Block(label, True, targets[label]))
        cause = f"there is no label {label}, so it is taken for the end of {routine.name}"
        routine.warnings.append((targets[label], cause))


def renumber(routine: Routine, like: Routine) -> None:
    """Names its numbered blocks as the other's, if they are as many: spills shift the numbers."""
    ours, theirs = (
        [at.label for at in each.blocks if at.label.isdecimal()] for each in (routine, like)
    )
    if ours != theirs and len(ours) == len(theirs):
        names = dict(zip(ours, theirs, strict=True))
        for block in routine.blocks:
            block.label = names.get(block.label, block.label)
            block.jumps = tuple(
                at._replace(label=names.get(at.label, at.label)) for at in block.jumps
            )


def _read_definitions(routine: Routine, targets: set[str]) -> None:
    """The `d3` of `d3: x = 1` names a definition, and a block only at a leader."""
    has_phis = any(block.phis for block in routine.blocks)  # they name blocks too
    kept: list[Block] = []
    for block in routine.blocks:
        is_named = _DEFINITION.fullmatch(block.label) and _is_on_its_statement(block)
        if is_tag := is_named and not block.statements[0].tag:
            block.statements[0].tag = f"{block.label}:"
        is_leader = not kept or kept[-1].ending or block.label in targets
        if is_tag and not (is_leader or has_phis):
            kept[-1].absorb(block)
        else:
            kept.append(block)
    routine.blocks = kept


def _next_number(numbers: list[int]) -> str:
    """Some count in fours or tens."""
    *others, last = sorted(numbers)
    steps = {after - before for before, after in zip(others, [*others[1:], last], strict=False)}
    return str(last + (steps.pop() if len(steps) == 1 else 1))


def _keep_leaders(routine: Routine, targets: set[str], numbers: Counter[str]) -> dict[str, str]:
    """Returns the label of each number that gave way to one."""
    aliases: dict[str, str] = {}
    kept: list[Block] = []
    for block in routine.blocks:
        before = kept[-1] if kept and not kept[-1].ending else None
        is_bare = before is not None and not (before.statements or before.phis)
        if not block.label.isdecimal():
            if before and is_bare and before.label.isdecimal() and before.line == block.line:
                aliases[kept.pop().label] = block.label  # `(3) L: x = 1`
            kept.append(block)
        elif before and is_bare and not before.label.isdecimal() and _is_on_its_statement(block):
            aliases[block.label] = before.label  # `L: (3) x = 1`
            before.absorb(block)
        elif before and block.label not in targets and not (block.phis and before.statements):
            before.absorb(block)
        else:
            if numbers[block.label] > 1:
                block.label, block.labelled = "", False
            kept.append(block)
    routine.blocks = kept
    return aliases


def _is_on_its_statement(block: Block) -> bool:
    """A number on a line of its own is a label, as in allocated text."""
    return bool(block.statements) and block.statements[0].line == block.line
