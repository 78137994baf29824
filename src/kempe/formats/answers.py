"""Sets that someone worked out by hand: `IN[B1] = {a, b}`, a table, or what Kempe prints."""

import re
from collections.abc import Iterator

from kempe.analysis.answers.claims import Claim
from kempe.formats.answer_json import json_claims
from kempe.formats.answer_tables import Table, is_rule
from kempe.formats.rows import shortened
from kempe.formats.set_names import KIND, NOUN, checked_place, kind_of
from kempe.model.errors import InputError

MAX_FILE_SIZE = 1 << 24
MAX_LINE_LENGTH = 100_000

_COMMENT = re.compile(r"(?:^|\s)(?:#(?!\d)|//).*")
_NUMBER_COLUMN = re.compile(rf"^([\s|]*)#(?=.*\b{KIND}\W+{KIND}\W*$)", re.IGNORECASE)
_MARKUP = re.compile(  # of Markdown and LaTeX
    r"\\\\|\\hline|\\(?:begin|end)\{.*|`|\\(?=[{}])|^ ?[-*\N{BULLET}] (?=[\w*`])"
    r"|(?<![\w)\]])\*\*(?=\w)|(?<=[\w)\]:])\*\*(?![\w(])"
)
_PLACE = r"[\w.%:-]{1,200}"
_HEAD = re.compile(
    rf"(?<![\w.%])(?:(?P<kind>{KIND}) ?(?:\[(?P<a>[^][]{{1,200}})\]|\((?P<b>[^()]{{1,200}})\)"
    rf"|[ _](?:at |of |for )?(?P<c>(?!{KIND}\b)(?:{NOUN} )?[\w.%-]{{1,200}})|(?P<d>[0-9]{{1,9}}))?"
    rf"|(?P<e>{_PLACE})\.(?P<after>{KIND}))\s*(?P<sign>:=|=|:|(?=\{{))",
    re.IGNORECASE,
)
_IN_A_FORMULA = re.compile(r"(?:[-+\\(\N{UNION}\N{INTERSECTION}\N{SET MINUS}]|[]})] ?[Uun]) ?$")
_WORKING = re.compile(r".*=\s*(\{[^{}]*\}|\N{EMPTY SET}|[01 ]+)[\s.,;]*")
_UNSIGNED = re.compile(rf"({KIND}) (?!.*\}} \{{)(\{{.*\}})", re.IGNORECASE)
_LABEL = re.compile(rf"((?:{NOUN} )?\S+?)[:.)]?(?: (.*))?", re.I)
_FUNCTION = re.compile(r"function (.+?)( live after)?:?")
_ASIDE = re.compile(r"sep=.?|start|(?:pass|iteration|round) [0-9]+\b[^={]*|initial(?:ly)?:?", re.I)
_LEGEND = re.compile(r"definition value statement|d[0-9]+ \S+ (?:\S+:[0-9]+|\([0-9]+\)) .*")
_LIKE_A_SET = re.compile("[{}=\N{EMPTY SET}]")
_HINT = "write each set as in `IN[B1] = {a, b}`, or give a table whose header names the sets"


def parse_answer(text: str) -> list[Claim]:
    """Each set, in order. Errors have a line, and no file."""
    claims = json_claims(text) if re.match(r'\s*\{\s*"', text) else list(_Reader().claims(text))
    if not claims:
        raise InputError(f"the answer has no set: {_HINT}")
    return claims


