import subprocess
import sys
from itertools import combinations, product
from random import Random

import pytest

import kempe
from kempe.formats.graphviz import graphviz_lines
from tests.support.memory import with_peak

METHODS = ["basic", "dsatur", "optimal"]


def random_graph(seed, most=7):
    random = Random(seed)
    nodes = range(random.randint(0, most))
    density = random.random()
    edges = [pair for pair in combinations(nodes, 2) if random.random() < density]
    return kempe.Graph(edges, nodes=nodes, weights={node: random.randint(0, 9) for node in nodes})


def random_rows(seed, most=7):
    random = Random(seed)
    begins = [random.randint(0, most) for _ in range(random.randint(1, most))]
    return [
        (key, begin, begin + random.randint(1, 5), random.choice((0, 1, 2, 3, 0.1, 2.5)))
        for key, begin in enumerate(begins, 1)
    ]


def least_spilled_weight(graph, k):
    edges = [tuple(map(graph.nodes.index, edge)) for edge in graph.edges()]
    return min(
        sum(graph.weight(node) for node, each in zip(graph.nodes, colors, strict=True) if each < 0)
        for colors in product(range(-1, k), repeat=len(graph.nodes))
        if all(colors[u] != colors[v] or colors[u] < 0 for u, v in edges)
    )


def basic_by_the_book(graph, k):
    left, removed = set(graph.nodes), []
    colors = dict.fromkeys(graph.nodes, -1)
    while left:
        degree, node = min((len(left.intersection(graph.neighbors(each))), each) for each in left)
        if degree < k:
            removed.append(node)
        else:
            _, node = min((graph.weight(each), each) for each in left)
        left.remove(node)
    for node in reversed(removed):
        colors[node] = min(set(range(k)) - {colors[each] for each in graph.neighbors(node)})
    return colors


def needs_solver(method):
    if method == "optimal":
        pytest.importorskip("ortools")


def test_ranges_clash_when_each_begins_before_the_other_ends():
    for seed in range(50):
        rows = random_rows(seed, 20)
        clashes = [(a[0], b[0]) for a, b in combinations(rows, 2) if a[1] < b[2] and b[1] < a[2]]
        assert list(kempe.Graph.from_ranges(reversed(rows)).edges()) == clashes


def test_basic_is_the_published_method():
    for seed, k in product(range(100), (1, 2, 4)):
        for graph in random_graph(seed, 14), kempe.Graph.from_ranges(random_rows(seed, 20)):
            assert kempe.color(graph, k, method="basic") == basic_by_the_book(graph, k)


def test_basic_never_spills_a_light_range_that_it_has_set_aside():
    graph = kempe.Graph.from_ranges([(1, 0, 3, 50), (2, 0, 3, 40), (3, 8, 9, 1)])
    assert kempe.color(graph, 1) == {1: 0, 2: -1, 3: 0}


@pytest.mark.parametrize("method", METHODS)
def test_colourings_are_valid_and_rotation_spills_the_same_nodes(method):
    needs_solver(method)
    for seed, k in product(range(40), (None, 0, 1, 3, 10**30)):
        for graph in random_graph(seed, 12), kempe.Graph.from_ranges(random_rows(seed, 20)):
            plain = kempe.color(graph, k, method=method)
            rotated = kempe.color(graph, k, method=method, rotate=True)
            assert plain.spilled == rotated.spilled
            for colors in plain, rotated:
                assert not graph.conflicts(colors)
                assert max(colors.values(), default=-1) < (plain.count if k is None else k)
                assert k is not None or not colors.spilled


@pytest.mark.parametrize("method", METHODS)
def test_rotation_does_not_reuse_a_register_at_once(method):
    graph = kempe.Graph.from_ranges((key, key, key + 1) for key in range(5))
    assert list(kempe.color(graph, 3, method=method).values()) == [0] * 5
    assert list(kempe.color(graph, 3, method=method, rotate=True).values()) == [0, 1, 2, 0, 1]


def test_dsatur_colours_a_crown_with_two_colours():
    crown = kempe.Graph((2 * u, 2 * v + 1) for u in range(6) for v in range(6) if u != v)
    assert kempe.color(crown, method="dsatur").count == 2


def test_dsatur_spills_the_lighter_node():
    triangle = kempe.Graph([("a", "b"), ("b", "c"), ("a", "c")], weights={"a": 1, "b": 5, "c": 9})
    assert kempe.color(triangle, 2, method="dsatur").spilled == ("a",)


def test_dsatur_spills_one_crowded_node_to_keep_many():
    star = kempe.Graph(("hub", leaf) for leaf in range(5))
    assert kempe.color(star, 1, method="dsatur").spilled == ("hub",)


def test_optimal_spills_the_least_weight():
    needs_solver("optimal")
    for seed, k in product(range(60), (1, 2)):
        for graph in random_graph(seed), kempe.Graph.from_ranges(random_rows(seed)):
            colors = kempe.color(graph, k, method="optimal")
            assert colors.proved
            assert colors.spilled_weight == pytest.approx(least_spilled_weight(graph, k))


def chromatic_number(graph):
    """By inclusion and exclusion over the counts of independent sets."""
    count = len(graph.nodes)
    independent = [1]
    for node in range(count):
        apart = ~sum(1 << other for other in graph.neighbors(node))
        independent += [
            each + independent[subset & apart] for subset, each in enumerate(independent)
        ]
    signed = [
        ((-1) ** (count - subset.bit_count()), each) for subset, each in enumerate(independent)
    ]
    return next(k for k in range(count + 1) if sum(sign * each**k for sign, each in signed) > 0)


