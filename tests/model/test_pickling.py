"""Pickles and deep copies behave as their originals, here and in other processes."""

import copy
import copyreg
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace

import pytest

import kempe
from kempe import read, write
from kempe.analysis.dataflow.solve import ANALYSES
from kempe.model import assignment, code, machine
from tests.support.generate import generate
from tests.support.managed import managed_program

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "tests/samples"
LOOP = """
    i = 0
    k = 2 * 3
top:
    s = a + i
    i = i + k
    if i < n goto top
    return s
"""


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


both_ways = pytest.mark.parametrize("again", [pickled, copy.deepcopy])


def functions():
    target = kempe.read_target(SAMPLES / "machine.toml")
    return [
        *kempe.read_tac(SAMPLES / "every.tac", target),
        *(generate(seed).functions()[0] for seed in range(6)),
        *(managed_program(seed)[0] for seed in range(4)),
    ]


def shown(allocation):
    function = allocation.function
    return [
        kempe.format_target(function.target),
        kempe.format_tac(function),
        kempe.format_tac(allocation),
        [allocation.locations(each) for each in function.instructions()],
        [allocation.stack_map(each) for each in function.instructions() if each.is_safepoint],
        (allocation.cost, allocation.slots, allocation.callee_saved_used),
    ]


def subtraction(payload="sub", source="a"):
    builder = kempe.FunctionBuilder("f", kempe.Target.simple(3))
    builder.parameters("a", "b")
    builder.block("entry")
    instruction = builder.instruction(payload, [write("d", tied=1), read(source), read("b")])
    builder.jump("return", [read("d"), read("a")])
    return builder.finish(), instruction


def in_another_kempe(source, script, given):
    """Runs the script on the pickle, with the package in the folder `source`."""
    lines = f"import pickle, sys, kempe; given = pickle.load(sys.stdin.buffer); {script}"
    return subprocess.run(
        [sys.executable, "-c", lines],
        input=pickle.dumps(given),
        env={**os.environ, "PYTHONPATH": str(source), "PYTHONHASHSEED": "random"},
        capture_output=True,
    )


@both_ways
def test_a_function_allocates_as_before_and_an_allocation_answers_as_before(again):
    for function in functions():
        fresh = again(function)
        allocation = kempe.allocate(function)
        wanted = shown(allocation)  # which fills the caches
        assert shown(kempe.allocate(fresh)) == wanted
        assert shown(kempe.allocate(again(function))) == wanted
        assert shown(again(allocation)) == wanted


@both_ways
def test_functions_of_llvm_come_back(again):
    pytest.importorskip("llvmlite")
    found = kempe.parse_mir((ROOT / "examples/checksum.mir").read_text())
    modules = kempe.read_llvm_ir(SAMPLES / "module.ll")
    for function in found + modules:
        assert shown(kempe.allocate(again(function))) == shown(kempe.allocate(function))
    for function in modules:
        for analysed in (function, kempe.stack_variables(function)):
            flow = kempe.dataflow(analysed, "expressions")
            assert again(flow) == kempe.dataflow(again(analysed), "expressions") == flow
        mentions = [
            [
                [(at.span(), at.groups()) for at in one.payload.mentions]
                for one in each.instructions()
            ]
            for each in (function, again(function))
        ]
        assert mentions[0] == mentions[1]


@both_ways
def test_a_target_is_whole_and_still_immutable(again):
    target = kempe.read_target(SAMPLES / "machine.toml")
    twin = again(target)
    assert vars(twin) | {"_machine": None} == vars(target) | {"_machine": None}
    with pytest.raises(AttributeError):
        twin.name = "other"
    with pytest.raises(TypeError):
        twin.parts["lo"]["r0"] = "r0"


