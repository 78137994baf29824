"""An answer as JSON: Kempe's own, `{"B1": {"in": [...]}}` or `{"in": {"B1": [...]}}`."""

import json
from collections.abc import Iterator
from typing import Any

from kempe.analysis.answers.claims import Claim
from kempe.formats.nesting import check_json
from kempe.formats.rows import shortened
from kempe.formats.set_names import checked_place, kind_of
from kempe.model.errors import InputError

_NO_SETS = ("text", "number", "next_use")  # of a statement


def json_claims(text: str) -> list[Claim]:
    check_json(text, None)
    try:
        given = json.loads(text.replace("\N{NO-BREAK SPACE}", " "))
    except json.JSONDecodeError as error:
        raise InputError(f"the answer is not valid JSON: {error.msg}", None, error.lineno) from None
    claims = []
    for function in _objects(given.get("functions", [given]), "functions"):
        name = str(function["name"]) if "name" in function and "blocks" in function else None
        (blocks,) = _objects([function.get("blocks", function)], "blocks")
        claims += [Claim(name, *each, None) for each in _sets(blocks)]
    return claims


def _sets(blocks: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    for outer, inner in zip(blocks, _objects(list(blocks.values()), "each block"), strict=True):
        for key, value in inner.items():
            if key == "statements":
                for number, statement in enumerate(_objects(value, key), 1):
                    sets = (pair for pair in statement.items() if pair[0] not in _NO_SETS)
                    yield from (_set(f"{outer}:{number}", *pair) for pair in sets)
            elif kind_of(outer) and not kind_of(key):
                yield _set(key, outer, value)
            else:
                yield _set(outer, key, value)


def _set(place: str, name: str, members: object) -> tuple[str, str, str]:
    if not kind_of(name):
        raise InputError(f"{shortened(name)} is the name of no set, as `in` and `out` are")
    if isinstance(members, list) and all(type(each) in (str, int) for each in members):
        members = "{" + ", ".join(map(str, members)) + "}"
    if not isinstance(members, str):
        raise InputError(f"the set {name} of {shortened(place)} must be a list of names")
    return checked_place(place), kind_of(name), members


def _objects(given: object, what: str) -> list[dict[str, Any]]:
    if not isinstance(given, list) or not all(isinstance(each, dict) for each in given):
        raise InputError(f"in the answer, {what} must be as in the JSON that Kempe writes")
    return given
