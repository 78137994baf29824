"""A function and its target as two files that `kempe alloc` reads."""

import os
import pathlib
from urllib.parse import quote

from kempe.formats.files import Path, display_name, replacing
from kempe.formats.tac.writer import format_tac
from kempe.formats.target_file import format_target
from kempe.model.errors import InputError
from kempe.model.function import Function

_MAX_STEM = 200


def dump(function: Function, folder: Path) -> pathlib.Path:
    """Writes NAME.tac and NAME.toml in the folder, which it makes. Returns the first's path."""
    if not isinstance(function, Function):
        raise InputError(f"only a Function can be dumped, not {function!r}")
    name = display_name(folder)
    stem = quote(function.name, safe="", errors="backslashreplace")[:_MAX_STEM] or "function"
    texts = {"tac": format_tac(function), "toml": format_target(function.target)}
    try:
        os.makedirs(folder, exist_ok=True)
        for extension, text in texts.items():
            with replacing(pathlib.Path(folder, f"{stem}.{extension}")) as stream:
                stream.write(text)
    except OSError as error:
        raise InputError(error.strerror or str(error), name) from None
    return pathlib.Path(folder, f"{stem}.tac")
