"""Misleads `allocate_together` about one function, so that each allocation is right only apart."""

from unittest.mock import patch

import kempe
from kempe.checker.calls import check_calls
from kempe.pipeline.together.variant import Variant


def narrow_a_call(variant, function, random):
    calls = dict(variant.clobbers)
    if candidates := [at for at in calls if calls[at]]:
        call = random.choice(candidates)
        calls[call] = frozenset(unit for unit in sorted(calls[call]) if random.random() < 0.5)
    return variant._replace(clobbers=tuple(calls.items()))


def leave_an_argument(variant, function, random):
    """One side of a call moves it, and the other does not."""
    places = list(variant.places)
    if places:
        places.pop(random.randrange(len(places)))
    return variant._replace(places=tuple(places))


DAMAGES = (narrow_a_call, leave_an_argument)


def verdict(program, damage, random):
    """Whether it then runs wrong, and whether the checker refuses it; None if it did not apply."""
    victim, usual, changed = random.choice(program.functions), Variant.of, []

    def of(variant, function):
        other = damage(variant, function, random) if function is victim else variant
        changed.append(other != variant)
        return usual(other, function)

    try:
        with patch.object(Variant, "of", of):
            allocations = program.allocated("fast", check=False)
    except kempe.AllocationError:  # the argument's old register is now another's
        return None
    if not any(changed):
        return None
    try:
        is_wrong = not program.runs_right(allocations)
    except (KeyError, ValueError, TypeError):  # it has read what was destroyed
        is_wrong = True
    done = {each.function.name: each._assignment for each in allocations}
    try:
        check_calls({each.name: each for each in program.functions}, done, program.private)
    except kempe.CheckError:
        return is_wrong, True
    return is_wrong, False
