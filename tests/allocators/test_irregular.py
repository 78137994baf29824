"""Machines that lack some edits get only those that they have, and few of them."""

from functools import cache

import pytest

import kempe
from kempe import AllocationError, RegisterClass, Target
from tests.support.allocators import HEURISTICS
from tests.support.cases import Case
from tests.support.families import SMALL_MACHINES
from tests.support.generate import ALL_FEATURES, FEATURES, generate
from tests.support.small_machines import (
    M6502,
    M6502_WITHOUT_CARRY,
    Z80,
    copies_in,
    unreal_copies,
)
from tests.support.targets import IRREGULAR

PRIORITY = f"{__file__.rpartition('tests')[0]}examples/priority.py:allocate"
THOUGHTFUL = (*HEURISTICS, PRIORITY)


def all_in_memory(problem):
    return kempe.Placement(problem)


EVERY = pytest.mark.parametrize(
    "allocator", [*THOUGHTFUL, all_in_memory], ids=[*HEURISTICS, "priority", "all_in_memory"]
)
EVERY_THOUGHTFUL = pytest.mark.parametrize("allocator", THOUGHTFUL, ids=[*HEURISTICS, "priority"])


@cache
def cases(family):
    return [SMALL_MACHINES[family](seed) for seed in range(12)]


def judged(case, allocator, **options):
    """The first function's allocation, once its text has proved real and right."""
    allocations = [kempe.allocate(each, allocator, **options) for each in case.functions()]
    text = "".join(map(kempe.format_tac, allocations))
    assert unreal_copies(text, case.target) == [], case.name
    assert case.difference(text) is None, case.name
    kempe.check_tac(case.text, text, case.target)
    return allocations[0]


def allocated(text, target, allocator, **options):
    arguments = [7, 11, 13][: len(kempe.parse_tac(text, target)[0].parameters)]
    return judged(Case("by hand", text, target, [arguments]), allocator, **options)


def copies(allocation):
    return ", ".join(f"{to}={source}" for to, source in copies_in(kempe.format_tac(allocation)))


@pytest.mark.parametrize("family", SMALL_MACHINES)
@EVERY
def test_generated_programs_use_only_real_instructions_and_run_right(allocator, family):
    for case in cases(family):
        judged(case, allocator)


@pytest.mark.parametrize("target", [M6502_WITHOUT_CARRY, Z80], ids=["6502", "z80"])
def test_those_programs_get_unreal_instructions_if_the_target_hides_its_rules(target):
    classes = {name: each._replace(spill=True) for name, each in target.classes.items()}
    classes.setdefault("carry", RegisterClass(["cf"], 1))
    regular = Target(target.name, classes, units=target.units, parts=target.parts)
    texts = (case.text for case in cases(target.name))
    allocations = (kempe.allocate(kempe.parse_tac(text, regular)[0], "fast") for text in texts)
    assert sum(bool(unreal_copies(kempe.format_tac(each), regular)) for each in allocations) > 6


@pytest.mark.parametrize("allocator", THOUGHTFUL, ids=[*HEURISTICS, "priority"])
def test_generated_irregular_targets_run_right(allocator):
    for seed in (*range(30), 150, 271):  # these two leave their class, and park an alias
        assert generate(seed, (*FEATURES, IRREGULAR)).failure(allocator) is None, seed


@pytest.mark.parametrize("allocator", HEURISTICS)
def test_generated_irregular_targets_run_right_under_a_collector(allocator):
    for seed in (*range(20), 101989):  # in that one, a reference is in part of a borrowed register
        assert generate(seed, (*ALL_FEATURES, IRREGULAR)).failure(allocator) is None, seed


@pytest.mark.parametrize(
    "target, text, cost",
    [
        (M6502, "func f(p:x):\n op use(p:y)", 2),  # through a
        (M6502, "func f(p:x, q:a):\n op use(p:y, q:a)", 4),  # through a slot, since a is occupied
        (M6502, "func f(p:x, q:y):\n op use(p:y, q:x)", 6),  # one through each
        (M6502, "func f($x):\n $y = $x\n op use($y)", 2),
        (M6502, "func f(p:y):\n $sp = p", 3),
        # It waits in a, though y comes first in the class.
        (M6502, "func f(p:x):\n op g() with clobbers(x)\n op use(p:x)", 2),
        (M6502, "func f(p:x):\n op g() with clobbers(x)\n op use(p)", 1),
        # It is made and used in a, which alone can be stored, though b comes first.
        (Z80, "func f():\n p = op make()\n op g() with clobbers(a, bc, de, hl)\n op use(p)", 6),
        (Z80, "func f(p:b):\n op g() with clobbers(a, bc, de, hl)\n op use(p:b)", 8),
        # To store b, a waits in a free register.
        (Z80, "func f(p:b, q:a):\n op g(q:a) with clobbers(a, bc, de, hl)\n op use(p:a)", 9),
        (Z80, "func f(w:ix):\n class pair: w\n op use(w:hl)", 4 + 4),  # and 4 to save ix
    ],
)
@EVERY_THOUGHTFUL
def test_a_small_function_costs_the_least_that_it_can(allocator, target, text, cost):
    allocation = allocated(text, target, allocator)
    assert allocation.cost == cost, copies(allocation)


