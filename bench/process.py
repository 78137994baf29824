"""Runs an outside program and turns its failure into an error of ours."""

import shlex
import subprocess
from pathlib import Path

from kempe.llvm.plugin.installation import MissingToolError
from kempe.model.errors import KempeError

_SHOWN = 4000  # characters of a failed tool's messages; llc can print a whole function


class ToolError(KempeError):
    """An outside program failed; the message has its command line and what it said."""


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end and returns what it printed."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
    except FileNotFoundError:
        raise MissingToolError(f"{words[0]} is not installed") from None
    if done.returncode != 0:
        said = shortened(done.stderr)
        raise ToolError(f"{shlex.join(words)} ended with status {done.returncode}:\n{said}")
    return done


def shortened(said: str) -> str:
    if len(said) > _SHOWN:
        said = f"{said[: _SHOWN // 4]}\n[...]\n{said[-_SHOWN * 3 // 4 :]}"
    return said.strip()
