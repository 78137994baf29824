"""The input of the commands that analyse a program or a graph."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from kempe.cli.options import add_input, input_format, warn
from kempe.cli.progress import Progress
from kempe.cli.tac_options import add_live_out, add_promote, chosen_target, read_any
from kempe.coloring.graph import Graph
from kempe.formats.files import display_name, read_text
from kempe.formats.tac.routine import EXIT
from kempe.model.errors import InputError
from kempe.model.function import Function

if TYPE_CHECKING:
    from kempe.formats.mir.function import MirFunction

Named = TypeVar("Named", Function, "MirFunction")

PROGRAMS = ("tac", "ll", "bc", "mir")
GRAPHS = ("col", "ranges")


def add_program(parser: argparse.ArgumentParser, formats: Sequence[str] = PROGRAMS) -> None:
    add_input(parser, formats)
    parser.add_argument("--function", metavar="NAME", help="only this function")
    add_promote(parser)
    add_live_out(parser)
    parser.add_argument(
        "--target", metavar="FILE.toml", help="the machine whose registers and classes FILE names"
    )


def add_phi(parser: argparse.ArgumentParser) -> None:
    from kempe.analysis.liveness import PHI_CONVENTIONS

    parser.add_argument(
        "--phi",
        choices=PHI_CONVENTIONS,
        default="edge",
        help="where a phi's inputs are live (default: edge)",
    )


def read_program(arguments: argparse.Namespace) -> list[Function]:
    file = display_name(arguments.file)
    if input_format(arguments) != "mir":
        target = chosen_target(arguments) if arguments.target else None
        return _chosen(read_any(arguments, target), arguments)
    from kempe.formats.mir.module import read_mir

    if arguments.target or arguments.live_out or arguments.promote:
        raise InputError("MIR takes no --target, --live-out or --promote", file)
    module = read_mir(read_text(arguments.file), file)
    functions = [each.function for each in _chosen(module.functions, arguments)]
    for function in functions:
        keys = function._code.value_keys
        keys[:] = [str(key).removeprefix("%") for key in keys]
    return functions


def _chosen(functions: list[Named], arguments: argparse.Namespace) -> list[Named]:
    chosen = [each for each in functions if arguments.function in (None, each.name)]
    if not chosen and arguments.function is not None:
        listed = choices(each.name for each in functions)
        cause = f"there is no function {arguments.function}{listed}"
        raise InputError(cause, display_name(arguments.file))
    return chosen


def read_graphs(arguments: argparse.Namespace) -> tuple[list[tuple[str, Graph]], int | None]:
    """Each graph with its name, and the number of registers if the file gives one."""
    kind = input_format(arguments)
    is_for_program = arguments.target or arguments.function or arguments.live_out
    if kind in GRAPHS and (is_for_program or arguments.promote):
        cause = "a graph takes no --target, --function, --live-out or --promote"
        raise InputError(cause, display_name(arguments.file))
    if kind == "ranges":
        from kempe.formats.ranges import read_ranges

        graph, k = read_ranges(arguments.file)
        return [(display_name(arguments.file), graph)], k
    if kind == "col":
        from kempe.formats.dimacs import read_dimacs

        return [(display_name(arguments.file), read_dimacs(arguments.file, warn=warn))], None
    from kempe.coloring.interference import interference

    functions = with_progress(read_program(arguments))
    return [(each.name, interference(each, arguments.phi)) for each in functions], None


def only_graph(arguments: argparse.Namespace, graphs: list[tuple[str, Graph]]) -> Graph:
    if len(graphs) != 1:
        listed = choices(name for name, _ in graphs)
        raise InputError(
            f"choose one function with --function{listed}", display_name(arguments.file)
        )
    return graphs[0][1]


def choices(functions: Iterable[str]) -> str:
    names = list(functions)
    return f"; the file has {', '.join(names[:8]) or 'none'}{', ...' * (len(names) > 8)}"


def with_progress(functions: list[Function]) -> Iterator[Function]:
    """Hands the functions over one by one, so that each one's results are freed in turn."""
    total = len(functions)
    functions.reverse()
    with Progress("analysing", "functions") as progress:
        while functions:
            progress(total - len(functions), total)
            function = functions.pop()
            yield function
            function._results.clear()


def shown_blocks(blocks: Iterable[Any]) -> list[Any]:
    """Without the block that stands for `--live-out`."""
    return [block for block in blocks if block != EXIT]
