"""Kinds of fault that other allocators have shipped, each with the right value."""

import pytest

import kempe
from kempe import AllocationError, RegisterClass, Slot, Target
from kempe.tac.run.interpreter import StepLimitError
from kempe.tac.run.storage import Poison
from tests.support.allocators import ALLOCATORS
from tests.support.cases import OPTIMAL_EFFORT, Case, shown
from tests.support.shapes import SHAPES

pytestmark = pytest.mark.parametrize("allocator", ALLOCATORS)


class Allocated:
    """The first function of a text, allocated and checked."""

    def __init__(self, text, target, allocator):
        self.target = Target.simple(target) if isinstance(target, int) else target
        self.original = text
        effort = OPTIMAL_EFFORT if allocator == "optimal" else None
        functions = kempe.parse_tac(text, self.target)
        allocations = [kempe.allocate(each, allocator, effort=effort) for each in functions]
        self.allocation = allocations[0]
        self.text = "".join(map(kempe.format_tac, allocations))

    def shows(self, *arguments):
        assert Case("", self.original, self.target, [arguments]).difference(self.text) is None
        numbers = shown(self.text, *arguments, target=self.target)
        assert Poison not in map(type, numbers)
        return numbers

    def runs_as_the_original(self, *arguments):
        return self.shows(*arguments) == shown(self.original, *arguments, target=self.target)

    def instruction(self, words):
        (found,) = (i for i in self.allocation.function.instructions() if words in str(i.payload))
        return found

    def locations(self, words):
        return self.allocation.locations(self.instruction(words))


@pytest.mark.parametrize("k", [1, 2, 4])
def test_a_copy_is_not_lost(allocator, k):
    text = "entry: goto L; L: k = phi(entry: 3, L: j); print k; j = k - 1; if k goto L"
    assert Allocated(text, k, allocator).shows() == [3, 2, 1, 0]


@pytest.mark.parametrize("k", [2, 3, 4, 8])
def test_phis_swap(allocator, k):
    text = """
    func swap(p, q, turns):
    start: goto again
    again: u = phi(start: p, again: v); v = phi(start: q, again: u)
        left = phi(start: turns, again: fewer)
        shown = u + 10; print shown; fewer = left - 1
        if fewer > 0 goto again
    """
    assert Allocated(text, k, allocator).shows(1, 2, 3) == [11, 12, 11]


@pytest.mark.parametrize("k", [1, 2, 4])
def test_a_phi_that_feeds_itself_outlives_the_loops_body(allocator, k):
    text = "entry: goto L; L: a = phi(entry: 2, L: a); t = a - 1; if t goto L"
    with pytest.raises(StepLimitError):
        Case("", Allocated(text, k, allocator).text, Target.simple(k), [[]], 500).expected()


@pytest.mark.parametrize("k", [1, 2, 4])
def test_a_critical_edges_move_runs_on_that_edge_alone(allocator, k):
    text = """
    func f(t):
    entry: goto H
    H: x = phi(entry: 1, B: 8)
    B: if t goto H else X
    X: z = phi(B: x); return z
    """
    assert Allocated(text, k, allocator).shows(0) == [1]


@pytest.mark.parametrize("k", [1, 2, 4])
def test_two_edges_to_one_block_each_get_their_moves(allocator, k):
    text = "func f(c, a, b): switch c goto J(a, b), J(b, a), J(7, a); J: x = phi(); y = phi()"
    allocated = Allocated(text + "; print x; return y", k, allocator)
    assert [allocated.shows(c, 5, 6) for c in range(3)] == [[5, 6], [6, 5], [7, 5]]


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("source", ["11", "b + 1"])
def test_a_dead_result_overwrites_nothing_live(allocator, k, source):
    text = f"func f(b:r0): a = {source}; d:r0 = 99; return a"
    assert Allocated(text, k, allocator).shows(10) == [11]


