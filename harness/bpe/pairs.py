"""The words under training as one array of cells, and every pair of adjacent tokens in it.

There is a cell for each base symbol. A token's first cell names the pair that it forms with the
next token, so a merge finds its neighbours' counts with no hash table. Its other cells are
negative, and the last of them is minus its width, which leads back to the first.
"""

from typing import NamedTuple

from harness.bpe.alphabet import Alphabet, spell
from harness.bpe.native import HASH_MULTIPLIER, Int32s, Int64s, Kernel, inlined, prefetch
from harness.bpe.word_counts import Words

END = -1
"""Stands right of a word's last token, in a pair that is never merged."""

PAIRS, CELLS, PLACES = range(3)
_LOOK_AHEAD = 8


class Pairs(NamedTuple):
    """By pair. Pair 0 is no real one: it ends the word before the first."""

    left: Int32s
    right: Int32s
    frequency: Int64s
    head: Int32s
    tail: Int32s
    """The pair is, or once was, at the cells places[head:tail], which are in order."""


class Tokens(NamedTuple):
    """By token."""

    width: Int32s
    spelt_at: Int32s
    """A cell at which the token once stood."""
    pair_as_left: Int32s
    pair_as_right: Int32s
    """The latest pair made of this token and a new one. END is at index 0, so add 1."""


class Board(NamedTuple):
    cells: Int32s
    weights: Int32s
    """By cell: how often its word occurs."""
    places: Int32s
    pairs: Pairs
    tokens: Tokens
    logged_cell: Int32s
    logged_pair: Int32s
    """Each occurrence that the current merge has made."""
    used: Int64s
    """How many PAIRS, CELLS and PLACES are in use."""


class Layout(NamedTuple):
    board: Board
    words: Words
    alphabet: Alphabet
    symbols: Int32s
    """Filled in: the base symbol of each cell."""
    slots: Int32s
    """An open hash table of the pairs of base symbols."""
    slot_mask: int


@Kernel
def lay_out(job: Layout, first_word: int, stop_word: int) -> int:
    """Add words to the cells, and count in `tail` the places of each pair."""
    board, pairs, bounds = job.board, job.board.pairs, job.words.bounds
    at = board.used[CELLS]
    for word in range(first_word, stop_word):
        weight = job.words.weights[word]
        start, end = bounds[word], bounds[word + 1]
        stop = spell(job.alphabet, job.words.utf8, start, end, job.symbols, at)
        job.symbols[stop] = END
        for cell in range(at, stop):
            left, right = job.symbols[cell], job.symbols[cell + 1]
            slot = (left << 24 ^ right) * HASH_MULTIPLIER >> 32 & job.slot_mask
            pair = job.slots[slot]
            while pair and (pairs.left[pair] != left) | (pairs.right[pair] != right):
                slot = (slot + 1) & job.slot_mask
                pair = job.slots[slot]
            if not pair:
                job.slots[slot] = pair = _new_pair(board, left, right)
            board.cells[cell] = pair
            board.weights[cell] = weight
            pairs.frequency[pair] += weight
            pairs.tail[pair] += 1
        at = stop
    board.used[CELLS] = at
    return 0


@Kernel
def list_places(board: Board, first_cell: int, stop_cell: int) -> int:
    """Append each cell to the places of its pair."""
    for cell in range(first_cell, stop_cell):
        _append_place(board, board.cells[cell], cell)
    return 0


@inlined
def first_place(board: Board, pair: int) -> int:
    """The first cell that still holds `pair`. There must be one."""
    head = board.pairs.head[pair]
    while board.cells[board.places[head]] != pair:
        head += 1
    board.pairs.head[pair] = head
    place: int = board.places[head]
    return place


@inlined
def merge(board: Board, pair: int, token: int) -> None:
    """Replace `pair` by the new `token` everywhere, left to right."""
    cells, pairs, tokens = board.cells, board.pairs, board.tokens
    left_width = tokens.width[pairs.left[pair]]
    width = left_width + tokens.width[pairs.right[pair]]
    tokens.width[token] = width
    tokens.spelt_at[token] = first_place(board, pair)
    first_new = board.used[PAIRS]
    head, tail = pairs.head[pair], pairs.tail[pair]
    logged = 0
    for index in range(head, tail):
        # Fetch ahead in two stages: the cells, then the pairs that those name.
        prefetch(cells, board.places[min(index + 2 * _LOOK_AHEAD, tail - 1)])
        soon = board.places[min(index + _LOOK_AHEAD, tail - 1)]
        prefetch(pairs.left, cells[soon + min(cells[soon - 1], -1)])
        prefetch(pairs.left, cells[soon + left_width])
        at = board.places[index]
        if cells[at] != pair:
            continue
        weight = board.weights[at]

        before = at + min(cells[at - 1], -1)
        old = cells[before]
        if pairs.right[old] != END:
            pairs.frequency[old] -= weight
            neighbour = pairs.left[old]
            if tokens.pair_as_left[neighbour] < first_new:
                tokens.pair_as_left[neighbour] = _new_pair(board, neighbour, token)
            logged = _put(board, before, tokens.pair_as_left[neighbour], logged)

        old = cells[at + left_width]
        pairs.frequency[old] -= weight
        neighbour = pairs.right[old]
        cells[at + left_width] = -1
        cells[at + width - 1] = -width
        if tokens.pair_as_right[neighbour + 1] < first_new:
            tokens.pair_as_right[neighbour + 1] = _new_pair(board, token, neighbour)
        logged = _put(board, at, tokens.pair_as_right[neighbour + 1], logged)
    pairs.frequency[pair] = 0
    _list_new_places(board, first_new, logged, head, tail)


@inlined
def _new_pair(board: Board, left: int, right: int) -> int:
    pairs = board.pairs
    pair: int = board.used[PAIRS]
    board.used[PAIRS] += 1
    pairs.left[pair], pairs.right[pair] = left, right
    pairs.frequency[pair] = pairs.tail[pair] = 0
    return pair


@inlined
def _put(board: Board, cell: int, pair: int, logged: int) -> int:
    """Put a new pair in a cell. Until the merge is over, `tail` counts its places."""
    board.cells[cell] = pair
    board.pairs.frequency[pair] += board.weights[cell]
    board.logged_cell[logged], board.logged_pair[logged] = cell, pair
    listed: int = board.pairs.right[pair] != END
    board.pairs.tail[pair] += listed
    return logged + listed


@inlined
def _list_new_places(board: Board, first_new: int, logged: int, free: int, free_end: int) -> None:
    """Give the new pairs their places, where they fit in those that the merged pair gave up."""
    pairs = board.pairs
    for pair in range(first_new, board.used[PAIRS]):
        size = pairs.tail[pair]
        if free + size <= free_end:
            pairs.head[pair] = pairs.tail[pair] = free
            free += size
        else:
            pairs.head[pair] = pairs.tail[pair] = board.used[PLACES]
            board.used[PLACES] += size
    for entry in range(logged):
        _append_place(board, board.logged_pair[entry], board.logged_cell[entry])


@inlined
def _append_place(board: Board, pair: int, cell: int) -> None:
    board.places[board.pairs.tail[pair]] = cell
    board.pairs.tail[pair] += 1
