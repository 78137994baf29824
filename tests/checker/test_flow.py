"""Every read gets the right value on every path."""

import pytest

from kempe import Constant, Register, RegisterClass, Target, modify, read, write
from tests.checker.by_hand import PAIRS, ByHand

cases = pytest.mark.parametrize


def start(*arguments, **classes):
    f = ByHand(*arguments, **classes)
    f.block("entry")
    return f


def test_a_fault_names_the_read_the_value_and_what_destroyed_it():
    f = start()
    f.op("a = 11", "r0", write("a"))
    f.op("d = 99", "r0", write("d"))
    f.op("return a", "r0", read("a"))
    f.verdict("`return a`.* reads a from r0, but that was destroyed by `d = 99`")


@cases("where, fault", [("r2", None), ("r1", "destroyed by `call`")])
def test_a_clobber_destroys_only_its_registers(where, fault):
    f = start()
    f.op("a = 30", where, write("a"))
    f.op("call", f"{where} r0", read("a"), write("b"), clobbers=["r0", "r1"])
    f.op("use", f"{where} r0", read("a"), read("b"))
    f.verdict(fault)


@cases("again, fault", [(True, None), (False, "the reload of @0 to r1")])
def test_a_slot_goes_stale_when_its_value_changes(again, fault):
    f = start()
    f.op("x = 1", "r0", write("x"))
    f.move("r0", "@0")
    f.op("x += 1", "r0", modify("x"))
    if again:
        f.move("r0", "@0")
    f.move("@0", "r1")
    f.op("use", "r1", read("x"))
    f.verdict(fault)


@cases("reader, fault", [("b", None), ("a", "destroyed by `b \\+= 1`")])
def test_copies_share_a_register_until_one_changes(reader, fault):
    f = start()
    f.op("a = 1", "r0", write("a"))
    f.alias("b", "a")
    f.op("both", "r0 r0", read("a"), read("b"))
    f.op("b += 1", "r0", modify("b"))
    f.op("use", "r0", read(reader))
    f.verdict(fault)


@cases("locations, fault", [("r1 r0", None), ("r1 r2", "reads b"), (None, "left it in r0")])
def test_a_kept_copy_moves_its_value(locations, fault):
    f = start()
    f.op("a = 1", "r0", write("a"))
    f.alias("b", "a", locations)
    f.op("use", "r1", read("b"))
    f.verdict(fault)


@cases("where, fault", [("r0", None), ("r1", "left it in r1")])
def test_a_value_is_needed_only_on_the_paths_that_define_it(where, fault):
    f = start()
    f.op("branch", "", terminator=True)
    f.edge("set")
    f.edge("skip")
    f.block("set")
    f.op("x = 1", where, write("x"))
    f.edge("join")
    f.block("skip")
    f.op("call", "", clobbers=["r0"])
    f.edge("join")
    f.block("join")
    f.op("use", "r0", read("x"))
    f.verdict(fault)


@cases(
    "moves, fault",
    [
        ([("r0", "r2"), ("r1", "r0"), ("r2", "r1")], None),
        ([("r1", "r0"), ("r0", "r1")], "reads b"),
        ([], "reads a"),
    ],
)
def test_phis_act_all_at_once(moves, fault):
    f = ByHand()
    f.arrive("r0 r1", "p", "q")
    f.block("entry")
    f.edge("loop")
    f.block("loop")
    f.phi("a", {"entry": "p", "loop": "b"})
    f.phi("b", {"entry": "q", "loop": "a"})
    f.op("branch", "r0 r1", read("a"), read("b"), terminator=True)
    f.edge("loop")
    for source, target in moves:
        f.move(source, target, on_edge=True)
    f.verdict(fault and "reads [ab]")


@cases("made, fault", [(3, None), (4, "the recompute of 4"), (None, "nothing put it there")])
def test_a_constant_input_needs_that_constant(made, fault):
    f = start()
    if made:
        f.move(None, "r0", value=Constant(made))
    f.edge("next")
    f.block("next")
    f.phi("k", {"entry": Constant(3)})
    f.phi("other", {"entry": Constant(4)})
    f.phi("undefined", {"entry": None})
    f.op("use", "r0 r3", read("k"), read("undefined"))
    f.verdict(fault)


@cases("which, fault", [(0, "the recompute of `x = 5`"), (1, None)])
def test_a_recompute_stands_only_for_the_definition_that_reaches(which, fault):
    f = start()
    definitions = [f.op(f"x = {number}", None, write("x"), cheap=True) for number in (5, 6)]
    f.move(definitions[which], "r1")
    f.op("use", "r1", read("x"))
    f.verdict(fault)


def test_a_dropped_instruction_leaves_nothing_to_read():
    f = start()
    f.op("x = 5", None, write("x"), cheap=True)
    f.op("use", "r0", read("x"))
    f.verdict("reads x")


@cases("byte, fault", [("D", None), ("C", "destroyed by `b = 1`")])
def test_a_half_destroys_its_pair(byte, fault):
    f = start(PAIRS, p="pair")
    f.op("p = 1", "BC", write("p"))
    f.op("b = 1", byte, write("b"))
    f.op("use", "BC", read("p"))
    f.verdict(fault)


@cases("width, fault", [("vector", None), ("double", "destroyed by the spill")])
def test_an_edit_must_be_as_wide_as_what_it_carries(width, fault):
    f = start(PAIRS, v="vector")
    f.op("v = 1", "X", write("v"))
    f.move("X", "@0", width)
    f.move("@0", "Y", "vector")
    f.op("use", "Y", read("v"))
    f.verdict(fault)


