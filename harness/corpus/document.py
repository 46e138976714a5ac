"""Documents, and the shards that yield them. Every corpus is made of these."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, Protocol

from harness.corpus.passages import PASSAGE_CHARACTERS, SAMPLE_CHARACTERS, Passage, Sampler

EXAMPLES_KEPT = 5
# How the reason starts when no text was missed. Any other reason counts as a failure to read.
_HOLDS_NO_TEXT = ("binary", "empty", "no text", "an archive", "not a regular file")
_IS_READ_ELSEWHERE = ("a repeat of", "a looping link")
_IS_NOT_WANTED = (
    "hidden",
    "git ignores it",
    "it matches --exclude",
    "a document or zip, which --skip-documents",
    "part of",
    "a JSON schema",
)


class Document(NamedTuple):
    """One text to measure, with its language and the place that it came from."""

    text: str
    language: str
    path: str = ""
    """The file as the user named it, or the corpus's name."""
    line: int = 1
    """The line of that file on which the text, or its record, starts."""
    group: str | None = None
    """Shared by documents that stay together in a split. It depends on content alone."""
    guessed: bool = False
    """Whether `language` was guessed from the script."""
    spans_lines: bool = False
    """Whether each newline in `text` is a new line of the file (not so in JSON)."""
    section: int | None = None
    """A text too large to hold comes in sections, which this number puts in order.

    All sections of one text share `path`, `start_line` and `language`, and count as one document.
    """
    start_line: int = 0
    """For a section: the line on which the whole text starts."""
    role: str | None = None
    """For a chat message: who wrote it, such as "user", if the file says."""
    conversation: tuple[str, int, int] | None = None
    """For a chat message: a key that only the messages of its conversation share.

    They follow one another, in one shard. Unlike `group`, the key tells two equal chats apart.
    """
    time: str = ""
    """For a chat message: when its record says that it was sent, in ISO 8601."""


@dataclass(frozen=True, order=True)
class Skipped:
    """A file that was not read, and why."""

    path: str
    reason: str

    @property
    def is_failure(self) -> bool:
        """Whether it may hold text that should have been counted. No check passes over that."""
        return not self.reason.startswith(_HOLDS_NO_TEXT + _IS_READ_ELSEWHERE + _IS_NOT_WANTED)


@dataclass
class ReadLog:
    """What happened to the text on its way in. Logs add up in any order, and stay small."""

    counts: dict[str, int] = field(default_factory=dict)
    places: dict[str, list[str]] = field(default_factory=dict)
    bad_records: int = 0
    skipped: set[Skipped] = field(default_factory=set)
    """The files that were given up part-way. What was read of them must not be counted."""
    sampler: Sampler = field(default_factory=Sampler, compare=False)
    passages: list[Passage] = field(default_factory=list)
    """What the sampler took."""

    def note(self, message: str, place: str, count: int = 1) -> None:
        """Record `message`, which is the same for every place that it applies to."""
        self._record(message, [place], count)

    def add(self, other: "ReadLog") -> None:
        """Take in everything that another log holds."""
        self.bad_records += other.bad_records
        self.skipped |= other.skipped
        self.passages += other.passages
        for message, count in other.counts.items():
            self._record(message, other.places[message], count)

    def _record(self, message: str, places: Sequence[str], count: int) -> None:
        self.counts[message] = self.counts.get(message, 0) + count
        all_places = {*self.places.get(message, ()), *places}
        self.places[message] = sorted(all_places)[:EXAMPLES_KEPT]

    def notes(self) -> list[str]:
        """Return one sentence for each message, with a few of the places that it applies to."""
        lines = []
        for message, count in sorted(self.counts.items()):
            places = self.places[message]
            in_all = f"; {count:,} in all" if count > len(places) else ""
            lines.append(f"{message} ({', '.join(places)}{in_all})")
        return lines


class Shard(Protocol):
    """A part of a corpus that any process can read for itself, any number of times."""

    @property
    def size(self) -> int:
        """Roughly how many bytes of text it holds."""

    def documents(self, log: ReadLog) -> Iterator[Document]:
        """Yield the shard's documents in order, and write what happened to them in `log`."""


@dataclass(frozen=True)
class MemoryShard:
    """A shard that carries its content with it, inside the function that reads it."""

    size: int
    read: Callable[[ReadLog], Iterator[Document]]

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "MemoryShard":
        """Make a shard of documents that are ready."""
        size = 2 * sum(len(document.text) for document in documents)
        return cls(size, partial(_as_they_are, documents))

    def documents(self, log: ReadLog) -> Iterator[Document]:
        """Yield the documents."""
        return self.read(log)


def _as_they_are(documents: Sequence[Document], log: ReadLog) -> Iterator[Document]:
    return iter(documents)


@dataclass(frozen=True)
class NormalizedShard:
    """Another shard's documents, brought to a Unicode normal form such as "nfc"."""

    shard: Shard
    form: str

    @property
    def size(self) -> int:
        """Roughly how many bytes of text it holds."""
        return self.shard.size

    def documents(self, log: ReadLog) -> Iterator[Document]:
        """Yield the other shard's documents, normalised."""
        form: Any = self.form.upper()
        for document in self.shard.documents(log):
            yield document._replace(text=unicodedata.normalize(form, document.text))


def normalizing(shard: Shard, form: str | None) -> Shard:
    """Apply `--normalize` to a shard that no file reader has applied it to."""
    return NormalizedShard(shard, form) if form else shard


@dataclass(frozen=True)
class SampledShard:
    """Another shard, whose readers leave passages of its text in the log."""

    shard: Shard
    start: int
    width: int
    stride: int

    @property
    def size(self) -> int:
        """Roughly how many bytes of text it holds."""
        return self.shard.size

    def documents(self, log: ReadLog) -> Iterator[Document]:
        """Yield the other shard's documents."""
        log.sampler = Sampler(self.start, self.width, self.stride)
        return self.shard.documents(log)


def sampling(shards: Sequence[Shard]) -> list[Shard]:
    """Spread a sample evenly over the shards. A small corpus is taken whole."""
    sizes = [shard.size for shard in shards]
    if sum(sizes) <= SAMPLE_CHARACTERS:
        return [SampledShard(shard, 0, SAMPLE_CHARACTERS, SAMPLE_CHARACTERS) for shard in shards]
    stride = sum(sizes) * PASSAGE_CHARACTERS // SAMPLE_CHARACTERS
    starts = (-before % stride for before in accumulate(sizes, initial=0))
    return [SampledShard(shard, next(starts), PASSAGE_CHARACTERS, stride) for shard in shards]
