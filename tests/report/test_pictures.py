"""Pictures from the API, the command and Jupyter, and the command's errors."""

import subprocess
import sys
from fractions import Fraction
from xml.etree import ElementTree

import pygraphviz
import pytest

import kempe
from kempe.formats.graphviz import graphviz_lines
from kempe.report.pictures.markup import templates
from tests.report import samples
from tests.report.samples import HOSTILE, SPILL, explained, saved
from tests.support.commands import command

TAGS = {"svg", "title", "style", "g", "rect", "path", "circle", "text", "tspan"}


def texts(svg):
    root = ElementTree.fromstring(svg.encode())
    assert {each.tag.partition("}")[2] for each in root.iter()} <= TAGS
    return ["".join(each.itertext()).strip() for each in root.iterfind(".//{*}text")]


def results(function):
    graph = kempe.interference(function)
    return [
        function,
        kempe.allocate(function),
        kempe.liveness(function),
        kempe.dataflow(function, "liveness"),
        graph,
        kempe.color(graph, 2),
    ]


def test_each_result_draws_itself_in_jupyter():
    for result in results(kempe.read_tac(SPILL, kempe.Target.simple(4))[0]):
        assert result._repr_svg_() == kempe.draw(result)
        assert "limit" in " ".join(texts(result._repr_svg_()))


def test_markup_in_names_stays_text_in_every_picture():
    function = samples.hostile_function()
    ranges = kempe.color(kempe.Graph.from_ranges([(HOSTILE, 0, 2), ("&", 1, 3)]), 1)
    pictures = [kempe.draw(result) for result in [*results(function), ranges]]
    pictures += [kempe.draw(kempe.allocate(function), picture) for picture in ("flow", "graph")]
    for picture in pictures:
        assert HOSTILE in " ".join(texts(picture))


