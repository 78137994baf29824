"""Replaces an instruction's constraints by copies to and from temporaries and fixed registers.

b:r0 = mul a (tied), c:{r1, r2}      t = copy c      # t's class is {r1, r2}
                                     r0 = copy a
                                     r0 = mul r0, t
                                     b = copy r0
"""

# kempe: compiled

from typing import Final

from kempe.allocators.shared.lowering.needs import (
    IN_MEMORY,
    Need,
    common_registers,
    in_classes,
    needs_of,
    same_registers,
)
from kempe.allocators.shared.lowering.plain import Plain, slot_end
from kempe.model.arrays import append, filled, i64, vec
from kempe.model.code import (
    ANYWHERE,
    EARLY,
    IN_SLOT,
    LATE,
    MEMORY,
    ONE_MEMORY,
    READ,
    SPECIAL,
    WRITE,
    Code,
    physical,
)
from kempe.model.machine import NONE

_FEW: Final = 8


class _PlainOperand:
    """One plain operand, and the source's operands that it stands for."""

    def __init__(self, source: Code, need: Need) -> None:
        self.operand = need.operand
        self.others = vec[i64]() if need.partner == NONE else filled(1, need.partner)
        self.flags = need.flags
        self.registers = need.choices
        self.reads: Final = need.reads
        self.writes = source.operand_value[need.operand] if need.flags & WRITE else i64(NONE)
        self.value: i64 = NONE


def lower_constraints(
    plain: Plain, instruction: i64, position: i64, pins: vec[i64] | None
) -> vec[i64]:
    """Adds the step and the copies before it. Returns those due after it, as (target, source).

    `pins`, a location for each operand, leaves the allocator no choice.
    """
    source = plain.source
    operands = _choose(plain, instruction, pins)
    loads = _store_fixed_slots(plain, instruction, position) if source.operand_slot else vec[i64]()
    # Registers are filled last and emptied first, so that they are blocked the shortest time.
    for lowered in operands:
        if lowered.reads != NONE and lowered.value >= 0 and lowered.value != lowered.reads:
            plain.add_copy(lowered.value, lowered.reads, position)
    for lowered in operands:
        if lowered.reads != NONE and lowered.value < 0:
            plain.add_copy(lowered.value, lowered.reads, position)
    flags = source.instruction_flags[instruction]
    step = plain.add_step(instruction, flags, source.instruction_clobbers[instruction], position)
    for operand in range(source.operand_start[instruction], source.operand_start[instruction + 1]):
        value = source.operand_value[operand]
        if value < 0 and source.operand_flags[operand] & (READ | WRITE):
            plain.stand_in[operand] = plain.code.add_operand(
                value, source.operand_flags[operand], 0
            )
    for lowered in operands:
        stand_in = plain.code.add_operand(lowered.value, lowered.flags, 0)
        plain.stand_in[lowered.operand] = stand_in
        for operand in lowered.others:
            plain.stand_in[operand] = stand_in
        if lowered.value >= source.value_count and lowered.reads != NONE and lowered.writes != NONE:
            plain.tied_input[lowered.value] = (step, lowered.reads)
    after = vec[i64]()
    for lowered in operands:
        if lowered.writes != NONE and lowered.value < 0:
            after = append(append(after, lowered.writes), lowered.value)
    for lowered in operands:
        if lowered.writes != NONE and lowered.value >= 0 and lowered.value != lowered.writes:
            after = append(append(after, lowered.writes), lowered.value)
    for end in loads:
        after = append(after, end)
    return after


def is_stored_apart(source: Code, operand: i64) -> bool:
    """Whether the operand is in a fixed slot that is not its value's own."""
    slots = source.operand_slot
    return bool(slots) and operand in slots and not source.fixed_slots[slots[operand]].is_own


def _store_fixed_slots(plain: Plain, instruction: i64, position: i64) -> vec[i64]:
    """Returns the loads that are due after the step, as (target, source)."""
    source = plain.source
    loads = vec[i64]()
    for operand in range(source.operand_start[instruction], source.operand_start[instruction + 1]):
        if is_stored_apart(source, operand):
            value, slot = source.operand_value[operand], slot_end(source.operand_slot[operand])
            if source.operand_flags[operand] & READ:
                plain.add_copy(slot, value, position)
            if source.operand_flags[operand] & WRITE:
                loads = append(append(loads, value), slot)
    return loads


def _choose(plain: Plain, instruction: i64, pins: vec[i64] | None) -> list[_PlainOperand]:
    source = plain.source
    first = source.operand_start[instruction]
    needs = needs_of(source, instruction)
    if pins is None and not source.operand_kinds & SPECIAL and _are_unrelated(needs):
        return _each_alone(plain, needs)
    operands: list[_PlainOperand] = []
    readers: dict[int, list[_PlainOperand]] = {}
    one_memory = source.instruction_flags[instruction] & ONE_MEMORY != 0
    exact = pins is not None
    # Each kind may join those before it: writes, reads, and reads that may be anywhere.
    for kind in WRITE, 0, ANYWHERE:
        for need in needs:
            if need.flags & (WRITE | ANYWHERE) != kind or is_stored_apart(source, need.operand):
                continue
            lowered = _PlainOperand(source, need)
            if pins is not None and pins[need.operand - first] != IN_MEMORY:
                lowered.registers = filled(1, pins[need.operand - first])
                lowered.flags &= ~MEMORY
            hosts = readers.get(lowered.reads, [])
            if kind == WRITE or not (
                _join_special(hosts, lowered, one_memory)
                or _join(hosts, lowered, one_memory, exact)
            ):
                operands.append(lowered)
                readers.setdefault(lowered.reads, []).append(lowered)
    written = _written(source, instruction) if source.operand_kinds & SPECIAL else set[int]()
    for lowered in operands:
        alone = _may_name_value(lowered, readers, written)
        lowered.value = _plain_value(plain, lowered, alone, exact)
    return operands


