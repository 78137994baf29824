"""Measures memory, by which a test can bound work without asserting a time."""

import tracemalloc


def with_peak(action):
    """What `action` returns, and the most bytes that it held at once."""
    tracemalloc.start()
    try:
        return action(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
