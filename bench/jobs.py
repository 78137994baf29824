"""Runs independent jobs side by side, and goes on past those that fail."""

import sys
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

from kempe import KempeError

T = TypeVar("T")


def run_jobs(
    jobs: Mapping[str, Callable[[], T]], workers: int, kind: type[Executor] = ThreadPoolExecutor
) -> dict[str, T]:
    """The results by name. A failure is told on standard error, and its name is left out."""
    results = {}
    pool = kind(workers)
    try:
        futures = {name: pool.submit(job) for name, job in jobs.items()}
        for name, future in tqdm(futures.items(), disable=None, leave=False):
            try:
                results[name] = future.result()
            except KempeError as error:
                tqdm.write(f"FAILED {name}: {error}", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    return results
