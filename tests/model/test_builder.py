from decimal import Decimal

import pytest

from kempe import (
    Constant,
    Edge,
    FunctionBuilder,
    InputError,
    Register,
    RegisterClass,
    Target,
    allocate,
    format_tac,
    modify,
    read,
    write,
)
from tests.support.memory import with_peak

PAIRS = Target(
    "pairs",
    {"byte": RegisterClass(["b", "c", "d"], 1), "word": RegisterClass(["bc"], 2)},
    units={"bc": ["b", "c"]},
    parts={"low": {"bc": "c"}},
)


def started():
    builder = FunctionBuilder("f", PAIRS)
    builder.value("wide", "word")
    builder.block("entry")
    return builder


def test_a_function_is_seen_through_the_users_own_keys():
    x, y, head, tail, payload = (object() for _ in range(5))
    builder = FunctionBuilder("f")
    builder.parameters(x)
    builder.block(head)
    added = builder.instruction(payload, [write(y), read(x)])
    builder.edge(tail)
    builder.block(tail)
    function = builder.finish()
    assert function.blocks == (head, tail)
    assert function.values == (x, y)
    assert list(function.instructions()) == [added]
    assert (added.payload, added.block) == (payload, head)
    assert function.parameters == (write(x, memory=True),)


def test_every_kind_of_operand_reads_back_as_given():
    operands = (
        write("r", at="b", early=True),
        write("s", tied=2),
        read("t", at=["d", "c"], memory=True),
        modify("wide", part="low"),
        read("u", undefined=True),
        read(Register("d")),
    )
    builder = started()
    instruction = builder.instruction("op", operands, clobbers=["bc"])
    builder.finish()
    assert instruction.operands == operands
    assert instruction.clobbers == ("b", "c", "bc")


def test_a_set_of_allowed_registers_has_one_order():
    assert read("x", at={"d", "b", "c"}).allowed == ("b", "c", "d")


def test_twin_edges_carry_their_own_arguments():
    builder = started()
    builder.instruction("switch", [read("x")], terminator=True)
    builder.edge("join", arguments=["x"], probability=0.25)
    builder.edge("join", arguments=[Constant(7)], splittable=False)
    builder.edge("join", arguments=[None])
    builder.block("join")
    builder.phi("y")
    function = builder.finish()
    assert list(function.edges()) == [
        Edge("entry", "join", 0, ("x",), 0.25, True),
        Edge("entry", "join", 1, (Constant(7),), None, False),
        Edge("entry", "join", 2, (None,), None, True),
    ]
    assert function.phis("join") == ("y",)
    assert function.values == ("wide", "x", "y")


def test_the_entry_block_may_head_a_loop():
    builder = started()
    builder.edge("entry")
    assert [edge.target for edge in builder.finish().edges()] == ["entry"]


def test_an_unreachable_predecessor_needs_no_phi_input():
    builder = started()
    builder.edge("join")
    builder.block("dead")
    builder.edge("join")
    builder.block("join")
    builder.phi("x", {"entry": Constant(1)})
    assert [edge.inputs for edge in builder.finish().edges()] == [(Constant(1),), (None,)]


def test_a_missing_phi_input_is_reported_before_the_other_edges_are_filled():
    count = 500
    builder = started()
    for block in range(count):
        builder.jump("branch", to=["join", block])
        builder.block(block)
    builder.edge("join")
    builder.block("join")
    for phi in range(count):
        builder.phi(f"x{phi}", {"entry": Constant(1)})

    def refused():
        with pytest.raises(InputError, match="the phi for x0 has no input from block 0"):
            builder.finish()

    _, peak = with_peak(refused)
    assert peak < 4 * count * count


def operation(*operands, **options):
    return lambda builder: builder.instruction("op", operands, **options)


