"""From one record, of any file format, to its documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.corpus.document import Document
from harness.corpus.read.chat import NOT_TEXT_NOTE, conversation_group, kind_of, message_texts
from harness.corpus.read.context import EMPTY_NOTE, BadRecordError, Reading
from harness.corpus.read.json_values import Repeated
from harness.corpus.read.language import stated_language

LANGUAGE_FIELDS = ("lang", "language")


@dataclass(frozen=True)
class Layout:
    path: tuple[str, ...]
    """The keys that lead to the text; none if the record is the text itself."""
    shape: str = "text"
    """What is there: a "text", a list of "texts", or a "chat"."""


def values_at(record: Any, path: tuple[str, ...]) -> list[tuple[Any, Any]]:
    """What `path` leads to, each with the object that holds it.

    A name applies to every item of a list, a number picks one, and "*" takes all members.
    """
    reached = [(record, record)]
    for step in path:
        reached = [pair for value, _ in reached for pair in _step(value, step, path)]
    return reached


def _step(value: Any, step: str, path: tuple[str, ...]) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        if step in value:
            return [(value[step], value)]
        if step == "*":
            return [(member, value) for member in value.values()]
        found = [member for key, member in value.items() if key.strip().lower() == step.lower()]
        if found:
            return [(found[0] if len(found) == 1 else Repeated(), value)]
    elif isinstance(value, list):
        if step == "*":
            return [(item, value) for item in value]
        if step.isdecimal() and len(step) < 10:
            if int(step) < len(value):
                return [(value[int(step)], value)]
        elif all(isinstance(item, dict) for item in value):
            return [pair for item in value for pair in _step(item, step, path)]
    elif isinstance(value, Repeated):
        return [(value, None)]
    raise BadRecordError(f"the record has no field {'.'.join(path)!r}")


def _language_in(holder: Any) -> str | None:
    if isinstance(holder, dict):
        for key in holder:
            if key.lower() in LANGUAGE_FIELDS:
                label = holder[key]
                if isinstance(label, str) and (language := stated_language(label)):
                    return language
                if isinstance(label, Repeated):
                    raise BadRecordError(f"the field {key!r} is given twice")
    return None


class Extractor:
    def __init__(self, reading: Reading, layout: Layout, spans_lines: bool = False) -> None:
        self._reading, self._layout, self._spans_lines = reading, layout, spans_lines
        self._name = reading.file.name
        is_flat = len(layout.path) == 1 and layout.shape == "text"
        self._flat_key = layout.path[0] if is_flat else None

    def documents(self, record: Any, line: int) -> Sequence[Document]:
        """All of the record's documents, or none of them if it is bad."""
        try:
            # Nearly every record is of this kind, and there may be a billion.
            if type(record) is dict and type(text := record.get(self._flat_key)) is str and text:
                return (self._document(self._reading.finished(text), _language_in(record), line),)
            return self._any_documents(record, line)
        except BadRecordError as error:
            self._reading.bad_record(line, error)
            return ()

    def _document(
        self, text: str, stated: str | None, line: int, group: str | None = None
    ) -> Document:
        language, guessed = self._reading.language(text, stated)
        return Document(text, language, self._name, line, group, guessed, self._spans_lines)

    def _any_documents(self, record: Any, line: int) -> list[Document]:
        documents: list[Document] = []
        notes: list[str] = []
        reached = values_at(record, self._layout.path)
        for value, holder in reached:
            stated = _language_in(holder) or _language_in(record)
            if self._layout.shape == "chat":
                documents += self._conversation(value, stated, line, notes)
                continue
            many = self._layout.shape == "texts" and isinstance(value, list)
            for text in (value or [""]) if many else [value]:
                if not isinstance(text, str):
                    raise BadRecordError(f"{self._subject()} is {kind_of(text)}, not one string")
                if text:
                    documents.append(self._document(self._reading.finished(text), stated, line))
                else:
                    notes.append(EMPTY_NOTE)
        for note in notes if reached else [EMPTY_NOTE]:
            self._reading.note_at(note, line)
        return documents

    def _conversation(
        self, value: Any, stated: str | None, line: int, notes: list[str]
    ) -> list[Document]:
        messages, passed_over = message_texts(value)
        if passed_over:
            notes.append(NOT_TEXT_NOTE)
        notes += [EMPTY_NOTE for text, _ in messages if text == ""] if messages else [EMPTY_NOTE]
        kept = [(self._reading.finished(text), message) for text, message in messages if text]
        group = conversation_group([text for text, _ in kept])
        return [
            self._document(text, _language_in(message) or stated, line, group)
            for text, message in kept
        ]

    def _subject(self) -> str:
        path = self._layout.path
        return f"the field {'.'.join(path)!r}" if path else "the record"
