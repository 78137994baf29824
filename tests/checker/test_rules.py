"""The rules of operands and edits hold even where every read would be right."""

import pytest

from kempe import Constant, Register, modify, read, write
from kempe.model.assignment import MOVE, RELOAD, SPILL
from tests.checker.by_hand import PAIRS, ByHand


@pytest.mark.parametrize(
    "operands, right, wrong, fault",
    [
        ([write("a")], "B", "BC", "a in BC must be in class byte"),
        ([write("a")], "B", "", "a has no location"),
        ([write("a", at=["C", "D"])], "D", "B", "must be in C or D"),
        ([write(Register("B"))], "B", "C", "cannot be moved"),
        ([write("a"), read("b", memory=True)], "B @0", "@0 B", "a in @0 must be in a register"),
        ([write("p", memory=True)], "@0", "@1", "larger or better aligned"),
        ([write("p", memory=True)], "@0", "@2", "larger or better aligned"),
        ([write("p", memory=True)], "@0", "@3", "p has no location"),
        ([write("a", tied=1), read("b")], "B B", "B C", "is tied to b in C"),
        ([write("a", early=True), read("p")], "D BC", "C BC", "early and overlaps p"),
        ([write("a", early=True, tied=1), read("b"), read("b")], "B B C", "B B B", "early"),
        ([write(Register("B"), early=True), read("b")], "B C", "B B", "early"),
        ([modify("a"), write("p")], "D BC", "B BC", "overlaps the result a"),
        ([write("a"), write(Register("BC"))], "D BC", "B BC", "overlaps the result a"),
        ([read("a", memory=True), read("b", memory=True)], "@0 B", "@0 @1", "only one operand"),
    ],
)
def test_each_operand_keeps_its_constraints(operands, right, wrong, fault):
    for locations, expected in ((right, None), (wrong, fault)):
        f = ByHand(PAIRS, slots=[(2, 2), (1, 2), (2, 1)], p="pair")
        f.block("entry")
        f.op("op", locations, *operands, one_memory_operand=True)
        f.verdict(expected)


@pytest.mark.parametrize(
    "source, target, options, fault",
    [
        ("B", "C", {}, None),
        ("@0", "@1", {"kind": SPILL}, "a spill cannot read @0"),
        ("B", "@0", {"kind": MOVE}, "a move cannot write @0"),
        ("B", "C", {"kind": RELOAD}, "a reload cannot read B"),
        ("B", "C", {"kind": 7}, "no known kind"),
        ("B", "@9", {}, "target is no location"),
        ("BC", "@1", {"width": "pair"}, "@1 cannot hold"),
        ("BC", "D", {"width": "pair"}, "D cannot hold"),
        ("B", "SP", {}, "SP cannot hold"),
        (0, "B", {}, None),
        (0, "X", {}, "cannot write X"),
        (1, "B", {}, "not cheap"),
        (None, "B", {"value": "a"}, "neither an instruction nor a constant"),
    ],
)
def test_each_edit_is_one_that_the_machine_can_run(source, target, options, fault):
    f = ByHand(PAIRS, slots=[(2, 2), (1, 1)])
    f.block("entry")
    f.op("a = 1", "B", write("a"), cheap=True)
    f.op("b = load", "B", write("b"))
    f.move(source, target, **options)
    f.verdict(fault)


def test_no_edit_follows_a_terminator():
    f = ByHand()
    f.block("entry")
    f.op("return", "", terminator=True)
    f.move("r0", "r1")
    f.verdict("nothing can follow a terminator")


def test_no_edit_comes_before_the_parameters():
    f = ByHand()
    f.move("r0", "r1")
    f.arrive("r0", "a")
    f.block("entry")
    f.verdict("before the parameters")


def test_no_edit_is_on_the_edge_that_the_builder_adds():
    f = ByHand()
    f.arrive("r0", "a")
    f.block("entry")
    f.move("r0", "r1", on_edge=True)
    f.op("use", "r1", read("a"))
    f.verdict("no host knows of that edge")


@pytest.mark.parametrize("place, fault", [("B", None), ("@0", "only one operand")])
def test_a_copy_of_a_part_cannot_stay_within_one_slot(place, fault):
    f = ByHand(PAIRS, p="pair")
    f.arrive("@0", "p")
    f.block("entry")
    f.alias(write("b", memory=True), read("p", part="low", memory=True), f"{place} @0")
    f.verdict(fault)


def test_no_edit_is_on_an_edge_that_cannot_be_split():
    f = ByHand()
    f.block("entry")
    f.edge("handler", splittable=False)
    f.move("r0", "r1", on_edge=True)
    f.block("handler")
    f.verdict("from entry to handler.*cannot be split")


@pytest.mark.parametrize("options", [{}, {"cheap": True, "keep": True}])
def test_only_copies_and_droppable_instructions_are_removed(options):
    f = ByHand()
    f.block("entry")
    f.op("a = f()", None, write("a"), **options)
    f.verdict("it is removed")


@pytest.mark.parametrize(
    "second, twice, fault",
    [
        ("y", False, None),
        ("y", True, "x and y share @0"),
        ("x", True, None),
        ("z", True, "x and z share @0"),
        (None, True, "must name a value"),
    ],
)
def test_a_function_that_returns_twice_shares_no_slot(second, twice, fault):
    f = ByHand()
    f.block("entry")
    f.op("x = 1", "r0", write("x"))
    f.move("r0", "@0", value="x")
    f.alias("z", "x")
    f.op("y = 1", "r1", write("y"))
    f.move("r1" if second == "y" else "r0", "@0", value=second)
    f.verdict(fault, returns_twice=twice)


@pytest.mark.parametrize("place, fault", [("DE", None), ("@0", None), ("BC", "but clobbered")])
def test_the_rest_of_a_value_that_is_modified_in_part_is_not_clobbered(place, fault):
    f = ByHand(PAIRS, p="pair")
    f.arrive(place, "p")
    f.block("entry")
    f.op("low p += 1", place, modify("p", part="low", memory=True), clobbers=["B"])
    f.op("use p", place, read("p", memory=True))
    f.verdict(fault)


@pytest.mark.parametrize("access, fault", [(write, None), (read, "SP cannot hold")])
def test_no_edit_writes_a_reserved_register_that_the_function_only_reads(access, fault):
    f = ByHand(PAIRS)
    f.block("entry")
    f.op("op", "SP", access(Register("SP")))
    f.move("B", "SP")
    f.verdict(fault)


@pytest.mark.parametrize("made, fault", [(-0.0, None), (0.0, "reads x"), (0, "reads x")])
def test_constants_that_are_equal_but_differ_in_their_bits_are_told_apart(made, fault):
    f = ByHand()
    f.block("entry")
    f.move(None, "r0", value=Constant(made))
    f.edge("next", arguments=[Constant(0.0), Constant(0), Constant(-0.0)])
    f.block("next")
    for name in "zyx":
        f.phi(name)
    f.op("use x", "r0", read("x"))
    f.verdict(fault)