@EVERY_THOUGHTFUL
def test_a_hop_waits_in_a_slot_if_every_register_is_occupied(allocator):
    """The carry is free, and there are moves to it and back, but it holds only one bit."""
    named = "$a, $c, $de, $hl, $ix"
    text = f"func f(p:b, {named}):\n op g() with clobbers(b)\n op use(p:b, {named})"
    case = Case("full", text, Z80, [[1, 2, 3, 4, 5, 6]])
    assert copies(judged(case, allocator)) == "@=a, a=b, @=a, a=@, @=a, a=@, b=a, a=@"


@pytest.mark.parametrize("ending", ["", " with returns_twice"])
@pytest.mark.parametrize(
    "body",
    [
        "n = w{part lo}\n op use(n:h, w:ix, $a, $bc, $de)",
        "w{inout, part lo} = m\n op use(m:h, w:ix, $a, $bc, $de)",
        "$l = w{part hi}\n op use($l, m:h, w:ix, $a, $bc, $de)",
    ],
)
@EVERY
def test_the_copy_of_a_part_is_reseated_though_all_is_occupied(allocator, body, ending):
    text = f"func f(w:ix, m:h, $a, $bc, $de){ending}:\n class pair: w\n {body}"
    judged(Case("part", text, Z80, [[1, 2, 3, 4, 5]]), allocator)


@pytest.mark.parametrize("ending", ["", " with returns_twice"])
@pytest.mark.parametrize(
    "copy", ["n:y = p", "n = p:x", "n:y{early} = p", "n{early} = p:x", "n:y = p with clobbers(y)"]
)
@EVERY
def test_a_copy_with_constraints_is_a_real_move_too(allocator, copy, ending):
    text = f"func f(p:x, q:a){ending}:\n {copy}\n op use(n:y, p:x, q:a)"
    allocated(text, M6502, allocator)


@EVERY_THOUGHTFUL
def test_a_detour_needs_no_slot_where_spills_are_forbidden(allocator):
    dear = Target(
        "6502", M6502.classes, other_registers=["sp"], moves=M6502.moves, costs=kempe.Costs(move=5)
    )
    text = "func f(p:x):\n op use(p:y)"
    assert copies(allocated(text, dear, allocator)) == "@=x, y=@"
    assert copies(allocated(text, dear, allocator, spill=False)) == "a=x, y=a"
    with pytest.raises(AllocationError, match="without spills"):
        allocated("func f(p:x, q:a):\n op use(p:y, q:a)", dear, allocator, spill=False)


TWO_CARRIES = "func f():\n class carry: j, k\n k = {}\n j = op cmp()\n op use(j)\n op use(k)"


@EVERY
def test_a_carry_is_rematerialized_or_goes_through_a_where_it_may(allocator):
    again = allocated(TWO_CARRIES.format(1), M6502, allocator)
    assert (again.slots, again.recomputes) == ((), 1)
    assert "a=cf, @=a" in copies(allocated(TWO_CARRIES.format("op test()"), Z80, allocator))


@pytest.mark.parametrize(
    "text, line, cause",
    [
        (TWO_CARRIES.format("op test()"), 4, "for k at `j = op cmp.*class carry cannot spill"),
        (
            "func f():\n class carry: k\n k = op cmp()\n op g()\n op h() with clobbers(cf)\n"
            " op i(k)",
            5,
            r"for k at `op h\(\)",
        ),
        (
            "func f():\n class carry: k\n k = op cmp()\n n = k\n print n",
            4,
            "carry [kn] before `n = k`",
        ),
        ("func f(p):\n n:y = p:x", 2, "copy p at `n.*no move from x to y"),
        ("func f(j, k):\n class carry: j, k\n call g(j, k)", 1, "parameters of f"),
    ],
)
@EVERY
def test_what_cannot_be_done_names_the_value_and_the_instruction(allocator, text, line, cause):
    with pytest.raises(AllocationError, match=cause) as caught:
        kempe.allocate(kempe.parse_tac(text, M6502)[0], allocator)
    assert caught.value.line == line


