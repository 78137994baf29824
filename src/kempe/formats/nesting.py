"""Bounds on JSON and TOML, which are tested before Python's parsers see the text.

Those recurse at each bracket and refuse a long number, and name no line for either.
"""

import re

from kempe.model.errors import InputError

MAX_JSON_DEPTH = 200
MAX_TOML_DEPTH = 16  # of brackets, and of one dotted key; a target needs 4
MAX_DIGITS = 400

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
# Only brackets and long numbers end a match. In Python 3.11.2, `*+` in place of the bounded repeat
# would keep the digits of a number that failed.
_JSON = re.compile(
    rf'(?:[^]["{{}}0-9]++|{_STRING}|[0-9]{{1,{MAX_DIGITS}}}+(?![0-9])){{0,1000}}'
    rf"(?P<sign>[][{{}}]|[0-9]{{{MAX_DIGITS + 1}}})?"
)
_TOML = re.compile(
    r'#.*|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?"
    rf"|{_STRING}|(?P<sign>[][{{}}.,=\n]|[0-9]\w{{{MAX_DIGITS}}})|[^\W\d]\w*+|\d\w*+"
)


def check_json(text: str, file: str | None) -> None:
    _check(_JSON, MAX_JSON_DEPTH, text, file)


def check_toml(text: str, file: str | None) -> None:
    _check(_TOML, MAX_TOML_DEPTH, text, file)


def _check(signs: re.Pattern[str], limit: int, text: str, file: str | None) -> None:
    depth = dots = 0
    for found in signs.finditer(text):
        if not (sign := found["sign"]):
            continue
        depth += (sign in "[{") - (sign in "]}")
        dots = dots + 1 if sign == "." else 0
        if depth > limit:
            cause = f"brackets are nested more than {limit} deep"
        elif dots == limit:
            cause = f"a key has more than {limit} parts"
        elif sign[0].isdecimal():
            cause = f"a number has more than {MAX_DIGITS} digits"
        else:
            continue
        raise InputError(cause, file, text.count("\n", 0, found.start("sign")) + 1)
