"""Gives each block of a routine its name and its edges."""

from kempe.model.errors import InputError
from kempe.tac.syntax.names import as_name, unused_name
from kempe.tac.syntax.routine import Block, Routine
from kempe.tac.syntax.tree import Jump

_MAX_STEM = 200  # characters of a label that the blocks after it repeat


def link(routine: Routine) -> None:
    blocks = routine.blocks
    if not blocks or (blocks[-1].ending and blocks[-1].falls_through):
        blocks.append(Block("", False, routine.header.line))
    labels: set[str] = set()
    for block in blocks:
        if block.label in labels:
            raise InputError(f"label {block.label} is defined twice", routine.file, block.line)
        if block.labelled:
            labels.add(block.label)
    owners = _name_blocks(blocks, set(labels))
    for number, block in enumerate(blocks):
        if ending := block.ending:
            block.jumps = ending.jumps
            for jump in ending.jumps:
                if jump.label not in labels:
                    raise InputError(_missing(jump.label), routine.file, ending.line)
        if block.falls_through and number + 1 < len(blocks):
            block.jumps += (Jump(blocks[number + 1].label),)
    if owners:
        _extend_phis(blocks, owners)


def _missing(label: str) -> str:
    if not label.strip("_."):
        return f"the target of this jump is left blank: write a label or a number for `{label}`"
    what = "statement" if label.isdecimal() else "label"
    return (
        f"there is no {what} {label}: write `{label}:` where this jump should go,"
        " or on a last line if it leaves the listing"
    )


def _name_blocks(blocks: list[Block], taken: set[str]) -> dict[str, str]:
    """Names the unlabelled blocks after L as L.1, L.2 and so on, and maps each to L."""
    owners = {}
    if not blocks[0].labelled:
        blocks[0].label = unused_name("entry", taken)
    owner, count = blocks[0].label, 0
    for block in blocks[1:]:
        if block.labelled:
            owner, count = block.label, 0
        else:
            count += 1
            block.label = unused_name(as_name(f"{owner[:_MAX_STEM]}.{count}"), taken)
            owners[block.label] = owner
    return owners


def _extend_phis(blocks: list[Block], owners: dict[str, str]) -> None:
    """Lets a phi's `L:` stand for the unlabelled blocks after L too."""
    sources: dict[str, set[str]] = {block.label: set() for block in blocks if block.phis}
    for block in blocks:
        for jump in block.jumps:
            if jump.label in sources:
                sources[jump.label].add(block.label)
    for label, phis in ((block.label, block.phis) for block in blocks if block.phis):
        owned: dict[str, list[str]] = {}
        for source in owners.keys() & sources[label]:
            owned.setdefault(owners[source], []).append(source)
        for phi in phis:
            given = dict(phi.inputs)
            for source in sorted(each for owner in given for each in owned.get(owner, ())):
                if source not in given:
                    phi.inputs[source] = given[owners[source]]
                    if owners[source] not in sources[label]:
                        phi.inputs.pop(owners[source], None)
