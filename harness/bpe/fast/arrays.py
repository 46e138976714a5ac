"""The arrays that kernels work on: their types, how to make them and how to hash their bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.bpe.fast.intrinsics import eight_bytes
from harness.bpe.fast.jit import inlined

Bytes = NDArray[np.uint8]
Int8s = NDArray[np.int8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]

HASH_MULTIPLIER = 0x2545F4914F6CDD1D


def columns(size: int, **kinds: type) -> dict[str, NDArray[Any]]:
    """Make arrays of zeros whose items lie side by side, so that one fetch brings a whole row."""
    rows = np.zeros(size, np.dtype(list(kinds.items()), align=True))
    return {name: rows[name] for name in kinds}


def grown(array: NDArray[Any], size: int, used: int) -> NDArray[Any]:
    """Return `array` if it holds `size` items, or else a larger one with its first `used` items."""
    if size <= len(array):
        return array
    larger = np.empty(max(size, 2 * len(array)), array.dtype)
    larger[:used] = array[:used]
    return larger


@inlined
def first_bytes(utf8: Bytes, at: int, count: int) -> int:
    """Read from 0 to 8 bytes as one integer."""
    # Two shifts, because one of 64 bits is undefined.
    return eight_bytes(utf8, at) & ~(-1 << (4 * count) << (4 * count))
