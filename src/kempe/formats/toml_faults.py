"""Finds the line of a TOML text that an error is about, though TOML's parser keeps no places.

Each table is cut down to the fewest of its first entries that still give the error. The last of
them is at fault, and if that is a table, the search goes on inside it.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

_STRING = r"""'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+\""""
_PART = rf"[ \t]*+(?:[-\w]++|{_STRING})[ \t]*+"
_KEY = rf"{_PART}(?:\.{_PART})*+"
# A table's header, or a key before its value. The rest is matched only to be stepped over.
_PIECE = re.compile(rf"(?m)^[ \t]*+\[({_KEY})\]|({_KEY})(=)?|#.*|[ \t]++")


def line_at_fault(
    text: str, document: dict[str, Any], order: Sequence[str], still_fails: Callable[[], bool]
) -> int:
    """Cuts `document` down as it goes. In `order`, each key comes after those that it needs."""
    written = _keys(text)
    start = 0
    for key in _keys_at_fault(document, order, still_fails):
        start = next((at for name, at in written if name == key), start)
    return text.count("\n", 0, start) + 1


def _keys_at_fault(
    table: object, order: Sequence[str], still_fails: Callable[[], bool]
) -> Iterator[str]:
    def fails_with(table: dict[str, Any], entries: list[tuple[str, Any]], count: int) -> bool:
        table.clear()
        table.update(entries[:count])
        return still_fails()

    rank = {key: at for at, key in enumerate(order)}
    while isinstance(table, dict):
        entries = sorted(table.items(), key=lambda entry: rank.get(entry[0], len(rank)))
        count = bisect_left(range(len(entries)), True, key=partial(fails_with, table, entries))
        if count == 0:
            return
        fails_with(table, entries, count)
        key, table = entries[count - 1]
        yield key


def _keys(text: str) -> Iterator[tuple[str, int]]:
    """Each part of each key, with its place."""
    for piece in _PIECE.finditer(text):
        for part in re.findall(_PART, piece[1] or (piece[2] if piece[3] else "")):
            yield part.strip(" \t").strip("\"'"), piece.start()