@both_ways
def test_the_default_target_is_still_the_default(again):
    text = "".join(f"v{at} = {at}\n" for at in range(40)) + "".join(
        f"print v{at}\n" for at in range(40)
    )
    (function,) = kempe.parse_tac(text)
    assert again(function).target is function.target
    assert kempe.color(kempe.interference(again(function))).count == 40
    assert again(kempe.Target.simple(32)) is not function.target


@both_ways
def test_instructions_and_edges_work_with_what_they_came_with(again):
    allocation = kempe.allocate(managed_program(1)[0])
    function = allocation.function
    assert function.edges()
    instructions, edges, twin = again((function.instructions(), function.edges(), allocation))
    assert instructions == twin.function.instructions()
    assert [*map(twin.locations, instructions)] == [
        *map(allocation.locations, function.instructions())
    ]
    assert [*map(twin.on_edge, edges)] == [*map(allocation.on_edge, function.edges())]
    with pytest.raises(kempe.InputError, match="not an instruction of"):
        twin.locations(function.instructions()[0])


@both_ways
@pytest.mark.parametrize("root", ["function", "instruction", "allocation"])
def test_a_payload_may_refer_back_to_kempes_objects(again, root):
    payload = SimpleNamespace()
    payload.function, payload.instruction = subtraction(payload)
    payload.allocation = kempe.allocate(payload.function)
    payload.notes = {payload.instruction: "found"}
    twin = again(getattr(payload, root))
    if root != "instruction":
        twin = getattr(twin, "function", twin).instructions()[0]
    back = twin.payload
    assert back is not payload
    assert back.allocation.function is back.function
    assert back.notes[twin] == "found"
    assert back.allocation.locations(twin) == payload.allocation.locations(payload.instruction)


@both_ways
def test_keys_that_are_compared_by_identity_stay_joined(again):
    value, block = object(), object()
    builder = kempe.FunctionBuilder("f")
    builder.parameters(write(value, at="r5"))
    builder.block(block)
    builder.jump("return", [read(value, at="r5")])
    allocation = kempe.allocate(builder.finish())
    allocation.stays(value)
    value, block, allocation = again((value, block, allocation))
    assert allocation.where(value, allocation.steps(block)[0]) == ("r5",)


@both_ways
def test_a_mistake_in_a_description_is_still_found(again):
    with pytest.raises(kempe.InputError, match="misspelt"):
        kempe.allocate(again(subtraction(source="misspelt")[0]))


@both_ways
def test_a_long_function_needs_no_deep_stack(again):
    text = "".join(f"b{at}:\nx = x + 1\nif x goto b{at + 1}\n" for at in range(1100))
    (function,) = kempe.parse_tac(f"{text}b1100:\nreturn x\n")
    results = kempe.liveness(function), kempe.dataflow(function, "liveness")
    allocation, live, flow = again((kempe.allocate(function, "fast"), *results))
    assert live.function is allocation.function
    assert live["b7"].live_in == flow["b7"].before == {"x"}


@both_ways
@pytest.mark.parametrize("phi", ["edge", "block"])
def test_liveness_and_colourings_come_back(again, phi):
    (function,) = kempe.parse_tac(LOOP, kempe.Target.simple(3))
    live, graph = kempe.liveness(function, phi), kempe.interference(function, phi)
    colors = kempe.color(graph, 3, trace=True)
    last = function.instructions("top")[-1]
    wanted = live.before(last), live["top"].ue_var, live.peak.values, [*graph.edges()]
    live, graph, twin, last = again((live, graph, colors, last))
    assert (live.before(last), live["top"].ue_var, live.peak.values, [*graph.edges()]) == wanted
    assert twin == colors == kempe.color(graph, 3)
    assert (twin.registers, twin.steps) == (colors.registers, colors.steps)


@both_ways
def test_graphs_come_back(again):
    listed = kempe.Graph([(1, 2)], moves=[(2, 3)], precolored={1: 1}, allowed={3: [0, 2]})
    for graph in (listed, kempe.Graph.from_ranges([(1, 0, 5), (2, 3, 9, 2.5), (3, 5, 7)])):
        wanted = kempe.color(graph, 2)
        assert kempe.color(again(graph), 2) == wanted


