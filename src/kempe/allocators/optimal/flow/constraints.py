"""What an instruction asks of its step: where each operand may be, and which units are taken."""

from kempe.allocators.optimal.flow.graph import Access, Node, PartCopy, Step
from kempe.allocators.optimal.flow.names import Names
from kempe.model.code import COPY, DROPPABLE, EARLY, MEMORY, ONE_MEMORY, READ, WRITE, physical


def new_access(
    names: Names, operands: tuple[int, ...], reads: Node | None, writes: Node | None
) -> Access:
    code = names.code
    flags = [code.operand_flags[operand] for operand in operands]
    last = names.allowed(operands[-1])
    registers = tuple(each for each in names.allowed(operands[0]) if each in last)
    access = Access(operands, reads, writes, registers, early=flags[0] & EARLY != 0)
    if all(each & MEMORY for each in flags):
        count = sum(2 if each & READ and each & WRITE else 1 for each in flags)
        access.memory_cost = count * code.machine.memory_operand_cost
    return access


def constrain(names: Names, step: Step) -> None:
    """Completes a step that has its accesses."""
    code, instruction = names.code, step.instruction
    flags = code.instruction_flags[instruction]
    written = names.pinned_units(instruction, WRITE)
    step.blocked_in |= names.pinned_units(instruction, EARLY)
    step.blocked_out |= written
    step.clobbered = names.clobbered(instruction)
    for access in step.accesses if step.clobbered else ():
        first = access.operands[0]
        if access.writes and code.operand_part[first] and code.operand_flags[first] & READ:
            # The parts that it leaves alone must live through the clobbers.
            safe = (at for at in access.registers if not names.units[at] & step.clobbered)
            access.registers = tuple(safe)
    step.one_memory = flags & ONE_MEMORY != 0
    step.droppable = flags & DROPPABLE != 0
    if flags & COPY:
        _constrain_copy(names, step)
    for access in step.accesses:
        for node in filter(None, (access.reads, access.writes)):
            if extra := [at for at in access.registers if at not in node.registers]:
                node.registers = (*node.registers, *extra)


def _constrain_copy(names: Names, step: Step) -> None:
    code, machine = names.code, names.code.machine
    first, second = names.operands(step.instruction)
    ends = {access.operands[0]: access for access in step.accesses}
    if code.is_plain_copy(step.instruction) and names.of[first] != names.of[second]:
        register = physical(min(code.operand_value[first], code.operand_value[second]))
        for access in ends.values():
            access.registers, access.memory_cost = (register,), None
        step.stands_for_edits = True
        if first in ends:
            step.blocked_out &= ~names.units[register]
        return
    is_read = code.operand_flags[second] & READ != 0
    for operand, cost in ((first, machine.spill_cost), (second, machine.reload_cost)):
        if operand in ends and ends[operand].memory_cost is not None:
            ends[operand].memory_cost = cost if is_read else 0.0
    if not is_read:
        return
    sources: dict[int, list[int]] = {}
    for register in names.allowed(second):
        part = machine.part_of(register, code.operand_part[second])
        sources.setdefault(part, []).append(register)
    matches = frozenset(
        (register, source)
        for register in names.allowed(first)
        for source in sources.get(machine.part_of(register, code.operand_part[first]), ())
    )
    step.copy = PartCopy(ends.get(first), ends.get(second), matches)
