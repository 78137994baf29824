"""Interference graphs with move edges, in the two forms that Appel published.

In both, the nodes from 0 to K - 1 are precoloured. His sample graphs are on the left, and the
coalescing challenge, in which a weight of -1 is an interference, is on the right:

    Graph 1:            4 2
    K=2                 2 3 -1
    2 --> 3 0           2 0 -1
    2<->1               2 1 1
"""

import json
import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from kempe.analysis.register_sets import mask_of, members
from kempe.coloring.adjacency import MAX_EDGES, MAX_NODES
from kempe.coloring.graph import Graph, checked_weight, numbered_graph
from kempe.coloring.rules import MAX_COLORS
from kempe.coloring.verdict import listed
from kempe.formats.files import (
    Path,
    check_line_count,
    check_line_length,
    display_name,
    lines_of,
    read_text,
)
from kempe.formats.rows import number, shortened, whole
from kempe.model.arrays import append, i64, vec
from kempe.model.errors import InputError

MAX_FILE_SIZE = 1 << 28
MAX_LINES = MAX_EDGES
MAX_NEIGHBORS = 2 * MAX_EDGES  # an edge may be listed at both its ends

_TITLE = re.compile(r"^[^\S\n]*graph[^\S\n]+([^\s:]+)[^\S\n]*:", re.IGNORECASE | re.MULTILINE)
_K = re.compile(r"k\s*=\s*(\S+)", re.IGNORECASE)
_SEPARATORS = str.maketrans(',;"', "   ")


class Section(NamedTuple):
    """The text of one graph of a file, which starts on `line`."""

    name: str
    text: str
    file: str
    line: int

    def read(self) -> tuple[Graph, int | None]:
        reader = _Reader(self)
        try:
            return reader.read()
        except InputError as error:
            raise InputError(error.cause, self.file, reader.line) from None


def read_appel(path: Path, name: str | int | None = None) -> tuple[Graph, int | None]:
    """Reads a graph and its K. Of a file with several, `name` picks that of `Graph NAME:`."""
    return only_section(path, name).read()


def only_section(path: Path, name: str | int | None) -> Section:
    first, *others = found = sections(path, name)
    if others:
        names = listed([each.name for each in found])
        cause = f"the file has {len(found):,} graphs ({names}); name one, as with --function"
        raise InputError(cause, first.file)
    return first


def sections(path: Path, name: str | int | None) -> list[Section]:
    """All of them, or those with the name; at least one."""
    file = display_name(path)
    text = read_text(path, MAX_FILE_SIZE, "[#%]")
    check_line_count(text, MAX_LINES, file)
    check_line_length(text, file)
    before, *rest = _TITLE.split(text)
    is_needed = not rest or any(map(_words, lines_of(before)))
    found = [Section(file, before, file, 1)] if is_needed else []
    line = 1 + before.count("\n")
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        found.append(Section(title, body, file, line))
        line += body.count("\n")
    named = [each for each in found if name is None or each.name == str(name)]
    if not named:
        names = listed([each.name for each in found])
        raise InputError(f"there is no graph {name}; the file has {names}", file)
    return named


def appel_lines(graph: Graph, position: int, k: int) -> Iterator[str]:
    """The form of the samples, with names in comments. A barred register becomes an edge."""
    rules, precolored = graph._constraints, graph._precolored
    masks = [mask_of(each) for each in rules.choices(k)] if rules else []
    k = max([k, *(mask.bit_length() for mask in masks)])
    ordinary = [node for node in range(len(graph.nodes)) if node not in precolored]
    numbers = {**precolored, **{node: at for at, node in enumerate(ordinary, k)}}
    yield f"Graph {position}:"
    yield f"K={k}"
    if rules and not rules.is_endless:
        yield from (f"% node {at} {json.dumps(rules.name(at))}" for at in range(k))
    for node in ordinary:
        if graph.nodes[node] != numbers[node]:
            yield f"% node {numbers[node]} {json.dumps(str(graph.nodes[node]))}"
    for node in ordinary:
        around = {numbers[other] for other in graph._adjacency.of(node)}
        around.update(members(~masks[node] & (1 << k) - 1) if masks else ())
        yield " ".join([str(numbers[node]), "-->", *map(str, sorted(around))])
    moves = [
        f"{numbers[first]}<->{numbers.get(second, ~second)}"
        for first, second, _ in graph._moves
        if ~second < k
    ]
    if moves:
        yield " ".join(moves)


def _words(line: str) -> list[str]:
    text = line.partition("#")[0].partition("%")[0].translate(_SEPARATORS)
    return text.replace("-->", " --> ").replace("<->", " <-> ").split()


