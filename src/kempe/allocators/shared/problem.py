"""What an allocator is given: plain code, live ranges and obstacles.

It answers with a Placement that keeps these rules:
- Two values hold overlapping registers at one point only if they are equal there.
- A value holds only registers of its class, and none where `blocked`, `fixed_copies` apart.
- An operand's value holds one register over the operand's points, unless the operand has MEMORY.
  In a ONE_MEMORY step at most one operand is in memory. Finishing sees to those that are IN_SLOT.
- A value gains or changes a register only at a write or at a READ_POINT that is not a label's
  (entering a block it may be anywhere). It may give one up at any point outside an operand.
- Across an edge whose place is NOWHERE, a value keeps its register or enters in memory.
"""

# kempe: compiled

from typing import Final

from kempe.allocators.shared.fixed_copies import FixedCopies
from kempe.allocators.shared.journal import Journal
from kempe.allocators.shared.lowering.coalesce import is_whole_copy, join_copies
from kempe.allocators.shared.lowering.edges import NOWHERE, edge_places
from kempe.allocators.shared.lowering.lower import lower
from kempe.allocators.shared.lowering.needs import IN_MEMORY
from kempe.allocators.shared.lowering.obstacles import Obstacles
from kempe.allocators.shared.lowering.operand_solver import OperandSolver
from kempe.allocators.shared.lowering.plain import Plain
from kempe.allocators.shared.lowering.prices import Prices
from kempe.allocators.shared.lowering.segments import find_segments, group_uses
from kempe.allocators.shared.points import (
    POINTS,
    READ_POINT,
    WRITE_POINT,
    end_point,
    first_point,
    phase_at,
    step_at,
)
from kempe.model.arrays import append, filled, i64, vec
from kempe.model.code import (
    ANYWHERE,
    CHEAP,
    COPY,
    DROPPABLE,
    IN_SLOT,
    MEMORY,
    ONE_MEMORY,
    READ,
    WRITE,
    Code,
    physical,
)
from kempe.model.interrupts import poll
from kempe.model.machine import NONE, Machine

_GIVEN_SHARE: Final = 1e-5  # of a move


