"""The frame is set up only in the regions that need it, and the stack can always be unwound."""

import re
from pathlib import Path

import pytest

from bench.allocators import CLANG
from bench.build import Build
from bench.llvm import find_llvm
from bench.process import run
from bench.stepping import REGIONS, stepped
from bench.targets import TARGETS

VERIFY = "-mllvm -verify-machineinstrs"
# An instruction that each prologue has once.
PROLOGUES = {
    "x86_64": r"subq\s+\$\d+, %rsp",
    "aarch64": r"stp\s+x29, x30",
    "riscv64": r"sd\s+ra,",
}
TWICE = """
long stir(long);
long f(long a, long b, long c) {
    if (__builtin_expect(a & 1, 0)) b += stir(a) + stir(c);
    c *= b;
    if (__builtin_expect(a & 2, 0)) c ^= stir(b) + a;
    return a + b * c;
}
"""


def assembly(compilers, source, target="x86_64", flags=""):
    Path("f.c").write_text(source)
    compilers(f"cc --target={TARGETS[target].triple} -O2 {flags} {VERIFY} -S f.c")
    return Path("f.s").read_text()


def usual_path(text):
    return re.split(r"\tretq?\n", text)[0]


@pytest.mark.parametrize("target", PROLOGUES)
def test_each_rare_call_has_a_prologue_and_the_usual_path_has_none(compilers, version, target):
    text = assembly(compilers, TWICE, target)
    assert len(re.findall(PROLOGUES[target], text)) == 2
    assert not re.search(r"\br?sp\b|push", usual_path(text))


@pytest.mark.parametrize(
    "flags",
    ["-Os", "-mllvm -enable-shrink-wrap=false", "-fno-asynchronous-unwind-tables"],
)
def test_some_options_keep_to_one_prologue(compilers, flags):
    assert len(re.findall(PROLOGUES["aarch64"], assembly(compilers, TWICE, "aarch64", flags))) == 1


def test_signed_return_addresses_keep_to_one_prologue(compilers):
    text = assembly(compilers, TWICE, "aarch64", "-mbranch-protection=pac-ret")
    assert len(re.findall(PROLOGUES["aarch64"], text)) == 1


def test_no_prologue_goes_in_a_loop(compilers):
    source = """
    long stir(long);
    long f(long *words, long sum) {
        do if (__builtin_expect(*words == 7, 0)) sum += stir(sum);
        while (*++words);
        return sum;
    }
    """
    text = assembly(compilers, source, "aarch64")
    assert re.search(PROLOGUES["aarch64"], text.partition("Loop Header")[0])


@pytest.mark.parametrize("target", PROLOGUES)
def test_debug_information_changes_no_code(compilers, target):
    def instructions(flags):
        compilers(f"c++ --target={TARGETS[target].triple} -O2 {flags} -S {REGIONS.source()}")
        lines = re.findall(r"^\t[a-z].*", Path("regions.s").read_text(), re.MULTILINE)
        return [re.sub(r"\.L\w+|\s+(# |//).*", "", line) for line in lines]

    assert instructions("-g") == instructions("")


@pytest.mark.parametrize("flags", ["", "-fno-omit-frame-pointer"])
@pytest.mark.parametrize("target", PROLOGUES)
def test_values_and_exceptions_survive_the_regions(compilers, version, target, flags):
    build = Build(find_llvm(), REGIONS, TARGETS[target])
    compilers(f"c++ --target={build.target.triple} -O2 {flags} {VERIFY} -c {REGIONS.source()}")
    build.run_checked(build.link(Path("regions.o").resolve()))


@pytest.mark.parametrize(
    ("target", "flags"),
    [*((target, "") for target in PROLOGUES), ("x86_64", "-fno-omit-frame-pointer")],
)
def test_the_stack_unwinds_from_every_instruction(compilers, tool, version, target, flags):
    tool("gdb-multiarch")
    build = Build(find_llvm(), REGIONS, TARGETS[target])
    compilers(f"c++ --target={build.target.triple} -O2 {flags} -c {REGIONS.source()}")
    verdict = stepped(build, Path("regions.o").resolve(), 8, lambda name: "wrapped_" in name)
    assert verdict.faults == []
    assert len(verdict.checked) == 6 and min(verdict.checked.values()) > 20


def test_the_stack_unwinds_from_the_epilogues_that_llvm_places(compilers, tool, version):
    tool("gdb-multiarch")
    build = Build(find_llvm(), REGIONS, TARGETS["riscv64"])
    flags = f"--target={build.target.triple} -O2 -mllvm -enable-shrink-wrap=false"
    compilers(f"c++ {flags} -c {REGIONS.source()}")
    verdict = stepped(build, Path("regions.o").resolve(), 2, lambda name: "wrapped_" in name)
    assert verdict.faults == [] and len(verdict.checked) == 6


@pytest.mark.parametrize(
    ("rule", "lost"), [(r"\.cfi_offset %rbx.*", "rbx"), (r"\.cfi_def_cfa_offset 8\n", "sp")]
)
def test_stepping_finds_a_missing_rule(llvm, tool, tmp_path, rule, lost):
    tool("gdb-multiarch")
    build = Build(llvm, REGIONS, TARGETS["x86_64"])
    source = build.compile(CLANG, tmp_path / "regions.s", "-S")
    source.write_text(re.sub(rule, "\n", source.read_text()))
    run(llvm.tool("clang"), f"--target={build.target.triple}", "-c", source, "-o", tmp_path / "a.o")
    faults = stepped(build, tmp_path / "a.o", 4, lambda name: "wrapped_cases" in name).faults
    assert any(lost in fault.partition(": ")[2] for fault in faults)
