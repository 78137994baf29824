"""What `fast` promises beyond being right, and that large functions stay cheap."""

import sys
from random import Random

import pytest

import kempe
from bench.shapes import SHAPES
from kempe.allocators.shared import journal as causes
from kempe.model.interrupts import poll
from kempe.pipeline.allocate import allocate_with
from tests.support.memory import with_peak

RARE_CALL = """func f(n, x):
    total = 0
loop:
    total = total + x
    if n goto rare{probability 0.01} else onward
rare:
    op call() with clobbers(r0, r1, r2)
onward:
    n = n - 1
    if n goto loop
    return total
"""
PRESSED = "func f(a): b = a + 1; c = a + 2; d = b + c; e = d + a; return e"


def parsed(text, k):
    return kempe.parse_tac(text, kempe.Target.simple(k))[0]


def allocated_text(text, k):
    return kempe.format_tac(kempe.allocate(parsed(text, k), "fast"))


def decisions(text, k):
    journal = causes.Journal()
    _, problem = allocate_with(journal, parsed(text, k), "fast", True, False)
    name = problem.code.value_name
    return {
        name(each.value): (each.cause, set(map(name, each.competitors)))
        for each in journal.decisions
    }


def test_a_value_takes_the_register_that_it_is_copied_from_or_to():
    text = "func f(a:(r0), b:(r3)): t = b + 1; u = t + b; v = u + a; return v:(r2)"
    assert kempe.allocate(parsed(text, 4), "fast").cost == 0


def test_a_value_that_only_passes_through_a_loop_gives_way_to_those_in_it():
    text = """func f(n):
        idle = n + 1; print idle; print idle; print idle; print idle; total = n + 2
        loop: total = total + n; n = n - 1; if n goto loop else done
        done: print total; return idle"""
    before, loop, after = allocated_text(text, 2).replace("done:", "loop:").split("loop:")
    assert ("@" in before, "@" in loop, "@" in after) == (True, False, True)


def test_a_call_on_a_rare_path_costs_reloads_on_that_path_alone():
    text = allocated_text(RARE_CALL, 3)
    rare = text[text.index("\nrare:") : text.index("\nonward:")]
    assert rare.count("# reload") == 3
    assert "@" not in text[text.index("\nloop:") :].replace(rare, "")


def test_rotation_spreads_short_values_over_the_registers():
    function = parsed("func f(a): b = a + 1; c = b + 1; d = c + 1; return d", 4)
    texts = (kempe.format_tac(kempe.allocate(function, "fast", rotate=on)) for on in (False, True))
    assert [sum(f"r{at}" in text for at in range(4)) for text in texts] == [1, 4]


def test_the_journal_blames_a_call_for_what_lives_across_it():
    assert decisions(RARE_CALL, 3) == dict.fromkeys(("n", "x", "total"), (causes.CLOBBER, set()))


def test_the_journal_names_the_values_that_took_the_registers():
    assert decisions(PRESSED, 2) == {"a": (causes.PRESSURE, {"b", "c"})}


def test_the_journal_changes_nothing():
    journalled, _ = allocate_with(causes.Journal(), parsed(RARE_CALL, 3), "fast", True, False)
    assert kempe.format_tac(journalled) == allocated_text(RARE_CALL, 3)


def rotating_phis(size):
    phis = (f"v{at} = phi(E: a, L: v{(at + 1) % size})" for at in range(size))
    lines = ["func f(a):", "E: goto L", "L:", *phis, "if v0 goto L", "return v1"]
    return "\n".join(lines), kempe.Target.simple(8)


def peak_bytes(shape, size):
    (function,) = kempe.parse_tac(*shape(size))
    return with_peak(lambda: kempe.allocate(function, "fast"))[1]


@pytest.mark.parametrize("shape", [*SHAPES.values(), rotating_phis], ids=[*SHAPES, "phis"])
def test_memory_grows_in_step_with_the_function(shape):
    peak_bytes(shape, 20)  # loads the modules
    assert peak_bytes(shape, 400) < 5 * peak_bytes(shape, 100)


def test_compiled_loops_look_for_ctrl_c_more_often_in_a_longer_function():
    def polls(size):
        (function,) = kempe.parse_tac(*SHAPES["many-uses"](size))
        calls = []
        sys.settrace(lambda frame, *_: calls.append(frame.f_code is poll.__code__))
        try:
            kempe.allocate(function, "fast")
        finally:
            sys.settrace(None)
        return sum(calls)

    assert polls(2100) >= polls(20) + 8


def crowded_loops(count, seed):
    """Each loop uses 6 of 18 values, and rarely makes a call that leaves 4 of 10 registers."""
    random = Random(seed)
    lines = ["func f(a):", *(f"x{at} = a + {at}" for at in range(18))]
    for loop in range(count):
        own = [f"x{at}" for at in random.sample(range(18), 6)]
        lines.append(f"L{loop}:")
        lines += [f"{each} = {each} + {random.choice(own)}" for each in own * 2]
        lines.append(f"if {own[0]} goto R{loop}{{probability 0.02}} else K{loop}")
        lines.append(f"R{loop}: op call() with clobbers(r0, r1, r2, r3, r4, r5)")
        lines.append(f"K{loop}: if {own[1]} goto L{loop}")
    return parsed("\n".join([*lines, *(f"print x{at}" for at in range(18)), "return"]), 10)


@pytest.mark.parametrize("seed", range(3))
def test_values_that_other_loops_use_do_not_crowd_a_loop(seed):
    function = crowded_loops(8, seed)
    assert kempe.allocate(function, "fast").cost < 3 * kempe.allocate(function).cost  # not 10