def test_optimal_uses_the_fewest_colours_also_where_heuristics_do_not():
    needs_solver("optimal")
    beaten = 0
    for seed in range(120):
        random = Random(seed)
        edges = [pair for pair in combinations(range(13), 2) if random.random() < 0.5]
        graph = kempe.Graph(edges, nodes=range(13))
        heuristic = min(kempe.color(graph, method=each).count for each in ("basic", "dsatur"))
        colors = kempe.color(graph, method="optimal")
        assert colors.proved
        assert not graph.conflicts(colors)
        assert colors.count == chromatic_number(graph)
        beaten += colors.count < heuristic
    assert beaten


@pytest.mark.parametrize("method, effort", [("dsatur", 1), ("optimal", True), ("optimal", -1)])
def test_an_effort_that_means_nothing_is_refused(method, effort):
    with pytest.raises(kempe.InputError, match="effort"):
        kempe.color(kempe.Graph([(1, 2)]), method=method, effort=effort)


def test_optimal_says_when_it_ran_out_of_effort():
    pentagon = kempe.Graph((at, (at + 1) % 5) for at in range(5))
    colors = kempe.color(pentagon, method="optimal", effort=0)
    assert (colors.count, colors.proved) == (3, False)


def test_many_small_searches_spend_the_effort_too():
    needs_solver("optimal")
    triangles = kempe.Graph(((at, u), (at, v)) for at in range(50) for u, v in ("ab", "bc", "ac"))
    assert kempe.color(triangles, 2, method="optimal").proved
    assert not kempe.color(triangles, 2, method="optimal", effort=0.01).proved


def test_groups_are_the_maximal_sets_without_an_edge():
    for seed in range(60):
        graph = random_graph(seed)
        free = [
            set(group)
            for size in range(2, 8)
            for group in combinations(graph.nodes, size)
            if not any(graph.has_edge(*pair) for pair in combinations(group, 2))
        ]
        maximal = [sorted(each) for each in free if not any(each < other for other in free)]
        assert sorted(map(list, graph.sharing_groups())) == sorted(maximal)
        assert list(map(set, graph.sharing_pairs())) == [each for each in free if len(each) == 2]


def test_a_large_group_takes_memory_in_proportion_to_the_graph():
    path = kempe.Graph((at, at + 1) for at in range(10_000))
    assert path.edge_count == 10_000
    group, peak = with_peak(lambda: next(path.sharing_groups()))
    assert group == tuple(range(0, 10_001, 2))
    assert peak < 500 * len(path.nodes)


def test_ranges_with_too_many_clashes_to_list_still_count_them():
    graph = kempe.Graph.from_ranges((key, 0, 1) for key in range(10_000))
    assert repr(graph) == "<Graph: 10000 nodes, 49995000 edges>"


def test_networkx_round_trip_keeps_nodes_edges_and_weights():
    pytest.importorskip("networkx")
    graph = kempe.Graph([("a", "b")], nodes="cab", weights={"a": 2.5})
    again = kempe.Graph.from_networkx(graph.to_networkx())
    assert (again.nodes, [*again.edges()], again.weight("a")) == (graph.nodes, [("a", "b")], 2.5)


def test_names_stay_text_in_graphviz():
    lines = list(graphviz_lines(kempe.Graph(nodes=['"]; \\N &lt;']), "g"))
    assert lines[1] == r'  n0 [label="\"]; \\N &amp;lt;"];'


def test_only_the_solver_loads_a_heavy_package():
    script = (
        "import kempe, sys; graph = kempe.Graph.from_ranges([(1, 0, 2), (2, 1, 3)]);"
        "kempe.color(graph, 1); kempe.color(graph, 1, method='dsatur');"
        "print({'ortools', 'networkx', 'numpy', 'llvmlite'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_missing_solver_is_named_with_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools.graph.python.min_cost_flow", None)
    with pytest.raises(kempe.InputError, match=r"ortools.*extra `optimal`"):
        kempe.color(kempe.Graph.from_ranges([(1, 0, 2), (2, 1, 3)]), 1, method="optimal")


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: kempe.Graph([(1, 2, 3)]),
        lambda: kempe.Graph([(1, 2)], weights={3: 1}),
        lambda: kempe.Graph([(1, 2)], weights={1: float("nan")}),
        lambda: kempe.Graph.from_ranges([(1, 2)]),
        lambda: kempe.Graph.from_ranges([(1, "0", "2")]),
        lambda: kempe.Graph.from_ranges((key, 0, 1) for key in range(10_000)).neighbors(0),
        lambda: kempe.color([(1, 2)]),
        lambda: kempe.color(kempe.Graph(), -1),
        lambda: kempe.color(kempe.Graph(), method="best"),
    ],
)
def test_bad_arguments_are_input_errors(attempt):
    with pytest.raises(kempe.InputError):
        attempt()


def test_an_adjacency_dict_is_not_taken_for_pairs_of_letters():
    with pytest.raises(kempe.InputError, match="'t1' is a string"):
        kempe.Graph({"t1": ["t2"], "t2": ["t1"]})
