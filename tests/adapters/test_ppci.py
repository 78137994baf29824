"""ppci with Kempe as its allocator, judged by running the code."""

import io
import logging
import re
from functools import partial, reduce
from pathlib import Path

import pytest

pytest.importorskip("ppci")

from ppci import api, ir
from ppci.codegen import codegen

import kempe
from bench.ppci_programs import ARGUMENTS, RUNNERS, Program
from kempe.adapters.ppci import RegisterAllocator
from tests.support.allocators import QUICK
from tests.support.c_programs import c_functions
from tests.support.commands import command

OWN = (Path(__file__).resolve().parents[2] / "bench/programs/hosts.c").read_text()
CROWDED = f"""{OWN[: OWN.index("u32 table")]}
#define HEAR(v) u32 v = next(a);
u32 next(u32 a);
u32 crowded(u32 a, u32 b) {{ SIXTEEN(HEAR, x) SIXTEEN(FOLD, x) return b; }}
"""


@pytest.fixture(autouse=True)
def quiet(caplog):
    caplog.set_level(logging.ERROR)


@pytest.fixture(params=RUNNERS)
def march(request, tool):
    tool("gcc"), tool(RUNNERS[request.param])
    return request.param


def compile_with(monkeypatch, text, march, **options):
    """As docs/hosts.md has it."""
    allocator = partial(RegisterAllocator, **options)
    monkeypatch.setattr(codegen, "GraphColoringRegisterAllocator", allocator)
    return api.cc(io.StringIO(text), march, opt_level=2, debug=True)


def test_over_twenty_functions_give_the_results_of_gcc(march, tmp_path):
    program = Program(OWN, march)
    assert len(program.names) > 20
    assert program.by_ppci(tmp_path, partial(RegisterAllocator, allocator=QUICK)) == program.by_gcc(
        tmp_path
    )


@pytest.mark.parametrize(
    ("seed", "allocator", "level"),
    [(1, "split", 2), (3, "fast", 2), (4, "coloring", 2), (2, "split", 0)],
)
def test_generated_functions_give_the_results_of_gcc(march, seed, allocator, level, tmp_path):
    program = Program(c_functions(seed, march, 1), march, level)
    found = program.by_ppci(tmp_path, partial(RegisterAllocator, allocator=allocator))
    assert found == program.by_gcc(tmp_path)


@pytest.mark.parametrize("kind", [ir.u8, ir.i8, ir.u16, ir.i16])
def test_arithmetic_in_narrow_registers_is_right(kind, tool, tmp_path):
    """C widens first, so this is written in ppci's IR."""
    tool(RUNNERS["x86_64"])
    signs = ["+", "<<", "-", ">>", "^", *(["/"] * (kind.bits == 16))]
    program = Program("typedef unsigned u32;\nu32 f(u32 a, u32 b) { return a; }\n", "x86_64")
    function = next(each for each in program.module.functions if each.name == "f")
    block, (a, b) = function.entry, function.arguments
    last = block.last_instruction

    def add(made):
        block.insert_instruction(made, last)
        return made

    def computed(a, b, number, apply):
        values = [apply(a if at % 2 else b, "+", number(at * 13)) for at in range(9)]
        for at in range(30):
            left, sign, right = values[at % 9], signs[at % len(signs)], values[(at + 4) % 9]
            if sign in ("<<", ">>", "/"):
                right = apply(apply(right, "&", number(3)), "+", number(1))
            values[at % 9] = apply(apply(left, sign, right), "+", values[(at + 7) % 9])
        return reduce(lambda left, right: apply(left, "-", right), values)

    def wrap(x):
        least = -(1 << kind.bits - 1) * kind.is_signed
        return (x - least) % (1 << kind.bits) + least

    result = computed(
        *(add(ir.Cast(each, "narrow", kind)) for each in (a, b)),
        lambda number: add(ir.Const(number, "number", kind)),
        lambda x, sign, y: add(ir.Binop(x, sign, y, "step", kind)),
    )
    last.replace_use(last.result, add(ir.Cast(result, "wide", ir.u32)))
    wanted = [
        computed(wrap(a), wrap(b), wrap, lambda x, sign, y: wrap(int(eval(f"x {sign} y")))) % 2**32
        for a, b in ARGUMENTS
    ]
    assert program.by_ppci(tmp_path, RegisterAllocator) == {"f": tuple(wanted)}


def test_inline_assembly_finds_its_inputs_and_may_overwrite_its_clobbers(tool, tmp_path):
    tool(RUNNERS["x86_64"])
    body = """typedef unsigned u32; long cell;
    u32 f(u32 a, u32 b) { long x = (long)a, y = (long)b; STORE; return (u32)cell + a * b; }\n"""
    assembly = r"""asm("mov rax, 5 \n mov rbx, %0 \n add rbx, %1 \n add rbx, rax \n mov [%2], rbx"
        : : "r"(x), "r"(y), "r"((long)&cell) : "rax", "rbx")"""
    body = body.replace("\n    u32 f", "\nu32 f")
    found = Program(body.replace("STORE", assembly), "x86_64").by_ppci(tmp_path, RegisterAllocator)
    assert found == Program(body.replace("STORE", "cell = x + y + 5"), "x86_64").by_gcc(tmp_path)


@pytest.mark.parametrize("march", RUNNERS)
def test_a_failure_is_replayed_from_the_dump(march, monkeypatch, tmp_path):
    with pytest.raises(kempe.AllocationError, match="without spills") as raised:
        compile_with(monkeypatch, CROWDED, march, spill=False, dump=tmp_path)
    replay = ["alloc", tmp_path / "crowded.tac", "--target", tmp_path / "crowded.toml"]
    status, _, errors = command(*replay, "--no-spill")
    crowd = re.compile(r"\d+ of class .*")
    assert status == 1
    assert crowd.search(errors)[0] == crowd.search(str(raised.value))[0]


@pytest.mark.parametrize("march", RUNNERS)
def test_a_replay_has_the_cost_of_the_original(march, monkeypatch, tmp_path):
    made, allocate = [], kempe.allocate
    monkeypatch.setattr(
        kempe,
        "allocate",
        lambda *given, **options: made.append(allocate(*given)) or made[-1],
        False,
    )
    compile_with(monkeypatch, c_functions(1, march, 1), march, dump=tmp_path)
    assert made
    for original in made:
        stem = tmp_path / original.function.name
        (function,) = kempe.read_tac(f"{stem}.tac", kempe.read_target(f"{stem}.toml"))
        assert allocate(function).cost == original.cost


@pytest.mark.parametrize("march", ["arm", "riscv:rvc", "x86_64:wincc"])
def test_other_targets_are_refused(march):
    with pytest.raises(kempe.InputError, match=f"x86_64 and riscv, not {march}"):
        RegisterAllocator(api.get_arch(march))


def test_a_targets_name_does_not_stand_for_the_target():
    with pytest.raises(kempe.InputError, match="get_arch"):
        RegisterAllocator("x86_64")


def test_a_frame_that_riscv_cannot_address_is_refused(monkeypatch):
    text = CROWDED.replace("SIXTEEN(HEAR, x)", "u32 room[500]; room[a] = b; SIXTEEN(HEAR, x)")
    with pytest.raises(kempe.AllocationError, match="in crowded: its frame is over"):
        compile_with(monkeypatch, text, "riscv")