def joining(*steps, **edge):
    return [lambda b: b.edge("join", **edge), lambda b: b.block("join"), *steps]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([lambda b: b.block("entry")], "block entry is defined twice"),
        ([lambda b: b.block(None)], "hashable and not None"),
        ([lambda b: b.block("b", frequency=-1)], "a frequency must be"),
        ([lambda b: b.block("b", frequency=float("nan"))], "a frequency must be"),
        ([lambda b: b.edge("gone")], "there is no block gone"),
        ([lambda b: b.edge("entry", probability=2)], "a probability must be"),
        ([lambda b: b.edge("entry")] * 2, "several edges but ends in no terminator"),
        ([lambda b: b.parameters("x")], "before the first block"),
        ([lambda b: b.value("x", "vector")], "no class 'vector'"),
        ([lambda b: b.phi("x", {})], "cannot be in the entry block"),
        ([operation(), lambda b: b.phi("x")], "must come before"),
        (joining(lambda b: b.phi("x", {})), "no input from block entry"),
        (joining(lambda b: b.phi("x", {"entry": "y", "join": "y"})), "does not lead to join"),
        (joining(lambda b: b.phi("x", {"entry": "wide"})), "another size"),
        (joining(*[lambda b: b.phi("x", {"entry": "y"})] * 2), "two phis define x"),
        (joining(arguments=["x"]), "takes 0 arguments, not 1"),
        ([operation("x")], "make operands with read, write or modify"),
        ([operation(read([]))], "hashable and not None"),
        ([operation(read(Constant(1)))], "a value is needed"),
        ([operation(read("x", at="z"))], "no register 'z'"),
        ([operation(read("x", at=[]))], "no register is allowed for x"),
        ([operation(clobbers=["z"])], "no register 'z'"),
        ([operation(read("x", part="top"))], "no part 'top'"),
        ([operation(read("x", part="low"))], "b has no part low"),
        ([operation(read(Register("b"), memory=True))], "takes no part, `at` or `memory`"),
        ([operation(write("x"), modify("x"))], "writes x twice"),
        ([operation(write("x", tied=1))], "no operand 1"),
        ([operation(write("x", tied=1), write("y"))], "joins a write to a read"),
        ([operation(write("x", tied=2), write("y", tied=2), read("z"))], "two results are tied"),
        ([operation(write("x", tied=1), read(Register("b")))], "joins two values"),
        ([operation(write("x", tied=1), read("wide"))], "must have one size"),
        ([operation(terminator=True), operation()], "must be the last of its block"),
        ([operation(write("x"), read("y"), cheap=True)], "a cheap instruction"),
        ([operation(write("x", at="b"), cheap=True)], "a cheap instruction"),
        ([lambda b: b.copy("copy", "x", "wide")], "must have one size"),
        ([lambda b: b.copy("copy", write("x", at="b"), "y")], "takes no constraint"),
        ([lambda b: b.copy("copy", modify("x"), "y")], "modifies only a part"),
        ([lambda b: b.copy("copy", read("x"), "y")], "one write and then one read"),
        ([lambda b: b.finish()], "already finished"),
        ([lambda b: b.instruction([write("x")])], "payload first"),
        ([lambda b: b.jump([read("x")], to=["entry"])], "payload first"),
        ([lambda b: FunctionBuilder(PAIRS)], "name, and then its target"),
        ([lambda b: b.instruction("op", None)], "operands must be a list"),
        ([lambda b: b.instruction("op", read("x"))], "operands must be a list"),
        ([lambda b: b.instruction("op", {read("x"), read("y")})], "operands must be a list"),
        ([lambda b: b.jump("jz", to={"entry", "exit"})], "list of labels"),
        ([lambda b: b.value("x", ["word"])], "no class"),
        ([lambda b: read("x", at=Register("b"))], "`at` takes the names of registers"),
        ([lambda b: Constant([])], "must be hashable"),
        ([lambda b: setattr(b, "line", "7"), operation()], "`line` must be a whole number"),
        ([operation(clobbers=Register("b"))], "`clobbers` takes the names of registers"),
        ([operation(read("x", part=["low"]))], "no part"),
        ([operation(read(read("x")))], "a value is needed"),
        (joining(lambda b: b.phi("x"), arguments=[read("y")]), "a value is needed"),
        (joining(lambda b: b.phi("x"), arguments="y"), "`arguments` must be a list"),
        (joining(lambda b: b.phi("x", ["entry", "y"])), "must map blocks to values"),
    ],
)
def test_a_malformed_function_is_refused_with_its_cause(steps, message):
    builder = started()
    with pytest.raises(InputError, match=message):
        for step in steps:
            step(builder)
        builder.finish()


