"""The lane form of a function, in which each lane of a tuple is a value of its own.

It says what a function with tuples means, and decides nothing:

    t{part lane0} = a               t[0] = a;  t[1] = undefined
    t{inout, part lane1} = b        t[1] = b
    u = op f(t)                     u[0], u[1] = op f(t[0], t[1])
    c = u{part lane1}               c = u[1]

Each instruction becomes itself, followed by any copies, or only copies.
"""

from typing import NamedTuple

from kempe.model import code as flags
from kempe.model.code import EARLY, LATE, MEMORY, READ, UNDEFINED, WRITE, Code, physical
from kempe.model.errors import AllocationError
from kempe.model.machine import NONE
from kempe.model.rewrite import Rewrite, inputs_of, instructions_of, operands_of, phis_of
from kempe.model.tuples import Shape, shape_of

_LANE_FLAGS = READ | WRITE | EARLY | UNDEFINED


class Lane(NamedTuple):
    """The key of a lane of a value, and the payload of a lane of a constant."""

    whole: object
    offset: int

    def __str__(self) -> str:
        return f"{self.whole}[{self.offset}]"


def tuple_shapes(code: Code) -> dict[int, Shape]:
    """By class, for the tuple classes that the function's values have."""
    used = sorted(set(code.value_class))
    shapes = {each: shape_of(code.machine, code.classes[each]) for each in used}
    return {each: shape for each, shape in shapes.items() if shape}


