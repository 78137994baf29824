"""The options that choose a machine."""

import argparse

from kempe.cli.options import positive
from kempe.model.errors import InputError
from kempe.model.target import Target


def add_target(parser: argparse.ArgumentParser) -> None:
    """Adds `-k` and `--target`."""
    either = parser.add_mutually_exclusive_group()
    either.add_argument("-k", type=positive, help="a machine with the registers r0 to r(K-1)")
    either.add_argument(
        "--target", metavar="FILE.toml", help="the machine that this file describes"
    )


def chosen_target(arguments: argparse.Namespace) -> Target | None:
    if arguments.target is not None:
        from kempe.formats.target_file import read_target

        return read_target(arguments.target)
    return None if arguments.k is None else Target.simple(arguments.k)


def require_target(arguments: argparse.Namespace) -> None:
    if arguments.k is None and arguments.target is None:
        raise InputError("say which machine to allocate for, with -k K or --target FILE.toml")
