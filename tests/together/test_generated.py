"""Generated call graphs, run on a machine with one register file for all functions."""

from random import Random

import pytest

from kempe.checker import calls
from tests.support.call_graphs import CONVENTIONS, Program
from tests.support.together_damage import DAMAGES, verdict


def runs_right(name, seed, allocator):
    program = Program(CONVENTIONS[name], Random(f"{name} {seed}"))
    return program.runs_right(program.allocated(allocator))


@pytest.mark.parametrize("allocator", ["split", "fast", "coloring"])
@pytest.mark.parametrize("name", CONVENTIONS)
def test_a_program_computes_what_it_means(name, allocator):
    for seed in range(3):
        assert runs_right(name, f"{allocator} {seed}", allocator), seed


def test_the_machine_notices_calls_that_clobber_too_little(monkeypatch):
    monkeypatch.setattr(calls, "left_changed", lambda *_: frozenset())
    assert not all(runs_right("six", seed, "fast") for seed in range(10))


@pytest.mark.parametrize("damage", DAMAGES)
def test_the_checker_refuses_all_damage_that_makes_a_run_go_wrong(damage):
    verdicts = [verdict(Program.drawn(seed), damage, Random(seed)) for seed in range(25)]
    assert (True, False) not in verdicts
    assert (True, True) in verdicts
