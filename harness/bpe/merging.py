"""Applying learnt merges to one pre-token, lowest id first, in kernel code."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from harness.bpe.model import Model
from harness.bpe.native import Int32s, Int64s, inlined
from harness.bpe.word_counts import MULTIPLIER

NO_MERGE = 2**31 - 1
_EMPTY = -1

# The short way packs a merge's id and its position into 31 bits.
_POSITION_BITS = 7
_SHORT = 1 << _POSITION_BITS
_POSITION_MASK = _SHORT - 1


class MergeTable(NamedTuple):
    """An open hash table from a pair to the id of its merge."""

    slots: Int64s
    """Two numbers a slot: the pair, the id."""
    slot_mask: int
    longest_short: int


class Scratch(NamedTuple):
    following: Int32s
    preceding: Int32s
    candidates: Int32s
    """By position: the merge of the token there with the next."""
    nodes: Int32s
    """Lists of positions, two numbers a node: the position, the next node or 0."""
    first_node: Int32s
    """By merge id. All 0 between pre-tokens."""
    waiting: Int32s
    """A heap of the merge ids that have a list."""


def merge_table(model: Model) -> MergeTable:
    merges = np.fromiter(chain.from_iterable(model.merges), np.int64, 2 * len(model.merges))
    keys = merges[0::2] << 32 | merges[1::2]
    ids = np.arange(model.base_size, model.vocab_size)
    mask = (4 << len(keys).bit_length()) - 1
    slots = np.empty((mask + 1, 2), np.int64)
    slots[:] = _EMPTY, NO_MERGE
    at = _home_slot(keys, mask)
    while len(keys):
        # Of several that want a slot the last write wins: the earliest, most used merge.
        free = np.flatnonzero(slots[at, 0] == _EMPTY)[::-1]
        slots[at[free], 0] = keys[free]
        placed = slots[at, 0] == keys
        slots[at[placed], 1] = ids[placed]
        keys, ids, at = keys[~placed], ids[~placed], (at[~placed] + 1) & mask
    fits = model.vocab_size < NO_MERGE >> _POSITION_BITS
    return MergeTable(slots.ravel(), mask, _SHORT if fits else 0)


def scratch_for(model: Model, symbols: int) -> Scratch:
    return Scratch(
        following=np.empty(symbols + 1, np.int32),
        preceding=np.empty(symbols + 1, np.int32),
        candidates=np.empty(symbols + _SHORT, np.int32),
        nodes=np.empty(6 * symbols + 2, np.int32),
        first_node=np.zeros(model.vocab_size, np.int32),
        waiting=np.empty(model.vocab_size, np.int32),
    )


@inlined
def _home_slot(key: Any, mask: int) -> Any:
    return (key ^ key >> 17) * MULTIPLIER >> 32 & mask


@inlined
def _merge_of(table: MergeTable, left: int, right: int) -> int:
    key = left << 32 | right
    slot = _home_slot(key, table.slot_mask)
    while (table.slots[2 * slot] != key) & (table.slots[2 * slot] != _EMPTY):
        slot = (slot + 1) & table.slot_mask
    id: int = table.slots[2 * slot + 1]
    return id


@inlined
def apply_merges(table: MergeTable, scratch: Scratch, ids: Int32s, start: int, stop: int) -> int:
    """Merge ids[start:stop] in place. Gives where they end afterwards."""
    length = stop - start
    for at in range(length):
        scratch.following[at] = at + 1
        scratch.preceding[at] = at - 1
    if length <= table.longest_short:
        _merge_short(table, scratch, ids, start, length)
    else:
        _merge_long(table, scratch, ids, start, length)
    at, stop = 0, start
    while at < length:
        ids[stop] = ids[start + at]
        at, stop = scratch.following[at], stop + 1
    return stop


@inlined
def _join(scratch: Scratch, at: int) -> tuple[int, int]:
    """Unlink the token after `at`. Gives the positions before and after the joined one."""
    gone = scratch.following[at]
    after = scratch.following[gone]
    scratch.candidates[gone] = NO_MERGE
    scratch.following[at] = after
    scratch.preceding[after] = at
    return scratch.preceding[at], after


@inlined
def _merge_short(table: MergeTable, scratch: Scratch, ids: Int32s, start: int, length: int) -> None:
    """Scan for the best merge each time: quadratic, but the quickest way for a word."""
    candidates = scratch.candidates
    for at in range(length - 1):
        candidates[at] = _packed(_merge_of(table, ids[start + at], ids[start + at + 1]), at)
    while True:
        best = np.int32(NO_MERGE)
        for at in range(length - 1):
            best = min(best, np.int32(candidates[at]))
        if best == NO_MERGE:
            return
        id, at = int(best >> _POSITION_BITS), int(best & _POSITION_MASK)
        ids[start + at] = id
        before, after = _join(scratch, at)
        candidates[at] = NO_MERGE
        if after < length:
            candidates[at] = _packed(_merge_of(table, id, ids[start + after]), at)
        if before >= 0:
            candidates[before] = _packed(_merge_of(table, ids[start + before], id), before)


@inlined
def _packed(id: int, at: int) -> int:
    return min(id << _POSITION_BITS | at, NO_MERGE)


@inlined
def _merge_long(table: MergeTable, scratch: Scratch, ids: Int32s, start: int, length: int) -> None:
    """Keep a list of positions for each merge, and take the merges in order: linear."""
    candidates = scratch.candidates
    used = (1, 0)
    for at in range(length - 1):
        id = _merge_of(table, ids[start + at], ids[start + at + 1])
        used = _note(scratch, at, id, used)
    candidates[length - 1] = NO_MERGE
    while used[1]:
        id = _pop_lowest(scratch.waiting, used[1])
        used = used[0], used[1] - 1
        node, scratch.first_node[id] = scratch.first_node[id], 0
        while node:
            at, node = scratch.nodes[2 * node], scratch.nodes[2 * node + 1]
            # Lists are in no order, which matters only in a run like "aaa": start from its left.
            while candidates[at] == id and at and candidates[scratch.preceding[at]] == id:
                at = scratch.preceding[at]
            while at < length and candidates[at] == id:
                ids[start + at] = id
                before, after = _join(scratch, at)
                candidates[at] = NO_MERGE
                if before >= 0:
                    used = _note(scratch, before, _merge_of(table, ids[start + before], id), used)
                if after < length and candidates[after] != id:
                    used = _note(scratch, at, _merge_of(table, id, ids[start + after]), used)
                at = after


@inlined
def _note(scratch: Scratch, at: int, id: int, used: tuple[int, int]) -> tuple[int, int]:
    """List `at` under its merge. `used` is the number of nodes and of waiting merges."""
    scratch.candidates[at] = id
    if id == NO_MERGE:
        return used
    node, waiting = used
    if not scratch.first_node[id]:
        _sift_up(scratch.waiting, waiting, id)
        waiting += 1
    scratch.nodes[2 * node], scratch.nodes[2 * node + 1] = at, scratch.first_node[id]
    scratch.first_node[id] = node
    return node + 1, waiting


@inlined
def _sift_up(heap: Int32s, hole: int, id: int) -> None:
    while hole and id < heap[(hole - 1) >> 1]:
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap[hole] = id


@inlined
def _pop_lowest(heap: Int32s, size: int) -> int:
    lowest: int = heap[0]
    hole = 0
    while 2 * hole + 2 < size:
        child = 2 * hole + 1
        child += heap[child + 1] < heap[child]
        heap[hole] = heap[child]
        hole = child
    _sift_up(heap, hole, heap[size - 1])
    return lowest