@EVERY
def test_values_that_cannot_spill_move_among_their_registers(allocator):
    target = Target("p", {"reg": ["r0"], "mask": RegisterClass(["p0", "p1", "p2"], spill=False)})
    text = """func f(n):
        class mask: u, v, s, t
        entry: u = op one()
        v = op two()
        loop: s = phi(entry: u, loop: t)
        t = phi(entry: v, loop: s)
        op g(s) with clobbers(p0)
        op h(t:p1) with clobbers(p2)
        n = n - 1
        if n goto loop
        op use(s, t)"""
    case = Case("masks", text, target, [[3]])
    text = kempe.format_tac(kempe.allocate(case.functions()[0], allocator))
    assert case.difference(text) is None
    assert [each for each in copies_in(text) if "@" in each and "r0" not in each] == []


@EVERY
def test_a_class_that_cannot_spill_gets_no_slot_under_any_constraint(allocator):
    """The generator counts on spills, so some of its functions have no allocation."""
    masks = RegisterClass([f"p{number}" for number in range(5)], 4, spill=False)
    target = Target("p", {"reg": ["r0", "r1", "r2"], "mask": masks}, other_registers=["sp"])
    failures = []
    for seed in range(25):
        case = generate(seed, set(FEATURES) - {"overlaps", "aliases"}, given=target)
        failures.append(case.failure(allocator))
    assert {failure.kind for failure in failures if failure} == {"AllocationError"}
    assert failures.count(None) > 12


@pytest.mark.parametrize("dear", ["one", "two"])
@pytest.mark.parametrize("allocator", HEURISTICS)
def test_the_value_of_the_cheaper_class_is_the_one_to_spill(allocator, dear):
    classes = {name: RegisterClass(["r0", "r1"]) for name in ("one", "two")}
    classes[dear] = classes[dear]._replace(costs={"spill": 20, "reload": 30})
    text = """func f():
        class two: v
        u = op a()
        v = op b()
        w = op c()
        op d(w)
        op e(u, v)"""
    function = kempe.parse_tac(text, Target("t", classes))[0]
    assert kempe.allocate(function, allocator).cost == 4


@pytest.mark.parametrize(
    "body, cost",
    [
        ("u:r0 = op a()\n op b(u:r1)", 3),
        ("u = op a()\n op b() with clobbers(r0, r1)\n op c(u)", 5 + 7),
        ("u = op a()\n op b() with clobbers(r0, r1)\n op c(u{memory})", 5 + 0.5),
        ("u = 1\n op b(u) with clobbers(r0, r1)\n op c(u)", 0.25),
    ],
)
@pytest.mark.parametrize("allocator", HEURISTICS)
def test_the_cost_is_that_of_the_class(allocator, body, cost):
    own = {"move": 3, "spill": 5, "reload": 7, "recompute": 0.25, "memory_operand": 0.5}
    target = Target("t", {"own": RegisterClass(["r0", "r1"], costs=own), "other": ["f0"]})
    function = kempe.parse_tac(f"func f():\n {body}", target)[0]
    assert kempe.allocate(function, allocator).cost == cost


def test_optimal_gives_the_best_heuristic_result_as_not_proved():
    pytest.importorskip("ortools")
    for case in cases("z80")[1:3]:
        best = judged(case, "optimal")
        assert best.cost == min(judged(case, each).cost for each in HEURISTICS)
        assert not best.proved
        assert best.lower_bound <= best.cost


@pytest.mark.parametrize("later", ["print b", "print a; print b"])
@pytest.mark.parametrize(("a", "b"), [("p0", "p2"), ("p2", "p0")])
@EVERY
def test_two_pairs_change_places_for_the_only_move_between_their_halves(allocator, a, b, later):
    target = Target(
        "t",
        {"reg": ["r0", "r1", "r2", "r3"], "pair": RegisterClass(["p0", "p2"], size=16)},
        units={"p0": ["r0", "r1"], "p2": ["r2", "r3"]},
        parts={"lo": {"p0": "r0", "p2": "r2"}, "hi": {"p0": "r1", "p2": "r3"}},
        moves={"r1": ["r2"]},
    )
    text = f"""func f():
        class pair: a, b
        a:{a} = op one(); b:{b} = op other(); b{{inout, part lo}} = a{{part hi}}; {later}"""
    judged(Case("", text, target, [()]), allocator, lanes=False)
