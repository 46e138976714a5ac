"""Counts that add up, in any order, to the same result."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from harness.measure.loss import Loss

BUCKETS = 1024
LONGEST_KEPT = 100

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class DocumentLength:
    tokens: int
    path: str
    line: int


@dataclass
class Tally:
    sums: Counter[str] = field(default_factory=Counter)
    """documents, intact, chars, bytes, tokens, unk, fragments, words, whole_words, unspaced..."""
    lengths: Counter[int] = field(default_factory=Counter)
    longest: list[DocumentLength] = field(default_factory=list)
    ids: Counts = field(default_factory=lambda: np.zeros(0, np.int64))
    id_counts: Counts = field(default_factory=lambda: np.zeros(0, np.int64))
    bucket_tokens: Counts = field(default_factory=lambda: np.zeros(BUCKETS, np.int64))
    bucket_chars: Counts = field(default_factory=lambda: np.zeros(BUCKETS, np.int64))
    """Sums by group hash, which the bootstrap resamples."""
    loss: Loss = field(default_factory=Loss)
    piece_tokens: Counter[tuple[str, int]] = field(default_factory=Counter)
    damaged_wholes: set[tuple[str, int]] = field(default_factory=set)
    """Large texts, whose pieces count as one document once all have come."""

    def add(self, other: "Tally") -> None:
        self.sums.update(other.sums)
        self.lengths.update(other.lengths)
        self.keep_longest(other.longest)
        self.count_ids(other.ids, other.id_counts)
        self.bucket_tokens += other.bucket_tokens
        self.bucket_chars += other.bucket_chars
        self.loss.add(other.loss)
        self.piece_tokens.update(other.piece_tokens)
        self.damaged_wholes |= other.damaged_wholes

    def keep_longest(self, candidates: Iterable[DocumentLength]) -> None:
        ranked = sorted([*self.longest, *candidates], key=lambda d: (-d.tokens, d.path, d.line))
        self.longest = ranked[:LONGEST_KEPT]

    def count_ids(self, ids: Counts, counts: Counts) -> None:
        dense = np.zeros(max(self.ids.max(initial=0), ids.max(initial=0)) + 1, np.int64)
        dense[self.ids] = self.id_counts
        dense[ids] += counts
        self.ids = np.flatnonzero(dense)
        self.id_counts = dense[self.ids]

    def join_pieces(self) -> None:
        """Call once, after the last shard."""
        self.sums["documents"] += len(self.piece_tokens)
        self.sums["intact"] += len(self.piece_tokens) - len(self.damaged_wholes)
        self.lengths.update(self.piece_tokens.values())
        self.keep_longest(DocumentLength(n, *whole) for whole, n in self.piece_tokens.items())
        self.piece_tokens, self.damaged_wholes = Counter(), set()


def total_of(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.add(tally)
    return total
