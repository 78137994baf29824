"""Whatever valid choices an allocator of a user's makes, the program stays right."""

import random
from pathlib import Path

import pytest

import kempe
from tests.support.generate import generate

EXAMPLE = f"{Path(__file__).parents[2] / 'examples' / 'priority.py'}:allocate"
LOOP = """
func total(n):
    sum = 0
loop:
    sum = sum + n
    n = n - 1
    if n goto loop
    return sum
"""


def nothing(problem):
    return kempe.Placement(problem)


def at_random(problem):
    """Cuts anywhere, evicts at will, and leaves no register for spill code."""
    chance = random.Random(len(problem.ranges))
    placement = kempe.Placement(problem)
    for whole in chance.sample(problem.ranges, len(problem.ranges)):
        cuts = [chance.randint(whole.start, whole.end) for _ in range(chance.choice([0, 1, 6]))]
        for live in whole.split(*cuts):
            if live.registers and chance.random() < 0.9:
                register = chance.choice(placement.free(live) or live.registers)
                for rival in placement.conflicts(live, register):
                    placement.unassign(rival)
                placement.assign(live, register)
    return placement


def allocated(allocator, text=LOOP, k=2):
    return kempe.allocate(kempe.parse_tac(text, kempe.Target.simple(k))[0], allocator)


def problem_of(text=LOOP, k=2):
    seen = []
    allocated(lambda problem: seen.append(problem) or nothing(problem), text, k)
    return seen[0], {live.value: live for live in seen[0].ranges}


@pytest.mark.parametrize("allocator", [nothing, at_random, EXAMPLE], ids=["none", "any", "example"])
def test_generated_functions_keep_their_meaning(allocator):
    for seed in range(50):
        assert generate(seed).failure(allocator) is None, seed


def test_the_registers_that_are_assigned_are_the_ones_used():
    def backwards(problem):
        placement = kempe.Placement(problem)
        for live in problem.ranges:
            placement.assign(live, placement.free(live)[-1])
        return placement

    allocation = allocated(backwards, k=8)
    assert set(allocation.registers_used) == {"r6", "r7"}
    assert allocation.spills == allocation.reloads == allocation.moves == 0


def test_parts_in_different_registers_are_joined_by_a_move():
    def moving(problem):
        placement = kempe.Placement(problem)
        loop = next(block for block in problem.blocks if block.block == "loop")
        for live in problem.ranges:
            if live.value == "n":
                before, inside = live.split(loop.start)
                placement.assign(before, "r2")
                assert list(placement.hints(inside)) == ["r2"]
                placement.assign(inside, "r1")
            else:
                placement.assign(live, "r0")
        return placement

    assert "r1 = r2 " in kempe.format_tac(allocated(moving, k=3))


def test_parts_share_out_the_points_and_the_uses_of_the_whole():
    _, ranges = problem_of()
    whole = ranges["sum"]
    parts = whole.split(*range(-9, whole.end + 9))
    assert len(parts) > 3
    assert sum(part.size for part in parts) == whole.size
    assert sum((part.uses for part in parts), ()) == whole.uses


def test_a_use_in_a_loop_costs_more():
    _, ranges = problem_of()
    in_loop, after = (use.cost for use in ranges["sum"].uses if use.reads)
    assert in_loop > after == kempe.Costs().reload


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda p, r: p.assign(r["sum"], "r0"), "LiveRange of n .* has r0 and is live at the same"),
        (lambda p, r: p.assign(r["n"], "r1"), "already has r0"),
        (lambda p, r: p.assign(r["n"].split(r["n"].end - 8)[1], "r1"), "already has r0"),
        (lambda p, r: p.assign(r["sum"], 1), "1 is not the name of a register; .* may have r0 r1"),
        (lambda p, r: p.assign("sum", "r1"), "'sum' is not a LiveRange"),
        (lambda p, r: p.free(problem_of()[1]["n"]), "is not a LiveRange of this function"),
        (lambda p, r: p.unassign(r["sum"]), "has no register to give up"),
        (lambda p, r: r["sum"].split([8, 12]), "takes integers"),
    ],
)
def test_a_mistake_is_explained_at_its_line_and_changes_nothing(mistake, message):
    problem, ranges = problem_of()
    placement = kempe.Placement(problem)
    placement.assign(ranges["n"], "r0")
    with pytest.raises(kempe.CheckError, match=message) as caught:
        mistake(placement, ranges)
    assert (caught.value.file, caught.value.line) == (__file__, mistake.__code__.co_firstlineno)
    assert placement.register(ranges["n"]) == "r0"
    assert placement.free(ranges["sum"]) == ["r1"]


def test_a_clobbered_register_is_refused_with_the_instruction():
    problem, ranges = problem_of("func f(a):\n op f() with clobbers(r0)\n return a")
    assert ranges["a"].registers == ("r1",)
    with pytest.raises(kempe.CheckError, match="clobbered or taken at `op f"):
        kempe.Placement(problem).assign(ranges["a"], "r0")


@pytest.mark.parametrize("answer", [lambda _: None, lambda _: nothing(problem_of()[0])])
def test_any_other_answer_than_a_placement_of_the_problem_is_refused(answer):
    with pytest.raises(kempe.CheckError, match=r"must return a kempe\.Placement"):
        allocated(answer)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no_such_module:f", "No module named"),
        ("missing.py:f", "there is no file"),
        ("math:pi", "has no function 'pi'"),
        (":f", "has the form of neither"),
    ],
)
def test_a_name_that_leads_to_no_function_is_bad_input(name, message):
    with pytest.raises(kempe.InputError, match=message):
        allocated(name)