def test_an_unused_result_has_a_register_of_its_own(allocator):
    allocated = Allocated("q, m = op divmod(17, 5); return q", 2, allocator)
    assert set(allocated.locations("divmod")) == {"r0", "r1"}
    assert allocated.runs_as_the_original()


@pytest.mark.parametrize("source", ["6", "n + 1"])
def test_an_input_pinned_like_the_result_lives_on(allocator, source):
    text = f"func f(n): a = {source}; b:r0 = a:r0 * 7; c = b + a; return c"
    assert Allocated(text, 2, allocator).shows(5) == [48]


def test_one_value_is_in_two_places_at_once(allocator):
    allocated = Allocated("func f(a): b = a:r0 + a:r1; return b", 2, allocator)
    assert allocated.locations("+")[1:] == ("r0", "r1")
    assert allocated.shows(21) == [42]


@pytest.mark.parametrize(
    "statement",
    [
        "$r0 = op f(a{inout}, a:r0)",
        "op f(a:(r0, r1), a:(r0, r2), b:r0)",
        "op f(a:r0{memory}, a:(r0, r1), b:r0)",
    ],
)
def test_two_uses_of_a_value_do_not_take_a_register_that_another_needs(allocator, statement):
    allocated = Allocated(f"func f(a, b): {statement}; print a; return b", 3, allocator)
    assert allocated.runs_as_the_original(5, 6)


def test_a_tied_input_that_lives_on_costs_one_copy(allocator):
    text = "a = 5; b{tied 1} = a * a; c{tied 1} = b + 1; d{tied 1} = c - b; return d"
    allocated = Allocated(text, 4, allocator)
    allocation = allocated.allocation
    assert allocated.shows() == [1]
    assert (allocation.moves, allocation.spills, allocation.reloads) == (1, 0, 0)


def test_an_input_avoids_a_register_that_is_destroyed_early(allocator):
    allocated = Allocated("func f(a:r0): b, $r0{early} = op neg(a); return b", 2, allocator)
    assert allocated.locations("neg")[2] == "r1"
    assert allocated.runs_as_the_original(5)


@pytest.mark.parametrize("register", ["r0", "r1"])
def test_an_early_result_leaves_an_undefined_input_its_register(allocator, register):
    text = f"func f(): b{{early}} = op f(a:{register}{{undefined}}); return b"
    result, undefined = Allocated(text, 2, allocator).locations("op f")
    assert result != undefined == register


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("source", ["30", "n + 1"])
def test_a_value_survives_a_call(allocator, k, source):
    text = f"""
    func f(n): a = {source}; b:r0 = call twelve() with clobbers(r0, r1); c = a + b; return c
    func twelve(): return 12
    """
    assert Allocated(text, k, allocator).shows(29) == [42]


def test_an_instruction_may_read_a_value_and_destroy_every_register(allocator):
    text = "func f(n): a = n + 1; print a with clobbers(r0, r1); return a"
    assert Allocated(text, 2, allocator).shows(6) == [7, 7]


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("clobbers", ["", "with clobbers(r0)"])
def test_a_cycle_among_slots_keeps_both_values(allocator, k, clobbers):
    text = f"""
    func f(x, y, n):
    entry: goto L
    L: a = phi(entry: x, L: b); b = phi(entry: y, L: a); i = phi(entry: n, L: j)
        op use(a{{memory}}, b{{memory}}) {clobbers}
        j = i - 1; if j goto L
    print a; return b
    """
    allocated = Allocated(text, k, allocator)
    assert [allocated.shows(5, 6, n) for n in (1, 2, 3)] == [[5, 6], [6, 5], [5, 6]]


def test_constants_that_must_be_read_from_memory_get_slots(allocator):
    text = """
    func f(): A: goto B; B: x = phi(A: 3); y = phi(A: 2); z = call minus(x, y); return z
    func minus(a, b): print b; return a
    """
    assert Allocated(text, 1, allocator).shows() == [2, 3]


