"""What may follow an operand or a jump's label, and how it is read and spelt."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Final, NamedTuple

from kempe.tac.syntax.names import quoted
from kempe.tac.syntax.slots import extent_of

if TYPE_CHECKING:
    from kempe.tac.syntax.tokens import Tokens

OPERAND_FLAGS: Final = (
    *("out", "inout", "early", "memory", "register", "undefined"),
    *("stack", "late", "anywhere", "swappable", "reference"),
)
ALLOCATED_FLAGS: Final = ("swapped", "volatile")  # only allocated text has them


class Marks(NamedTuple):
    """What follows an operand: `x:r0`, `x:(r0, r1)`, `x:@in+8`, `x{early, tied 1, part lo}`."""

    allowed: tuple[str, ...] | None = None
    flags: tuple[str, ...] = ()
    tied: int | None = None  # the place of an input, counting results and inputs from 0
    part: str | None = None
    register_class: str | None = None
    hint: str | None = None
    slot: str | None = None  # a fixed one

    def __str__(self) -> str:
        pin = "" if self.allowed is None else f":({listed(map(quoted, self.allowed))})"
        words = list(self.flags)
        if self.tied is not None:
            words.append(f"tied {self.tied}")
        for word, name in ("part", self.part), ("class", self.register_class), ("hint", self.hint):
            if name is not None:
                words.append(f"{word} {quoted(name)}")
        return (f":({self.slot})" if self.slot else pin) + braced(words)


UNMARKED: Final = Marks()


def read_marks(tokens: "Tokens") -> Marks:
    marks = _pin(tokens) if tokens.accept(":") else UNMARKED
    if tokens.accept("{"):
        marks = _mark(tokens, marks)
        while tokens.accept(","):
            marks = _mark(tokens, marks)
        tokens.expect("}")
    return marks


def _pin(tokens: "Tokens") -> Marks:
    is_bracketed = tokens.peek() == "("
    if tokens.peek(is_bracketed)[0] != "@":
        return Marks(
            tuple(tokens.bracketed(tokens.register) if is_bracketed else [tokens.register()])
        )
    names = tokens.bracketed(tokens.location) if is_bracketed else [tokens.location()]
    extent = extent_of(names[0])
    if len(names) > 1 or extent is None or extent[2]:
        raise tokens.error("fix an operand to one slot, as in `x:@in+8`, or write `x{stack}`")
    return Marks(slot=names[0])


def _mark(tokens: "Tokens", marks: Marks) -> Marks:
    word = tokens.choice((*OPERAND_FLAGS, *ALLOCATED_FLAGS, "tied", "part", "class", "hint"))
    if word == "hint":
        return marks._replace(hint=tokens.register())
    if word == "tied":
        return marks._replace(tied=tokens.integer())
    if word == "part":
        return marks._replace(part=tokens.word("a part"))
    if word == "class":
        return marks._replace(register_class=tokens.word("a class"))
    return marks if word in marks.flags else marks._replace(flags=(*marks.flags, word))


def clobber_words(registers: tuple[str, ...]) -> list[str]:
    return [f"clobbers({listed(map(quoted, registers))})"] if registers else []


def listed(words: Iterable[str]) -> str:
    return ", ".join(words)


def braced(words: list[str]) -> str:
    return f"{{{listed(words)}}}" if words else ""