class Problem:
    """Set `coalesce` to join copies' ends first. The source's frequencies must be known.

    An allocator is steered by other costs, given as a `machine` with the same registers, or by
    other `frequencies` for the source's blocks. The source stays as it is.

    An `excerpt` of another problem is plain already, and brings its obstacles and edges' places.
    """

    def __init__(
        self,
        source: Code,
        coalesce: bool,
        machine: Machine | None = None,
        frequencies: list[float] | None = None,
        excerpt: tuple[Plain, Obstacles, vec[i64]] | None = None,
    ) -> None:
        plain, obstacles, places = _lowered(source) if excerpt is None else excerpt
        self.plain: Final = plain
        if machine is not None:
            self.plain.code.machine = machine
        if frequencies is not None:
            self.plain.set_frequencies(frequencies)
        code = plain.code
        self.code: Final = code
        self.journal: Journal | None = None
        self.blocked: Final = obstacles.blocked
        self.copy_end = obstacles.copy_end
        self.edge_place: Final = places
        self.prices: Final = Prices(self.plain, self.edge_place)
        self.operand_step: Final = filled(len(code.operand_value), NONE)
        self.partner = filled(len(code.operand_value), NONE)  # the other end of an operand's copy
        self._link_operands()
        poll()
        self._members = join_copies(code, self.operand_step) if coalesce else None
        accessed = code.operand_value[:]
        for operand in range(len(accessed)):
            if code.operand_flags[operand] == 0:
                accessed[operand] = NONE
        self.uses = group_uses(code, self.operand_step, accessed)  # each value's operands, by point
        self.segments: Final = find_segments(code, self.operand_step, self.uses)
        self.slot_bound: set[int] = set()  # the values with an operand that is IN_SLOT
        if code.operand_kinds & IN_SLOT:
            for operand in self.uses.items:
                if code.operand_flags[operand] & IN_SLOT:
                    self.slot_bound.add(code.operand_value[operand])
        # The cheap step that is a value's only write, or NONE. Such a value needs no slot: it is
        # rematerialized, by a `recompute` edit that runs the step again.
        self.remat_step = filled(code.value_count, NONE)
        self._find_remat_steps()
        # 1 for a copy that edits will replace, and that is free between equal locations.
        self.removable: Final = filled(code.instruction_count, 0)
        self._find_removable()
        self.fixed_copies: Final = FixedCopies(code, obstacles)

    def start_of(self, operand: i64) -> i64:
        """The first of the operand's points."""
        return first_point(self.operand_step[operand], self.code.operand_flags[operand])

    def end_of(self, operand: i64) -> i64:
        return end_point(self.operand_step[operand], self.code.operand_flags[operand])

    def weight_of(self, operand: i64) -> float:
        return self.prices.block_weight[self.code.instruction_block[self.operand_step[operand]]]

    def next_use(self, value: i64, point: i64) -> i64:
        """The value's first entry in `uses` that ends after the point."""
        low, high = self.uses.start[value], self.uses.start[value + 1]
        while low < high:
            middle = (low + high) >> 1
            if self.end_of(self.uses.items[middle]) <= point:
                low = middle + 1
            else:
                high = middle
        return low

    def dies_at_once(self, value: i64, step: i64) -> bool:
        """Whether nothing reads what the step writes to the value."""
        point = step * POINTS + WRITE_POINT
        return self.segments.end[self.segments.at(value, point)] == point + 1

    def enters(self, segment: i64) -> bool:
        """Whether the segment opens its block."""
        start = self.segments.start[segment]
        return start == self.code.block_start[self.block_at(start)] * POINTS

    def leaves(self, segment: i64) -> bool:
        """Whether the segment closes its block."""
        return phase_at(self.segments.end[segment]) == READ_POINT

    def block_at(self, point: i64) -> i64:
        return self.code.instruction_block[step_at(point)]

    def frequency_at(self, point: i64) -> float:
        return self.code.block_frequency[self.code.instruction_block[step_at(point)]]

    def source_value(self, value: i64, point: i64) -> i64:
        """The user's value that a plain value stands for at a point."""
        members = self._members
        return self.plain.origin_at(value if members is None else members.at(value, point), point)

    def source_values(self, value: i64) -> list[int]:
        """All the user's values that a plain value stands for, in order."""
        members = filled(1, value) if self._members is None else self._members.of(value)
        return sorted({self.plain.value_origin[member] for member in members})

    def may_skip_register(self, operand: i64) -> bool:
        """Whether the operand's value may be out of registers there at no loss.

        For a rematerialized value that means: its write is dropped, a copy recomputes it, or it is
        reported as a constant.
        (Its other MEMORY operands may be in memory too, but that forces it into a slot, and then
        its write needs a register.)
        """
        code = self.code
        step = self.operand_step[operand]
        remat_step = self.remat_step[code.operand_value[operand]]
        if remat_step == NONE or code.operand_flags[operand] & ANYWHERE:
            return code.operand_flags[operand] & MEMORY != 0
        if step == remat_step:
            return code.instruction_flags[step] & DROPPABLE != 0
        if not self.removable[step]:
            return False
        rank = code.class_of(code.operand_value[operand]).rank
        target = code.operand_value[operand - 1]
        if target < 0:
            return rank[physical(target)] != NONE
        for register in code.class_of(target).order:  # noqa: SIM110 (no generator when compiled)
            if rank[register] == NONE:
                return False
        return True

    def is_memory_taken(self, operand: i64, locations: vec[i64]) -> bool:
        """Whether another operand has the one place in memory that the step offers."""
        code = self.code
        step = self.operand_step[operand]
        if code.instruction_flags[step] & ONE_MEMORY:
            for other in range(code.operand_start[step], code.operand_start[step + 1]):
                if other != operand and locations[other] == IN_MEMORY:
                    return True
        return False

    def memory_cost(self, operand: i64) -> float:
        """What one run of the operand's step costs more if its value has no register there."""
        if self.code.operand_flags[operand] & (IN_SLOT | ANYWHERE):
            return 0.0
        prices = self.prices.of(self.code.operand_value[operand])
        remat_step = self.remat_step[self.code.operand_value[operand]]
        if remat_step != NONE:
            return 0.0 if remat_step == self.operand_step[operand] else prices.recompute
        flags = self.code.operand_flags[operand]
        folds = flags & MEMORY != 0 and self.partner[operand] == NONE
        cost = 0.0
        if flags & READ:
            cost += prices.memory_operand if folds else prices.reload
        if flags & WRITE:
            cost += prices.memory_operand if folds else prices.spill
        return cost

    def register_cost(self, operand: i64) -> float:
        """What one run costs more with a register there: a result in a slot is reloaded."""
        is_stored = self.code.operand_flags[operand] & (IN_SLOT | WRITE) == IN_SLOT | WRITE
        return self.prices.of(self.code.operand_value[operand]).reload if is_stored else 0.0

    def spill_cost(self, operand: i64) -> float:
        """`memory_cost` over all runs. It is negative for a write that is dropped or in a slot."""
        step = self.operand_step[operand]
        cost = self.memory_cost(operand) - self.register_cost(operand)
        if step == self.remat_step[self.code.operand_value[operand]] and self.may_skip_register(
            operand
        ):
            cost -= self.prices.of(self.code.operand_value[operand]).recompute
        return cost * self.frequency_at(step * POINTS)

    def choices(self, operand: i64) -> vec[i64]:
        """The registers of its class that are open to the operand's value over its points."""
        value = self.code.operand_value[operand]
        start, end = self.start_of(operand), self.end_of(operand)
        order = self.prices.near_memory(value)
        return vec[i64](
            [each for each in order if self.fixed_copies.is_open(value, each, start, end)]
        )

    def hint(self, operand: i64, locations: vec[i64]) -> i64:
        """The register of its class that makes the operand's copy free as things stand, or NONE."""
        code = self.code
        partner = self.partner[operand]
        if partner == NONE:
            return self.given_hint(operand) if code.hints else i64(NONE)
        other = code.operand_value[partner]
        location = physical(other) if other < 0 else locations[partner]
        if location < 0:
            return NONE
        theirs = code.machine.part_of(location, code.operand_part[partner])
        members = code.class_of(code.operand_value[operand])
        part = code.operand_part[operand]
        if part == 0:
            return theirs if members.rank[theirs] != NONE else i64(NONE)
        for register in members.order:
            if code.machine.part_of(register, part) == theirs:
                return register
        return NONE

    def given_hint(self, operand: i64) -> i64:
        """The register of its class that the host would like the operand to have, or NONE."""
        code = self.code
        register: i64 = code.hints.get(operand, NONE)
        value = code.operand_value[operand]
        if register == NONE or value < 0 or code.class_of(value).rank[register] == NONE:
            return NONE
        return register

    def hint_gain(self, operand: i64) -> float:
        """What following that is taken to save: so little that it only breaks ties."""
        return self.weight_of(operand) * self.code.machine.move_cost * _GIVEN_SHARE

    def solve_step(self, step: i64) -> vec[i64]:
        """A register or IN_MEMORY for each operand of the step that is a value. Always exists.

        An allocator that pins the operands there must also call `require_slots`.
        """
        solver = OperandSolver(self.code, self.blocked, step, True)
        solved = solver.solve()
        assert solved, "lowering found that every step has a solution"
        return solver.locations

    def require_slots(self, step: i64, locations: vec[i64]) -> vec[i64]:
        """Stops rematerializing the values that the step would read from memory, and returns them.

        Their writes can no longer be dropped, so choices already made for them are out of date.
        """
        values = vec[i64]()
        operand = self.code.operand_start[step]
        for location in locations:
            value = self.code.operand_value[operand]
            in_slot = location == IN_MEMORY and not self.may_skip_register(operand)
            if in_slot and self.remat_step[value] != NONE:
                self.remat_step[value] = NONE
                values = append(values, value)
            operand += 1
        return values

    def _link_operands(self) -> None:
        code = self.code
        for step in range(code.instruction_count):
            first, end = code.operand_start[step], code.operand_start[step + 1]
            for operand in range(first, end):
                self.operand_step[operand] = step
            if code.instruction_flags[step] & COPY and end - first == 2:
                self.partner[first] = first + 1
                self.partner[first + 1] = first

    def _find_remat_steps(self) -> None:
        code = self.code
        writes = filled(code.value_count, 0)
        for operand in self.uses.items:
            if code.operand_flags[operand] & WRITE:
                value = code.operand_value[operand]
                step = self.operand_step[operand]
                writes[value] += 1
                only_cheap = writes[value] == 1 and code.instruction_flags[step] & CHEAP != 0
                self.remat_step[value] = step if only_cheap else i64(NONE)
        for value in self.slot_bound:
            self.remat_step[value] = NONE

    def _find_removable(self) -> None:
        code = self.code
        for step in range(code.instruction_count):
            if is_whole_copy(code, step):
                target = code.operand_value[code.operand_start[step]]
                source = code.operand_value[code.operand_start[step] + 1]
                added = self.plain.step_origin[step] == NONE
                if target >= 0 or (source >= 0 and (added or self.copy_end[step] != NONE)):
                    self.removable[step] = 1


def _lowered(source: Code) -> tuple[Plain, Obstacles, vec[i64]]:
    plain, obstacles = lower(source)
    places = edge_places(plain.code)
    for edge in plain.code.edge_clobbers:
        places[edge] = NOWHERE
    return plain, obstacles, places
