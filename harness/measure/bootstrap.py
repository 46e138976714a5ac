"""Seeded 95% intervals, from resampling the buckets that groups of documents fall in."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from harness.base.arrays import Counts
from harness.base.hashing import scrambled

RESAMPLES = 2000
FEWEST_GROUPS = 5
_AT_ONCE = 100


@lru_cache(maxsize=4)
def _draws(groups: int, seed: int) -> NDArray[np.float64]:
    """Count how often each resample draws each group.

    The draws come from a hash, because NumPy's generators may change between versions.
    """
    draws = np.empty((RESAMPLES, groups))
    for start in range(0, RESAMPLES, _AT_ONCE):
        end = start + _AT_ONCE
        counters = np.arange(start * groups, end * groups, dtype=np.uint64)
        picks = (scrambled(counters, seed) % np.uint64(groups)).astype(np.intp)
        cells = picks + np.repeat(np.arange(_AT_ONCE) * groups, groups)
        draws[start:end] = np.bincount(cells, minlength=_AT_ONCE * groups).reshape(_AT_ONCE, -1)
    return draws


def _tail(groups: int) -> float:
    """Plain percentiles are too narrow on few groups, so they are widened to Student's t."""
    z = NormalDist().inv_cdf(0.975)
    df = groups - 1
    t = (
        z
        + (z**3 + z) / (4 * df)
        + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * df**2)
        + (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / (384 * df**3)
    )
    return NormalDist().cdf(-t * math.sqrt(groups / df))


def ratio_interval(above: Counts, below: Counts, seed: int) -> tuple[float, float] | None:
    """Give the interval of sum(above) / sum(below), or None if there are too few groups."""
    filled = below > 0
    groups = int(filled.sum())
    if groups < FEWEST_GROUPS or above[~filled].any():
        return None
    # Whole numbers in floating point: the sums are exact, whatever order BLAS takes.
    draws = _draws(groups, seed)
    return _middle((draws @ above[filled]) / (draws @ below[filled]), groups)


def _middle(resampled: NDArray[np.float64], groups: int) -> tuple[float, float]:
    in_order = np.sort(resampled)
    outside = int(_tail(groups) * RESAMPLES)
    return float(in_order[outside]), float(in_order[-1 - outside])


def is_tied(tokens: Counts, other: Counts, chars: Counts, seed: int) -> bool:
    """The paired test: whether the interval of their difference on the same groups holds 0."""
    if tokens.sum() == other.sum():
        return True
    interval = ratio_interval(tokens - other, chars, seed)
    return interval is not None and interval[0] <= 0 <= interval[1]


def is_tied_by_geometric_mean(tokens: Counts, other: Counts, seed: int) -> bool:
    """The same test for geometric means. Each array has a row of buckets for each language."""
    if np.array_equal(tokens.sum(axis=1), other.sum(axis=1)):
        return True
    filled = (tokens > 0).all(axis=0) & (other > 0).all(axis=0)
    groups = int(filled.sum())
    if groups < FEWEST_GROUPS:
        return False
    draws = _draws(groups, seed)
    ratios = (draws @ tokens[:, filled].T) / (draws @ other[:, filled].T)
    low, high = _middle(np.log(ratios).mean(axis=1), groups)
    return low <= 0 <= high
