"""Fast training: the arrays that the kernels work on, and the loop that calls them.

Arrays are sized for the worst case but left untouched, which costs address space and no memory.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.bpe import pair_queue
from harness.bpe.alphabet import alphabet_of
from harness.bpe.chunks import MAX_BYTES
from harness.bpe.model import Model, Pair
from harness.bpe.native import Int32s, columns, grown
from harness.bpe.pair_queue import FINISHED, FLOOR, NEEDS_ROOM, SIZE, TOKENS, Ties, Training
from harness.bpe.pairs import (
    CELLS,
    END,
    PAIRS,
    PLACES,
    Board,
    Layout,
    Pairs,
    Tokens,
    lay_out,
    list_places,
)
from harness.bpe.settings import TIE_BREAKS, Settings
from harness.bpe.ties import hf_numbers
from harness.bpe.word_counts import Words, count_words
from harness.bpe.words import untrained
from harness.errors import InputError

# Python sees Ctrl-C only between calls, so each call is kept to about a tenth of a second.
_STEPS_A_CALL = 1 << 17
_WORDS_A_CALL = 1 << 17
_CELLS_A_CALL = 1 << 23
_MAX_WEIGHT = 2**31 - 1


def train(texts: Sequence[str], vocab_size: int, settings: Settings) -> Model:
    if settings.alphabet == "bytes":
        Model(settings, ()).merges_within(vocab_size)  # Refuse a bad size before the work.
    words = count_words(texts, settings)
    spelling = [words.utf8.tobytes().decode()] if settings.alphabet == "chars" else []
    base = untrained(spelling, settings)
    cells = len(words.utf8) + len(words.weights) * (settings.alphabet == "chars")
    if cells > MAX_BYTES or words.weights.max(initial=0) > _MAX_WEIGHT:
        raise InputError("The text is more than the local BPE can train on. Train on a sample.")
    # Each merge takes away a token, so the text bounds their number.
    wanted = min(base.merges_within(vocab_size), cells)
    if not wanted:
        return base
    board, symbols = _set_up(words, base, cells, wanted)
    del words, spelling
    return replace(base, merges=_merge(board, symbols, base, wanted))


def _set_up(words: Words, base: Model, cells: int, wanted: int) -> tuple[Board, Int32s]:
    base_size = base.base_size
    base_pairs = min(cells, (base_size + 1) ** 2) + 1
    board = _empty_board(base_size, base_pairs + cells // 4, base_size + cells, base_size + wanted)
    # Only `greatest` reads the symbols later. The others let the places overwrite them.
    keep = base.settings.tie_break == "greatest"
    symbols = np.empty(base_size + cells + 1, np.int32) if keep else board.places
    symbols[:base_size] = board.tokens.spelt_at[:base_size] = range(base_size)
    slots = np.zeros(2 << base_pairs.bit_length(), np.int32)
    layout = Layout(board, words, alphabet_of(base), symbols, slots, len(slots) - 1)
    for start in range(0, len(words.weights), _WORDS_A_CALL):
        lay_out(layout, start, min(start + _WORDS_A_CALL, len(words.weights)))

    head, tail = board.pairs.head[: board.used[PAIRS]], board.pairs.tail[: board.used[PAIRS]]
    board.used[PLACES] = tail.sum()
    head[:] = tail[:] = np.cumsum(tail) - tail
    stop = int(board.used[CELLS])
    for start in range(base_size, stop, _CELLS_A_CALL):
        list_places(board, start, min(start + _CELLS_A_CALL, stop))
    return board, symbols


def _empty_board(base_size: int, pairs: int, cells: int, tokens: int) -> Board:
    """The first cells stand for the base symbols, in no word, so that those too have a spelling."""
    board = Board(
        **columns(cells, cells=np.int32, weights=np.int32),
        # A replacement takes away a token and lists at most two places.
        places=np.empty(3 * cells, np.int32),
        pairs=_empty_pairs(pairs),
        tokens=Tokens(*(np.zeros(tokens + 1, np.int32) for _ in Tokens._fields)),
        **columns(2 * cells, logged_cell=np.int32, logged_pair=np.int32),
        used=np.zeros(3, np.int64),
    )
    board.pairs.right[0] = END
    board.tokens.width[:base_size] = 1
    board.used[PAIRS], board.used[CELLS] = 1, base_size
    return board


def _empty_pairs(size: int) -> Pairs:
    small = dict.fromkeys(("left", "right", "head", "tail"), np.int32)
    return Pairs(**columns(size, frequency=np.int64, **small))


def _merge(board: Board, symbols: Int32s, base: Model, wanted: int) -> tuple[Pair, ...]:
    settings, base_size = base.settings, base.base_size
    highest = int(board.pairs.frequency[: board.used[PAIRS]].max())
    if highest < settings.min_frequency:
        return ()
    job = Training(
        board=board,
        ties=Ties(TIE_BREAKS.index(settings.tie_break), base_size, _base_order(base), symbols),
        heap=np.empty(3 * len(board.pairs.left), np.int64),
        pair_capacity=len(board.pairs.left),
        min_frequency=settings.min_frequency,
        merges=np.empty(wanted, np.int32),
        counters=np.zeros(4, np.int64),
    )
    job.counters[FLOOR], job.counters[TOKENS] = highest, base_size
    while (status := pair_queue.merge_pairs(job, base_size + wanted, _STEPS_A_CALL)) != FINISHED:
        if status == NEEDS_ROOM:
            job = _with_more_room(job)
    merged, pairs = job.merges[: job.counters[TOKENS] - base_size], job.board.pairs
    return tuple(zip(pairs.left[merged].tolist(), pairs.right[merged].tolist(), strict=True))


def _base_order(base: Model) -> Int32s:
    if base.settings.tie_break == "hf":
        return np.array(hf_numbers(base), np.int32)
    by_bytes = sorted(range(base.base_size), key=base.tokens.__getitem__)
    return np.argsort(by_bytes).astype(np.int32)


def _with_more_room(job: Training) -> Training:
    capacity, used = 2 * job.pair_capacity, int(job.board.used[PAIRS])
    pairs = _empty_pairs(capacity)
    for name in Pairs._fields:
        getattr(pairs, name)[:used] = getattr(job.board.pairs, name)[:used]
    return job._replace(
        board=job.board._replace(pairs=pairs),
        heap=grown(job.heap, 3 * capacity, 3 * int(job.counters[SIZE])),
        pair_capacity=capacity,
    )
