"""Seeded targets of 2 to 8 units, with overlaps, tuples, aliases, classes and saved registers."""

from itertools import permutations, product

from kempe import Costs, RegisterClass, Target

RESERVED = "sp"  # in no class
IRREGULAR = "irregular"  # a feature that only those get who ask for it, and they always do


def generated_target(random, features):
    """Its first class, `reg`, has at least two registers. Those of `pair` are twice as wide."""
    count = random.choice((2, 2, 3, 3, 4, 4, 5, 6, 7, 8))
    singles = [f"r{number}" for number in range(count)]
    classes = {"reg": singles}
    units, parts = {}, {}
    if "overlaps" in features:
        # With a step of 1 the pairs overlap one another too, as tuples do.
        starts = range(0, count - 1, random.choice((1, 2)))
        units = {f"p{start}": singles[start : start + 2] for start in starts}
        classes["pair"] = RegisterClass(list(units), 16)
        parts = {
            part: {pair: halves[place] for pair, halves in units.items()}
            for place, part in enumerate(("lo", "hi"))
        }
        if count > 2 and random.random() < 0.3:
            triples = {f"t{at}": singles[at : at + 3] for at in range(count - 2)}
            classes["triple"] = RegisterClass(list(triples), 24)
            units |= triples
    if "aliases" in features:
        # Two names for one unit, as eax and rax are.
        narrow = {f"w{number}": [name] for number, name in enumerate(singles)}
        classes["narrow"] = RegisterClass(list(narrow), 4)
        parts["low"] = dict(zip(singles, narrow, strict=True))
        units |= narrow
    others = []
    if "classes" in features:
        classes["reg"] = random.sample(singles, count)
        classes["some"] = random.sample(singles, random.randint(1, count - 1))
        others = [f"f{number}" for number in range(random.randint(1, 3))]
        classes["float"] = RegisterClass(others, random.choice((4, 8)))
        if "aliases" in features:
            classes["vector"] = RegisterClass(others, 32)
    saved = [name for name in singles + others if "saved" in features and random.random() < 0.4]
    costs = None
    if "weights" in features:
        costs = Costs(*(random.choice((0, 0.5, 1, 1, 2, 7)) for _ in Costs._fields))
    target = Target(
        "generated",
        classes,
        units=units,
        parts=parts,
        callee_saved=saved,
        other_registers=[RESERVED] if "physical" in features else [],
        costs=costs,
    )
    return _made_irregular(random, target) if IRREGULAR in features else target


def _made_irregular(random, target):
    """Some moves go, some classes spill through a new one, and some get costs of their own.

    Every class can still spill, so that a route exists for every edit. Each pair keeps a register
    outside it that can be moved to its halves, since the copy of a part cannot go through a slot.
    For the same reason, each half of some pair can be moved to each half of another.
    """
    classes = dict(target.classes)
    singles = list(classes["reg"].registers)
    hubs = random.sample(singles, random.choice((1, 1, 2)))
    share = random.choice((0, 0.3, 0.8))
    moves = {
        name: {other for other in target.registers if random.random() < share}
        for name in target.registers
    }

    def link(names, through):
        for name in names:
            moves[name].add(random.choice(through))
            moves[random.choice(through)].add(name)

    link([*singles, *target.other_registers], hubs)
    for halves in (target.units[pair] for pair in target.parts.get("lo", ())):
        if outside := [name for name in singles if name not in halves]:
            moves[random.choice(outside)].update(halves)
    for name in ("reg", "pair", "float"):
        if name in classes and random.random() < 0.6:
            each = classes[name]
            through = hubs if name == "reg" else [random.choice(each.registers)]
            link(each.registers, through)
            classes[name] = each._replace(spill=f"{name}_hub")
            classes[f"{name}_hub"] = each._replace(registers=through)
    pairs = [target.units[pair] for pair in target.parts.get("lo", ())]
    for source, to in product((0, 1), repeat=2) if len(pairs) > 1 else ():
        if not any(other[to] in moves[one[source]] for one, other in permutations(pairs, 2)):
            moves[pairs[0][source]].add(pairs[1][to])
    for name, each in classes.items():
        if random.random() < 0.4:
            keys = random.sample(Costs._fields[:5], random.randint(1, 5))
            own = {key: random.choice((0, 0.5, 1, 3, 9)) for key in keys}
            classes[name] = each._replace(costs=own)
    return Target(
        target.name,
        classes,
        units=target.units,
        parts=target.parts,
        callee_saved=target.callee_saved,
        other_registers=target.other_registers,
        costs=target.costs,
        moves=moves,
    )
