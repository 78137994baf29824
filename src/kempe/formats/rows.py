"""What the readers of ranges and of graphs share: numbers in words."""

import re

from kempe.model.errors import InputError

MAX_DIGITS = 100

_MINUS = "\N{MINUS SIGN}"
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def whole(word: str, what: str) -> int:
    """A whole number from 0, which a spreadsheet may have saved as `2.0` or `2.00`."""
    digits = word if word.isdecimal() else word.removesuffix(".0").removesuffix(".00")
    if not digits.isdecimal() or len(digits) > MAX_DIGITS:
        raise _refusal(word, what, "a whole number from 0")
    return int(digits)


def is_number(word: str) -> bool:
    return len(word) <= MAX_DIGITS and bool(_DECIMAL.fullmatch(word.replace(_MINUS, "-")))


def number(word: str, what: str) -> float:
    """An integer, kept exact, or a decimal."""
    if not is_number(word):
        raise _refusal(word, what, "a number")
    word = word.replace(_MINUS, "-")
    return int(word) if word.lstrip("+-").isdecimal() else float(word)


def _refusal(word: str, what: str, wanted: str) -> InputError:
    limit = f", of at most {MAX_DIGITS} characters" * (len(word) > MAX_DIGITS)
    return InputError(f"{what} must be {wanted}{limit}, not {shortened(word)}")


def shortened(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "...")
