import random

import pytest

import kempe


def solve(analysis, text):
    return kempe.dataflow(kempe.parse_tac(text)[0], analysis)


def shown(facts):
    return sorted(map(str, facts))


def at_end(analysis, text):
    return shown(list(solve(analysis, text).values())[-1].after)


BRANCHES = """
A: x = 5; y = 1; s = a + b
   if a goto B else C
B: y = 2; t = a * b; goto D
C: x = 5; a = 7; t = a * b
D: return t
"""


def test_a_constant_survives_a_join_only_if_every_path_agrees():
    result = solve("constants", BRANCHES)
    assert result["D"].before == {("x", 5)}
    assert (shown(result["B"].gen), shown(result["B"].kill)) == (["y = 2"], ["y = 1", "y = 2"])


def test_any_other_write_only_kills_a_constant():
    assert at_end("constants", "x = 5; y = x; z = 1; z = 2 + 2") == ["x = 5"]


def test_a_write_kills_what_its_value_holds_and_what_reads_it():
    assert shown(solve("available", BRANCHES)["D"].before) == ["t = a * b"]
    assert at_end("available", "x = a + b; y = x + c; x = c - a") == ["x = c - a"]


def test_an_increment_makes_nothing_available():
    assert at_end("available", "x = x + 1") == []


def test_loads_and_calls_are_no_expressions():
    assert at_end("available", "x = a[0]; y = call f(a); z = -a") == ["z = -a"]


def test_a_block_is_the_composition_of_its_statements():
    result = solve("available", "L: x = a + b; y = a + c; b = 1")
    assert [(shown(each.gen), shown(each.kill)) for _, each in result.statements("L")] == [
        (["x = a + b"], ["x = a + b"]),
        (["y = a + c"], ["y = a + c"]),
        ([], ["x = a + b"]),
    ]
    assert (shown(result["L"].gen), len(result["L"].kill)) == (["y = a + c"], 2)


def test_definitions_reach_along_any_path():
    assert shown(solve("reaching", BRANCHES)["D"].before) == [
        *("a@C:2", "a@parameter", "b@parameter", "s@A:3", "t@B:2", "t@C:3"),
        *("x@A:1", "x@C:1", "y@A:2", "y@B:1"),
    ]


def test_an_expression_is_very_busy_if_every_path_computes_it_first():
    result = solve("busy", BRANCHES)
    assert [shown(result[block].before) for block in "ABC"] == [["a + b"], ["a * b"], []]
    assert shown(solve("busy", "L: x = x + 1")["L"].before) == ["x + 1"]


def test_folding_follows_copies_and_wraps_but_does_not_divide_by_zero():
    text = "a = 9223372036854775807; b = a; c = b + 1; d = c / 0; e = -1 >> 70"
    assert at_end("folding", text) == [
        *("a = 9223372036854775807", "b = 9223372036854775807"),
        *("c = -9223372036854775808", "e = -1"),
    ]


def test_folding_is_optimistic_in_loops_and_runs_phis_in_parallel():
    text = """
    A: goto L
    L: k = phi(A: 3, L: j); a = phi(A: 1, L: b); b = phi(A: 2, L: a)
       j = k * 1
       if n goto L
    """
    assert shown(solve("folding", text)["L"].after) == ["j = 3", "k = 3"]


def test_an_entry_that_heads_a_loop_meets_the_boundary():
    assert solve("constants", "L: x = 1; goto L")["L"].before == set()


class Computes:
    def __init__(self, make):
        self.expression = make


def diamond(left, right, *after):
    """Each arm writes x by an expression, and then each of `after` writes a y."""
    builder = kempe.FunctionBuilder("f")
    builder.parameters("a")
    builder.label("top")
    builder.jump("if", to=["left", "right"])
    for label, make in ("left", left), ("right", right):
        builder.label(label)
        builder.instruction(Computes(make), [kempe.write("x"), kempe.read("a")])
        builder.jump("goto", to=["join"])
    builder.label("join")
    for make in after:
        builder.instruction(Computes(make), [kempe.write("y"), kempe.read("x")])
    return builder.finish()


@pytest.mark.parametrize("analysis", ["constants", "folding"])
@pytest.mark.parametrize("left, right", [(0.0, -0.0), (1, 1.0), (1, True), (2.5, 2.5)])
def test_constants_agree_only_if_they_are_spelt_alike(analysis, left, right):
    function = diamond(lambda: kempe.Constant(left), lambda: kempe.Constant(right))
    expected = [f"x = {left}"] * (repr(left) == repr(right))
    assert shown(kempe.dataflow(function, analysis)["join"].before) == expected


@pytest.mark.parametrize("held, folded", [(1.5, ["y = 3.0"]), ("label", [])])
def test_folding_evaluates_any_numbers_and_nothing_else(held, folded):
    def constant():
        return kempe.Constant(held)

    def doubled():
        return kempe.Expression("x * 2.0", ("x", kempe.Constant(2.0)), lambda a, b: a * b)

    after = kempe.dataflow(diamond(constant, constant, doubled), "folding")["join"].after
    assert shown(after) == [f"x = {held}", *folded]


def test_expressions_are_the_same_though_their_functions_are_made_afresh():
    def negated():
        return kempe.Expression("-a", ["a"], lambda a: -a)

    result = kempe.dataflow(diamond(negated, negated), "available")
    assert shown(result["join"].before) == ["x = -a"]
    assert shown(result.statements("left")[0][1].gen) == ["x = -a"]


