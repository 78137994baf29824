"""Half-open ranges on a line, and their best colouring.

Ranges need as many colours as overlap at the busiest point, so only the choice of spills is
hard. It is a min-cost flow (Arkin and Silverberg): each register is a unit that runs along the
line for nothing, or along a range and earns its weight. With k = 1:

        ,-- a: 3 --.          a spills, since b and c earn 4
    0 ------- 1 ------- 2
     `- b: 2 -' `- c: 2 -'
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from heapq import heappop, heappush
from itertools import accumulate

from kempe.coloring.adjacency import MAX_EDGES, SPILLED, Adjacency, overlapping
from kempe.coloring.weights import whole_weights
from kempe.model.arrays import i64, vec
from kempe.model.errors import InputError, KempeError
from kempe.model.extras import require


class Ranges:
    """Numbered ranges, with each end replaced by its rank among all ends."""

    def __init__(self, begins: Sequence[float], ends: Sequence[float]) -> None:
        self.places = sorted({*begins, *ends})
        rank = {point: at for at, point in enumerate(self.places)}
        self.points = len(rank)
        self.begin = [rank[point] for point in begins]
        self.end = [rank[point] for point in ends]
        self.by_begin = sorted(range(len(begins)), key=self.begin.__getitem__)

    @cached_property
    def clash_count(self) -> int:
        begins = sorted(self.begin)
        begun = sum(bisect_left(begins, end) for end in self.end)
        return begun - len(begins) * (len(begins) + 1) // 2

    def depths(self) -> list[int]:
        """How many ranges lie between each point and the next."""
        change = [0] * self.points
        for begin, end in zip(self.begin, self.end, strict=True):
            change[begin] += 1
            change[end] -= 1
        return list(accumulate(change[:-1]))

    def clashes(self) -> Adjacency:
        if self.clash_count > MAX_EDGES:
            raise InputError(
                f"the ranges clash in {self.clash_count:,} pairs; the limit is {MAX_EDGES:,}"
            )
        return overlapping(vec[i64](self.begin), vec[i64](self.end), vec[i64](self.by_begin))

    def best_colors(self, k: int, weights: Sequence[float]) -> tuple[list[int], bool]:
        """Colours with the least spilled weight, and whether the weights were used exactly."""
        spilled, exact = self._lightest_spills(k, weights)
        colors = [SPILLED] * len(self.begin)
        free = list(range(k))
        running: list[tuple[int, int]] = []
        for node in self.by_begin:
            if node not in spilled:
                while running and running[0][0] <= self.begin[node]:
                    heappush(free, heappop(running)[1])
                colors[node] = heappop(free)
                heappush(running, (self.end[node], colors[node]))
        return colors, exact

    def _lightest_spills(self, k: int, weights: Sequence[float]) -> tuple[set[int], bool]:
        # Only the stretches with more than k ranges constrain anything, so the rest collapse.
        stop = [0, *accumulate(depth > k for depth in self.depths())]
        last = stop[-1]
        if not last:
            return set(), True
        contested = [
            node for node in self.by_begin if stop[self.begin[node]] < stop[self.end[node]]
        ]
        # The solver multiplies costs by the number of nodes, in 64 bits.
        gains, exact = whole_weights([weights[node] for node in contested], 2**58 // (last + 2))
        solver = require("ortools.graph.python.min_cost_flow", "optimal").SimpleMinCostFlow()
        for node, gain in zip(contested, gains, strict=True):
            solver.add_arc_with_capacity_and_unit_cost(
                stop[self.begin[node]], stop[self.end[node]], 1, -gain
            )
        for point in range(last):
            solver.add_arc_with_capacity_and_unit_cost(point, point + 1, k, 0)
        solver.set_node_supply(0, k)
        solver.set_node_supply(last, -k)
        status = solver.solve()
        if status != solver.OPTIMAL:
            raise KempeError(f"the min-cost flow solver failed with {status}")
        return {node for arc, node in enumerate(contested) if not solver.flow(arc)}, exact
