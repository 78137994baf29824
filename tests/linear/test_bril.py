"""Reading, analysing, running, allocating and checking Bril."""

import json

import pytest

import kempe
from tests.support.commands import as_json, command
from tests.support.fuzz import SAMPLES

EVERY = SAMPLES / "every.bril"
PRINTED = "15 0.25000000000000000 # 36\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="p.bril"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


def test_text_is_read_into_the_json_form(saved):
    path = saved(
        "@f(p: ptr<ptr<int>>): char { .a: x: char = const '\\n'; br p .a .b; .b: call @f p; }"
    )
    assert kempe.load_bril(path) == {
        "functions": [
            {
                "name": "f",
                "args": [{"name": "p", "type": {"ptr": {"ptr": "int"}}}],
                "type": "char",
                "instrs": [
                    {"label": "a"},
                    {"dest": "x", "type": "char", "op": "const", "value": "\n"},
                    {"op": "br", "args": ["p"], "labels": ["a", "b"]},
                    {"label": "b"},
                    {"op": "call", "funcs": ["f"], "args": ["p"]},
                ],
            }
        ]
    }


def test_a_payload_is_the_instruction_and_a_type_picks_a_class():
    target = kempe.Target("t", {"int": ["a", "b", "c"], "float": ["f", "g"], "ptr": ["p"]})
    main, _ = kempe.read_bril(EVERY, target)
    assert main.instructions()[0].payload == {
        "dest": "one",
        "type": "int",
        "op": "const",
        "value": 1,
    }
    assert [main.register_class(at) for at in ("loud", "half", "cells")] == ["int", "float", "ptr"]


def test_json_gives_the_results_of_text_and_is_allocated_as_json(saved):
    path = saved(json.dumps(kempe.load_bril(EVERY)), "p.json")
    assert as_json("live", path) == as_json("live", EVERY)
    assert as_json("live", saved(path.read_text(), "p"), "--format", "bril") == as_json(
        "live", EVERY
    )
    output = command("alloc", path, "-k", 2)[1]
    text = saved(command("alloc", EVERY, "-k", 2)[1])
    assert json.loads(output) == kempe.load_bril(text)
    assert text.read_text().startswith("# ARGS: 5 true\n")
    allocated = saved(output, "a.json")
    assert command("run", allocated, 5, "true") == (0, PRINTED, "")
    assert command("check", EVERY, allocated, "-k", 2)[0] == 0


def test_a_shadow_is_live_from_its_set_to_its_get():
    (function,) = as_json("live", EVERY, "--function", "sum")["functions"]
    assert function["blocks"]["b1"]["live_out"] == ["^i", "^total", "zero"]


def test_the_analyses_know_constants_and_expressions(saved):
    path = saved(
        "@main(n: int) { a: int = const 7; b: int = const -2; c: int = div a b; t: bool = lt c a;"
        " u: bool = not t; f: float = const 1; g: float = fadd f f; m: int = mul n a; }"
    )

    def facts(analysis, key="out"):
        return as_json("dataflow", analysis, path)["functions"][0]["blocks"]["b1"][key]

    assert facts("constants") == ["a = 7", "b = -2", "f = 1.0"]
    assert set(facts("folding")) - set(facts("constants")) == {
        "c = -3",
        "t = true",
        "u = false",
        "g = 2.0",
    }
    assert facts("available") == ["c = a / b", "g = f + f", "m = n * a", "t = c < a", "u = !t"]
    assert facts("reaching", "in") == ["n@parameter"]


@pytest.mark.parametrize("words", ["graph", "color", "compare -k 2", "explain -k 2"])
def test_every_command_reads_it(words):
    chosen = () if "-k" in words else ("--function", "main")
    status, output, _ = command(*words.split(), EVERY, *chosen)
    assert status == 0
    assert ("coloring" if "compare" in words else "quarter") in output


def test_a_story_quotes_instructions_as_bril():
    story = command("explain", EVERY, "-k", 2, "--value", "loud")[1]
    assert "`total: int = call @sum n`" in story or "`cells: ptr<int> = alloc n`" in story


@pytest.mark.parametrize(
    "body, printed",
    [
        ("a: int = const 9223372036854775807; b: int = add a a; print b;", "-2"),
        ("a: float = const -0.0; b: float = fdiv a a; print a b;", "-0.00000000000000000 NaN"),
        ("a: float = const -1; z: float = const 0; b: float = fdiv a z; print b;", "-Infinity"),
        ("a: float = const 1e10; print a;", "1.00000000000000000e+10"),
        ("a: float = const 0.000003814697265625; print a;", "0.00000381469726563"),
        ("a: float = const 1; b: int = float2bits a; print b;", str(0x3FF << 52)),
        ("a: int = const 955; b: char = int2char a; t: bool = ceq b b; print b t;", "λ true"),
    ],
)
def test_running_follows_the_language(saved, body, printed):
    assert command("run", saved(f"@main {{ {body} }}")) == (0, f"{printed}\n", "")