def _are_unrelated(needs: list[Need]) -> bool:
    """Whether they are few, none is early, and no two read one value, as in most instructions."""
    if len(needs) > _FEW:
        return False
    for later in range(len(needs)):
        need = needs[later]
        if need.flags & EARLY:
            return False
        for earlier in range(later):
            if need.reads != NONE and needs[earlier].reads == need.reads:
                return False
    return True


def _each_alone(plain: Plain, needs: list[Need]) -> list[_PlainOperand]:
    """What `_choose` comes to when nothing can be joined."""
    operands: list[_PlainOperand] = []
    for writes in range(1, -1, -1):
        for need in needs:
            if (need.flags & WRITE != 0) == (writes == 1):
                lowered = _PlainOperand(plain.source, need)
                alone = not (writes and need.flags & READ) or lowered.reads == lowered.writes
                lowered.value = _plain_value(plain, lowered, alone, False)
                operands.append(lowered)
    return operands


def _written(source: Code, instruction: i64) -> set[int]:
    operands = range(source.operand_start[instruction], source.operand_start[instruction + 1])
    return {source.operand_value[at] for at in operands if source.operand_flags[at] & WRITE}


def _may_name_value(
    lowered: _PlainOperand, readers: dict[int, list[_PlainOperand]], written: set[int]
) -> bool:
    """Whether no other operand of its value makes it need a temporary."""
    value = lowered.reads if lowered.writes == NONE else lowered.writes
    others = readers.get(value, [])
    if lowered.flags & SPECIAL and lowered.writes == NONE:
        # A temporary would need a slot of its own, so the plain reads get those.
        first = [other for other in others if other.flags & SPECIAL][0]  # noqa: RUF015
        return first is lowered and value not in written
    if lowered.flags & READ:
        return lowered.reads == value and (len(others) == 1 or lowered.flags & IN_SLOT != 0)
    return not lowered.flags & EARLY or not others


def _join_special(hosts: list[_PlainOperand], reader: _PlainOperand, one_memory: bool) -> bool:
    """The joins of unlike reads that take no choice away from either."""
    for host in hosts:
        if host.flags & EARLY or not (host.flags | reader.flags) & SPECIAL:
            continue
        if one_memory and host.flags & reader.flags & MEMORY:
            continue  # in a slot, they would be two memory operands
        # No result takes the slot of a read, so that may as well be late.
        is_slot_read = host.flags & (IN_SLOT | WRITE) == IN_SLOT
        stays = host.flags & LATE != 0 or not reader.flags & LATE or is_slot_read
        is_alike = (host.flags ^ reader.flags) & ~LATE == 0 and same_registers(
            host.registers, reader.registers
        )
        if (reader.flags & ANYWHERE and stays) or is_alike:
            host.flags |= reader.flags & LATE
            host.others = append(host.others, reader.operand)
            return True
    return False


def _join(hosts: list[_PlainOperand], reader: _PlainOperand, one_memory: bool, exact: bool) -> bool:
    """Lets a read use a plain operand that already holds its value."""
    for host in hosts:
        if (host.flags | reader.flags) & SPECIAL:
            continue
        if host.flags & EARLY or (exact and (host.flags ^ reader.flags) & MEMORY):
            continue
        shared = common_registers(host.registers, reader.registers)
        in_memory = host.flags & reader.flags & MEMORY != 0 and not one_memory
        # An operand with one choice becomes that register, which another operand may need.
        was_pinned = _is_pinned(host) or (_is_pinned(reader) and not host.flags & WRITE)
        if len(shared) == 1 and not (in_memory or was_pinned or exact):
            continue
        if len(shared) and not (exact and one_memory and host.flags & MEMORY):
            host.registers = shared
            if not in_memory:
                host.flags &= ~MEMORY
            host.others = append(host.others, reader.operand)
            return True
    return False


def _is_pinned(lowered: _PlainOperand) -> bool:
    return len(lowered.registers) == 1 and not lowered.flags & MEMORY


def _plain_value(plain: Plain, lowered: _PlainOperand, alone: bool, exact: bool) -> i64:
    value = lowered.reads if lowered.writes == NONE else lowered.writes
    own = plain.code.class_of(value).order
    narrowed = not same_registers(lowered.registers, own)
    if _is_pinned(lowered) and (narrowed or exact):
        return physical(lowered.registers[0])
    # An allocator may use any register of a temporary on the way to or from memory.
    registers = in_classes(plain.source, lowered.registers) if narrowed else own
    if len(registers) == 0:
        registers = lowered.registers
    narrowed = narrowed and not same_registers(registers, own)
    if alone and not narrowed:
        return value
    return plain.temporary(value, registers)