@cases("saved, width", [("BC", "pair"), ("C", "byte")])
@cases("held, kind", [("BC", "pair"), ("C", "byte")])
@cases("slot, fault", [("@0", None), ("@1", "reads v")])
def test_a_borrowed_register_may_be_wider_or_narrower_than_its_value(
    saved, width, held, kind, slot, fault
):
    f = start(PAIRS, v=kind)
    f.op("v = 1", held, write("v"))
    f.move(saved, "@0", width)
    f.op("borrow", "C", write("t"))
    f.move(slot, saved, width)
    f.op("use", held, read("v"))
    f.verdict(fault)


@cases(
    "saved, width, fault", [("ah", "byte", None), ("ax", "word", None), ("al", "byte", "reads v")]
)
def test_saving_one_half_of_a_unit_does_not_save_the_other(saved, width, fault):
    classes = {"byte": RegisterClass(["al", "ah"], 1), "word": RegisterClass(["ax"], 2)}
    f = start(Target("t", classes, units={"al": ["ax"], "ah": ["ax"]}))
    f.op("v = 1", "ah", write("v"))
    f.move(saved, "@0", width)
    f.op("call", "", clobbers=["ax"])
    f.move("@0", saved, width)
    f.op("use", "ah", read("v"))
    f.verdict(fault)


@cases("where, fault", [("E", None), ("D", "reads b")])
def test_moving_a_pair_moves_its_parts(where, fault):
    f = start(PAIRS)
    f.op("b = 1", "C", write("b"))
    f.move("BC", "DE", "pair")
    f.op("use", where, read("b"))
    f.verdict(fault)


@cases("target, fault", [("C", None), ("B", "destroyed")])
def test_a_copy_of_a_part_onto_itself_destroys_nothing(target, fault):
    f = start(PAIRS, p="pair")
    f.op("p = 1", "BC", write("p"))
    f.alias("b", read("p", part="low"), f"{target} BC")
    f.op("use", f"BC {target}", read("p"), read("b"))
    f.verdict(fault)


@cases("where, fault", [("r1", None), ("r0", "reads r0, but that was destroyed by `x = 1`")])
def test_a_physical_register_is_live_from_the_entry_and_across_blocks(where, fault):
    f = start()
    f.op("x = 1", where, write("x"))
    f.edge("next")
    f.block("next")
    f.op("use", "r0", read(Register("r0")))
    f.verdict(fault)


@cases("moves, fault", [([("r0", "r2"), ("r1", "r0"), ("r2", "r1")], None), ([], "reads a")])
def test_the_moves_for_removed_copies_may_come_before_them(moves, fault):
    f = start()
    for source, target in moves:
        f.move(source, target)
    f.alias("a", Register("r0"))
    f.alias("b", Register("r1"))
    f.op("use", "r1 r0", read("a"), read("b"))
    f.verdict(fault)


@cases("second, fault", [("C", None), ("E", "reads BC")])
def test_a_register_may_be_written_by_halves_and_read_whole(second, fault):
    f = start(PAIRS)
    f.op("B = 1", "B", write(Register("B")))
    f.op("x = 1", "D", write("x"))
    f.alias(Register("C"), "x")
    f.move("D", second)
    f.op("use", "BC", read(Register("BC")))
    f.verdict(fault)


@cases("half, fault", [("B", None), ("C", "reads C")])
def test_a_register_may_be_written_whole_and_read_by_halves(half, fault):
    f = start(PAIRS, p="pair")
    f.op("p = 1", "DE", write("p"))
    f.move("DE", "BC", "pair")
    f.alias(Register("BC"), "p")
    f.op("t = 1", half, write("t"))
    f.op("use", "C", read(Register("C")))
    f.verdict(fault)


@cases("width, fault", [("vector", None), ("double", "reads X")])
def test_a_physical_register_may_be_saved_and_restored_in_full(width, fault):
    f = start(PAIRS, t="double")
    f.op("X = 1", "X", write(Register("X")))
    f.move("X", "@0", width)
    f.op("t = 1", "X", write("t"))
    f.move("@0", "X", width)
    f.op("use", "X", read(Register("X")))
    f.verdict(fault)


@cases("width, fault", [("pair", None), ("byte", "reads BC")])
def test_a_register_that_was_written_by_halves_must_be_saved_in_full(width, fault):
    f = start(PAIRS)
    f.op("x = 1", "B", write("x"))
    f.op("y = 2", "C", write("y"))
    f.alias(Register("B"), "x")
    f.alias(Register("C"), "y")
    f.move("BC", "@0", width)
    f.move("@0", "BC", width)
    f.op("use", "BC", read(Register("BC")))
    f.verdict(fault)


@cases("width, fault", [("pair", None), ("byte", "reads b")])
def test_a_pair_must_be_moved_in_full_though_only_a_half_is_read(width, fault):
    f = start(PAIRS, p="pair")
    f.op("p = 1", "DE", write("p"))
    f.move("DE", "BC", width)
    f.alias(Register("BC"), "p")
    f.alias("b", Register("B"))
    f.op("use", "B", read("b"))
    f.verdict(fault)


@cases("kind, fault", [("double", None), ("vector", "reads X")])
def test_a_copy_to_a_register_needs_only_the_width_of_its_value(kind, fault):
    f = start(PAIRS, v=kind)
    f.op("v = 1", "Y", write("v"))
    f.alias(Register("X"), "v")
    f.move("Y", "X", "double")
    f.op("call", "X", read(Register("X")))
    f.verdict(fault)


def test_unreachable_blocks_are_not_judged():
    f = start()
    f.op("x = 1", "r0", write("x"))
    f.edge("end")
    f.block("dead")
    f.op("x = 2", "", write("x"))
    f.edge("end")
    f.block("end")
    f.op("use", "r0", read("x"))
    f.verdict()
