"""From one record, of any file format, to its documents."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.base.json_values import BadRecordError, Repeated, kind_of
from harness.chat.conversation import REQUEST_FIELDS, conversation_json
from harness.chat.shapes import RecordShape
from harness.chat.texts import NOT_TEXT_NOTE, message_texts, messages_in, role_of
from harness.corpus.document import Document
from harness.corpus.io.language import stated_language
from harness.corpus.io.reading import EMPTY_NOTE, Reading

LANGUAGE_FIELDS = ("lang", "language")


@dataclass(frozen=True)
class TextField:
    """A place where a file's records have text: a string, a list of them, or a conversation."""

    path: tuple[str, ...]
    """The keys that lead to it; none if it is the record itself."""
    is_chat: bool = False
    shape: RecordShape | None = None
    """For a conversation that is spread over several fields of the record."""


def values_at(record: Any, path: tuple[str, ...]) -> list[tuple[Any, Any]]:
    """What `path` leads to, each with the object that holds it.

    A name applies to every item of a list, a number picks one, and "*" takes all members.
    """
    reached = [(record, record)]
    for step in path:
        reached = [pair for value, _ in reached for pair in _step(value, step, path)]
    return reached


def values_if_any(record: Any, path: tuple[str, ...]) -> list[tuple[Any, Any]]:
    """Return what `values_at` does, or nothing if the record has no such field."""
    try:
        return values_at(record, path)
    except BadRecordError:
        return []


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


class DocumentMaker:
    """Turns the records of one file into documents."""

    def __init__(
        self, reading: Reading, fields: Sequence[TextField], spans_lines: bool = False
    ) -> None:
        self._reading, self._fields, self._spans_lines = reading, fields, spans_lines
        self._name = reading.file.name
        self._conversations = 0
        is_flat = len(fields) == len(fields[0].path) == 1 and not fields[0].is_chat
        self._flat_key = fields[0].path[0] if is_flat else None

    def documents(self, record: Any, line: int) -> Sequence[Document]:
        """Return all of the record's documents, or none of them if it is bad."""
        try:
            # Nearly every record is of this kind, and there may be a billion.
            if type(record) is dict and type(text := record.get(self._flat_key)) is str and text:
                return (self._document(text, _language_in(record), line),)
            return self._any_documents(record, line)
        except BadRecordError as error:
            self._reading.bad_record(line, error)
            return ()

    def _document(self, text: str, stated: str | None, line: int) -> Document:
        text = self._reading.check_and_normalize(text)
        language, guessed = self._reading.language(text, stated)
        return Document(text, language, self._name, line, None, guessed, self._spans_lines)

    def _any_documents(self, record: Any, line: int) -> list[Document]:
        documents: list[Document] = []
        notes: list[str] = []
        for field, reached in self._filled_fields(record):
            notes += [] if reached else [EMPTY_NOTE]
            for value, holder in reached:
                stated = _language_in(holder) or _language_in(record)
                if field.is_chat:
                    for messages in self._conversations_in(value, field.shape):
                        if messages and self._reading.options.as_conversations:
                            text = conversation_json(
                                messages, holder, record, self._reading.check_and_normalize
                            )
                            key = (self._name, line, len(documents))
                            documents += [Document(text, "und", self._name, line, conversation=key)]
                        else:
                            documents += self._conversation(messages, stated, line, notes)
                    continue
                texts = self._strings(value, field)
                documents += [self._document(text, stated, line) for text in texts if text]
                notes += [EMPTY_NOTE] * texts.count("")
        for note in notes:
            self._reading.note_at(note, line)
        return _grouped(documents) if len(self._fields) > 1 else documents

    def _conversations_in(self, value: Any, shape: RecordShape | None) -> list[list[Any]]:
        """A bill sends the prompt with each of two replies. A count of text has it once."""
        if shape and self._reading.options.as_conversations:
            return shape.conversations(value)
        return [shape.messages(value) if shape else messages_in(value)]

    def _filled_fields(self, record: Any) -> list[tuple[TextField, list[tuple[Any, Any]]]]:
        """Of several fields, some may be missing or null, as long as one is there."""
        filled = [
            (field, [pair for pair in values_if_any(record, field.path) if pair[0] is not None])
            for field in (self._fields if len(self._fields) > 1 else ())
        ]
        if any(reached for _, reached in filled):
            return filled
        return [(field, values_at(record, field.path)) for field in self._fields]

    def _strings(self, value: Any, field: TextField) -> list[str]:
        texts = (value or [""]) if isinstance(value, list) else [value]
        for text in texts:
            if not isinstance(text, str):
                subject = f"the field {'.'.join(field.path)!r}" if field.path else "the record"
                verb = "holds" if isinstance(value, list) else "is"
                raise BadRecordError(f"{subject} {verb} {kind_of(text)}, not a string")
        if len(texts) > 1:
            self._reading.note("Where the text is a list, each of its strings is one document")
        return texts

    def _conversation(
        self, messages: list[Any], stated: str | None, line: int, notes: list[str]
    ) -> list[Document]:
        texts, passed_over = message_texts(messages)
        if passed_over:
            notes.append(NOT_TEXT_NOTE)
        notes += [EMPTY_NOTE for text, _ in texts if text == ""] if texts else [EMPTY_NOTE]
        self._conversations += 1
        key = (self._name, line, self._conversations)
        return _grouped(
            [
                self._document(text, _language_in(message) or stated, line)._replace(
                    role=role_of(message), conversation=key
                )
                for text, message in texts
                if text
            ]
        )


def _grouped(documents: list[Document]) -> list[Document]:
    group = record_group([document.text for document in documents])
    return [document._replace(group=group) for document in documents]


def record_group(texts: list[str]) -> str:
    """Return the group that keeps the texts of one record in one part of a split."""
    digest = hashlib.blake2b(digest_size=16)
    for text in texts:
        # No UTF-8 text holds this byte, so "ab", "c" differs from "a", "bc".
        digest.update(text.encode() + b"\xff")
    return digest.hexdigest()


def fields_beside(reading: Reading) -> frozenset[str]:
    """Name the fields that this pass reads beside a conversation's messages, in lower case."""
    return REQUEST_FIELDS if reading.options.as_conversations else frozenset()
