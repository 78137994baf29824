"""`kempe graph`: the interference graph, who may share a register, and a mapping's verdict."""

import argparse
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from kempe.cli.analyses import add_subject
from kempe.cli.graphs import GRAPHS, read_graph, read_graphs
from kempe.cli.options import about, add_output, open_output, positive, warn, write_json
from kempe.cli.programs import PROGRAMS
from kempe.cli.status import FAULT
from kempe.cli.tables import Members, table, write_functions, write_sections
from kempe.coloring.graph import Graph
from kempe.formats.dimacs import dimacs_lines
from kempe.formats.graphviz import graphviz_lines
from kempe.formats.mapping import parse_mapping, read_mapping
from kempe.model.errors import InputError

_WRITERS = {"dot": graphviz_lines, "dimacs": dimacs_lines}


def configure(parser: argparse.ArgumentParser) -> None:
    add_subject(parser, PROGRAMS + GRAPHS)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--to", choices=_WRITERS, help="write Graphviz or DIMACS")
    either.add_argument(
        "--sharing", action="store_true", help="the pairs and groups that may share a register"
    )
    either.add_argument("--mapping", metavar="A=R1,B=R2", help="say whether this mapping is valid")
    either.add_argument("--mapping-file", metavar="FILE", help="the same, from a file")
    parser.add_argument(
        "--limit",
        type=positive,
        default=1000,
        metavar="N",
        help="list at most N pairs and N groups (default: 1000)",
    )
    add_output(parser)


def run(arguments: argparse.Namespace) -> int | None:
    if arguments.to and arguments.json:
        raise InputError("give --to or --json, not both")
    if arguments.mapping is not None or arguments.mapping_file is not None:
        return _judge(read_graph(arguments).graph, arguments)
    graphs = [read_graph(arguments)] if arguments.to == "dimacs" else read_graphs(arguments)
    with about(arguments.file), open_output(arguments.output) as stream:
        if arguments.json:
            write_functions((_json(graph, name, arguments) for name, graph, _ in graphs), stream)
        else:
            lines = _WRITERS.get(arguments.to, partial(_text, arguments=arguments))
            write_sections((lines(graph, name) for name, graph, _ in graphs), stream)
    return None


def _sorted(groups: Iterable[Iterable[Any]]) -> list[list[Any]]:
    return sorted(map(sorted, groups))


def _sharing(name: str, graph: Graph, limit: int) -> Iterator[tuple[str, list[list[Any]]]]:
    for what, found in ("pairs", graph.sharing_pairs()), ("groups", graph.sharing_groups()):
        listed: list[tuple[Any, ...]] = list(islice(found, limit + 1))
        if len(listed) > limit:
            warn(f"{name} has more than {limit} {what}; raise --limit to list them")
        yield what, _sorted(listed[:limit])


def _json(graph: Graph, name: str, arguments: argparse.Namespace) -> Members:
    sharing = _sharing(name, graph, arguments.limit) if arguments.sharing else ()
    nodes, edges = sorted(graph.nodes), _sorted(graph.edges())
    return Members([("name", name), ("nodes", nodes), ("edges", edges), *sharing])


def _text(graph: Graph, name: str, arguments: argparse.Namespace) -> Iterator[str]:
    yield f"{name}: {len(graph.nodes)} nodes, {graph.edge_count} edges"
    if arguments.sharing:
        for what, listed in _sharing(name, graph, arguments.limit):
            yield f"{what} that may share a register:{'' if listed else ' none'}"
            yield from ("  " + ", ".join(map(str, each)) for each in listed)
    else:
        rows = [
            (node, ", ".join(map(str, sorted(graph.neighbors(node)))))
            for node in sorted(graph.nodes)
        ]
        yield from table([("node", "interferes with"), *rows])


def _judge(graph: Graph, arguments: argparse.Namespace) -> int | None:
    if arguments.mapping is None:
        mapping = read_mapping(arguments.mapping_file, graph)
    else:
        mapping = parse_mapping(arguments.mapping, graph)
    with about(arguments.mapping_file):
        conflicts = _sorted(graph.conflicts(mapping))
    with open_output(arguments.output) as stream:
        if arguments.json:
            write_json({"valid": not conflicts, "conflicts": conflicts}, stream)
        elif conflicts:
            for u, v in conflicts:
                print(f"invalid: {u} and {v} interfere, but both are in {mapping[u]}", file=stream)
        else:
            print(f"valid, with {len(set(mapping.values()) - {None})} registers", file=stream)
    return FAULT if conflicts else None
