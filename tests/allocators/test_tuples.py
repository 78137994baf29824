"""Tuples are allocated lane by lane, and `fewest_registers` comes near the peak demand."""

from contextlib import suppress
from pathlib import Path
from statistics import fmean

import pytest

import kempe
from kempe.checker.check import check_assignment
from kempe.pipeline.allocate import find_allocator
from kempe.pipeline.lanes import Attempts, scalars_of
from tests.support.allocators import HEURISTICS
from tests.support.cases import Case
from tests.support.commands import as_json
from tests.support.damage import KINDS, verdicts
from tests.support.generate import FEATURES, PLAIN_FEATURES, generate
from tests.support.kernels import GPU, kernel, peak_demand, registers_needed
from tests.support.tuple_programs import tuple_program

EXAMPLES = Path(__file__).parents[2] / "examples"
EVERY = (*HEURISTICS, f"{EXAMPLES / 'priority.py'}:allocate")
SMALL = kempe.with_tuples(kempe.Target.simple(8), [2, 4])
PACK = "t{part lane0} = a; " + "; ".join(
    f"t{{inout, part lane{at}}} = {name}" for at, name in enumerate("bcd", 1)
)


def proved(case, allocation):
    """Runs the allocation beside its original, and judges its text."""
    others = "".join(kempe.format_tac(kempe.allocate(each)) for each in case.functions()[1:])
    text = kempe.format_tac(allocation) + others
    assert case.difference(text) is None, case.name
    kempe.check_tac(case.text, text, case.target)
    return allocation


def allocated(body, allocator="split", target=GPU, **options):
    text = f"func f(a, b, c, d):\nclass reg4: t, u, v\n{body}\n"
    case = Case("f", text, target, [[1, 2, 3, 4], [9, 8, 7, 6]])
    return proved(case, kempe.allocate(case.functions()[0], allocator, **options))


@pytest.mark.parametrize("allocator", EVERY)
@pytest.mark.parametrize("after", ["", "op show(d, c, b, a)", "e = t{part lane2}; return e"])
def test_packing_four_values_takes_no_move_and_four_registers(allocator, after):
    allocation = allocated(f"{PACK}; op store(t); {after}", allocator)
    assert (allocation.cost, registers_needed(allocation)) == (0, 4)


@pytest.mark.parametrize("allocator", EVERY)
def test_lanes_go_round_a_loop_and_through_phis_with_no_move(allocator):
    body = """
        entry: u = op load(a, b, c, d)
        loop: v = phi(entry: u, loop: t)
            a = v{part lane0}; b = v{part lane1}; c = v{part lane2}; d = v{part lane3}
            a = a * b; c = c & 7; d = d + c; c = c + 1
    """
    allocation = allocated(f"{body}{PACK}; if c < 6 goto loop\nop store(t)", allocator)
    assert (allocation.cost, registers_needed(allocation)) == (0, 4)


@pytest.mark.parametrize("allocator", EVERY)
def test_a_live_lane_does_not_keep_the_dead_ones(allocator):
    body = (
        "t = op load(a); u = t; a, b, c = op three(); op show(a, b, c); d = u{part lane1}; print d"
    )
    target = kempe.with_tuples(kempe.Target.simple(4), [4])
    assert allocated(body, allocator, target).cost == 0
    assert allocated(body, allocator, target, lanes=False).spills


@pytest.mark.parametrize("late", ["a{late}", "a{anywhere, late}"])
@pytest.mark.parametrize("allocator", EVERY)
def test_a_late_input_is_outside_the_tuple_whose_part_is_written(allocator, late):
    body = f"t{{part lane1}} = op f({late}); e = t{{part lane1}}; return e"
    allocation = allocated(body, allocator, SMALL)
    result, read = allocation.locations(allocation.function.instructions()[0])
    first = int(result.removeprefix("r")) - 1
    assert read not in [f"r{first + lane}" for lane in range(4)]


def test_a_value_in_two_lanes_costs_one_move():
    assert allocated(f"b = a; {PACK}; op store(t)").moves == 1


def test_a_tuple_that_is_read_twice_is_put_together_once():
    assert allocated(f"{PACK}; op square(t, t, t{{part lane1}})").cost == 0


def test_a_constant_fills_a_tuple_at_a_phi():
    body = """
        entry: a = 0
        loop: t = phi(entry: 0, loop: u)
            a = a + 1; u{tied 1} = op add(t); if a < 3 goto loop
        b = u{part lane1}; op show(b, u)
    """
    allocation = allocated(body)
    assert allocation._assignment.by_lane
    assert (allocation.moves, allocation.recomputes) == (0, 1)


def test_fixed_tuples_draw_their_lanes_to_them():
    body = "a, b, c, d = op four(); " + PACK + "; $r8_r11 = t; u:r4_r7 = op call($r8_r11)"
    assert allocated(f"{body}; a = u{{part lane3}}; return a").cost == 0


def test_where_gives_the_live_lanes_of_a_tuple():
    body = "t = op load(a); c = op wait(); b = t{part lane3}; op show(b, t{part lane1}, c)"
    allocation = allocated(body, target=SMALL)
    load, _, copy, show = allocation.function.instructions()
    assert allocation.locations(load)[0] == "r0_r3"
    assert allocation.where("t", copy) == ("r1", "r3")
    assert (allocation.where("t", show), allocation.where("b", show)) == (("r1",), ("r3",))


