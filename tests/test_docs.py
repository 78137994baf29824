"""Runs the examples in the README and in docs/, and follows their links and the changelog's."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support.examples import BLOCK, run_page

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page_name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=page_name
)
def test_examples_print_what_the_page_shows(page, tmp_path, monkeypatch, tool, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run_page(page.read_text("utf-8"), tmp_path, monkeypatch, tool, capsys)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)", prose):
        path = page.parent / file if file else page
        assert path.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", at).replace(" ", "-") for at in headings]
