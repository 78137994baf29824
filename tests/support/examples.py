"""Runs the examples on a page of the docs.

A page's blocks run in order, in one scratch folder that has a copy of examples/.

- ```python blocks share their variables. One that has `>>>` is a doctest. Otherwise, a ```text
  block that comes directly after it is what it prints.
- In a ```console block, each `$` line runs in bash, and the lines under it are what it prints on
  both streams. A command that shows no output must succeed. `$ cat FILE`, for a file that does
  not exist yet, makes that file from the lines shown.
- In any output, `...` stands for any text. Blocks in other languages, such as ```sh, do not run.
"""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import kempe

BLOCK = re.compile(
    r"^```(python|console)\n(.*?)^```$(?:\n+```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL
)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
OUTSIDE_TOOL = re.compile(r"(?:^|[|&;] *)((?:clang|llc|qemu|\w+-linux-gnu-gcc)[\w+-]*)")


def run_page(text, folder, monkeypatch, tool, capsys):
    """In the folder, where `kempe` and `python` then run the package under test."""
    if "--method optimal" in text:
        pytest.importorskip("ortools")
    commands = folder / ".bin"
    commands.mkdir()
    for name, arguments in {"python": [], "kempe": ["-m", "kempe"]}.items():
        words = shlex.join([sys.executable, *arguments])
        (commands / name).write_text(f'#!/bin/sh\nexec {words} "$@"\n')
        (commands / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(commands), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(Path(kempe.__file__).resolve().parent.parent))
    monkeypatch.chdir(folder)
    variables = {"__name__": "__main__"}
    for language, code, shown in BLOCK.findall(text):
        if language == "python":
            run_python(code, shown, variables, capsys)
        else:
            run_console(code, tool)


def assert_shown(shown, printed, example):
    shown, printed = (
        "\n".join(line.rstrip() for line in text.rstrip().splitlines()) + "\n"
        for text in (shown, printed)
    )
    if not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
        assert printed == shown, example


def run_python(code, shown, variables, capsys):
    if code.startswith(">>>") or "\n>>>" in code:
        test = doctest.DocTestParser().get_doctest(code, variables, "example", None, 0)
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        failed = runner.run(test, clear_globs=False).failed
        variables.update(test.globs)
        assert not failed, capsys.readouterr().out
    else:
        exec(compile(code, "<example>", "exec"), variables)
    printed = capsys.readouterr().out
    if shown:
        assert_shown(shown, printed, code)


def run_console(session, tool):
    commands = COMMAND.findall(session)
    assert commands, f"a console block with no command:\n{session}"
    for command, shown in commands:
        if (shows := re.fullmatch(r"cat (\S+)", command)) and not Path(shows[1]).exists():
            Path(shows[1]).write_text(shown, "utf-8")
            continue
        for name in OUTSIDE_TOOL.findall(command):
            tool(name)
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1\n{command}"], capture_output=True, encoding="utf-8"
        )
        assert shown.strip() or done.returncode == 0, f"{command}\n{done.stdout}"
        assert_shown(shown, done.stdout, command)
