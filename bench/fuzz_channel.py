"""Damages the messages between Kempe and its plugin: each run must end with a result or a message.

python -m bench.fuzz_channel --count 2000
"""

import argparse
import sys
import tempfile
from collections import Counter

from tqdm import tqdm

from bench.llvm import find_llvm
from bench.output import markdown
from tests.support.fuzz_channel import ENDS, outcome, samples

_GOOD = ("a result", "a message")


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.fuzz_channel", description=__doc__)
    add = parser.add_argument
    add("--count", type=int, default=500, help="runs for each end; a tenth for the framing")
    add("--first", type=int, default=0, help="the first seed")
    add("--ends", nargs="+", choices=ENDS, default=ENDS)
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        modules = samples(find_llvm(), folder)
        for end in options.ends:
            counts, runs = Counter(), options.count // (10 if end in ("header", "stream") else 1)
            for seed in tqdm(range(options.first, options.first + runs), end, disable=None):
                found = outcome(modules[seed % len(modules)], end, seed)
                counts[found if found in _GOOD else "neither"] += 1
                if found not in _GOOD:
                    print(f"{end} {seed}: {found}", flush=True)
            rows.append([end, *(f"{counts[each]:,}" for each in (*_GOOD, "neither"))])
    print(markdown(["damaged", *_GOOD, "neither"], rows, 1))
    return any(row[-1] != "0" for row in rows)


if __name__ == "__main__":
    sys.exit(main())
