"""The one way in to the colouring methods."""

from collections.abc import Iterable
from typing import Any

from kempe.coloring import greedy
from kempe.coloring.adjacency import SPILLED
from kempe.coloring.exact import ExactSearch
from kempe.coloring.graph import Graph
from kempe.coloring.weights import lightest_first, real_weights
from kempe.model.arrays import i64, vec
from kempe.model.display import Drawn
from kempe.model.effort import OPTIMAL, checked_effort
from kempe.model.errors import InputError

METHODS = ("basic", "dsatur", OPTIMAL)


class Coloring(dict[Any, int], Drawn):
    """A dict from each node to its colour, from 0, or to -1 for a spill.

    `proved` says that the method `optimal` showed that nothing is better.
    """

    def __init__(self, graph: Graph, colors: Iterable[int], proved: bool) -> None:
        super().__init__(zip(graph.nodes, colors, strict=True))
        self._graph = graph
        self.proved = proved

    @property
    def count(self) -> int:
        """The number of colours used."""
        return len(set(self.values()) - {SPILLED})

    @property
    def spilled(self) -> tuple[Any, ...]:
        return tuple(node for node, color in self.items() if color == SPILLED)

    @property
    def spilled_weight(self) -> float:
        return sum(map(self._graph.weight, self.spilled))


def color(
    graph: Graph,
    k: int | None = None,
    *,
    method: str | None = None,
    rotate: bool = False,
    effort: float | None = None,
) -> Coloring:
    """Colours a graph with `k` colours, spilling what does not fit, or with as few as it can.

    `method` is "basic" (the default for ranges), "dsatur" (for other graphs) or "optimal". With
    `rotate`, each node takes the next free colour after the last one taken, not the lowest.
    `effort` bounds the search of "optimal" in units of work, each about a second; 30 by default.
    """
    if not isinstance(graph, Graph):
        raise InputError(
            f"color takes a Graph, not a {type(graph).__name__}:"
            " see Graph.from_ranges and Graph.from_networkx"
        )
    if k is not None and (type(k) is not int or k < 0):
        raise InputError(f"the number of colours must be a whole number from 0 up, not {k!r}")
    if method is not None and method not in METHODS:
        raise InputError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    effort = checked_effort(method, effort)
    count = len(graph.nodes)
    ranges = graph._ranges
    weights = graph._weights
    limit = count if k is None else min(k, count)
    method = method or ("basic" if ranges else "dsatur")
    proved = False
    colors: Iterable[int]
    if method == "basic":
        colors = greedy.basic(graph._adjacency, limit, lightest_first(weights))
    elif method == "dsatur":
        colors = greedy.dsatur(graph._adjacency, limit, real_weights(weights))
    elif ranges:
        colors, proved = ranges.best_colors(limit, weights)
    else:
        search = ExactSearch(graph._adjacency, weights, effort)
        colors = search.fewest_colors() if k is None else search.least_spill(limit)
        proved = search.proved
    if rotate:
        limit = max(colors, default=0) + 1 if k is None else limit
        order = vec[i64](ranges.by_begin if ranges else list(range(count)))
        colors = greedy.rotated(graph._adjacency, limit, order, vec[i64](list(colors)))
    return Coloring(graph, colors, proved)
