"""Conversations that a Python caller holds in memory, read as the records of a file are."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.corpus.document import Document, ReadLog
from harness.corpus.formats.fields import choose_fields
from harness.corpus.formats.records import DocumentMaker, TextField
from harness.corpus.gather import Gathered
from harness.corpus.io import limits
from harness.corpus.io.find import Found, FoundFile
from harness.corpus.io.read_options import ReadOptions
from harness.corpus.io.reading import Reading
from harness.corpus.memory import IN_MEMORY
from harness.errors import InputError

_NAME = "conversations"


def held_chats(given: Any) -> list[str]:
    """Check an iterable of conversations, and keep each as the JSON of a record."""
    if isinstance(given, _Held):
        return given
    is_one = isinstance(given, str | bytes | Mapping) or hasattr(given, "columns")
    if is_one or not isinstance(given, Iterable):
        raise InputError(
            f"{_NAME} must be an iterable of conversations, not one {type(given).__name__}. "
            "Pass [conversation], or one column of a table."
        )
    records = _Held()
    for position, chat in enumerate(given):
        record = chat if isinstance(chat, Mapping) else {"messages": chat}
        if "role" in record:
            raise InputError(f"{_NAME} holds single messages. Pass a list of lists: [messages].")
        if isinstance(chat, str):
            record = {"messages": [chat]}
        try:
            records.append(json.dumps(record, ensure_ascii=False, default=_plain))
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{_NAME}, at position {position}: {error}.") from None
    return records


class _Held(list[str]):
    """Records that have been checked already."""


def _plain(value: Any) -> Any:
    """Tables hold lists as arrays, and the providers' clients return messages as models."""
    for method in ("tolist", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"a {type(value).__name__} is no part of a conversation")


def _reading(options: ReadOptions, log: ReadLog) -> Reading:
    reading = Reading(FoundFile("", _NAME, 0, None), options, log)
    reading.counts_in = "position"
    return reading


@dataclass(frozen=True)
class ChatShard:
    """Some of the conversations. A document's line is its position, counted from 0."""

    first: int
    records: Sequence[str]
    fields: Sequence[TextField]
    options: ReadOptions

    @property
    def size(self) -> int:
        return sum(map(len, self.records))

    def documents(self, log: ReadLog) -> Iterator[Document]:
        maker = DocumentMaker(_reading(self.options, log), self.fields)
        for position, record in enumerate(self.records, self.first):
            yield from maker.documents(json.loads(record), position)


def gather_chats(records: Sequence[str], options: ReadOptions) -> Gathered:
    """Cut the records of `held_chats` into shards."""
    if not records:
        raise InputError(f"{_NAME} is empty. Give at least one.")
    log, sample = ReadLog(), [*map(json.loads, records[: limits.SAMPLE_RECORDS])]
    fields = choose_fields(_reading(options, log), sample, options.field)
    step = max(limits.SHARD_BYTES * len(records) // sum(map(len, records)), 1)
    starts = range(0, len(records), step)
    shards = [ChatShard(at, records[at : at + step], fields, options) for at in starts]
    return Gathered([IN_MEMORY], [], shards, Found((), ()), log.notes())
