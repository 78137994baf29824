"""Ranges as a table: any titles, perhaps a header that names the columns, and a row for each."""

import re
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from math import isclose
from operator import add

from kempe.coloring.adjacency import MAX_NODES
from kempe.coloring.graph import Graph, check_range, checked_weight
from kempe.formats.rows import shortened, whole
from kempe.formats.sheet import SPACE, TOP_ROWS, Sheet, is_numeric
from kempe.model.errors import InputError

# In order of precedence, so that "range start" is a start and "start value" too.
_HEADINGS = {
    "begin": "begin begins beginning start starts startpoint from first def defined lo low",
    "end": "end ends ending endpoint stop finish to until last hi high",
    "weight": "weight weights cost costs priority",
    "id": "id name range interval variable var value temp temporary vreg node no nr #",
}
_ROLES = ("id", "begin", "end", "weight")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|#")
_K = re.compile(r"(?:k|registers)[\s=:]+(\d+)", re.IGNORECASE)
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum):?", re.IGNORECASE)
_COUNTS = re.compile(r"(\d+(?:[.,]00?)?)\s+(\d+(?:[.,]00?)?)")

Row = tuple[str, float, float, float]


class RangeTable:
    """`line` is that of any error. `ignored` names what was not read."""

    def __init__(self, text: str) -> None:
        self.ignored: list[str] = []
        self._sheet = Sheet(text)
        self._k: int | None = None
        self._count: int | None = None
        self._count_line = 0
        self._header: list[str] = []
        self._columns: dict[str, int] = {}
        self._sums: list[float] = [0, 0, 0]  # of the begins, the ends and the weights so far

    @property
    def line(self) -> int:
        return self._sheet.line

    def read(self) -> tuple[Graph, int | None]:
        rows: dict[Hashable, Row] = {}
        start = self._read_top()
        self._check_count(start)
        for cells in islice(self._sheet.rows(), start, None):
            if self._is_total(cells, len(rows)):
                self.ignored.append(f"the row of totals on line {self.line}")
                continue
            if len(rows) == self._count:
                raise InputError(f"the header gives {self._count} ranges, but more follow")
            row = self._range(cells, len(rows) + 1)
            key = _key(row[0])
            if key == 0 and self._count is not None and not self._header:
                raise InputError("ids count from 1")
            if rows.setdefault(key, row) is not row:
                raise InputError(f"range {key} is given twice")
            self._sums = list(map(add, self._sums, row[1:]))
        if self._count is not None and len(rows) < self._count:
            self._sheet.line = self._count_line
            raise InputError(f"the header gives {self._count} ranges, but the file has {len(rows)}")
        if all(isinstance(key, int) for key in rows):
            return Graph.from_ranges((key, *row[1:]) for key, row in rows.items()), self._k
        return Graph.from_ranges(rows.values()), self._k

    def _check_count(self, start: int) -> None:
        """Counting the rows takes a small part of the time and memory that reading them does."""
        sheet, end = self._sheet, start + MAX_NODES
        if sheet.line_count > end and any(islice(sheet.rows(), end, None)):
            raise InputError(f"the table has more than {MAX_NODES:,} rows")

    def _read_top(self) -> int:
        """Reads the rows above the ranges, and returns their number."""
        sheet = self._sheet
        top = [(cells, sheet.line) for cells in islice(sheet.rows(), TOP_ROWS)]
        filled = [[cell for cell in cells if cell] for cells, _ in top]
        ranges = [at for at, row in enumerate(filled) if _is_range(row)]
        start = min(ranges, default=len(top))
        # A title may have numbers in it, but no row above a header may be as a range below it.
        headed = [
            at
            for at, (cells, _) in enumerate(top)
            if at not in ranges
            and {"begin", "end"} <= set(_columns(cells))
            and not any(len(filled[each]) == len(filled[at]) for each in ranges if each < at)
            and (at < start or not any(map(is_numeric, cells)))
        ]
        if headed:
            first = min((at for at in ranges if at > headed[0]), default=len(top))
            start = max(at for at in headed if at < first) + 1
            self._name_columns(top[start - 1][0])
            if len(filled[start - 1]) > 2 and start < len(top):
                start += bool(_COUNTS.fullmatch(SPACE.join(filled[start])))
        for at in range(start):
            sheet.line = top[at][1]
            is_setting = self._setting(SPACE.join(filled[at]))
            if not (headed or is_setting):
                self._check_title(filled[at], at + 1 == start)
        if not headed:
            if start == len(top) and self._count is None:
                sheet.line = 1
                raise InputError(
                    "the file must start with the numbers of registers and of ranges, or be a"
                    " table with the columns id, begin, end and perhaps weight"
                    + f", whose header is in the first {TOP_ROWS} rows"
                    * (start == TOP_ROWS)
                )
            self._number_columns([cells for cells, _ in top[start:]])
        return start

    def _setting(self, text: str) -> bool:
        if found := _COUNTS.fullmatch(text):
            if self._count is not None:
                raise InputError("a row is `id begin end weight`, but this has 2 cells")
            self._k, self._count = (whole(at.replace(",", "."), "a count") for at in found.groups())
            self._count_line = self.line
            if self._count > MAX_NODES:
                cause = f"the header claims {self._count:,} ranges; the limit is {MAX_NODES:,}"
                raise InputError(cause)
        elif found := _K.fullmatch(text):
            self._k = whole(found[1], "the number of registers")
        return bool(found)

    def _check_title(self, cells: list[str], is_last: bool) -> None:
        """A range with a slip in it, or a header that was not understood, must not be skipped."""
        is_split = self._sheet.delimiter != SPACE
        if is_numeric(cells[0]) or (
            is_split and any(map(is_numeric, cells[1:])) and len(cells) > 2
        ):
            raise InputError(f"a row is `id begin end weight`, not {shortened(SPACE.join(cells))}")
        roles = set(_columns(cells)) - ({"id"} if len(cells) > 4 else set())
        if is_last and len(cells) > 2 and (is_split or roles & {"begin", "end"}):
            raise InputError(
                "the header must name a column `begin` and a column `end`, once each:"
                f" {shortened(', '.join(cells))}"
            )

    def _name_columns(self, header: list[str]) -> None:
        self._header, self._columns = header, _columns(header)
        if "id" not in self._columns and 0 not in self._columns.values() and header[0]:
            self._columns["id"] = 0
        used = self._columns.values()
        unread = (each for at, each in enumerate(header) if each and at not in used)
        self.ignored = [f"the column {shortened(each)}" for each in unread]

    def _number_columns(self, rows: list[list[str]]) -> None:
        width = max((sum(map(bool, cells)) for cells in rows), default=0)
        self._columns = {role: at for at, role in enumerate(_ROLES[: 3 if width == 3 else 4])}

    @cached_property
    def _without_blanks(self) -> tuple[dict[str, int], int]:
        """The columns and their number, were the header's empty cells left out."""
        header = self._header
        columns = {role: at - header[:at].count("") for role, at in self._columns.items()}
        return columns, len(header or columns) - header.count("")

    def _cells(self, cells: list[str]) -> dict[str, str]:
        header, columns = self._header, self._columns
        if not header:
            first = next(at for at, cell in enumerate(cells) if cell)
            cells = cells[first:]
        width = len(header or columns)
        if self._sheet.delimiter == "\t" and len(cells) != width:
            # Typed tabs line the columns up, so their number means nothing.
            cells = [cell for cell in cells if cell]
            columns, width = self._without_blanks
        if len(cells) <= max(columns.values()) or any(cells[width:]):
            names = SPACE.join(filter(None, header) if header else columns)
            count = sum(map(bool, cells))
            raise InputError(f"a row is `{names[:80]}`, but this has {count} cells")
        return {role: cells[at] for role, at in columns.items()}

    def _is_total(self, cells: list[str], above: int) -> bool:
        """A value may be called `sum` too, so the row must also add up, or have no ends."""
        found = self._cells(cells)
        if above < 2 or not _TOTAL.fullmatch(found.get("id", "")):
            return False
        if not (found["begin"] or found["end"]):
            return True
        _, begin, end, weight = self._range(cells, 0)
        sums = self._sums
        adds_up = begin > 0 and isclose(begin, sums[0]) and isclose(end, sums[1])
        return adds_up and (not found.get("weight") or isclose(weight, sums[2]))

    def _range(self, cells: list[str], position: int) -> Row:
        found, number = self._cells(cells), self._sheet.number
        name = found.get("id", str(position))
        if not name:
            raise InputError("this range has no id")
        begin, end = (
            number(found["begin"], "a range's start"),
            number(found["end"], "a range's end"),
        )
        check_range(name, begin, end)
        weight = number(found.get("weight") or "1", "a weight")
        return name, begin, end, checked_weight(name, weight)


def _is_range(cells: list[str]) -> bool:
    return len(cells) > 2 and sum(map(is_numeric, cells)) > 1 and any(map(is_numeric, cells[1:3]))


def _columns(header: list[str]) -> dict[str, int]:
    """The column of each role. A role that two headings claim goes to the one that spells it."""
    claims: dict[str, list[int]] = {}
    for at, heading in enumerate(header):
        words = {word.lower() for word in _WORD.findall(heading)}
        for role, names in _HEADINGS.items():
            if words.intersection(names.split()):
                claims.setdefault(role, []).append(at)
                break
    found = {}
    for role, columns in claims.items():
        spelt = [at for at in columns if header[at].lower() == role] or columns
        if len(spelt) == 1 or role == "id":
            found[role] = spelt[0]
    return found


def _key(name: str) -> Hashable:
    with suppress(InputError):
        return whole(name.replace(",", "."), "an id")
    return name
