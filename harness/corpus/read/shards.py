"""Descriptors that any process can turn into documents."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from harness.corpus.document import Document, ReadLog
from harness.corpus.read import limits
from harness.corpus.read.context import Reading
from harness.corpus.read.find import FoundFile
from harness.corpus.read.options import ReadOptions
from harness.corpus.read.stream import WHOLE, Span

# Opening a file takes about as long as measuring this much text, and this keeps shards small.
_LEAST_WEIGHT = 2048


class Reader(Protocol):
    """All that was learnt about a file while planning."""

    def documents(self, reading: Reading) -> Iterator[Document]: ...


@dataclass(frozen=True)
class Part:
    file: FoundFile
    reader: Reader
    size: int
    span: Span = WHOLE


@dataclass(frozen=True)
class FileShard:
    parts: tuple[Part, ...]
    options: ReadOptions

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def documents(self, log: ReadLog) -> Iterator[Document]:
        for part in self.parts:
            yield from part.reader.documents(Reading(part.file, self.options, log, part.span))


def batched(parts: Iterable[Part], options: ReadOptions) -> Iterator[FileShard]:
    """Neighbouring parts together, up to a shard's size."""
    batch: list[Part] = []
    weight = 0
    for part in parts:
        if batch and weight + part.size > limits.SHARD_BYTES:
            yield FileShard(tuple(batch), options)
            batch, weight = [], 0
        batch.append(part)
        weight += max(part.size, _LEAST_WEIGHT)
    if batch:
        yield FileShard(tuple(batch), options)
