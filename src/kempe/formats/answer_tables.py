"""A table of sets: aligned, in Markdown or LaTeX, or as a spreadsheet saves it."""

import csv
import re
from collections.abc import Iterator

from kempe.formats.set_names import KIND, NOUN, kind_of
from kempe.model.errors import InputError

_TITLE = re.compile(rf"({KIND})(?: sets?| ?\[\w*\]| ?\(\w*\))?", re.IGNORECASE)
_TITLES = re.compile(rf"{_TITLE.pattern}(?!\S)|\S+", re.IGNORECASE)
_DELIMITERS = "|\t&;,"
_PLACE = re.compile(rf"^((?:{NOUN} )?\S+).*", re.IGNORECASE)  # a statement's text may follow it
_GAP = re.compile(r"\s{2,}")


def is_rule(line: str) -> bool:
    """Whether it is a line between rows, or an empty row."""
    return not "".join(line.split()).strip("-=_|+:,;")


class Table:
    """Of the columns that name no set, the first names the place and the rest are passed over."""

    def __init__(self, kinds: list[str], delimiter: str) -> None:
        self._kinds = kinds
        self._delimiter = delimiter
        self._place = kinds.index("")
        self._named = len(kinds) - next(at for at, kind in enumerate(kinds) if kind)

    @classmethod
    def headed(cls, line: str) -> "Table | None":
        """The table that the line is the header of, if it is one."""
        if "{" in line:
            return None
        delimiter = next((each for each in _DELIMITERS if each in line.strip(" ")), "")
        if delimiter:
            titles = _cells(line, delimiter)
        else:
            titles = [each[0] for each in _TITLES.finditer(" ".join(line.split()))]
        kinds = [kind_of(at[1]) if (at := _TITLE.fullmatch(each)) else "" for each in titles]
        if (
            kinds
            and kinds[0]
            and (not delimiter or sum(map(bool, kinds)) == sum(map(bool, titles)))
        ):
            kinds.insert(0, "")  # the places have no title
        # A title such as `Live variables in program 2` is no header.
        is_header = any(kinds) if delimiter else len(kinds) > 1 and kinds[-1]
        return cls(kinds, delimiter) if is_header else None

    def is_braced_row(self, line: str) -> bool:
        """Whether it ends in several sets side by side, as nothing but a row does."""
        return len(_last_sets(line, self._named)[1]) == self._named > 1

    def sets(self, line: str) -> Iterator[tuple[str, str, str]]:
        """The place, the kind and the members of each cell that is not blank."""
        cells = self._cells(line)
        place = _PLACE.sub(r"\1", cells.get(self._place, ""))
        for column, cell in cells.items():
            if cell and column < len(self._kinds) and (kind := self._kinds[column]):
                yield place.rstrip(":"), kind, cell

    def _cells(self, line: str) -> dict[int, str]:
        """By column, since a row may be far shorter than the header."""
        count, named = len(self._kinds), self._named
        start, braced = _last_sets(line, named)
        if len(braced) == named and start.split() and self._delimiter in ("", "\t"):
            return {0: " ".join(start.split()), **dict(enumerate(braced, max(1, count - named)))}
        if self._delimiter:
            cells = _cells(line, self._delimiter)
            if not any(cells[count:]):
                return dict(enumerate(cells))
        else:
            for cells in (_GAP.split(line.strip()), re.findall(r"\{[^{}]*\}|[^\s{}]+", line)):
                if len(cells) == count:
                    return dict(enumerate(cells))
        raise InputError(
            f"the row does not have the header's {count} columns:"
            " put each set in braces, or `|` between the columns"
        )


def _cells(line: str, delimiter: str) -> list[str]:
    """A delimiter in braces is part of a set."""
    if delimiter == "|":
        line = line.strip().removeprefix("|")
    cells: list[list[str]] = []
    depth = 0
    for piece in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)):
        if depth <= 0:
            cells.append([])
        cells[-1].append(piece)
        depth += piece.count("{") - piece.count("}")
    return [" ".join(delimiter.join(cell).split()) for cell in cells]


def _last_sets(line: str, most: int) -> tuple[str, list[str]]:
    """The sets in braces that end the line, after what comes before them."""
    found: list[str] = []
    line = line.rstrip()
    while line.endswith("}") and len(found) < most:
        depth = 0
        for at in reversed(range(len(line))):
            depth += (line[at] == "}") - (line[at] == "{")
            if not depth:
                break
        found.insert(0, line[at:])
        line = line[:at].rstrip()
    return line, found
