"""Gives Kempe input that is past each limit: each must be refused by name, and quickly.

    python -m bench.limits

Each input goes to a fresh process, with 2 GB of memory and 20 seconds of processor time.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bench.output import markdown

_MEMORY = 2 << 30
_SECONDS = 20
_REFUSED = 2  # the command's status for bad input
_MB = 1 << 20
_HUGE = 10**15

_CALL = """import sys, kempe
convention = kempe.Convention.named("riscv64")
builder = kempe.FunctionBuilder("f", convention.target)
builder.block("entry")
try:
    {}
except kempe.InputError as error:
    print(error, file=sys.stderr)
    sys.exit(2)
"""
_FILES = {
    "small.tac": "x = a + b\nreturn x\n",
    "small.col": "p edge 2 1\ne 1 2\n",
    "chain.tac": "func f(a):\nx = a + 1\n" + "x = x + 1\n" * 100 + "L: print x\n",
}


class Limit(NamedTuple):
    """`make` gives the text of a file for a size, or else the length of a file of zeros.

    The file's name is the last word of `command`. With no command, the text is a call in Python.
    `sizes` has one that is just past the limit, and perhaps one that is far past it.
    """

    name: str
    command: str
    make: Callable[[int], str | int]
    sizes: tuple[int, ...]
    message: str
    is_large: bool = False  # even just past the limit, it takes seconds


def _file_size(name, command, megabytes):
    limit = megabytes * _MB
    return Limit(f"{name}: {megabytes} MB", command, int, (limit + 1, 1 << 36), f"{limit:,} bytes")


def _numbered(pattern, count):
    return "".join(map(pattern.format, range(count)))


def _nested(opening, inner, closing, depth):
    return opening * depth + inner + closing * depth


def _phis(count):
    return "a = 1\n" + _numbered("L{0}: x{0} = phi(a)\n", count)


def _bril_type(levels):
    return f"@main(x: {_nested('ptr<', 'int', '>', levels - 1)}) {{}}"


def _json_type(levels):
    kind = _nested('{"ptr": ', '"int"', "}", levels - 1)
    return f'{{"functions": [{{"name": "main", "type": {kind}}}]}}'


def _neighbours(count):
    rows, rest = divmod(count, 1000)
    return ("0 -->" + " 1" * 1000 + "\n") * rows + "0 -->" + " 1" * rest


def _recomputed(depth):
    first, second = (f"{at} = r0 + 1\n" + f"{at} = {at} + 1\n" * (depth - 1) for at in ("r1", "r2"))
    return f"func f(r0):\n{first}L: {second}print r2\n"


def _all_live(count):
    return _numbered("v{} = 1\n", count) + _numbered("print v{}\n", count)


_ANSWER = "live small.tac --answer-file answer.txt"
_TARGET = "alloc small.tac --target target.toml"
_MAPPING = "graph small.col --mapping-file mapping.json"
_HEADER = "id,begin,end\n"
# fmt: off
LIMITS = (
    Limit("statement: 100 operators", "live f.tac",
          lambda n: "x = " + _nested("(", "a", ")", n), (101, 4_000_000), "100 operators"),
    Limit("phis times blocks: 10,000,000", "live f.tac", _phis, (3162, 30_000), "of 10,000,000"),
    _file_size("Bril", "live f.bril", 64),
    _file_size("ILOC", "live f.iloc", 64),
    Limit("Bril type: 100 levels", "live f.bril", _bril_type, (101, 10_000_000), "100 deep"),
    Limit("Bril type in JSON: 100 levels", "live f.json", _json_type, (101,), "100 deep"),
    Limit("Bril calls: 1,000,000 deep", "run f.bril",
          lambda _: "@main { call @main; }", (1,), "1,000,000 deep", True),
    *(
        each
        for name, command in (("Bril", "live f.json"), ("answer", _ANSWER), ("mapping", _MAPPING))
        for each in (
            Limit(f"{name} in JSON: 200 levels", command,
                  lambda n: '{"a": ' + "[" * (n - 1), (201, 15 * _MB), "200 deep"),
            Limit(f"{name} in JSON: 400 digits", command,
                  lambda n: '{"a": ' + "9" * n + "}", (401, 15 * _MB), "400 digits"),
        )
    ),
    _file_size("Appel", "color g.appel", 256),
    Limit("Appel: 25,000,000 lines", "color g.appel",
          lambda n: "\n" * n, (25_000_001, 250 * _MB), "25,000,000 lines", True),
    Limit("Appel: line of 10,000,000", "color g.appel",
          lambda n: "1" * n, (10_000_001, 250 * _MB), "10,000,000 characters"),
    Limit("Appel: 2,000,000 nodes, claimed", "color g.appel",
          "{} 2".format, (2_000_001, _HUGE), "limit is 2,000,000"),
    Limit("Appel: 2,000,000 nodes, listed", "color g.appel",
          lambda n: "".join(
              f"0 --> {' '.join(map(str, range(at, min(at + 1000, n))))}\n"
              for at in range(1, n, 1000)
          ),
          (2_000_001, 10_000_000), "2,000,000 nodes", True),
    Limit("Appel: 50,000,000 neighbours", "color g.appel",
          _neighbours, (50_000_001, 130_000_000), "50,000,000 neighbours", True),
    Limit("Appel: K of 4,096", "color g.appel", "K={}".format, (4097, _HUGE), "to 4,096"),
    Limit("DIMACS: colour 4,096", "color g.col",
          "p edge 1 0\nf 1 {}".format, (4097, _HUGE), "to 4,096"),
    Limit("Graph: 4,096 colours", "",
          "kempe.Graph(nodes='a', allowed={{'a': [{}]}})".format, (4096, _HUGE), "below 4,096"),
    _file_size("table", "color r.csv", 128),
    Limit("table: 2,000,000 rows", "color r.csv",
          lambda n: _HEADER + _numbered("a{},1,2\n", n), (2_000_001, 8_000_000),
          "2,000,000 rows", True),
    Limit("table: line of 10,000,000", "color r.csv",
          lambda n: _HEADER + "," * n, (10_000_001, 120 * _MB), "10,000,000 characters"),
    Limit("table: cell of 131,072", "color r.csv",
          lambda n: _HEADER + "a" * n + ",1,2", (131_073, 9_000_000), "131072"),
    Limit("table: number of 100", "color r.csv",
          lambda n: _HEADER + "a,1," + "9" * n, (101, 130_000), "100 characters"),
    Limit("table: header in 50 rows", "color r.csv",
          lambda n: "title\n" * (n - 1) + _HEADER + "a,1,2", (51, 9_000_000), "first 50 rows"),
    _file_size("answer", _ANSWER, 16),
    Limit("answer: line of 100,000", _ANSWER,
          lambda n: "in[1] = ".ljust(n, "a"), (100_001, 15 * _MB), "100,000 characters"),
    Limit("answer: block's name of 1,000", _ANSWER,
          lambda n: '{"' + "a" * n + '": {"in": []}}', (1001, 15 * _MB), "1,000 characters"),
    Limit("target: 16 levels", _TARGET, lambda n: "a = " + "[" * n, (17, 15 * _MB), "16 deep"),
    Limit("target: key of 16 parts", _TARGET,
          lambda n: "a" + ".a" * (n - 1) + " = 1", (17, 7 * _MB), "16 parts"),
    Limit("target: 400 digits", _TARGET,
          lambda n: "format = " + "9" * n, (401, 15 * _MB), "400 digits"),
    Limit("tuple: 32 lanes", "",
          "kempe.with_tuples(kempe.Target.simple(64), [{}])".format, (33, _HUGE), "2 to 32"),
    Limit("frame: 1 GB", "",
          "kempe.Frame(convention, kempe.allocate(builder.finish()), [({}, 8)])".format,
          ((1 << 30) + 1, _HUGE), "limit is 1,073,741,824"),
    Limit("stack offset: 2^40", "",
          "builder.instruction('i', [kempe.write('x', at=kempe.Stack('out', {}))])".format,
          ((1 << 40) + 1, 10**30), "within 1,099,511,627,776"),
    Limit("check: 100 operations deep", "check -k 3 chain.tac f.tac",
          _recomputed, (101,), "100 operations deep"),
    Limit("explain: 200,000 instructions", "explain -k 3 -o page.html f.tac",
          lambda n: "func f(x):\n" + "x = x + 1\n" * n, (200_001, 600_000),
          "limit is 200,000", True),
    Limit("explain: 20,000,000 live", "explain -k 3 -o page.html f.tac",
          _all_live, (4473, 50_000), "limit is 20,000,000"),
)
# fmt: on


def main():
    arguments = _parser().parse_args()
    rows, faults = [], []
    for limit in (each for each in LIMITS if arguments.only in each.name):
        cells = ["", ""]
        for at, size in enumerate(limit.sizes):
            with tempfile.TemporaryDirectory() as folder:
                seconds, fault = attempt(limit, size, Path(folder))
            cells[at] = f"{seconds:.1f}" + " failed" * bool(fault)
            faults += [f"{limit.name}, at {size:,}: {fault}"] * bool(fault)
        rows.append([limit.name, *cells])
    print(markdown(["limit", "CPU s, just past", "far past"], rows, 1), *faults, sep="\n")
    return 1 if faults else 0


def attempt(limit, size, folder):
    """The processor's seconds, and what was wrong with the refusal, if anything was."""
    words = _prepare(limit, size, folder)
    before = _children_seconds()
    done = subprocess.run(
        [sys.executable, *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        preexec_fn=_cap,
    )
    is_right = limit.message in done.stderr and "Traceback" not in done.stderr
    fault = f"status {done.returncode}: {done.stderr.strip()[-300:]}"
    return _children_seconds() - before, "" if is_right and done.returncode == _REFUSED else fault


def _prepare(limit, size, folder):
    """Writes the files, and returns Python's arguments."""
    made = limit.make(size)
    if not limit.command:
        return ["-c", _CALL.format(made)]
    for name, text in _FILES.items():
        (folder / name).write_text(text)
    words = [folder / word if "." in word else word for word in limit.command.split()]
    words[-1].write_text(made if isinstance(made, str) else "")
    if isinstance(made, int):
        os.truncate(words[-1], made)
    return ["-m", "kempe", *words]


def _cap():
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (_SECONDS, _SECONDS))


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _parser():
    parser = argparse.ArgumentParser(
        prog="python -m bench.limits", description=__doc__.split("\n")[0]
    )
    parser.add_argument("--only", default="", help="text that a limit's name must contain")
    return parser


if __name__ == "__main__":
    sys.exit(main())
