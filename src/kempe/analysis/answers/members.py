"""Finds the facts in the text of a set: `{a, b}`, `a b`, `a+b; c*d`, `(x, 3)` or `110 0001`."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

from kempe.analysis.answers.exercise import Exercise
from kempe.analysis.answers.places import Place, Places
from kempe.analysis.dataflow.classic import Definition, Holds, NumberedDefinitions
from kempe.analysis.numbering import definition_number
from kempe.model.errors import InputError, brief

_ATOM = re.compile(r"[^\s,;]+|[,;]")
_TOKEN = re.compile(r"[\w.]+|[^\s\"'$]")
_SIGN = re.compile(":=|->|\N{RIGHTWARDS ARROW}|\N{RIGHTWARDS ARROW FROM BAR}")
_SEPARATORS = (",", ";")
_EMPTY = re.compile(
    "|-+|0|empty(?: ?set)?|none|nil|nothing|phi|\\\\(?:emptyset|varnothing|phi)"
    "|[\N{EMPTY SET}\N{DIAMETER SIGN}\N{LATIN SMALL LETTER O WITH STROKE}"
    "\N{GREEK SMALL LETTER PHI}\N{GREEK PHI SYMBOL}]",
    re.IGNORECASE,
)
_SET_OPERATION = re.compile("[\N{UNION}\N{INTERSECTION}\N{SET MINUS}]")
_BITS = re.compile(r"[01][01\s,]*")
_D_NUMBER = re.compile("(?<![\\w(])[dD]_?\\{?[0-9\u2080-\u2089]")
_BRACKETS = (
    "{}",
    "[]",
    "<>",
    "\N{MATHEMATICAL LEFT ANGLE BRACKET}\N{MATHEMATICAL RIGHT ANGLE BRACKET}",
)
_SUBSCRIPTS = {0x2080 + digit: str(digit) for digit in range(10)}


class Unknown(str):
    """Text that names no fact of the analysis."""

    __slots__ = ()


class Members:
    """Facts may hold spaces and commas, so the longest text that spells one is taken."""

    def __init__(self, exercise: Exercise, places: Places) -> None:
        self._exercise = exercise
        self._places = places
        self._by_statement = False  # whether the answer names definitions by their statements
        self._are_words = exercise.analysis in ("liveness", "reaching")
        self._definitions: dict[Any, int] = {}
        if exercise.analysis == "reaching":
            self._definitions = NumberedDefinitions(exercise.function).numbers
        self._facts: dict[tuple[str, ...], Hashable] = {}
        for fact in exercise.facts:
            for spelling in self._other_spellings(fact):
                self._facts[_key(spelling)] = fact
        self._facts.update((_key(str(fact)), fact) for fact in exercise.facts)
        self._prefixes = {key[:end] for key in self._facts for end in range(len(key) + 1)}

    def name(self, fact: Hashable, numbered: bool) -> str:
        """A definition is spelt as the answer spells them."""
        if not (numbered and isinstance(fact, Definition) and fact.statement):
            return str(fact)
        if self._by_statement:
            place = Place(fact.statement.block, fact.statement)
            return f"({fact.value}, {self._places.name(place)})"
        return f"d{self._definitions[fact]}"

    def read(self, written: str) -> list[Hashable]:
        """Each fact, or an Unknown."""
        text = written.strip().rstrip(".,;").strip()
        if text[:1] + text[-1:] == "$$":  # LaTeX's math mode
            text = text.strip("$").strip()
        if text[:1] + text[-1:] in (*_BRACKETS, "()") and _key(text) not in self._facts:
            is_list_of_pairs = text[0] == "(" and "(" in text[1:]
            text = text if is_list_of_pairs else text[1:-1].strip()
        # A type of LLVM's may put braces inside a fact, but starts none.
        if re.match(r"\{|[^{]*\}", text) or _SET_OPERATION.search(text):
            raise InputError(f"`{brief(written)}` is not one set; a remark goes after `#`")
        is_bits = _BITS.fullmatch(text) is not None and "{" not in written
        bits = re.findall("[01]", text) if is_bits else []
        if bits and len(bits) == len(self._definitions):
            return [fact for fact, bit in zip(self._definitions, bits, strict=True) if bit == "1"]
        found = list(self._split([atom for atom in _ATOM.findall(text) if _key(atom)]))
        if not (isinstance(self._exercise.rules, NumberedDefinitions) or _D_NUMBER.search(text)):
            self._by_statement |= any(
                isinstance(each, Definition)
                and each.statement
                and definition_number(each.statement) is None
                for each in found
            )
        if any(isinstance(each, Unknown) for each in found):
            if _EMPTY.fullmatch(text):
                return []
            if len(bits) > 1 and self._definitions:
                count = len(self._definitions)
                raise InputError(f"there are {count} definitions, but {len(bits)} bits")
            if len(bits) > 1:
                raise InputError("only definitions have an order for bits: name the set's members")
        return found

    def _split(self, atoms: list[str]) -> Iterator[Hashable]:
        at = 0
        while at < len(atoms):
            if atoms[at] in _SEPARATORS:
                at += 1
            elif found := self._longest(atoms, at):
                yield from found[0]
                at = found[1]
            else:
                end = self._end_of_unknown(atoms, at)
                text = " ".join(atoms[at:end]).replace(" ,", ",")
                # Tables often run one-letter variables together.
                letters = [self._facts.get((letter,)) for letter in text]
                is_run = text.isalpha() and all(letters) and len(set(text)) == len(text)
                yield from letters if is_run else [Unknown(text)]
                at = end

    def _longest(self, atoms: list[str], start: int) -> tuple[list[Hashable], int] | None:
        """The fact that starts there, and its end. `a + b` is not the start of `a + b + c`."""
        found = None
        key: tuple[str, ...] = ()
        for end in range(start + 1, len(atoms) + 1):
            key += _key(atoms[end - 1])
            if key not in self._prefixes:
                break
            goes_on = end < len(atoms) and atoms[end][0] in "+-*/&|^<>=!"
            if key in self._facts and (self._are_words or not goes_on):
                found = [self._facts[key]], end
        return found

    def _end_of_unknown(self, atoms: list[str], start: int) -> int:
        depth = 0
        for at in range(start, len(atoms)):
            if depth <= 0 and at > start and (self._are_words or atoms[at] in _SEPARATORS):
                return at
            depth += atoms[at].count("(") - atoms[at].count(")")
        return len(atoms)

    def _other_spellings(self, fact: Hashable) -> Iterator[str]:
        if isinstance(fact, Holds):
            yield f"({fact.value}, {fact.content})"
            yield f"{fact.value}: {fact.content}"
        elif isinstance(fact, Definition) and fact.statement is None:
            yield f"({fact.value}, ?)"
        elif isinstance(fact, Definition) and fact.statement:
            number = self._definitions[fact]
            statement = self._places.name(Place(fact.statement.block, fact.statement))
            yield from (f"d{number}", f"D{number}", f"d_{number}", f"({fact.value}, {statement})")
            is_numbered = isinstance(self._exercise.rules, NumberedDefinitions)
            is_tagged = definition_number(fact.statement) is not None
            yield str(number) if is_numbered or is_tagged else statement
        elif self._are_words:
            yield f"%{fact}"
        if not self._are_words:
            yield f"({fact})"


def _key(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(_SIGN.sub("=", text).translate(_SUBSCRIPTS)))
