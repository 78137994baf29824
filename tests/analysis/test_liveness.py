import pytest

import kempe
from kempe.analysis.dataflow.classic import LiveValues
from tests.support.generate import generate

DIAMOND = """
func f(c, x1, x2):
top: if c goto B1 else B2
B1: goto B3
B2: goto B3
B3: x3 = phi(B1: x1, B2: x2)
    return x3
"""
SWAP = """
func f(p, q):
start: goto again
again: u = phi(start: p, again: v)
    v = phi(start: q, again: u)
    w = u - 1
    if w goto again else stop
stop: return
"""


def function(text, **options):
    return kempe.parse_tac(text, **options)[0]


def test_a_phi_input_is_live_on_its_own_edge_only():
    live = kempe.liveness(function(DIAMOND))
    assert (live["B1"].live_out, live["B2"].live_out) == ({"x1"}, {"x2"})
    assert (live["B1"].phi_uses, live["B3"].phi_defs) == ({"x1"}, {"x3"})
    assert live["B3"].live_in == live["B3"].ue_var == {"x3"}
    assert live["B3"].var_kill == set()


def test_the_block_convention_makes_each_input_leave_every_predecessor():
    live = kempe.liveness(function(DIAMOND), phi="block")
    assert live["B1"].live_out == live["B3"].live_in == live["B3"].ue_var == {"x1", "x2"}
    assert live["B3"].var_kill == {"x3"}


def test_skipping_self_edges_lets_a_temporary_take_a_swapped_register():
    swap = function(SWAP)
    assert kempe.liveness(swap)["again"].live_out == {"u", "v"}
    assert kempe.liveness(swap, "edge-skip-self")["again"].live_out == set()
    assert kempe.interference(swap).neighbors("w") == ("u", "v")
    assert kempe.interference(swap, "edge-skip-self").neighbors("w") == ()


def test_results_show_no_hidden_block_no_constant_and_nothing_unreachable():
    text = "func f(a):\nA: goto C\nB: z = a\ngoto C\nC: x = phi(A: 5, B: z)\nreturn x"
    for phi in "edge", "edge-skip-self", "block":
        live = kempe.liveness(function(text), phi)
        assert list(live) == ["A", "C"]
        assert live["A"].live_out == set()
    assert kempe.interference(function(text)).nodes == ("a", "x")


def test_a_result_is_computed_once():
    diamond = function(DIAMOND)
    assert kempe.liveness(diamond) is kempe.liveness(diamond)
    assert kempe.liveness(diamond) is not kempe.liveness(diamond, "block")


def test_each_instruction_has_its_live_sets():
    straight = function("x = a + b; y = x * a; return y")
    live = kempe.liveness(straight)
    assert [(live.before(each), live.after(each)) for each in straight.instructions()] == [
        ({"a", "b"}, {"a", "x"}),
        ({"a", "x"}, {"y"}),
        ({"y"}, set()),
    ]


def test_the_peak_counts_a_result_that_is_never_read():
    peak = kempe.liveness(function("dead = a + 1; x = a + b; return x")).peak
    assert (str(peak.after), peak.values) == ("dead = a + 1", {"a", "b", "dead"})


@pytest.mark.parametrize("phi", ["edge", "edge-skip-self", "block"])
def test_the_six_sets_solve_their_equations_and_equal_the_general_solvers(phi):
    for seed in range(120):
        drawn = generate(seed).functions()[0]
        live = kempe.liveness(drawn, phi)
        solved = kempe.dataflow(drawn, LiveValues(drawn, phi))
        assert list(solved) == list(live)
        for block, sets in live.items():
            assert (solved[block].before, solved[block].after) == (sets.live_in, sets.live_out)
            entering = [live[edge.target] for edge in drawn.edges(block)]
            leaving = sets.phi_uses.union(*(each.live_in - each.phi_defs for each in entering))
            assert sets.live_out == leaving
            assert sets.live_in == sets.phi_defs | sets.ue_var | (sets.live_out - sets.var_kill)
            by_statement = [(each, *facts[2:]) for each, facts in solved.statements(block)]
            assert by_statement == list(live.points(block))


def test_a_dead_result_interferes_with_what_is_live_after_it():
    assert kempe.interference(function("a = 11; d = 99; return a")).has_edge("a", "d")


def test_a_copy_alone_does_not_make_its_ends_interfere():
    assert not kempe.interference(function("b = a; c = a + b; return c")).has_edge("a", "b")
    assert kempe.interference(function("b = a; b = b + 1; c = a + b")).has_edge("a", "b")


def test_results_of_one_instruction_and_parameters_interfere_even_when_unused():
    graph = kempe.interference(function("func f(a, b):\nq, m = op divmod()\nreturn"))
    assert list(graph.edges()) == [("a", "b"), ("q", "m")]


def test_an_early_result_interferes_with_the_inputs():
    assert kempe.interference(function("b{early} = -a; return b")).has_edge("a", "b")


def test_a_graph_can_be_limited_to_one_class():
    target = kempe.Target("two", {"int": ["r0", "r1"], "float": ["f0"]})
    mixed = function("class float: x\nx = 1; a = 2; b = 3; op use(x, a, b)", target=target)
    assert list(kempe.interference(mixed, register_class="int").edges()) == [("a", "b")]


def test_a_value_in_a_loop_weighs_more():
    graph = kempe.interference(function("i = 9\nL: i = i - 1\nif i goto L\nreturn a"))
    assert graph.weight("i") > 10 * graph.weight("a")


@pytest.mark.parametrize("arguments", [("text",), (function(SWAP), "edges")])
def test_bad_arguments_are_input_errors(arguments):
    with pytest.raises(kempe.InputError):
        kempe.liveness(*arguments)
