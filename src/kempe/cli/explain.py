"""`kempe explain`: the report as a page, one picture from it, or one value's story."""

import argparse
import os
from collections.abc import Callable, Sequence
from functools import partial

from kempe.cli import analysis_options, options, tac_options
from kempe.cli.allocator_options import CHOICES, allocator_name
from kempe.cli.progress import Progress
from kempe.coloring.color import METHODS
from kempe.formats.files import display_name, read_text
from kempe.model.errors import InputError
from kempe.model.function import Function
from kempe.pipeline.allocate import DEFAULT_ALLOCATOR
from kempe.report.any_study import AnyStudy
from kempe.report.explanation import DEFAULT_METHOD, Explanation
from kempe.report.graph_study import GraphStudy
from kempe.report.study import Study


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_input(parser, analysis_options.PROGRAMS + analysis_options.GRAPHS)
    tac_options.add_target(parser)
    tac_options.add_live_out(parser)
    tac_options.add_promote(parser)
    parser.add_argument("--function", metavar="NAME", help="only this function")
    parser.add_argument(
        "--allocator",
        metavar="NAME",
        type=allocator_name,
        help=f"{CHOICES} (default: {DEFAULT_ALLOCATOR});"
        f" for a graph or ranges, {', '.join(METHODS)} (default: {DEFAULT_METHOD})",
    )
    parser.add_argument(
        "--value",
        metavar="NAME",
        help="print what became of this value and why; a page opens with it, and a picture of the"
        " graph shows only its neighbours",
    )
    parser.add_argument(
        "--picture",
        choices=("ranges", "flow", "graph"),
        help="write this picture as SVG (default for -o FILE.svg: the first that there is)",
    )
    parser.add_argument(
        "-j", dest="jobs", metavar="N", type=options.positive, default=1, help="draw on N processes"
    )
    options.add_output(parser, json=False)


def run(arguments: argparse.Namespace) -> None:
    file = display_name(arguments.file)
    extension = os.path.splitext(arguments.output or "")[1].lower()
    is_picture = arguments.picture or extension == ".svg"
    studies = _studies(arguments, only_one=bool(is_picture))
    explanation = Explanation(studies, os.path.basename(file))
    if is_picture:
        from kempe.report.draw import picture_of

        text = picture_of(studies[0], arguments.picture, arguments.value)
    elif arguments.value is None or extension in (".html", ".htm"):
        with Progress("drawing", "functions") as progress:
            text = explanation._page(arguments.value, arguments.jobs, progress)
    else:
        text = explanation.why(arguments.value)
    with options.open_output(arguments.output) as stream:
        print(text, file=stream)


def _studies(arguments: argparse.Namespace, only_one: bool) -> Sequence[AnyStudy]:
    file = display_name(arguments.file)
    kind = options.input_format(arguments)
    if kind in analysis_options.GRAPHS:
        ((_, graph),), k = analysis_options.read_graphs(arguments)
        method = arguments.allocator or DEFAULT_METHOD
        return [GraphStudy.of(graph, arguments.k or k, method, os.path.basename(file))]
    readers = _mir(arguments) if kind == "mir" else _text(arguments)
    names = analysis_options.choices(name for name, _ in readers)
    chosen = [read for name, read in readers if arguments.function in (None, name)]
    if not chosen:
        raise InputError(f"there is no function {arguments.function or 'to explain'}{names}", file)
    if only_one and len(chosen) > 1:
        raise InputError(f"choose one function with --function{names}", file)
    studies = []
    with Progress("allocating", "functions") as progress:
        for read in chosen:
            studies.append(Study.of(read(), arguments.allocator or DEFAULT_ALLOCATOR))
            progress(len(studies), len(chosen))
    return studies


# Each function's name, and how to get it: MIR is parsed only for the functions that are chosen.
Readers = list[tuple[str, Callable[[], Function]]]


def _text(arguments: argparse.Namespace) -> Readers:
    functions = tac_options.read_any(arguments, tac_options.chosen_target(arguments))
    return [(each.name, partial(functions.__getitem__, at)) for at, each in enumerate(functions)]


def _mir(arguments: argparse.Namespace) -> Readers:
    from kempe.formats.mir.module import read_mir

    tac_options.refuse_for_mir(arguments)
    module = read_mir(read_text(arguments.file), display_name(arguments.file))
    return [(each.name, partial(getattr, each, "function")) for each in module.functions]
