"""Knots: conflicts that counting registers overlooks.

A *knot* is a path along which a place passes from one node to another that is live beside it:

    if ... goto L       # a and b are both live here,
    a = b               # so one of the two ways to L needs an edit
    L: print a

There are too many to list, so the program gets them as its solutions show the need.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from kempe.allocators.optimal.counting.model import Arc, Model
from kempe.allocators.optimal.counting.seats import SLOT, Seat
from kempe.allocators.optimal.cp_sat import ZERO
from kempe.allocators.optimal.flow.graph import Node
from kempe.model.machine import NONE

Knot = tuple[Node, ...]
Sum = list[int]

_Way = tuple[Arc, bool]  # whether it is taken forward


class Knots:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.known: dict[Knot, None] = {}
        family = model.seats.family
        self._ways: dict[Node, dict[Node, _Way]] = {}
        for arc in model.arcs:
            for target in arc.targets if family[arc.source].is_tangled else ():
                self._ways.setdefault(arc.source, {})[target] = arc, True
                self._ways.setdefault(target, {})[arc.source] = arc, False
        self._rivals: dict[Node, list[Node]] = {}  # of its family, live beside it
        self._starts: list[Node] = []  # every rivalry begins at one of these
        for step in model.seats.steps:
            for side in (step.entering, step.leaving):
                tangled = [node for node in side if node in self._ways]
                for node in tangled:
                    rivals = [at for at in tangled if at is not node and family[at] is family[node]]
                    if rivals:
                        self._rivals.setdefault(node, []).extend(rivals)
            is_join = step.instruction == NONE or step.gaps_in[0].source not in model.seats.inside
            self._starts += step.entering if is_join else ()
            self._starts += [access.writes for access in step.accesses if access.writes]

    def foresee(self) -> None:
        """Adds the knots of an allocation that makes no edits but where values fork."""

        def is_open(source: Node, target: Node) -> bool:
            arc, forward = self._ways[source][target]
            tail, head = (source, target) if forward else (target, source)
            heirs = [at for at, way in self._ways[tail].items() if way[1]]
            is_split = len(arc.targets) > 1
            is_fork = not arc.gains and len(heirs) > 1 and tail.name != head.name
            return not (is_split or is_fork)

        for knot in self._find(is_open, self._starts):
            self.add(knot)

    def untie(self, values: list[int]) -> bool:
        """Adds knots that the solution has. False if none is found."""
        counts = self.model.counts
        known = len(self.known)
        held = (seat for at in self._rivals for seat, count in counts[at].items() if values[count])
        for seat in dict.fromkeys(seat for seat in held if not seat.units):
            starts = [node for node in self._starts if values[counts[node].get(seat, ZERO)]]
            for knot in self._find(partial(self._passes, values, seat), starts):
                self.add(knot)
        return len(self.known) > known

    def add(self, knot: Knot) -> None:
        """Each place of its first node must be lost or made anew on the way."""
        if knot in self.known or any(to not in self._ways.get(at, ()) for at, to in pairwise(knot)):
            return
        self.known[knot] = None
        has_slots = all(self._ways[at][to][0].slots for at, to in pairwise(knot))
        for seat, count in self.model.counts[knot[0]].items():
            if has_slots or seat is not SLOT:
                more, less = self._breaks(knot, seat)
                self.model.program.at_most([count, *less], more)

    def slot_breaks(self, start: Node, end: Node, values: list[int]) -> tuple[Sum, Sum] | None:
        """`_breaks` for a path by which the solution makes one node's slots the other's."""
        is_open = partial(self._passes, values, SLOT)
        path = self._search(start, [end], is_open) if start in self._ways else []
        return self._breaks(path, SLOT) if path else None

    def _breaks(self, path: Sequence[Node], seat: Seat) -> tuple[Sum, Sum]:
        """The first sum less the second counts the places that do not pass along the path."""
        more, less = [], []
        for source, target in pairwise(path):
            arc, forward = self._ways[source][target]
            more.append(arc.gains.get(seat, ZERO))
            if forward:
                more.append(self.model.counts[source].get(seat, ZERO))
                less.append(self.model.counts[target].get(seat, ZERO))
        return more, less

    def _passes(self, values: list[int], seat: Seat, source: Node, target: Node) -> bool:
        more, less = self._breaks((source, target), seat)
        is_unbroken = sum(values[at] for at in more) == sum(values[at] for at in less)
        return is_unbroken and (seat is not SLOT or self._ways[source][target][0].slots)

    def _find(self, is_open: Callable[[Node, Node], bool], starts: list[Node]) -> Iterator[Knot]:
        """Each knot is taken to be cut where that is cheapest, so that the next one differs."""
        cut: set[tuple[Node, Node]] = set()
        for start in starts:
            while start in self._rivals:
                path = self._search(
                    start, self._rivals[start], lambda *pair: pair not in cut and is_open(*pair)
                )
                if not path:
                    break
                knot = self._tightest(path)
                yield knot
                yield knot[::-1]
                pairs = list(pairwise(knot))
                arcs = {pair: self._ways[pair[0]][pair[1]][0] for pair in pairs}
                cheapest = min(pairs, key=lambda pair: (not arcs[pair].gains, arcs[pair].weight))
                cut.update([cheapest, cheapest[::-1]])

    def _search(
        self, start: Node, ends: list[Node], is_open: Callable[[Node, Node], bool]
    ) -> list[Node]:
        came_from = {start: start}
        queue = deque([start])
        while queue:
            node = queue.popleft()
            if node in ends:
                path = [node]
                while path[-1] is not start:
                    path.append(came_from[path[-1]])
                return path[::-1]
            for other in self._ways[node]:
                if other not in came_from and is_open(node, other):
                    came_from[other] = node
                    queue.append(other)
        return []

    def _tightest(self, path: list[Node]) -> Knot:
        place = {node: index for index, node in enumerate(path)}
        spans = [
            (index, place[rival])
            for index, node in enumerate(path)
            for rival in self._rivals.get(node, ())
            if place.get(rival, 0) > index
        ]
        first, last = min(spans, key=lambda span: span[1] - span[0])
        return tuple(path[first : last + 1])
