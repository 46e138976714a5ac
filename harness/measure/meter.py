"""One tokenizer over one shard."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

import numpy as np

from harness.corpus.document import Document, ReadLog, Shard
from harness.corpus.survey import batches, group_keys
from harness.errors import HarnessError, RunError
from harness.measure.loss import LossFinder
from harness.measure.tally import BUCKETS, LONGEST_KEPT, Counts, DocumentLength, Tally
from harness.measure.token_facts import TokenFacts
from harness.measure.words import count_words
from harness.protocol import Tokenizer

T = TypeVar("T")


class Meter(threading.local):
    """Each thread has look-up tables of its own, as a cluster's worker may run several."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self._facts = TokenFacts(tokenizer)
        self._losses = LossFinder(tokenizer)

    def count(self, shard: Shard) -> Counter[tuple[str, str]]:
        """Tokens and characters by language, and nothing else: much quicker than `measure`."""
        sums: Counter[tuple[str, str]] = Counter()
        for language, batch in _batches_by_language(shard):
            encoded = _naming_the_document(self.tokenizer.encode_batch, batch)
            sums[language, "tokens"] += sum(map(len, encoded))
            sums[language, "chars"] += sum(len(document.text) for document in batch)
        return sums

    def measure(self, shard: Shard, words: bool = True) -> dict[str, Tally]:
        tallies: dict[str, Tally] = defaultdict(Tally)
        for language, batch in _batches_by_language(shard):
            self._measure_batch(batch, tallies[language], words)
        return dict(tallies)

    def _roundtrip(self, texts: list[str]) -> tuple[list[list[int]], list[str]]:
        encoded = self.tokenizer.encode_batch(texts)
        return encoded, [self.tokenizer.decode(ids) for ids in encoded]

    def _measure_batch(self, batch: list[Document], tally: Tally, words: bool) -> None:
        texts = [document.text for document in batch]
        encoded, decoded = _naming_the_document(self._roundtrip, batch)
        lengths = np.fromiter(map(len, encoded), np.int64, len(batch))
        chars = np.fromiter(map(len, texts), np.int64, len(batch))
        ids = np.fromiter(chain.from_iterable(encoded), np.int64, lengths.sum())
        intact = np.array([text == back for text, back in zip(texts, decoded, strict=True)])

        dense = np.bincount(ids)
        seen = np.flatnonzero(dense)
        self._facts.learn(seen)
        tally.count_ids(seen, dense[seen])
        unk_id = self.tokenizer.unk_id
        tally.sums.update(
            chars=int(chars.sum()),
            bytes=len("".join(texts).encode()),
            tokens=len(ids),
            unk=int(dense[unk_id]) if unk_id is not None and unk_id < len(dense) else 0,
            fragments=int(dense[seen] @ self._facts.fragment[seen]),
        )
        if words:
            tally.sums.update(count_words(self._facts, texts, ids, lengths, intact))
        buckets = (group_keys(batch) % np.uint64(BUCKETS)).astype(np.intp)
        np.add.at(tally.bucket_tokens, buckets, lengths)
        np.add.at(tally.bucket_chars, buckets, chars)
        for at in np.flatnonzero(~intact).tolist():
            tally.loss.add(self._losses.find(batch[at], decoded[at], unk_id in encoded[at]))
        _count_documents(batch, lengths, intact.tolist(), tally)


def _count_documents(
    batch: list[Document], lengths: Counts, intact: list[bool], tally: Tally
) -> None:
    wholes = []
    for document, length, came_back in zip(batch, lengths.tolist(), intact, strict=True):
        if document.piece is None:
            wholes.append((length, document.path, document.line, came_back))
        else:
            tally.piece_tokens[document.path, document.whole] += length
            if not came_back:
                tally.damaged_wholes.add((document.path, document.whole))
    tally.sums.update(documents=len(wholes), intact=sum(whole[3] for whole in wholes))
    tally.lengths.update(whole[0] for whole in wholes)
    shortest_kept = tally.longest[-1].tokens if len(tally.longest) == LONGEST_KEPT else 0
    tally.keep_longest(DocumentLength(*whole[:3]) for whole in wholes if whole[0] >= shortest_kept)


def _batches_by_language(shard: Shard) -> Iterator[tuple[str, list[Document]]]:
    for batch in batches(shard.documents(ReadLog())):
        by_language = defaultdict(list)
        for document in batch:
            by_language[document.language].append(document)
        yield from by_language.items()


def _naming_the_document(work: Callable[[list[str]], T], batch: list[Document]) -> T:
    try:
        return work([document.text for document in batch])
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A Rust panic is no Exception.
        if len(batch) > 1:
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                _naming_the_document(work, half)
            raise
        cause = error if isinstance(error, HarnessError) else f"{type(error).__name__}: {error}"
        raise RunError(
            f"It failed on the document at {batch[0].path}, line {batch[0].line}: {cause}"
        ) from error
