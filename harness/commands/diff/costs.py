"""The documents and words of a corpus whose cost changed most. Memory stays flat."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import regex

from harness.base.arrays import Counts
from harness.commands.diff.result import Change
from harness.corpus.document import Document, ReadLog, Shard
from harness.corpus.survey import batches
from harness.measure.bulk import BulkEncoder
from harness.measure.pieces import pieces_of
from harness.measure.spot_check import spot_check
from harness.protocol import BaseTokenizer
from harness.workers.handle import Handle

LISTED = 10
_CANDIDATES = 300
# A word keeps the space before it, as it does in most vocabularies.
_WORD = regex.compile(r" ?[\p{L}\p{M}\p{N}]{1,24}")
_STRETCH = regex.compile(r"(?s).{1,30}\S{0,10}")
_SEARCHED_CHARACTERS = 20_000


@dataclass
class Findings:
    """What some shards showed. Each shard proposes words, which a second pass counts exactly."""

    sums: Counter[str] = field(default_factory=Counter)
    documents: list[Change] = field(default_factory=list)
    words: list[Change] = field(default_factory=list)
    checks_a: Counter[str] = field(default_factory=Counter)
    checks_b: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Findings") -> None:
        """Take in another's findings, and keep only the largest changes."""
        self.sums += other.sums
        self.checks_a += other.checks_a
        self.checks_b += other.checks_b
        self.documents = largest([*self.documents, *other.documents], LISTED)
        words = {word.text: word for word in self.words}
        for word in other.words:
            earlier = words[word.text].count if word.text in words else 0
            words[word.text] = replace(word, count=word.count + earlier)
        self.words = largest(words.values(), 10 * _CANDIDATES)


def largest(changes: Iterable[Change], most: int) -> list[Change]:
    """Pick the changes that move the total most, in either direction."""
    changed = [change for change in changes if change.weight]
    changed.sort(key=lambda change: -change.weight)
    return changed[:most]


def _lengths(tokenizer: BaseTokenizer, texts: Sequence[str]) -> Counts:
    return np.array([len(ids) for ids in tokenizer.encode_batch(texts)], np.int64)


def _most_changed(weights: Counts, most: int) -> list[int]:
    return list(np.argsort(-np.abs(weights), kind="stable")[:most].tolist())


def find_changes(first: Handle, second: Handle, shard: Shard) -> Findings:
    """Encode a shard's documents and words with both tokenizers."""
    a = first.open(beside=second)
    b = second.open(beside=first)
    found = Findings()
    for batch in batches(shard.documents(ReadLog())):
        texts = [document.text for document in batch]
        in_a, in_b = _lengths(a, texts), _lengths(b, texts)
        sums = Counter(
            tokens_a=int(in_a.sum()),
            tokens_b=int(in_b.sum()),
            cheaper=int((in_b < in_a).sum()),
            more_expensive=int((in_b > in_a).sum()),
        )
        documents = [
            _document_change(batch[at], int(in_a[at]), int(in_b[at]))
            for at in _most_changed(in_b - in_a, LISTED)
        ]
        words = _proposed_words(a, b, texts)
        checks_of_a = spot_check(BulkEncoder(lambda: a), batch)
        checks_of_b = spot_check(BulkEncoder(lambda: b), batch)
        found.add(Findings(sums, documents, words, checks_of_a, checks_of_b))
    return found


def _proposed_words(a: BaseTokenizer, b: BaseTokenizer, texts: Sequence[str]) -> list[Change]:
    counts = _words_in(texts)
    if not counts:
        return []
    words = list(counts)
    times = list(counts.values())
    in_a, in_b = _lengths(a, words), _lengths(b, words)
    return [
        Change(words[at], None, times[at], int(in_a[at]), int(in_b[at]))
        for at in _most_changed((in_b - in_a) * times, _CANDIDATES)
    ]


def _document_change(document: Document, in_a: int, in_b: int) -> Change:
    place = f"{document.path}, line {document.line}"
    return Change(document.text[:_SEARCHED_CHARACTERS], place, 1, in_a, in_b)


def _words_in(texts: Sequence[str]) -> Counter[str]:
    return Counter(_WORD.findall("\n".join(texts)))


def count_proposed(words: frozenset[str], shard: Shard) -> Counter[str]:
    """Count how often each of `words` occurs in a shard."""
    counts: Counter[str] = Counter()
    for batch in batches(shard.documents(ReadLog())):
        found = _words_in([document.text for document in batch])
        counts.update({word: found[word] for word in words})
    return counts


def with_pieces(change: Change, a: BaseTokenizer, b: BaseTokenizer) -> Change:
    """Add each tokenizer's tokens for a word, or for the part of a document that changed most."""
    stretches = _STRETCH.findall(change.text)
    (at,) = _most_changed(_lengths(b, stretches) - _lengths(a, stretches), 1)
    text = stretches[at]
    return replace(change, text=text, pieces_a=pieces_of(a, text), pieces_b=pieces_of(b, text))