class Dominators(kempe.GenKill):
    must = True

    def gen(self, block):
        return [block]


class Distance(kempe.Analysis):
    backward = True

    def initial(self):
        return float("inf")

    def boundary(self):
        return 0

    def meet(self, first, second):
        return min(first, second)

    def transfer(self, statement, value):
        return value + len(statement)


def test_gen_kill_runs_on_a_users_graph():
    result = kempe.dataflow(
        kempe.FlowGraph(0, {0: [1, 2], 1: [2, 3], 2: [1], 9: [3]}), Dominators()
    )
    assert {block: set(facts.before) for block, facts in result.items()} == {
        0: set(),
        1: {0},
        2: {0},
        3: {0, 1},
    }


def test_a_users_lattice_runs_backward_for_blocks_and_statements():
    statements = {"a": ["x", "yy"], "b": ["long one"], "c": ["z"]}
    graph = kempe.FlowGraph("a", {"a": ["b", "c"], "b": ["d"], "c": ["a", "d"]}, statements)
    result = kempe.dataflow(graph, Distance())
    assert [(each, facts.before, facts.after) for each, facts in result.statements("a")] == [
        ("x", 4, 3),
        ("yy", 3, 1),
    ]


def test_an_analysis_that_never_settles_is_an_error():
    class Longest(Distance):
        meet = staticmethod(max)
        initial = int

    with pytest.raises(kempe.InputError, match="Longest did not settle"):
        kempe.dataflow(kempe.FlowGraph("a", {"a": ["a"]}), Longest())


def test_the_trace_starts_optimistic_and_ends_at_the_result():
    result = solve("constants", "A: x = 1; y = 2\nL: x = 3\nif n goto L")
    start, first, *_, last = result.passes
    assert (start.visited, len(start.after["A"])) == ((), 3)
    assert first.visited[:2] == ("A", "L")
    assert shown(first.before["L"]) == ["x = 1", "y = 2"]
    assert shown(last.before["L"]) == ["y = 2"]
    assert last.after == {block: facts.after for block, facts in result.items()}


@pytest.mark.parametrize("analysis", ["liveness", "reaching", "constants", "busy"])
def test_deeply_nested_loops_in_any_order_take_a_handful_of_passes(analysis):
    depth = 333
    blocks = [f"B{depth}: z = p + 1; goto H{depth - 1}", "X0: return"]
    for level in range(depth):
        blocks.append(f"H{level}: if v{level} goto B{level + 1} else X{level}")
        if level:
            blocks.append(f"B{level}: w{level} = {level}; goto H{level}")
            blocks.append(f"X{level}: u{level} = t{level} + 1; goto H{level - 1}")
    random.Random(1).shuffle(blocks)
    result = solve(analysis, "\n".join(["func f():", "goto H0", *blocks]))
    assert len(result) == 1000
    assert len(result.passes) <= 8


def test_a_long_chain_needs_no_recursion():
    chain = kempe.FlowGraph(0, lambda block: [block + 1] * (block < 20_000), lambda _: ["x"])
    assert kempe.dataflow(chain, Distance())[0].before == 20_001


@pytest.mark.parametrize("analysis", ["live", Dominators, None])
def test_what_is_no_analysis_is_an_input_error(analysis):
    with pytest.raises(kempe.InputError):
        solve(analysis, "x = 1")


class Seen(kempe.Analysis):
    """Changes its sets in place, as a first attempt often does."""

    initial = boundary = set

    def meet(self, first, second):
        first.update(second)
        return first

    def transfer(self, statement, value):
        value.add(statement)
        return value


def test_an_analysis_may_change_its_sets_in_place():
    successors = {"a": ["b", "c"], "b": ["d"], "c": ["d"]}
    result = kempe.dataflow(kempe.FlowGraph("a", successors, lambda at: [at, at.upper()]), Seen())
    assert {block: "".join(sorted(facts.before)) for block, facts in result.items()} == {
        "a": "",
        "b": "Aa",
        "c": "Aa",
        "d": "ABCabc",
    }
    assert [len(facts.after) for _, facts in result.statements("b")] == [3, 4]


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"gen": lambda self, block: block}, r"gen\('top'\) must give a list"),
        ({"kill": lambda self, block: None}, r"kill\('top'\) must give a list"),
        ({"gen": lambda self, block: [[block]]}, "a fact must be hashable"),
        ({"on_edge": lambda self, source, target: [source]}, "on_edge must give a pair"),
        ({"must": lambda self: False}, "must be True or False, not a method"),
        ({"depends_on": lambda self, fact: [fact]}, "needs statements that have `writes`"),
    ],
)
def test_a_mistake_in_an_analysis_is_named(members, cause):
    mistaken = type("Mistaken", (Dominators,), members)
    with pytest.raises(kempe.InputError, match=cause):
        kempe.dataflow(kempe.FlowGraph("top", {"top": ["end"]}), mistaken())


def test_a_name_is_not_taken_for_a_list_of_letters():
    with pytest.raises(kempe.InputError, match=r"successors\('top'\) must give a list"):
        kempe.FlowGraph("top", {"top": "end"})


def test_an_expression_of_a_value_that_is_not_read_is_an_error():
    def negated():
        return kempe.Expression("-b", ["b"])

    with pytest.raises(kempe.InputError, match="has the input 'b'"):
        kempe.dataflow(diamond(negated, negated), "available")
