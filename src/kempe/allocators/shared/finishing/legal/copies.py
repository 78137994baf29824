"""Mends the copies that stay, where the machine has no move between their two registers.

A plain copy becomes an edit. One of a part, or with constraints, cannot be removed. So its operands
go to registers between which the move exists, and edits take the values there and back:

    b = ixl        becomes        hl = ix ; b = l

These edits may not exist either. They are routed afterwards, with all the others.
"""

from math import inf

from kempe.allocators.shared.finishing.legal.busy import Busy
from kempe.allocators.shared.finishing.legal.rewrite import Carry, Rewrite
from kempe.allocators.shared.lowering.detours import detours_of
from kempe.allocators.shared.lowering.needs import allowed_registers
from kempe.allocators.shared.lowering.routes import SLOT
from kempe.model.assignment import Assignment, gap_before
from kempe.model.code import COPY, EARLY, READ
from kempe.model.edit_table import EditTable, copied_ends, part_at
from kempe.model.errors import AllocationError
from kempe.model.machine import NONE, Machine


class CopyMender:
    """`machine` has the costs that steer it."""

    def __init__(self, assignment: Assignment, machine: Machine, edits: EditTable) -> None:
        self._assignment = assignment
        self._code = assignment.code
        self._machine = machine
        self._edits = edits
        self._busy = Busy(assignment)
        self._rewrite = Rewrite(assignment)

    def mend(self, copies: list[int]) -> None:
        for copy in copies:
            if self._code.is_plain_copy(copy):
                self._remove(copy)
            else:
                self._reseat(copy)
                self._rewrite.return_slots()
        self._rewrite.apply()

    def _remove(self, copy: int) -> None:
        assignment, code = self._assignment, self._code
        first = code.operand_start[copy]
        source, target = copied_ends(assignment, copy)
        value = max(code.operand_value[first], code.operand_value[first + 1], NONE)
        if value != NONE:
            register_class = code.value_class[value]
        elif classes := self._classes_holding(source, target):
            register_class = classes[0]
        else:
            raise self._error(copy)
        assignment.removed[copy] = 1
        assignment.location[first] = assignment.location[first + 1] = NONE
        carry = Carry(source, target, value, register_class)
        self._rewrite.closing[gap_before(code, copy)] = [carry]

    def _classes_holding(self, source: int, target: int) -> list[int]:
        """The classes of either register, widest first."""
        tables = self._code.classes
        found = [
            at for at, each in enumerate(tables) if max(each.rank[source], each.rank[target]) >= 0
        ]
        return sorted(found, key=lambda at: -tables[at].size)

    def _reseat(self, copy: int) -> None:
        assignment, code = self._assignment, self._code
        first = code.operand_start[copy]
        best: tuple[float, int, int] = (inf, NONE, NONE)
        for source in self._choices(first + 1):
            for target in self._choices(first):
                ends = part_at(code, first + 1, source), part_at(code, first, target)
                if (
                    self._edits.exists(*ends)
                    and (cost := self._cost(copy, source, target)) < best[0]
                ):
                    best = cost, source, target
        cost, source, target = best
        if cost == inf:
            raise self._error(copy)
        saves = []
        for register, register_class in self._displaced(copy, source, target) or ():
            slot = self._rewrite.borrow_slot(register_class)
            saves.append(Carry(register, slot, NONE, register_class))
        parking = SLOT
        if self._takes_results_place(copy, source):
            parking = self._rewrite.borrow_slot(code.value_class[code.operand_value[first]])
        before, after = self._carries(copy, source, target, parking)
        restores = [save._replace(source=save.target, target=save.source) for save in saves]
        self._rewrite.closing[gap_before(code, copy)] = saves + before
        self._rewrite.opening[gap_before(code, copy) + 1] = after + restores
        assignment.location[first], assignment.location[first + 1] = target, source

    def _choices(self, operand: int) -> list[int]:
        present = self._assignment.location[operand]
        if self._code.operand_value[operand] < 0:
            return [present]
        return list(dict.fromkeys([present, *allowed_registers(self._code, operand)]))

    def _takes_results_place(self, copy: int, source: int) -> bool:
        """Whether the input would land on a result that the copy also reads."""
        first, units = self._code.operand_start[copy], self._busy.units
        old_target, old_source = self._assignment.location[first : first + 2]
        is_read = self._code.operand_flags[first] & READ != 0
        return is_read and source != old_source and units(source) & units(old_target) != 0

    def _carries(
        self, copy: int, source: int, target: int, parking: int
    ) -> tuple[list[Carry], list[Carry]]:
        """Those before the copy and those after it, if its operands move to these locations.

        If the two change places, the result waits in the slot `parking`.
        """
        code, locations = self._code, self._assignment.location
        first = code.operand_start[copy]
        written, read = code.operand_value[first], code.operand_value[first + 1]
        before, after, waiting = [], [], locations[first]
        if self._takes_results_place(copy, source):
            before.append(Carry(waiting, parking, written, code.value_class[written]))
            waiting = parking
        if source != locations[first + 1]:
            before.append(Carry(locations[first + 1], source, read, code.value_class[read]))
        if target != locations[first]:
            if code.operand_flags[first] & READ:
                before.append(Carry(waiting, target, written, code.value_class[written]))
            after.append(Carry(target, locations[first], written, code.value_class[written]))
        return before, after

    def _displaced(self, copy: int, source: int, target: int) -> list[tuple[int, int]] | None:
        """The registers to save around the copy, with their classes. None if it cannot be done."""
        code, units = self._code, self._busy.units
        first = code.operand_start[copy]
        old_target, old_source = self._assignment.location[first : first + 2]
        if self._breaks_constraints(copy, source, target):
            return None
        is_idle = part_at(code, first, target) == part_at(code, first + 1, source)
        is_idle = is_idle and code.instruction_flags[copy] & COPY != 0
        written = [source] * (source != old_source)
        if target != old_target and not (is_idle and units(target) & ~units(source) == 0):
            written.append(target)
        has_moved = (source, target) != (old_source, old_target)
        if code.operand_flags[first] & READ and has_moved and units(target) & units(source):
            return None  # both values must be whole as the copy starts
        kept = self._busy.after_instruction[copy] & ~units(old_target)
        saves = [
            self._busy.wholes.get(units(each) & ~units(old_target))
            for each in written
            if units(each) & kept
        ]
        if None in saves:
            return None
        return [save for save in dict.fromkeys(saves) if save]

    def _breaks_constraints(self, copy: int, source: int, target: int) -> bool:
        code, units = self._code, self._busy.units
        flags = code.operand_flags[code.operand_start[copy]]
        if flags & EARLY and (source == target or units(source) & units(target)):
            return True
        return bool(flags & READ and units(target) & self._busy.clobbered(copy))

    def _cost(self, copy: int, source: int, target: int) -> float:
        displaced = self._displaced(copy, source, target)
        if displaced is None:
            return inf
        before, after = self._carries(copy, source, target, SLOT)
        trips = [(each.register_class, each.source, each.target) for each in before + after]
        for register, register_class in displaced:
            trips += [(register_class, register, SLOT), (register_class, SLOT, register)]
        return sum(self._price(*trip) for trip in trips)

    def _price(self, register_class: int, source: int, target: int) -> float:
        table = self._code.classes[register_class]
        return detours_of(self._machine, self._edits, table).price(source, target)

    def _error(self, copy: int) -> AllocationError:
        code = self._code
        name = code.value_name(code.operand_value[code.operand_start[copy] + 1])
        objection = self._edits.objection(*copied_ends(self._assignment, copy))
        return AllocationError(
            f"cannot copy {name} at {code.describe(copy)}: {objection}, and no other will serve",
            code.file,
            code.instruction_line[copy] or None,
        )