def test_a_value_that_a_branch_defines_is_spilled_after_the_branch(allocator):
    text = """
    func f(n):
    L: op work() with clobbers(r0, r1); print n
       n = op decrement(n) goto L, X
    X: op work() with clobbers(r0, r1); return n
    """
    allocated = Allocated(text, 2, allocator)
    assert allocated.allocation.spills > 0
    assert allocated.allocation.at_end("L") == ()
    assert all(allocated.runs_as_the_original(n) for n in range(8))


@pytest.mark.parametrize("k", [1, 2])
def test_a_handler_sees_the_value_from_before_the_exception(allocator, k):
    text = """
    func f(t, u):
        e = 5; if t goto H{unsplittable} with clobbers(r0)
        e = 6; if u goto H{unsplittable} with clobbers(r0)
        e = e + 1; return e
    H: return e
    """
    allocated = Allocated(text, k, allocator)
    assert [allocated.shows(*given) for given in ((1, 0), (0, 1), (0, 0))] == [[5], [6], [7]]


def test_a_spilled_value_is_reloaded_before_and_stored_after_it_is_modified(allocator):
    call = "op call() with clobbers(r0, r1)"
    allocated = Allocated(f"func f(x): {call}; x{{inout}} = x + 1; {call}; return x", 2, allocator)
    kinds = [getattr(step, "kind", "") for step in allocated.allocation.steps("entry")]
    assert kinds[-6:] == ["reload", "", "spill", "", "reload", ""]
    assert allocated.shows(41) == [42]


def test_a_function_that_returns_twice_shares_no_slot(allocator):
    text = """
    func f() with returns_twice:
        x = op one(); again = op setjmp() with clobbers(r0, r1)
        if again goto second
        y = op two(); op longjmp() with clobbers(r0, r1); return y
    second: return x
    """
    allocation = Allocated(text, 2, allocator).allocation
    steps = [step for block in allocation.function.blocks for step in allocation.steps(block)]
    slots = {step.value: step.target for step in steps if getattr(step, "kind", "") == "spill"}
    assert isinstance(slots["x"], Slot)
    assert slots["x"] != slots["y"]


def test_overlapping_registers_share_no_unit(allocator):
    target = Target(
        "z80",
        {"byte": RegisterClass(list("bcde"), 1), "word": RegisterClass(["bc", "de"], 2)},
        units={"bc": ["b", "c"], "de": ["d", "e"]},
    )
    text = "class word: w; p = n + 1; w = p * 100; q = p + 1; op use(w, p, q); print w; print p"
    allocated = Allocated(text + "; return q", target, allocator)
    assert sorted("".join(allocated.locations("use"))) == ["b", "c", "d", "e"]
    assert allocated.shows(2) == [300, 3, 4]


def test_too_few_registers_is_an_error_that_names_the_instruction(allocator):
    with pytest.raises(AllocationError, match=r"`a\[i\] = x`") as raised:
        Allocated("func f(a, i, x):\n  print a\n  a[i] = x", 2, allocator)
    assert raised.value.line == 3


HALVES = Target(
    "halves",
    {"pair": RegisterClass(["BC", "DE"], 2), "byte": RegisterClass(list("BCDE"), 1)},
    units={"BC": ["B", "C"], "DE": ["D", "E"]},
    parts={"low": {"BC": "C", "DE": "E"}, "high": {"BC": "B", "DE": "D"}},
    callee_saved=["DE"],
)


@pytest.mark.parametrize(
    "marks, clobbers", [("", "BC"), ("", "DE"), (", memory", "BC, DE"), ("", "B")]
)
def test_a_value_that_is_modified_in_part_avoids_the_clobbers(allocator, marks, clobbers):
    text = f"op bump(p{{inout, part low{marks}}}) with clobbers({clobbers}); return p"
    assert Allocated(text, HALVES, allocator).runs_as_the_original(7)


@pytest.mark.parametrize("pin, clobbers", [("", "BC, DE"), (":BC", "B")])
def test_a_part_cannot_be_modified_where_the_rest_would_be_clobbered(allocator, pin, clobbers):
    text = f"op bump(p{pin}{{inout, part low}}) with clobbers({clobbers}); return p"
    with pytest.raises(AllocationError, match=r"op bump.*no register that p may use"):
        Allocated(text, HALVES, allocator)


