"""Targets as TOML files."""

import json
import os
import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from kempe.formats.files import Path, display_name, plain_text, read_text
from kempe.formats.nesting import check_toml
from kempe.model.errors import InputError
from kempe.model.target import Costs, RegisterClass, Target, checked_target

FORMAT = 1
MAX_FILE_SIZE = 1 << 24

_MAX_SOUGHT = 100  # characters of a key; a longer one's error gets the line of its table
# Each comes after those that it needs.
_KEYS = (
    "format",
    "name",
    "classes",
    "other_registers",
    "units",
    "callee_saved",
    "parts",
    "costs",
    "moves",
)
_CLASS_KEYS = ("registers", "size", "align", "spill", "costs")
_NO_BREAK_SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"


def read_target(path: Path) -> Target:
    """Reads a target from a TOML file."""
    return parse_target(read_text(path, MAX_FILE_SIZE, "#"), file=display_name(path))


def parse_target(text: str, *, file: str | None = None) -> Target:
    """Reads a target from the text of a TOML file. Messages name `file`."""
    text = plain_text(text).translate(dict.fromkeys(map(ord, _NO_BREAK_SPACES), " "))
    if len(text) > MAX_FILE_SIZE:
        raise InputError(f"the text has more than {MAX_FILE_SIZE:,} characters", file)
    document = _parsed(text, file)
    name = os.path.splitext(os.path.basename(file or "target"))[0]
    try:
        return _target(document, name)
    except InputError as error:
        keys = _keys_at_fault(document, name, error.cause)
        raise InputError(error.cause, file, _line_of(keys, text)) from None


def format_target(target: Target) -> str:
    """The text of a file that `read_target` and `parse_target` read back."""
    checked_target(target)
    lines = [f"format = {FORMAT}", f"name = {_string(target.name)}"]
    for key in ("callee_saved", "other_registers"):
        if getattr(target, key):
            lines.append(f"{key} = {_array(getattr(target, key))}")
    for name, each in target.classes.items():
        lines += ["", f"[classes.{_key(name)}]", f"registers = {_array(each.registers)}"]
        lines += [f"size = {each.size}", f"align = {each.align}"]
        if each.spill is not True:
            lines.append(f"spill = {'false' if each.spill is False else _string(each.spill)}")
        if each.costs:
            own = ", ".join(f"{key} = {cost!r}" for key, cost in each.costs.items())
            lines.append(f"costs = {{ {own} }}")
    lines += _table("units", {name: _array(units) for name, units in target.units.items()})
    for name, parts in target.parts.items():
        lines += ["", f"[parts.{_key(name)}]"]
        lines += [f"{_key(whole)} = {_string(part)}" for whole, part in parts.items()]
    defaults = Costs()._asdict().items()
    costs = {name: repr(cost) for name, cost in target.costs._asdict().items() - defaults}
    lines += _table("costs", dict(sorted(costs.items())))
    if target.moves is not None:
        lines += ["", "[moves]"]
        lines += [f"{_key(name)} = {_array(each)}" for name, each in target.moves.items()]
    return "\n".join(lines) + "\n"


def _parsed(text: str, file: str | None) -> dict[str, Any]:
    check_toml(text, file)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        where = re.fullmatch(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)", str(error))
        line = where and int(where[2] or text.rstrip().count("\n") + 1)
        raise InputError(f"not valid TOML: {where[1] if where else error}", file, line) from None


def _keys_at_fault(document: dict[str, Any], name: str, cause: str) -> Iterator[str]:
    """Cuts each table to the fewest first entries that give the error. The last is at fault."""

    def fails_with(table: dict[str, Any], entries: list[tuple[str, Any]], count: int) -> bool:
        table.clear()
        table.update(entries[:count])
        try:
            _target(document, name)
        except InputError as error:
            return error.cause == cause
        return False

    rank = {key: at for at, key in enumerate(_KEYS + _CLASS_KEYS)}
    table: object = document
    while isinstance(table, dict):
        entries = sorted(table.items(), key=lambda entry: rank.get(entry[0], len(rank)))
        count = bisect_left(range(len(entries)), True, key=partial(fails_with, table, entries))
        if count == 0:
            return
        fails_with(table, entries, count)
        key, table = entries[count - 1]
        yield key
        if key == "moves" and cause.startswith("class "):  # a move is missing, and has no line
            return


def _line_of(keys: Iterable[str], text: str) -> int:
    """tomllib keeps no places, so each key is sought from the line of the key that holds it."""
    rows, line = text.split("\n"), 0
    for key in keys:
        word = rf"""(?<![-\w]){re.escape(key[:_MAX_SOUGHT])}["']?\s*"""
        written = re.compile(rf"[^#]*{word}[=.]|\s*\[[^#]*{word}\]")  # before a value; in a header
        line = next((at for at in range(line, len(rows)) if written.match(rows[at])), line)
    return line + 1


def _target(document: dict[str, Any], default_name: str) -> Target:
    if "format" not in document:
        raise InputError(f"a target file starts with `format = {FORMAT}`")
    if type(document["format"]) is not int or document["format"] != FORMAT:
        raise InputError(f"this Kempe reads format {FORMAT}, not {document['format']!r}")
    _checked_table(document, "a target", _KEYS)
    name = document.get("name", default_name)
    if not isinstance(name, str):
        raise InputError(f"the name must be a string, not {name!r}")
    classes, units, parts, moves = (
        _checked_table(document.get(key, {}), key) for key in ("classes", "units", "parts", "moves")
    )
    for key, given in moves.items():
        _checked_list(given, f"the moves from {key}")
    return Target(
        name,
        {key: _register_class(key, given) for key, given in classes.items()},
        units={key: _checked_list(given, f"the units of {key}") for key, given in units.items()},
        parts={key: _checked_table(given, f"part {key}") for key, given in parts.items()},
        callee_saved=_checked_list(document.get("callee_saved", []), "callee_saved"),
        other_registers=_checked_list(document.get("other_registers", []), "other_registers"),
        costs=Costs(**_checked_table(document.get("costs", {}), "costs", Costs._fields)),
        moves=moves if "moves" in document else None,
    )


def _register_class(name: str, given: object) -> RegisterClass:
    if isinstance(given, list):
        return RegisterClass(given)
    table = _checked_table(given, f"class {name}", _CLASS_KEYS)
    registers = _checked_list(table.get("registers", []), f"the registers of class {name}")
    return RegisterClass(**{**table, "registers": registers})


def _checked_table(given: object, what: str, keys: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f"{what} must be a table, not {given!r}")
    for key in given:
        if keys and key not in keys:
            raise InputError(f"{what} has no key {key!r}; its keys are {', '.join(keys)}")
    return given


def _checked_list(given: object, what: str) -> list[str]:
    if not isinstance(given, list):
        raise InputError(f"{what} must be a list of names, not {given!r}")
    return given


def _table(name: str, entries: Mapping[str, str]) -> list[str]:
    rows = [f"{_key(key)} = {value}" for key, value in entries.items()]
    return ["", f"[{name}]", *rows] if rows else []


def _array(names: Iterable[str]) -> str:
    return f"[{', '.join(map(_string, names))}]"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _string(name)


def _string(text: str) -> str:
    """JSON's strings are TOML's. What TOML or the reader would not keep as it is gets an escape."""
    quoted = json.dumps(str(text), ensure_ascii=False)
    return re.sub(f"[\x7f{_NO_BREAK_SPACES}]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
