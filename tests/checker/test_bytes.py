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
PARTS = tuple(TARGET.parts)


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


class Drawing:
    """A function with edits, what its names should hold at the end, and what the machine holds."""

    def __init__(self, seed):
        self.random, self.tokens = Random(seed), count()
        self.f = ByHand(TARGET, **{value: CLASS_OF[value] for value in VALUES})
        self.f.block("entry")
        self.meant, self.machine = Bytes(), Bytes()
        self.ways_back = []
        steps = [self.write, self.copy, self.edit, self.edit_back] * 3 + [self.part, self.clobber]
        for _ in range(self.random.randint(3, 9)):
            self.random.choice(steps)()

    def pick(self, least=1, most=4, among=CLASS_OF):
        return self.random.choice([each for each in among if least <= size(each) <= most])

    def place(self, name):
        return self.random.choice(places(name))

    def write(self):
        name = self.pick()
        place, made = self.place(name), [next(self.tokens) for _ in range(size(name))]
        self.f.op("write", place, write(key(name)))
        self.meant.put(name, made)
        self.machine.put(place, made)

    def clobber(self):
        register = self.pick(among=UNITS)
        self.f.op("call", "", clobbers=[register])
        self.meant.put(register, [])
        self.machine.put(register, [])

    def copy(self):
        """A register may be wider than the value that is copied to it or from it."""
        narrow = self.pick()
        is_mixed = narrow in VALUES and self.random.random() < 0.3
        width = size(narrow)
        other = self.pick(width, among=UNITS) if is_mixed else self.pick(width, width)
        target, source = self.random.sample([narrow, other], 2)
        ends = self.place(target), self.place(source)
        is_kept = self.random.random() < 0.3
        self.f.alias(key(target), key(source), " ".join(ends) if is_kept else None)
        self.meant.put(target, self.meant.get(source, width))
        if is_kept and ends[0] != ends[1]:
            self.machine.put(ends[0], self.machine.get(ends[1], width))

    def part(self):
        word, pair, half = self.pick(2, 2), self.pick(4, 4, VALUES), self.random.randrange(2)
        target, source = self.place(word), self.place(pair)
        self.f.alias(key(word), read(pair, part=PARTS[half]), f"{target} {source}")
        self.meant.put(word, self.meant.get(pair, 4)[2 * half : 2 * half + 2])
        self.machine.put(target, self.machine.get(source[half], 2))

    def edit(self):
        source = self.pick(among=UNITS)
        width = self.pick(1, size(source), UNITS)
        target = self.random.choice([self.pick(size(width), among=UNITS), "@0", "@1"])
        back = self.random.choice([source, self.pick(size(width), among=UNITS)])
        self.ways_back.append((target, back, width))
        self.move(source, target, width)

    def edit_back(self):
        if self.ways_back:
            self.move(*self.random.choice(self.ways_back))

    def move(self, source, target, width):
        self.f.move(source, target, CLASS_OF[width])
        self.machine.put(target, self.machine.get(source, size(width)))


def is_accepted(seed, name, place):
    f = Drawing(seed).f
    f.op("use", place, read(key(name)))
    try:
        f.verdict()
    except CheckError:
        return False
    return True


def test_a_read_that_is_accepted_finds_the_right_bytes():
    accepted = 0
    for seed in range(500):
        drawing = Drawing(seed)
        for name in CLASS_OF:
            wanted = drawing.meant.get(name, size(name))
            for place in places(name) if any(byte is not None for byte in wanted) else ():
                if is_accepted(seed, name, place):
                    found = zip(wanted, drawing.machine.get(place, size(name)), strict=True)
                    assert all(byte in (None, other) for byte, other in found), (seed, name, place)
                    accepted += 1
    assert accepted > 1000
