"""A user's own mapping of values to registers: `a=r1, b=r2`, `a, e -> r1; c -> r2`, or JSON."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from kempe.coloring.graph import Graph
from kempe.coloring.verdict import RegisterNames
from kempe.formats.files import Path, check_line_length, display_name, lines_of, read_text
from kempe.formats.nesting import check_json
from kempe.formats.rows import shortened
from kempe.model.errors import InputError

MAX_FILE_SIZE = 1 << 26

_TABLES = ("colors", "registers")
_WORD = re.compile("[^\\s,;\"'`\u2018\u2019\u201c\u201d]+")  # quotes of any kind are dropped
_SIGN = re.compile("->|=|:|\N{RIGHTWARDS ARROW}")

_Entry = tuple[str, str | int, int | None]  # a node's name, its place, and the line


def read_mapping(path: Path, graph: Graph) -> dict[Any, str | int]:
    return parse_mapping(read_text(path, MAX_FILE_SIZE, "#"), graph, display_name(path))


def parse_mapping(text: str, graph: Graph, file: str | None = None) -> dict[Any, str | int]:
    """Each node's place, as it is written."""
    nodes = {str(node): node for node in graph.nodes}
    mapping: dict[Any, str | int] = {}
    is_json = text.lstrip().startswith("{")
    entries = _json_entries(text, file, graph) if is_json else _entries(text, file)
    for name, register, line in entries:
        node = nodes.get(name, nodes.get(name.removeprefix("%")))
        if node is None:
            raise InputError(f"the mapping names {shortened(name)}, which is no node", file, line)
        if node in mapping:
            raise InputError(f"the mapping names {name} twice", file, line)
        mapping[node] = register
    return mapping


def _json_entries(text: str, file: str | None, graph: Graph) -> Iterator[_Entry]:
    """A plain object, or what `kempe color --json` writes."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    check_json(text, file)
    try:
        # Objects stay as tuples of pairs, since a dict would hide a name that is given twice.
        given = json.loads(text, parse_float=_number, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        cause = f"the mapping is not valid JSON: {error.msg}"
        raise InputError(cause, file, error.lineno if file else None) from None
    tables = [each for key, each in given if key in _TABLES and isinstance(each, tuple)] or [given]
    for name, register in chain(*tables):
        if isinstance(register, tuple | list | bool):
            raise InputError(f"the register of {shortened(name)} must be a name or a number", file)
    first, *others = (
        [(name, each if isinstance(each, int) else str(each)) for name, each in table]
        for table in tables
    )
    for other in others:
        _refuse_differences(dict(first), dict(other), graph, file)
    yield from ((name, register, None) for name, register in first)


def _refuse_differences(
    first: dict[str, str | int], second: dict[str, str | int], graph: Graph, file: str | None
) -> None:
    """Whoever edits the JSON of `kempe color` may change only one of its two tables."""
    names = RegisterNames(graph._constraints)
    for node, place in second.items():
        if node not in first or names.number(node, first[node]) != names.number(node, place):
            raise InputError(
                f'"colors" and "registers" differ on {shortened(node)}: keep one of the two tables,'
                " and give the --target that they were made for",
                file,
            )


def _number(text: str) -> float:
    """1.0 is the register 1."""
    return int(number) if (number := float(text)).is_integer() else number


def _entries(text: str, file: str | None) -> Iterator[_Entry]:
    check_line_length(text, file)
    for number, line in enumerate(lines_of(text), 1):
        place = number if file else None
        names: list[str] = []
        words = iter(_WORD.findall(_SIGN.sub(" = ", line.partition("#")[0])))
        for word in words:
            if word != "=":
                names.append(word)
            elif names and (register := next(words, "=")) != "=":
                yield from ((name, register, place) for name in names)
                names = []
            else:
                raise InputError("each entry of a mapping is `VALUE=REGISTER`", file, place)
        if names:
            raise InputError(f"the mapping gives {shortened(names[-1])} no register", file, place)
