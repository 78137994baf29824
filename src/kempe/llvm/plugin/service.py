"""Answers the plugin: allocates each function, checks the result, and scripts it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from kempe.llvm.plugin.frames import framed_blocks
from kempe.llvm.plugin.lowering import Lowered
from kempe.llvm.plugin.message import MachineFunction, strings_of
from kempe.llvm.plugin.registers import Setting
from kempe.llvm.plugin.rewrites import rewrites_for
from kempe.llvm.plugin.script import script_for
from kempe.llvm.plugin.units import RegisterTable
from kempe.model.errors import InputError, KempeError, brief

if TYPE_CHECKING:
    from kempe.model.allocation import Allocation
    from kempe.model.function import Function

REGISTERS, FUNCTION, FAULT, FRAMES = range(4)

_UNSUPPORTED_TARGETS = {
    "amdgcn": "AMDGPU is not supported: its scalar registers are spilled to lanes of its vectors"
}
_UNSUPPORTED_CLASSES = {
    "tile": "AMX is not supported: LLVM configures its tiles from the state of its own allocator"
}


class Service:
    """`allocate` is given a function and the file that is compiled, and checks what it returns."""

    def __init__(self, allocate: "Callable[[Function, str], Allocation]") -> None:
        self._allocate = allocate
        self._tables: dict[str, RegisterTable] = {}
        self._settings: dict[tuple[str, bytes], Setting] = {}

    def answer(self, kind: int, numbers: bytes, text: bytes) -> list[int]:
        """Empty, if the question needs none."""
        try:
            return self._answer(kind, numbers, text)
        except (LookupError, ValueError, TypeError, ArithmeticError, AssertionError) as error:
            name = " ".join(strings_of(text)[1:2]) if kind == FUNCTION else ""
            what = f"the function {brief(name)}" if name else "the target or a frame"
            cause = f"{type(error).__name__}: {brief(error)}"
            raise KempeError(f"cannot make sense of what LLVM says of {what} ({cause})") from error

    def _answer(self, kind: int, numbers: bytes, text: bytes) -> list[int]:
        if kind == FAULT:
            raise KempeError(strings_of(text)[0])
        if kind == FRAMES:
            return framed_blocks(numbers)
        if kind == REGISTERS:
            table = RegisterTable(numbers, text)
            self._tables.setdefault(table.target, table)
            return []
        source = MachineFunction(numbers, text)
        lowered = Lowered(source, self._setting(source).view(source.named_registers))
        if rewrites := rewrites_for(lowered, self._tables[source.target.lower()]):
            return rewrites
        allocation = self._allocate(lowered.function, source.module_file)
        return script_for(lowered, allocation._assignment)

    def _setting(self, source: MachineFunction) -> Setting:
        key = source.target.lower(), source.setting
        if key not in self._settings:
            setting = Setting(self._tables[key[0]], source.setting)
            if cause := _refusal(setting):
                raise InputError(f"in {source.name}: {cause}", source.module_file)
            self._settings[key] = setting
        return self._settings[key]


def _refusal(setting: Setting) -> str:
    names = setting.table.class_names
    if setting.table.target in _UNSUPPORTED_TARGETS:
        return _UNSUPPORTED_TARGETS[setting.table.target]
    for each in setting.empty:
        return f"every register of the class {names[each.number]} is reserved"
    for each in setting.classes:
        for prefix, cause in _UNSUPPORTED_CLASSES.items():
            if each.is_used and names[each.number].startswith(prefix):
                return cause
    return ""
