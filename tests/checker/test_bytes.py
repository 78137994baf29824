"""After any edits at all on overlapping registers, a read that is accepted finds the right bytes.

No allocator makes most of these sequences, so damaging real allocations would not reach them.
"""

from itertools import count
from random import Random

from kempe import CheckError, Register, RegisterClass, Target, read, write
from tests.checker.by_hand import ByHand

# Each unit is two bytes. Its register `a` is both, and `al` is the low one.
UNITS = {"al": "a", "bl": "b", "a": "a", "b": "b", "c": "c", "ab": "ab", "bc": "bc"}
CLASSES = {
    "word": RegisterClass(["a", "b", "c"], 2),
    "byte": RegisterClass(["al", "bl"], 1),
    "pair": RegisterClass(["ab", "bc"], 4),
}
TARGET = Target(
    "bytes",
    CLASSES,
    units={register: list(units) for register, units in UNITS.items()},
    parts={"first": {"ab": "a", "bc": "b"}, "second": {"ab": "b", "bc": "c"}},
)
CLASS_OF = {register: name for name, each in CLASSES.items() for register in each.registers}
CLASS_OF |= {"w": "word", "x": "word", "y": "byte", "p": "pair", "q": "pair"}
VALUES = "wxypq"


def size(name):
    return CLASSES[CLASS_OF[name]].size


def key(name):
    return name if name in VALUES else Register(name)


def places(name):
    return CLASSES[CLASS_OF[name]].registers if name in VALUES else [name]


class Bytes:
    """Registers, slots and values. A byte is a token, or None where the function leaves it open."""

    def __init__(self):
        self.held = {unit: [(unit, 0), (unit, 1)] for unit in "abc"}

    def get(self, name, width):
        whole = [byte for unit in UNITS.get(name, [name]) for byte in self.held.get(unit, ())]
        return (whole + [None] * width)[:width]

    def put(self, name, given):
        padded = [*given, *[None] * 4]
        if name not in UNITS:
            self.held[name] = padded
        for at, unit in enumerate(UNITS.get(name, ())):
            self.held[unit] = padded[2 * at : 2 * at + 2]


def drawn(seed):
    """A function with edits, what its names should hold at the end, and what the machine does."""
    random, tokens = Random(seed), count()
    f = ByHand(TARGET, **{value: CLASS_OF[value] for value in VALUES})
    f.block("entry")
    meant, machine = Bytes(), Bytes()
    undoings = []
    for _ in range(random.randint(3, 9)):
        name = random.choice([*VALUES, *UNITS])
        kind = random.choice(("write", "write", "copy", "copy", "edit", "edit", "undo", "undo"))
        if kind == "write":
            place, made = random.choice(places(name)), [next(tokens) for _ in range(size(name))]
            f.op("write", place, write(key(name)))
            meant.put(name, made)
            machine.put(place, made)
        elif kind == "copy":
            source = random.choice([each for each in CLASS_OF if size(each) == size(name)])
            f.alias(key(name), key(source))
            meant.put(name, meant.get(source, size(name)))
        else:
            source = random.choice(list(UNITS))
            alike = [each for each in UNITS if size(each) == size(source)]
            target = random.choice([*alike, "@0", "@1"])
            width = random.choice([each for each in UNITS if size(each) <= size(source)])
            if kind == "undo" and undoings:
                source, target, width = random.choice(undoings)
            if source in UNITS:
                undoings.append((target, random.choice((source, *alike)), width))
            f.move(source, target, CLASS_OF[width])
            machine.put(target, machine.get(source, size(width)))
    return f, meant, machine


def test_a_read_that_is_accepted_finds_the_right_bytes():
    accepted = 0
    for seed in range(400):
        _, meant, machine = drawn(seed)
        for name in CLASS_OF:
            wanted = meant.get(name, size(name))
            for place in places(name) if any(byte is not None for byte in wanted) else ():
                f = drawn(seed)[0]
                f.op("use", place, read(key(name)))
                try:
                    f.verdict()
                except CheckError:
                    continue
                found = zip(wanted, machine.get(place, size(name)), strict=True)
                assert all(byte in (None, other) for byte, other in found), (seed, name, place)
                accepted += 1
    assert accepted > 1000
