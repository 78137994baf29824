"""Every generator of programs, so that one soak meets every concept of the model.

A seed draws its family and the options of `allocate`. What a family makes has a `failure` for each
allocator, which is None if the allocation is accepted and runs as the original does.
"""

from random import Random

import kempe
from tests.support import call_graphs
from tests.support.cases import Failure
from tests.support.generate import ALL_FEATURES, FEATURES, PLAIN_FEATURES, generate
from tests.support.kernels import kernel
from tests.support.managed import managed_program
from tests.support.runtime import run_allocated, run_original
from tests.support.small_machines import M6502, M6502_WITHOUT_CARRY, Z80, program
from tests.support.targets import IRREGULAR
from tests.support.tuple_programs import tuple_program


def _without(*features):
    return [each for each in FEATURES if each not in features]


SMALL_MACHINES = {
    "6502": lambda seed: program(seed, M6502),
    "z80": lambda seed: program(seed, Z80),
    "6502-constraints": lambda seed: generate(
        seed, _without("overlaps", "aliases"), given=M6502_WITHOUT_CARRY
    ),
    "z80-constraints": lambda seed: generate(seed, _without("physical", "aliases"), given=Z80),
}
# These make a Case.
TEXTS = {
    "plain": lambda seed: generate(seed, PLAIN_FEATURES),
    "constraints": generate,
    "everything": lambda seed: generate(seed, ALL_FEATURES),
    "large": lambda seed: generate(seed, ALL_FEATURES, scale=8),
    "irregular": lambda seed: generate(seed, (*ALL_FEATURES, IRREGULAR)),
    **SMALL_MACHINES,
    "tuples": tuple_program,
    "kernels": lambda seed: kernel(seed, size=0.2),
}


class _Built:
    """A program that a host describes with the builder, and that so has no text to shrink."""

    function_count = 1

    def failure(self, allocator):
        try:
            return None if self.runs_right(allocator) else Failure("wrong result", "")
        except Exception as error:
            return Failure(type(error).__name__, str(error))


class _Managed(_Built):
    def __init__(self, seed):
        self._function, self._arguments = managed_program(seed)

    def runs_right(self, allocator):
        allocation = kempe.allocate(self._function, allocator, **self.options)
        expected = run_original(self._function, self._arguments)
        return run_allocated(allocation, self._arguments) == expected


class _Together(_Built):
    def __init__(self, seed):
        self._program = call_graphs.Program.drawn(seed)
        self.function_count = len(self._program.functions)

    def runs_right(self, allocator):
        rotate = self.options.get("rotate", False)
        return self._program.runs_right(self._program.allocated(allocator, rotate=rotate))


FAMILIES = {**TEXTS, "managed": _Managed, "together": _Together}
# In a hundred seeds.
_SHARES = {"everything": 27, "constraints": 14, "managed": 18, "irregular": 10, "tuples": 10}
_SHARES |= {"together": 6, "plain": 6, "large": 0.5, "kernels": 0.5}
_SHARES |= dict.fromkeys(SMALL_MACHINES, 2)
_OPTIONS = {"rotate": (True, 0.2), "fewest_registers": (True, 0.05), "lanes": (False, 0.1)}
_TEXT_CHECKED = 0.1  # `kempe check` takes as long as all the rest


def drawn(seed, families=tuple(FAMILIES)):
    """The name of a family, and its program."""
    random = Random(f"family {seed}")
    (name,) = random.choices(families, [_SHARES[each] for each in families])
    made = FAMILIES[name](seed)
    made.options = {key: to for key, (to, odds) in _OPTIONS.items() if random.random() < odds}
    made.checks_text = random.random() < _TEXT_CHECKED
    return name, made
