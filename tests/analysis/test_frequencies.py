import math
import random

import pytest

from kempe import Target
from kempe.analysis.frequencies import ensure_frequencies
from kempe.analysis.loops import Loops
from kempe.model.code import UNKNOWN, Code


def flow(successors, given=None):
    code = Code("f", Target.simple(2)._machine)
    for block, targets in enumerate(successors):
        code.add_block(block, (given or {}).get(block, UNKNOWN))
        for target in targets:
            code.add_edge(target, UNKNOWN, True)
    code.seal()
    return code


def frequencies(successors, given=None):
    code = flow(successors, given)
    ensure_frequencies(code)
    return list(code.block_frequency)


def test_nested_loops_have_headers_and_parents():
    loops = Loops(flow([[1], [2], [2, 3], [1, 4], []]))
    assert (list(loops.header), list(loops.parent)) == ([2, 1], [1, -1])
    assert list(loops.innermost) == [-1, 1, 0, 1, -1]


def test_a_loop_runs_32_times_and_unreachable_code_never():
    assert frequencies([[1], [2], [2, 3], [1, 4], [], [4]]) == pytest.approx(
        [1, 32, 1024, 32, 1, 0]
    )


def test_an_endless_loop_is_finite():
    assert frequencies([[1], [1]]) == [1, 4096]


def test_given_frequencies_are_kept():
    assert frequencies([[1, 2], [3], [3], []], {1: 0.75, 2: 0.25}) == [1, 0.75, 0.25, 1]


def test_a_deep_nest_stays_finite_and_is_left_once():
    depth = 3000
    heads = [[block + 1] for block in range(depth + 1)]
    latches = [[depth - level, depth + level + 2] for level in range(depth)]
    found = frequencies([*heads, *latches, []])
    assert all(math.isfinite(each) and each > 0 for each in found)
    assert found[-1] == pytest.approx(1)
    assert found[15] == pytest.approx(32.0**15)


@pytest.mark.parametrize("seed", range(40))
def test_any_flow_nearly_solves_the_flow_equations(seed):
    rng = random.Random(seed)
    count = rng.randint(3, 14)
    code = flow([[at + 1, rng.randrange(1, count)] for at in range(count - 1)] + [[]])
    ensure_frequencies(code)
    for block in range(1, count):
        arriving = sum(code.edge_frequency(edge) for edge in code.incoming.of(block))
        assert code.block_frequency[block] == pytest.approx(arriving, rel=0.05)
