"""Texts and conversations that a Python caller holds in memory, as a corpus."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from harness.base import limits
from harness.base.json_values import as_json_value
from harness.base.text import require_unicode
from harness.corpus.document import Document, MemoryShard, ReadLog
from harness.corpus.formats.plain_text import check_and_normalize
from harness.corpus.io.find import FileList, InputFile
from harness.corpus.io.language import stated_language
from harness.corpus.io.read_options import ReadOptions
from harness.corpus.io.reading import EMPTY_NOTE, Reading
from harness.corpus.sources import CorpusSources
from harness.errors import InputError

if TYPE_CHECKING:  # Most runs read no conversations, and their readers are slow to import.
    from harness.corpus.formats.records import TextField

IN_MEMORY = "<texts>"
"""What stands for such a corpus in a report and its settings."""
CONVERSATIONS = "conversations"
"""What stands for the file of conversations that are in memory."""
_SHARD_CHARACTERS = 1_000_000

Texts = Mapping[str | None, Sequence[str]]
"""By language, or all under None."""


def checked_texts(given: Iterable[str] | Mapping[Any, Iterable[str]]) -> Texts:
    """Check an iterable of strings, or a dict of them by language, and keep a copy."""
    if not isinstance(given, Mapping):
        return {None: checked_strings(given, name_of(None))}
    for tag in given:
        if tag is not None and not (isinstance(tag, str) and tag):
            raise InputError(f"The keys of texts must be languages, such as 'ko', not {tag!r}.")
    return {tag: checked_strings(texts, name_of(tag)) for tag, texts in given.items()}


def name_of(language: str | None) -> str:
    return "texts" if language is None else f"texts[{language!r}]"


def checked_strings(given: object, name: str = "texts") -> list[str]:
    """Check an iterable of strings, and return them as a list."""
    if isinstance(given, str):
        raise InputError(f"{name} is one string. Pass a list of documents: [text].")
    # Looping over a table gives its columns' names, which would pass for texts.
    if hasattr(given, "columns"):
        raise InputError(f'{name} is a whole table. Pass one column of it, such as df["text"].')
    if isinstance(given, bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be an iterable of strings, not {type(given).__name__}.")
    texts = list(given)
    for position, text in enumerate(texts):
        # NaN and pandas' NA are how tables mark a missing value.
        if text is None or (not isinstance(text, str) and str(text) in ("nan", "<NA>")):
            raise InputError(
                f"{name} has a missing value at position {position}, counting from 0. "
                'Drop such values or fill them, as with dropna() or fillna("").'
            )
        try:
            require_unicode(text)
        except InputError as error:
            raise InputError(f"{name}, at position {position}: {error}") from None
    return [str(text) for text in texts]


def _read_texts(
    tag: str | None, first: int, texts: Sequence[str], options: ReadOptions, log: ReadLog
) -> Iterator[Document]:
    """A document's line is its position among all the texts, counted from 0."""
    name = name_of(tag)
    if tag:
        tag = stated_language(tag) or tag
    reading = Reading(InputFile("", name, 0, tag), options, log)
    for position, text in enumerate(texts, first):
        if not text:
            reading.note_at(EMPTY_NOTE, position)
            continue
        text = check_and_normalize(reading, text, position)
        language, guessed = reading.language(text)
        yield Document(text, language, name, position, guessed=guessed)


def text_sources(texts: Texts, options: ReadOptions) -> CorpusSources:
    """Split the texts into shards. Each string is one document, with its line ends as they are."""
    shards = []
    for language, strings in texts.items():
        first = size = 0
        for end, text in enumerate(strings, 1):
            size += len(text)
            if size >= _SHARD_CHARACTERS or end == len(strings):
                read = partial(_read_texts, language, first, strings[first:end], options)
                shards.append(MemoryShard(2 * size, read))
                first = end
                size = 0
    return CorpusSources([IN_MEMORY], [], shards, FileList((), ()), [])


def checked_conversations(given: Iterable[Any]) -> list[str]:
    """Check an iterable of conversations, and keep each as the JSON of a record."""
    if isinstance(given, _CheckedRecords):
        return given
    is_one = isinstance(given, str | bytes | Mapping) or hasattr(given, "columns")
    if is_one or not isinstance(given, Iterable):
        raise InputError(
            f"{CONVERSATIONS} must be an iterable of conversations, not one "
            f"{type(given).__name__}. Pass [conversation], or one column of a table."
        )
    records = _CheckedRecords()
    for position, chat in enumerate(given):
        if hasattr(chat, "model_dump"):
            chat = chat.model_dump()
        record = chat if isinstance(chat, Mapping) else {"messages": chat}
        if "role" in record and not record.get("usage"):
            raise InputError(
                f"{CONVERSATIONS} holds single messages. Pass a list of lists: [messages]."
            )
        if isinstance(chat, str):
            record = {"messages": [chat]}
        try:
            records.append(json.dumps(record, ensure_ascii=False, default=as_json_value))
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{CONVERSATIONS}, at position {position}: {error}.") from None
    return records


class _CheckedRecords(list[str]):
    """Records that have been checked already."""


def _reading(options: ReadOptions, log: ReadLog) -> Reading:
    reading = Reading(InputFile("", CONVERSATIONS, 0, None), options, log)
    reading.counts_in = "position"
    return reading


def _read_conversations(
    first: int,
    records: Sequence[str],
    fields: "Sequence[TextField]",
    options: ReadOptions,
    log: ReadLog,
) -> Iterator[Document]:
    from harness.corpus.formats.records import DocumentMaker

    maker = DocumentMaker(_reading(options, log), fields)
    for position, record in enumerate(records, first):
        yield from maker.documents(json.loads(record), position)
    yield from maker.remaining()


def conversation_sources(records: Sequence[str], options: ReadOptions) -> CorpusSources:
    """Split the records of `checked_conversations` into shards."""
    from harness.corpus.formats.fields import choose_fields

    if not records:
        raise InputError(f"{CONVERSATIONS} is empty. Give at least one.")
    log = ReadLog()
    sample = [json.loads(record) for record in records[: limits.SAMPLE_RECORDS]]
    fields = choose_fields(_reading(options, log), sample, options.field)
    step = max(limits.SHARD_BYTES * len(records) // sum(map(len, records)), 1)
    shards = []
    for first in range(0, len(records), step):
        some = records[first : first + step]
        read = partial(_read_conversations, first, some, fields, options)
        shards.append(MemoryShard(sum(map(len, some)), read))
    return CorpusSources([IN_MEMORY], [], shards, FileList((), ()), log.notes())
