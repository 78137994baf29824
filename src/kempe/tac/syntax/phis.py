"""Finds the block of each input of a phi that names none, as books write it: `x3 = phi(x1, x2)`.

Books draw the order of the edges, and text does not show it. So an edge takes whichever input was
written last on the way to it, and text in which that is not always the same one is refused.
"""

from kempe.model.errors import InputError
from kempe.tac.syntax.routine import Block, Routine
from kempe.tac.syntax.tree import Term

MAX_SEARCH = 10_000_000  # such phis times blocks, in one function

_HINT = "give each input of a phi its block, as in `phi(L1: a, L2: b)`"

_Known = dict[Block, set[Term | None]]  # the inputs that are the last written at each block's end


def place_phi_inputs(routine: Routine) -> None:
    """The routine's edges are linked."""
    unplaced = [(block, phi) for block in routine.blocks for phi in block.phis if phi.unplaced]
    if not unplaced:
        return
    reached = routine.reachable_blocks()
    if len(unplaced) * len(reached) > MAX_SEARCH:
        cause = (
            f"{len(unplaced):,} phis that name no blocks, times {len(reached):,} blocks, is past"
            f" the limit of {MAX_SEARCH:,}: {_HINT}"
        )
        raise InputError(cause, routine.file, unplaced[0][1].line)
    sources: dict[str, list[Block]] = {block.label: [] for block in routine.blocks}
    for block in reached:
        for label in dict.fromkeys(jump.label for jump in block.jumps):
            sources[label].append(block)
    writes = {block: _order_of_writes(block) for block in routine.blocks}
    written = {name for each in writes.values() for name in each}

    def last_written(inputs: set[Term | None], source: Block, known: _Known) -> set[Term | None]:
        """Every block on the way brings the same input, so the next edge's search stops there."""
        found: set[Term | None] = set()
        pending, seen = [source], {source}
        while pending:
            block = pending.pop()
            if block in known:
                found |= known[block]
            elif own := writes[block].keys() & inputs:
                found.add(max(own, key=writes[block].__getitem__))
            else:
                if block is routine.blocks[0]:  # a literal or a parameter
                    found.update(inputs - written or {None})
                pending += [each for each in sources[block.label] if each not in seen]
                seen.update(sources[block.label])
        known.update(dict.fromkeys(seen, found))
        return found

    for block, phi in unplaced:
        inputs = set(phi.unplaced)
        known: _Known = {}
        for source in sources[block.label]:
            if len(found := last_written(inputs, source, known)) != 1:
                raise InputError(_HINT, routine.file, phi.line)
            (phi.inputs[source.label],) = found
        if {*phi.inputs.values()} != inputs:
            raise InputError(_HINT, routine.file, phi.line)


def _order_of_writes(block: Block) -> dict[Term | None, int]:
    names = [phi.result for phi in block.phis]
    names += [name for statement in block.statements for name in statement.results]
    return {name: at for at, name in enumerate(names)}
