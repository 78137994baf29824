"""Finds where a statement or a condition ends, where no `;` and no line's end says so."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from kempe.tac.syntax.infix import continues_an_expression
from kempe.tac.syntax.names import is_name
from kempe.tac.syntax.tokens import END, STATEMENT_ENDS, Tokens, number_of

_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
_SIGNS = ("=", ":=")
_FOLLOWERS = ("if", "iffalse", "ifz", "return", "print", "param")
_DEFINITION = re.compile(r"d([0-9]{1,9})")


def distance_to(tokens: Tokens, stops: tuple[str, ...], ahead: int = 0) -> int:
    """To one of the stops outside brackets, an unopened bracket, or the statement's end."""
    depth = 0
    while (token := tokens.peek(ahead)) not in STATEMENT_ENDS:
        if not depth and (token in _CLOSING or token.lower() in stops):
            break
        depth += (token in _OPENING) - (token in _CLOSING)
        ahead += 1
    return ahead


def statement_ends(items: list[str]) -> list[int]:
    """Where `distance_to` with no stops would arrive from each token of a line, in one pass."""
    ends = list(range(len(items)))
    for at in reversed(range(len(items))):
        if items[at] not in STATEMENT_ENDS and items[at] not in _CLOSING:
            end = ends[at + 1]
            ends[at] = ends[end + 1] if items[at] in _OPENING and items[end] in _CLOSING else end
    return ends


def bracket_length(tokens: Tokens, ahead: int = 0) -> int:
    """At an opening bracket: the tokens up to and with its partner, or 0 if it has none."""
    end = distance_to(tokens, (), ahead + 1)
    return end + 1 - ahead if tokens.peek(end) in _CLOSING else 0


def arrow_length(tokens: Tokens, ahead: int) -> int:
    if tokens.peek(ahead) in ("\N{RIGHTWARDS ARROW}", "\N{LONG RIGHTWARDS ARROW}"):
        return 1
    return 2 if tokens.peek(ahead) == "-" and tokens.peek(ahead + 1) == ">" else 0


@contextmanager
def ending_at(tokens: Tokens, ahead: int) -> Iterator[None]:
    """Has that token read as a statement's end."""
    at = tokens.at + ahead
    token = tokens.items[at]
    tokens.items[at] = END if token == END else ";"
    try:
        yield
    finally:
        tokens.items[at] = token


def whole_brackets(tokens: Tokens) -> int:
    """The length of a condition that is all in round brackets, or 0."""
    length = bracket_length(tokens) if tokens.peek() == "(" else 0
    return 0 if continues_an_expression(tokens, length) else length


def elementary_block(tokens: Tokens) -> tuple[int, int, str] | None:
    """At `[x := 1]2` or `[x := 1]^2`: the distances to the `]` and past the label, and the tag."""
    length = bracket_length(tokens) if tokens.peek() == "[" else 0
    if not length:
        return None
    at = length + (tokens.peek(length) == "^")
    if number := number_of(unicodedata.normalize("NFKC", tokens.peek(at))):
        return length - 1, at + 1, f"[{number}]"
    is_statement = ":=" in tokens.items[tokens.at : tokens.at + length] or tokens.peek(1) == "skip"
    is_comparison = distance_to(tokens, ("<", ">", "<=", ">=", "=", "==", "!="), 1) < length - 1
    return (length - 1, length, "") if is_statement or is_comparison else None


def starts_an_assignment(tokens: Tokens, ahead: int = 0) -> bool:
    if not is_name(tokens.peek(ahead)):
        return False
    ahead += 1
    if tokens.peek(ahead) == "[":
        ahead += bracket_length(tokens, ahead)
    return tokens.peek(ahead) in _SIGNS or tokens.peek(ahead) + tokens.peek(ahead + 1) == "<-"


class RunOns:
    """Statements with nothing between them. On several lines, they may be columns instead."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._line = 0

    def require_end(self, label: str) -> None:
        """After a statement, in the block with this label."""
        tokens = self._tokens
        if tokens.at_end():
            return
        is_labelled = is_name(tokens.peek()) and tokens.peek(1) == ":"
        before = _DEFINITION.fullmatch(label)
        if is_labelled and before and tokens.peek() == f"d{int(before[1]) + 1}":
            return
        ahead = 2 * is_labelled
        if not (starts_an_assignment(tokens, ahead) or tokens.peek(ahead).lower() in _FOLLOWERS):
            tokens.require_end()
        if self._line not in (0, tokens.line):
            raise tokens.error(
                f"this line and line {self._line} have several statements, which may be read across"
                " or in columns: put `;` between them, or give each its own line"
            )
        self._line = tokens.line
