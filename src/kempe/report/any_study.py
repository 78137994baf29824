"""A study of a function or of a graph, and finding the value that a user names in it."""

from collections.abc import Hashable, Sequence

from kempe.model.errors import InputError
from kempe.report.graph_study import GraphStudy
from kempe.report.study import Study

AnyStudy = Study | GraphStudy

_MOST_SUGGESTED = 12


def find_value(
    value: Hashable, studies: Sequence[AnyStudy], where: str
) -> list[tuple[AnyStudy, int]]:
    """Its number in each study that has it, of which there must be one."""
    found = [(each, at) for each in studies if (at := _number(value, each)) is not None]
    if not found:
        names = list(studies[0].by_name) if len(studies) == 1 else []
        listed = ", ".join(names[:_MOST_SUGGESTED] + ["..."] * (len(names) > _MOST_SUGGESTED))
        raise InputError(f"{where} has no value {value}" + f"; it has {listed}" * bool(names))
    return found


def _number(value: Hashable, study: AnyStudy) -> int | None:
    """Two keys may print alike, so a key goes before a name. LLVM's `%` is optional."""
    if value in study.by_key:
        return study.by_key[value]
    name = str(value)
    spellings = name, f"%{name}", name.removeprefix("%")
    return next((study.by_name[each] for each in spellings if each in study.by_name), None)