class _Reader:
    def __init__(self) -> None:
        self._function: str | None = None
        self._table: Table | None = None
        self._place: str | None = None  # of the sets that name none
        self._kind: str | None = None  # of the lines that name only a place
        self._listed: int | None = None  # statements so far in a block of `--show listing`
        self._in_legend = self._has_started = False

    def claims(self, text: str) -> Iterator[Claim]:
        lines = list(_lines(text))
        for (number, line), (_, following) in zip(lines, [*lines[1:], (0, "")], strict=False):
            try:
                found = self._sets(line, _squeezed(following))
                sets = [(checked_place(place), kind, members) for place, kind, members in found]
            except InputError as error:
                raise InputError(error.cause, None, number) from None
            self._has_started |= bool(sets)
            for place, kind, members in sets:
                yield Claim(self._function, place.strip(), kind, members, number)

    def _sets(self, spaced: str, following: str) -> Iterator[tuple[str, str, str]]:
        line = _squeezed(spaced)
        self._in_legend = bool(_LEGEND.fullmatch(line)) and (self._in_legend or line[1] == "e")
        if self._in_legend:
            return
        if (match := _FUNCTION.fullmatch(line)) and not _LIKE_A_SET.search(line):
            self._function, self._table, self._place = match[1], None, None
            self._kind, self._listed = "out", 0 if match[2] else None
        elif self._listed is not None:
            yield self._of_listing(line)
        elif _ASIDE.fullmatch(line):
            self._place = None
        elif self._table and self._table.is_braced_row(line):
            yield from self._table.sets(spaced)
        elif line.endswith(":") and _UNSIGNED.fullmatch(following):
            self._table, self._place = None, _label(line)[0]
        elif re.fullmatch(rf"{KIND}(?: sets?)?:?", line, re.I) and not self._place:
            self._kind, self._table = kind_of(re.sub(r"(?i)(?: sets?)?:?$", "", line)), None
        elif heads := _heads(line):
            self._table = None
            yield from self._of_heads(line, heads)
        elif table := Table.headed(spaced):
            self._table, self._place = table, None
        elif _names_no_place(following) and not line.endswith("}") and not self._is_bare(line):
            self._table, self._place = None, _label(line)[0]
        elif self._table:
            yield from self._table.sets(spaced)
        elif self._kind and re.match(r"\S+[:.)](?: |$)|\S+ \{", line):
            place, members = _label(line)
            yield place, self._kind, members
        elif self._has_started or _LIKE_A_SET.search(line):  # what comes first may be a title
            raise InputError(f"cannot tell which set {shortened(line)} gives: {_HINT}")

    def _is_bare(self, line: str) -> bool:
        """Whether it is the last row under a heading, and the next heading follows."""
        return self._kind is not None and self._function is None and ":" in line

    def _of_listing(self, line: str) -> tuple[str, str, str]:
        assert self._listed is not None
        text, brace, members = line.rpartition("{")
        if brace and text.rstrip().endswith(":"):
            self._place, self._listed = text.rstrip()[:-1], 0
            return self._place, "in", brace + members
        if not brace or self._place is None:
            raise InputError(f"{shortened(line)} is no line of the listing that Kempe prints")
        self._listed += 1
        return f"{self._place}:{self._listed}", "out", brace + members

    def _of_heads(self, line: str, heads: list[re.Match[str]]) -> Iterator[tuple[str, str, str]]:
        if before := line[: heads[0].start()].strip(" $"):
            self._place = _label(before)[0]
        chained = []
        for head, end in zip(heads, [*(at.start() for at in heads[1:]), len(line)], strict=True):
            place = _place_of(head) or self._place
            if place is None:
                raise InputError(f"{shortened(head[0])} names no block or statement: {_HINT}")
            chained.append((place, kind_of(head["kind"] or head["after"])))
            members = line[head.end() : end].strip(" ,;|$")
            if members or head["sign"] == ":":  # nothing after `=` is a blank, or a chain
                if (working := _WORKING.fullmatch(members)) and re.search(r"[]})] ?=", members):
                    members = working[1]
                elif re.match(rf"\(?{KIND} ?[\[(]", members, re.IGNORECASE):
                    raise InputError(f"{shortened(members)} is a formula: end it with `= {{...}}`")
                yield from ((place, kind, members) for place, kind in chained)
                chained = []
            elif line[head.end() : end].strip():
                chained = []


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that say something, with their numbers. An open brace carries a line on."""
    pieces: list[str] = []
    depth = length = 0
    for number, line in enumerate(text.split("\n"), 1):
        start = number - len(pieces)
        if (length := length + len(line) + 1) > MAX_LINE_LENGTH:
            raise InputError(f"the line is longer than {MAX_LINE_LENGTH:,} characters", None, start)
        pieces.append(_COMMENT.sub("", _NUMBER_COLUMN.sub(r"\1n", _MARKUP.sub("", line))))
        depth += pieces[-1].count("{") - pieces[-1].count("}")
        if depth <= 0:
            if not is_rule(whole := " ".join(pieces)):
                yield start, whole
            pieces, depth, length = [], 0, 0
    if pieces:
        raise InputError("the braces do not match", None, start)


def _squeezed(line: str) -> str:
    return " ".join(line.split())


def _heads(line: str) -> list[re.Match[str]]:
    """Where each set starts. One in braces or in a formula is part of another."""
    found = []
    depth = at = 0
    for head in _HEAD.finditer(line):
        depth += line.count("{", at, head.start()) - line.count("}", at, head.start())
        at = head.start()
        if not depth and not _IN_A_FORMULA.search(line, max(0, at - 4), at):
            found.append(head)
    return found


def _names_no_place(line: str) -> bool:
    head = _HEAD.match(line)
    return head is not None and _place_of(head) is None


def _place_of(head: re.Match[str]) -> str | None:
    return next(filter(None, head.group("a", "b", "c", "d", "e")), None)


def _label(line: str) -> tuple[str, str]:
    """The place that starts a line, and the rest."""
    match = _LABEL.fullmatch(line)
    assert match is not None, line
    return match[1], match[2] or ""
