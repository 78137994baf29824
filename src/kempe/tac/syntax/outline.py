"""Gathers statements into routines and blocks, and reads the lines that shape those."""

import re

from kempe.model.errors import InputError
from kempe.tac.syntax import tree
from kempe.tac.syntax.annotations import is_type
from kempe.tac.syntax.names import is_name
from kempe.tac.syntax.remarks import live_remark, read_live_names
from kempe.tac.syntax.routine import BARE_NAME, Block, Routine
from kempe.tac.syntax.statements import COMMAND_WORDS, read_header, starts_with_keyword
from kempe.tac.syntax.tokens import END, STATEMENT_ENDS, Tokens
from kempe.tac.syntax.tree import Phi, Statement

_FUNCTION = "func|function|proc|procedure"
_HEADER = re.compile(f"{_FUNCTION}|def|define|fn")
_BEGIN = re.compile(rf"begin_?(?:{_FUNCTION})|(?:{_FUNCTION})_?begin")
_END = re.compile(rf"end_?(?:{_FUNCTION})|(?:{_FUNCTION})_?end|endp")
_RECEIVE = ("receive", "formal")
_DECLARE = ("var", "decl", "declare", "local")


def _is_bare_header(tokens: Tokens) -> bool:
    """At `f(a, b):`."""
    at = 2
    while tokens.peek(1) == "(" and (is_name(tokens.peek(at)) or tokens.peek(at) == ","):
        at += 1
    return tokens.peek(1) == "(" and tokens.peek(at) == ")" and tokens.peek(at + 1) == ":"


