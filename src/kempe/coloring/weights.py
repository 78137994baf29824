"""Weights in the forms that the methods take."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm

from kempe.model.arrays import i64, vec


def lightest_first(weights: Sequence[float]) -> vec[i64]:
    """Ties go to the lowest node."""
    return vec[i64](sorted(range(len(weights)), key=weights.__getitem__))


def real_weights(weights: Sequence[float]) -> vec[float]:
    return vec[float]([float(each) for each in weights])


def whole_weights(weights: Sequence[float], limit: int) -> tuple[list[int], bool]:
    """Positive integers in proportion, summing to about `limit` at most, and whether exactly so.

    A weight of 0 becomes too small to outweigh any other, but enough not to spill for nothing.
    """
    # Through `str`, 0.1 is a tenth, as whoever wrote it meant.
    exact = [each if isinstance(each, int) else Fraction(str(each)) for each in weights]
    scale = lcm(*{each.denominator for each in exact}) * (exact.count(0) + 1)
    total = sum(exact)
    if total * scale <= limit:
        return [int(each * scale) or 1 for each in exact], True
    return [each * limit // total or 1 for each in exact], False
