"""Options that several commands take, and what they select."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TextIO

from kempe.formats.files import STANDARD_STREAM, display_name, replacing
from kempe.model.effort import DEFAULT_EFFORT, OPTIMAL
from kempe.model.errors import InputError


def add_input(parser: argparse.ArgumentParser, formats: Sequence[str]) -> None:
    """Adds FILE and `--format`. A format is an extension without its dot."""
    listed = ", ".join(f".{each}" for each in formats)
    parser.add_argument("file", metavar="FILE", help=f"{listed}, or - for standard input")
    parser.add_argument(
        "--format",
        choices=formats,
        type=str.lower,
        help=f"read FILE as this, whatever its extension (default for -: {formats[0]})",
    )
    parser.set_defaults(formats=formats)


def input_format(arguments: argparse.Namespace) -> str:
    """The format that `--format` or else the file's extension names."""
    formats: Sequence[str] = arguments.formats
    if arguments.format:
        return str(arguments.format)
    if arguments.file == STANDARD_STREAM:
        return formats[0]
    extension: str = os.path.splitext(arguments.file)[1][1:].lower()
    if extension not in formats:
        listed = ", ".join(f".{each}" for each in formats)
        raise InputError(
            f"this command reads {listed}; rename the file or give --format",
            display_name(arguments.file),
        )
    return extension


def refuse(arguments: argparse.Namespace, subject: str, *flags: str) -> None:
    """Raises InputError if one of the options was given, since it would do nothing."""
    for flag in flags:
        if getattr(arguments, flag.lstrip("-").replace("-", "_")) not in (None, False, []):
            raise InputError(f"{subject} takes no {flag}", display_name(arguments.file))


@contextmanager
def about(path: str | None) -> Iterator[None]:
    """Names the file in errors from code that does not know it."""
    try:
        yield
    except InputError as error:
        raise InputError(
            error.cause, error.file or (path and display_name(path)), error.line
        ) from None


def add_effort(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--effort",
        metavar="N",
        type=float,
        help=f"the work that {OPTIMAL} may do on a file, roughly in seconds"
        f" (default: {DEFAULT_EFFORT:g})",
    )


def add_output(parser: argparse.ArgumentParser, *, json: bool = True) -> None:
    """Adds `-o` and, unless the command has no such form, `--json`."""
    parser.add_argument("-o", dest="output", metavar="FILE", help="write the result to FILE")
    if json:
        parser.add_argument("--json", action="store_true", help="give the result as JSON")


def open_output(path: str | None) -> AbstractContextManager[TextIO]:
    """Standard output, or a stream that replaces the file only if the block succeeds."""
    if path is None or path == STANDARD_STREAM:
        return nullcontext(sys.stdout)
    return replacing(path)


def write_json(result: object, stream: TextIO) -> None:
    import json

    # `dumps` with no indent is the one form that runs at C speed.
    stream.write(json.dumps(result, ensure_ascii=False) + "\n")


def positive(text: str) -> int:
    """An argparse type: a whole number from 1."""
    if not text.isdecimal() or len(text) > 18 or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def warn(message: object) -> None:
    print(f"kempe: warning: {message}", file=sys.stderr)