@both_ways
@pytest.mark.parametrize("name", ANALYSES)
def test_dataflow_comes_back(again, name):
    def facts(flow):
        found = [flow["top"], *(each for _, each in flow.statements("top"))]
        return [[sorted(map(str, part or ())) for part in each] for each in found], len(flow.passes)

    flow = kempe.dataflow(kempe.parse_tac(LOOP)[0], name)
    fresh, wanted = again(flow), facts(flow)
    assert facts(fresh) == facts(again(flow)) == wanted


@both_ways
def test_records_come_back(again):
    allocation = kempe.allocate(managed_program(1)[0])
    lines = kempe.listing(allocation, count().__next__)
    lines = [each for each in lines if not isinstance(each, kempe.Label | kempe.Jump)]
    operands = [read(kempe.Register("r0")), write("a", at=kempe.Stack("out", 8)), kempe.Constant(1)]
    assert again((lines, operands)) == (lines, operands)
    renamed = kempe.renamed_ssa(kempe.allocate(subtraction()[0]))
    assert repr(again(renamed)) == repr(renamed)


@pytest.mark.parametrize("kind", [kempe.InputError, kempe.AllocationError, kempe.CheckError])
def test_errors_keep_their_place(kind):
    error = pickled(kind("wrong", "f.tac", 3))
    assert (type(error), str(error)) == (kind, "f.tac:3: wrong")


@pytest.mark.parametrize("module", [assignment, code, machine])
def test_each_compiled_class_of_the_flat_model_is_given_to_pickle_compiled(module):
    """Interpreted, one that was forgotten would pickle all the same."""
    kinds = {each for each in vars(module).values() if isinstance(each, type)}
    kinds = {each for each in kinds if each.__module__ == module.__name__}
    assert kempe.Allocation and kinds
    assert kinds <= copyreg.dispatch_table.keys()


def test_a_pool_of_new_processes_allocates():
    given = functions()[-6:]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        allocations = list(pool.map(kempe.allocate, given))
        error = pool.submit(kempe.allocate, subtraction(source="misspelt")[0]).exception()
    assert [*map(shown, allocations)] == [shown(kempe.allocate(each)) for each in given]
    assert isinstance(error, kempe.InputError)


def test_the_source_tree_and_the_package_under_test_read_each_others_pickles():
    allocations = [kempe.allocate(each) for each in functions()]
    script = (
        "found = given + [kempe.allocate(each.function) for each in given];"
        "pickle.dump(found, sys.stdout.buffer)"
    )
    ran = in_another_kempe(ROOT / "src", script, allocations)
    assert ran.stderr == b""
    assert [*map(shown, pickle.loads(ran.stdout))] == [*map(shown, allocations)] * 2


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("__init__.py", kempe.__version__, "0.1"), ("model/code.py", "LATE: Final = ", "LATE = 4 * ")],
)
def test_another_version_refuses_a_pickle(tmp_path, file, old, new):
    shutil.copytree(ROOT / "src/kempe", tmp_path / "kempe")
    path = tmp_path / "kempe" / file
    path.write_text(path.read_text().replace(old, new))
    function, instruction = subtraction()
    for given in (function.target, instruction, kempe.allocate(function)):
        error = in_another_kempe(tmp_path, "", given).stderr.decode().splitlines()[-1]
        assert f"InputError: this pickle was made by Kempe {kempe.__version__}" in error


def test_a_convention_goes_with_its_target_and_signatures():
    convention = kempe.Convention.named("aarch64")
    signature = convention.signature(["i64", "f64"], ["i64"])
    twin, its_signature = pickle.loads(pickle.dumps((convention, signature)))
    assert its_signature.arguments == signature.arguments
    assert twin.signature(["i64", "f64"], ["i64"]) is its_signature
    assert twin.replace(align=32).clobbers == convention.clobbers
