import pytest

import kempe
from tests.support.commands import as_json, command


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "p.tac"
    path.write_text("L: x = 5\ny = x + a\nz = y * x\n")
    return path


def test_live_gives_six_sorted_sets_and_hides_the_block_for_live_out(program):
    assert as_json("live", program, "--live-out", "z,x")["functions"][0]["blocks"] == {
        "L": {
            "ue_var": ["a"],
            "var_kill": ["x", "y", "z"],
            "phi_defs": [],
            "phi_uses": [],
            "live_in": ["a"],
            "live_out": ["x", "z"],
        }
    }


@pytest.mark.parametrize(
    ("view", "text"),
    [("listing", "y = x + a  "), ("pressure", "2 live after `x = 5` in L"), ("live-out", "L:\n")],
)
def test_live_has_other_views(program, view, text):
    assert text in command("live", program, "--show", view)[1]


def test_dataflow_gives_facts_as_strings(program):
    blocks = as_json("dataflow", "constants", program)["functions"][0]["blocks"]
    assert blocks == {"L": {"gen": ["x = 5"], "kill": ["x = 5"], "in": [], "out": ["x = 5"]}}


@pytest.mark.parametrize("name", ["liveness", "reaching", "available", "folding", "busy"])
def test_the_last_pass_and_the_statements_agree_with_the_blocks(program, name):
    found = as_json("dataflow", name, program, "--trace", "--statements")["functions"][0]
    block = found["blocks"]["L"]
    assert found["passes"][-1]["blocks"]["L"] == {"in": block["in"], "out": block["out"]}
    assert block["statements"][0]["in"] == block["in"]
    assert block["statements"][-1]["out"] == block["out"]
    assert "pass 1 visits L" in command("dataflow", name, program, "--trace", "--statements")[1]


def test_a_wrong_mapping_is_a_fault_that_names_the_pair(program):
    status, output, _ = command("graph", program, "--mapping", "a=r0, x=r0, y=r1, z=spill")
    assert (status, output) == (1, "invalid: a and x interfere, but both are in r0\n")


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ('{"a": 0, "a": 1}', "names a twice"),
        ('{"a": [0]}', "must be a name or a number"),
        ("a=r0", "no place for x, y, z"),
        ("q=r0", "'q', which is no node"),
        ("a=r0, a=r1", "names a twice"),
        ("a=r0, x", "'x' no register"),
        ("{", "not valid JSON"),
    ],
)
def test_a_malformed_mapping_is_bad_input(program, mapping, cause):
    status, _, errors = command("graph", program, "--mapping", mapping)
    assert status == 2
    assert cause in errors


def test_a_colouring_is_a_valid_mapping(program, tmp_path):
    command("color", program, "--json", "-o", tmp_path / "m.json")
    assert command("graph", program, "--mapping-file", tmp_path / "m.json")[0] == 0


def test_dimacs_output_reads_back_as_the_same_graph(program, tmp_path):
    command("graph", program, "--to", "dimacs", "-o", tmp_path / "g.col")
    graph = kempe.interference(kempe.read_tac(program)[0])
    again = kempe.read_dimacs(tmp_path / "g.col")
    assert [(graph.nodes[u - 1], graph.nodes[v - 1]) for u, v in again.edges()] == [*graph.edges()]
    assert [*map(again.weight, again.nodes)] == [*map(graph.weight, graph.nodes)]


def test_one_graph_must_be_chosen_among_several(program):
    program.write_text("func f(a):\nreturn a\nfunc g(b):\nreturn b\n")
    assert "--function; the file has f, g" in command("color", program)[2]
    assert as_json("color", program, "--function", "g")["colors"] == {"b": 0}
    assert "no function h" in command("live", program, "--function", "h")[2]
