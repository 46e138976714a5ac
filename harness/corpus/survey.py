"""The first pass over a corpus: what is in it, and the hashes that split it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from harness.corpus.document import Document, ReadLog, Shard
from harness.hashing import Keys, keys_of, scrambled

BATCH_CHARACTERS = 400_000

KEY_TYPE = np.dtype(
    [("text", "u8"), ("group", "u8"), ("language", "u8"), ("bytes", "u4"), ("guessed", "?")]
)
DocumentKeys = NDArray[np.void]


@dataclass
class Survey:
    log: ReadLog = field(default_factory=ReadLog)
    digest: int = 0
    """A sum over documents, so it depends on neither their order nor the shards."""
    documents: Counter[str] = field(default_factory=Counter)
    """By language. The pieces of a large text count once."""
    guessed: set[str] = field(default_factory=set)
    has_chats: bool = False
    wholes: set[tuple[str, int, str]] = field(default_factory=set)
    keys: list[DocumentKeys] = field(default_factory=list)
    """One array a shard, kept only for a split."""

    def add(self, other: "Survey") -> None:
        self.log.add(other.log)
        self.digest = (self.digest + other.digest) % 2**64
        self.documents += other.documents
        self.documents -= Counter(language for *_, language in self.wholes & other.wholes)
        self.guessed |= other.guessed
        self.has_chats |= other.has_chats
        self.wholes |= other.wholes
        self.keys += other.keys


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.text) + 16
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def group_keys(documents: list[Document]) -> Keys:
    """A document without a group forms one with its exact repeats."""
    return keys_of([document.group or document.text for document in documents])


def survey_shard(shard: Shard, keep_keys: bool) -> Survey:
    survey = Survey()
    kept = [np.zeros(0, KEY_TYPE)]
    for batch in batches(shard.documents(survey.log)):
        keys = _keys(batch, keep_keys)
        mixed = scrambled(scrambled(keys["text"] ^ keys["language"], 0) + keys["group"], 1)
        survey.digest = (survey.digest + int(mixed.sum())) % 2**64
        survey.documents.update(d.language for d in batch if d.piece is None)
        survey.wholes.update((d.path, d.whole, d.language) for d in batch if d.piece is not None)
        survey.guessed.update(d.language for d in batch if d.guessed)
        # A named corpus's groups are articles, and start with its name and a slash.
        survey.has_chats |= any(d.group and "/" not in d.group for d in batch)
        if keep_keys:
            kept.append(keys)
    survey.documents.update(language for *_, language in survey.wholes)
    if keep_keys:
        survey.keys.append(np.concatenate(kept))
    return survey


def _keys(batch: list[Document], for_split: bool) -> DocumentKeys:
    keys = np.zeros(len(batch), KEY_TYPE)
    keys["text"] = keys_of([document.text for document in batch])
    keys["group"] = group_keys(batch) if any(d.group for d in batch) else keys["text"]
    languages = list({document.language for document in batch})
    language_keys = dict(zip(languages, keys_of(languages).tolist(), strict=True))
    keys["language"] = [language_keys[document.language] for document in batch]
    if for_split:
        keys["bytes"] = [len(document.text.encode()) for document in batch]
        keys["guessed"] = [document.guessed for document in batch]
    return keys
