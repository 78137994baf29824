"""Reads ILOC text: one operation to a line, after any labels."""

import re
from dataclasses import dataclass, field
from functools import cache

from kempe.formats.files import lines_of
from kempe.iloc.operations import FORMS, ROLES, WORD, Operation, Term, wrapped
from kempe.linear.routine import Label
from kempe.model.errors import InputError, brief

_NUMBER = r"[-+]?[0-9]{1,18}"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_LABEL = r"[A-Za-z0-9_.]+"
_PIECES = {
    **dict.fromkeys("rwk", f"({_NAME})"),
    "c": f"({_NUMBER}|@{_NAME})",
    "l": f"({_LABEL})",
    ",": ",",
    ">": "(?:[-=]>|[\N{RIGHTWARDS DOUBLE ARROW}\N{RIGHTWARDS ARROW}])",
}
_EXAMPLES = {"r": "r{}", "w": "r{}", "k": "cc{}", "c": "4", "l": "L{}"}
_OPCODES = {opcode.lower(): opcode for opcode in FORMS}
_REFUSED = {
    "jump": "a jump to a register is not supported, since allocation moves the code",
    "tbl": "a jump to a register is not supported, since allocation moves the code",
    "[": "operations that share a cycle are not supported; allocate before scheduling",
}
_LABELLED = re.compile(rf"\s*({_LABEL})\s*:")
_OPCODE = re.compile(r"\s*(\w+|\S)")
_NUMBERED = re.compile(r"[rR]([0-9]+)")
_INPUT = re.compile(r"\s*SIM\s+INPUT\b:?(.*)", re.IGNORECASE)
_OUTPUT = re.compile(r"\s*OUTPUT\s*:")
_ARRIVALS = re.compile(r"\s*LIVE\s+IN\s*:(.*)")
_ARRIVAL = re.compile(rf"\s*({_NAME})\s+(?:in\s+({_NAME})|at\s+([0-9]{{1,10}}))\s*")


@dataclass(frozen=True)
class Data:
    """Numbers of `size` bytes each, which are in memory from `address` before the program runs."""

    address: int
    numbers: tuple[int, ...]
    size: int = WORD


@dataclass
class Program:
    file: str | None
    lines: list[Label | Operation] = field(default_factory=list)
    heading: list[str] = field(default_factory=list)  # the lines that an allocation starts with
    data: list[Data] = field(default_factory=list)  # of `dis` and `dcs`
    input: list[Data] = field(default_factory=list)  # of the comment SIM INPUT
    # Of the comment LIVE IN: the register or the address in which each register arrives.
    arrivals: dict[str, Term] = field(default_factory=dict)

    @property
    def operations(self) -> list[Operation]:
        return [each for each in self.lines if isinstance(each, Operation)]


def parse_program(text: str, file: str | None) -> Program:
    program = Program(file)
    for number, line in enumerate(lines_of(text), 1):
        code, slashes, comment = line.partition("//")
        try:
            if code.strip():
                _add_code(program, code, number)
            elif slashes:
                _add_comment(program, comment)
        except InputError as error:
            raise InputError(error.cause, file, number) from None
    if not program.operations:
        raise InputError("the program has no operation", file)
    return program


def _add_comment(program: Program, comment: str) -> None:
    """A comment that only looks like one of those with a meaning is just a comment."""
    if found := _ARRIVALS.match(comment):
        places = list(map(_ARRIVAL.fullmatch, found[1].split(",")))
        if all(places):
            for name, register, address in (each.groups() for each in places if each):
                program.arrivals[name] = _register(register) if register else int(address)
            return
    if found := _INPUT.match(comment):
        for option, listed in re.findall(rf"-([ic])((?:\s+{_NUMBER}\b)+)", found[1]):
            address, *numbers = map(int, listed.split())
            program.input.append(Data(address, tuple(numbers), WORD if option == "i" else 1))
    if found or _OUTPUT.match(comment) or not program.lines:
        program.heading.append(f"//{comment}".rstrip())


def _add_code(program: Program, code: str, line: int) -> None:
    start = 0
    while label := _LABELLED.match(code, start):
        program.lines.append(Label(label[1], line))
        start = label.end()
    if not (word := _OPCODE.match(code, start)):
        return
    name, rest = word[1].lower(), code[word.end() :].strip().removesuffix(";").rstrip()
    if name in ("dis", "dcs"):
        program.data.append(_data(name, rest.split()))
        program.heading.append(" ".join([name, *rest.split()]))
        return
    if name not in _OPCODES:
        raise InputError(_REFUSED.get(name, f"`{brief(word[1])}` is no operation of ILOC"))
    opcode = _OPCODES[name]
    if not (found := _pattern(FORMS[opcode]).fullmatch(rest)):
        terms = (_EXAMPLES[role].format(at) for at, role in enumerate(ROLES[opcode], 1))
        cause = f"`{brief(code[start:])}` must have the form `{Operation(opcode, *terms)}`"
        raise InputError(cause)
    program.lines.append(Operation(opcode, *map(_term, ROLES[opcode], found.groups()), line=line))


@cache
def _pattern(form: str) -> re.Pattern[str]:
    """Either arrow will do, and one with nothing before or after it may be left out."""
    pieces = [_PIECES[each] for each in form if each in _PIECES]
    if not form or form[0] in "-=":
        pieces[:1] = [_PIECES[">"] + "?"]
    return re.compile(r"\s*".join(pieces))


def _term(role: str, word: str) -> Term:
    if role == "c" and not word.startswith("@"):
        return wrapped(int(word))
    return _register(word) if role in "rw" else word


def _register(word: str) -> str:
    """r01 is r1."""
    found = _NUMBERED.fullmatch(word)
    return f"r{found[1].lstrip('0') or 0}" if found else word


def _data(name: str, words: list[str]) -> Data:
    numbers = words if name == "dis" else words[:1]
    if len(words) < 2 or not all(re.fullmatch(_NUMBER, each) for each in numbers):
        what = "integers" if name == "dis" else "characters"
        raise InputError(f"{name} takes an address, and then {what}")
    if name == "dis":
        return Data(int(words[0]), tuple(map(int, words[1:])))
    return Data(int(words[0]), tuple(ord(each[0]) for each in words[1:]), 1)
