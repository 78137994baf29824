"""What the types and operations of xDSL's riscv dialects mean for registers."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

from xdsl.backend.register_allocatable import HasRegisterConstraints, RegisterAllocatableOperation
from xdsl.dialects import riscv, riscv_func
from xdsl.dialects.riscv import Registers
from xdsl.dialects.riscv.abstract_ops import (
    GetAnyRegisterOperation,
    LiOperation,
    RsRsOffIntegerOperation,
)
from xdsl.ir import Operation, SSAValue

import kempe
from kempe import Operand, Register, read, write

_INTEGERS = (*Registers.T, *Registers.A, *Registers.S)
_FLOATS = (*Registers.FT, *Registers.FA, *Registers.FS)
_RESERVED = (Registers.ZERO, Registers.RA, Registers.SP, Registers.GP, Registers.TP)
_SAVED = [each.register_name for each in (*Registers.S, *Registers.FS)]
_LOST = tuple(at.register_name for at in (*_INTEGERS, *_FLOATS) if at.register_name not in _SAVED)
_BARE_CALLS = (riscv.EcallOp, riscv.JalOp, riscv.JalrOp)  # they declare no arguments or results

TYPES: dict[Any, Any] = {each.register_name: each for each in (*_INTEGERS, *_FLOATS, *_RESERVED)}


class Names:
    """A function's target, and Kempe's key for each of its values and blocks.

    A register that the function uses behind the back of SSA is `reserved`: it is never allocated,
    and a value of its type is that register. Any other type only says where a value is written.
    """

    def __init__(self, func: riscv_func.FuncOp, xlen: int, flen: int) -> None:
        if xlen not in (4, 8) or flen not in (4, 8):
            raise kempe.InputError(f"xlen and flen must be 4 or 8 bytes, not {xlen} and {flen}")
        ops = [op for block in func.body.blocks for op in block.ops]
        for op in ops:
            if cause := _unsupported(op, xlen, flen, func):
                raise kempe.InputError(f"in {func.sym_name.data}: {op.name} {cause}")
        values: list[SSAValue] = [value for block in func.body.blocks for value in block.args]
        values += [value for op in ops for value in op.results]
        typed = {value: _fixed(value.type) for value in values}
        self.named = set(typed.values())
        self.calls = any(map(clobbers, ops))
        self.reserved = {each.register_name for each in _RESERVED}
        for op in ops:
            if isinstance(op, _BARE_CALLS):
                self.reserved |= self.named - {""}
            elif isinstance(op, RegisterAllocatableOperation):
                self.reserved.update(each.register_name for each in op.iter_excluded_registers())
                for made in () if clobbers(op) else op.results:
                    if typed[made] and (isinstance(op, GetAnyRegisterOperation) or not made.uses):
                        self.reserved.add(typed[made])
        for value, name in typed.items():
            if name in self.reserved and name in (*_LOST, "ra") and _lives_across_call(value):
                cause = f"a value in {name} lives across a call, but the function reserves {name}"
                raise kempe.InputError(f"in {func.sym_name.data}: {cause}; copy it with riscv.mv")
        # Where the function may move sp, s0 holds the address of the slots.
        self.base = "s0" if "sp" in self.named else "sp"
        self.target = _target(xlen, flen, frozenset({*self.reserved, self.base}))
        self.keys: dict[Any, Any] = {
            block: f"^{block.name_hint or 'bb'}.{at}" for at, block in enumerate(func.body.blocks)
        }
        self.classes = {}
        for number, (value, name) in enumerate(typed.items()):
            self.keys[value] = Register(name)
            if name not in self.reserved:
                self.keys[value] = (
                    f"%{value.name_hint}.{number}" if value.name_hint else f"%{number}"
                )
                self.classes[self.keys[value]] = value.type.name

    def free(self, values: Iterable[SSAValue]) -> list[str]:
        return [self.keys[value] for value in values if self.keys[value] in self.classes]

    def pinned(
        self, access: Callable[..., Operand], values: Sequence[SSAValue], by_convention: bool
    ) -> list[Operand]:
        types = [value.type for value in values]
        pairs = zip(values, places(types) if by_convention else map(_fixed, types), strict=True)
        return [
            access(self.keys[value], at=name if name and self.keys[value] in self.classes else None)
            for value, name in pairs
        ]

    def operands(self, op: Operation, inputs: Sequence[SSAValue]) -> list[Operand]:
        if isinstance(op, riscv_func.CallOp | riscv_func.ReturnOp):
            return self.pinned(read, inputs, True) + self.pinned(write, op.results, True)
        results = self.pinned(write, op.results, False)
        if isinstance(op, riscv.CustomAssemblyInstructionOp):
            return self.pinned(read, inputs, False) + results
        if isinstance(op, HasRegisterConstraints):
            for taken, result in op.get_register_constraints().inouts:
                tied = results[result.index]._replace(tied=list(inputs).index(taken))
                if len(self.free((taken, result))) == 2:
                    results[result.index] = tied
                else:
                    name = _fixed(taken.type if self.free([result]) else result.type)
                    raise kempe.InputError(f"{op.name} ties a value to {name}, which is reserved")
        return [read(self.keys[value]) for value in inputs] + results


def places(types: Iterable[Any]) -> list[str]:
    """The register of each argument or result: its type's, or else the calling convention's."""
    numbers = {riscv.IntRegisterType: count(), riscv.FloatRegisterType: count()}
    found = []
    for each in types:
        number = next(numbers[type(each)])
        if number >= len(Registers.A) and not _fixed(each):
            cause = f"only {len(Registers.A)} arguments of a kind go in registers"
            raise kempe.InputError(f"{cause}; name the registers of any more in their types")
        found.append(_fixed(each) or _fixed(each.a_register(number)))
    return found


def clobbers(op: Operation) -> tuple[str, ...]:
    return _LOST if isinstance(op, (riscv_func.CallOp, *_BARE_CALLS)) else ()


def is_constant(op: Operation) -> bool:
    return isinstance(op, LiOperation | riscv.LuiOp) and not _fixed(op.rd.type)


def _fixed(kind: Any) -> str:
    """Empty for an unallocated register, and for one of xDSL's infinite set."""
    name: str = kind.register_name
    return name if name in TYPES else ""