def test_markup_in_names_stays_text_for_graphviz():
    names = [HOSTILE, '"]; x [label="', "\\N &lt; <b>"]
    dot = "\n".join(graphviz_lines(kempe.Graph([names[:2], names[1:]]), HOSTILE))
    drawn = ElementTree.fromstring(pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot"))
    assert [each.text for each in drawn.iterfind(".//{*}text")] == names


def test_registers_and_edits_are_named_and_not_only_coloured():
    allocation = kempe.allocate(kempe.read_tac(SPILL, kempe.Target.simple(3))[0], "coloring")
    shown = texts(kempe.draw(allocation))
    assert {"r0", "r1", "r2", "@0", "!7"} <= set(shown)
    assert sum(each.startswith("▼") and "spill" in each for each in shown) == allocation.spills
    assert sum(each.startswith("▲") and "reload" in each for each in shown) == allocation.reloads


def test_a_dataflow_of_ones_own_lattice_is_drawn():
    class Depth(kempe.Analysis):
        initial = boundary = staticmethod(lambda: 0)
        meet = staticmethod(max)
        transfer = staticmethod(lambda _, value: value + 7)

    result = kempe.dataflow(kempe.FlowGraph("a", {"a": ["b"]}), Depth())
    assert "14" in texts(kempe.draw(result))


@pytest.mark.parametrize(
    "options, present, absent",
    [
        ([], "pressure", "use"),
        (["--picture", "flow"], "use", "pressure"),
        (["--picture", "graph"], "mean", "pressure"),
        (["--value", "x"], "sum", "mean"),
    ],
)
def test_the_command_saves_the_picture_that_is_asked_for(tmp_path, options, present, absent):
    explained(SPILL, "-k", 4, *options, "-o", tmp_path / "a.svg")
    shown = texts((tmp_path / "a.svg").read_text("utf-8"))
    assert present in shown
    assert absent not in shown


def test_machine_code_is_shown_with_its_registers():
    shown = texts(explained(samples.MIR, "--function", "checksum", "--picture", "ranges"))
    assert "%28 = ADD32rr %28, %18" in shown
    assert any(each.startswith("✕ CALL64pcrel32 @sample") for each in shown)
    assert any("ADD32rr" in each and "%" not in each for each in shown)


def test_the_page_is_the_same_each_time_and_on_several_processes(tmp_path):
    module = saved(tmp_path, "a.tac", SPILL.read_text() + samples.long_text(3))
    assert explained(module, "-k", 3) == explained(module, "-k", 3, "-j", 2)


def test_drawing_a_function_leaves_its_text_as_it_was():
    (function,) = kempe.read_tac(SPILL)
    before = kempe.format_tac(function)
    kempe.explain(function).html()
    assert kempe.format_tac(function) == before


@pytest.mark.parametrize(
    "words, cause",
    [
        ([SPILL, "--value", "nobody"], "has no value nobody; it has data, count"),
        ([SPILL, "--function", "other"], "there is no function other; the file has weigh"),
        ([SPILL, "--picture", "flow", "--value", "x"], "only the picture `graph`"),
        ([samples.MIR, "-k", 3], "MIR takes no -k"),
        (["two.tac", "--picture", "flow"], "choose one function with --function"),
        (["a.col", "--picture", "flow"], "choose from graph"),
        (["a.col", "--allocator", "split"], "choose from basic"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_output_alone(tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, "a.col", samples.TRIANGLE)
    saved(tmp_path, "two.tac", "func f(): return\nfunc g(): return")
    output = saved(tmp_path, "out", "kept")
    status, _, errors = command("explain", *words, "-o", output)
    assert (status, output.read_text()) == (2, "kept")
    assert cause in errors


def test_what_is_too_large_is_refused_by_draw_and_described_in_jupyter():
    graph = kempe.Graph((n, n + 1) for n in range(200))
    with pytest.raises(kempe.InputError, match="at most 150 nodes"):
        kempe.draw(graph)
    assert texts(graph._repr_svg_())[0] == repr(graph)
    assert sorted(filter(None, texts(kempe.draw(graph, around=7)))) == ["6", "7", "8"]


def test_a_flow_graph_too_tangled_to_lay_out_is_refused():
    text = "\n".join(f"L{at}: if c goto L{at * 101 % 290}" for at in range(290))
    with pytest.raises(kempe.InputError, match="10,000 rows"):
        kempe.draw(kempe.parse_tac(text)[0])


def test_what_jupyter_says_in_place_of_a_picture_is_well_formed():
    builder = kempe.FunctionBuilder(f"\0{HOSTILE}")
    for at in range(301):
        builder.label(at)
    assert HOSTILE in texts(builder.finish()._repr_svg_())[0]


@pytest.mark.parametrize(
    "begin, end, labels",
    [(10**9 + 1, 10**9 + 2, {"1000000001", "1000000002"}), (Fraction(1, 2), 10**400, {"1/2"})],
    ids=["close", "beyond floats"],
)
def test_the_ends_of_ranges_are_labelled_as_they_were_given(begin, end, labels):
    assert labels <= set(texts(kempe.draw(kempe.Graph.from_ranges([("a", begin, end)]))))


def test_mir_from_no_file_is_shown_as_mir():
    function = next(f for f in kempe.parse_mir(samples.MIR.read_text()) if f.name == "checksum")
    assert "%28 = ADD32rr %28, %18" in texts(kempe.draw(kempe.allocate(function)))


def test_a_users_own_x86_64_is_not_taken_for_mir():
    builder = kempe.FunctionBuilder("f", kempe.Target("x86_64", {"int": ["rax"]}))
    builder.file = "f.toy"
    builder.block("entry")
    builder.instruction("rdtsc", [kempe.write("now")])
    assert "rax = rdtsc" in texts(kempe.draw(kempe.allocate(builder.finish())))


def test_without_the_extra_a_value_is_still_explained_and_the_page_names_it(monkeypatch):
    templates.cache_clear()
    for name in ("jinja2", "pygraphviz"):
        monkeypatch.setitem(sys.modules, name, None)
    assert "for life" in explained(SPILL, "--value", "x")
    status, _, errors = command("explain", SPILL)
    assert status == 2
    assert "extra `report`" in errors
    assert "extra `report`" in kempe.read_tac(SPILL)[0]._repr_svg_()


def test_allocating_loads_nothing_of_the_report():
    script = (
        "import sys; from kempe.cli.main import main; main(sys.argv[1:]);"
        "assert not [m for m in sys.modules if m.startswith(('kempe.report', 'jinja2'))]"
    )
    subprocess.run([sys.executable, "-c", script, "alloc", SPILL, "-k", "3"], check=True)


@pytest.mark.parametrize("name", ["ranges.png", "report.PDF"])
def test_a_page_is_not_written_under_the_name_of_another_format(name, tmp_path):
    status, _, errors = command("explain", SPILL, "-o", tmp_path / name)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "a page as .html, or a picture as .svg" in errors