def test_half_of_a_refused_instruction_never_reaches_a_function():
    builder = started()
    with pytest.raises(InputError):
        builder.instruction("op", [write("x"), read("y", at="z")])
    with pytest.raises(InputError, match=r"an earlier call was refused: .* no register 'z'"):
        builder.finish()


def test_an_instruction_shows_its_operands_as_soon_as_it_is_added():
    assert started().instruction("op", [read("x")]).operands == (read("x"),)


def test_numbers_that_are_equal_but_spelt_differently_are_different_constants():
    assert Constant(Decimal("0")) == Constant(Decimal("0")) != Constant(Decimal("-0"))


@pytest.mark.parametrize(
    "ask",
    [
        lambda allocation, edge: allocation.on_edge(edge._replace(number=1)),
        lambda allocation, edge: allocation.on_edge(edge._replace(number=-1)),
        lambda allocation, edge: allocation.on_edge(edge._replace(target="entry")),
        lambda allocation, edge: allocation.on_edge(edge[:2]),
        lambda allocation, edge: allocation.at_end([edge.source]),
        lambda allocation, edge: allocation.before(edge),
        lambda allocation, edge: allocation.steps(edge),
        lambda allocation, _: allocation.function.register_class([]),
    ],
)
def test_an_allocation_answers_only_for_what_is_in_its_function(ask):
    builder = started()
    builder.edge("exit")
    builder.block("exit")
    function = builder.finish()
    with pytest.raises(InputError, match=r"is not an|has no"):
        ask(allocate(function), function.edges()[0])


def test_instructions_edges_and_steps_can_be_indexed_and_read_twice():
    builder = started()
    jump = builder.jump("jz", to=["entry"], falls_through=True)
    builder.jump("ret")
    function = builder.finish()
    assert function.instructions("entry") == allocate(function).steps("entry") == (jump,)
    assert function.edges("entry")[1].number == 1


def test_allocating_a_function_does_not_change_it():
    builder = started()
    builder.jump("jz", to=["entry"], falls_through=True)
    builder.jump("ret")
    function = builder.finish()
    before = list(function.edges()), format_tac(function)
    allocate(function)
    assert (list(function.edges()), format_tac(function)) == before


@pytest.mark.parametrize(("value", "taken"), [("x", "y"), ("z", "wide")])
def test_a_fault_in_a_phi_names_its_line(value, taken):
    builder = started()
    builder.edge("join")
    builder.block("join")
    builder.phi("x", {"entry": "y"})
    builder.line = 7
    builder.phi(value, {"entry": taken})
    builder.line = 99
    with pytest.raises(InputError, match=r"^line 7: "):
        builder.finish()


def test_a_bare_register_may_be_a_parameter():
    builder = FunctionBuilder("f", PAIRS)
    builder.parameters(Register("d"))
    builder.block("entry")
    assert allocate(builder.finish()).parameters == ("d",)


def test_a_function_needs_a_block():
    with pytest.raises(InputError, match="start a block first"):
        FunctionBuilder("f").finish()


def test_an_error_found_at_the_end_names_the_line_of_its_instruction():
    builder = started()
    builder.file, builder.line = "toy.ir", 12
    builder.instruction("twice", [write("x"), write("x")])
    builder.line = 99
    with pytest.raises(InputError, match=r"^toy\.ir:12: `twice` in block entry of f"):
        builder.finish()
