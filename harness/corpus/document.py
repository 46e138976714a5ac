"""What every corpus comes down to: shards that yield documents."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

EXAMPLES_KEPT = 5


class Document(NamedTuple):
    text: str
    language: str
    path: str = ""
    """The file as the user named it, or the corpus's name."""
    line: int = 1
    """The line of that file on which the text, or its record, starts."""
    group: str | None = None
    """Shared by documents that stay together in a split. It depends on content alone."""
    guessed: bool = False
    """Whether `language` comes from the script."""
    spans_lines: bool = False
    """Whether each newline in `text` is a new line of the file (not so in JSON)."""
    piece: int | None = None
    """For a text too large to hold: a number that orders this piece within the whole.

    All pieces of one text share `path`, `whole` and `language`, and count as one document.
    """
    whole: int = 0
    """For a piece: the line on which the whole text starts."""


@dataclass(frozen=True, order=True)
class Skipped:
    path: str
    reason: str


@dataclass
class ReadLog:
    """What happened to the text on its way in. Logs add up in any order, and stay small."""

    counts: dict[str, int] = field(default_factory=dict)
    places: dict[str, list[str]] = field(default_factory=dict)
    bad_records: int = 0

    def note(self, message: str, place: str, count: int = 1) -> None:
        """Record `message`, which is the same for every place that it applies to."""
        self.counts[message] = self.counts.get(message, 0) + count
        self.places[message] = sorted({*self.places.get(message, ()), place})[:EXAMPLES_KEPT]

    def add(self, other: "ReadLog") -> None:
        self.bad_records += other.bad_records
        for message, count in other.counts.items():
            self.counts[message] = self.counts.get(message, 0) + count
            places = {*self.places.get(message, ()), *other.places[message]}
            self.places[message] = sorted(places)[:EXAMPLES_KEPT]

    def notes(self) -> list[str]:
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

    def documents(self, log: ReadLog) -> Iterator[Document]: ...
