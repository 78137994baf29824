"""Leaves the allocator few registers, so that even a small program spills."""

from kempe.allocators.shared.lowering.first_fit import FirstFit
from kempe.allocators.shared.points import POINTS
from kempe.allocators.shared.problem import Problem
from kempe.analysis.banks import Banks
from kempe.model.arrays import ascending

KEPT = 2  # at each end of a bank's order, the last of which are mostly callee-saved


def starved_problem(*arguments, **options) -> Problem:
    """The other registers are blocked, but for the steps whose own operands need them."""
    problem = Problem(*arguments, **options)
    code, blocked = problem.code, problem.blocked
    usual = blocked.copy()
    for bank in Banks(code, ascending(code.value_count)).banks:
        for register in list(bank.registers)[KEPT:-KEPT]:
            blocked.take(register, 0, code.instruction_count * POINTS)
    first_fit = FirstFit(code, blocked)
    for step in range(code.instruction_count):
        if not first_fit.fits(step):
            blocked.copy_range(usual, step * POINTS, (step + 1) * POINTS, 0)
    return problem