@pytest.mark.parametrize(
    "body, cause",
    [
        ("b: int = id a;", "a is unwritten"),
        ("b: int = div one zero;", "division by zero"),
        ("br one .l .l; .l:", "it takes bool, but finds int"),
        ("u: int = undef; v: int = id u; print v;", "that value is undefined"),
        ("p: ptr<int> = alloc one; x: int = load p;", "nothing was stored there"),
        (
            "p: ptr<int> = alloc one; q: ptr<int> = ptradd p one; store q one;",
            "offset 1 is outside",
        ),
        ("p: ptr<int> = alloc one; free p; free p;", "that memory was freed"),
        ("p: ptr<bool> = alloc one; store p one;", "it takes bool, but finds int"),
        ("p: ptr<int> = alloc one;", "never freed"),
        ("call @main one;", "@main takes 0 arguments, not 1"),
        (".l: jmp .l;", "has not ended after 99 steps"),
    ],
)
def test_a_run_stops_with_the_cause(saved, body, cause):
    path = saved(f"@main {{ zero: int = const 0; one: int = const 1; {body} }}")
    status, _, errors = command("run", path, "--steps", 99)
    assert status == 2
    assert cause in errors


def test_the_phis_of_a_block_swap_at_once(saved):
    path = saved(
        "@main(x: int, y: int) { .top: jmp .l; .l:"
        " a: int = phi x .top b .l; b: int = phi y .top a .l;"
        " c: int = phi __undefined .top a .l; print a b; t: bool = lt a b; br t .l .e; .e: }"
    )
    allocated = saved(command("alloc", path, "-k", 3)[1], "a.bril")
    assert command("run", path, 1, 2) == command("run", allocated, 1, 2) == (0, "1 2\n2 1\n", "")


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "p.bril: the program has no function"),
        ("@f {\n a: int = const 1\n print a; }", "p.bril:2: expected `;`"),
        ("@f {\n a: int = add a; }", "p.bril:2: `a: int = add a`: add takes 2 arguments"),
        ("@f {\n jmp .x; }", "p.bril:2: there is no label x"),
        ("@f { .x:\n.x: }", "p.bril:2: the label x is defined twice"),
        ("@f {}\n@f {}", "p.bril:2: @f is defined twice"),
        ("@f { .x: nop;\n a: int = phi a .x; }", "p.bril:2: a phi must come before"),
        ("@f {\n speculate; }", "p.bril:2: `speculate`: speculation is not supported"),
        ("@f { a: int = const 99999999999999999999; }", "does not fit in 64 bits"),
        ('{"functions":\n[}', "p.bril:2: this is not JSON"),
        ('{"r1": 0}', 'it needs a list of "functions"'),
        ('{"functions": [{"name": "f", "instrs": [{"op": "id", "args": [1]}]}]}', "item 1 of"),
        ("[" * 100_000, "p.bril:1: brackets are nested more than 200 deep"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_input_is_refused_with_its_cause(saved, text, message):
    status, _, errors = command("live", saved(text))
    assert status == 2
    assert message in errors


def test_typed_names_need_a_typed_program(saved):
    path = saved("@main { a: int = const 1; print a;\n a: bool = const true; print a; }")
    assert "a has none or several" in command("alloc", path, "-k", 2, "--typed")[2]
    assert command("run", saved(command("alloc", path, "-k", 2)[1]))[1] == "1\ntrue\n"


ORIGINAL = """@f(a: int, c: bool) { one: int = const 1; br c .l .e;
.l: b: int = add a one; .e: br c .m .n; .m: print b; .n: print a one; }"""
RIGHT = """@f(s0: int, r1: bool) { br r1 .x .e;
.x: r0: int = id s0; s1: bool = id r1; r1: int = const 1; r0: int = add r0 r1; r1: bool = id s1;
.e: br r1 .m .n; .m: print r0; jmp .n; .n: r1: int = const 1; print s0 r1; ret; }"""


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("", "", "is a right allocation"),
        ("add r0 r1", "add r1 r0", "it reads a, but r1 does not hold a after `r1: int = const 1`"),
        ("add r0 r1", "sub r0 r1", "where the original has `b: int = add a one` of line 2"),
        ("add r0 r1", "add s0 r1", "s0 is a slot, where a register is needed"),
        ("r1: bool = id s1;", "", "r1 does not hold c"),
        ("const 1; print", "const 2; print", "r1 does not hold one"),
        (".x .e", ".e .x", "this comes to"),
        ("print r0", "print r2", "r2 is neither one of the 2 registers nor a slot"),
        ("print r0;", "print r0; print r0;", "this comes to `print r0`"),
        (".e: br", ".e: s2: int = id r0; br", "may copy r0 before anything writes it"),
        ("r1: bool)", "r1: int)", "the header must have the types"),
        ("ret;", ".z: jmp .z;", "a loop that does nothing"),
        ("@f", "@g", "@f is missing"),
    ],
)
def test_check_judges_an_allocation_by_hand(saved, old, new, cause):
    allocated = saved(RIGHT.replace(old, new), "a.bril")
    status, output, errors = command("check", saved(ORIGINAL), allocated, "-k", 2)
    assert status == bool(old)
    assert cause in output + errors


def test_check_takes_the_typed_names_of_a_register_for_one_register(saved):
    original = saved("@f(a: int, c: bool) { print a c; }")
    allocated = saved("@f(r0.int: int, r0.bool: bool) { print r0.int r0.bool; }", "a.bril")
    assert command("check", original, allocated, "-k", 2)[0] == 1


@pytest.mark.parametrize(
    ("operation", "left"),
    [("print x", ["*p"]), ("store q x", []), ("call @main p q", []), ("free q", []), ("zap", [])],
)
def test_a_load_is_available_until_memory_may_change(operation, left, saved):
    path = saved(f"@main(p: ptr<int>, q: ptr<int>) {{ x: int = load p; {operation}; }}")
    assert as_json("dataflow", "expressions", path)["functions"][0]["blocks"]["b1"]["out"] == left
