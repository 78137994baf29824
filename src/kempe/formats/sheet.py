"""The rows of a table, as a spreadsheet saves them or a person types them."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from kempe.formats.files import lines_of
from kempe.formats.rows import is_number, number, shortened
from kempe.model.errors import InputError

SPACE = " "
TOP_ROWS = 50  # in which the titles, the header and the first data must be

_COMMENT = re.compile(r"(?<=\d)\s+#.*")
_WHITE = re.compile(r"\s")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")


class Sheet:
    """`line` is where the row that was last given ends."""

    def __init__(self, text: str) -> None:
        self.line = 1
        self.line_count = text.count("\n") + 1
        self._text = text
        # `csv.Sniffer` is misled by titles and decimal commas, so the numbers decide.
        self.delimiter = max(";\t," + SPACE, key=self._score)

    def rows(self, delimiter: str | None = None) -> Iterator[list[str]]:
        """Those with anything in them."""
        delimiter = delimiter or self.delimiter
        lines = (_uncommented(line, delimiter) + "\n" for line in lines_of(self._text))
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        start = 1
        try:
            for row in reader:
                self.line, start = reader.line_num, reader.line_num + 1
                cells = list(map(str.strip, row))
                if any(cells):
                    yield cells
        except csv.Error as error:
            self.line = start
            raise InputError(
                f"the quotes of this row are wrong, or it is too long: {error}"
            ) from None

    def number(self, cell: str, what: str) -> float:
        """With a decimal point or comma. Semicolons go with commas, and the rest with points."""
        grouped = _GROUPED.fullmatch(cell)
        if grouped and (grouped[1] == ",") != (self.delimiter == ";"):
            raise InputError(
                f"{shortened(cell)} may have a decimal mark or a separator of thousands:"
                " write it without the separator, or with another number of decimals"
            )
        return number(cell.replace(",", ".") if is_numeric(cell) else cell, what)

    def _score(self, delimiter: str) -> float:
        """Any title splits at spaces, so they count for less."""
        score = 0.0
        with suppress(InputError):
            for row in islice(self.rows(delimiter), TOP_ROWS):
                score += (sum(map(is_numeric, row)) > 1) + (len(row) > 1) / TOP_ROWS
        return score / 2 if delimiter == SPACE else score


def is_numeric(cell: str) -> bool:
    return is_number(cell.replace(",", "."))


def _uncommented(line: str, delimiter: str) -> str:
    """A `#` may also head the column of ids, or be in a name."""
    text = line.strip()
    if text.startswith("#") and (delimiter == SPACE or text[1:2] != delimiter):
        return ""
    if "#" in line and '"' not in line:
        line = line.partition("#")[0] if delimiter == SPACE else _COMMENT.sub("", line)
    return _WHITE.sub(SPACE, line).strip() if delimiter == SPACE else line.strip(" \xa0")
