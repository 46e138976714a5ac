"""How kernels see an array, and the functions on one that they get as machine instructions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def step_of(array: NDArray[Any]) -> int:
    """Give the distance between neighbours, in items: more than 1 for a column of records."""
    return max(array.strides[0] // array.itemsize, 1)


# Kernels get machine instructions in the place of the bodies below.


def prefetch(array: NDArray[Any], index: int) -> None:
    """Start fetching `array[index]` from memory. Harmless when out of bounds."""


def least_of_32(array: NDArray[np.int32], at: int) -> int:
    """Find the least of the 32 items from `at` on."""
    return int(array[at : at + 32].min())


def eight_bytes(text: NDArray[np.uint8], at: int) -> int:
    """Read the eight bytes from `at` on as one integer."""
    return int.from_bytes(text[at : at + 8].tobytes(), "little", signed=True)


def copy_16_bytes(to: NDArray[np.uint8], at: int, source: NDArray[np.uint8], start: int) -> None:
    """Copy the 16 bytes from `source[start]` on."""
    to[at : at + 16] = source[start : start + 16]
