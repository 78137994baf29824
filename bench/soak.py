"""Runs generated programs through the allocators and the checker, and then beside their originals.

    python -m bench.soak --seeds 300000 -j 2

The seeds take the allocators in turn. Each failure that has a text is shrunk, and saved as a `.tac`
file with its target beside it.
"""

import argparse
import signal
import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial
from multiprocessing import Pool

from tqdm import tqdm

from bench.output import markdown
from tests.support.cases import Case
from tests.support.families import FAMILIES, drawn
from tests.support.shrink import shrink_failure


def main(argv=None):
    arguments = _parser().parse_args(argv)
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    programs, functions, failures = Counter(), Counter(), Counter()
    with ExitStack() as stack:
        judge = partial(_judged, arguments)
        results = map(judge, seeds)
        if arguments.jobs > 1:
            results = stack.enter_context(Pool(arguments.jobs)).imap(judge, seeds, 16)
        shown = tqdm(results, total=len(seeds), unit=" seeds", disable=None, leave=False)
        for seed, (family, count, failure) in zip(seeds, shown, strict=True):
            programs[family] += 1
            functions[family] += count
            failures[family] += bool(failure)
            if failure and failures[family] <= arguments.shrink:
                tqdm.write(f"{family}, {_saved(arguments, seed, failure)}")
                sys.stdout.flush()
    columns = programs, functions, failures
    rows = [[name, *(f"{each[name]:,}" for each in columns)] for name in arguments.families]
    rows.append(["all", *(f"{each.total():,}" for each in columns)])
    print(markdown(["family", "programs", "functions", "failures"], rows, 1))
    return 1 if failures.total() else 0


def _parser():
    parser = argparse.ArgumentParser(
        prog="python -m bench.soak", description=__doc__.split("\n")[0]
    )
    add = parser.add_argument
    add("--seeds", type=int, default=1000, help="how many (default: 1000)")
    add("--first", type=int, default=0, help="the first seed")
    add("--allocators", nargs="+", default=["split", "fast", "split", "coloring"])
    add("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    add("--shrink", type=int, default=5, help="failures to show of each family")
    add("--timeout", type=int, default=60, help="CPU seconds for one program")
    add("--out", default="build/failures", help="where failures are saved")
    add("-j", dest="jobs", type=int, default=1, help="processes")
    return parser


def _time_out(*_):
    raise TimeoutError("the allocation did not end")


def _allocator(arguments, seed):
    return arguments.allocators[seed % len(arguments.allocators)]


def _judged(arguments, seed):
    family, program = drawn(seed, arguments.families)
    signal.signal(signal.SIGPROF, _time_out)
    signal.setitimer(signal.ITIMER_PROF, arguments.timeout)
    failure = program.failure(_allocator(arguments, seed))
    signal.setitimer(signal.ITIMER_PROF, 0)
    return family, program.function_count, failure


def _saved(arguments, seed, failure):
    allocator, (_, program) = _allocator(arguments, seed), drawn(seed, arguments.families)
    where = f"seed {seed}, {allocator}"
    if isinstance(program, Case):
        if failure.kind != TimeoutError.__name__:
            program, failure = shrink_failure(program, allocator, failure)
        where = program.save(arguments.out, allocator, failure)
    return f"{where}: {failure.kind}: {failure.message}"


if __name__ == "__main__":
    sys.exit(main())
