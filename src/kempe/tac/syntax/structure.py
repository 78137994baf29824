"""Reads structured `if` and `while` as blocks. The test is the only instruction that one adds.

    while (i < n):          while.1:  if i < n goto do.1 else od.1
        i = i + 1           do.1:     i = i + 1;  next while.1
    return i                od.1:     return i

Brackets end a body, or else its layout does. Where languages differ on how far a body goes, it
must be ended by a word: `else`, or one such as `fi`.
"""

import re
from enum import Enum, auto
from functools import cached_property

from kempe.model.errors import InputError
from kempe.tac.syntax import tree
from kempe.tac.syntax.conditions import read_test
from kempe.tac.syntax.extents import distance_to, starts_an_assignment, statement_ends
from kempe.tac.syntax.labels import read_number
from kempe.tac.syntax.names import unused_name
from kempe.tac.syntax.outline import Outline
from kempe.tac.syntax.tokens import END, Tokens
from kempe.tac.syntax.tree import Jump, Statement

_BRACKETS = {"{": "}", "(": ")", "begin": "end"}
_OPENERS = ("then", "do", ":")
_ELSE = ("else", "elif", "elsif", "elseif")
_CLOSERS = {"if": ("fi", "endif", "end"), "while": ("od", "done", "endwhile", "end")}
_STOPS = (*_ELSE, *_CLOSERS["if"], *_CLOSERS["while"])
_MARGIN = re.compile(r"\s*+(?:[(\[]?[0-9]++[.:)\]]*+)?\s*+")


class _Body(Enum):
    AWAITED = auto()
    BRACKETED = auto()
    INLINE = auto()  # on the line of its `if`
    INDENTED = auto()
    FLAT = auto()  # on later lines, but not indented
    OVER = auto()


class _Open:
    """An `if` or a `while` whose end has not been met."""

    def __init__(
        self, word: str, test: Statement, indent: int, head: str, after: str, is_chained: bool
    ) -> None:
        self.word = word
        self.test = test
        self.indent = indent
        self.head = head  # the label of a loop's test
        self.after = after
        self.is_chained = is_chained  # by `else if`
        self.has_else = False
        self.body = _Body.AWAITED
        self.opener = ""
        self.body_indent = 0
        self.count = 0  # of the body's statements
        self.needs_a_word = False
        # What a search for each closing word found further out. That holds while this is open.
        self.outer: dict[tuple[str, bool], _Open] = {}


class _Line:
    """What is worked out once for a line, since it may hold any number of heads."""

    def __init__(self, tokens: Tokens) -> None:
        self.items = tokens.items
        margin = _MARGIN.match(tokens.text)
        self.indent = len(margin[0].expandtabs()) if margin else 0

    @cached_property
    def ends(self) -> list[int]:
        return statement_ends(self.items)