class _Reader:
    def __init__(self, section: Section) -> None:
        self.line = section.line
        self._section = section
        self._k: int | None = None
        self._numbers: dict[str, int] = {}  # of the nodes, in order of appearance
        self._ends = vec[i64]()
        self._moves: list[tuple[int, int, float]] = []

    def read(self) -> tuple[Graph, int | None]:
        first = next(self._rows(), None)
        if first is None:
            raise InputError("there is no graph here: expected `K=NUMBER` or `NODE --> NODES`")
        is_challenge = first[0].isdecimal() and "-->" not in first and "<->" not in first
        return self._challenge() if is_challenge else self._sample(), self._k

    def _rows(self) -> Iterator[list[str]]:
        for at, line in enumerate(lines_of(self._section.text), self._section.line):
            if words := _words(line):
                self.line = at
                yield words

    def _check_neighbors(self) -> None:
        """Counting them takes a small part of the time and memory that reading them does."""
        count = 0
        for words in self._rows() if len(self._section.text) > 2 * MAX_NEIGHBORS else ():
            count += len(words) - 2 if words[1:2] == ["-->"] else 0
            if count > MAX_NEIGHBORS:
                raise InputError(f"the graph lists more than {MAX_NEIGHBORS:,} neighbours")

    def _sample(self) -> Graph:
        self._check_neighbors()
        for words in self._rows():
            arrows = words.count("-->") + words.count("<->")
            if words[1:2] == ["-->"] and arrows == 1:
                node = self._node(words[0])
                for word in words[2:]:
                    self._join(node, self._node(word), words[0])
            elif len(words) == 3 * arrows and words[1::3] == ["<->"] * arrows:
                pairs = zip(words[::3], words[2::3], strict=True)
                self._moves += [(self._node(u), self._node(v), 1) for u, v in pairs]
            elif found := _K.fullmatch(" ".join(words)):
                if self._k is not None:
                    raise InputError("a second `K=` line; start each graph with `Graph NUMBER:`")
                self._set_k(found[1])
            else:
                expected = "expected `K=NUMBER`, `NODE --> NODES` or `NODE<->NODE`"
                raise InputError(f"{expected}: {shortened(' '.join(words))}")
        names = list(self._numbers)
        if not all(map(str.isdecimal, names)):
            return self._graph(names, range(len(names)))
        keys = list(map(int, names))
        return self._graph(keys, sorted(range(len(keys)), key=keys.__getitem__))

    def _challenge(self) -> Graph:
        words = (word for row in self._rows() for word in row)
        count = whole(next(words), "the number of nodes")
        if count > MAX_NODES:
            raise InputError(f"the header claims {count:,} nodes; the limit is {MAX_NODES:,}")
        self._set_k(next(words, ""))
        while row := list(islice(words, 3)):
            if len(row) < 3:
                raise InputError("the last edge is cut short: an edge is `NODE NODE WEIGHT`")
            first, second = whole(row[0], "a node"), whole(row[1], "a node")
            if max(first, second) >= count:
                raise InputError(f"there is no node {max(first, second)}: the last is {count - 1}")
            if (weight := number(row[2], "a weight")) == -1:
                self._join(first, second, row[0])
            else:
                self._moves.append((first, second, checked_weight("a move", weight)))
        return self._graph(range(count), range(count))

    def _set_k(self, word: str) -> None:
        self._k = whole(word, "K")
        if not 1 <= self._k <= MAX_COLORS:
            raise InputError(f"K must be from 1 to {MAX_COLORS:,}, not {self._k}")

    def _node(self, word: str) -> int:
        name = str(whole(word, "a node")) if word.isdecimal() else word
        node = self._numbers.setdefault(name, len(self._numbers))
        if node == MAX_NODES:
            raise InputError(f"the graph has more than {MAX_NODES:,} nodes")
        return node

    def _join(self, first: int, second: int, name: str) -> None:
        if first == second:
            raise InputError(f"{shortened(name)} cannot interfere with itself")
        self._ends = append(append(self._ends, first), second)

    def _graph(self, keys: Sequence[Hashable], order: Sequence[int]) -> Graph:
        """`order` has the nodes' numbers in the order that the graph is to have them."""
        place = {node: at for at, node in enumerate(order)}
        numbered = ((key, int(str(key))) for key in keys if str(key).isdecimal())
        return numbered_graph(
            (keys[node] for node in order),
            vec[i64]([place[node] for node in self._ends]),
            {},
            moves=[(keys[first], keys[second], weight) for first, second, weight in self._moves],
            precolored={key: at for key, at in numbered if at < (self._k or 0)},
        )
