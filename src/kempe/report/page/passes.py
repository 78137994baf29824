"""Each visit that the dataflow solver makes, for the page to step through."""

from collections.abc import Hashable, Iterable
from typing import Any

from kempe.analysis.dataflow.classic import Definition, Holds
from kempe.analysis.dataflow.solve import ANALYSES, dataflow
from kempe.model.errors import InputError
from kempe.model.function import Function
from kempe.report.rows import value_word
from kempe.report.spelling import Word

_MOST_FOR_ALL = 200  # instructions; a larger function has only liveness


def analyses(function: Function) -> list[dict[str, Any]]:
    """Leaves out an analysis that finds no fact, unless it is liveness."""
    names = ANALYSES if function._code.instruction_count <= _MOST_FOR_ALL else ["liveness"]
    found = []
    for name in names:
        try:
            trace = _Trace(function, name)
        except InputError as error:
            found.append({"name": name, "omitted": error.cause})
        else:
            if trace.facts or name == "liveness":
                found.append(trace.as_json())
    return found


class _Trace:
    def __init__(self, function: Function, name: str) -> None:
        self._function = function
        self._name = name
        self._result = dataflow(function, name)
        self.facts: dict[Hashable, int] = {}
        start, *passes = self._result.passes
        self._start = [
            self._row(key, sets.gen, sets.kill, start.before[key], start.after[key])
            for key, sets in self._result.items()
        ]
        # A pass visits a block at most once, so its sets after the pass are those after the visit.
        self._visits = [
            [number, *self._row(key, each.before[key], each.after[key])]
            for number, each in enumerate(passes, 1)
            for key in each.visited
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self._name,
            "backward": self._result._analysis.backward,
            "facts": [self._word(fact) for fact in self.facts],
            "start": self._start,
            "visits": self._visits,
        }

    def _row(self, block: Hashable, *sets: Iterable[Hashable] | None) -> list[Any]:
        return [self._function._block(block), *map(self._numbers, sets)]

    def _numbers(self, facts: Iterable[Hashable] | None) -> list[int] | None:
        if facts is None:
            return None
        return [self.facts.setdefault(fact, len(self.facts)) for fact in sorted(facts, key=str)]

    def _word(self, fact: Hashable) -> Word:
        """A fact, with the value that it is about."""
        function = self._function
        if self._name == "liveness":
            return value_word(function._code, function._value(fact))
        if isinstance(fact, Holds | Definition):
            return Word(str(fact), function._value(fact.value))
        return Word(str(fact))
