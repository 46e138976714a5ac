"""Which pair to merge next: a lazy heap, and the kernel that merges what it offers.

A pair is made by one merge and afterwards only loses occurrences. So an entry whose count is
still right is right in all else, and one that is not can wait until it comes to the top.
Most pairs are too rare ever to be merged, so the heap holds only those at or above a floor,
which is halved whenever the heap runs empty.
"""

from typing import NamedTuple

from harness.bpe.native import Int32s, Int64s, Kernel, inlined
from harness.bpe.pairs import END, PAIRS, Board, first_place, merge
from harness.bpe.settings import TIE_BREAKS

FIRST, LAST, GREATEST, HF = map(TIE_BREAKS.index, ("first", "last", "greatest", "hf"))
SIZE, FLOOR, OFFERED, TOKENS = range(4)
PAUSED, FINISHED, NEEDS_ROOM = range(3)

Entry = tuple[int, int, int]
"""A count; a number that settles ties, the lower first; the pair."""


class Ties(NamedTuple):
    rule: int
    base_size: int
    order: Int32s
    """Where each base symbol sorts under this rule."""
    symbols: Int32s
    """For `greatest`, the base symbol of each cell."""


class Training(NamedTuple):
    board: Board
    ties: Ties
    heap: Int64s
    pair_capacity: int
    min_frequency: int
    merges: Int32s
    """Filled in: the pair behind each merge."""
    counters: Int64s
    """The heap's SIZE and FLOOR, how many pairs it was OFFERED, and the number of TOKENS."""


@Kernel
def merge_pairs(job: Training, vocab_size: int, steps: int) -> int:
    """Merge for about `steps` steps, and say why it stopped."""
    board, pairs, counters = job.board, job.board.pairs, job.counters
    while steps > 0:
        steps -= 1
        token = counters[TOKENS]
        if token == vocab_size:
            return FINISHED
        pair = counters[OFFERED]
        while pair < board.used[PAIRS] and (
            pairs.frequency[pair] < counters[FLOOR] or pairs.right[pair] == END
        ):
            pair += 1
        if pair < board.used[PAIRS]:
            counters[OFFERED] = pair + 1
            counters[SIZE] += 1
            _sift(job, counters[SIZE] - 1, _entry_for(job, pair))
            continue
        counters[OFFERED] = pair

        if counters[SIZE] == 0:
            if counters[FLOOR] <= job.min_frequency:
                return FINISHED
            counters[FLOOR] = max(counters[FLOOR] >> 1, job.min_frequency)
            counters[OFFERED] = 0
            continue

        count, _, pair = _entry_at(job.heap, 0)
        if count == pairs.frequency[pair]:
            places = pairs.tail[pair] - pairs.head[pair]
            if board.used[PAIRS] + 2 * min(places, token + 2) > job.pair_capacity:
                return NEEDS_ROOM
            merge(board, pair, token)
            job.merges[token - job.ties.base_size] = pair
            counters[TOKENS] += 1
            steps -= places
        if pairs.frequency[pair] >= counters[FLOOR]:
            entry = _entry_for(job, pair)
        else:
            counters[SIZE] -= 1
            entry = _entry_at(job.heap, counters[SIZE])
        _sift(job, 0, entry)
    return PAUSED


@inlined
def _entry_for(job: Training, pair: int) -> Entry:
    pairs, ties = job.board.pairs, job.ties
    tie = 0
    if ties.rule == HF:
        left, right = pairs.left[pair], pairs.right[pair]
        tie = (ties.order[left] if left < ties.base_size else left) << 32
        tie |= ties.order[right] if right < ties.base_size else right
    elif ties.rule != GREATEST:
        tie = first_place(job.board, pair) * (1 if ties.rule == FIRST else -1)
    return pairs.frequency[pair], tie, pair


@inlined
def _entry_at(heap: Int64s, index: int) -> Entry:
    return heap[3 * index], heap[3 * index + 1], heap[3 * index + 2]


@inlined
def _store(heap: Int64s, index: int, entry: Entry) -> None:
    heap[3 * index], heap[3 * index + 1], heap[3 * index + 2] = entry


@inlined
def _sift(job: Training, hole: int, entry: Entry) -> None:
    """Put `entry` in the heap through a hole at the top or at the end: down to a leaf, then up."""
    heap, size = job.heap, job.counters[SIZE]
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size:
            child += _precedes(job, _entry_at(heap, child + 1), _entry_at(heap, child))
        _store(heap, hole, _entry_at(heap, child))
        hole = child
    while hole and _precedes(job, entry, _entry_at(heap, (hole - 1) >> 1)):
        _store(heap, hole, _entry_at(heap, (hole - 1) >> 1))
        hole = (hole - 1) >> 1
    _store(heap, hole, entry)


@inlined
def _precedes(job: Training, one: Entry, other: Entry) -> bool:
    if job.ties.rule != GREATEST or one[0] != other[0]:
        return (one[0] > other[0]) | (one[0] == other[0]) & (one[1] < other[1])
    pairs, tokens, ties = job.board.pairs, job.board.tokens, job.ties
    # Training never makes two tokens of the same bytes, so different ids settle it.
    side = pairs.right if pairs.left[one[2]] == pairs.left[other[2]] else pairs.left
    mine, theirs = side[one[2]], side[other[2]]
    for offset in range(min(tokens.width[mine], tokens.width[theirs])):
        my_symbol = ties.symbols[tokens.spelt_at[mine] + offset]
        their_symbol = ties.symbols[tokens.spelt_at[theirs] + offset]
        if my_symbol != their_symbol:
            return bool(ties.order[my_symbol] > ties.order[their_symbol])
    return bool(tokens.width[mine] > tokens.width[theirs])
