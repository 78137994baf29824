"""The soak of C programs finds a failure, and saves what is needed to replay it."""

from argparse import Namespace
from unittest.mock import patch

from bench.soak_c import check, main


def test_a_random_program_passes_with_every_allocator(llvm, tmp_path, capsys):
    options = ["--programs", "1", "--first", "3", "--targets", "aarch64", "--out", str(tmp_path)]
    assert main([*options, "--allocators", "split,fast,coloring"]) == 0
    assert "0 failures" in capsys.readouterr().out


def test_a_failure_is_saved_with_its_function(llvm, tmp_path, capsys):
    (tmp_path / "broken.py").write_text("def allocate(problem): return 1 / 0")
    options = ["--programs", "1", "--targets", "x86_64", "--out", str(tmp_path)]
    assert main([*options, "--allocators", f"{tmp_path}/broken.py:allocate"]) == 1
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert {path.suffix for path in tmp_path.glob("csmith-1-x86_64/*")} == {".c", ".tac", ".toml"}


def test_a_program_that_fails_with_clang_too_is_not_judged(llvm, tmp_path):
    options = Namespace(targets=["x86_64"], out=tmp_path)
    assert check(options, 1, "split")
    with patch("bench.soak_c.FLAGS", ["-Dmain=renamed"]):
        assert not check(options, 1, "split")
    assert not any(tmp_path.iterdir())
