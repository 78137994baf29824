"""Seeded programs of several functions, and a machine that runs them on one register file.

A statement is a tuple that starts with its kind, and is also its instruction's payload.
"""

from itertools import count
from random import Random
from typing import NamedTuple

import kempe
from kempe import read, write

OUTSIDE = "outside"  # a function that is not in the set


class Routine(NamedTuple):
    """A value's name is its type and a number, as in `i64.3`."""

    parameters: list
    body: list
    result: str


def types(values):
    return [value.partition(".")[0] for value in values]


def mix(salt, numbers):
    return hash((salt, *numbers))


def generated(random, convention):
    """Routines by name, the first of which is the entry, and the names of the private ones."""
    kinds, numbers = list(convention.results), count()

    def fresh(kind=None):
        return f"{kind or random.choice(kinds)}.{next(numbers)}"

    names = [f"f{at}" for at in range(random.randint(2, 6))]
    passed = list(convention.arguments)
    shapes = {
        name: (
            [fresh(random.choice(passed)) for _ in range(random.choice((0, 1, 2, 3, 9)))],
            fresh(),
        )
        for name in [*names, OUTSIDE]
    }
    private = [name for name in names[1:] if random.random() < 0.7]

    def statements(name, values, may_loop):
        body = []

        def made(kind=None):
            inputs = random.sample(values, min(len(values), random.randint(0, 2)))
            body.append(("mix", fresh(kind), inputs, next(numbers)))
            values.append(body[-1][1])
            return values[-1]

        for _ in range(random.randint(1, 8)):
            chance, later = random.random(), names[names.index(name) + 1 :]
            if chance < 0.03 or (chance < 0.45 and later):
                callee = random.choice([*names, OUTSIDE] if chance < 0.03 else later)
                parameters, result = shapes[callee]
                arguments = [
                    random.choice([at for at in values if types([at]) == [kind]] or [made(kind)])
                    for kind in types(parameters)
                ]
                is_named = callee in private or random.random() < 0.8
                values.append(fresh(*types([result])))
                body.append(("call", values[-1], arguments, callee, is_named))
            elif chance > 0.85 and may_loop:
                body.append(("loop", statements(name, values, False)))
            elif values and chance > 0.7:
                body.append(("mix", random.choice(values), [random.choice(values)], next(numbers)))
            else:
                made()
        return body

    routines = {}
    for name in names:
        parameters, result = shapes[name]
        values = list(parameters)
        body = [*statements(name, values, True), ("mix", result, [], 0)]
        body += [("mix", result, [result, at], 1) for at in values if random.random() < 0.6]
        routines[name] = Routine(parameters, body, result)
    return routines, private


def described(convention, name, routine):
    builder = kempe.FunctionBuilder(name, convention.target)
    own = convention.signature(types(routine.parameters), types([routine.result]))
    own.enter(builder, routine.parameters)
    builder.label("entry")

    def add(statement):
        match statement:
            case ("mix", result, inputs, _):
                builder.value(result, *types([result]))
                builder.instruction(statement, [write(result), *map(read, inputs)])
            case ("call", result, arguments, callee, is_named):
                signature = convention.signature(types(arguments), types([result]))
                known = callee if is_named else None
                signature.call(builder, statement, arguments, [result], callee=known)
            case ("loop", body):
                builder.label(head := object())
                for each in body:
                    add(each)
                builder.jump(("again",), to=[head], falls_through=True)

    for statement in routine.body:
        add(statement)
    own.leave(builder, ("return",), [routine.result])
    return builder.finish()


def meaning(routines, name, arguments, fuel):
    """A loop runs twice. Once `fuel` is spent, every call acts as one to the outside."""
    if name == OUTSIDE or next(fuel, None) is None:
        return mix(-1, arguments)
    routine = routines[name]
    values = dict(zip(routine.parameters, arguments, strict=True))
    for each in routine.body:
        for kind, result, inputs, detail, *_ in each[1] * 2 if each[0] == "loop" else [each]:
            numbers = [values[at] for at in inputs]
            is_call = kind == "call"
            values[result] = (
                meaning(routines, detail, numbers, fuel) if is_call else mix(detail, numbers)
            )
    return values[routine.result]


