"""Merges registers that are interchangeable, so that the search need only count them.

A *lane* is a set of registers of which only one can be in use, such as rax, eax and al. A *pool*
is a set of lanes. Whatever a coarse pool forgets can only lower the cost, so each grain gives a
lower bound. Registers that overlap in other ways, as tuples do, are never pooled.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

from kempe.allocators.optimal.flow.graph import Flow, Step
from kempe.allocators.optimal.sets import Partition, members


class Grain(IntEnum):
    COARSE = 0  # lanes differ only in what calls do to them
    FINE = 1  # and in their classes; one that an operand names stands alone
    SINGLE = 2


@dataclass(eq=False)
class Pool:
    bank: int  # pools that one value can use have the same
    lanes: list["Lane"] = field(default_factory=list)
    free: int = 0  # the lanes that are not callee-saved registers still to be paid for
    is_home: bool = False  # the roomiest of its bank


@dataclass(eq=False)
class Lane:
    unit: int  # one that all its registers have, as a bit
    registers: tuple[int, ...]
    owners: frozenset[int]  # the callee-saved registers that using it would pay for
    classes: Hashable  # equal in lanes that all operands treat alike
    pool: Pool = field(init=False)


class Pools:
    def __init__(self, flow: Flow, steps: list[Step], paid: frozenset[int], grain: Grain) -> None:
        self.names = flow.names
        self.paid = paid
        nodes = [node for step in steps for node in (*step.entering, *step.leaving)]
        self._kinds = list(dict.fromkeys(node.registers for node in nodes))
        self._allowed = list(dict.fromkeys(at.registers for each in steps for at in each.accesses))
        self.lane_of: dict[int, Lane] = {}  # by register
        self.lanes = self._find_lanes()
        self.pools = self._find_pools(steps, grain)

    def _find_lanes(self) -> list[Lane]:
        units = self.names.units
        registers = list(dict.fromkeys(register for each in self._kinds for register in each))
        overlaps: Partition[int] = Partition()
        for register in registers:
            first, *others = members(units[register])
            for unit in others:
                overlaps.join(first, unit)
        groups: dict[int, list[int]] = {}
        for register in registers:
            groups.setdefault(overlaps.root(members(units[register])[0]), []).append(register)
        kinds = [set(each) for each in self._kinds]
        sets = kinds + [set(each) for each in self._allowed]
        lanes = []
        for group in groups.values():
            common = units[group[0]]
            for register in group:
                common &= units[register]
            owners = {self.names.owners[register] - self.paid for register in group}
            is_alone = all(len(kind.intersection(group)) <= 1 for kind in kinds)
            if common and is_alone and len(owners) == 1:
                classes = tuple(not each.isdisjoint(group) for each in sets)
                lanes.append(Lane(common & -common, tuple(group), owners.pop(), classes))
                self.lane_of.update(dict.fromkeys(group, lanes[-1]))
        return lanes

    def _find_pools(self, steps: list[Step], grain: Grain) -> list[Pool]:
        names = self.names
        banks: Partition[int] = Partition()
        for kind in self._kinds:
            units = [self.lane_of[at].unit for at in kind if at in self.lane_of]
            for unit in units:
                banks.join(units[0], unit)
        calls = list(dict.fromkeys(at.clobbered | at.blocked_out for at in steps if at.clobbered))
        named = {each[0] for each in self._allowed if len(each) == 1}
        pinned = 0
        for step in steps:
            pinned |= step.blocked_in | step.blocked_out
        pools: dict[Hashable, Pool] = {}
        for lane in self.lanes:
            bank = banks.root(lane.unit)
            key: Hashable = (bank, *(lost & lane.unit != 0 for lost in calls))
            if grain > Grain.COARSE:
                key = (key, lane.classes)
            is_named = bool(pinned & lane.unit) or not named.isdisjoint(lane.registers)
            others = self._all_units & ~names.units_of(lane.registers)
            if (
                grain == Grain.SINGLE
                or (is_named and (grain == Grain.FINE or lane.owners))
                or len(lane.owners) > 1
                or any(names.units[owner] & others for owner in lane.owners)
            ):
                key = lane
            lane.pool = pools.setdefault(key, Pool(bank))
            lane.pool.lanes.append(lane)
            lane.pool.free += not lane.owners
        if grain == Grain.COARSE:
            for bank in {pool.bank for pool in pools.values()}:
                alike = [pool for pool in pools.values() if pool.bank == bank]
                home = max(alike, key=lambda pool: pool.free)
                home.is_home = len(home.lanes) > 1
        return list(pools.values())

    @cached_property
    def _all_units(self) -> int:
        return self.names.units_of(register for kind in self._kinds for register in kind)
