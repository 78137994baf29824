"""Cuts a failing case down. No cut turns a function that has an allocation into one with none."""

from functools import partial

import kempe
from kempe import InputError
from kempe.tac.run.interpreter import UNDECIDED
from kempe.tac.syntax import tree
from kempe.tac.syntax.parser import parse_routines
from kempe.tac.syntax.tree import UNMARKED, Jump, Statement
from tests.support.targets import RESERVED


def shrink(case, still_fails):
    """The smallest case found of which `still_fails` is true. It cuts the first function."""
    progress = True
    while progress:
        progress = False
        for cuts in (_block_cuts, _statement_cuts, _phi_cuts, _detail_cuts):
            number = 0
            while True:
                routines = _parsed(case.text, case)
                listed = list(cuts(routines[0], case.target))
                if number >= len(listed):
                    break
                live = _live_registers(routines[0])
                listed[number]()
                # A register must not become live where the generator counted on it being free.
                smaller = _live_registers(routines[0]) <= live and _rebuilt(routines, case)
                if smaller and still_fails(smaller):
                    case, progress = smaller, True
                else:
                    number += 1
    return case


def shrink_failure(case, allocator, failure):
    """The shrunk case, and its own failure of the same kind."""

    def still_fails(smaller):
        found = smaller.failure(allocator)
        return found is not None and found.kind == failure.kind

    case = shrink(case, still_fails)
    return case, case.failure(allocator)


def _parsed(text, case):
    return parse_routines(text, None, case.target.registers)


def _rebuilt(routines, case):
    """The case that the cut routines make, if it is shorter, is valid and ends."""
    try:
        routines = _parsed("".join(map(str, routines)), case)
        _tidy(routines)
        text = "".join(map(str, routines))
        if len(text) >= len(case.text):
            return None
        runs = [run[: len(routines[0].parameters)] for run in case.runs]
        smaller = case.with_text(text, runs)
        first = smaller.functions()[0]
        unwritten = kempe.liveness(first)[first.blocks[0]].live_in - set(routines[0].parameters)
        if not unwritten.isdisjoint(first.references):
            return None
        if any(event.kind == UNDECIDED for events in smaller.expected() for event in events):
            return None
    except InputError:
        return None
    return smaller


def _tidy(routines):
    routine = routines[0]
    named = set(routine.parameters)
    for block in routine.blocks:
        sources = {s.label for s in routine.blocks if any(j.label == block.label for j in s.jumps)}
        for phi in block.phis:
            for label in phi.inputs.keys() - sources:
                del phi.inputs[label]
            named.update((phi.result, *phi.inputs.values()))
        named.update(term for jump in block.jumps for term in jump.arguments or ())
    named.update(term for statement in routine.statements() for term in statement.terms)
    routine.classes = {name: each for name, each in routine.classes.items() if name in named}
    routine.references = {name: 0 for name in routine.references if name in named}
    if not any(statement.kind == tree.CALL for statement in routine.statements()):
        del routines[1:]


def _live_registers(routine):
    """Each statement with each physical register that is live after it."""
    live_in, found = {}, set()
    while True:
        before = dict(live_in)
        for block in reversed(routine.blocks):
            # A cut may have changed the ending since the parser listed the block's jumps.
            jumps = (*block.jumps, *(block.ending.jumps if block.ending else ()))
            live = {name for jump in jumps for name in live_in.get(jump.label, ())}
            for statement in reversed(block.statements):
                found.update((statement, name) for name in live - {f"${RESERVED}"})
                named = [each for each in enumerate(statement.terms) if str(each[1])[0] == "$"]
                live -= {name for place, name in named if statement.writes(place)}
                live |= {name for place, name in named if statement.reads(place)}
            live_in[block.label] = live - {f"${RESERVED}"}
            found.update((block, name) for name in live_in[block.label])
        if live_in == before:
            return found


def _block_cuts(routine, _):
    for block in reversed(routine.blocks):
        if block is not routine.blocks[0]:
            yield partial(routine.blocks.remove, block)
        yield partial(_end_with, block, Statement(tree.RETURN))
        for jump in block.jumps:
            yield partial(_end_with, block, Statement(tree.GOTO, jumps=(jump,)))


