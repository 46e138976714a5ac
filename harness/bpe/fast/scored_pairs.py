"""Damped and parity-aware merging on the pair index. It equals `methods.parity.learn`.

Cells lie in the order of their groups, so one pass over a pair's places gives its count in each.
Kernels score and merge pairs, and Python keeps a lazy heap for each language. As in
pair_queue.py, scores only fall, and the heaps hold only pairs that occur at least `floor` times.
"""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harness.bpe.fast.alphabet import Alphabet
from harness.bpe.fast.arrays import Int32s, Int64s
from harness.bpe.fast.intrinsics import prefetch
from harness.bpe.fast.jit import Kernel, inlined
from harness.bpe.fast.lattice import damped
from harness.bpe.fast.pairs import END, PAIRS, PairIndex, merge
from harness.bpe.fast.trainer import index_words, with_pair_capacity
from harness.bpe.fast.word_counts import WordCounts
from harness.bpe.methods.damping import UNIT, MergeRule
from harness.bpe.model import Pair

_PAIRS_PER_CALL = 4096
# A row holds these fields, in the order by which a heap sorts them.
_ROW = 5
_LANGUAGE, _MINUS_SCORE, _FIRST_PLACE, _PAIR, _FREQUENCY = range(_ROW)
_LOOK_AHEAD = 16


class GroupedIds(NamedTuple):
    """Words of ids, in the order of their groups. Word i is ids[bounds[i]:bounds[i + 1]]."""

    ids: Int32s
    bounds: Int32s
    group_ends: Int64s
    """Where each group ends in `ids`."""
    group_languages: Int64s
    """Each group's language. The aligned text of language i counts as language `languages` + i."""
    languages: int


class _ScoreState(NamedTuple):
    pair_index: PairIndex
    group_ends: Int64s
    group_languages: Int64s
    groups: int
    languages: int
    damping_thousandths: int
    floor: Int64s
    rows: Int64s
    """Filled in: the rows, one after another."""
    lengths: Int64s
    """How many tokens each language's aligned text has now."""


def learn(words: GroupedIds, known: Sequence[bytes], rule: MergeRule, wanted: int) -> list[Pair]:
    """Learn at most `wanted` merges. Their ids follow those of the `known` tokens."""
    wanted = min(wanted, len(words.ids))
    if wanted <= 0:
        return []
    tokens = list(known)
    merges: list[Pair] = []
    heaps = _Heaps(words, len(tokens), rule, wanted)
    group_counts = np.bincount(words.group_languages, minlength=2 * words.languages)
    versions = group_counts[words.languages :].clip(1)
    active = np.ones(words.languages, np.bool_)
    while len(merges) < wanted and active.any():
        costs = np.where(active, heaps.state.lengths / versions, -1)
        language = int(costs.argmax())
        for number, (left, right) in heaps.best_first(language):
            token = tokens[left] + tokens[right]
            if rule.allows(token):
                heaps.merge(number, len(tokens))
                tokens.append(token)
                merges.append((left, right))
                break
        else:
            active[language] = False
    return merges