class Structure:
    def __init__(self, tokens: Tokens, outline: Outline, text: str) -> None:
        self._tokens = tokens
        self._outline = outline
        self._text = text
        self._made: set[str] = set()
        self._last_line = _Line(tokens)
        self.open: list[_Open] = []

    @cached_property
    def _taken(self) -> set[str]:
        return set(re.findall(r"[\w.]+", self._text))

    @property
    def _line(self) -> _Line:
        if self._last_line.items is not self._tokens.items:
            self._last_line = _Line(self._tokens)
        return self._last_line

    @property
    def is_after_else(self) -> bool:
        """Whether the statement being read is the first on the line of its `else`."""
        top = self.open[-1] if self.open else None
        return top is not None and top.has_else and top.body is _Body.INLINE and top.count == 1

    def start_line(self) -> None:
        """Ends the bodies that this line's indentation ends."""
        tokens = self._tokens
        is_blank = tokens.peek() == END
        read_number(tokens)
        word = "" if starts_an_assignment(tokens) else tokens.peek().lower()
        tokens.at = 0
        indent = self._line.indent
        while self.open and not is_blank:
            top = self.open[-1]
            if top.body is _Body.AWAITED:
                if word not in _OPENERS and not self._is_at_bracket():
                    top.body = _Body.INDENTED if indent > top.indent else _Body.FLAT
                    top.body_indent, top.needs_a_word = indent, indent <= top.indent
                return
            if top.body is _Body.BRACKETED or (top.body is _Body.FLAT and indent >= top.indent):
                return
            if self._takes(top, word):
                if indent >= top.indent:
                    return
                if word in _ELSE and top.opener != ":":
                    raise self._error(top, "has an `else` that is indented less than itself")
            elif indent > top.indent and top.body is not _Body.OVER and word not in ("}", ")"):
                if top.body is _Body.INLINE:
                    top.body, top.body_indent, top.needs_a_word = _Body.INDENTED, indent, True
                if indent != top.body_indent:
                    raise tokens.error("this line is not indented like the rest of its body")
                return
            self._close()

    def read_bound(self) -> bool:
        """Reads what starts or ends a body. False if something else stands here."""
        tokens, top = self._tokens, self.open[-1]
        word = "" if starts_an_assignment(tokens) else tokens.peek().lower()
        if top.body is _Body.AWAITED:
            if self._is_at_bracket():
                top.body, top.opener = _Body.BRACKETED, word
            elif word in _OPENERS:
                top.opener = word
            elif word in (";", "}"):
                raise self._error(top, "has no body")
            else:
                top.body = _Body.INLINE
                return False
            tokens.at += 1
            return True
        if word not in _STOPS and word not in ("}", ")"):
            if tokens.at and word != ";":  # a label after a `}` is outside the body
                self._close_ended()
            return False
        top = self._bounded_by(word)
        is_bracket = top.body is _Body.BRACKETED
        if not (_BRACKETS[top.opener] == word if is_bracket else self._takes(top, word)):
            if word == "}" and not is_bracket:  # the function's
                self.finish()
            return False
        while self.open[-1] is not top:
            self._close()
        top.needs_a_word = False
        if word in _ELSE:
            self._else(top)
            return True
        tokens.at += 1
        top.body = _Body.OVER
        if not is_bracket:
            tokens.at += word == "end" and tokens.peek().lower() == top.word
            while self._close().is_chained:
                pass
        return True

    def start_statement(self) -> None:
        self._close_ended()
        if self.open:
            top = self.open[-1]
            top.count += 1
            is_python = top.opener == ":"
            if top.count > 1 and not is_python and (top.body is _Body.INLINE or not top.opener):
                top.needs_a_word = True

    def statement_length(self) -> int:
        """A word such as `done` may also be a variable or a label, after a sign or a keyword."""
        tokens = self._tokens
        if tokens.peek().lower().startswith("if"):  # as a jump, it has an `else` of its own
            return self._line.ends[tokens.at] - tokens.at
        at = distance_to(tokens, _STOPS, 1 if tokens.peek().isalpha() else 0)
        while tokens.peek(at).lower() in _STOPS and tokens.peek(at).lower() not in _ELSE:
            before = tokens.peek(at - 1).lower()
            if (before[-1].isalnum() or before in ")]") and (at > 1 or before == "skip"):
                break
            at = distance_to(tokens, _STOPS, at + 1)
        return at

    def read_head(self, tag: str) -> Statement | None:
        """At `if` or `while`: its test, or None with nothing read if it has no body."""
        tokens, outline = self._tokens, self._outline
        word = "while" if tokens.peek().lower() == "while" else "if"
        if (test := read_test(tokens, tag)) is None:
            return None
        is_chained = self.is_after_else and word == "if"
        head = ""
        if word == "while":
            if not ((block := outline.block) and block.is_empty and block.label in self._made):
                block = outline.start_block(self._label("while", test))
            head = block.label
        body, after = (self._label(at, test) for at in (("do", "od") if head else ("then", "fi")))
        test.jumps = (Jump(body), Jump(after))
        outline.add(test)
        outline.start_block(body)
        self.open.append(_Open(word, test, self._line.indent, head, after, is_chained))
        return test

    def finish(self) -> None:
        while self.open:
            self._close()

    def _bounded_by(self, word: str) -> _Open:
        """The innermost that is in brackets or takes the word, or else the outermost."""
        key = word, self._tokens.peek(1) == ":"
        passed = []
        for top in reversed(self.open):
            if top.body is _Body.BRACKETED or self._takes(top, word):
                break
            if key in top.outer:
                top = top.outer[key]
                break
            passed.append(top)
        for each in passed:
            each.outer[key] = top
        return top

    def _takes(self, top: _Open, word: str) -> bool:
        if word in _ELSE:
            return top.word == "if" and not top.has_else
        is_wordless = top.opener in _BRACKETS or top.opener == ":"
        if word in ("end", "done") and (is_wordless or self._tokens.peek(1) == ":"):
            return False  # a statement or a label
        return word in _CLOSERS[top.word]

    def _is_at_bracket(self) -> bool:
        tokens = self._tokens
        if tokens.peek() == "(":
            is_keyword = tokens.peek(1).lower() in ("[", END, "if", "while", "skip")
            return is_keyword or starts_an_assignment(tokens, 1)
        return tokens.peek().lower() in _BRACKETS and not starts_an_assignment(tokens)

    def _else(self, top: _Open) -> None:
        tokens, outline = self._tokens, self._outline
        is_aligned = top.opener == ":" and not tokens.at and self._line.indent == top.indent
        if outline.block is None and top.body is not _Body.OVER and not is_aligned:
            ending = outline.routines[-1].blocks[-1].ending
            if ending and ending.kind == tree.IF and len(ending.jumps) == 1:
                raise tokens.error("this `else` may belong to either `if`: put braces round a body")
        label = self._label("else", top.test)
        top.test.jumps = (top.test.jumps[0], Jump(label))
        self._leave(top.after)
        outline.start_block(label)
        top.has_else, top.body, top.count = True, _Body.AWAITED, 0
        top.opener = "then" if top.opener == "then" else ""
        if not tokens.accept("else"):
            top.body = _Body.INLINE

    def _close_ended(self) -> None:
        while self.open and self.open[-1].body is _Body.OVER:
            self._close()

    def _close(self) -> _Open:
        top = self.open.pop()
        if top.body is _Body.BRACKETED:
            raise self._error(top, f"lacks its `{_BRACKETS[top.opener]}`")
        if top.body is _Body.AWAITED:
            raise self._error(top, "has no `goto` and no body" if not top.head else "has no body")
        if top.needs_a_word:
            cause = "has no `goto`, and " * (not top.head and not top.opener and not top.has_else)
            raise self._error(top, f"{cause}does not show where its body ends: put that in braces")
        if top.head:
            self._leave(top.head)
        self._outline.start_block(top.after)
        return top

    def _leave(self, label: str) -> None:
        if self._outline.block:
            self._outline.add(Statement(tree.NEXT, jumps=(Jump(label),), line=self._tokens.line))

    def _label(self, stem: str, test: Statement) -> str:
        self._made.add(label := unused_name(f"{stem}.{test.line}", self._taken))
        return label

    def _error(self, top: _Open, cause: str) -> InputError:
        return InputError(f"this `{top.word}` {cause}", self._tokens.file, top.test.line)
