"""Places each value's spills at the least cost.

Every path from a write in a register to a point where the value is only in memory must pass a
spill, so the cheapest places are a minimum cut. A value is reloaded clean and needs no new spill.

    x = ...            # spill here once,
    loop:
      if rare: call    # or here, whichever runs less often
"""

# kempe: compiled

from typing import Final

from kempe.allocators.shared.finishing.runs import Runs
from kempe.allocators.shared.finishing.transfers import Transfers, edge_site, gap_site
from kempe.allocators.shared.lowering.edges import AT_TARGET
from kempe.allocators.shared.mincut import INFINITE, MinCut
from kempe.allocators.shared.points import POINTS, step_at
from kempe.allocators.shared.problem import Problem
from kempe.model.arrays import append, filled, i64, vec
from kempe.model.assignment import slot_location
from kempe.model.code import IN_SLOT, READ, TERMINATOR, WRITE
from kempe.model.cost import saving_cost
from kempe.model.machine import NONE


class SpillPlacer:
    """Nodes that switch, on the source's side, are places where the slot may be stale."""

    def __init__(self, problem: Problem, runs: Runs, frameless: vec[i64]) -> None:
        self.problem: Final = problem
        self.runs: Final = runs
        self.frameless: Final = frameless
        self.cut: Final = MinCut()
        self.value: i64 = NONE
        self.entry_node: Final = filled(problem.code.block_count, NONE)
        self.entry_value: Final = filled(problem.code.block_count, NONE)  # whose node that is
        self.exits = vec[i64]()  # (block, node, register) where the value may leave stale
        self.options = vec[i64]()  # (tail, head, site, register) for each place to spill

    def place(self, value: i64, transfers: Transfers) -> None:
        """The graph grows forward from the writes, for as long as the value keeps a register."""
        problem = self.problem
        segments = problem.segments
        use = problem.uses.start[value]
        end_use = problem.uses.start[value + 1]
        most = 2 * (segments.first[value + 1] - segments.first[value] + end_use - use) + 1
        self.cut.reset(most, most + problem.code.edge_count)
        self.cut.add(0, 0.0)
        self.cut.prefer(0, -INFINITE)  # node 0 is "only in memory"
        self.value = value
        self.options = vec[i64]()
        self.exits = vec[i64]()
        while use < end_use:
            operand = problem.uses.items[use]
            step = problem.operand_step[operand]
            # A dead copy or load is left out, so a spill after it would store something else.
            is_write = problem.code.operand_flags[operand] & WRITE != 0
            if is_write and not problem.dies_at_once(value, step):
                use = self._add_segment(segments.at(value, problem.start_of(operand)), use)
            else:
                use += 1
        done: i64 = 0
        while done < len(self.exits):
            self._add_edges(self.exits[done], self.exits[done + 1], self.exits[done + 2])
            done += 3
        self.cut.solve()
        cut, options = self.cut, self.options
        for at in range(0, len(options), 4):
            if cut.switched(options[at]) and not cut.switched(options[at + 1]):
                transfers.add(options[at + 2], value, options[at + 3], slot_location(value))

    def _add_segment(self, segment: i64, use: i64) -> i64:
        """`use` is at or before its first write. Returns the first use beyond the segment."""
        problem = self.problem
        runs = self.runs
        flags = problem.code.operand_flags
        block = problem.block_at(problem.segments.start[segment])
        last_use = problem.uses.start[self.value + 1]
        if problem.slot_bound and self.value in problem.slot_bound:  # its reads matter too
            use = problem.next_use(self.value, problem.segments.start[segment])
        stale: i64 = NONE
        register: i64 = NONE
        for run in range(runs.first[segment], runs.first[segment + 1]):
            register = runs.location[run]
            opens = run == runs.first[segment]
            enters = opens and problem.enters(segment)
            if enters:
                self.entry_node[block] = self.cut.seen_count if register >= 0 else i64(0)
                self.entry_value[block] = self.value
            if register < 0:
                if stale != NONE:
                    self.cut.link(stale, 0, INFINITE, 0.0)
                stale = NONE
            elif opens:
                stale = self._stretch(step_at(runs.start[run]), register, not enters)
            while use < last_use and problem.start_of(problem.uses.items[use]) < runs.end[run]:
                operand = problem.uses.items[use]
                if flags[operand] & IN_SLOT and stale != NONE:
                    self.cut.link(stale, 0, INFINITE, 0.0)
                    stale = NONE
                if register >= 0 and flags[operand] & (READ | WRITE) == READ | WRITE:
                    stale = self._stretch(problem.operand_step[operand], register, True)
                use += 1
        if stale != NONE and problem.leaves(segment):
            self.exits = append(append(append(self.exits, block), stale), register)
        return use

    def _stretch(self, step: i64, register: i64, written: bool) -> i64:
        """Adds the option of a spill right after the step; returns the node that follows it."""
        code = self.problem.code
        tail = self.cut.seen_count
        self.cut.add(tail, INFINITE if written else 0.0)
        if code.instruction_flags[step] & TERMINATOR:
            return tail
        self.cut.add(tail + 1, 0.0)
        block = code.instruction_block[step]
        price = self.problem.prices.in_block(block, self._spill_price(register))
        self._option(tail, tail + 1, price + self._frame_price(block), gap_site(step + 1), register)
        return tail + 1

    def _add_edges(self, source: i64, tail: i64, register: i64) -> None:
        problem = self.problem
        code = problem.code
        for edge in range(code.edge_start[source], code.edge_start[source + 1]):
            block = code.edge_target[edge]
            if self.entry_value[block] != self.value:
                point = code.block_start[block] * POINTS
                segment = problem.segments.at(self.value, point)
                if problem.segments.start[segment] != point:
                    continue
                self._add_segment(segment, problem.uses.start[self.value + 1])
            price = problem.prices.on_edge(edge, self._spill_price(register))
            price += self._frame_price(block if problem.edge_place[edge] == AT_TARGET else source)
            self._option(tail, self.entry_node[block], price, edge_site(problem, edge), register)

    def _spill_price(self, register: i64) -> float:
        return self.problem.prices.of(self.value).spill_from(register)

    def _frame_price(self, block: i64) -> float:
        """A spill in a block that had no frame pulls the prologue up to the entry."""
        return saving_cost(self.problem.code) if self.frameless[block] else 0.0

    def _option(self, tail: i64, head: i64, price: float, site: i64, register: i64) -> None:
        if tail != head:
            self.cut.link(tail, head, price, 0.0)
            self.options = append(append(append(append(self.options, tail), head), site), register)
