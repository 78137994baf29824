"""Seeded programs in xDSL's riscv dialects, each with its twin in Python, and their runs."""

import struct
import subprocess
from pathlib import Path
from random import Random

from xdsl.context import Context
from xdsl.dialects import get_all_dialects, riscv
from xdsl.parser import Parser

INT, FLOAT = "!riscv.reg", "!riscv.freg"
ARGUMENTS = [(0, 1), (123456789, 987654), (77, 1546)]
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "xor": "^", "or": "|"}


def parse(text):
    context = Context()
    for name, dialect in get_all_dialects().items():
        context.register_dialect(name, dialect)
    return context, Parser(context, text).parse_module()


def run(module, folder: Path, xlen: int = 4, flen: int = 8) -> list[int]:
    """The low 32 bits of `f(a, b)` for each pair. `f` must keep the saved registers and sp."""
    real = "d" if flen == 8 else "s"
    fill = "".join(f"li s{n}, {100 + n}; fcvt.{real}.w fs{n}, s{n}\n" for n in range(12))
    kept = "".join(
        f"li t0, {100 + n}; bne t0, s{n}, fail; fcvt.w.{real} t1, fs{n}; bne t0, t1, fail\n"
        for n in range(12)
    )
    lost = "".join(f"li t{n}, -7\n" for n in range(7))
    lost += "".join(f"li a{n}, -7\n" for n in range(2, 8))
    lost += "".join(
        f"fcvt.d.w {at}{n}, t0\n" for at, end in (("ft", 12), ("fa", 8)) for n in range(end)
    )
    calls = "".join(
        f"li a0, {a}; li a1, {b}; call f; bne sp, tp, fail; sw a0, {4 * at}(sp)\n{kept}"
        for at, (a, b) in enumerate(ARGUMENTS)
    )
    (folder / "f.s").write_text(
        f""".option norelax\n.globl _start\n_start: addi sp, sp, -32; mv tp, sp\n{fill}{calls}
        li a0, 1; mv a1, sp; li a2, {4 * len(ARGUMENTS)}; li a7, 64; ecall
        li a0, 0; li a7, 93; ecall
        fail: li a0, 1; li a7, 93; ecall
        # mix(a, b, x) gives 3 * a + b and the bits of x, and destroys all that it may.
        mix: andi t0, sp, 15; bnez t0, fail
        add a1, a1, a0; add a0, a0, a0; add a0, a0, a1
        fs{"d" if flen == 8 else "w"} fa0, -8(sp); lw a1, {flen - 12}(sp)\n{lost}ret
        {riscv.riscv_code(module)}"""
    )
    flags = ["-march=rv64g", "-mabi=lp64d"] if xlen == 8 else ["-march=rv32g", "-mabi=ilp32d"]
    command = ["riscv64-linux-gnu-gcc", *flags, "-nostdlib", "-static", "f.s", "-o", "f"]
    subprocess.run(command, cwd=folder, check=True)
    emulator = f"qemu-riscv{8 * xlen}"
    done = subprocess.run([emulator, folder / "f"], stdout=subprocess.PIPE, check=True, timeout=20)
    return list(struct.unpack(f"<{len(ARGUMENTS)}I", done.stdout))


