"""The depth-first search of a function's blocks, and the order that it gives them."""

# kempe: compiled

from kempe.model.arrays import append, filled, i64, vec
from kempe.model.code import Code
from kempe.model.machine import NONE


class DepthFirst:
    """A block's last edge is tried first, so that reverse postorder follows the source."""

    def __init__(self, code: Code) -> None:
        self.postorder = vec[i64]()  # of the blocks that the entry reaches
        self.parent = filled(code.block_count, NONE)  # from which the search found the block
        next_edge = code.edge_start[1:]
        block: i64 = 0
        while block != NONE:
            if next_edge[block] == code.edge_start[block]:
                self.postorder = append(self.postorder, block)
                block = self.parent[block]
                continue
            next_edge[block] -= 1
            target = code.edge_target[next_edge[block]]
            if target != 0 and self.parent[target] == NONE:
                self.parent[target] = block
                block = target


def reverse_postorder(code: Code) -> vec[i64]:
    order = DepthFirst(code).postorder
    last: i64 = len(order) - 1
    for index in range((last + 1) // 2):
        order[index], order[last - index] = order[last - index], order[index]
    return order
