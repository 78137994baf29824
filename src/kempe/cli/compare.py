"""`kempe compare`: allocators side by side."""

import argparse
from collections.abc import Iterator

from kempe.cli import allocator_options, options, programs, target_options
from kempe.cli.progress import Progress
from kempe.cli.tables import table, write_sections
from kempe.model.errors import InputError
from kempe.pipeline.allocate import HEURISTICS
from kempe.pipeline.batch import Totals
from kempe.pipeline.compare import compare

_COUNTS = ("spills", "reloads", "moves", "recomputes")


def configure(parser: argparse.ArgumentParser) -> None:
    programs.add_program(parser)
    target_options.add_target(parser)
    parser.add_argument(
        "--allocator",
        metavar="NAME",
        type=allocator_options.allocator_name,
        action="append",
        default=[],
        help=f"add a row for this: {allocator_options.CHOICES}",
    )
    parser.add_argument("--only", action="store_true", help=f"leave out {', '.join(HEURISTICS)}")
    options.add_effort(parser)
    options.add_output(parser)


def run(arguments: argparse.Namespace) -> None:
    names = arguments.allocator if arguments.only else [*HEURISTICS, *arguments.allocator]
    if not names:
        raise InputError("--only needs at least one --allocator")
    if options.input_format(arguments) != "mir":
        target_options.require_target(arguments)
    functions = programs.read_functions(arguments)
    with Progress("allocating", "functions") as progress:
        results = compare(functions, names, progress, arguments.effort)
    with options.open_output(arguments.output) as stream:
        if arguments.json:
            figures = {name: totals.as_json() for name, totals in results.items()}
            options.write_json({"allocators": figures}, stream)
        else:
            write_sections([table(list(_rows(results)))], stream)


def _rows(results: dict[str, Totals]) -> Iterator[list[str]]:
    least = min(totals.figures["cost"] for totals in results.values())
    bounds = ["lower bound", "proved"] * any("proved" in at.figures for at in results.values())
    yield ["allocator", *_COUNTS, "cost", "over best", "seconds", *bounds]
    for name, totals in results.items():
        figures = totals.figures
        counts = (f"{figures[count]:,}" for count in _COUNTS)
        cost = figures["cost"]
        excess = f"+{cost - least:,.1f}" if cost > least else "-"
        known = ["-"] * len(bounds)
        if "proved" in figures:
            known = [f"{figures['lower_bound']:,.1f}", totals.proved]
        yield [name, *counts, f"{cost:,.1f}", excess, f"{figures['allocate']:.3f}", *known]
