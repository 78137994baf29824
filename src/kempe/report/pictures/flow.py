"""The control-flow graph, with each block's sets."""

from collections.abc import Hashable, Iterable, Set
from typing import NamedTuple

from kempe.analysis.dataflow.gen_kill import names
from kempe.analysis.dataflow.solve import Dataflow
from kempe.analysis.flow_graph import FlowGraph
from kempe.analysis.frequencies import ensure_frequencies
from kempe.analysis.liveness import Liveness
from kempe.analysis.statements import Statement, is_value
from kempe.model.errors import InputError
from kempe.model.function import Function
from kempe.report.pictures import layout
from kempe.report.pictures.markup import (
    CHARACTER,
    clipped,
    columns,
    columns_of,
    macros,
    shortened,
    standalone,
)
from kempe.report.rows import block_name, value_word
from kempe.report.spelling import Word, pieces
from kempe.report.story import figure

MAX_BLOCKS = 300
MAX_EDGES = 600

_MOST_STATEMENTS = 60  # in a function whose code is shown
_COLUMNS = 36
_MOST_LINES = 4  # for one set
_LINE = 16  # pixels


class Line(NamedTuple):
    """A line of a set, whose first has its `tag`, or of code, whose tag is None."""

    tag: str | None
    words: list[Word]


class Box:
    def __init__(self, number: int, name: str, note: str, lines: list[Line]) -> None:
        self.number = number
        self.name = shortened(name, _COLUMNS)
        self.note = note
        self.lines = lines
        widths = [columns_of(line.words) + 5 * (line.tag is not None) for line in lines]
        self.width = round(max([columns(self.name + note) + 2, *widths]) * CHARACTER + 18)
        self.height = 30 + len(lines) * _LINE

    def markup(self) -> str:
        return str(macros("flow.svg").box(self, _LINE))


class Flow(NamedTuple):
    title: str
    boxes: list[Box]
    edges: list[tuple[int, int]]  # places in `boxes`

    def fits(self, share: float = 1.0) -> bool:
        return len(self.boxes) <= MAX_BLOCKS * share and len(self.edges) <= MAX_EDGES * share

    def placed(self) -> tuple[float, float, str]:
        """The width, the height and the markup."""
        where = layout.layered([(box.width, box.height) for box in self.boxes], self.edges)
        return where.width, where.height, macros("flow.svg").graph(self.boxes, where, _LINE)

    def svg(self) -> str:
        if not self.fits():
            raise InputError(
                f"a picture has at most {MAX_BLOCKS} blocks and {MAX_EDGES} edges;"
                " the page of `explain` shows more, a block at a time"
            )
        return standalone(*self.placed(), self.title)


def of_liveness(live: Liveness) -> Flow:
    function = live.function
    code = function._code
    ensure_frequencies(code)

    def values(tag: str, keys: Iterable[Hashable]) -> list[Line]:
        numbers = sorted(map(function._value, keys))
        return _set(tag, [value_word(code, number) for number in numbers], " ")

    boxes = []
    for key, sets in live.items():
        number = function._block(key)
        shown = live._graph.statements(key) if code.instruction_count <= _MOST_STATEMENTS else ()
        lines = [
            *values("in", sets.live_in),
            *(Line(None, clipped(_words(function, each), _COLUMNS + 5)) for each in shown),
            *values("use", sets.ue_var),
            *values("def", sets.var_kill | sets.phi_defs),
            *values("out", sets.live_out),
        ]
        note = f"×{figure(code.block_frequency[number])}"
        boxes.append(Box(number, block_name(code, number), note, lines))
    return Flow(f"Control flow of {function.name}", boxes, _edges(live._graph))


def of_dataflow(result: Dataflow) -> Flow:
    def facts(tag: str, held: object) -> list[Line]:
        if not isinstance(held, Set):
            return [Line(tag, [Word(shortened(str(held), _COLUMNS))])]
        return _set(tag, [Word(name) for name in names(held)], ", ")

    boxes = []
    for number, (key, sets) in enumerate(result.items()):
        summary = [] if sets.gen is None else facts("gen", sets.gen) + facts("kill", sets.kill)
        lines = [*facts("in", sets.before), *summary, *facts("out", sets.after)]
        boxes.append(Box(number, str(key), "", lines))
    return Flow("Dataflow", boxes, _edges(result.graph))


def _edges(graph: FlowGraph) -> list[tuple[int, int]]:
    place = {block: at for at, block in enumerate(graph.blocks)}
    return [
        (at, place[target]) for block, at in place.items() for target in graph.successors(block)
    ]


def _words(function: Function, statement: Statement) -> list[Word]:
    code = function._code
    if statement.instruction is None:
        result = value_word(code, function._value(statement.writes[0]))
        inputs = [taken for _, taken in statement._inputs]
        words = [
            value_word(code, function._value(each)) if is_value(each) else Word(str(each or "?"))
            for each in dict.fromkeys(inputs)
        ]
        listed = [word for each in words for word in (Word(", "), each)][1:]
        return [result, Word(" = phi("), *listed, Word(")")]
    return [
        Word(str(piece)) if isinstance(piece, str) else value_word(code, code.operand_value[piece])
        for piece in pieces(function, statement.instruction._index)
    ]


def _set(tag: str, members: list[Word], separator: str) -> list[Line]:
    lines = [Line(tag, [] if members else [Word("∅")])]
    used = 0
    for at, member in enumerate(members):
        word = Word(shortened(member.text, _COLUMNS), member.value)
        if used and used + columns(word.text) > _COLUMNS:
            if len(lines) == _MOST_LINES:
                return [*lines, Line("", [Word(f"and {len(members) - at:,} more")])]
            lines.append(Line("", []))
            used = 0
        lines[-1].words.extend([word, Word(separator)] if at < len(members) - 1 else [word])
        used += columns(word.text) + len(separator)
    return lines
