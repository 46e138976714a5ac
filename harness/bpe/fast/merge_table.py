"""From a pair of ids to the id of their merge: an open hash table that kernels can read."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from harness.bpe.fast.arrays import HASH_MULTIPLIER, NONE, Bytes, Int64s, insert, mask_for
from harness.bpe.fast.jit import inlined
from harness.bpe.model import Model

NO_MERGE = 2**31 - 1


class MergeTable(NamedTuple):
    """Merges by the hash of their pair."""

    slots: Int64s
    """Each slot's pair, and then its id. One more slot than the mask reaches stays empty."""
    slot_mask: int
    bloom: Bytes
    """A Bloom filter of eight bits a slot. It is small, and rules out most other pairs."""

    def add(self, lefts: Int64s, rights: Int64s, ids: Int64s) -> None:
        """Add merges of new pairs, for which the table has room."""
        keys = lefts << 32 | rights
        hashes = _hash(keys, self.slot_mask)
        np.bitwise_or.at(self.bloom, hashes >> 3, (1 << (hashes & 7)).astype(np.uint8))
        slots = insert(self.slots[0::2], keys, hashes >> 3, self.slot_mask)
        self.slots[2 * slots + 1] = ids

    def is_in_order(self) -> bool:
        """Say whether every merge has a higher id than both of its parts."""
        rights, lefts, ids, _ = self.slots.view(np.int32).reshape(-1, 4).T
        return bool((ids > lefts).all() and (ids > rights).all())

    def is_valid(self, id_limit: int) -> bool:
        """Say whether every search ends inside the arrays, at NO_MERGE or an id below the limit."""
        size = self.slot_mask + 1
        if size.bit_count() != 1 or (len(self.slots), len(self.bloom)) != (2 * size + 2, size):
            return False
        keys, ids = self.slots[0::2], self.slots[1::2]
        is_empty = (keys == NONE) & (ids == NO_MERGE)
        is_merge = (keys >= 0) & (ids >= 0) & (ids < id_limit)
        return bool(is_empty[-1] and is_empty[:-1].any() and (is_empty | is_merge).all())


def empty_table(merges: int) -> MergeTable:
    """Make a table with room for this many merges."""
    mask = mask_for(merges)
    slots = np.tile(np.array([NONE, NO_MERGE], np.int64), mask + 2)
    return MergeTable(slots, mask, np.zeros(mask + 1, np.uint8))


def merge_table_of(model: Model) -> MergeTable:
    """Build the table of a model's merges."""
    pairs = np.fromiter(chain.from_iterable(model.merges), np.int64, 2 * len(model.merges))
    table = empty_table(len(model.merges))
    table.add(pairs[0::2], pairs[1::2], np.arange(model.base_size, model.vocab_size))
    return table


@inlined
def merge_of(table: MergeTable, left: int, right: int) -> int:
    """Look up the id of a pair's merge, or NO_MERGE. Either of the pair may be -1."""
    key = left << 32 | right
    hash = _hash(key, table.slot_mask)
    # Arithmetic sends the others to the spare slot: a branch here could not be predicted.
    passed = (table.bloom[hash >> 3] >> (hash & 7)) & 1
    slot = (hash >> 3) * passed + (table.slot_mask + 1) * (1 - passed)
    while (table.slots[2 * slot] != key) & (table.slots[2 * slot] != NONE):
        slot = (slot + 1) & table.slot_mask
    id: int = table.slots[2 * slot + 1]
    return id


@inlined
def _hash(key: Any, slot_mask: int) -> Any:
    """The slot, and three more bits."""
    return ((key * HASH_MULTIPLIER) >> 32) & (8 * slot_mask + 7)