def _end_with(block, ending):
    block.next = None
    block.statements = [each for each in block.statements if not each.is_terminator] + [ending]


def _statement_cuts(routine, _):
    for block in reversed(routine.blocks):
        count = sum(not statement.is_terminator for statement in block.statements)
        for width in sorted({count, (count + 1) // 2, 2, 1} - {0}, reverse=True):
            for start in reversed(range(0, count - width + 1, width)):
                yield partial(block.statements.__delitem__, slice(start, start + width))


def _phi_cuts(routine, _):
    for block in routine.blocks:
        for place in range(len(block.phis)):
            yield partial(_drop_phi, routine, block, place)


def _drop_phi(routine, block, place):
    del block.phis[place]
    for ending in filter(None, (source.ending for source in routine.blocks)):
        ending.jumps = tuple(
            jump._replace(arguments=_without(jump.arguments, place) or None)
            if jump.label == block.label and jump.arguments
            else jump
            for jump in ending.jumps
        )


def _detail_cuts(routine, target):
    for block in routine.blocks:
        if block.frequency is not None:
            yield partial(setattr, block, "frequency", None)
    if routine.references:
        yield routine.references.clear
    yield from (partial(routine.references.pop, name) for name in routine.references)
    endings = [block.next for block in routine.blocks if block.next]
    for statement in (routine.header, *routine.statements(), *endings):
        for field in ("clobbers", "flags"):
            if getattr(statement, field):
                yield partial(setattr, statement, field, ())
        if statement.places_marked("swappable"):
            kept = tuple(_unflagged(marks, "swappable") for marks in statement.marks)
            yield partial(setattr, statement, "marks", kept)
        for place, jump in enumerate(statement.jumps):
            plain = _with(statement.jumps, place, Jump(jump.label, jump.arguments))
            if plain != statement.jumps:
                yield partial(setattr, statement, "jumps", plain)
            if statement.kind in (tree.OPAQUE, tree.SWITCH) and len(statement.jumps) > 1:
                yield partial(setattr, statement, "jumps", _without(statement.jumps, place))
        yield from _operand_cuts(statement, routine, target)


def _operand_cuts(statement, routine, target):
    ties = {marks.tied for marks in statement.marks}
    for place, term in enumerate(statement.terms):
        marks = statement.marks_of(place)
        if statement.kind in (tree.OPAQUE, tree.PARAMETERS) and place not in ties:
            yield partial(_drop_term, statement, place)
        elif (
            isinstance(term, str)
            and marks == UNMARKED
            and statement.reads(place)
            and place not in ties
        ):
            inputs = _with(statement.inputs, place - len(statement.results), 1)
            yield partial(setattr, statement, "inputs", inputs)
        members = target.classes[routine.classes.get(term, next(iter(target.classes)))].registers
        looser = [
            marks._replace(tied=None),
            _unflagged(marks, "early"),
            _unflagged(marks, "late"),
            marks._replace(hint=None),
            marks._replace(slot=None, flags=(*marks.flags, "memory")) if marks.slot else marks,
            marks._replace(allowed=None) if set(marks.allowed or ()) <= set(members) else marks,
        ]
        for each in looser:
            if each != marks:
                yield partial(setattr, statement, "marks", _with(statement.marks, place, each))


def _unflagged(marks, flag):
    return marks._replace(flags=tuple(each for each in marks.flags if each != flag))


def _drop_term(statement, place):
    count = len(statement.results) - (place < len(statement.results))
    terms = _without(statement.terms, place)
    statement.results, statement.inputs = terms[:count], terms[count:]
    statement.marks = tuple(
        marks if marks.tied is None else marks._replace(tied=marks.tied - (marks.tied > place))
        for marks in _without(statement.marks, place)
    )


def _with(items, place, item):
    return (*items[:place], item, *items[place + 1 :])


def _without(items, place):
    return (*items[:place], *items[place + 1 :])