class _Heaps:
    def __init__(self, words: GroupedIds, base_size: int, rule: MergeRule, wanted: int) -> None:
        # To the kernel that fills the cells, ids are bytes that need no translation.
        as_given = Alphabet(np.arange(base_size, dtype=np.int32))
        weights = np.ones(len(words.bounds) - 1, np.int64)
        counts = WordCounts(words.ids, words.bounds, weights)  # type: ignore[arg-type]
        index, _ = index_words(counts, as_given, base_size, len(words.ids), wanted)
        languages = words.languages
        group_sizes = np.diff(words.group_ends, prepend=0)
        language_sizes = np.bincount(words.group_languages, group_sizes, 2 * languages)
        above_every_count = max(len(words.ids), min(rule.min_frequency, 2**31)) + 1
        self._min_frequency = rule.min_frequency
        self._heaps: list[list[list[int]]] = [[] for _ in range(languages)]
        self._use(
            _ScoreState(
                pair_index=index,
                group_ends=words.group_ends + base_size,
                group_languages=words.group_languages,
                groups=len(group_sizes),
                languages=languages,
                damping_thousandths=round(1000 * rule.damping),
                floor=np.array([above_every_count], np.int64),
                rows=np.empty(_ROW * _PAIRS_PER_CALL * languages, np.int64),
                lengths=language_sizes[languages:].astype(int),
            )
        )

    def _use(self, state: _ScoreState) -> None:
        self.state = state
        self._score = score_pairs.bind(state)
        self._merge = merge_and_count.bind(state)

    def best_first(self, language: int) -> Iterator[tuple[int, Pair]]:
        """Take the language's pairs from its heap, and give each one's number and ids."""
        heap = self._heaps[language]
        floor = self.state.floor
        pairs = self.state.pair_index.pairs
        while heap or floor[0] > self._min_frequency:
            # A pair below the floor could beat the best one above it.
            if floor[0] > self._min_frequency and (
                not heap or -heap[0][_MINUS_SCORE] < floor[0] * UNIT
            ):
                floor[0] = max(floor[0] // 3, self._min_frequency)
                for stale in self._heaps:
                    stale.clear()
                self._offer(1)
                continue
            best = heapq.heappop(heap)
            pair = best[_PAIR]
            if best[_FREQUENCY] == pairs.frequency[pair]:
                yield pair, (int(pairs.left[pair]), int(pairs.right[pair]))
                continue
            for row in self._rows(pair, pair + 1):
                if row[_LANGUAGE] == language:
                    heapq.heappush(heap, row)

    def merge(self, pair: int, token: int) -> None:
        """Replace a pair by a new token in every language, and offer the pairs that this makes."""
        index = self.state.pair_index
        first_new = int(index.used[PAIRS])
        needed = first_new + 2 * token + 4
        if needed > len(index.pairs.left):
            self._use(self.state._replace(pair_index=with_pair_capacity(index, 2 * needed)))
        self._merge(pair, token)
        self._offer(first_new)

    def _offer(self, first: int) -> None:
        stop = int(self.state.pair_index.used[PAIRS])
        for start in range(first, stop, _PAIRS_PER_CALL):
            for row in self._rows(start, min(start + _PAIRS_PER_CALL, stop)):
                heapq.heappush(self._heaps[row[_LANGUAGE]], row)

    def _rows(self, first: int, stop: int) -> list[list[int]]:
        filled = self._score(first, stop)
        rows: list[list[int]] = self.state.rows[:filled].reshape(-1, _ROW).tolist()
        return rows


@Kernel
def score_pairs(state: _ScoreState, first: int, stop: int) -> int:
    """Write a row for each language in which a pair reaches the floor. Return where they end."""
    pairs = state.pair_index.pairs
    places = state.pair_index.places
    rows = state.rows
    filled = 0
    for pair in range(first, stop):
        if pairs.frequency[pair] < state.floor[0] or pairs.right[pair] == END:
            continue
        _drop_stale_places(state.pair_index, pair)
        entry = language_start = pairs.head[pair]
        score = 0
        group = _group_of(state, places[entry], 0)
        while entry < pairs.tail[pair]:
            group_start = entry
            language = state.group_languages[group]
            while entry < pairs.tail[pair] and places[entry] < state.group_ends[group]:
                entry += 1
            count = entry - group_start
            score += damped(count, state.damping_thousandths / 1000) if count > 1 else UNIT
            if entry < pairs.tail[pair]:
                group = _group_of(state, places[entry], group + 1)
                if state.group_languages[group] == language:
                    continue
            if language < state.languages and entry - language_start >= state.floor[0]:
                rows[filled + _LANGUAGE] = language
                rows[filled + _MINUS_SCORE] = -score
                rows[filled + _FIRST_PLACE] = places[language_start]
                rows[filled + _PAIR] = pair
                rows[filled + _FREQUENCY] = pairs.frequency[pair]
                filled += _ROW
            score = 0
            language_start = entry
    return filled


@Kernel
def merge_and_count(state: _ScoreState, pair: int, token: int) -> int:
    """Merge a pair that was just scored, and count the tokens that the aligned text saves."""
    has_aligned = state.group_languages[state.groups - 1] >= state.languages
    if has_aligned:
        _shorten_aligned(state, pair)
    merge(state.pair_index, pair, token)
    return 0


@inlined
def _shorten_aligned(state: _ScoreState, pair: int) -> None:
    index = state.pair_index
    pairs = index.pairs
    width = index.tokens.width[pairs.left[pair]] + index.tokens.width[pairs.right[pair]]
    free = group = 0
    for entry in range(pairs.head[pair], pairs.tail[pair]):
        at = index.places[entry]
        group = _group_of(state, at, group)
        # Of two overlapping places, only the first is replaced.
        if at >= free and state.group_languages[group] >= state.languages:
            state.lengths[state.group_languages[group] - state.languages] -= 1
            free = at + width


@inlined
def _drop_stale_places(index: PairIndex, pair: int) -> None:
    head, tail = index.pairs.head[pair], index.pairs.tail[pair]
    if tail - head > index.pairs.frequency[pair]:
        kept = head
        for entry in range(head, tail):
            prefetch(index.cells, index.places[min(entry + _LOOK_AHEAD, tail - 1)])
            index.places[kept] = index.places[entry]
            kept += index.cells[index.places[entry]] == pair
        index.pairs.tail[pair] = kept


@inlined
def _group_of(state: _ScoreState, cell: int, low: int) -> int:
    """Find a cell's group by binary search. It is `low` or a later one, and most often `low`."""
    high = low if cell < state.group_ends[low] else state.groups - 1
    while low < high:
        middle = (low + high) >> 1
        if cell < state.group_ends[middle]:
            high = middle
        else:
            low = middle + 1
    return low
