"""Finds the words that are spelt like variables and are none: `true`, `.5`, `M`, `...`, `p.next`.

No word is reserved, so each is a variable in a function that writes or declares it.
"""

import re
import unicodedata
from collections.abc import Container, Mapping

from kempe.tac.syntax import formula, tree
from kempe.tac.syntax.annotations import is_type
from kempe.tac.syntax.literals import Decimal, address_of, literal_of, spelt, table_of
from kempe.tac.syntax.pointers import indexed_in
from kempe.tac.syntax.tree import Statement, Term
from kempe.tac.syntax.uses import Uses

_ELLIPSIS = "..."
_MEMORY = ("M", "Mem", "MEM", "mem", "Memory", "memory")
_ASSIGNMENTS = (tree.COPY, tree.CONSTANT, tree.BINARY, tree.NEGATE, tree.LOAD)
_INPUT = re.compile(r"(?:read|get)_?(?:int|char|line)|read|input", re.IGNORECASE)
# What other languages write as the whole right side, to give a variable something unknown.
_OPERATION = re.compile(rf"{_INPUT.pattern}|new|undef|undefined|poison|_", re.IGNORECASE)
_FIELD = re.compile(r"([^\W\d]\w*)(?:\.[^\W\d]\w*)+")
_NO_NAME = re.compile(r".*[.\N{SUPERSCRIPT TWO}\N{SUPERSCRIPT THREE}\u2074-\u2079]|void")


def read_words(
    uses: Uses,
    registers: Container[str],
    functions: Container[str],
    tables: Mapping[str, tuple[str, ...]],
) -> None:
    """Replaces what has one other meaning, and refuses what has two."""
    unknown = {name for name in uses.unknown if name not in registers}
    literals: dict[Term | None, int] = {
        name: literal for name in unknown if (literal := literal_of(name)) is not None
    }
    literals |= {name: address_of(name) for name in _addresses(uses, unknown, functions)}
    literals |= {name: table_of(name, tables[name]) for name in unknown & tables.keys()}
    if memory := _memory(uses, unknown):
        literals[memory] = spelt(0, memory)
    if literals:
        _replace(uses, literals)
    if uses.has(_ELLIPSIS) and _ELLIPSIS not in uses.declared:
        _read_ellipses(uses)
    unknown = {name for name in unknown if name not in literals and name != _ELLIPSIS}
    _refuse_fields(uses, unknown, registers)
    if unknown:
        _read_operations(uses, unknown)
        _refuse_misprints(uses, unknown)


def _addresses(uses: Uses, unknown: set[str], functions: Container[str]) -> set[str]:
    """The functions that are passed around. One that is computed with is a variable."""
    found = {name for name in unknown if name in functions}
    for statement in uses.statements if found else ():
        if statement.kind in (tree.NEGATE, tree.PRINT, tree.LOAD, tree.SWITCH) or (
            statement.kind in (tree.BINARY, tree.IF) and statement.operator not in ("==", "!=")
        ):
            found.difference_update(() if statement.formula else statement.inputs)
        for node in formula.nodes(statement.arguments):
            if node.sign not in (formula.ADDRESS, formula.RESULT_OF, "==", "!="):
                found.difference_update(node.operands)
    return found


def _memory(uses: Uses, unknown: set[str]) -> str | None:
    """Appel's `M[a]` is the word at address a. Beside other arrays, M is one of them."""
    name = next((each for each in _MEMORY if each in unknown), None)
    if name is None:
        return None
    line = 0
    for statement in uses.statements:
        indexed = indexed_in(statement)
        if statement.inputs.count(name) > indexed.count(name):
            return None
        if name in indexed:
            line = line or statement.line
        if len(indexed) > indexed.count(name) and not uses.routine.has_header:
            return None
    if line and not uses.routine.has_header:
        cause = f"{name} is taken for the memory; if it is an array, name it in a `func` header"
        uses.routine.warnings.append((line, cause))
    return name if line else None


def _replace(uses: Uses, literals: Mapping[Term | None, int]) -> None:
    for statement in uses.statements:
        if literals.keys().isdisjoint(statement.inputs):
            continue
        statement.inputs = tuple(literals.get(term, term) for term in statement.inputs)
        if statement.kind == tree.NEGATE:
            (term,) = statement.inputs
            negated = literal_of(f"-{term}") if isinstance(term, Decimal) else None
            statement.inputs = (-int(term) if negated is None else negated,)
            statement.spelling = ()
        if statement.kind in (tree.COPY, tree.NEGATE):
            statement.kind = tree.CONSTANT
    for block in uses.routine.blocks:
        for phi in block.phis:
            phi.inputs.update({at: literals.get(term, term) for at, term in phi.inputs.items()})
        if (ending := block.ending) and any(jump.arguments for jump in ending.jumps):
            ending.jumps = tuple(
                jump._replace(arguments=tuple(literals.get(at, at) for at in jump.arguments))
                if jump.arguments
                else jump
                for jump in ending.jumps
            )
            block.jumps = ending.jumps + block.jumps[len(ending.jumps) :]


