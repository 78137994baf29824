"""Operands that may be in memory, and have to be, since none of their registers is free.

A temporary for one would be filled from slot to slot, which takes a register. An operand that is
bound to a slot uses its value's own.
"""

from kempe.allocators.shared.lowering.needs import Need
from kempe.allocators.shared.lowering.obstacles import Obstacles
from kempe.allocators.shared.lowering.operand_solver import OperandSolver
from kempe.model.code import (
    ANYWHERE,
    COPY,
    EARLY,
    IN_SLOT,
    LATE,
    MEMORY,
    ONE_MEMORY,
    READ,
    WRITE,
    Code,
    twin_of,
)
from kempe.model.rewrite import operands_of


def with_forced_slots(source: Code) -> Code | None:
    """A twin in which they are bound to slots, if there are any."""
    twin = twin_of(source)
    twin.operand_flags = flags = source.operand_flags[:]
    twin.allowed, twin.tied = dict(source.allowed), dict(source.tied)
    twin.operand_kinds |= IN_SLOT
    blocked, has_any = Obstacles(source).blocked, False
    for instruction in range(source.instruction_count):
        kind = source.instruction_flags[instruction]
        needs = [
            need
            for need in OperandSolver(source, blocked, instruction, False).needs
            if need.flags & (MEMORY | IN_SLOT | ANYWHERE) == MEMORY and len(need.choices) == 1
        ]
        if not needs or kind & COPY or (kind & ONE_MEMORY and len(needs) > 1):
            continue
        twin.tied.update(_in_place(source, needs))
        forced = {operand for need in needs for operand in (need.operand, need.partner)}
        has_any = True
        for operand in operands_of(source, instruction):
            if operand in forced:
                flags[operand] |= IN_SLOT
                twin.allowed.pop(operand, None)
            elif kind & ONE_MEMORY:
                flags[operand] &= ~MEMORY
    return twin if has_any else None


def _in_place(source: Code, needs: list[Need]) -> dict[int, int]:
    """Ties each result to an input of the same value, so that the two share its slot."""
    access = READ | WRITE | EARLY | LATE
    reads = {need.reads: need.operand for need in needs if need.flags & access == READ}
    return {
        need.operand: reads[value]
        for need in needs
        if need.flags & access == WRITE and (value := source.operand_value[need.operand]) in reads
    }