def test_a_pair_is_spilled_whole_where_that_is_cheaper():
    body = "t = op make(); op call() with clobbers(r0_r3, r4_r7); op show(t, t{part lane0})"
    allocation = allocated(body, target=SMALL)
    assert (allocation.spills, allocation.reloads) == (1, 1)


def test_no_function_is_dearer_than_with_whole_tuples():
    for seed in range(8):
        (function,) = tuple_program(seed).functions()
        assert kempe.allocate(function).cost <= kempe.allocate(function, lanes=False).cost


def test_without_spills_lanes_are_moved_out_of_the_way():
    body = """
        t = op load(a); u = op load(); v = op load()
        b = t{part lane3}; c = u{part lane3}; op show(b, c, v)
    """
    assert allocated(body, target=SMALL, spill=False).slots == ()
    with pytest.raises(kempe.AllocationError):
        allocated(body, target=SMALL, spill=False, lanes=False)


def test_optimal_proves_nothing_about_lanes(tmp_path):
    pytest.importorskip("ortools")
    allocation = allocated(f"{PACK}; op store(t); print a", "optimal", SMALL, effort=0.05)
    assert (allocation.cost, allocation.lower_bound, allocation.proved) == (0, 0, False)
    path = kempe.dump(allocation.function, tmp_path)
    options = "--target", path.with_suffix(".toml"), "--allocator", "optimal", "--effort", "0.05"
    (found,) = as_json("alloc", path, *options)["functions"]
    assert (found["cost"], found["proved"]) == (0, False)


def test_an_allocation_by_lane_is_explained_but_not_renamed():
    allocation = allocated(f"{PACK}; op store(t); print a")
    assert "r0" in kempe.explain(allocation.function).why("a")
    assert "r0_r3" in kempe.explain(allocation.function, "coloring").html()
    with pytest.raises(kempe.InputError, match="lanes=False"):
        kempe.renamed_ssa(allocation)


@pytest.mark.parametrize("allocator", [*EVERY, "walk"])
def test_generated_functions_run_right_by_lane(allocator):
    cases = [tuple_program(seed) for seed in range(12)]
    cases += [generate(seed, FEATURES) for seed in range(40)]
    count = 0
    for case in cases:
        function = case.functions()[0]
        if scalars := scalars_of(function):
            attempts = Attempts(function, scalars, False)
            with suppress(kempe.AllocationError):
                if allocator == "walk":
                    assignment = attempts.by_walk()
                else:
                    assignment = attempts.by_allocator(find_allocator(allocator))
                check_assignment(assignment)
                proved(case, kempe.Allocation(function, assignment))
                count += 1
    assert count >= (5 if allocator == "walk" else 15)


def test_the_checker_rejects_damaged_lanes_that_run_wrong():
    cases = [kernel(1, size=0.1)]
    found = [each for case in cases for each in verdicts(case, "split", 0, len(KINDS))]
    wrong = [each for each in found if each.wrong and each.rejected is not None]
    assert len(wrong) > 3
    assert all(each.rejected for each in wrong)


def test_the_checker_holds_a_tuple_to_its_class_and_its_lanes_to_their_order():
    allocation = allocated(f"{PACK}; op store(t)")
    assignment, number = allocation._assignment, GPU.registers.index
    assignment.location[0], assignment.location[1] = number("r1"), number("r0")
    with pytest.raises(kempe.CheckError, match=r"reads t\[0\] from r0"):
        check_assignment(assignment)
    assignment.location[len(assignment.location) - 1] = number("r0_r2")
    with pytest.raises(kempe.CheckError, match="must be in class reg4"):
        check_assignment(assignment)


@pytest.mark.parametrize("tuples", [True, False])
def test_kernels_use_within_three_percent_of_their_peak_demand(tuples):
    over = []
    for seed in range(4):
        case = kernel(seed, tuples)
        (function,) = case.functions()
        allocation = proved(case, kempe.allocate(function, "fast", fewest_registers=True))
        assert allocation.slots == ()
        over.append(registers_needed(allocation) / peak_demand(function) - 1)
    assert min(over) >= 0 and fmean(over) <= 0.03


@pytest.mark.parametrize("allocator", EVERY)
def test_the_fewest_registers_are_at_most_one_more_than_the_pressure(allocator):
    for seed in range(10):
        case = generate(seed, PLAIN_FEATURES)
        case = Case(case.name, case.text, kempe.Target.simple(32), case.runs)
        function = case.functions()[0]
        pressure = max(len(kempe.liveness(function).peak.values), len(function.parameters))
        allocation = kempe.allocate(function, allocator, fewest_registers=True)
        assert len(proved(case, allocation).registers_used) <= pressure + 1


def test_any_function_can_aim_at_the_fewest_registers():
    for seed in range(25):
        case = generate(seed)
        proved(case, kempe.allocate(case.functions()[0], fewest_registers=True, rotate=seed % 2))


def test_a_fixed_register_is_used_anyway_so_no_move_avoids_it():
    body = "e:r9 = op make(a, b, c, d); e = e + 1; op show(e:r9)"
    assert allocated(body, fewest_registers=True).cost == 0


def test_the_command_aims_at_the_fewest_registers(tmp_path):
    path = tmp_path / "chain.tac"
    path.write_text("a = op make(); b = a + 1; c = b + 1; d = c + 1; return d")

    def used(*options):
        (found,) = as_json("alloc", path, "-k", "8", "--rotate", *options)["functions"]
        return found["registers_used"]

    assert used("--fewest-registers") == ["r0"] != used()
