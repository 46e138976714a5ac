"""The words under training as one array of cells, and every pair of adjacent tokens in it.

There is a cell for each base symbol. A token's first cell names the pair that it forms with the
next token, so a merge finds its neighbours' counts with no hash table. Its other cells are
negative, and the last of them is minus its width, which leads back to the first.
"""

from typing import NamedTuple

from harness.bpe.fast.alphabet import Alphabet, spell
from harness.bpe.fast.arrays import HASH_MULTIPLIER, Int32s, Int64s
from harness.bpe.fast.intrinsics import prefetch
from harness.bpe.fast.jit import Kernel, inlined
from harness.bpe.fast.word_counts import WordCounts

END = -1
"""Stands right of a word's last token, in a pair that is never merged."""

PAIRS, CELLS, PLACES = range(3)
_LOOK_AHEAD = 8


class PairColumns(NamedTuple):
    """The facts of each pair, by its number. Pair 0 is a dummy, before the first word."""

    left: Int32s
    right: Int32s
    frequency: Int64s
    head: Int32s
    tail: Int32s
    """The pair is, or once was, at the cells places[head:tail], which are in order."""


class TokenColumns(NamedTuple):
    """The facts of each token, by its id. Its width is its number of base symbols."""

    width: Int32s
    example_cell: Int32s
    """A cell at which the token once stood."""
    pair_as_left: Int32s
    pair_as_right: Int32s
    """The latest pair made of this token and a new one. END is at index 0, so add 1."""


class PairIndex(NamedTuple):
    """The cells of all the words, and where each pair occurs in them."""

    cells: Int32s
    weights: Int32s
    """By cell: how often its word occurs."""
    places: Int32s
    pairs: PairColumns
    tokens: TokenColumns
    logged_cell: Int32s
    logged_pair: Int32s
    """Each occurrence that the current merge has made."""
    used: Int64s
    """How many PAIRS, CELLS and PLACES are in use."""


class FillState(NamedTuple):
    """What `fill_cells` reads and writes."""

    pair_index: PairIndex
    words: WordCounts
    alphabet: Alphabet
    symbols: Int32s
    """Filled in: the base symbol of each cell."""
    slots: Int32s
    """An open hash table of the pairs of base symbols."""
    slot_mask: int


@Kernel
def fill_cells(state: FillState, first_word: int, stop_word: int) -> int:
    """Add words to the cells, and count in `tail` the places of each pair."""
    index = state.pair_index
    pairs = index.pairs
    bounds = state.words.bounds
    at = index.used[CELLS]
    for word in range(first_word, stop_word):
        weight = state.words.weights[word]
        start, end = bounds[word], bounds[word + 1]
        stop = spell(state.alphabet, state.words.utf8, start, end, state.symbols, at)
        state.symbols[stop] = END
        for cell in range(at, stop):
            left, right = state.symbols[cell], state.symbols[cell + 1]
            key = (left << 24) ^ right
            slot = ((key * HASH_MULTIPLIER) >> 32) & state.slot_mask
            pair = state.slots[slot]
            while pair and ((pairs.left[pair] != left) | (pairs.right[pair] != right)):
                slot = (slot + 1) & state.slot_mask
                pair = state.slots[slot]
            if not pair:
                pair = _new_pair(index, left, right)
                state.slots[slot] = pair
            index.cells[cell] = pair
            index.weights[cell] = weight
            pairs.frequency[pair] += weight
            pairs.tail[pair] += 1
        at = stop
    index.used[CELLS] = at
    return 0


@Kernel
def list_places(index: PairIndex, first_cell: int, stop_cell: int) -> int:
    """Append each cell to the places of its pair."""
    for cell in range(first_cell, stop_cell):
        _append_place(index, index.cells[cell], cell)
    return 0


@inlined
def first_place(index: PairIndex, pair: int) -> int:
    """Find the first cell that still holds `pair`. There must be one."""
    head = index.pairs.head[pair]
    while index.cells[index.places[head]] != pair:
        head += 1
    index.pairs.head[pair] = head
    place: int = index.places[head]
    return place


@inlined
def merge(index: PairIndex, pair: int, token: int) -> None:
    """Replace `pair` by the new `token` everywhere, left to right."""
    cells = index.cells
    pairs = index.pairs
    tokens = index.tokens
    left_width = tokens.width[pairs.left[pair]]
    width = left_width + tokens.width[pairs.right[pair]]
    tokens.width[token] = width
    tokens.example_cell[token] = first_place(index, pair)
    first_new = index.used[PAIRS]
    head, tail = pairs.head[pair], pairs.tail[pair]
    logged = 0
    for entry in range(head, tail):
        # Fetch ahead in two stages: the cells, then the pairs that those name.
        prefetch(cells, index.places[min(entry + 2 * _LOOK_AHEAD, tail - 1)])
        soon = index.places[min(entry + _LOOK_AHEAD, tail - 1)]
        prefetch(pairs.left, cells[soon + min(cells[soon - 1], -1)])
        prefetch(pairs.left, cells[soon + left_width])
        at = index.places[entry]
        if cells[at] != pair:
            continue
        weight = index.weights[at]

        before = at + min(cells[at - 1], -1)
        old = cells[before]
        if pairs.right[old] != END:
            pairs.frequency[old] -= weight
            neighbour = pairs.left[old]
            if tokens.pair_as_left[neighbour] < first_new:
                tokens.pair_as_left[neighbour] = _new_pair(index, neighbour, token)
            logged = _put(index, before, tokens.pair_as_left[neighbour], logged)

        old = cells[at + left_width]
        pairs.frequency[old] -= weight
        neighbour = pairs.right[old]
        cells[at + left_width] = -1
        cells[at + width - 1] = -width
        if tokens.pair_as_right[neighbour + 1] < first_new:
            tokens.pair_as_right[neighbour + 1] = _new_pair(index, token, neighbour)
        logged = _put(index, at, tokens.pair_as_right[neighbour + 1], logged)
    pairs.frequency[pair] = 0
    _list_new_places(index, first_new, logged, head, tail)


@inlined
def _new_pair(index: PairIndex, left: int, right: int) -> int:
    pairs = index.pairs
    pair: int = index.used[PAIRS]
    index.used[PAIRS] += 1
    pairs.left[pair], pairs.right[pair] = left, right
    pairs.frequency[pair] = pairs.tail[pair] = 0
    return pair


@inlined
def _put(index: PairIndex, cell: int, pair: int, logged: int) -> int:
    """Put a new pair in a cell. Until the merge is over, `tail` counts its places."""
    index.cells[cell] = pair
    index.pairs.frequency[pair] += index.weights[cell]
    index.logged_cell[logged] = cell
    index.logged_pair[logged] = pair
    listed: int = index.pairs.right[pair] != END
    index.pairs.tail[pair] += listed
    return logged + listed


@inlined
def _list_new_places(
    index: PairIndex, first_new: int, logged: int, free: int, free_end: int
) -> None:
    """Give the new pairs their places, where they fit in those that the merged pair gave up."""
    pairs = index.pairs
    for pair in range(first_new, index.used[PAIRS]):
        size = pairs.tail[pair]
        if free + size <= free_end:
            pairs.head[pair] = pairs.tail[pair] = free
            free += size
        else:
            pairs.head[pair] = pairs.tail[pair] = index.used[PLACES]
            index.used[PLACES] += size
    for entry in range(logged):
        _append_place(index, index.logged_pair[entry], index.logged_cell[entry])


@inlined
def _append_place(index: PairIndex, pair: int, cell: int) -> None:
    index.places[index.pairs.tail[pair]] = cell
    index.pairs.tail[pair] += 1
