"""Turns a Bril program into functions whose payloads are its instructions.

`set x y` and `x = get` are copies to and from a value of its own, `^x`, which is x's shadow.
"""

from collections.abc import Hashable, Iterator

from kempe.bril.instruction import BrilInstruction, Json, Type, annotation, type_text, value_of
from kempe.bril.parser import BrilFunction
from kempe.bril.program import load_bril
from kempe.formats.files import Path, display_name
from kempe.linear.lowering import lowered
from kempe.linear.routine import Kind, Label, Routine, Step, fresh_names
from kempe.model.collector import paused_collector
from kempe.model.function import Function
from kempe.model.target import Target, target_or_default

_KINDS = {
    **dict.fromkeys(("id", "set", "get"), Kind.COPY),
    "const": Kind.CONSTANT,
    "undef": Kind.UNDEFINED,
    "phi": Kind.PHI,
    "nop": Kind.NOTHING,
    "jmp": Kind.JUMP,
    "br": Kind.BRANCH,
    "ret": Kind.RETURN,
}


def read_bril(path: Path, target: Target | None = None) -> list[Function]:
    """Reads the functions of Bril text or JSON, for `target` or else for 32 registers.

    A variable whose type names one of the target's classes, as `float` or `ptr` may, is in it.
    """
    return functions_of(load_bril(path), target, display_name(path))


def functions_of(program: Json, target: Target | None, file: str | None) -> list[Function]:
    machine = target_or_default(target)
    with paused_collector():
        return [_function(each, machine, file) for each in program["functions"]]


def _function(function: BrilFunction, target: Target, file: str | None) -> Function:
    routine = routine_of(function, file)
    outermost = {
        name: type_text(kind).partition("<")[0]
        for name, kind in variable_types(function, routine).items()
    }
    classes = {name: kind for name, kind in outermost.items() if kind in target.classes}
    return lowered(routine, target, classes=classes)


def routine_of(function: BrilFunction, file: str | None) -> Routine:
    routine = Routine(function["name"], _lines(function), file)
    routine.parameters = tuple(each["name"] for each in function.get("args", ()))
    routine.line = function.line
    return routine


def variable_types(function: Json, routine: Routine) -> dict[str, Type]:
    """Of the variables that are given one type only."""
    given = [(each["name"], each["type"]) for each in function.get("args", ())]
    for step in routine.steps():
        if "type" in step.payload:
            shadow = step.reads if step.payload["op"] == "get" else ()
            given += [(name, step.payload["type"]) for name in (*step.writes, *shadow)]
    types = dict(given)
    mixed = {name for name, kind in given if kind != types[name]}
    return {name: kind for name, kind in types.items() if name not in mixed}


def _lines(function: Json) -> Iterator[Label | Step]:
    # Text has no name with a `^`, but JSON may.
    names = [each["name"] for each in function.get("args", ())]
    names += [each.get("dest", "") for each in function["instrs"]]
    stems = {name.split("^", 2)[1] for name in names if name.startswith("^")}
    shadow = f"^{next(fresh_names('s', stems))}^" if stems else "^"
    for each in function["instrs"]:
        yield _step(each, shadow) if "op" in each else Label(each["label"], each.line)


def _step(instruction: BrilInstruction, shadow: str) -> Step:
    op, result = instruction["op"], instruction.get("dest")
    reads = tuple(instruction.get("args", ()))
    if op == "set":
        result, reads = shadow + reads[0], reads[1:]
    elif op == "get":
        reads = (shadow + instruction["dest"],)
    kind = _KINDS.get(op, Kind.OTHER)
    shape: Hashable = None
    if kind == Kind.CONSTANT:
        shape = repr(value_of(instruction))  # 1, 1.0 and true differ, as do 0.0 and -0.0
    elif kind == Kind.OTHER:
        shape = op, annotation(instruction), *instruction.get("funcs", ())
    labels = tuple(instruction.get("labels", ()))
    in_memory = len(reads) if op in ("call", "print") else 0
    return Step(kind, instruction, instruction.line, result, reads, labels, shape, in_memory)
