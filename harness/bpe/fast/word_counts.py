"""The distinct pre-tokens of a corpus, in order of first occurrence, and how often each occurs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness.bpe.fast.arrays import (
    Bytes,
    Int32s,
    Int64s,
    grown,
    hash_of_bytes,
    same_bytes,
)
from harness.bpe.fast.chunks import MAX_BYTES, Chunk, as_utf8, capacity_for, map_chunks
from harness.bpe.fast.intrinsics import prefetch
from harness.bpe.fast.jit import Kernel, inlined
from harness.bpe.fast.splitter import splitting_of
from harness.bpe.settings import Settings
from harness.errors import InputError

_PRETOKENS_PER_CALL = 1 << 18
_LOOK_AHEAD = 12


class WordCounts(NamedTuple):
    """Word i is utf8[bounds[i]:bounds[i + 1]], and occurs weights[i] times."""

    utf8: Bytes
    bounds: Int32s
    weights: Int64s


class _CountState(NamedTuple):
    words: WordCounts
    word_count: int
    word_hashes: Int32s
    slots: Int64s
    """An open hash table. A slot is 0, or a word's hash in its high half and its index + 1."""
    slot_mask: int
    words_in_slots: int
    utf8: Bytes
    bounds: Int32s
    hashes: Int32s


def count_words(texts: Sequence[str], settings: Settings) -> WordCounts:
    """Split the texts, and count their distinct pre-tokens."""

    def split(part: Sequence[str]) -> tuple[Chunk, int]:
        documents = as_utf8(part, settings)
        chunk = Chunk(splitting_of(settings), capacity_for(documents))
        return chunk, chunk.split_documents(documents, settings)

    split([])  # Any compiling is done on this thread, where Ctrl-C stops it.
    counter = _Counter()
    for chunk, pretokens in map_chunks(split, texts):
        for start in range(0, pretokens, _PRETOKENS_PER_CALL):
            stop = min(start + _PRETOKENS_PER_CALL, pretokens)
            counter.add(chunk.utf8, chunk.bounds[start : stop + 1])
    return counter.result()


class _Counter:
    def __init__(self) -> None:
        self._words = WordCounts(
            np.empty(0, np.uint8), np.zeros(1, np.int32), np.empty(0, np.int64)
        )
        self._count = 0
        self._hashes = np.empty(0, np.int32)
        self._slots = np.zeros(0, np.int64)

    def add(self, utf8: Bytes, bounds: Int32s) -> None:
        pretokens = len(bounds) - 1
        count = self._count
        words = self._words
        used = int(words.bounds[count])
        size = used + int(bounds[-1] - bounds[0])
        if size > MAX_BYTES:
            raise InputError(
                f"The text has over {MAX_BYTES // 10**6} MB of distinct words, which is more than "
                "the local BPE can train on. Train on a sample of it."
            )
        self._words = WordCounts(
            grown(words.utf8, size + 8, used),
            grown(words.bounds, count + pretokens + 1, count + 1),
            grown(words.weights, count + pretokens, count),
        )
        self._hashes = grown(self._hashes, count + pretokens, count)
        in_slots = count
        if 2 * (count + pretokens) > len(self._slots):
            self._slots = np.zeros(4 << (count + pretokens).bit_length(), np.int64)
            in_slots = 0
        state = _CountState(
            words=self._words,
            word_count=count,
            word_hashes=self._hashes,
            slots=self._slots,
            slot_mask=len(self._slots) - 1,
            words_in_slots=in_slots,
            utf8=utf8,
            bounds=bounds,
            hashes=np.empty(pretokens + _LOOK_AHEAD, np.int32),
        )
        self._count = count_pretokens(state, pretokens)

    def result(self) -> WordCounts:
        utf8, bounds, weights = self._words
        return WordCounts(
            utf8[: bounds[self._count]], bounds[: self._count + 1], weights[: self._count]
        )


@Kernel
def count_pretokens(state: _CountState, pretokens: int, _: int) -> int:
    """Add pre-tokens to the counts, and return the new number of distinct words."""
    words = state.words
    slots = state.slots
    mask = state.slot_mask
    for word in range(state.words_in_slots, state.word_count):
        slot = state.word_hashes[word] & mask
        while slots[slot]:
            slot = (slot + 1) & mask
        slots[slot] = (state.word_hashes[word] << 32) | (word + 1)
    for pretoken in range(pretokens):
        state.hashes[pretoken] = hash_of_bytes(
            state.utf8, state.bounds[pretoken], state.bounds[pretoken + 1]
        )

    count = state.word_count
    for pretoken in range(pretokens):
        prefetch(slots, state.hashes[pretoken + _LOOK_AHEAD] & mask)
        start = state.bounds[pretoken]
        hash = state.hashes[pretoken]
        length = state.bounds[pretoken + 1] - start
        slot = hash & mask
        while slots[slot]:
            word = (slots[slot] & 0xFFFFFFFF) - 1
            if slots[slot] >> 32 == hash and _is_word(words, word, state.utf8, start, length):
                words.weights[word] += 1
                break
            slot = (slot + 1) & mask
        if not slots[slot]:
            kept_at = words.bounds[count]
            for offset in range(length):
                words.utf8[kept_at + offset] = state.utf8[start + offset]
            words.weights[count] = 1
            state.word_hashes[count] = hash
            count += 1
            words.bounds[count] = kept_at + length
            slots[slot] = hash << 32 | count
    return count


@inlined
def _is_word(words: WordCounts, word: int, utf8: Bytes, at: int, length: int) -> bool:
    kept_at = words.bounds[word]
    is_as_long = words.bounds[word + 1] - kept_at == length
    return is_as_long and same_bytes(words.utf8, kept_at, utf8, at, length)
