"""What release 1.0.0 showed still holds. Its files come from git, so these need the history."""

import subprocess
from pathlib import Path

import pytest

from tests.support.examples import run_page

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "b1b7714"


def git(*words):
    """Nothing, without git or without the commit."""
    try:
        return subprocess.run(["git", "-C", ROOT, *words], capture_output=True).stdout
    except FileNotFoundError:
        return b""


def released(*words):
    return [line.removeprefix(f"{RELEASE}:") for line in git(*words).decode().splitlines()]


PAGES = released("grep", "-lE", "^```(python|console)", RELEASE, "--", "README.md", "docs")
SAMPLES = released("ls-tree", "-r", "--name-only", RELEASE, "tests/samples")


@pytest.mark.parametrize("page", PAGES)
def test_its_examples_print_what_they_did(page, tmp_path, monkeypatch, tool, capsys):
    examples = git("archive", RELEASE, "examples")
    subprocess.run(["tar", "--extract", "-C", tmp_path], input=examples, check=True)
    run_page(git("show", f"{RELEASE}:{page}").decode(), tmp_path, monkeypatch, tool, capsys)


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_samples_that_the_other_tests_open_are_unchanged(sample):
    assert (ROOT / sample).read_bytes() == git("show", f"{RELEASE}:{sample}")
