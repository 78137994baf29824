"""Gives a name to everything that an allocation may move.

The function's values keep their numbers. A physical register's range, from its writes to their
reads, gets a name too if it is copied to or from a value and always spelled alike:

    $r0 = copy x           # r0 need not hold x yet,
    $r1 = copy y
    call f($r0, $r1)       # only here

Every other range is *pinned*: it stays where it is, and blocks its units.
"""

from collections.abc import Callable, Iterable

from kempe.allocators.optimal.sets import Partition, bits, members
from kempe.analysis.order import reverse_postorder
from kempe.model.code import EARLY, READ, WRITE, Code, physical
from kempe.model.cost import saved_anyway
from kempe.model.machine import NONE

_PINNED = (NONE, NONE)

_Member = int | tuple[int, int]  # of a range: an operand, or a unit that enters a block


class Names:
    def __init__(self, code: Code) -> None:
        machine = code.machine
        self.code = code
        self.blocks = list(reverse_postorder(code))
        self.units = [bits(machine.units_of(at)) for at in range(machine.register_count)]
        self.clobbers = [bits(units) for units in code.clobber_sets]
        self.capacity = [0] * machine.register_count  # the size of the widest class that has it
        for table in code.classes:
            for register in table.order:
                self.capacity[register] = max(self.capacity[register], table.size)
        already = saved_anyway(code)
        # For each register, the callee-saved ones that writing it would have to pay for.
        self.owners = [
            frozenset(
                owner
                for unit in members(units)
                if (owner := machine.saved_register[unit]) != NONE and not already[owner]
            )
            for units in self.units
        ]
        self.of = [max(value, NONE) for value in code.operand_value]  # NONE where it is pinned
        self.register: dict[int, int] = {}  # of each name that is a physical range
        self.arriving: list[int] = []  # those of them that are live on entry
        self._name_ranges()
        self._pinned_in = self._live_units(lambda operand: self.of[operand] == NONE)

    def units_of(self, registers: Iterable[int]) -> int:
        mask = 0
        for register in registers:
            mask |= self.units[register]
        return mask

    def allowed(self, operand: int) -> tuple[int, ...]:
        code = self.code
        value = code.operand_value[operand]
        if value < 0:
            return (physical(value),)
        return tuple(code.allowed.get(operand, code.class_of(value).order))

    def operands(self, instruction: int) -> range:
        return range(self.code.operand_start[instruction], self.code.operand_start[instruction + 1])

    def instructions(self, block: int) -> range:
        return range(self.code.block_start[block], self.code.block_start[block + 1])

    def edges(self, block: int) -> range:
        return range(self.code.edge_start[block], self.code.edge_start[block + 1])

    def clobbered(self, instruction: int) -> int:
        index = self.code.instruction_clobbers[instruction]
        return 0 if index == NONE else self.clobbers[index]

    def pinned_units(self, instruction: int, flag: int) -> int:
        """The units of the instruction's pinned operands that have the flag."""
        return self._units(instruction, flag, lambda operand: self.of[operand] == NONE)

    def pinned_live(self, block: int) -> list[int]:
        """The pinned units that are live in each of the block's gaps."""
        live = [self._leaving(block, self._pinned_in)]
        for instruction in reversed(self.instructions(block)):
            lost = self.clobbered(instruction) | self.pinned_units(instruction, WRITE)
            live.append(live[-1] & ~lost | self.pinned_units(instruction, READ))
        return live[::-1]

    def _units(self, instruction: int, flag: int, counts: Callable[[int], bool]) -> int:
        mask = 0
        for operand in self.operands(instruction):
            value = self.code.operand_value[operand]
            if value < 0 and self.code.operand_flags[operand] & flag and counts(operand):
                mask |= self.units[physical(value)]
        return mask

    def _leaving(self, block: int, entering: dict[int, int]) -> int:
        live = 0
        for edge in self.edges(block):
            live |= entering[self.code.edge_target[edge]]
        return live

    def _live_units(self, counts: Callable[[int], bool]) -> dict[int, int]:
        entering, written = dict.fromkeys(self.blocks, 0), dict.fromkeys(self.blocks, 0)
        for block in self.blocks:
            for instruction in self.instructions(block):
                entering[block] |= self._units(instruction, READ, counts) & ~written[block]
                written[block] |= self._units(instruction, WRITE, counts)
                written[block] |= self.clobbered(instruction)
        changed = True
        while changed:
            changed = False
            for block in reversed(self.blocks):
                added = self._leaving(block, entering) & ~written[block] & ~entering[block]
                entering[block] |= added
                changed = changed or added != 0
        return entering

    def _name_ranges(self) -> None:
        code = self.code
        entering = self._live_units(lambda _: True)
        ranges: Partition[_Member] = Partition()
        for block in self.blocks:
            self._join_ranges(block, entering, ranges)
        found: dict[_Member, list[tuple[int, int]]] = {}
        for block in self.blocks:
            for instruction in self.instructions(block):
                for operand in self.operands(instruction):
                    if code.operand_value[operand] < 0:
                        found.setdefault(ranges.root(operand), []).append((instruction, operand))
        found.pop(ranges.root(_PINNED), None)
        on_entry = {ranges.root((0, unit)) for unit in members(entering[0])}
        for root, mentions in found.items():
            if self._may_move(mentions, root in on_entry):
                name = code.value_count + len(self.register)
                self.register[name] = physical(code.operand_value[mentions[0][1]])
                for _, operand in mentions:
                    self.of[operand] = name
                if root in on_entry:
                    self.arriving.append(name)

    def _join_ranges(
        self, block: int, entering: dict[int, int], ranges: Partition[_Member]
    ) -> None:
        code = self.code
        readers: dict[int, _Member] = {}  # by unit
        for edge in self.edges(block):
            target = code.edge_target[edge]
            for unit in members(entering[target]):
                ranges.join(readers.setdefault(unit, (target, unit)), (target, unit))
        for instruction in reversed(self.instructions(block)):
            named = [
                (operand, code.operand_flags[operand], self.units[physical(value)])
                for operand in self.operands(instruction)
                if (value := code.operand_value[operand]) < 0
            ]
            for operand, flags, units in named:
                for other, theirs, shared in named:
                    clash = flags & theirs & WRITE or (flags | theirs) & EARLY
                    if other != operand and units & shared and clash:
                        ranges.join(_PINNED, operand)
                for unit in members(units if flags & WRITE else 0):
                    ranges.join(operand, readers.pop(unit, operand))
            for unit in members(self.clobbered(instruction) & bits(readers)):
                ranges.join(_PINNED, readers.pop(unit))
            for operand, flags, units in named:
                for unit in members(units if flags & READ else 0):
                    ranges.join(operand, readers.setdefault(unit, operand))
        for unit, reader in readers.items():
            ranges.join((block, unit), reader)

    def _may_move(self, mentions: list[tuple[int, int]], arrives: bool) -> bool:
        code = self.code
        spellings = {code.operand_value[operand] for _, operand in mentions}
        register = physical(min(spellings))
        sizes = set()
        direct = WRITE if arrives else 0  # how instructions other than copies use the range
        is_read = False
        for instruction, operand in mentions:
            flags = code.operand_flags[operand]
            is_read = is_read or flags & READ != 0
            if not code.is_plain_copy(instruction):
                direct |= flags & (READ | WRITE)
                continue
            partner = code.operand_value[operand + 1 if flags & WRITE else operand - 1]
            if partner < 0:
                return False
            sizes.add(code.class_of(partner).size)
        if len(spellings) > 1 or len(sizes) != 1 or not is_read:
            return False
        if arrives and self.owners[register]:
            return False
        # Where no value stands between a write and a read, every byte of the register matters.
        spare = self.capacity[register] - sizes.pop()
        return spare == 0 or (spare > 0 and direct != READ | WRITE)
