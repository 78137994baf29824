"""Builds the plain form, and finds out at once when no allocation exists."""

# kempe: compiled

from kempe.allocators.shared.lowering.first_fit import FirstFit
from kempe.allocators.shared.lowering.needs import (
    in_classes,
    is_in_class,
    needs_of,
    undefined_needs,
)
from kempe.allocators.shared.lowering.obstacles import Obstacles
from kempe.allocators.shared.lowering.operand_solver import OperandSolver
from kempe.allocators.shared.lowering.plain import Plain
from kempe.allocators.shared.lowering.swaps import choose_swaps, with_swaps
from kempe.allocators.shared.lowering.translate import Translation, constrained_instructions
from kempe.allocators.shared.lowering.unspillable import confine
from kempe.allocators.shared.occupancy import Occupancy
from kempe.allocators.shared.points import CLOBBER_POINT, POINTS
from kempe.model.arrays import i64, vec
from kempe.model.code import EARLY, MEMORY, UNDEFINED, Code
from kempe.model.errors import AllocationError
from kempe.model.interrupts import POLL_MASK, poll
from kempe.model.machine import NONE


def lower(source: Code) -> tuple[Plain, Obstacles]:
    """Raises AllocationError if an instruction's operands cannot all have locations."""
    swapped = choose_swaps(source)
    twin = with_swaps(source, swapped)
    try:
        plain, obstacles = _lower(twin)
    except AllocationError:
        from kempe.allocators.shared.lowering.forced_slots import with_forced_slots

        forced = with_forced_slots(twin)
        if forced is None:
            raise
        plain, obstacles = _lower(forced)
    plain.source, plain.swapped = source, swapped
    for instruction in swapped:
        first, second = source.swappable[instruction]
        stand_in = plain.stand_in
        stand_in[first], stand_in[second] = stand_in[second], stand_in[first]
    return plain, obstacles


def _lower(source: Code) -> tuple[Plain, Obstacles]:
    constrained = constrained_instructions(source)
    if len(constrained):
        _refuse_clashes(source, constrained)
    pins = _first_pins(source)
    delay = True
    while True:
        translation = Translation(source, constrained, pins, delay)
        plain = translation.plain
        confine(plain.code)
        obstacles = Obstacles(plain.code)
        steps = _stuck_steps(plain, obstacles)
        if steps and translation.late.delayed_any:
            delay = False  # a late write's copy may be what finds no register
            continue
        stuck = [_origin(plain, step) for step in steps]
        if not stuck:
            _keep_undefined_registers(plain, pins, obstacles)
            _close_labels(plain.code, obstacles)
            return plain, obstacles
        # The copies ruled out every solution of these, so dictate one.
        blocked = Obstacles(source).blocked
        for instruction in stuck:
            solver = OperandSolver(source, blocked, instruction, False)
            if instruction in pins or not solver.solve():
                raise solver.error()
            pins[instruction] = solver.locations


def _locations(source: Code, blocked: Occupancy, instruction: i64) -> vec[i64]:
    """A location for each operand. Raises AllocationError if there are none."""
    solver = OperandSolver(source, blocked, instruction, False)
    solver.prefer_named_registers()
    if solver.solve():
        return solver.locations
    solver = OperandSolver(source, blocked, instruction, False)
    if not solver.solve():
        raise solver.error()
    return solver.locations


def _refuse_clashes(source: Code, constrained: vec[i64]) -> None:
    """Copies to fixed registers would hide a clash among them, so those are solved first."""
    blocked = Obstacles(source).blocked
    first_fit = FirstFit(source, blocked)
    reachable = source.reachable()
    for instruction in range(source.instruction_count):
        if instruction & POLL_MASK == POLL_MASK:
            poll()
        reached = reachable[source.instruction_block[instruction]] != 0
        if reached and constrained[instruction] and not first_fit.fits(instruction):
            _locations(source, blocked, instruction)


def _first_pins(source: Code) -> dict[int, vec[i64]]:
    """Settles the instructions that cannot be left to an allocator.

    It never sees an undefined operand, so pins keep early writes from that one's last register.
    Nor is it ever given a register that is in no class.
    """
    pins: dict[int, vec[i64]] = {}
    crowded: list[int] = []
    has_choices = _names_outside_classes(source)
    if not (has_choices or source.operand_kinds & UNDEFINED):
        return pins
    for instruction in range(source.instruction_count):
        flags: i64 = 0
        for at in range(source.operand_start[instruction], source.operand_start[instruction + 1]):
            flags |= source.operand_flags[at]
        if (flags & EARLY and flags & UNDEFINED and undefined_needs(source, instruction)) or (
            has_choices and _chooses_outside_classes(source, instruction)
        ):
            crowded.append(instruction)
    if crowded:
        blocked = Obstacles(source).blocked
        reachable = source.reachable()
        for each in crowded:
            if reachable[source.instruction_block[each]]:
                pins[each] = _locations(source, blocked, each)
    return pins


def _names_outside_classes(source: Code) -> bool:
    for registers in source.allowed.values():
        for register in registers:
            if not is_in_class(source, register):
                return True
    return False


def _chooses_outside_classes(source: Code, instruction: i64) -> bool:
    """Whether an operand has several places, but no register among them is in a class."""
    for need in needs_of(source, instruction):
        is_open = len(need.choices) > 1 or need.flags & MEMORY != 0
        if is_open and len(in_classes(source, need.choices)) == 0:
            return True
    return False


def _keep_undefined_registers(
    plain: Plain, pins: dict[int, vec[i64]], obstacles: Obstacles
) -> None:
    """An early write that is pinned to memory may still take a register, but not one of these."""
    if not pins:
        return
    source = plain.source
    for step in range(plain.code.instruction_count):
        instruction = plain.step_origin[step]
        if instruction in pins:
            operand = source.operand_start[instruction]
            point = step * POINTS + CLOBBER_POINT
            for pin in pins[instruction]:
                if pin >= 0 and source.operand_flags[operand] & UNDEFINED:
                    obstacles.blocked.take(pin, point, point + 1)
                operand += 1


def _close_labels(code: Code, obstacles: Obstacles) -> None:
    """A value must not even enter in a register that its edge destroys."""
    for edge in code.edge_clobbers:
        label = code.block_start[code.edge_target[edge]]
        for unit in code.clobber_sets[code.instruction_clobbers[label]]:
            obstacles.blocked.set_unit(unit, label * POINTS, (label + 1) * POINTS, True)


def _stuck_steps(plain: Plain, obstacles: Obstacles) -> list[int]:
    code = plain.code
    first_fit = FirstFit(code, obstacles.blocked)
    stuck: list[int] = []
    for step in range(code.instruction_count):
        if not (first_fit.fits(step) or OperandSolver(code, obstacles.blocked, step, True).solve()):
            stuck.append(step)
    return stuck


def _origin(plain: Plain, step: i64) -> int:
    """The instruction of a stuck step. Nothing can help a step that was added."""
    code = plain.code
    if plain.step_origin[step] == NONE:
        block = code.block_keys[code.instruction_block[step]]
        cause = f"in block {block} of {code.name}, no register is free to copy a value"
        raise AllocationError(cause, code.file)
    return plain.step_origin[step]