class LaneForm(Rewrite):
    """Raises AllocationError if the function has no such form.

    `offset` says which lane an operand is, for those that come from a tuple. `dissolved` has the
    source's copies that became copies of lanes. Nothing writes the value `undefined`.
    """

    def __init__(self, source: Code) -> None:
        super().__init__(source)
        self.shapes = tuple_shapes(source)
        self.offset: dict[int, int] = {}
        self.dissolved: set[int] = set()
        self.constant_of: dict[int, tuple[int, int]] = {}  # by lane: the constant, and its class
        self.undefined = self._add_value(NONE, "undefined", 0)
        self._lanes: dict[tuple[int, int], list[int]] = {}
        if source.returns_twice:
            raise self._refusal("it returns twice")
        if any(map(self.shape, source.references)):
            raise self._refusal("a reference is a tuple")
        self._run()

    def shape(self, value: int) -> Shape | None:
        """That of one of the source's `operand_value`s, if it is a tuple."""
        return self.shapes.get(self.source.value_class[value]) if value >= 0 else None

    def lanes(self, value: int, register_class: int = NONE) -> list[int]:
        """The values of a tuple's lanes. A constant has no class, so it needs to be given one."""
        source = self.source
        key = value, source.value_class[value] if register_class == NONE else register_class
        if key not in self._lanes:
            shape = self.shapes[key[1]]
            names = [Lane(source.value_keys[value], at) for at in range(shape.width)]
            self._lanes[key] = [self._add_value(value, name, shape.lane_class) for name in names]
            if value in source.constants:
                self.code.constants.update(zip(self._lanes[key], names, strict=True))
                self.constant_of.update(dict.fromkeys(self._lanes[key], key))
        return self._lanes[key]

    def _fill_block(self, block: int) -> None:
        source = self.source
        for phi in phis_of(source, block):
            for value in self.lanes(phi) if self.shape(phi) else [phi]:
                self.code.add_phi(value)
        for instruction in instructions_of(source, block):
            operands = operands_of(source, instruction)
            tuples = [at for at in operands if self.shape(source.operand_value[at])]
            is_copy = source.instruction_flags[instruction] & flags.COPY
            if not (tuples and is_copy and self._dissolve(instruction)):
                self._instruction(instruction, tuples)

    def _inputs(self, edge: int) -> list[int]:
        source = self.source
        inputs = []
        phis = phis_of(source, source.edge_target[edge])
        for phi, value in zip(phis, inputs_of(source, edge), strict=True):
            shape = self.shape(phi)
            if value == NONE:
                inputs += [NONE] * (shape.width if shape else 1)
            elif value in source.constants:
                inputs += self.lanes(value, source.value_class[phi]) if shape else [value]
            else:
                self._require_alike(phi, value)
                inputs += self.lanes(value) if shape else [value]
        return inputs

    def _dissolve(self, copy: int) -> bool:
        """False unless each end is whole lanes, which are as many and as wide as the other's."""
        source = self.source
        target, taken = operands_of(source, copy)
        shape = self.shape(source.operand_value[target]) or self.shape(source.operand_value[taken])
        assert shape
        writes, reads = self._end(target, shape), self._end(taken, shape)
        if not writes or len(writes) != len(reads) or not source.operand_flags[taken] & READ:
            return False
        if len(reads) > 1 and source.operand_value[target] == source.operand_value[taken]:
            # The lanes are copied all at once.
            whole, keys = source.operand_value[taken], self.code.value_keys
            saved = [self._add_value(whole, keys[each], shape.lane_class) for each in reads]
            for pair in zip(saved, reads, strict=True):
                self._add_copy(copy, *pair)
            reads = saved
        for pair in zip(writes, reads, strict=True):
            self._add_copy(copy, *pair)
        self._end_other_lanes(copy, target)
        self.dissolved.add(copy)
        return True

    def _end(self, operand: int, shape: Shape) -> list[int]:
        """The `operand_value`s that one end of a copy names, if they are like the shape's lanes."""
        source, machine = self.source, self.source.machine
        value = source.operand_value[operand]
        table = source.classes[shape.lane_class]
        if source.operand_flags[operand] & ~(_LANE_FLAGS | MEMORY):
            return []
        if value < 0:
            if table.rank[physical(value)] != NONE:
                return [value]
            row = shape.lanes_in(physical(value))
            return [physical(lane) for lane in row] if len(row) > 1 else []
        if own := self.shape(value):
            lanes = [self.lanes(value)[at] for at in self._offsets(operand)]
            return lanes if machine.classes[own.lane_class].size == table.size else []
        is_lane = source.class_of(value).size == table.size and not source.operand_part[operand]
        return [value] if is_lane else []

    def _instruction(self, instruction: int, tuples: list[int]) -> None:
        source, code = self.source, self.code
        self._add_instruction(
            instruction, flags.COPY | flags.CHEAP | flags.DROPPABLE if tuples else 0
        )
        is_whole = bool(tuples) and self._takes_whole_tuples(instruction, tuples)
        added: dict[int, list[int]] = {}
        for operand in operands_of(source, instruction):
            value, bits = source.operand_value[operand], source.operand_flags[operand]
            if not self.shape(value):
                added[operand] = [self._add_operand(operand, value, bits)]
                continue
            if bits & ~(_LANE_FLAGS | MEMORY):
                raise self._refusal(f"{source.describe(instruction)} needs a tuple in one place")
            lanes = self.lanes(value)
            added[operand] = []
            for offset in range(len(lanes)) if is_whole else self._offsets(operand):
                added[operand].append(
                    self._add_bare_operand(operand, lanes[offset], bits & ~MEMORY)
                )
                self.offset[added[operand][-1]] = offset
        for result in added if source.tied else ():
            if (taken := source.tied.get(result)) is not None:
                self._require_alike(source.operand_value[result], source.operand_value[taken])
                code.tied.update(zip(added[result], added[taken], strict=True))
        for operand in () if is_whole else tuples:
            self._end_other_lanes(instruction, operand)

    def _takes_whole_tuples(self, instruction: int, tuples: list[int]) -> bool:
        """Whether a part must stand for its tuple, since a rule on operands concerns all that."""
        source = self.source
        bits = [source.operand_flags[at] for at in operands_of(source, instruction)]
        if any(each & EARLY for each in bits) or any(at in source.tied for at in tuples):
            return True
        return any(
            source.operand_part[at] and source.operand_flags[at] & WRITE for at in tuples
        ) and (
            sum(bool(each & (WRITE | LATE)) for each in bits) > 1
            or source.instruction_clobbers[instruction] != NONE
            or bool(source.instruction_flags[instruction] & flags.TERMINATOR)
        )

    def _end_other_lanes(self, instruction: int, operand: int) -> None:
        """A write of a part that does not modify leaves the rest undefined."""
        value = self.source.operand_value[operand]
        if self.shape(value) and self.source.operand_flags[operand] & (READ | WRITE) == WRITE:
            for offset, lane in enumerate(self.lanes(value)):
                if offset not in self._offsets(operand):
                    self._add_copy(instruction, lane, self.undefined)

    def _offsets(self, operand: int) -> tuple[int, ...]:
        source = self.source
        value, part = source.operand_value[operand], source.operand_part[operand]
        offsets = self.shapes[source.value_class[value]].offsets(part)
        if not offsets:
            name = source.machine.part_names[part]
            raise self._refusal(f"part {name} of {source.value_name(value)} is no set of lanes")
        return offsets

    def _require_alike(self, first: int, second: int) -> None:
        classes = self.source.classes
        kinds = [
            shape and (shape.width, classes[shape.lane_class].size)
            for shape in (self.shape(first), self.shape(second))
        ]
        if kinds[0] != kinds[1]:
            names = " and ".join(map(self.source.value_name, (first, second)))
            raise self._refusal(f"{names} must share a register, and their lanes differ")

    def _refusal(self, reason: str) -> AllocationError:
        cause = f"the tuples of {self.source.name} cannot be split into lanes: {reason}"
        return AllocationError(cause, self.source.file)
