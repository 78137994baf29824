"""Turns text, original or allocated, into routines made of linked blocks."""

import re
from collections.abc import Collection
from sys import intern

from kempe.formats.files import Path, check_line_count, check_line_length, plain_newlines, read_text
from kempe.model.errors import InputError
from kempe.tac.syntax import formula, tree
from kempe.tac.syntax.annotations import read_annotations
from kempe.tac.syntax.calls import (
    may_be_indirect,
    read_allocated_calls,
    read_calls,
    refuse_nested_variables,
)
from kempe.tac.syntax.columns import lines_in_order
from kempe.tac.syntax.comments import without_block_comments, without_dashes, without_remarks
from kempe.tac.syntax.conditions import starts_a_head
from kempe.tac.syntax.extents import RunOns, elementary_block, ending_at, starts_an_assignment
from kempe.tac.syntax.labels import read_bare_label, read_number
from kempe.tac.syntax.linking import link
from kempe.tac.syntax.names import is_name
from kempe.tac.syntax.numbering import counts_lines, read_numbers
from kempe.tac.syntax.outline import Outline
from kempe.tac.syntax.passing import read_declared_parameters
from kempe.tac.syntax.phis import place_phi_inputs
from kempe.tac.syntax.pins import Pins
from kempe.tac.syntax.pointers import read_addresses
from kempe.tac.syntax.procedures import split_procedures
from kempe.tac.syntax.remarks import live_remark
from kempe.tac.syntax.routine import Routine
from kempe.tac.syntax.sigils import Sigils, refuse_written_globals
from kempe.tac.syntax.slashes import Slashes, refuse_divisions
from kempe.tac.syntax.statements import read_statement
from kempe.tac.syntax.structure import Structure
from kempe.tac.syntax.tokens import END, Tokens, plain_signs
from kempe.tac.syntax.tree import Phi, Statement, Term
from kempe.tac.syntax.uses import Uses
from kempe.tac.syntax.words import read_words

MAX_FILE_SIZE = 1 << 28
MAX_LINES = 5_000_000

_COMMENT = r"#|//|/\*|(?<!\S)(?:;|--)\s"

_OTHER_LOOPS = ("for", "do", "repeat", "break", "continue")
_COMMONEST = frozenset(("goto", "if", "call", "op", "print", "return"))  # they start no directive
# Most lines of a large file are `x = y OP z`, `x = y` or `x = a[i]`, and one pattern reads those
# three times as fast.
_TERM = r"(?:([A-Za-z_][\w.]*+)|(-?[0-9]{1,18}+))"
_PLAIN = re.compile(
    rf"\s*([A-Za-z_][\w.]*+) = {_TERM}(?: ([-+*/%&|^]) {_TERM}|\[{_TERM}\])?\s*(?:#.*)?"
)


def read_source(path: Path) -> str:
    """The text of a `.tac` file."""
    return read_text(path, MAX_FILE_SIZE, _COMMENT)


def parse_routines(
    text: str,
    file: str | None = None,
    registers: Collection[str] = (),
    live_out: Collection[str] = (),
    direct: Collection[str] | None = None,
) -> list[Routine]:
    """`registers` tells the pin in `x:ax = 1` from the label in `L:x = 1`. The names in
    `live_out` are variables. For allocated text, `direct` is the functions that the original calls.

    The header of a bare list of statements has no parameters yet: the reader finds them.
    """
    text = plain_signs(plain_newlines(text))
    check_line_count(text, MAX_LINES, file)
    check_line_length(text, file)
    text, dash_line = without_dashes(without_block_comments(text))
    text, remark_line = without_remarks(text)
    doubts = [
        (line, f"a `{sign}` after a space is taken to start a comment")
        for line, sign in ((remark_line, ";"), (dash_line, "--"))
        if line
    ]
    shared: set[str] = set()
    if direct is None:
        sigils = Sigils(text, registers, file)
        text, shared = sigils.text, sigils.globals
        doubts += sigils.warnings()
    parser = _Parser(text, file, registers)
    routines = parser.routines()
    if counts_lines(routines, text):
        parser = _Parser(text, file, registers)
        routines = parser.routines(numbers_lines=True)
    if not routines:
        raise InputError("there is no function and no statement", file)
    for routine in routines:
        read_annotations(routine, live_out)
        read_numbers(routine)
    routines = _with_procedures(routines, parser.called)
    routines[0].warnings += doubts
    shared |= parser.outline.globals
    defined = {routine.name for routine in routines if routine.has_header or routine.is_procedure}
    tables = {name: tuple(functions) for name, functions in parser.outline.tables.items()}
    for routine in routines:
        refuse_written_globals(routine, shared)
        read_declared_parameters(routine)
        link(routine)
        place_phi_inputs(routine)
        uses = Uses(routine, live_out)
        if may_be_indirect(uses):
            if direct is None:
                read_calls(uses, defined)
            else:
                read_allocated_calls(uses, direct)
            uses = Uses(routine, live_out)
        if slashes := parser.slashes:
            refuse_divisions(uses, [slashes[each] for each in uses.statements if each in slashes])
        read_words(uses, registers, defined, tables)
        if parser.has_formulas:
            uses = Uses(routine, live_out)
            refuse_nested_variables(uses, defined)
            read_addresses(uses, registers)
    return routines


