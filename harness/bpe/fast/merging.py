"""Applying learned merges to one pre-token, lowest id first, in kernel code."""

from typing import NamedTuple

import numpy as np

from harness.bpe.fast.arrays import Int32s, columns
from harness.bpe.fast.intrinsics import least_of_32, prefetch
from harness.bpe.fast.jit import inlined
from harness.bpe.fast.merge_table import NO_MERGE, MergeTable, merge_of

# `_merge_short` packs a merge's id and its position into 31 bits.
_POSITION_BITS = 12
MOST_POSITIONS = 1 << _POSITION_BITS
_POSITION_MASK = MOST_POSITIONS - 1
_NOWHERE = 2 * MOST_POSITIONS
_LONGEST_WORTH_SCANNING = 128
# `_merge_long` keeps its lists in blocks of one cache line.
_BLOCK = 16


class MergeBuffers(NamedTuple):
    """Working memory for one pre-token, whose tokens form a doubly linked list."""

    longest_short: int
    is_in_order: int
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


def merge_buffers(vocab_size: int, is_in_order: int, symbols: int) -> MergeBuffers:
    """Allocate the buffers for pre-tokens of up to `symbols` base symbols."""
    longest_short = _LONGEST_WORTH_SCANNING if is_in_order else MOST_POSITIONS
    return MergeBuffers(
        longest_short=longest_short if vocab_size <= NO_MERGE >> _POSITION_BITS else 0,
        is_in_order=is_in_order,
        **columns(symbols + 1, following=np.int32, preceding=np.int32),
        candidates=np.empty(symbols + _NOWHERE + 1, np.int32),
        # Each symbol is listed once, and each join lists two more.
        lists=np.empty(_BLOCK * (3 * symbols // (_BLOCK - 1) + 2 + vocab_size), np.int32),
        newest=np.zeros(vocab_size, np.int32),
        waiting=np.empty(vocab_size, np.int32),
    )


@inlined
def apply_merges(
    table: MergeTable, buffers: MergeBuffers, ids: Int32s, start: int, stop: int
) -> int:
    """Merge ids[start:stop] in place, and return where they end afterwards.

    A long pre-token needs merges that are in order. Without them it is dropped, and the caller
    sees that its text does not come back.
    """
    length = stop - start
    if length > buffers.longest_short and not buffers.is_in_order:
        return start
    for at in range(length):
        buffers.following[at] = at + 1
        buffers.preceding[at] = at - 1
    if length <= buffers.longest_short:
        _merge_short(table, buffers, ids, start, length)
    else:
        _merge_long(table, buffers, ids, start, length)
    at = 0
    stop = start
    while at < length:
        ids[stop] = ids[start + at]
        at = buffers.following[at]
        stop += 1
    return stop


@inlined
def _join(buffers: MergeBuffers, at: int) -> tuple[int, int]:
    """Unlink the token after `at`. Gives the positions before and after the joined one."""
    gone = buffers.following[at]
    after = buffers.following[gone]
    buffers.candidates[gone] = NO_MERGE
    buffers.following[at] = after
    buffers.preceding[after] = at
    return buffers.preceding[at], after


@inlined
def _merge_short(
    table: MergeTable, buffers: MergeBuffers, ids: Int32s, start: int, length: int
) -> None:
    """Scan for the best merge each time: quadratic, but the quickest way for a word."""
    candidates = buffers.candidates
    for at in range(length - 1):
        candidates[at] = _packed(merge_of(table, ids[start + at], ids[start + at + 1]), at)
    for at in range(32):
        candidates[max(length - 1, 0) + at] = NO_MERGE
    best = _least(candidates, length)
    while best != NO_MERGE:
        id = best >> _POSITION_BITS
        at = best & _POSITION_MASK
        ids[start + at] = id
        before, after = _join(buffers, at)
        # At either end of the word, look up a pair that is no merge: a branch there costs more.
        left = ids[start + max(before, 0)] | (before >> 63)
        right = ids[start + after] | ((length - 1 - after) >> 63)
        before = before if before >= 0 else _NOWHERE
        # The scan leaves the two new pairs out, so that it need not wait for their look-ups.
        candidates[before] = candidates[at] = NO_MERGE
        best = _least(candidates, length)
        with_left = _packed(merge_of(table, left, id), before)
        with_right = _packed(merge_of(table, id, right), at)
        candidates[before] = with_left
        candidates[at] = with_right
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
def _merge_long(
    table: MergeTable, buffers: MergeBuffers, ids: Int32s, start: int, length: int
) -> None:
    """Keep a list of positions for each merge, and take the merges in order: linear."""
    lists = buffers.lists
    used = (1, 0)  # The numbers of blocks and of waiting merges. Block 0 stands for none.
    for at in range(length - 1):
        id = merge_of(table, ids[start + at], ids[start + at + 1])
        used = _add_candidate(buffers, at, id, used)
    buffers.candidates[length - 1] = NO_MERGE
    while True:
        blocks, waiting = used
        if not waiting:
            return
        id = _pop_lowest(buffers.waiting, waiting)
        used = (blocks, waiting - 1)
        last = buffers.newest[id]
        buffers.newest[id] = 0
        while last:
            block = last & -_BLOCK
            for item in range(block + 1, last + 1):
                prefetch(buffers.candidates, lists[item])
                prefetch(buffers.following, lists[item])
                prefetch(ids, start + lists[item])
            for item in range(block + 1, last + 1):
                used = _merge_run(table, buffers, ids, start, length, id, lists[item], used)
            last = lists[block]


@inlined
def _merge_run(
    table: MergeTable,
    buffers: MergeBuffers,
    ids: Int32s,
    start: int,
    length: int,
    id: int,
    at: int,
    used: tuple[int, int],
) -> tuple[int, int]:
    """Apply merge `id` at `at`, if it still applies there, and wherever it overlaps or adjoins."""
    candidates = buffers.candidates
    # Lists are in no order, which matters only in a run like "aaa": start from its left.
    while candidates[at] == id and at and candidates[buffers.preceding[at]] == id:
        at = buffers.preceding[at]
    while at < length and candidates[at] == id:
        ids[start + at] = id
        before, after = _join(buffers, at)
        candidates[at] = NO_MERGE
        if before >= 0:
            used = _add_candidate(buffers, before, merge_of(table, ids[start + before], id), used)
        if after < length and candidates[after] != id:
            used = _add_candidate(buffers, at, merge_of(table, id, ids[start + after]), used)
        at = after
    return used


@inlined
def _add_candidate(
    buffers: MergeBuffers, at: int, id: int, used: tuple[int, int]
) -> tuple[int, int]:
    """List `at` under its merge. `used` is the number of blocks and of waiting merges."""
    buffers.candidates[at] = id
    if id == NO_MERGE:
        return used
    blocks, waiting = used
    last = buffers.newest[id]
    if not last:
        _sift_up(buffers.waiting, waiting, id)
        waiting += 1
    if not last or (last & (_BLOCK - 1)) == _BLOCK - 1:
        buffers.lists[blocks * _BLOCK] = last
        last = blocks * _BLOCK
        blocks += 1
    buffers.lists[last + 1] = at
    buffers.newest[id] = last + 1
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
