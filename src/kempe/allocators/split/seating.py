"""Gives every bundle its registers, evicting others where an operand finds none."""

# kempe: compiled

from typing import Final

from kempe.allocators.split.board import Board, Bundle
from kempe.allocators.split.choose import Chooser
from kempe.allocators.split.occupants import Occupants
from kempe.model.arrays import append, i64, sorted_order, vec
from kempe.model.interrupts import POLL_MASK, poll
from kempe.model.machine import NONE

_EVICTIONS: Final = 3  # by one bundle, before its step is pinned
_FEW_REGISTERS: Final = 4
# Tiers of rank, each above all that the next can reach.
_CONFINED: Final = 3e30
_HINTED: Final = 1e20


class Seating:
    def __init__(self, board: Board, chooser: Chooser) -> None:
        self.board = board
        self.chooser = chooser
        self.problem = board.problem
        self.operands = board.operands
        self.stuck_steps = vec[i64]()
        self.occupants = Occupants(board)

    def seat_all(self) -> None:
        """Fills `stuck_steps` on failure."""
        bundles = self.board.bundles
        ranks = vec[float]([self._rank(bundle) for bundle in bundles])
        for number in sorted_order(ranks):
            if number & POLL_MASK == POLL_MASK:
                poll()
            waiting = [bundles[number]]
            while waiting:
                self._seat(waiting.pop(), waiting)

    def _rank(self, bundle: Bundle) -> float:
        """Those with little choice, then short ones with a hint, then the longest."""
        members = self.problem.code.class_of(bundle.value)
        if bundle.pinned or len(members.order) <= _FEW_REGISTERS:
            return -_CONFINED
        if len(bundle.spans) == 2:
            for operand in bundle.operands:
                hint = self.problem.hint(operand, self.operands.location)
                if hint != NONE and self.board.is_free(bundle, hint):
                    return -_HINTED * (1.0 + self.operands.weight[operand] / float(bundle.size))
        return -float(bundle.size)

    def _seat(self, bundle: Bundle, waiting: list[Bundle]) -> None:
        while not self.chooser.choose(bundle):
            bundle.evictions += 1
            evicted = self._make_room(self.chooser.labeller.stuck)
            if not evicted or bundle.evictions > _EVICTIONS + len(bundle.operands):
                step = self.problem.operand_step[self.chooser.labeller.stuck]
                self.stuck_steps = append(self.stuck_steps, step)
                return
            for other in evicted:
                self.board.take_off(other)
                waiting.append(other)
        self.board.put(bundle)

    def _make_room(self, operand: i64) -> list[Bundle]:
        """The bundles to evict, so that the operand has a register."""
        problem = self.problem
        start, end = problem.start_of(operand), problem.end_of(operand)
        best: list[Bundle] = []
        least: i64 = 0
        for register in problem.code.class_of(problem.code.operand_value[operand]).order:
            if self.board.fixed.is_free(register, start, end):
                self.occupants.begin(register)
                self.occupants.search(start, end, len(self.board.bundles))
                found = self.occupants.found
                trouble: i64 = 0
                for other in found:
                    trouble += other.size + (other.evictions << 32)
                if found and (not best or trouble < least):
                    best, least = found, trouble
        for other in best:
            other.evictions += 1
        return best