def _unsupported(op: Operation, xlen: int, flen: int, func: riscv_func.FuncOp) -> str | None:
    if op.regions:
        return "has a region; lower it to riscv_cf first"
    if isinstance(op, RsRsOffIntegerOperation | riscv.JOp):
        return "jumps within a block; use riscv_cf"
    if op.successors and (op.dialect_name() != "riscv_cf" or func.body.blocks[0] in op.successors):
        return "must be of riscv_cf, and not lead to the entry block"
    if xlen == 4 and op.dialect_name() == "rv64":
        return "needs xlen=8"
    if flen == 4 and (
        op.dialect_name() == "riscv_snitch" or {"d", "fld", "fsd"} & {*op.name.split(".")}
    ):
        return "needs flen=8"
    arguments = op.parent.args if op.parent and op is op.parent.first_op else ()
    for value in (*arguments, *op.results):
        if not isinstance(value.type, riscv.RISCVRegisterType):
            return f"has a value of type {value.type}, which is no register; lower it first"
    return None


def _lives_across_call(value: SSAValue) -> bool:
    """Walks back from the value's readers to its writer."""
    pending = [use.operation for use in value.uses]
    seen: set[Operation] = set()
    for op in pending:
        block: Any = op.parent
        sources = () if op.prev_op or block is value.owner else block.predecessors()
        earlier = {op.prev_op, *(each.last_op for each in sources)} - {None, value.owner} - seen
        seen |= earlier
        pending += earlier
    return any(isinstance(op, riscv_func.CallOp) for op in seen)


@lru_cache(maxsize=64)
def _target(xlen: int, flen: int, reserved: frozenset[str]) -> kempe.Target:
    classes = {
        types[0].name: kempe.RegisterClass(
            [each.register_name for each in types if each.register_name not in reserved], size
        )
        for types, size in ((_INTEGERS, xlen), (_FLOATS, flen))
    }
    others = sorted(reserved)
    return kempe.Target(f"rv{8 * xlen}", classes, callee_saved=_SAVED, other_registers=others)
