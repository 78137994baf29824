"""Reads a Bril program, from text or JSON, and holds it to the form of the language."""

import json
import re
import sys
from typing import Any

from kempe.bril.instruction import BrilInstruction, Json
from kempe.bril.operations import FORMS, SPECULATION, UNKNOWN
from kempe.bril.parser import MAX_TYPE_DEPTH, BrilFunction, parse_text
from kempe.formats.files import Path, display_name, read_text
from kempe.formats.nesting import check_json
from kempe.linear.routine import MAX_FILE_SIZE
from kempe.model.collector import paused_collector
from kempe.model.errors import InputError, brief

_JSON = re.compile(r"\s*[{\[]")
_STRING_OR_NO_BREAK_SPACE = re.compile(r'("(?:[^"\\]|\\.)*+"?)|\xa0')


def load_bril(path: Path) -> Json:
    """A file of Bril, text or JSON, in the JSON form that `bril2json` gives."""
    return parse_program(read_source(path), display_name(path))


def read_source(path: Path) -> str:
    return read_text(path, MAX_FILE_SIZE, "(?<!')#")


def is_json(text: str) -> bool:
    return bool(_JSON.match(text))


def parse_program(text: str, file: str | None) -> Json:
    with paused_collector():
        program = _from_json(text, file) if is_json(text) else parse_text(text, file)
    if not program["functions"]:
        raise InputError("the program has no function", file)
    names: set[str] = set()
    for function in program["functions"]:
        if function["name"] in names:
            raise InputError(f"@{brief(function['name'])} is defined twice", file, function.line)
        names.add(function["name"])
        parameters = [each["name"] for each in function.get("args", ())]
        if len(set(parameters)) < len(parameters):
            cause = f"two parameters of @{brief(function['name'])} have one name"
            raise InputError(cause, file, function.line)
        for each in function["instrs"]:
            if "op" in each and (problem := _misuse(each)):
                where = "" if each.line else f"in {brief(function['name'])}: "
                raise InputError(f"{where}`{brief(each)}`: {problem}", file, each.line)
    return program


def _misuse(instruction: Json) -> str | None:
    op = instruction["op"]
    form = FORMS.get(op, UNKNOWN)
    arguments, labels, functions = (
        len(instruction.get(at, ())) for at in ("args", "labels", "funcs")
    )
    if op in SPECULATION:
        return "speculation is not supported"
    if form is UNKNOWN:
        return f"{op} is unknown, and so is where it jumps" if labels else None
    for count, allowed, what in (
        (arguments, form.arguments, "argument"),
        (labels, [arguments if op == "phi" else form.labels], "label"),
        (functions, [form.functions], "function"),
    ):
        if count not in allowed:
            return f"{op} takes {' or '.join(map(str, allowed))} {what}{'s' * (allowed[-1] != 1)}"
    if form.has_result not in (None, "dest" in instruction):
        return f"{op} {'needs a' if form.has_result else 'has no'} result"
    return _wrong_literal(instruction["value"], instruction.get("type")) if op == "const" else None


def _wrong_literal(value: Any, kind: object) -> str | None:
    if isinstance(value, str):
        return None if len(value) == 1 else "a char is one character"
    if kind == "float" or (kind in (None, "any") and isinstance(value, float)):
        is_huge = isinstance(value, int) and abs(value) > sys.float_info.max
        return "that is no float" if is_huge or value != value else None
    return None if abs(value) < 1 << 64 else "that does not fit in 64 bits"


def _from_json(text: str, file: str | None) -> Json:
    check_json(text, file)
    if "\xa0" in text:
        text = _STRING_OR_NO_BREAK_SPACE.sub(lambda found: found[1] or " ", text)
    try:
        program = json.loads(text, object_hook=_without_nulls)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", file, error.lineno) from None

    def require(is_met: object, rule: str) -> None:
        if not is_met:
            raise InputError(f"this is not Bril's JSON: {rule}", file)

    require(_lists(program, "functions", dict), 'it needs a list of "functions"')
    program["functions"] = list(map(BrilFunction, program["functions"]))
    for function in program["functions"]:
        require(_is_name(function.get("name")), 'a function needs a printable "name"')
        name = brief(function["name"])
        function.setdefault("instrs", [])
        require(_lists(function, "instrs", dict), f'the "instrs" of {name} must be objects')
        parameters = function["args"] if _lists(function, "args", dict) else ()
        if any(map(_has_deep_type, (function, *parameters, *function["instrs"]))):
            raise InputError(f"in {name}: a type is nested more than {MAX_TYPE_DEPTH} deep", file)
        require(_has_right_type(function), f"the type of {name} is malformed")
        require(
            "args" not in function
            or (_lists(function, "args", dict) and all(map(_is_parameter, function["args"]))),
            f'each of the "args" of {name} needs a "name" and a "type"',
        )
        function["instrs"] = list(map(BrilInstruction, function["instrs"]))
        for number, each in enumerate(function["instrs"], 1):
            require(_is_instruction(each), f'item {number} of the "instrs" of {name} is malformed')
    return dict(program)


def _without_nulls(members: Json) -> Json:
    """Some front ends write null for a member that is not there."""
    return {key: value for key, value in members.items() if value is not None}


def _lists(owner: object, key: str, kind: type) -> bool:
    items = owner.get(key) if isinstance(owner, dict) else None
    return isinstance(items, list) and all(isinstance(each, kind) for each in items)


def _is_name(name: object) -> bool:
    return isinstance(name, str) and name.isprintable() and bool(name)


def _is_parameter(parameter: Json) -> bool:
    return _is_name(parameter.get("name")) and "type" in parameter and _has_right_type(parameter)


def _has_right_type(typed: Json) -> bool:
    return _is_name(_innermost_type(typed)[0])


def _has_deep_type(typed: Json) -> bool:
    return _innermost_type(typed)[1] > MAX_TYPE_DEPTH


def _innermost_type(typed: Json) -> tuple[object, int]:
    """With its level, counted from 1."""
    kind, level = typed.get("type", "any"), 1
    while isinstance(kind, dict) and len(kind) == 1 and _is_name(next(iter(kind))):
        (kind,) = kind.values()
        level += 1
    return kind, level


def _is_instruction(item: Json) -> bool:
    if "op" not in item:
        return _is_name(item.get("label"))
    return (
        _is_name(item["op"])
        and _is_name(item.get("dest", "none"))
        and _has_right_type(item)
        and all(
            key not in item or (_lists(item, key, str) and all(map(_is_name, item[key])))
            for key in ("args", "labels", "funcs")
        )
        and (item["op"] != "const" or isinstance(item.get("value"), int | float | str))
    )
