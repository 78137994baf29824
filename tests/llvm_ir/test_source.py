"""What is known of LLVM IR beyond its values: its lines, and its stack variables."""

import pytest

import kempe
from tests.support.commands import command
from tests.support.fuzz import SAMPLES

pytest.importorskip("llvmlite")

VARIABLES = """
declare void @see(ptr)
define i32 @f(i32 %n, ptr %out) {
entry:
  %kept = alloca i32
  %changed = alloca i32
  %passed = alloca i32
  %leaked = alloca i32
  %cut = alloca i32
  %derived = alloca i32
  store i32 1, ptr %kept
  store i32 2, ptr %changed
  store i32 3, ptr %passed
  store i32 4, ptr %leaked
  store i32 5, ptr %cut
  store i32 6, ptr %out
  br label %next
next:
  store i32 %n, ptr %changed
  call void @see(ptr %passed)
  store ptr %leaked, ptr %out
  store i8 0, ptr %cut
  %old = load i32, ptr %kept
  %new = add i32 %old, 9
  store i32 %new, ptr %derived
  ret i32 %new
}
"""


def test_a_literal_stored_to_a_private_variable_is_a_constant():
    (function,) = kempe.parse_llvm_ir(VARIABLES)

    def leaving(analysis, block):
        return sorted(map(str, kempe.dataflow(function, analysis)[block][-1]))

    assert leaving("constants", "entry") == ["changed = 2", "kept = 1"]
    assert leaving("constants", "next") == ["kept = 1"]
    assert leaving("folding", "next") == ["derived = 10", "kept = 1", "new = 10", "old = 1"]


def test_an_unnamed_value_in_an_expression_is_not_spelt_like_a_number():
    body = "%3 = add i32 %0, 1\n%4 = add i32 %0, %1\n%5 = zext i32 %1 to i64\nret void"
    (function,) = kempe.parse_llvm_ir(f"define void @f(i32 %0, i32 %1) {{\n{body}\n}}")
    facts = sorted(map(str, kempe.dataflow(function, "available")["2"][-1]))
    assert facts == ["3 = %0 + 1", "4 = %0 + %1", "5 = zext i32 %1 to i64"]


def test_a_message_about_allocation_has_the_line_of_the_source():
    status, _, errors = command("alloc", SAMPLES / "module.ll", "-k1", "--promote")
    assert status == 1
    assert 'module.ll:13: cannot allocate `%"the field" = ' in errors


def test_an_instruction_with_no_result_is_found_by_its_turn():
    (function,) = kempe.parse_llvm_ir(VARIABLES, kempe.Target.simple(1))
    with pytest.raises(kempe.AllocationError, match="line 19: cannot allocate `store i32 %n"):
        kempe.allocate(function)
