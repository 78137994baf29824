"""Predicts where a host that shrink-wraps will set the stack frame up.

That is the nearest block, outside loops, that dominates all that need a frame. The blocks of plain
code are in reverse postorder, so a block comes after its dominators.
"""

# kempe: compiled

from kempe.analysis.loops import Loops
from kempe.model.arrays import append, filled, i64, vec
from kempe.model.code import NEEDS_FRAME, Code
from kempe.model.machine import NONE


class Prologue:
    """`crowded` has a 1 for each block that cannot do without callee-saved registers."""

    def __init__(self, code: Code, crowded: vec[i64]) -> None:
        self._code = code
        self._dominators = dominators = _Dominators(code)
        needy = vec[i64]()
        for block in range(code.block_count):
            if crowded[block] or _needs_frame(code, block):
                needy = append(needy, block)
        self.block = dominators.common(needy, code.block_count)
        if self.block:
            loops = Loops(code)
            while loops.innermost[self.block] != NONE:
                self.block = dominators.parent[self.block]

    def frameless(self) -> vec[i64]:
        """1 for each block that the prologue's does not dominate."""
        frameless = filled(self._code.block_count, 1)
        frameless[self.block] = 0
        for block in range(self.block + 1, self._code.block_count):
            frameless[block] = frameless[self._dominators.parent[block]]
        return frameless


def has_one_epilogue(code: Code, frameless: vec[i64]) -> bool:
    """Whether all ways out of the framed blocks meet, so that one place can undo the frame."""
    exits: set[int] = set()
    for block in range(code.block_count):
        if not frameless[block]:
            if code.edge_start[block] == code.edge_start[block + 1]:
                exits.add(block)
            for edge in range(code.edge_start[block], code.edge_start[block + 1]):
                if frameless[code.edge_target[edge]]:
                    exits.add(code.edge_target[edge])
    return len(exits) <= 1


class _Dominators:
    """Edges that lead backward are left out, which is exact unless the flow is irreducible."""

    def __init__(self, code: Code) -> None:
        self.parent = filled(code.block_count, 0)
        self._passed = filled(code.block_count, NONE)  # by the latest search that climbed from it
        for block in range(1, code.block_count):
            earlier = vec[i64]()
            for index in range(code.incoming.start[block], code.incoming.start[block + 1]):
                source = code.edge_source[code.incoming.items[index]]
                if source < block:
                    earlier = append(earlier, source)
            self.parent[block] = self.common(earlier, block)

    def common(self, blocks: vec[i64], search: i64) -> i64:
        """The nearest block that dominates them all, or the entry. `search` is a new number."""
        found: i64 = blocks[0] if len(blocks) else 0
        for block in blocks:
            while block != found and self._passed[block] != search:
                self._passed[max(block, found)] = search
                if block > found:
                    block = self.parent[block]
                else:
                    found = self.parent[found]
        return found


def _needs_frame(code: Code, block: i64) -> bool:
    flags: i64 = 0
    for step in range(code.block_start[block], code.block_start[block + 1]):
        flags |= code.instruction_flags[step]
    return flags & NEEDS_FRAME != 0
