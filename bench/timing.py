"""CPU time, of this process and of those that it starts."""

import gc
import resource
import time
from collections.abc import Callable
from typing import TypeVar

from kempe.model.collector import paused_collector

T = TypeVar("T")


def best_time(
    action: Callable[[], T], prepare: Callable[[], object] = lambda: None, runs: int = 3
) -> tuple[float, T]:
    """The least seconds that `action` takes after `prepare`, and its result."""
    times = []
    for _ in range(runs):
        prepare()
        result = None
        gc.collect()
        with paused_collector():  # or each side would pay for scanning the other's objects
            start = time.process_time()
            result = action()
            times.append(time.process_time() - start)
    return min(times), result


def child_time(action: Callable[..., T], *arguments: object) -> tuple[float, T]:
    """The seconds of the processes that `action` runs, and its result."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = action(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, result