class Outline:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._routine: Routine | None = None
        self._open_table: list[str] | None = None
        self.block: Block | None = None  # None once a terminator has ended it
        self.routines: list[Routine] = []
        self.tables: dict[str, list[str]] = {}  # of functions, by `VTable`
        self.globals: set[str] = set()
        self.braced: Routine | None = None  # until its `}`
        self._ended: Routine | None = None  # by a `live-out` line
        self._filled: Routine | None = None  # the last that was given a statement

    def start_block(self, label: str) -> Block:
        routine = self._current_routine()
        self.block = Block(label, bool(label), self._tokens.line)
        routine.blocks.append(self.block)
        return self.block

    def add(self, statement: Statement | Phi) -> None:
        block = self.block or self.start_block("")
        self._filled = self._routine
        if self._routine is self._ended:
            raise self._tokens.error("nothing may follow a function's `live-out` line")
        if isinstance(statement, Phi):
            if block.statements:
                raise self._tokens.error(
                    f"the phi for {statement.result} must come before its block's other statements"
                )
            block.phis.append(statement)
        elif statement.kind == tree.NEXT:
            block.next = statement
            self.block = None
        else:
            block.statements.append(statement)
            if statement.is_terminator:
                self.block = None

    def add_live_out(self, statement: Statement) -> None:
        blocks = self._current_routine().blocks
        if blocks and not blocks[-1].falls_through:
            raise self._tokens.error("nothing can be live out after a jump or a return")
        self.add(statement)
        self._ended = self._routine

    def read_brace(self) -> bool:
        """The `{` after a header, or the `}` that goes with it."""
        tokens, routine = self._tokens, self._routine
        is_after_header = routine is not None and routine.has_header and not routine.blocks
        if is_after_header and self.braced is None and tokens.accept("{"):
            self.braced = routine
        elif routine and routine is self.braced and tokens.accept("}"):
            self._routine = self.braced = self.block = None
        else:
            return False
        return True

    def require_closed(self) -> None:
        if routine := self.braced:
            raise InputError(f"{routine.name} lacks its `}}`", routine.file, routine.header.line)

    def continue_table(self) -> None:
        """A `VTable` goes on, over any number of lines, up to its `;`."""
        tokens = self._tokens
        while self._open_table is not None and tokens.peek() != END:
            if tokens.accept(";"):
                self._open_table = None
            elif not tokens.accept(","):
                self._open_table.append(tokens.name("a function of the table, or `;`"))

    def read_directive(self) -> bool:
        """False, with nothing read, if a statement stands here."""
        tokens = self._tokens
        if not starts_with_keyword(tokens):
            return False
        word, is_named = tokens.peek().lower(), is_name(tokens.peek(1))
        if self._read_bounds(word):
            return True
        if word == "vtable" and tokens.peek(2) == "=":
            self._open_table = self.tables[tokens.peek(1)] = []
            tokens.at += 3
            self.continue_table()
            return True
        if word == "class":
            self._class()
        elif word == "reference" and is_named:
            tokens.at += 1
            names = tokens.separated(lambda: tokens.name("a value"))
            self._current_routine().references.update(dict.fromkeys(names, tokens.line))
        elif word == "global" and is_named:
            tokens.at += 1
            self.globals.update(tokens.separated(lambda: tokens.name("a name")))
        elif live_remark(tokens)[0] == "in":
            routine = self._current_routine()
            if routine.has_header or routine is self._filled:
                raise tokens.error("`live-in` stands in place of a header, before any statement")
            routine.received += read_live_names(tokens)
        elif word == "frequency":
            tokens.at += 1
            block = self.block or self.start_block("")
            block.frequency, block.frequency_line = tokens.real(), tokens.line
        elif word in _RECEIVE and is_named:
            tokens.at += 1
            self._current_routine().received += tokens.separated(lambda: tokens.name("a name"))
            if tokens.accept("("):
                tokens.expect("val")
                tokens.expect(")")
        elif is_named and (word in _DECLARE or is_type(word)):
            if self._declaration(word):
                return True
        else:
            return False
        tokens.require_end()
        return True

    def _read_bounds(self, word: str) -> bool:
        """A function's header, beginning or end."""
        tokens = self._tokens
        pair = word + tokens.peek(1).lower()
        # Until one has begun with no header, `func end` is the header of a function called end.
        has_a_name = is_name(tokens.peek(2)) and tokens.peek(2) != "with"
        if word == "func" and not (self._is_in_headless() or has_a_name):
            pair = ""
        length = 2 if _BEGIN.fullmatch(pair) or _END.fullmatch(pair) else 1
        if _BEGIN.fullmatch(word := pair if length == 2 else word):
            tokens.at += length
            self._begin()
        elif _END.fullmatch(word) or (word == "end" and self._is_named(tokens.peek(1))):
            tokens.at += length
            tokens.at += is_name(tokens.peek())
            self._routine = self.block = None
            tokens.require_end()
        elif word == "func" or (_HEADER.fullmatch(word) and is_name(tokens.peek(1))):
            tokens.at += 1
            # Other languages' headers may leave their parameters out.
            has_header = word == "func" or tokens.peek(1) == "("
            self._start_routine(read_header(tokens), has_header)
        elif word == "begin" and tokens.peek(1) in STATEMENT_ENDS:
            tokens.at += 1
        elif word == "begin" and is_name(tokens.peek(1)):
            tokens.at += 1
            self._begin()
        elif word not in COMMAND_WORDS and _is_bare_header(tokens):
            self._start_routine(read_header(tokens), True)
        else:
            return False
        return True

    def _is_in_headless(self) -> bool:
        return self._routine is not None and self._routine.is_bounded

    def _is_named(self, name: str) -> bool:
        return self._routine is not None and self._routine.name == name

    def _begin(self) -> None:
        """After `BeginFunc`. The function's name follows, or is the label just before."""
        tokens, outer = self._tokens, self._routine
        if is_name(tokens.peek()):
            name, line = tokens.name(""), tokens.line
        elif outer and (block := self.block) and is_name(block.label or END) and block.is_empty:
            name, line = block.label, block.line
            outer.blocks.pop()
        elif outer and outer is not self._filled:
            name, line = "", 0  # it has just had its header
        else:
            raise tokens.error("a function must have a name: put a label before it begins")
        tokens.accept(",")
        tokens.at += tokens.peek().isdecimal()  # the size of its frame
        tokens.accept(":")
        tokens.require_end()
        if (
            outer
            and name == outer.name
            and not outer.blocks
            and (outer.has_header or outer.is_bounded)
        ):
            return
        if name:
            is_begun = outer is None or outer.has_header or outer.is_bounded
            if outer and not is_begun and outer is not self._filled:
                self.routines.pop()
            self._start_routine(Statement(tree.PARAMETERS, operator=name, line=line), False)

    def _class(self) -> None:
        tokens = self._tokens
        tokens.at += 1
        name = tokens.word("a class")
        tokens.expect(":")
        routine = self._current_routine()
        routine.class_lines.setdefault(name, tokens.line)
        for value in tokens.separated(lambda: tokens.name("a value")):
            if routine.classes.setdefault(value, name) != name:
                raise tokens.error(f"{value} is given two classes")

    def _declaration(self, word: str) -> bool:
        """`int x, a[10]` or `var x: int`. Returns whether an assignment follows: `int x = 1`."""
        tokens, routine = self._tokens, self._current_routine()
        tokens.at += 1
        if word in _DECLARE and is_type(tokens.peek()) and is_name(tokens.peek(1)):
            word = tokens.name("")
        is_assigned = tokens.peek(1) in ("=", ":=")

        def declared() -> str:
            name = tokens.name("a name")
            while tokens.accept("["):
                tokens.integer()
                tokens.expect("]")
            return name

        names = [tokens.peek()] if is_assigned else tokens.separated(declared)
        if word in _DECLARE and tokens.accept(":"):
            word = tokens.name("a type")
        if word not in _DECLARE:
            routine.declared_types.update(dict.fromkeys(names, word))
        return is_assigned

    def _start_routine(self, header: Statement, has_header: bool) -> None:
        self.require_closed()
        routine = self._routine = Routine(header, self._tokens.file, has_header)
        routine.is_bounded = not has_header
        routine.is_procedure = not has_header and routine.name != BARE_NAME
        self.routines.append(routine)
        self.block = None

    def _current_routine(self) -> Routine:
        if self._routine is None:
            header = Statement(tree.PARAMETERS, operator=BARE_NAME, line=self._tokens.line)
            self._routine = Routine(header, self._tokens.file, False)
            self.routines.append(self._routine)
        return self._routine