def _read_ellipses(uses: Uses) -> None:
    """A slide's `x = ...` only writes x, and its `... = x` only reads x."""
    for statement in uses.statements:
        if _ELLIPSIS in statement.terms and not (statement.marks or statement.formula):
            statement.spelling = ()
            if statement.kind in _ASSIGNMENTS:
                statement.kind, statement.operator = tree.OPAQUE, _ELLIPSIS
                statement.inputs = tuple(at for at in statement.inputs if isinstance(at, str))
            if statement.kind in (tree.OPAQUE, tree.CALL, tree.RETURN):
                statement.results = tuple(at for at in statement.results if at != _ELLIPSIS)
                statement.inputs = tuple(at for at in statement.inputs if at != _ELLIPSIS)
    for _, line in uses.mentions([_ELLIPSIS]):
        raise uses.error("`...` cannot stand here: give it a name first, as in `t = ...`", line)


def _refuse_fields(uses: Uses, unknown: set[str], registers: Container[str]) -> None:
    """`n.addr` is a name that is written and read. `p.next`, beside `p`, is mostly just one."""
    unread = {str(name) for name in uses.written - uses.read - uses.declared}
    fields = {
        name: match[1]
        for name in unknown | unread
        if "." in name and name not in registers and (match := _FIELD.fullmatch(name))
        if uses.has(match[1])
    }
    for statement in uses.statements if fields else ():
        for result in statement.results:
            if fields.get(result) in statement.inputs:  # a version of it: `i.next = i + 1`
                del fields[result]
    for name, line in uses.mentions(fields):
        raise uses.error(
            f"{name} may be a field of {fields[name]}, or a variable of its own: write a field as"
            f" `{fields[name]}[OFFSET]`, or a variable as `{name.replace('.', '_')}`",
            line,
        )


def _read_operations(uses: Uses, unknown: set[str]) -> None:
    """`x = read` and `a = int[n]` are operations in some courses."""
    words = {name for name in unknown if _OPERATION.fullmatch(name) or is_type(name)}
    first: dict[str, Statement] = {}
    for statement in uses.statements if words else ():
        for place, term in enumerate(statement.inputs):
            if isinstance(term, str) and term in words:
                kinds = [tree.COPY] if _OPERATION.fullmatch(term) else []
                kinds += [tree.LOAD] * (term in ("new", "int", "float", "double", "bool", "char"))
                if place == 0 and statement.kind in kinds:
                    first.setdefault(term, statement)
                else:
                    words.remove(term)
    for word, statement in first.items():
        if word in words and _INPUT.fullmatch(word):
            _read_input(uses, word)
            cause = f"{word} is taken for an operation; if it is a variable, name it in a header"
            uses.routine.warnings.append((statement.line, cause))
        elif word in words:
            arguments = ", ".join(map(str, statement.inputs[1:]))
            raise uses.error(
                f"{word} may be an operation or a variable: write `{statement.results[0]} ="
                f" op {word}({arguments})`, or name it in a `func` header",
                statement,
            )


def _read_input(uses: Uses, word: str) -> None:
    for statement in uses.statements:
        if statement.inputs == (word,):
            statement.kind, statement.operator, statement.inputs = tree.OPAQUE, word, ()
            statement.marks, statement.spelling = statement.marks[:1], (0, f" = {word}")


def _refuse_misprints(uses: Uses, unknown: set[str]) -> None:
    """What comes of pasting from a book, or of typing in a word processor."""
    for name, line in uses.mentions({name for name in unknown if _NO_NAME.fullmatch(name)}):
        raise uses.error(f"nothing writes `{name}`; if it is a variable, name it in a header", line)
    twins = {_folded(str(name)): str(name) for name in sorted(uses.written - uses.read, key=str)}
    found = {name: twins[_folded(name)] for name in unknown if _folded(name) in twins}
    for name, line in uses.mentions(set(found)):
        if (twin := found.pop(name, None)) is None:
            continue
        cause = f"nothing writes {name} and nothing reads {twin}, but they are two variables"
        if unicodedata.normalize("NFKC", name) == unicodedata.normalize("NFKC", twin):
            raise uses.error(f"{cause}: spell them alike, or rename one", line)
        uses.routine.warnings.append((line, cause))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
