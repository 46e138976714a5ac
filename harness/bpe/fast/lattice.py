"""Encoding by the fewest tokens, and what each token saves. It equals `methods.fewest`.

A trie gives the longest token that starts at each byte. The other tokens that start there are its
prefixes, so one id for each byte describes every tokenization, even after tokens are dropped.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from harness.bpe.fast.arrays import NONE, Int32s, Int64s, columns
from harness.bpe.fast.chunks import SplitText
from harness.bpe.fast.jit import Kernel, inlined
from harness.bpe.fast.trie import Trie, longest_token, trie_of
from harness.bpe.methods import damping as readable
from harness.bpe.model import Model

_FAR = 1 << 30
_BYTES_PER_CALL = 1 << 21

damped = inlined(readable.damped)


class _Lattice(NamedTuple):
    text: SplitText
    trie: Trie
    longest: Int32s
    """By byte of the text: the longest token that starts there."""
    lengths: Int32s
    shorter: Int32s
    """By token: its longest prefix that is a kept token, or NONE."""
    nearest_kept: Int32s
    """By token: itself if it is kept, or else `shorter`."""
    before: Int32s
    after: Int32s
    """By byte of one pre-token: the fewest tokens before it, and from it on."""
    last: Int32s
    """By the same: the last token of the best way to get there."""
    next_end: Int32s
    detour: Int32s
    """By the end of a token of the best path: where the next one ends, and the fewest tokens in
    the whole pre-token if this one is avoided."""


class _Totals(NamedTuple):
    lattice: _Lattice
    word_groups: Int32s
    damping_thousandths: int
    scores: Int64s
    saved: Int64s
    saved_in: Int64s
    """By token: its score so far, and what it has saved in the group that it was last seen in."""


class _Paths(NamedTuple):
    lattice: _Lattice
    ids: Int32s
    id_bounds: Int32s


class Prefixes:
    """A model's tokens, arranged to find those that start at a place."""

    def __init__(self, model: Model) -> None:
        first = model.first_symbol
        tokens = model.tokens
        ids = {token: id for id, token in enumerate(tokens) if id >= first}
        self._trie = trie_of(ids)
        self._lengths = np.array(list(map(len, tokens)), np.int32)
        self._shorter = np.array([_longest_prefix(token, ids) for token in tokens], np.int32)
        self._all = np.arange(len(tokens), dtype=np.int32)

    def lattice(self, text: SplitText) -> _Lattice:
        """Find the longest token at each byte of the text."""
        size = int(np.diff(text.bounds).max(initial=0)) + 1
        lattice = _Lattice(
            text=text,
            trie=self._trie,
            longest=np.empty(text.bounds[-1], np.int32),
            lengths=self._lengths,
            shorter=self._shorter,
            nearest_kept=self._all,
            **columns(
                size,
                before=np.int32,
                after=np.int32,
                last=np.int32,
                next_end=np.int32,
                detour=np.int32,
            ),
        )
        for first, stop in _word_ranges(text.bounds):
            find_longest(lattice, first, stop)
        return lattice

    def encode(self, text: SplitText) -> tuple[Int32s, Int32s]:
        """Give all the ids, and where those of each text end."""
        ids = np.empty(text.bounds[-1], np.int32)
        id_bounds = np.zeros_like(text.bounds)
        count = follow_paths(_Paths(self.lattice(text), ids, id_bounds), len(text.bounds) - 1)
        return ids[:count].copy(), id_bounds[np.searchsorted(text.bounds, text.text_ends)]


def _longest_prefix(token: bytes, ids: Mapping[bytes, int]) -> int:
    """Find the id of the longest shorter token that `token` starts with, or NONE."""
    for end in range(len(token) - 1, 0, -1):
        if token[:end] in ids:
            return ids[token[:end]]
    return NONE


def savings(
    lattice: _Lattice, word_groups: Int32s, damping: float, kept: Sequence[int]
) -> list[int]:
    """Score each kept token by what its uses would cost without it, damped by group."""
    is_kept = lattice.lengths == 1
    is_kept[list(kept)] = True
    nearest_kept = np.arange(len(is_kept), dtype=np.int32)
    while (dropped := ~is_kept[nearest_kept] & (nearest_kept != NONE)).any():
        nearest_kept[dropped] = lattice.shorter[nearest_kept[dropped]]
    shorter = np.where(lattice.shorter == NONE, lattice.shorter, nearest_kept[lattice.shorter])
    totals = _Totals(
        lattice._replace(shorter=shorter, nearest_kept=nearest_kept),
        word_groups,
        round(1000 * damping),
        **columns(len(is_kept), scores=np.int64, saved=np.int64, saved_in=np.int64),
    )
    for first, stop in _word_ranges(lattice.text.bounds):
        add_savings(totals, first, stop)
    scores = totals.scores.tolist()
    saved = totals.saved.tolist()
    return [scores[id] + damped(saved[id], damping) for id in kept]


