"""Whitespace words, and how many of them a tokenizer keeps whole where they stand."""

import unicodedata
from collections import Counter
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.abilities import HasOffsets, StreamsOffsets
from harness.base.arrays import Counts
from harness.measure.batch import Texts
from harness.measure.bulk import Encoded
from harness.measure.token_facts import TokenFacts
from harness.measure.word_spans import Flags, WordSpans


def count_words(facts: TokenFacts, texts: Texts, encoded: Encoded, offsets: bool) -> Counter[str]:
    """Count words and whole words. With `offsets`, text that was changed is placed by them."""
    ids, lengths, changed = encoded
    sums = Counter(words=texts.words.words, unspaced=texts.words.unspaced)
    begun = _running_total(facts.characters_begun.take(ids))
    # Where the tokens spell the text, their own lengths place them, with no second encoding.
    spelled = np.diff(begun[np.cumsum(lengths)], prepend=0)
    # Offsets end at the first character of those that NFC joins, which would split whole words.
    composed = {
        at: back
        for at, back in changed.items()
        if len(back) == spelled[at] and back == unicodedata.normalize("NFC", texts.text(at))
    }
    if composed:
        texts = Texts([composed.get(at, text) for at, text in enumerate(texts.strings)])
    words = texts.words
    exact = spelled == texts.chars
    exact[list(changed.keys() - composed.keys())] = False
    if exact.all():
        whole = _whole_by_spelling(facts, words, ids, lengths, begun)
        sums.update(whole_words=whole, placed_words=words.placed)
        return sums
    if exact.any():
        placed = words.only(exact, texts.chars)
        own = ids[np.repeat(exact, lengths)]
        begun = _running_total(facts.characters_begun.take(own))
        whole = _whole_by_spelling(facts, placed, own, lengths[exact], begun)
        sums.update(whole_words=whole, placed_words=placed.placed)
    if offsets and isinstance(facts.tokenizer, HasOffsets):
        spans = _spans_by_offsets(facts.tokenizer, texts, lengths, ~exact)
        placed = words.only(~exact, texts.chars)
        whole = _whole_by_offsets(facts, placed, ids[np.repeat(~exact, lengths)], spans)
        sums.update(whole_words=whole, placed_words=placed.placed)
    return sums


def _spans_by_offsets(
    tokenizer: HasOffsets, texts: Texts, lengths: Counts, chosen: Flags
) -> Counts:
    """Give each token's start and end in the `chosen` texts, as if newlines joined them."""
    find = tokenizer.each_offset if isinstance(tokenizer, StreamsOffsets) else tokenizer.offsets
    pairs = chain.from_iterable(map(find, compress(texts.strings, chosen)))
    spans = np.fromiter(chain.from_iterable(pairs), np.int64).reshape(-1, 2)
    text_starts = _running_total(texts.chars[chosen] + 1)[:-1]
    spans += np.repeat(text_starts, lengths[chosen])[:, None]
    return spans


def _running_total(amounts: NDArray[Any]) -> Counts:
    total = np.zeros(len(amounts) + 1, np.int64)
    np.cumsum(amounts, out=total[1:])
    return total


def _whole_by_spelling(
    facts: TokenFacts, words: WordSpans, ids: Counts, lengths: Counts, begun: Counts
) -> int:
    starts = np.repeat(np.arange(len(lengths)), lengths)
    starts += begun[:-1]
    # A token that continues a character is marked in the second row, at that character.
    starts += facts.continues.take(ids) * np.int64(words.size)
    boundaries = np.zeros((2, words.size + 1), np.bool_)
    boundaries.ravel()[starts] = True
    return words.count_whole(split_before=boundaries[0], split_inside=boundaries[1])


def _whole_by_offsets(facts: TokenFacts, words: WordSpans, ids: Counts, spans: Counts) -> int:
    visible = facts.blank[ids] == 0
    ids = ids[visible]
    starts, ends = spans[visible].T
    if not len(ids):
        return 0
    word_starts, word_ends = words.bounds()
    first = np.searchsorted(np.maximum.accumulate(ends), word_starts, "right")
    first = first.clip(max=len(ids) - 1)
    next_start = np.append(starts[1:], np.iinfo(np.int64).max)
    covers = (starts[first] <= word_starts) & (ends[first] >= word_ends)
    valid = (facts.fragment[ids[first]] == 0) & (ids[first] != facts.tokenizer.unk_id)
    return int(np.count_nonzero(covers & valid & (next_start[first] >= word_ends)))