class Machine:
    """It knows the convention and the listings, and nothing of what calls are said to clobber."""

    def __init__(self, convention, allocations, fuel):
        self.convention, self.fuel = convention, fuel
        self.allocations = {each.function.name: each for each in allocations}
        self.listings = {at: kempe.listing(each, object) for at, each in self.allocations.items()}
        target = convention.target
        self.parts = {name: target.units.get(name, (name,)) for name in target.registers}
        # A write clears the part of a wider register that has no use of its own.
        self.wider = {
            name: {unit for other in self.parts.values() if {*own} <= {*other} for unit in other}
            & {*target.other_registers}
            for name, own in self.parts.items()
        }
        self.units = {unit: object() for own in self.parts.values() for unit in own}

    def get(self, stack, place):
        if isinstance(place, kempe.Slot):
            return stack[place.area, place.offset]
        (number,) = {self.units[unit] for unit in self.parts[place]}
        return number

    def put(self, stack, place, number):
        if isinstance(place, kempe.Slot):
            stack[place.area, place.offset] = number
        else:
            self.units |= {unit: object() for unit in self.wider[place]}
            self.units |= dict.fromkeys(self.parts[place], number)

    def destroy(self, registers):
        saved = {unit for name in self.convention.target.callee_saved for unit in self.parts[name]}
        self.units |= {at: object() for name in registers for at in {*self.parts[name]} - saved}

    def start(self, name, routine, arguments):
        """Calls it as a stranger would, by the convention, and gives the result."""
        signature = self.convention.signature(types(routine.parameters), types([routine.result]))
        stack = {}
        for place, number in zip(signature.arguments, arguments, strict=True):
            if isinstance(place, kempe.Stack):
                place = kempe.Slot(0, 0, 0, place.offset, place.area)
            self.put(stack, place, number)
        next(self.fuel)
        self.run(name, stack)
        return self.get(stack, *signature.results)

    def call(self, stack, name, arguments, result):
        self.destroy(self.convention.veneer)
        if name != OUTSIDE and next(self.fuel, None) is not None:
            return self.run(name, stack)
        number = mix(-1, [self.get(stack, at) for at in arguments])
        self.destroy(self.convention.clobbers if name == OUTSIDE else ())
        return self.put(stack, result, number)

    def run(self, name, above):
        stack = {("incoming", at): each for (area, at), each in above.items() if area == "outgoing"}
        saves = {at: self.get(stack, at) for at in self.allocations[name].callee_saved_used}
        lines, turns, at = self.listings[name], count(), 0
        labels = {line.key: at for at, line in enumerate(lines) if isinstance(line, kempe.Label)}
        while True:
            match lines[at]:
                case kempe.Edit(_, target, source):
                    self.put(stack, target, self.get(stack, source))
                case kempe.Jump(label):
                    at = labels[label]
                case kempe.Placed(("mix", _, _, salt), (result, *inputs)):
                    self.put(stack, result, mix(salt, [self.get(stack, each) for each in inputs]))
                case kempe.Placed(("call", _, arguments, callee, _), places):
                    self.call(stack, callee, places[: len(arguments)], places[len(arguments)])
                case kempe.Placed(("again",), _, targets) if next(turns) % 2 == 0:
                    at = labels[targets[0]]
                case kempe.Placed(("return",)):
                    break
            at += 1
        for register, number in saves.items():
            self.put(stack, register, number)


def _small(count, saved, **more):
    names = [f"r{at}" for at in range(count)]
    target = kempe.Target("small", {"i64": names}, callee_saved=names[count - saved :], **more)
    return kempe.Convention(target, {"i64": names[:2]}, {"i64": names[:1]})


CONVENTIONS = {
    "three": _small(3, 0),
    "six": _small(6, 2),
    "pairs": _small(6, 2, units={"p0": ["r0", "r1"], "p2": ["r2", "r3"]}),
    "accumulator": _small(4, 1, moves={"r0": ["i64"], "i64": ["r0"]}),
    **{at: kempe.Convention.named(at) for at in ("x86-64", "x86-64-windows", "aarch64", "riscv64")},
}


class Program:
    def __init__(self, convention, random):
        self._convention = convention
        self._routines, self.private = generated(random, convention)
        self.functions = [described(convention, *each) for each in self._routines.items()]

    @classmethod
    def drawn(cls, seed):
        random = Random(seed)
        return cls(random.choice(list(CONVENTIONS.values())), random)

    def allocated(self, allocator, **options):
        return kempe.allocate_together(self.functions, allocator, private=self.private, **options)

    def runs_right(self, allocations):
        routines = self._routines
        for entry in [at for at in routines if at not in self.private]:
            arguments = range(len(routines[entry].parameters))
            machine = Machine(self._convention, allocations, iter(range(60)))
            found = machine.start(entry, routines[entry], arguments)
            if found != meaning(routines, entry, arguments, iter(range(60))):
                return False
        return True
