"""One tokenizer over one shard."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from harness.abilities import Engine
from harness.base.arrays import Counts
from harness.corpus.document import Document, ReadLog, Shard
from harness.corpus.survey import batches
from harness.errors import HarnessError, RunError
from harness.measure.batch import Batch, Spellings, Texts
from harness.measure.bulk import BulkEncoder, Encoded, EngineDiffers
from harness.measure.conversations import ConversationLengths
from harness.measure.counts import CountEncoder
from harness.measure.loss import LossFinder, is_equivalent
from harness.measure.stored_shard import batches_of
from harness.measure.tally import Tally
from harness.measure.token_facts import TokenFacts
from harness.measure.words import count_words
from harness.protocol import BaseTokenizer, TokenCounter


class Meter(threading.local):
    """Measures shards with one tokenizer, which `load` gives when it is first needed.

    Each thread has look-up tables of its own, and calls `engine` for a faster engine.
    """

    def __init__(
        self,
        load: Callable[[], BaseTokenizer],
        engine: Callable[[], Engine | None] = lambda: None,
        allow_special: bool = False,
        sampled: bool = True,
    ) -> None:
        self._load = load
        self._allow_special = allow_special
        self.encoder: CountEncoder | BulkEncoder
        faster = engine()
        if faster is None and isinstance(self.tokenizer, TokenCounter):
            self.encoder = CountEncoder(self.tokenizer)
        else:
            self.encoder = BulkEncoder(load, faster, allow_special, sampled)

    @property
    def tokenizer(self) -> BaseTokenizer:
        return self._load()

    @cached_property
    def _facts(self) -> TokenFacts:
        return TokenFacts(self.tokenizer)

    @cached_property
    def _losses(self) -> LossFinder:
        return LossFinder(self.tokenizer)

    @cached_property
    def _special(self) -> Spellings:
        return Spellings(self.tokenizer.special_tokens)

    def encode_flat(self, texts: Sequence[str]) -> tuple[Counts, Counts]:
        """Encode into one array of all the ids, and one of how many belong to each text."""
        encoded = self.encoder.encode(Texts(texts), decode=False)
        return encoded.ids, encoded.lengths

    def count(self, shard: Shard) -> Counter[tuple[str, str]]:
        """Count tokens and characters by language, and nothing else, which is much quicker."""
        sums: Counter[tuple[str, str]] = Counter()
        for together in batches_of(shard):
            for batch in together:
                sums[batch.language, "tokens"] += len(self._encode(batch, decode=False).ids)
                sums[batch.language, "chars"] += int(batch.chars.sum())
        return sums

    def count_aligned(self, shard: Shard) -> dict[str, Tally]:
        """Tally only what a premium needs: the tokens by bucket, and whether text changed."""
        tallies: dict[str, Tally] = defaultdict(Tally)
        for together in batches_of(shard):
            for batch in together:
                _, lengths, changed = self._encode(batch, decode=True)
                tally = tallies[batch.language]
                tally.has_ids = not isinstance(self.tokenizer, TokenCounter)
                intact = len(lengths) - len(changed)
                tally.sums.update(tokens=int(lengths.sum()), documents=len(lengths), intact=intact)
                np.add.at(tally.bucket_tokens, batch.buckets, lengths)
                tally.loss.equivalent &= all(
                    is_equivalent(batch.text(at), decoded) for at, decoded in changed.items()
                )
        return dict(tallies)

    def lengths(self, shard: Shard) -> Iterator[tuple[Document, int]]:
        """Give each document with its number of tokens."""
        for documents in batches(shard.documents(ReadLog())):
            yield from zip(documents, self.count_each(documents), strict=True)

    def count_each(self, documents: Sequence[Document]) -> list[int]:
        """Count the tokens of each document in a batch."""
        lengths: list[int] = self._encode(Batch.of(documents), decode=False).lengths.tolist()
        return lengths

    def measure(self, shard: Shard, words: bool = True) -> dict[str, Tally]:
        """Tally a shard by language. Without `words`, the figures about words are left out."""
        tallies: dict[str, Tally] = defaultdict(Tally)
        conversations = ConversationLengths(tallies)
        for together in batches_of(shard):
            for batch in together:
                self._measure_batch(batch, tallies[batch.language], conversations, words)
            last = max(together, key=lambda batch: batch.places[-1])
            conversations.finish(but=last.columns["conversation"][-1])
        conversations.finish()
        return dict(tallies)

    def _measure_batch(
        self, batch: Batch, tally: Tally, conversations: ConversationLengths, words: bool
    ) -> None:
        encoded = self._encode(batch, decode=True)
        lengths = encoded.lengths
        tally.sums.update(
            chars=int(batch.chars.sum()),
            bytes=len(batch.joined) - len(lengths) + 1,
            tokens=int(lengths.sum()),
        )
        np.add.at(tally.bucket_tokens, batch.buckets, lengths)
        np.add.at(tally.bucket_chars, batch.buckets, batch.chars)
        _count_documents(batch, encoded, tally, conversations)
        _count_by_half_hour(batch.columns["time"], lengths, tally)
        if isinstance(self.tokenizer, TokenCounter):
            tally.has_ids = False
            tally.sums.update(words=batch.words.words, unspaced=batch.words.unspaced)
        else:
            self._measure_ids(batch, encoded, tally, words)

    def _measure_ids(self, batch: Batch, encoded: Encoded, tally: Tally, words: bool) -> None:
        ids, lengths, changed = encoded
        by_id = np.bincount(ids)
        seen = np.flatnonzero(by_id > 0)
        counts = by_id[seen]
        self._facts.learn(seen)
        tally.count_ids(seen, counts)
        unk_id = self.tokenizer.unk_id
        tally.sums.update(
            unk=0 if unk_id is None else int(counts[seen == unk_id].sum()),
            fragments=int(counts @ self._facts.fragment[seen]),
            word_ends=batch.word_ends,
            spanned_word_ends=int(counts @ self._facts.word_ends_spanned[seen]),
        )
        special = self._special.counted_in(batch)
        tally.special_texts.update(special)
        if words:
            # A tokenizer's offsets are those of plain text, and cannot place special tokens.
            offsets = not (special and self._allow_special)
            tally.sums.update(count_words(self._facts, batch, encoded, offsets))
        ends = np.cumsum(lengths)
        for at, decoded in changed.items():
            has_unk = unk_id is not None and unk_id in ids[ends[at] - lengths[at] : ends[at]]
            tally.loss.add(self._losses.find(batch.document(at), decoded, has_unk))

    def _encode(self, batch: Batch, decode: bool) -> Encoded:
        """Encode a batch. If that fails, halve it until the error can name the document."""
        try:
            return self.encoder.encode(batch, decode)
        except (KeyboardInterrupt, SystemExit, MemoryError, EngineDiffers):
            raise
        except BaseException as error:  # A Rust panic is no Exception.
            documents = batch.documents
            if len(documents) > 1:
                middle = len(documents) // 2
                for half in (documents[:middle], documents[middle:]):
                    self._encode(Batch.of(half), decode)
                raise
            first = documents[0]
            cause = error if isinstance(error, HarnessError) else f"{type(error).__name__}: {error}"
            raise RunError(
                f"It failed on the document at {first.path}, line {first.line}: {cause}"
            ) from error


def _count_by_half_hour(times: Sequence[str], lengths: Counts, tally: Tally) -> None:
    """Count the tokens of a document from `2026-01-31T11:42` under `2026-01-31T11:30`."""
    if not any(times):
        return
    for time, tokens in zip(times, lengths.tolist(), strict=True):
        if "T" in time:
            minutes = "00" if time[14] < "3" else "30"
            tally.tokens_by_time[time[:14] + minutes] += tokens


def _count_documents(
    batch: Batch, encoded: Encoded, tally: Tally, conversations: ConversationLengths
) -> None:
    _, lengths, changed = encoded
    columns = batch.columns
    count = len(lengths)
    if columns["section"].count(None) == columns["conversation"].count(None) == count:
        tally.sums.update(documents=count, intact=count - len(changed))
        tally.count_requests(lengths, columns["path"], columns["line"])
        return
    requests = []
    documents = intact = 0
    for at, (document, length) in enumerate(zip(batch.documents, lengths.tolist(), strict=True)):
        if document.section is not None:
            tally.section_tokens[document.path, document.start_line] += length
            if at in changed:
                tally.damaged_long_texts.add((document.path, document.start_line))
            continue
        documents += 1
        if at not in changed:
            intact += 1
        if document.conversation is None:
            requests.append((length, document.path, document.line))
        else:
            conversations.add(document, length)
    tally.sums.update(documents=documents, intact=intact)
    tally.count_listed(requests)
