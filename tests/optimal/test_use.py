"""Limits, Ctrl-C, files and reports."""

import json
import os
import signal
import sys
from random import Random

import pytest

import kempe
from kempe.allocators.optimal import search
from kempe.allocators.optimal.budget import Budget
from kempe.pipeline.batch import Batch
from kempe.pipeline.optimal import Shares
from tests.support.allocators import HEURISTICS
from tests.support.cases import Case
from tests.support.commands import as_json, command

TARGET = kempe.Target.simple(4)


def crowded(blocks, name="main"):
    """Eight values, updated at random in a chain of branches."""
    random = Random(1)
    names = [f"v{number}" for number in range(8)]
    lines = [f"func {name}(n):", *(f"{each} = n + {at}" for at, each in enumerate(names))]
    for block in range(blocks):
        lines.append(f"if {random.choice(names)} & 1 goto skip{block}")
        lines += ["{} = {} - {}".format(*random.sample(names, 3)) for _ in range(3)]
        lines.append(f"skip{block}:")
    return "\n".join([*lines, *(f"print {each}" for each in names), "return n\n"])


def function(text):
    return kempe.parse_tac(text, TARGET)[0]


def best_heuristic(each):
    return min(kempe.allocate(each, name).cost for name in HEURISTICS)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "two.tac"
    path.write_text(crowded(2) + crowded(1, "other"))
    return path


def test_with_no_work_it_gives_the_best_heuristic_s_result_and_no_proof():
    each = function(crowded(3))
    found = kempe.allocate(each, "optimal", effort=0)
    assert (found.cost, found.proved) == (best_heuristic(each), False)
    assert found.lower_bound < found.cost


def test_a_cost_too_small_to_scale_is_left_as_it_is():
    builder = kempe.FunctionBuilder("f", TARGET)
    builder.parameters(kempe.write("a", at="r0"))
    builder.block("entry", frequency=1e-305)
    builder.instruction("use", [kempe.read("a", at="r1")])
    found = kempe.allocate(builder.finish(), "optimal")
    assert (found.moves, found.lower_bound, found.proved) == (1, 0, False)


def test_a_function_that_is_not_solved_whole_is_improved_by_regions(monkeypatch):
    monkeypatch.setattr(search, "_NODES_A_WORK", 0)
    monkeypatch.setattr(search, "_FIRST_REGION", 80)
    case = Case("regions", crowded(12), TARGET, [[3], [10]])
    (each,) = case.functions()
    first, second = (kempe.allocate(each, "optimal", effort=0.7) for _ in range(2))
    assert 0 < first.lower_bound < first.cost < best_heuristic(each)
    assert not first.proved
    assert case.difference(kempe.format_tac(first)) is None
    assert kempe.format_tac(first) == kempe.format_tac(second)


def test_ctrl_c_gives_the_best_so_far(monkeypatch):
    each = function(crowded(30))
    usual, waits = Budget.poll, []

    def poll(budget, guess=0.0):
        if guess and not waits:  # the solver is running
            waits.append(budget)
            os.kill(os.getpid(), signal.SIGINT)
        return usual(budget, guess)

    monkeypatch.setattr(Budget, "poll", poll)
    found = kempe.allocate(each, "optimal", effort=10_000)
    assert waits
    assert not found.proved
    assert found.lower_bound <= found.cost <= best_heuristic(each)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_after_ctrl_c_the_command_still_writes_every_function(file, monkeypatch):
    monkeypatch.setattr(Shares, "budget", interrupting(Shares.budget))
    status, output, errors = command("alloc", file, "-k", 4, "--allocator", "optimal")
    assert (status, "func main(" in output, "func other(" in output) == (0, True, True)
    assert "the best that was found so far" in errors


def interrupting(method):
    def first_time(shares, *arguments, **options):
        if not shares.interrupt:
            os.kill(os.getpid(), signal.SIGINT)
        return method(shares, *arguments, **options)

    return first_time


def test_a_file_s_work_goes_to_the_functions_that_cost_most():
    shares = Shares(100, None)
    waves = shares.waves([1.0] * 20 + [1000.0])
    first = next(waves)
    assert first[0][0] == 20
    assert first[0][1] > 50
    assert sum(work for _, work in first) <= 100 + 1e-9
    shares.spend(100)
    assert {work for _, work in next(waves)} == {0}


def test_progress_rises_while_it_searches():
    shown = []
    batch = Batch("optimal", progress=lambda done, total: shown.append(done / total), effort=0.3)
    batch.run(1, lambda _: function(crowded(4)), lambda *_: None)
    assert shown == sorted(shown)
    assert 0 < shown[len(shown) // 2] <= shown[-1] <= 1


def test_reports_give_the_bound_and_the_proof(file, tmp_path):
    words = (file, "-k", 4, "--allocator", "optimal", "--effort", 5)
    functions = as_json("alloc", *words, "--stats", tmp_path / "stats.json")["functions"]
    assert [(each["proved"], each["lower_bound"]) for each in functions] == [
        (True, each["cost"]) for each in functions
    ]
    stats = json.loads((tmp_path / "stats.json").read_text())
    assert (stats["proved"], stats["lower_bound"]) == (2, stats["cost"])
    assert as_json("alloc", *words, "-j", 2)["functions"] == functions
    assert "2 of 2" in command("compare", *words)[1]
    assert "lower_bound" not in as_json("alloc", file, "-k", 4)["functions"][0]


@pytest.mark.parametrize("effort", [-1, float("nan"), "3", True])
def test_a_limit_that_is_no_amount_is_refused(effort):
    with pytest.raises(kempe.InputError, match="effort must be a number"):
        kempe.allocate(function(crowded(1)), "optimal", effort=effort)


def test_other_allocators_take_no_limit(file):
    status, _, errors = command("alloc", file, "-k", 4, "--effort", 1)
    assert status == 2
    assert "only optimal takes an effort" in errors


def test_without_the_extra_the_error_says_what_to_install(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools.sat.python.cp_model", None)
    status, _, errors = command("alloc", file, "-k", 4, "--allocator", "optimal")
    assert status == 2
    assert "extra `optimal`" in errors
