"""Damages allocations, and confirms that the checks reject each one that runs wrong.

python -m bench.damage --count 10000
"""

import argparse
import itertools
import sys
from collections import Counter
from pathlib import Path
from random import Random

from tqdm import tqdm

from bench.output import markdown
from tests.support import managed_damage, together_damage
from tests.support.allocators import HEURISTICS
from tests.support.call_graphs import Program
from tests.support.cases import Failure
from tests.support.damage import Verdict, verdicts
from tests.support.families import FAMILIES, TEXTS
from tests.support.managed import managed_program

_COLUMNS = ("damaged", "ran wrong", "rejected", "missed", "false alarms")
_TRIES_A_CASE = 16
_DEFAULT_FAMILIES = [each for each in FAMILIES if each not in ("large", "kernels")]  # slow


def main():
    arguments = _parser().parse_args()
    counts = Counter()
    for family in arguments.families:
        share = arguments.count // len(arguments.families)
        found = itertools.islice(_verdicts(arguments, family), share)
        for verdict in tqdm(found, family, share, disable=None, leave=False):
            is_rejected = verdict.text_rejected if verdict.rejected is None else verdict.rejected
            facts = (True, verdict.wrong, is_rejected, verdict.missed, verdict.false_alarm)
            for column in itertools.compress(_COLUMNS, facts):
                counts.update((row, column) for row in (verdict.kind, family, "all"))
    kinds = sorted({row for row, _ in counts} - {*arguments.families, "all"})
    for title, names in (("damage", kinds), ("family", [*arguments.families, "all"])):
        rows = [[name, *(f"{counts[name, each]:,}" for each in _COLUMNS)] for name in names]
        print(markdown([title, *_COLUMNS], rows, 1), end="\n\n")
    return 1 if counts["all", "missed"] or counts["all", "false alarms"] else 0


def _verdicts(arguments, family):
    for seed in itertools.count(arguments.first):
        allocator = arguments.allocators[seed % len(arguments.allocators)]
        case = TEXTS[family](seed) if family in TEXTS else None
        found = verdicts(case, allocator, seed, _TRIES_A_CASE) if case else _built(family, seed)
        for verdict in found:
            if verdict.missed or verdict.false_alarm:
                failure = Failure("missed" if verdict.missed else "false alarm", verdict.kind)
                where = case.save(arguments.out, allocator, failure) if case else f"seed {seed}"
                if case:
                    Path(where).with_suffix(".damaged.tac").write_text(verdict.text)
                tqdm.write(f"{family}, {where}: {failure.kind}: {failure.message}")
            yield verdict


def _built(family, seed):
    """For programs that have no text, and so only one check."""
    random = Random(seed)
    is_managed = family == "managed"
    module = managed_damage if is_managed else together_damage
    program = managed_program(seed) if is_managed else [Program.drawn(seed)]
    for damage in module.DAMAGES:
        if found := module.verdict(*program, damage, random):
            wrong, rejected = found
            yield Verdict(damage.__name__.replace("_", " "), wrong, rejected, rejected, "")


def _parser():
    parser = argparse.ArgumentParser(
        prog="python -m bench.damage", description=__doc__.split("\n")[0]
    )
    add = parser.add_argument
    add("--count", type=int, default=10_000, help="how many (default: 10000)")
    add("--first", type=int, default=0, help="the first seed")
    add("--allocators", nargs="+", default=HEURISTICS)
    add("--families", nargs="+", choices=FAMILIES, default=_DEFAULT_FAMILIES)
    add("--out", default="build/failures", help="where failures are saved")
    return parser


if __name__ == "__main__":
    sys.exit(main())
