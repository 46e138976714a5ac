"""Whitespace words, and how many of them a tokenizer keeps whole where they stand."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from harness.characters import OTHER, SPACE, classes_of, code_points
from harness.measure.tally import Counts
from harness.measure.token_facts import TokenFacts
from harness.protocol import HasOffsets

# Thai, Lao, Tibetan, Myanmar; Khmer; kana; Han.
_UNSPACED = np.zeros(0x110000, np.bool_)
for _first, _last in (
    (0x0E00, 0x109F),
    (0x1780, 0x17FF),
    (0x3040, 0x30FF),
    (0x3400, 0x9FFF),
    (0x20000, 0x3FFFF),
):
    _UNSPACED[_first : _last + 1] = True


class Words:
    """The words of some texts, placed as if the texts were joined by newlines."""

    def __init__(self, texts: Sequence[str]) -> None:
        joined = "\n".join(texts)
        points = code_points(joined)
        classes = classes_of(points)
        self.unspaced = 0 if joined.isascii() else int(np.count_nonzero(_UNSPACED.take(points)))
        spaces = classes == SPACE
        word_starts, _ = _runs(~spaces)
        self.count = len(word_starts)
        # Punctuation at either end is no part of the word: "dog." is whole as dog + "."
        starts, ends = _runs(~spaces & (classes != OTHER))
        word_of_run = np.searchsorted(word_starts, starts, "right")
        self.starts = starts[np.diff(word_of_run, prepend=-1) > 0]
        self.ends = ends[np.diff(word_of_run, append=self.count + 1) > 0]


def _runs(inside: NDArray[np.bool_]) -> tuple[Counts, Counts]:
    edges = np.flatnonzero(np.diff(inside, prepend=False, append=False))
    return edges[::2], edges[1::2]


def count_words(
    facts: TokenFacts, texts: list[str], ids: Counts, lengths: Counts, intact: NDArray[np.bool_]
) -> Counter[str]:
    words = Words(texts)
    sums = Counter(words=words.count, unspaced=words.unspaced)
    begun = np.concatenate(([0], np.cumsum(facts.characters_begun[ids])))
    spelled = np.diff(begun[np.cumsum(lengths)], prepend=0)
    # Where the tokens spell the text, their own lengths place them, with no second encoding.
    exact = intact & (spelled == [len(text) for text in texts])
    if exact.any():
        placed = words if exact.all() else Words(list(compress(texts, exact)))
        whole = _whole_by_spelling(facts, placed, ids[np.repeat(exact, lengths)], lengths[exact])
        sums.update(whole_words=whole, placed_words=len(placed.starts))
    if not exact.all() and isinstance(facts.tokenizer, HasOffsets):
        others = list(compress(texts, ~exact))
        spans = np.array(
            [span for text in others for span in facts.tokenizer.offsets(text)], np.int64
        ).reshape(-1, 2)
        shifts = np.cumsum([0] + [len(text) + 1 for text in others[:-1]])
        spans += np.repeat(shifts, lengths[~exact])[:, None]
        placed = Words(others) if exact.any() else words
        whole = _whole_by_offsets(facts, placed, ids[np.repeat(~exact, lengths)], spans)
        sums.update(whole_words=whole, placed_words=len(placed.starts))
    return sums


def _whole_by_spelling(facts: TokenFacts, words: Words, ids: Counts, lengths: Counts) -> int:
    reach = np.cumsum(facts.characters_begun[ids]) + np.repeat(np.arange(len(lengths)), lengths)
    finished = reach - np.append(facts.continues[ids[1:]], 0)
    first_token = np.searchsorted(reach, words.starts, "right")
    return int(np.count_nonzero(finished[first_token] >= words.ends))


def _whole_by_offsets(facts: TokenFacts, words: Words, ids: Counts, spans: Counts) -> int:
    inked = facts.blank[ids] == 0
    ids, (starts, ends) = ids[inked], spans[inked].T
    if not len(ids):
        return 0
    first = np.searchsorted(np.maximum.accumulate(ends), words.starts, "right").clip(
        max=len(ids) - 1
    )
    next_start = np.append(starts[1:], np.iinfo(np.int64).max)
    covers = (starts[first] <= words.starts) & (ends[first] >= words.ends)
    sound = (facts.fragment[ids[first]] == 0) & (ids[first] != facts.tokenizer.unk_id)
    return int(np.count_nonzero(covers & sound & (next_start[first] >= words.ends)))