class Generated:
    """`f` keeps `integers` and `floats` values live throughout. `shapes` is what it may contain."""

    def __init__(self, seed, integers, floats=0, *, length=12, flen=8, shapes=None):
        self._random = Random(seed)
        self._flen, self._real = flen, "d" if flen == 8 else "s"
        self._shapes = shapes or ("plain", "plain", "call", "shuffle", "branch", "loop")
        self._count = 0
        self._ops, self._python, self._depth = [], ["def f(a, b):"], 1
        live = [(self._op("riscv.mv", [at], at), INT) for at in "ab"]
        while len(live) < integers:
            live.append((self._arithmetic(live[-1][0], self._constant(), "add"), INT))
        for at in range(floats):
            value = live[at % integers][0]
            made = self._op(f"riscv.fcvt.{self._real}.w", [value], f"real(signed({value}))", FLOAT)
            live.append((made, FLOAT))
        total, *others = self._statements(live, length, first=self._shapes)
        total = total[0]
        for value, kind in others:
            if kind == FLOAT:
                total = self._arithmetic(*self._mix(total, total, value), "xor")
            else:
                total = self._arithmetic(self._arithmetic(total, total, "add"), value, "xor")
                total = self._arithmetic(total, self._arithmetic(total, value, "mul"), "add")
        self._ops.append(f"%r = riscv.mv %{total} : ({INT}) -> {INT}<a0>")
        self._ops.append(f"riscv_func.return %r : {INT}<a0>")
        self._say(f"return {total}")
        header = f"riscv_func.func public @f(%a: {INT}<a0>, %b: {INT}<a1>) -> {INT}<a0> {{"
        self.text = "\n".join([header, *self._ops, "}\n"])

    def expected(self):
        code = "<d" if self._flen == 8 else "<f"
        names = {
            "signed": lambda x: (x ^ 1 << 31) - (1 << 31),
            "real": lambda x: struct.unpack(code, struct.pack(code, x))[0],
            "bits": lambda x: struct.unpack("<I", struct.pack(code, x)[-4:])[0],
        }
        exec("\n".join(self._python), names)
        return [names["f"](a, b) for a, b in ARGUMENTS]

    def _statements(self, live, count, first=()):
        for at in range(count):
            shape = first[at] if at < len(first) else self._random.choice(self._shapes)
            if self._depth > 3 and shape in ("branch", "loop"):
                shape = "plain"
            live = getattr(self, f"_{shape}")(list(live))
        return live

    def _plain(self, live):
        for _ in range(4):
            at = self._random.randrange(len(live))
            value, kind = live[at]
            other = self._pick(live, kind)
            if kind == FLOAT:
                name = self._random.choice(("add", "sub"))
                meaning = f"real({value} {_OPERATORS[name]} {other})"
                made = self._op(
                    f"riscv.f{name}.{self._real}", [value, other], meaning, FLOAT, FLOAT
                )
            else:
                other = self._arithmetic(
                    other, self._constant(), self._random.choice(("mul", "or"))
                )
                made = self._arithmetic(value, other, self._random.choice(("add", "sub", "xor")))
            live[at] = (made, kind)
        return live

    def _call(self, live):
        real = self._pick(live, FLOAT) if live[-1][1] == FLOAT else None
        if real is None:
            real = self._op(f"riscv.fcvt.{self._real}.w", [self._constant(9)], "9.0", FLOAT)
        first, second = self._mix(self._pick(live, INT), self._pick(live, INT), real)
        live[:2] = (
            (self._arithmetic(live[0][0], first, "add"), INT),
            (self._arithmetic(live[1][0], second, "xor"), INT),
        )
        return live

    def _shuffle(self, live):
        for kind in (INT, FLOAT):
            places = [at for at, each in enumerate(live) if each[1] == kind]
            places = self._random.sample(places, min(len(places), self._random.choice((2, 3, 40))))
            for at, moved in zip(places, [live[at] for at in places[1:] + places[:1]], strict=True):
                live[at] = moved
        return live

    def _branch(self, live):
        """With no `else`, so that one edge is critical."""
        body, join = self._name("L"), self._name("L")
        bit = self._op("riscv.andi", [value := self._pick(live, INT)], f"{value} & 2", tail=", 2")
        skipping = self._shuffle(list(live))
        self._ops.append(f"riscv_cf.bnez %{bit} : {INT}, ^{join}({_passed(skipping)}), ^{body}()")
        joined = self._fresh(live)
        self._assign(joined, skipping)
        self._ops.append(f"^{body}:")
        self._say(f"if not {bit}:")
        self._depth += 1
        ending = self._statements(live, 2)
        self._assign(joined, ending)
        self._depth -= 1
        jump = self._random.choice(("j", "branch"))
        self._ops.append(f"riscv_cf.{jump} ^{join}({_passed(ending)})")
        self._block(join, joined)
        return joined

    def _loop(self, live):
        head, after = self._name("L"), self._name("L")
        start = [(self._constant(3), INT), *live]
        carried = self._fresh(start)
        self._ops.append(f"riscv_cf.branch ^{head}({_passed(start)})")
        self._assign(carried, start)
        self._block(head, carried)
        self._say("while True:")
        self._depth += 1
        ending = self._statements(carried[1:], 3)
        left = self._arithmetic(carried[0][0], self._constant(1), "sub")
        again, leaving = [(left, INT), *self._shuffle(list(ending))], self._fresh(live)
        self._ops.append(
            f"riscv_cf.bne %{left} : {INT}, %{self._constant(0)} : {INT},"
            f" ^{head}({_passed(again)}), ^{after}({_passed(ending)})"
        )
        self._assign(leaving, ending)
        self._say(f"if not {left}: break")
        self._assign(carried, again)
        self._depth -= 1
        self._block(after, leaving)
        return leaving

    def _mix(self, a, b, real):
        """Half of the calls are as xDSL lowers them, and half leave their registers open."""
        first, second = self._name("v"), self._name("v")
        self._say(f"{first}, {second} = (3 * {a} + {b}) % 2**32, bits({real})")
        if self._random.random() < 0.5:
            call = f"riscv_func.call @mix(%{a}, %{b}, %{real}) : ({INT}, {INT}, {FLOAT})"
            self._ops.append(f"%{first}, %{second} = {call} -> ({INT}, {INT})")
            return first, second
        p, q, x, r, s = (f"%{self._name('v')}" for _ in range(5))
        pair, fixed = f"({INT}<a0>, {INT}<a1>)", f"({INT}<a0>, {INT}<a1>, {FLOAT}<fa0>)"
        self._ops += [
            f"{p}, {q}, {x} = riscv.parallel_mov %{a}, %{b}, %{real} [32, 32, {8 * self._flen}]"
            f" : ({INT}, {INT}, {FLOAT}) -> {fixed}",
            f"{r}, {s} = riscv_func.call @mix({p}, {q}, {x}) : {fixed} -> {pair}",
            f"%{first}, %{second} = riscv.parallel_mov {r}, {s} [32, 32]",
            f" : {pair} -> ({INT}, {INT})",
        ]
        return first, second

    def _arithmetic(self, a, b, name):
        return self._op(f"riscv.{name}", [a, b], f"({a} {_OPERATORS[name]} {b}) % 2**32")

    def _constant(self, number=None):
        number = self._random.randrange(1 << 31) if number is None else number
        made = self._name("v")
        self._ops.append(f"%{made} = rv32.li {number} : {INT}")
        self._say(f"{made} = {number}")
        return made

    def _op(self, name, inputs, meaning, kind=INT, taken=INT, tail=""):
        made = self._name("v")
        types = [{"a": f"{INT}<a0>", "b": f"{INT}<a1>"}.get(each, taken) for each in inputs]
        listed = ", ".join(f"%{each}" for each in inputs)
        self._ops.append(f"%{made} = {name} {listed}{tail} : ({', '.join(types)}) -> {kind}")
        self._say(f"{made} = {meaning}")
        return made

    def _block(self, label, arguments):
        self._ops += [f"^{label}({_passed(arguments)}):", f'riscv.label "{label}"']

    def _assign(self, targets, sources):
        self._say(" = ".join(", ".join(name for name, _ in side) for side in (targets, sources)))

    def _fresh(self, live):
        return [(self._name("v"), kind) for _, kind in live]

    def _pick(self, live, kind):
        return self._random.choice([value for value, its in live if its == kind])

    def _name(self, prefix):
        self._count += 1
        return f"{prefix}{self._count}"

    def _say(self, line):
        self._python.append("    " * self._depth + line)


def _passed(values):
    return ", ".join(f"%{name} : {kind}" for name, kind in values)
