"""Results as pictures, for files and for Jupyter."""

from collections.abc import Hashable
from html import escape

from kempe.analysis.dataflow.solve import Dataflow
from kempe.analysis.liveness import Liveness, liveness
from kempe.coloring.color import Coloring
from kempe.coloring.graph import Graph
from kempe.model.allocation import Allocation
from kempe.model.errors import InputError
from kempe.model.function import Function
from kempe.report.any_study import AnyStudy, find_value
from kempe.report.graph_study import GraphStudy
from kempe.report.pictures import flow, graph, intervals, ranges
from kempe.report.pictures.markup import printable
from kempe.report.study import Study

Drawable = Allocation | Function | Liveness | Dataflow | Graph | Coloring

_MOST_IN_A_NOTEBOOK = 2_000  # instructions or ranges, since nobody asked for the picture
_LONGEST_REPR = 120


def draw(result: Drawable, picture: str | None = None, *, around: Hashable = None) -> str:
    """An SVG picture of a result.

    An Allocation has the pictures "ranges", "flow" and "graph"; a Graph or Coloring has "graph"
    and, if it is of ranges, "ranges"; the others have "flow". The first is the default. With
    `around`, "graph" shows only that value and its neighbours.
    """
    if isinstance(result, Allocation):
        return picture_of(Study(result), picture, around)
    if isinstance(result, Coloring):
        return picture_of(GraphStudy(result._graph, result), picture, around)
    if isinstance(result, Graph):
        return picture_of(GraphStudy(result, None), picture, around)
    if not isinstance(result, Function | Liveness | Dataflow):
        raise InputError(f"there is no picture of the type {type(result).__name__}")
    _chosen(picture, ["flow"], around)
    if isinstance(result, Dataflow):
        return flow.of_dataflow(result)
    return flow.of_liveness(result if isinstance(result, Liveness) else liveness(result))


def picture_of(study: AnyStudy, picture: str | None, around: Hashable) -> str:
    if isinstance(study, Study):
        offered = ["ranges", "flow", "graph"]
    else:
        offered = ["graph"] if study.graph._ranges is None else ["ranges", "graph"]
    picture = _chosen(picture, offered, around)
    if picture == "graph":
        centre = None if around is None else find_value(around, [study], study.name)[0][1]
        return graph.svg(study, centre)
    if isinstance(study, GraphStudy):
        return intervals.sheet(study).svg()
    if picture == "ranges":
        return ranges.sheet(study).svg()
    return flow.of_liveness(liveness(study.function))


def for_notebook(result: Drawable) -> str:
    """Showing a result must not fail, so what cannot be drawn says why."""
    try:
        if _size(result) > _MOST_IN_A_NOTEBOOK:
            raise InputError("it is too large to draw unasked; use kempe.explain or kempe.draw")
        return draw(result)
    except InputError as error:
        text = repr(result) if len(repr(result)) < _LONGEST_REPR else type(result).__name__
        text, cause = (escape(printable(each)) for each in (text, error.cause))
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="44" fill="gray"'
            f' font-family="monospace" font-size="12"><text y="16">{text}</text>'
            f'<text y="36">not drawn: {cause}</text></svg>'
        )


def _size(result: Drawable) -> int:
    if isinstance(result, Allocation):
        return int(result._code.instruction_count)
    if isinstance(result, Graph):
        return len(result.nodes)
    return len(result) if isinstance(result, Coloring) else 0


def _chosen(picture: str | None, offered: list[str], around: Hashable) -> str:
    picture = picture or (offered[0] if around is None else "graph")
    if picture not in offered:
        raise InputError(
            f"there is no picture {picture!r} of this; choose from {', '.join(offered)}"
        )
    if around is not None and picture != "graph":
        raise InputError("only the picture `graph` can be drawn around a value")
    return picture
