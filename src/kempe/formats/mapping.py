"""A user's own mapping of values to registers: `a=r1, b=r2`, `a, e -> r1; c -> r2`, or JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

from kempe.coloring.graph import Graph
from kempe.formats.files import Path, check_line_length, display_name, lines_of, read_text
from kempe.formats.rows import shortened
from kempe.model.errors import InputError

MAX_FILE_SIZE = 1 << 26

_SIGN = re.compile("->|=|:|\N{RIGHTWARDS ARROW}")
_SPILLS = ("-1", "spill", "spilled", "None")


def read_mapping(path: Path, graph: Graph) -> dict[Any, str | None]:
    return parse_mapping(read_text(path, MAX_FILE_SIZE), graph, display_name(path))


def parse_mapping(text: str, graph: Graph, file: str | None = None) -> dict[Any, str | None]:
    """Each node's register, or None for a spill."""
    nodes = {str(node): node for node in graph.nodes}
    mapping: dict[Any, str | None] = {}
    is_json = text.lstrip().startswith("{")
    for name, register, line in _json_entries(text, file) if is_json else _entries(text, file):
        node = nodes.get(name, nodes.get(name.removeprefix("%")))
        if node is None:
            raise InputError(f"the mapping names {shortened(name)}, which is no node", file, line)
        if node in mapping:
            raise InputError(f"the mapping names {name} twice", file, line)
        mapping[node] = None if register in _SPILLS else register
    return mapping


def _json_entries(text: str, file: str | None) -> Iterator[tuple[str, str, int | None]]:
    """A plain object, or what `kempe color --json` writes."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    try:
        # Objects stay as tuples of pairs, since a dict would hide a name that is given twice.
        given = json.loads(text, parse_float=_number, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        cause = f"the mapping is not valid JSON: {getattr(error, 'msg', error)}"
        raise InputError(cause, file, getattr(error, "lineno", None) if file else None) from None
    colors = dict(given).get("colors")
    for name, register in colors if isinstance(colors, tuple) else given:
        if isinstance(register, tuple | list | bool):
            raise InputError(f"the register of {shortened(name)} must be a name or a number", file)
        yield name, str(register), None


def _number(text: str) -> float:
    """1.0 is the register 1."""
    return int(number) if (number := float(text)).is_integer() else number


def _entries(text: str, file: str | None) -> Iterator[tuple[str, str, int | None]]:
    check_line_length(text, file)
    for number, line in enumerate(lines_of(text), 1):
        place = number if file else None
        names: list[str] = []
        words = iter(re.findall(r"[^\s,;]+", _SIGN.sub(" = ", line.partition("#")[0])))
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
