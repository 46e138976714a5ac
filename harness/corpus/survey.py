"""The first pass over a corpus: what is in it, and the hashes that split it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.base.hashing import Keys, keys_of, scrambled
from harness.corpus.document import Document, ReadLog, Shard

BATCH_CHARACTERS = 400_000

KEY_TYPE = np.dtype(
    [
        ("text", "u8"),
        ("group", "u8"),
        ("language", "u8"),
        ("long_text", "u8"),
        ("bytes", "u4"),
        ("guessed", "?"),
    ]
)
"""`long_text` is shared by the sections of one very long text, and is 0 for any other document."""
DocumentKeys = NDArray[np.void]


@dataclass
class Survey:
    """What the first pass found in a corpus, or in one shard of it."""

    log: ReadLog = field(default_factory=ReadLog)
    digest: int = 0
    """A sum over documents, so it depends on neither their order nor the shards."""
    documents: Counter[str] = field(default_factory=Counter)
    """By language. The sections of a large text count once."""
    chars: int = 0
    guessed: set[str] = field(default_factory=set)
    has_chats: bool = False
    long_texts: set[tuple[str, int, str]] = field(default_factory=set)
    keys: list[DocumentKeys] = field(default_factory=list)
    """One array a shard, kept only for a split."""

    def add(self, other: "Survey") -> None:
        """Take in what another shard's survey found."""
        self.log.add(other.log)
        self.digest = (self.digest + other.digest) % 2**64
        self.documents += other.documents
        self.documents -= Counter(language for *_, language in self.long_texts & other.long_texts)
        self.chars += other.chars
        self.guessed |= other.guessed
        self.has_chats |= other.has_chats
        self.long_texts |= other.long_texts
        self.keys += other.keys


def batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Yield the documents in lists of about `BATCH_CHARACTERS` characters."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.text) + 16
        if size >= BATCH_CHARACTERS:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def group_keys(documents: Sequence[Document]) -> Keys:
    """Hash each document's group. One without a group forms one with its exact repeats."""
    groups = [document.group or document.text for document in documents]
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    distinct_keys = keys_of(list(numbers))
    return distinct_keys[[numbers[group] for group in groups]]


def survey_shard(
    shard: Shard, keep_keys: bool, also: Callable[[list[Document], Keys], None] | None = None
) -> Survey:
    """Count and hash a shard's documents. With `keep_keys`, keep each one's hashes for a split."""
    survey = Survey()
    kept = [np.zeros(0, KEY_TYPE)]
    for batch in batches(shard.documents(survey.log)):
        # Lines come in millions, so they are looked at by column.
        columns = dict(zip(Document._fields, zip(*batch, strict=True), strict=True))
        keys = _keys(batch, columns, keep_keys)
        if also:
            also(batch, keys["group"])
        mixed = scrambled(scrambled(keys["text"] ^ keys["language"], 0) + keys["group"], 1)
        survey.digest = (survey.digest + int(mixed.sum())) % 2**64
        survey.documents.update(columns["language"])
        survey.chars += sum(map(len, columns["text"]))
        if columns["section"].count(None) < len(batch):
            sections = [document for document in batch if document.section is not None]
            survey.documents -= Counter(section.language for section in sections)
            survey.long_texts.update(
                (section.path, section.start_line, section.language) for section in sections
            )
        survey.guessed.update(compress(columns["language"], columns["guessed"]))
        survey.has_chats |= any(columns["conversation"])
        if keep_keys:
            kept.append(keys)
    survey.documents.update(language for *_, language in survey.long_texts)
    if keep_keys:
        survey.keys.append(np.concatenate(kept))
    return survey


def _keys(
    batch: list[Document], columns: Mapping[str, Sequence[Any]], for_split: bool
) -> DocumentKeys:
    keys = np.zeros(len(batch), KEY_TYPE)
    keys["text"] = keys_of(columns["text"])
    keys["group"] = group_keys(batch) if any(columns["group"]) else keys["text"]
    languages = list(set(columns["language"]))
    language_keys = dict(zip(languages, keys_of(languages).tolist(), strict=True))
    keys["language"] = list(map(language_keys.__getitem__, columns["language"]))
    if for_split:
        keys["bytes"] = [len(text.encode()) for text in columns["text"]]
        keys["guessed"] = columns["guessed"]
        sections = [at for at, section in enumerate(columns["section"]) if section is not None]
        places = [f"{batch[at].path}:{batch[at].start_line}" for at in sections]
        keys["long_text"][sections] = keys_of(places)
    return keys
