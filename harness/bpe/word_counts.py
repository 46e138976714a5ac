"""The distinct pre-tokens of a corpus, in order of first occurrence, and how often each occurs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness.bpe.chunks import MAX_BYTES, Chunk, as_utf8, capacity_for, map_chunks
from harness.bpe.native import (
    HASH_MULTIPLIER,
    Bytes,
    Int32s,
    Int64s,
    Kernel,
    eight_bytes,
    first_bytes,
    grown,
    inlined,
    prefetch,
)
from harness.bpe.settings import Settings
from harness.errors import InputError

_PIECES_A_CALL = 1 << 18
_LOOK_AHEAD = 12


class Words(NamedTuple):
    """Word i is utf8[bounds[i]:bounds[i + 1]], and occurs weights[i] times."""

    utf8: Bytes
    bounds: Int32s
    weights: Int64s


class _Counting(NamedTuple):
    words: Words
    word_count: int
    word_hashes: Int32s
    slots: Int64s
    """An open hash table. A slot is 0, or a word's hash in its high half and its index + 1."""
    slot_mask: int
    words_in_slots: int
    utf8: Bytes
    bounds: Int32s
    hashes: Int32s


def count_words(texts: Sequence[str], settings: Settings) -> Words:
    def split(part: Sequence[str]) -> tuple[Chunk, int]:
        documents = as_utf8(part)
        chunk = Chunk(settings, capacity_for(documents))
        return chunk, chunk.split(documents)

    split([])  # Any compiling is done on this thread, where Ctrl-C stops it.
    counter = _Counter()
    for chunk, pieces in map_chunks(split, texts):
        for start in range(0, pieces, _PIECES_A_CALL):
            counter.add(chunk.utf8, chunk.bounds[start : min(start + _PIECES_A_CALL, pieces) + 1])
    return counter.result()


class _Counter:
    def __init__(self) -> None:
        self._words = Words(np.empty(0, np.uint8), np.zeros(1, np.int32), np.empty(0, np.int64))
        self._count = 0
        self._hashes = np.empty(0, np.int32)
        self._slots = np.zeros(0, np.int64)

    def add(self, utf8: Bytes, bounds: Int32s) -> None:
        pieces, count, words = len(bounds) - 1, self._count, self._words
        used = int(words.bounds[count])
        size = used + int(bounds[-1] - bounds[0])
        if size > MAX_BYTES:
            raise InputError(
                f"The text has over {MAX_BYTES // 10**6} MB of distinct words, which is more than "
                "the local BPE can train on. Train on a sample of it."
            )
        self._words = Words(
            grown(words.utf8, size + 8, used),
            grown(words.bounds, count + pieces + 1, count + 1),
            grown(words.weights, count + pieces, count),
        )
        self._hashes = grown(self._hashes, count + pieces, count)
        in_slots = count
        if 2 * (count + pieces) > len(self._slots):
            self._slots = np.zeros(4 << (count + pieces).bit_length(), np.int64)
            in_slots = 0
        table = (self._hashes, self._slots, len(self._slots) - 1, in_slots)
        hashes = np.empty(pieces + _LOOK_AHEAD, np.int32)
        self._count = count_pieces(
            _Counting(self._words, count, *table, utf8, bounds, hashes), pieces
        )

    def result(self) -> Words:
        utf8, bounds, weights = self._words
        return Words(utf8[: bounds[self._count]], bounds[: self._count + 1], weights[: self._count])


@Kernel
def count_pieces(job: _Counting, pieces: int, _: int) -> int:
    """Gives the new number of distinct words."""
    words, slots, mask = job.words, job.slots, job.slot_mask
    for word in range(job.words_in_slots, job.word_count):
        slot = job.word_hashes[word] & mask
        while slots[slot]:
            slot = (slot + 1) & mask
        slots[slot] = job.word_hashes[word] << 32 | word + 1
    for piece in range(pieces):
        job.hashes[piece] = _hash(job.utf8, job.bounds[piece], job.bounds[piece + 1])

    count = job.word_count
    for piece in range(pieces):
        prefetch(slots, job.hashes[piece + _LOOK_AHEAD] & mask)
        start, hash = job.bounds[piece], job.hashes[piece]
        length = job.bounds[piece + 1] - start
        slot = hash & mask
        while slots[slot]:
            word = (slots[slot] & 0xFFFFFFFF) - 1
            if slots[slot] >> 32 == hash and _is_word(words, word, job.utf8, start, length):
                words.weights[word] += 1
                break
            slot = (slot + 1) & mask
        if not slots[slot]:
            kept_at = words.bounds[count]
            for offset in range(length):
                words.utf8[kept_at + offset] = job.utf8[start + offset]
            words.weights[count] = 1
            job.word_hashes[count] = hash
            count += 1
            words.bounds[count] = kept_at + length
            slots[slot] = hash << 32 | count
    return count


@inlined
def _hash(utf8: Bytes, at: int, end: int) -> int:
    hash = end - at
    while end - at > 8:
        hash = (hash ^ eight_bytes(utf8, at)) * HASH_MULTIPLIER
        hash ^= hash >> 29 & 0x7FFFFFFFF
        at += 8
    hash = hash * HASH_MULTIPLIER ^ first_bytes(utf8, at, end - at)
    return hash * HASH_MULTIPLIER >> 33 & 0x7FFFFFFF


@inlined
def _is_word(words: Words, word: int, utf8: Bytes, at: int, length: int) -> bool:
    kept_at = words.bounds[word]
    if words.bounds[word + 1] - kept_at != length:
        return False
    while length > 8:
        if eight_bytes(utf8, at) != eight_bytes(words.utf8, kept_at):
            return False
        at, kept_at, length = at + 8, kept_at + 8, length - 8
    return first_bytes(utf8, at, length) == first_bytes(words.utf8, kept_at, length)
