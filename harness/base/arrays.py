"""Lists of ids as flat NumPy arrays."""

from collections.abc import Sequence, Sized
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]


def lengths_of(items: Sequence[Sized]) -> Counts:
    """Return the length of each item."""
    return np.fromiter(map(len, items), np.int64, len(items))


def flattened(lists: Sequence[Sequence[int]]) -> tuple[Counts, Counts]:
    """Return all the ids end to end, and how many belong to each list.

    >>> flattened([[7, 8], [9]])
    (array([7, 8, 9]), array([2, 1]))
    """
    lengths = lengths_of(lists)
    return np.fromiter(chain.from_iterable(lists), np.int64, lengths.sum()), lengths
