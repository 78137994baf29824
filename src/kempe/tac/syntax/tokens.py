"""Splits a line into tokens, and reads the small things that statements are made of."""

import re
from collections.abc import Callable
from sys import intern
from typing import TypeVar

from kempe.model.errors import InputError
from kempe.tac.syntax import slots
from kempe.tac.syntax.arithmetic import OPERATORS, wrap
from kempe.tac.syntax.literals import Text, address_of, decimal_of, spelt, unescaped
from kempe.tac.syntax.marks import Marks, read_marks
from kempe.tac.syntax.names import is_name
from kempe.tac.syntax.tree import Jump, Term

END = "\n"  # follows a line's last token, as often as any lookahead needs
STATEMENT_ENDS = (END, ";")

_TOKEN = re.compile(
    r"[0-9.]++[eE][-+][0-9]++[fF]?|[\w.]+|[:=!<>]=|<<|>>|<>|&&|\|\||\*\*"
    rf"|{slots.PATTERN}"
    r"|'(?:[^'\\]|\\.)'"
    r'|#.*|//.*|"(?:[^"\\]|\\.)*+"?|\S'
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_NUMBER = re.compile(r"0*([0-9]{1,18})\.?")  # of a statement
_UNSPACED_NUMBER = re.compile(r"\s*+[0-9]++\.(?=[^\W\d])")
_HASHED_NUMBER = re.compile(r"#-?[0-9]")
_BEFORE_A_TERM = frozenset(("=", ":=", "(", "[", ",", *OPERATORS))
_PADDING = [END] * 5
_DIGITS = "0123456789"
_SIGNS = {
    "-": "\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{FIGURE DASH}",
    "*": "\N{MULTIPLICATION SIGN}\N{ASTERISK OPERATOR}\N{MIDDLE DOT}\N{DOT OPERATOR}",
    "/": "\N{DIVISION SIGN}\N{DIVISION SLASH}\N{FRACTION SLASH}",
    "<=": "\N{LESS-THAN OR EQUAL TO}\N{LESS-THAN OR SLANTED EQUAL TO}",
    ">=": "\N{GREATER-THAN OR EQUAL TO}\N{GREATER-THAN OR SLANTED EQUAL TO}",
    "!=": "\N{NOT EQUAL TO}",
    "<<": "\N{MUCH LESS-THAN}",
    ">>": "\N{MUCH GREATER-THAN}",
    ":=": "\N{LEFTWARDS ARROW}\N{LONG LEFTWARDS ARROW}\N{COLON EQUALS}",
    ":": "\N{RATIO}\N{FULLWIDTH COLON}",
    "(": "\N{FULLWIDTH LEFT PARENTHESIS}",
    ")": "\N{FULLWIDTH RIGHT PARENTHESIS}",
    "&&": "\N{LOGICAL AND}",
    "||": "\N{LOGICAL OR}",
    "!": "\N{NOT SIGN}",
    "...": "\N{HORIZONTAL ELLIPSIS}\N{MIDLINE HORIZONTAL ELLIPSIS}",
    "": "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}\N{WORD JOINER}\N{SOFT HYPHEN}",
}
_PLAIN = {ord(sign): plain for plain, signs in _SIGNS.items() for sign in signs}

T = TypeVar("T")


def plain_signs(text: str) -> str:
    """Replaces typographic signs."""
    return text if text.isascii() else text.replace("\N{MIDDLE DOT}" * 3, "...").translate(_PLAIN)


def number_of(token: str) -> str | None:
    """The label of the statement with this number, if it is one."""
    found = _NUMBER.fullmatch(token)
    return found[1] if found else None


class Tokens:
    """A cursor over one line at a time."""

    def __init__(self, file: str | None) -> None:
        self.file = file
        self.line = 0
        self.text = ""
        self.comment = ""  # with its `#` or `//`
        self.has_arrow = False  # `<-`, which is two tokens
        self.items = _PADDING
        self.at = 0
        self.marked: dict[int, Marks] = {}  # by place in the statement being read
        self.place = 0
        self.named: dict[int, int] = {}  # the place of each of its names, by token
        self.operators = 0  # that it has had
        self.keeps_spelling = False  # its clean spelling would not look like what was written
        self._spans: list[tuple[int, int]] = []
        # Statements share equal ones, which would otherwise take most of their memory.
        self.mark_lists: dict[tuple[Marks, ...], tuple[Marks, ...]] = {}
        self.clobber_lists: dict[tuple[str, ...], tuple[str, ...]] = {}

    def start_line(self, text: str, line: int) -> None:
        if number := _UNSPACED_NUMBER.match(text):
            text = f"{number[0]} {text[number.end() :]}"
        items = _TOKEN.findall(text)
        self.comment = items.pop() if items and items[-1].startswith(("#", "//")) else ""
        if items and items[-1] in _BEFORE_A_TERM and _HASHED_NUMBER.match(self.comment):
            # No comment can stand where a term must, as in `x = #5`.
            text = re.sub(r"#(?=-?[0-9])", "", text)
            items = _TOKEN.findall(text)
            self.comment = items.pop() if items[-1].startswith(("#", "//")) else ""
        self._spans = []
        self.text, self.has_arrow = text, "<-" in text
        self.items = items + _PADDING
        self.line = line
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        return self.items[self.at + ahead]

    def accept(self, token: str) -> bool:
        if self.items[self.at].lower() != token:
            return False
        self.at += 1
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"`{token}`")

    def at_end(self) -> bool:
        return self.items[self.at] in STATEMENT_ENDS

    def require_end(self) -> None:
        if not self.at_end():
            raise self.unexpected("the end of the statement")

    def spelling(self, start: int) -> tuple[str | int, ...]:
        """The text from that token to here, with each name's place for the name."""
        self._spans = self._spans or [found.span() for found in _TOKEN.finditer(self.text)]
        pieces: list[str | int] = []
        for at in range(start, self.at):
            if at > start and self._spans[at - 1][1] < self._spans[at][0]:
                pieces.append(" ")
            pieces.append(self.named.get(at, self.items[at]))
        return tuple(pieces)

    def error(self, cause: str) -> InputError:
        return InputError(cause, self.file, self.line)

    def unexpected(self, wanted: str) -> InputError:
        token = self.peek()[:40]
        if token == END:
            return self.error(f"expected {wanted} before the end of the line")
        shown = f"`{token}`" if token.isprintable() else ascii(token)
        return self.error(f"expected {wanted}, not {shown}")

    def name(self, what: str) -> str:
        token = self.items[self.at]
        if not is_name(token):
            raise self.unexpected(what)
        self.at += 1
        return intern(token)

    def word(self, what: str) -> str:
        """A name, or any string in quotes."""
        token = self.peek()
        if token[0] != '"':
            return self.name(what)
        import json

        try:
            word = str(json.loads(token))
        except ValueError:
            raise self.unexpected(what) from None
        self.at += 1
        return word

    def register(self) -> str:
        return self.word("a register")

    def choice(self, words: tuple[str, ...], others: str = "") -> str:
        if self.peek() not in words:
            raise self.unexpected(f"one of {', '.join(words)}{others}")
        return self.name("")

    def separated(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def bracketed(self, item: Callable[[], T]) -> list[T]:
        self.expect("(")
        items = [] if self.peek() == ")" else self.separated(item)
        self.expect(")")
        return items

    def integer(self) -> int:
        negative = self.accept("-")
        token = self.peek()
        if token[0] not in _DIGITS:
            raise self.unexpected("a number" if negative else "a name or a number")
        try:
            number = int(token, 16 if token[:2] in ("0x", "0X") else 10)
        except ValueError:
            raise self.unexpected(
                "a 64-bit integer, a decimal, or a name that starts with no digit"
            ) from None
        if number >> 64:
            raise self.error(f"{token[:40]} does not fit in 64 bits")
        self.at += 1
        return wrap(-number if negative else number)

    def literal(self) -> int:
        """An integer or a decimal."""
        negative = self.peek() == "-"
        token = self.peek(negative)
        if token.isdecimal() or (decimal := decimal_of("-" * negative + token)) is None:
            return self.integer()
        self.at += 1 + negative
        return decimal

    def real(self) -> float:
        start = self.at
        while self.peek() not in (",", "}", *STATEMENT_ENDS):
            self.at += 1
        try:
            return float("".join(self.items[start : self.at]))
        except ValueError:
            self.at = start
            raise self.unexpected("a number") from None

    def location(self) -> str:
        """A value, a register or a slot."""
        token = self.items[self.at]
        self.at += 1
        if token == "$":
            token += self.register()
        elif token == "@":
            raise self.error("a slot is written `@0`, or with an area and an offset, as `@in+8`")
        elif token[0] == "@":
            token = slots.clean_name(token)
        elif not is_name(token):
            self.at -= 1
            raise self.unexpected("a name")
        return token

    def operand(self) -> str:
        """A name and its marks, which go to `marked`."""
        self.named[self.at] = self.place
        token = self.location()
        following = self.items[self.at]
        if following == ":" or following == "{":
            self.marked[self.place] = read_marks(self)
        self.place += 1
        return intern(token)

    def term(self) -> Term:
        first = self.items[self.at][0]
        if first.isalpha() or first in "_.$@":
            return self.operand()
        self.place += 1
        return self._quoted() if first in "\"'" else self.literal()

    def _quoted(self) -> int:
        token = self.peek()
        is_string = _STRING.fullmatch(token) is not None
        if not is_string and (token[0] == '"' or token == "'"):
            raise self.error("the quotes are not closed")
        if "\0" in token:
            raise self.unexpected("a string with no NUL in it")
        self.at += 1
        return address_of(token, Text) if is_string else spelt(ord(unescaped(token)), token)

    def phi_input(self) -> Term | None:
        if self.accept("?"):
            return None
        return self.name("") if is_name(self.peek()) else self.literal()

    def jump(self) -> Jump:
        jump = Jump(self._target())
        if self.peek() == "(":
            jump = jump._replace(arguments=tuple(self.bracketed(self.phi_input)))
        if self.accept("{"):
            clobbers: list[str] = []
            while True:
                word = self.choice(("probability", "unsplittable", "clobbers"))
                if word == "probability":
                    jump = jump._replace(probability=self.real())
                elif word == "clobbers":
                    clobbers += self.bracketed(self.register)
                else:
                    jump = jump._replace(splittable=False)
                if not self.accept(","):
                    break
            self.expect("}")
            jump = jump._replace(clobbers=tuple(clobbers))
        return jump

    def _target(self) -> str:
        """A label or a statement's number, perhaps in brackets or after a word such as `line`."""
        start = self.at
        is_bracketed = self.accept("(")
        if self.peek().lower() in ("line", "step") and number_of(self.peek(1)):
            self.at += 1
        label = number_of(self.peek())
        if label is None:
            label = self.name("a label")
        else:
            self.at += 1
        if is_bracketed:
            self.expect(")")
        if self.peek() == ":" and self.peek(1) == END:  # as the label is written where it stands
            self.at += 1
        self.keeps_spelling |= self.at > start + 1
        return label
