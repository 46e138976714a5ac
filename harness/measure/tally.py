"""Counts that add up, in any order, to the same result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from harness.base.arrays import Counts
from harness.measure.loss import Loss

BUCKETS = 1024
LONGEST_KEPT = 100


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
    """How many requests have each length in tokens. A request is a conversation or a document."""
    tokens_by_length: Counter[int] = field(default_factory=Counter)
    """This tally's tokens, by the length of the request that they are in, which sets their rate."""
    tokens_by_time: Counter[str] = field(default_factory=Counter)
    """The tokens of the documents that have a time of day, by the half hour."""
    special_texts: Counter[str] = field(default_factory=Counter)
    """How often the text of each special token stands in the documents."""
    ranked: list[tuple[int, str, int]] = field(default_factory=list)
    """The longest requests in order, each as minus its tokens, its path and its line."""
    ids: Counts = field(default_factory=lambda: np.zeros(0, np.int64))
    id_counts: Counts = field(default_factory=lambda: np.zeros(0, np.int64))
    bucket_tokens: Counts = field(default_factory=lambda: np.zeros(BUCKETS, np.int64))
    bucket_chars: Counts = field(default_factory=lambda: np.zeros(BUCKETS, np.int64))
    """Sums by group hash, which the bootstrap resamples."""
    loss: Loss = field(default_factory=Loss)
    section_tokens: Counter[tuple[str, int]] = field(default_factory=Counter)
    damaged_long_texts: set[tuple[str, int]] = field(default_factory=set)
    """Large texts, whose sections count as one document once all have come."""
    has_ids: bool = True
    """False for a tokenizer that only counts."""

    @property
    def lossless(self) -> bool | None:
        """Whether every document came back as it was. Without ids, that is not known."""
        return self.sums["intact"] == self.sums["documents"] if self.has_ids else None

    @property
    def longest(self) -> list[DocumentLength]:
        """The longest requests, in order."""
        return [DocumentLength(-minus, path, line) for minus, path, line in self.ranked]

    def add(self, other: "Tally") -> None:
        self.has_ids &= other.has_ids
        self.sums.update(other.sums)
        self.lengths.update(other.lengths)
        self.tokens_by_length.update(other.tokens_by_length)
        self.tokens_by_time.update(other.tokens_by_time)
        self.special_texts.update(other.special_texts)
        self._keep_longest(other.ranked)
        self.count_ids(other.ids, other.id_counts)
        self.bucket_tokens += other.bucket_tokens
        self.bucket_chars += other.bucket_chars
        self.loss.add(other.loss)
        self.section_tokens.update(other.section_tokens)
        self.damaged_long_texts |= other.damaged_long_texts

    def count_requests(self, tokens: Counts, paths: Sequence[str], lines: Sequence[int]) -> None:
        """Count requests that lie wholly in this tally, given each one's tokens, path and line."""
        lengths, counts = np.unique(tokens, return_counts=True)
        self.lengths.update(dict(zip(lengths.tolist(), counts.tolist(), strict=True)))
        self.tokens_by_length.update(
            dict(zip(lengths.tolist(), (lengths * counts).tolist(), strict=True))
        )
        if not len(tokens):
            return
        known = np.sort(np.append(tokens, [-minus for minus, _, _ in self.ranked]))
        shortest_kept = known[-LONGEST_KEPT:][0]
        long = np.flatnonzero(tokens >= shortest_kept).tolist()
        self._keep_longest((-int(tokens[at]), paths[at], lines[at]) for at in long)

    def count_listed(self, requests: Sequence[tuple[int, str, int]]) -> None:
        """Count requests that are listed one by one, each as (tokens, path, line)."""
        if requests:
            tokens, paths, lines = zip(*requests, strict=True)
            self.count_requests(np.array(tokens, np.int64), paths, lines)

    def _keep_longest(self, candidates: Iterable[tuple[int, str, int]]) -> None:
        self.ranked = sorted([*self.ranked, *candidates])[:LONGEST_KEPT]

    def count_ids(self, ids: Counts, counts: Counts) -> None:
        if len(self.ids):
            # Both are sorted, so a stable sort only has to merge them.
            ids = np.concatenate((self.ids, ids))
            order = np.argsort(ids, kind="stable")
            ids = ids[order]
            counts = np.concatenate((self.id_counts, counts))[order]
            firsts = np.flatnonzero(np.diff(ids, prepend=-1))
            ids = ids[firsts]
            counts = np.add.reduceat(counts, firsts)
        self.ids = ids
        self.id_counts = counts

    def join_sections(self) -> None:
        """Call once, after the last shard."""
        self.sums["documents"] += len(self.section_tokens)
        self.sums["intact"] += len(self.section_tokens) - len(self.damaged_long_texts)
        self.count_listed([(tokens, *place) for place, tokens in self.section_tokens.items()])
        self.section_tokens = Counter()
        self.damaged_long_texts = set()


def by_language(results: Iterable[Mapping[str, Tally]]) -> dict[str, Tally]:
    """Add up the tallies of all of a corpus's shards, language by language."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    for result in results:
        for language, tally in result.items():
            tallies[language].add(tally)
    for tally in tallies.values():
        tally.join_sections()
    return dict(sorted(tallies.items()))


def total_of(tallies: Iterable[Tally]) -> Tally:
    """Add tallies up. Their ids are added all at once, as merging one at a time is slow."""
    total = Tally()
    parts = [Tally(), *tallies]
    for tally in parts:
        total.add(replace(tally, ids=tally.ids[:0], id_counts=tally.id_counts[:0]))
    ids = np.concatenate([tally.ids for tally in parts])
    counts = np.bincount(ids, np.concatenate([tally.id_counts for tally in parts]))
    total.ids = np.flatnonzero(counts)
    total.id_counts = counts[total.ids].astype(np.int64)
    return total


def percentile(lengths: Counter[int], percent: int) -> int:
    """By nearest rank: the smallest length that at least `percent` of documents do not exceed."""
    ordered = sorted(lengths)
    rank = (lengths.total() * percent + 99) // 100  # Rounded up.
    running_total = np.cumsum([lengths[length] for length in ordered])
    return ordered[int(np.searchsorted(running_total, rank))]


def median(lengths: Counter[int]) -> float:
    negated = Counter({-length: count for length, count in lengths.items()})
    lower_middle = percentile(lengths, 50)
    upper_middle = -percentile(negated, 50)
    return (lower_middle + upper_middle) / 2
