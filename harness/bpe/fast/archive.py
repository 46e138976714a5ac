"""The ids of pre-tokens that were merged before: a large cache, behind the small and quick memo.

It saves most of the time on text that repeats, and costs a tenth more on text that does not. So it
takes only a sample of the pre-tokens, until those turn out to repeat.
"""

from typing import NamedTuple

import numpy as np

from harness.bpe.fast.arrays import Bytes, Int32s, Int64s, same_bytes
from harness.bpe.fast.intrinsics import copy_16_bytes
from harness.bpe.fast.jit import inlined

_ITEMS = 1 << 24
_TAG_BITS = 0x7F00_0000
_FEWEST_SLOTS = 1 << 19
_MOST_SLOTS = 1 << 22
_LONGEST = 1000
_ROOM_FOR_ONE = 2 * _LONGEST
_SAMPLE_BITS = 0xF000_0000
_MASK, _WORDS, _USED, _HITS, _SKIPPED_BITS = range(5)


class Archive(NamedTuple):
    """A record has a pre-token's length, its number of ids, those ids, and then its bytes."""

    slots: Int32s
    """An open hash table. A slot is 0, or some hash bits and the place of a record."""
    records: Int32s
    utf8: Bytes
    """The same memory as `records`."""
    counters: Int64s
    """The slots' MASK, the WORDS kept, the items of `records` USED, the HITS, and the
    SKIPPED_BITS: a pre-token whose hash has one of those is not in the sample."""

    def prepare(self) -> None:
        """Take every pre-token once the sample repeats. If full, start afresh with more slots."""
        counters = self.counters
        if counters[_HITS] > counters[_WORDS]:
            counters[_SKIPPED_BITS] = 0
        if _is_full(self):
            slots = min(2 * (counters[_MASK] + 1), _MOST_SLOTS)
            self.slots[:slots] = 0
            counters[:_SKIPPED_BITS] = slots - 1, 0, 1, 0


def empty_archive() -> Archive:
    """Make an archive. It takes memory only as it fills."""
    records = np.empty(_ITEMS, np.int32)
    counters = np.array([_FEWEST_SLOTS - 1, 0, 1, 0, _SAMPLE_BITS], np.int64)
    return Archive(np.zeros(_MOST_SLOTS, np.int32), records, records.view(np.uint8), counters)


@inlined
def takes(archive: Archive, key_hash: int) -> bool:
    """Say whether to look a pre-token up here, and to keep it."""
    return not key_hash & archive.counters[_SKIPPED_BITS]


@inlined
def slot_of(archive: Archive, hash: int, utf8: Bytes, start: int, length: int) -> int:
    """Find the slot that has a pre-token, or else the free one where it belongs."""
    mask = archive.counters[_MASK]
    slot: int = hash & mask
    while archive.slots[slot]:
        if not (archive.slots[slot] ^ hash) & _TAG_BITS:
            record = archive.slots[slot] & (_ITEMS - 1)
            kept_at = 4 * (record + 2 + archive.records[record + 1])
            is_as_long = archive.records[record] == length
            if is_as_long and same_bytes(archive.utf8, kept_at, utf8, start, length):
                break
        slot = (slot + 1) & mask
    return slot


@inlined
def recall(archive: Archive, slot: int, ids: Int32s, at: int) -> int:
    """Write a slot's ids from ids[at] on, and return where they end."""
    record = archive.slots[slot] & (_ITEMS - 1)
    archive.counters[_HITS] += 1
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
    archive.counters[_USED] = at + (end - start + 3) // 4
    archive.counters[_WORDS] += 1
    while start < end:
        copy_16_bytes(archive.utf8, 4 * at, utf8, start)
        at += 4
        start += 16


@inlined
def _is_full(archive: Archive) -> bool:
    counters = archive.counters
    return bool(2 * counters[_WORDS] > counters[_MASK] or counters[_USED] > _ITEMS - _ROOM_FOR_ONE)
