"""The ids of pre-tokens that were merged before: a large cache, behind the small and quick memo."""

from typing import NamedTuple

import numpy as np

from harness.bpe.fast.arrays import Bytes, Int32s, Int64s, same_bytes
from harness.bpe.fast.intrinsics import copy_16_bytes
from harness.bpe.fast.jit import inlined

_ITEMS = 1 << 24
_TAG_BITS = 0x7F00_0000
_FEWEST_SLOTS = 1 << 18
_MOST_SLOTS = 1 << 22
_LONGEST = 1000
_ROOM_FOR_ONE = 2 * _LONGEST
_MASK, _WORDS, _USED = range(3)


class Archive(NamedTuple):
    """A record has a pre-token's length, its number of ids, those ids, and then its bytes."""

    slots: Int32s
    """An open hash table. A slot is 0, or some hash bits and the place of a record."""
    records: Int32s
    utf8: Bytes
    """The same memory as `records`."""
    counters: Int64s
    """The slots' MASK, and how many WORDS and how many items of `records` are USED."""

    def make_room(self) -> None:
        """Start afresh if it is full. The slots in use start few, so that they stay in cache."""
        if _is_full(self):
            slots = min(2 * (self.counters[_MASK] + 1), _MOST_SLOTS)
            self.slots[:slots] = 0
            self.counters[:] = slots - 1, 0, 1


def empty_archive() -> Archive:
    """Make an archive. It takes memory only as it fills."""
    records = np.empty(_ITEMS, np.int32)
    counters = np.array([_FEWEST_SLOTS - 1, 0, 1], np.int64)
    return Archive(np.zeros(_MOST_SLOTS, np.int32), records, records.view(np.uint8), counters)


@inlined
def first_slot(archive: Archive, hash: int) -> int:
    """Give the slot at which the search for a hash starts."""
    slot: int = hash & archive.counters[_MASK]
    return slot


@inlined
def slot_of(archive: Archive, hash: int, utf8: Bytes, start: int, length: int) -> int:
    """Find the slot that has a pre-token, or else the free one where it belongs."""
    slot = first_slot(archive, hash)
    while archive.slots[slot]:
        if not (archive.slots[slot] ^ hash) & _TAG_BITS:
            record = archive.slots[slot] & (_ITEMS - 1)
            kept_at = 4 * (record + 2 + archive.records[record + 1])
            is_as_long = archive.records[record] == length
            if is_as_long and same_bytes(archive.utf8, kept_at, utf8, start, length):
                break
        slot = first_slot(archive, slot + 1)
    return slot


@inlined
def recall(archive: Archive, slot: int, ids: Int32s, at: int) -> int:
    """Write a slot's ids from ids[at] on, and return where they end."""
    record = archive.slots[slot] & (_ITEMS - 1)
    stop: int = at + archive.records[record + 1]
    while at < stop:
        ids[at] = archive.records[record + 2]
        at += 1
        record += 1
    return stop


@inlined
def keep(
    archive: Archive,
    slot: int,
    hash: int,
    word: tuple[Bytes, int, int],
    result: tuple[Int32s, int, int],
) -> None:
    """Put a word and its ids in a free slot. Each is an array, with a start and an end in it."""
    utf8, start, end = word
    ids, first, stop = result
    if end - start > _LONGEST or _is_full(archive):
        return
    at = archive.counters[_USED]
    archive.slots[slot] = hash & _TAG_BITS | at
    archive.records[at], archive.records[at + 1] = end - start, stop - first
    at += 2
    while first < stop:
        archive.records[at] = ids[first]
        at += 1
        first += 1
    archive.counters[_USED] = at + (end - start + 3 >> 2)
    archive.counters[_WORDS] += 1
    while start < end:
        copy_16_bytes(archive.utf8, 4 * at, utf8, start)
        at += 4
        start += 16


@inlined
def _is_full(archive: Archive) -> bool:
    counters = archive.counters
    return bool(2 * counters[_WORDS] > counters[_MASK] or counters[_USED] > _ITEMS - _ROOM_FOR_ONE)
