"""A shard that was read once and kept in a scratch file, ready for every tokenizer to measure."""

import json
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from harness.base.hashing import Keys
from harness.corpus.document import Document, ReadLog, Shard
from harness.corpus.survey import Survey, batches, survey_shard
from harness.measure.batch import Batch, batches_by_language, buckets_of
from harness.measure.word_spans import WordSpans

_ARRAYS = ("chars", "buckets", "places")


@dataclass(frozen=True)
class StoredShard:
    """Documents in a file that `survey_and_store` wrote. Reading them logs nothing."""

    path: Path
    size: int

    def documents(self, log: ReadLog) -> Iterator[Document]:
        """Yield the documents in their first order."""
        for together in self.batches():
            documents = [document for batch in together for document in batch.documents]
            order = np.argsort(np.concatenate([batch.places for batch in together]))
            yield from map(documents.__getitem__, order.tolist())

    def batches(self) -> Iterator[list[Batch]]:
        """Yield the batches that were written together."""
        with self.path.open("rb") as stream:
            while line := stream.readline():
                yield [_read(stream, **header) for header in json.loads(line)]


def batches_of(shard: Shard) -> Iterator[list[Batch]]:
    """Yield a shard's documents some thousands at a time, in one batch for each language."""
    if isinstance(shard, StoredShard):
        return shard.batches()
    return map(batches_by_language, batches(shard.documents(ReadLog())))


def survey_and_store(
    keep_keys: bool, folder: Path | None, shard: Shard
) -> tuple[Survey, StoredShard | None]:
    """Survey a shard, and in the same pass store it in `folder`, if there is one with room."""
    if folder is not None:
        path = folder / f"{secrets.token_hex(8)}.shard"
        try:
            with path.open("wb") as stream:
                survey = survey_shard(shard, keep_keys, partial(_write, stream, keep_keys))
            return survey, StoredShard(path, shard.size)
        except OSError:
            path.unlink(missing_ok=True)
    return survey_shard(shard, keep_keys), None


def _write(
    stream: BinaryIO, for_split: bool, documents: Sequence[Document], group_hashes: Keys
) -> None:
    """Write one line of JSON that describes the batches, and then their text and arrays."""
    headers = []
    parts = []
    for batch in batches_by_language(documents):
        batch.buckets = buckets_of(group_hashes[batch.places])
        word_counts: list[int] = []
        inside = 0
        # A split makes new batches of each part, so it has no use for facts about characters.
        if not for_split:
            *word_counts, inside = batch.words
        own = [batch.joined, inside.to_bytes(inside.bit_length() // 8 + 1, "little")]
        own += [getattr(batch, name).astype(np.int64).tobytes() for name in _ARRAYS]
        columns = {name: _shortened(column) for name, column in batch.columns.items()}
        headers.append({"columns": columns, "words": word_counts, "sizes": list(map(len, own))})
        parts += own
    stream.writelines([json.dumps(headers).encode() + b"\n", *parts])


def _shortened(column: Sequence[Any]) -> Sequence[Any]:
    """Most columns hold one value throughout, which is then stored only once."""
    return column[:1] if column.count(column[0]) == len(column) else column


def _read(stream: BinaryIO, columns: dict[str, Any], words: list[int], sizes: list[int]) -> Batch:
    joined, inside, *stored = map(stream.read, sizes)
    arrays = {
        name: np.frombuffer(content, np.int64)
        for name, content in zip(_ARRAYS, stored, strict=True)
    }
    count = len(arrays["chars"])
    columns["conversation"] = [tuple(key) if key else key for key in columns["conversation"]]
    batch = Batch(joined, {name: cells * (count // len(cells)) for name, cells in columns.items()})
    if words:
        batch.words = WordSpans._make([*words, int.from_bytes(inside, "little")])
    for name, array in arrays.items():
        setattr(batch, name, array)
    return batch
