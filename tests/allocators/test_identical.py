"""An allocation depends neither on whether Kempe is compiled nor on Python's hash seed."""

import os
import subprocess
import sys
from pathlib import Path

import kempe
from tests.support.allocators import HEURISTICS
from tests.support.commands import command
from tests.support.fuzz import MIR
from tests.support.generate import generate

ROOT = Path(__file__).resolve().parents[2]


def allocations():
    functions = [generate(seed).functions()[0] for seed in range(5000, 5030)]
    texts = []
    for allocator in HEURISTICS:
        texts.append(command("alloc", MIR, "--allocator", allocator)[1])
        for function in functions:
            allocation = kempe.allocate(function, allocator)
            texts.append(f"{kempe.format_tac(allocation)}cost {allocation.cost!r}\n")
    return "".join(texts)


def test_the_source_tree_allocates_as_the_package_under_test_does():
    here = allocations()
    assert "# reload" in here
    assert "\nbody:" in here
    script = "from tests.allocators.test_identical import *; print(allocations(), end='')"
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "src"), "PYTHONHASHSEED": "random"}
    line = [sys.executable, "-c", script]
    assert subprocess.check_output(line, cwd=ROOT, env=environment, text=True) == here
