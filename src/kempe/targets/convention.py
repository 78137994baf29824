"""A calling convention: which registers carry arguments, and how a frame is made."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from kempe.model.errors import InputError, brief
from kempe.model.operand import register_names
from kempe.model.pickling import Pickled
from kempe.model.target import Target, checked_target
from kempe.targets.assembly import SYNTAXES
from kempe.targets.machines import MACHINES
from kempe.targets.signature import VARIADIC_RULES, Signature

_MAX_CACHED = 4096  # signatures, since a JIT may meet new ones for ever

Registers = Mapping[str, Iterable[str]]


class Convention(Pickled):
    """How functions on a target call each other. Immutable; `named` gives a ready-made one.

    A *type* is the name of one of the target's classes, whose first is the machine's word.
    `arguments` and `results` list the registers for each type, in the order in which they are
    taken. The stack grows down, and a narrow value lies at the lowest address of its word.
    """

    def __init__(
        self,
        target: Target,
        arguments: Registers,
        results: Registers,
        *,
        positional: bool = False,
        variadic: str = "same",
        shadow: int = 0,
        preserved: Iterable[str] = (),
        widths: Mapping[str, int] | None = None,
        stack_pointer: str = "sp",
        link: str | None = None,
        frame_pointer: str | None = None,
        frame_offset: int | None = None,
        align: int = 16,
        reach: tuple[int, int] = (-(1 << 31), (1 << 31) - 1),
        scratch: str | None = None,
        probe: int = 0,
        syntax: str | None = None,
        veneer: Iterable[str] = (),
    ) -> None:
        self.target = checked_target(target)
        self.arguments = self._table(arguments, "arguments")
        self.results = self._table(results, "results")
        self.positional = bool(positional)
        self.variadic = variadic
        self.shadow = shadow
        self.preserved = register_names(preserved, "preserved")
        self.widths = self._sizes({} if widths is None else widths)
        self.stack_pointer = stack_pointer
        self.link = link
        self.frame_pointer = frame_pointer
        self.frame_offset = frame_offset
        self.align = align
        self.reach = reach
        self.scratch = scratch
        self.probe = probe
        self.syntax = syntax
        self.veneer = register_names(veneer, "veneer")
        self._word_type, word = next(iter(target.classes.items()))
        self._word = word.size
        self._check_numbers()
        self._check_registers()
        self.clobbers = self._destroyed()
        widest = {
            register: each.size
            for each in sorted(target.classes.values(), key=lambda each: each.size)
            for register in each.registers
        }
        self._widths = {**widest, **self.widths}
        self._signatures: dict[object, Signature] = {}

    @classmethod
    def named(
        cls, name: str, *, frame_pointer: bool = False, reserved: Iterable[str] = ()
    ) -> "Convention":
        """That of C on "x86-64", "x86-64-windows", "aarch64" or "riscv64".

        The `reserved` registers are never allocated.
        """
        if not isinstance(name, str) or name not in MACHINES:
            known = ", ".join(MACHINES)
            raise InputError(f"there is no ready-made target {brief(repr(name))}; try {known}")
        return _ready_made(name, bool(frame_pointer), register_names(reserved, "reserved"))

    def replace(self, **changes: Any) -> "Convention":
        """A convention like this one, with other values for some of the arguments that made it."""
        given = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        del given["clobbers"]
        return Convention(**given | changes)

    def signature(
        self, arguments: Iterable[str], results: Iterable[str] = (), *, fixed: int | None = None
    ) -> Signature:
        """Places arguments and results of these types.

        For a call of a variadic function, `fixed` is the number of arguments before its `...`.
        """
        key = _types(arguments, "arguments"), _types(results, "results"), fixed
        if fixed is not None and (type(fixed) is not int or not 0 <= fixed <= len(key[0])):
            raise self._error(f"`fixed` must be from 0 to {len(key[0])}, not {fixed!r}")
        found = self._signatures.get(key)
        if found is None:
            if len(self._signatures) >= _MAX_CACHED:
                self._signatures.clear()
            found = self._signatures[key] = Signature(self, *key)
        return found

    if not TYPE_CHECKING:  # which would take this to allow any attribute

        def __setattr__(self, name: str, value: object) -> None:
            if hasattr(self, "_signatures"):
                raise AttributeError(f"a Convention never changes; use `replace` to set `{name}`")
            super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Convention for {self.target.name}>"

    def _units(self, registers: Iterable[str]) -> set[str]:
        return {unit for name in registers for unit in self.target.units.get(name, (name,))}

    def _unseen(self) -> list[str]:
        """What a call may destroy though no allocation shows it: in a veneer, or in a probe."""
        names = list(self.veneer)
        if self.probe:  # a frame takes the last scratch register that has no parameter
            saved = self._units(self.target.callee_saved)
            passed = self._units(at for each in self.arguments.values() for at in each)
            for name in reversed([*self.target.classes[self._word_type].registers]):
                if saved.isdisjoint(self._units([name])):
                    names.append(name)
                    if passed.isdisjoint(self._units([name])):
                        break
        return names

    def _table(self, given: Registers, what: str) -> Mapping[str, tuple[str, ...]]:
        if not isinstance(given, Mapping):
            raise self._error(f"`{what}` must map types to registers, not {given!r}")
        table = {key: register_names(names, what) for key, names in given.items()}
        for key, names in table.items():
            if key not in self.target.classes:
                raise self._error(f"`{what}` has the type {key!r}, which is no class of the target")
            for name in names:
                self.target._register(name)
        return MappingProxyType(table)

    def _sizes(self, given: Mapping[str, int]) -> Mapping[str, int]:
        if not isinstance(given, Mapping) or any(
            type(at) is not int or at < 1 for at in given.values()
        ):
            raise self._error(f"`widths` must map registers to bytes, not {given!r}")
        for name in given:
            self.target._register(name)
        return MappingProxyType(dict(given))

    def _check_numbers(self) -> None:
        if self.variadic not in VARIADIC_RULES:
            raise self._error(f"`variadic` must be one of {', '.join(VARIADIC_RULES)}")
        if self.syntax not in (None, *SYNTAXES):
            raise self._error(f"`syntax` must be None or one of {', '.join(SYNTAXES)}")
        if type(self.align) is not int or self.align < 1 or self.align & (self.align - 1):
            raise self._error(f"`align` must be a power of two, not {self.align!r}")
        for name, step in (("shadow", self._word), ("probe", self.align)):
            size = getattr(self, name)
            if type(size) is not int or size < 0 or size % step:
                raise self._error(f"`{name}` must be 0 or a multiple of {step}, not {size!r}")
        if self.frame_offset is not None and type(self.frame_offset) is not int:
            raise self._error(f"`frame_offset` must be a whole number, not {self.frame_offset!r}")
        is_pair = isinstance(self.reach, tuple) and list(map(type, self.reach)) == [int, int]
        if not is_pair or not self.reach[0] <= 0 <= self.reach[1]:
            raise self._error(f"`reach` must be the lowest and highest offset, not {self.reach!r}")

    def _check_registers(self) -> None:
        classes = self.target.classes.values()
        allocated = self._units(name for each in classes for name in each.registers)
        if not isinstance(self.stack_pointer, str):
            raise self._error(f"`stack_pointer` must name a register, not {self.stack_pointer!r}")
        for role in ("stack_pointer", "link", "frame_pointer", "scratch"):
            name = getattr(self, role)
            if name is not None and self._units(register_names([name], role)) & allocated:
                raise self._error(f"its {role} {name} must be in no class of the target")
        for name in (*self.preserved, *self.veneer):
            self.target._register(name)
        saved = self._units(self.target.callee_saved)
        for name in (name for names in self.results.values() for name in names):
            if self._units([name]) & saved:
                raise self._error(f"the result in {name} would be lost, as that is callee-saved")
        if self.variadic == "both" and not self.positional:
            raise self._error('the variadic rule "both" needs `positional`')
        if self.variadic == "counted" and not self.results.get(self._word_type):
            raise self._error('the variadic rule "counted" needs a register for a word\'s result')

    def _destroyed(self) -> tuple[str, ...]:
        """Few names, which cover every unit that a callee need not keep."""
        target = self.target
        pointers = filter(None, (self.stack_pointer, self.frame_pointer))
        kept = self._units((*target.callee_saved, *self.preserved, *pointers))
        covered, names = set(kept), []
        # A register that is half kept is named only if its other half has no name.
        for name in sorted(target.registers, key=lambda name: bool(self._units([name]) & kept)):
            if not self._units([name]) <= covered:
                covered |= self._units([name])
                names.append(name)
        return tuple(names)

    def _error(self, cause: str) -> InputError:
        return InputError(f"the convention for {self.target.name}: {cause}")


@lru_cache(maxsize=64)
def _ready_made(name: str, has_frame_pointer: bool, reserved: tuple[str, ...]) -> Convention:
    described, rules, pointer = MACHINES[name]()
    usual = Convention(Target(name, **described), **rules)
    if not (reserved or has_frame_pointer):
        return usual
    whole = usual.target
    for register in reserved:
        whole._register(register)
    taken = usual._units((*reserved, pointer) if has_frame_pointer else reserved)
    gone = [register for register in whole.registers if usual._units([register]) & taken]
    described["other_registers"] = dict.fromkeys([*whole.other_registers, *gone])
    described["classes"] = {
        kind: each._replace(registers=[at for at in each.registers if at not in gone])
        for kind, each in whole.classes.items()
    }
    return usual.replace(
        target=Target(name, **described),
        frame_pointer=pointer if has_frame_pointer else None,
        widths={at: usual._widths[at] for at in whole.callee_saved if at in gone},
    )


def _types(given: Iterable[str], what: str) -> tuple[str, ...]:
    if not isinstance(given, str | set | frozenset) and isinstance(given, Iterable):
        given = tuple(given)
        if all(isinstance(each, str) for each in given):
            return given
    raise InputError(f"`{what}` must be a list of the names of types, not {brief(repr(given))}")