def test_different_parts_cannot_be_tied(allocator):
    with pytest.raises(kempe.InputError, match="the same part"):
        Allocated("q{part low, tied 1} = op f(p{part high}); return q", HALVES, allocator)


def test_a_callee_saved_register_that_the_function_names_is_reported(allocator):
    text = "$DE = a; op f($DE); return"
    assert Allocated(text, HALVES, allocator).allocation.callee_saved_used == ("DE",)


def test_a_register_that_is_live_along_an_edge_may_be_filled_from_a_slot(allocator):
    text = "op f() with clobbers(r0, r1); $r0 = a; goto L; L: b = $r0; return b"
    assert Allocated(text, 2, allocator).shows(5) == [5]


@pytest.mark.parametrize("shape", SHAPES.values())
def test_a_shape_that_has_taken_quadratic_time_runs_right(allocator, shape):
    assert shape(6 if allocator == "optimal" else 60).failure(allocator) is None


@pytest.mark.parametrize("statement", ["$B = p", "p = $B", "print p:(DE, B)"])
def test_a_register_that_is_too_narrow_for_its_value_is_refused(allocator, statement):
    with pytest.raises(kempe.InputError, match="B is narrower than p"):
        Allocated(statement, HALVES, allocator)


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("result", ["b{early, memory}", "a{early, memory, inout}"])
def test_an_early_result_that_may_be_in_memory_avoids_an_undefined_input(allocator, k, result):
    text = f"func f(a:r0): {result} = op f(u:r0{{undefined}}); print a; return {result[0]}"
    assert Allocated(text, k, allocator).runs_as_the_original(3)


def test_a_value_modified_early_leaves_the_register_of_its_copy(allocator):
    text = "func f(a): b = a; op f(a{inout, early}, b); return a"
    assert Allocated(text, 3, allocator).runs_as_the_original(3)


def test_a_value_read_and_written_by_one_instruction_has_one_place_in_memory(allocator):
    call = "op g() with clobbers(r0, r1)"
    text = f"func f(a): {call}; a{{memory}} = op f(a{{memory}}) with one_memory; {call}; return a"
    assert Allocated(text, 2, allocator).runs_as_the_original(3)


@pytest.mark.parametrize("held", ["$r2", "$r1, $r2"])
@pytest.mark.parametrize(
    "statement",
    [
        "op f(v:(r1){memory})",
        "op f(v:(r1){memory}, v{memory})",
        "op f(v:(r0){memory}, v{memory}) with one_memory",
        "op f(v{memory}, v{anywhere, late})",
        "op f(v{anywhere, late}, v:(r1){memory}, v{anywhere})",
        "v:(r1){inout, memory} = op f()",
        "v:(r1){memory} = op f(v{memory})",
        "v{memory} = op f(v{memory}, v:(r0){memory})",
        "v:(r1){memory, tied 1} = op f(v:(r1){memory})",
    ],
)
def test_an_operand_stays_in_memory_while_all_its_class_is_held(allocator, statement, held):
    target = Target("t", {"reg": ["r0", "r1", "r2"], "last": ["r2"]})
    text = f"""func f():
        class last: v
        v = op make(); {held} = op hold(); {statement}; op release({held}); print v"""
    assert Allocated(text, target, allocator).runs_as_the_original()


def test_a_dead_result_is_not_spilled_even_where_spills_are_free(allocator):
    target = Target("t", {"reg": ["r0", "r1"]}, costs=kempe.Costs(spill=0))
    text = """func f() with returns_twice:
        v = op make(); op g() with clobbers(r0, r1); v:(@out+0){inout} = op change(); return"""
    allocated = Allocated(text, target, allocator)
    assert "spill" not in allocated.text.split("op change")[-1]
    assert allocated.runs_as_the_original()