def _with_procedures(routines: list[Routine], called: set[str]) -> list[Routine]:
    missing = called - {routine.name for routine in routines if routine.has_header}
    found: dict[str, Routine] = {}
    for routine in routines:
        for piece in split_procedures(routine, missing):
            if found.setdefault(piece.name, piece) is not piece:
                cause = f"function {piece.name} is defined twice"
                raise InputError(cause, piece.file, piece.header.line)
    return list(found.values())


class _Parser:
    def __init__(self, text: str, file: str | None, registers: Collection[str]) -> None:
        self._text = text
        self._pins = Pins(text, registers)
        self._tokens = Tokens(file)
        self.outline = Outline(self._tokens)
        self._structure = Structure(self._tokens, self.outline, text)
        self._run_ons = RunOns(self._tokens)
        self.called: set[str] = set()
        self.slashes: dict[Statement, Slashes] = {}
        self.has_formulas = False

    def routines(self, numbers_lines: bool = False) -> list[Routine]:
        outline, structure = self.outline, self._structure
        for number, line in lines_in_order(self._text):
            if numbers_lines and line.strip():
                outline.start_block(str(number))
            if outline.block and not structure.open and (plain := _PLAIN.fullmatch(line)):
                outline.block.statements.append(_plain(plain, number))
            else:
                self._tokens.start_line(line, number)
                outline.continue_table()
                if structure.open:
                    structure.start_line()
                self._line(line)
        structure.finish()
        outline.require_closed()
        return outline.routines

    def _line(self, line: str) -> None:
        tokens, outline = self._tokens, self.outline
        tag = ""
        while (first := tokens.peek()) != END:
            if self._structure.open and self._structure.read_bound():
                tag = ""
            elif first == ";":
                tokens.at += 1
            elif first in "{}" and outline.read_brace():
                tag = ""
            elif not is_name(first):
                if numbered := read_number(tokens):
                    outline.start_block(numbered[0])
                    tag = numbered[1]
                else:
                    self._statement(tag)
                    tag = ""
            elif tokens.peek(1) == ":" and not self._pins.starts(tokens, line):
                outline.start_block(first)
                tokens.at += 2
            elif tokens.peek(1) == "=" or first in _COMMONEST:
                self._statement(tag)
                tag = ""
            elif label := read_bare_label(tokens, self._is_jumped_to):
                outline.start_block(label)
            elif not outline.read_directive():
                self._statement(tag)
                tag = ""

    def _is_jumped_to(self, name: str) -> bool:
        return name in self._pins.jumped_to

    def _statement(self, tag: str) -> None:
        tokens, structure = self._tokens, self._structure
        if structure.open:
            structure.start_statement()
        start, word = tokens.at, tokens.peek().lower()
        is_head = starts_a_head(tokens)
        if is_head and word not in ("if", "while") and not structure.is_after_else:
            raise tokens.error(f"this `{word}` follows no `if`")
        statement: Statement | Phi | None
        try:
            # An `if` is a jump wherever it reads as one.
            statement = structure.read_head(tag) if is_head and word != "if" else None
            statement = statement or self._simple(tag)
        except InputError:
            tokens.at = start
            if word in _OTHER_LOOPS and not starts_an_assignment(tokens):
                cause = f"`{word}` is not read; write the loop with `while` or `goto`"
                raise tokens.error(cause) from None
            if not (is_head and word == "if" and (statement := structure.read_head(tag))):
                raise
        if isinstance(statement, Statement):
            self._note(statement)

    def _simple(self, tag: str) -> Statement | Phi:
        """A statement with no body, which it adds only if all is well."""
        tokens, outline = self._tokens, self.outline
        is_live_out = live_remark(tokens)[0] == "out"
        if block := elementary_block(tokens):
            after = tokens.at + block[1]
            with ending_at(tokens, block[0]):
                tokens.at += 1
                statement = read_statement(tokens, block[2] or tag)
                tokens.require_end()
            tokens.at = after
        elif self._structure.open or outline.braced:
            with ending_at(tokens, self._structure.statement_length()):
                statement = read_statement(tokens, tag)
                tokens.require_end()
        else:
            statement = read_statement(tokens, tag)
            ends = isinstance(statement, Statement) and (
                statement.is_terminator or statement.kind == tree.NEXT
            )
            if tokens.peek().lower() != "goto" or ends:  # `i = i + 1 goto L`
                self._run_ons.require_end(outline.block.label if outline.block else "")
        if is_live_out and isinstance(statement, Statement):
            outline.add_live_out(statement)
        else:
            outline.add(statement)
        return statement

    def _note(self, statement: Statement) -> None:
        tokens = self._tokens
        if statement.kind in tree.CALLS:
            self.called.add(statement.operator)
        if statement.formula:
            self.has_formulas = True
            self.called.update(at.callee for at in formula.nodes(statement.formula) if at.callee)
        if (comment := tokens.comment).startswith("//") and tokens.peek() == END:
            is_spaced = tokens.text[-len(comment) - 1].isspace() or comment[2:3].isspace()
            self.slashes[statement] = Slashes(statement, comment[2:], is_spaced)


def _plain(match: re.Match[str], line: int) -> Statement:
    result, left, left_number, operator, right, right_number, index, index_number = match.groups()
    inputs: tuple[Term, ...] = (intern(left) if left else int(left_number),)
    if operator:
        kind, inputs = tree.BINARY, (*inputs, intern(right) if right else int(right_number))
    elif index or index_number:
        kind, inputs = tree.LOAD, (*inputs, intern(index) if index else int(index_number))
    else:
        kind = tree.COPY if left else tree.CONSTANT
    return Statement(kind, (intern(result),), inputs, operator or "", (), line)
