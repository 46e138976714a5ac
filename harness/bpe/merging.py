"""Applying learnt merges to one pre-token, lowest id first, in kernel code."""

from typing import NamedTuple

import numpy as np

from harness.bpe.merge_table import NO_MERGE, MergeTable, merge_of
from harness.bpe.model import Model
from harness.bpe.native import Int32s, columns, inlined, least_of_32, prefetch

# The short way packs a merge's id and its position into 31 bits.
_POSITION_BITS = 7
_SHORT = 1 << _POSITION_BITS
_POSITION_MASK = _SHORT - 1
_NOWHERE = 2 * _SHORT
# The long way keeps its lists in blocks of one cache line.
_BLOCK = 16


class Scratch(NamedTuple):
    longest_short: int
    following: Int32s
    preceding: Int32s
    candidates: Int32s
    """By position: the merge of the token there with the next."""
    lists: Int32s
    """Lists of positions, in blocks. A block's first item is where its list goes on, or 0."""
    newest: Int32s
    """By merge id: the last item of its list. All 0 between pre-tokens."""
    waiting: Int32s
    """A heap of the merge ids that have a list."""


def scratch_for(model: Model, symbols: int) -> Scratch:
    return Scratch(
        longest_short=_SHORT if model.vocab_size < NO_MERGE >> _POSITION_BITS else 0,
        **columns(symbols + 1, following=np.int32, preceding=np.int32),
        candidates=np.empty(symbols + _NOWHERE + 1, np.int32),
        # Each symbol is listed once, and each join lists two more.
        lists=np.empty(_BLOCK * (3 * symbols // (_BLOCK - 1) + 2 + model.vocab_size), np.int32),
        newest=np.zeros(model.vocab_size, np.int32),
        waiting=np.empty(model.vocab_size, np.int32),
    )


@inlined
def apply_merges(table: MergeTable, scratch: Scratch, ids: Int32s, start: int, stop: int) -> int:
    """Merge ids[start:stop] in place. Gives where they end afterwards."""
    length = stop - start
    for at in range(length):
        scratch.following[at] = at + 1
        scratch.preceding[at] = at - 1
    if length <= scratch.longest_short:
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
        candidates[at] = _packed(merge_of(table, ids[start + at], ids[start + at + 1]), at)
    for at in range(32):
        candidates[max(length - 1, 0) + at] = NO_MERGE
    best = _least(candidates, length)
    while best != NO_MERGE:
        id, at = best >> _POSITION_BITS, best & _POSITION_MASK
        ids[start + at] = id
        before, after = _join(scratch, at)
        # At either end of the word, look up a pair that is no merge: a branch there costs more.
        left = ids[start + max(before, 0)] | before >> 63
        right = ids[start + after] | (length - 1 - after) >> 63
        before = before if before >= 0 else _NOWHERE
        # The scan leaves the two new pairs out, so that it need not wait for their look-ups.
        candidates[before] = candidates[at] = NO_MERGE
        best = _least(candidates, length)
        with_left = _packed(merge_of(table, left, id), before)
        with_right = _packed(merge_of(table, id, right), at)
        candidates[before], candidates[at] = with_left, with_right
        best = min(best, with_left, with_right)


@inlined
def _least(candidates: Int32s, length: int) -> int:
    least = least_of_32(candidates, 0)
    at = 32
    while at < length:
        least = min(least, least_of_32(candidates, at))
        at += 32
    return least


@inlined
def _packed(id: int, at: int) -> int:
    return min(id << _POSITION_BITS | at, NO_MERGE)


@inlined
def _merge_long(table: MergeTable, scratch: Scratch, ids: Int32s, start: int, length: int) -> None:
    """Keep a list of positions for each merge, and take the merges in order: linear."""
    lists = scratch.lists
    used = (1, 0)
    for at in range(length - 1):
        used = _note(scratch, at, merge_of(table, ids[start + at], ids[start + at + 1]), used)
    scratch.candidates[length - 1] = NO_MERGE
    while used[1]:
        id = _pop_lowest(scratch.waiting, used[1])
        used = used[0], used[1] - 1
        last, scratch.newest[id] = scratch.newest[id], 0
        while last:
            block = last & -_BLOCK
            for item in range(block + 1, last + 1):
                prefetch(scratch.candidates, lists[item])
                prefetch(scratch.following, lists[item])
                prefetch(ids, start + lists[item])
            for item in range(block + 1, last + 1):
                used = _merge_run(table, scratch, ids, start, length, id, lists[item], used)
            last = lists[block]


@inlined
def _merge_run(
    table: MergeTable,
    scratch: Scratch,
    ids: Int32s,
    start: int,
    length: int,
    id: int,
    at: int,
    used: tuple[int, int],
) -> tuple[int, int]:
    """Apply merge `id` at `at`, if it still applies there, and wherever it overlaps or adjoins."""
    candidates = scratch.candidates
    # Lists are in no order, which matters only in a run like "aaa": start from its left.
    while candidates[at] == id and at and candidates[scratch.preceding[at]] == id:
        at = scratch.preceding[at]
    while at < length and candidates[at] == id:
        ids[start + at] = id
        before, after = _join(scratch, at)
        candidates[at] = NO_MERGE
        if before >= 0:
            used = _note(scratch, before, merge_of(table, ids[start + before], id), used)
        if after < length and candidates[after] != id:
            used = _note(scratch, at, merge_of(table, id, ids[start + after]), used)
        at = after
    return used


@inlined
def _note(scratch: Scratch, at: int, id: int, used: tuple[int, int]) -> tuple[int, int]:
    """List `at` under its merge. `used` is the number of blocks and of waiting merges."""
    scratch.candidates[at] = id
    if id == NO_MERGE:
        return used
    blocks, waiting = used
    last = scratch.newest[id]
    if not last:
        _sift_up(scratch.waiting, waiting, id)
        waiting += 1
    if not last or last & _BLOCK - 1 == _BLOCK - 1:
        scratch.lists[blocks * _BLOCK] = last
        last = blocks * _BLOCK
        blocks += 1
    scratch.lists[last + 1] = at
    scratch.newest[id] = last + 1
    return blocks, waiting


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
