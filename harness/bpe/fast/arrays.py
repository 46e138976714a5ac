"""The arrays that kernels work on: their types, how to make them and how to hash their bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.bpe.fast.intrinsics import eight_bytes
from harness.bpe.fast.jit import inlined

Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]

HASH_MULTIPLIER = 0x2545F4914F6CDD1D
NONE = -1
PADDING = 24
"""Kernels read several bytes at a time, and so up to this many past the end of a text."""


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


def mask_for(items: int) -> int:
    """Give the highest slot of a hash table that this many items fill less than half of."""
    return (2 << items.bit_length()) - 1


def insert(table: NDArray[Any], items: Int64s, wanted: Int64s, mask: int) -> Int64s:
    """Put distinct items in an open hash table whose free slots hold NONE. Return their slots."""
    slots = wanted.copy()
    waiting = np.arange(len(items))
    while len(waiting):
        # Of several that want a slot the last write wins: the earliest, most used item.
        asking = waiting[table[slots[waiting]] == NONE][::-1]
        table[slots[asking]] = items[asking]
        waiting = waiting[table[slots[waiting]] != items[waiting]]
        slots[waiting] = (slots[waiting] + 1) & mask
    return slots


@inlined
def first_bytes(utf8: Bytes, at: int, count: int) -> int:
    """Read from 0 to 8 bytes as one integer."""
    # Two shifts, because one of 64 bits is undefined.
    return eight_bytes(utf8, at) & ~(-1 << (4 * count) << (4 * count))


@inlined
def same_bytes(utf8: Bytes, at: int, other: Bytes, other_at: int, length: int) -> bool:
    """Compare `length` bytes of two texts."""
    while length > 8:
        if eight_bytes(utf8, at) != eight_bytes(other, other_at):
            return False
        at += 8
        other_at += 8
        length -= 8
    return first_bytes(utf8, at, length) == first_bytes(other, other_at, length)


@inlined
def hash_of_bytes(utf8: Bytes, at: int, end: int) -> int:
    """Hash utf8[at:end] to 31 bits."""
    hash = end - at
    while end - at > 8:
        hash = (hash ^ eight_bytes(utf8, at)) * HASH_MULTIPLIER
        hash ^= (hash >> 29) & 0x7FFFFFFFF
        at += 8
    hash = (hash * HASH_MULTIPLIER) ^ first_bytes(utf8, at, end - at)
    return ((hash * HASH_MULTIPLIER) >> 33) & 0x7FFFFFFF