def _word_ranges(bounds: Int32s) -> Iterable[tuple[int, int]]:
    """Split the words into short ranges, because Python sees Ctrl-C only between calls."""
    starts = np.searchsorted(bounds, range(0, bounds[-1], _BYTES_PER_CALL)).tolist()
    return pairwise([*starts, len(bounds) - 1])


@Kernel
def find_longest(lattice: _Lattice, first: int, stop: int) -> int:
    """Fill in `longest` for a range of words."""
    utf8, bounds = lattice.text.utf8, lattice.text.bounds
    for word in range(first, stop):
        end = bounds[word + 1]
        for start in range(bounds[word], end):
            lattice.longest[start], _ = longest_token(lattice.trie, utf8, start, end)
    return 0


@inlined
def _forward(lattice: _Lattice, start: int, length: int) -> None:
    for at in range(length + 1):
        lattice.before[at] = lattice.detour[at] = _FAR
    lattice.before[0] = 0
    for at in range(length):
        token = lattice.nearest_kept[lattice.longest[start + at]]
        count = lattice.before[at] + 1
        while token != NONE:
            end = at + lattice.lengths[token]
            lattice.last[end] = token if count < lattice.before[end] else lattice.last[end]
            lattice.before[end] = min(count, lattice.before[end])
            token = lattice.shorter[token]


@Kernel
def follow_paths(paths: _Paths, words: int, _: int) -> int:
    """Write each word's ids, and return their number."""
    lattice = paths.lattice
    bounds = lattice.text.bounds
    count = 0
    for word in range(words):
        at = bounds[word + 1] - bounds[word]
        _forward(lattice, bounds[word], at)
        paths.id_bounds[word + 1] = count + lattice.before[at]
        while at:
            paths.ids[count + lattice.before[at] - 1] = lattice.last[at]
            at -= lattice.lengths[lattice.last[at]]
        count = paths.id_bounds[word + 1]
    return count


@Kernel
def add_savings(totals: _Totals, first: int, stop: int) -> int:
    """Go backward along each word's best path, and find the best way around each of its tokens."""
    lattice = totals.lattice
    bounds = lattice.text.bounds
    for word in range(first, stop):
        start = bounds[word]
        length = bounds[word + 1] - start
        _forward(lattice, start, length)
        lattice.after[length] = 0
        lattice.next_end[length] = _FAR
        # Every way around a token has another token that holds its last byte. `chosen_end` is
        # where the best path's token around `at` ends.
        chosen_end = length
        for at in range(length - 1, -1, -1):
            chosen = lattice.last[chosen_end]
            is_start = at == chosen_end - lattice.lengths[chosen]
            token = lattice.nearest_kept[lattice.longest[start + at]]
            after = _FAR
            while token != NONE:
                end = at + lattice.lengths[token]
                after = min(after, lattice.after[end] + 1)
                total = lattice.before[at] + 1 + lattice.after[end]
                reached = _FAR if is_start & (token == chosen) else chosen_end
                while reached <= end:
                    lattice.detour[reached] = min(lattice.detour[reached], total)
                    reached = lattice.next_end[reached]
                token = lattice.shorter[token]
            lattice.after[at] = after
            if is_start:
                lattice.next_end[at] = chosen_end
                chosen_end = at
        end = lattice.next_end[0]
        while end <= length:
            if lattice.lengths[lattice.last[end]] > 1:
                saved = lattice.detour[end] - lattice.before[length]
                _credit(totals, lattice.last[end], totals.word_groups[word], saved)
            end = lattice.next_end[end]
    return 0


@inlined
def _credit(totals: _Totals, token: int, group: int, saved: int) -> None:
    if totals.saved_in[token] != group:
        totals.scores[token] += damped(totals.saved[token], totals.damping_thousandths / 1000)
        totals.saved[token] = 0
        totals.saved_in[token] = group
    totals.saved[token] += saved
