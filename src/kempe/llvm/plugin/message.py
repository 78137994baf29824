"""One machine function, as `pass/describe.h` tells it.

Its instructions are those of all blocks in order, without labels. Each block closes with one that
is END and stands for no MachineInstr. An instruction is four numbers (opcode, flags, source line,
count of tokens) and then its tokens, of three numbers each:

    VIRTUAL    a value, and LLVM's number for a sub-register of it or 0
    PHYSICAL   LLVM's number for a register
    MASK       which of the function's masks says what the instruction keeps
    EDGE       the block that it may leave for, and how likely that is, in units of 1 / CERTAIN
    VARIABLE   of a DBG_VALUE: the variable, and a number for the form of its expression
    FRAGMENT   of a DBG_VALUE: the first bit of the variable that it tells of, and how many, or 0

A token is named by the index of its first number, which holds its flags.
"""

# kempe: compiled

from typing import Final

from kempe.model.arrays import append, i64, vec

# Of a function.
RETURNS_TWICE: Final = 1
SHRINK_WRAPS: Final = 2
FOLLOWS_VALUES: Final = 4  # LLVM itself follows variables through moves, spills and reloads
HAS_TEXT: Final = 8
WRAPS_REGIONS: Final = 16

# Of an instruction.
IS_COPY: Final = 1
IS_TERMINATOR: Final = 2
IS_CHEAP: Final = 4
IS_FOLDABLE_LOAD: Final = 8
FOLDS_MANY: Final = 16
USES_FRAME: Final = 32
JOINS_PREVIOUS: Final = 64  # in a bundle
IS_DEBUG_VALUE: Final = 128
IS_END: Final = 256
IS_PURE: Final = 4096  # as `pass/rewrite.h` says; set only while the function may be rewritten

# Of a token.
VIRTUAL: Final = 1
PHYSICAL: Final = 2
WRITES: Final = 4
UNDEF: Final = 8
EARLY_CLOBBER: Final = 16
TIED: Final = 32
FOLDS: Final = 64
MASK: Final = 128
EDGE: Final = 256
SPLITTABLE: Final = 512

CERTAIN: Final = 1073741824.0
TOKEN: Final = 3
_HEADER: Final = 4


def strings_of(text: bytes) -> list[str]:
    return text.decode("utf-8", "backslashreplace").split("\0")


class MachineFunction:
    def __init__(self, words: bytes, text: bytes) -> None:
        self.numbers = numbers = vec[i64](memoryview(words).cast("q"))
        strings = strings_of(text)
        self.target, self.name, self.module_file, self.source_file = strings[:4]
        self.setting = words[8 : 8 + 8 * numbers[0]]  # `registers.py` reads it
        self._at: i64 = 1 + numbers[0]
        self.flags = self._next()
        self.named_registers = self._list(1)
        self._values = self._list(2)
        self.value_count: i64 = len(self._values) // 2
        opcodes_end = 4 + self._next()
        self.opcodes = strings[4:opcodes_end]
        self.phis = self._list(2)  # a block and a value, for each phi that a variable refers to
        self.block_numbers = self._list(1)
        self.count = self._next()
        if not 0 <= self.count <= len(numbers) // _HEADER:
            raise ValueError(f"it has no room for {self.count} instructions")
        self._start = vec[i64](capacity=self.count + 1)
        for _ in range(self.count):
            self._start = append(self._start, self._at)
            self._at += _HEADER + TOKEN * numbers[self._at + 3]
        self._start = append(self._start, self._at)
        self._texts = strings[opcodes_end : opcodes_end + self.count]
        self.variable_names: dict[int, str] = {}
        for name in strings[opcodes_end + self.count : -1]:
            self.variable_names.setdefault(self._next(), name)

    def virtual_register(self, value: i64) -> i64:
        return self._values[2 * value]

    def register_class(self, value: i64) -> i64:
        return self._values[2 * value + 1]

    def opcode(self, index: i64) -> i64:
        return self.numbers[self._start[index]]

    def flags_of(self, index: i64) -> i64:
        return self.numbers[self._start[index] + 1]

    def line(self, index: i64) -> i64:
        return self.numbers[self._start[index] + 2]

    def first_token(self, index: i64) -> i64:
        return self._start[index] + _HEADER

    def end_token(self, index: i64) -> i64:
        return self._start[index + 1]

    def text(self, index: i64) -> str:
        """As LLVM prints it if that was asked for, and otherwise its opcode."""
        if self.flags_of(index) & IS_END:
            return "(end)"
        return self._texts[index] if self.flags & HAS_TEXT else self.opcodes[self.opcode(index)]

    def _next(self) -> i64:
        self._at += 1
        return self.numbers[self._at - 1]

    def _list(self, width: i64) -> vec[i64]:
        length = self._next() * width
        self._at += length
        return self.numbers[self._at - length : self._at]
