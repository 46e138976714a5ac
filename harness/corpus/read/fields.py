"""Which field of a file's records holds the text, told from a sample of them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from harness.corpus.read.chat import CHAT_FIELDS, is_conversation
from harness.corpus.read.context import BadRecordError
from harness.corpus.read.json_values import Repeated
from harness.corpus.read.records import Layout, values_at
from harness.errors import InputError, did_you_mean

TEXT_FIELDS = frozenset(
    {"text", "content", "contents", "body", "document", "sentence", "paragraph", "passage"}
    | {"본문", "내용", "텍스트", "문장", "文本", "内容", "內容", "正文", "本文", "テキスト"}
)
# Fields that describe a text, and are never taken for it.
_LABEL = re.compile(
    r"(?:.*[_ .-])?(?:u?u?id|idx|index|no|key|ur[il]|link|path|file|filename|lang|language|label"
    r"|category|tags?|type|role|name|author|source|date|time|timestamp|at|version|licen[cs]e"
    r"|split|score|rating)|번호|날짜|编号|編號|序号|日期|番号|日付"
)
_PROSE = re.compile(r"[^\W\d_][,.!?]?\s+[^\W\d_]|[^\x00-\u2fff]")
_DEEPEST = 6
_ITEMS_SEEN = 20
_NAMES_SHOWN = 20

FieldPath = tuple[str, ...]


class UnclearError(InputError):
    """A file of records in which the text cannot be found. It may be no corpus at all."""


@dataclass
class _Field:
    path: FieldPath
    shapes: Counter[str] = field(default_factory=Counter)
    has_prose: bool = False

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def shape(self) -> str:
        return self.shapes.most_common(1)[0][0] if self.shapes else "text"

    @property
    def is_label(self) -> bool:
        return bool(self.path) and is_label(self.path[-1])

    @property
    def is_named_as_text(self) -> bool:
        name = self.name.lower()
        return name in TEXT_FIELDS or (name in CHAT_FIELDS and self.shape == "chat")


def is_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(name.strip().lower()))


def is_prose(text: str) -> bool:
    return bool(_PROSE.search(text, 0, 1000))


def choose_layout(
    records: list[Any], name: str, wanted: str | None, by_name_only: bool = False
) -> tuple[Layout, str]:
    """Where the text is, and a note if that needs saying."""
    fields = _survey(records)
    if wanted is not None:
        return _as_wanted(records, fields, name, wanted), ""
    prose = [f for f in fields if f.has_prose and not f.is_label]
    named = [f for f in fields if f.is_named_as_text]
    # A table that was exported whole may have a column of nulls beside the real one.
    named = [f for f in named if f.shapes] or ([] if prose else named)
    bare = [f for f in fields if not f.path and f.shapes]
    candidates = named or bare or ([] if by_name_only else prose)
    if len(candidates) != 1 or not _is_plain(candidates[0]):
        raise UnclearError(
            f"{name}: it is not clear which field holds the text. {_listing(fields)} "
            f"Name it with --field{_example(candidates or prose)}."
        )
    chosen = candidates[0]
    note = ""
    if others := [f for f in prose if f is not chosen and f.path]:
        note = f"Only the field {chosen.name!r} is counted, not {_names(others)}; see --field"
    elif chosen.path and not named:
        note = f"The text was taken from the field {chosen.name!r}; --field names another"
    return Layout(chosen.path, chosen.shape), note


def _is_plain(candidate: _Field) -> bool:
    """A list of strings may be documents, or the words or lines of one: the user must say."""
    return candidate.shape != "texts" and not any(step.isdigit() for step in candidate.path)


def _as_wanted(records: list[Any], fields: list[_Field], name: str, wanted: str) -> Layout:
    steps = tuple(wanted.split("."))
    for path in dict.fromkeys([(wanted,), steps, *(f.path for f in fields if f.name == wanted)]):
        found = _Field(path)
        values = [value for record in records for value in _present(record, path)]
        found.shapes.update(filter(None, (_shape(value, path[-1]) for value in values)))
        if found.shapes or (values and all(value is None for value in values)):
            return Layout(path, found.shape)
    known = [f.name for f in fields if f.name.lower() != wanted.lower()]
    raise UnclearError(
        f"{name}: no field {wanted!r} holds text. {_listing(fields)} "
        f"Name one with --field.{did_you_mean(wanted, filter(str.isprintable, known))}"
    )


def _present(record: Any, path: FieldPath) -> list[Any]:
    try:
        return [value for value, _ in values_at(record, path)]
    except BadRecordError:
        return []


def _shape(value: Any, name: str) -> str | None:
    if is_conversation(value, name):
        return "chat"
    if isinstance(value, str | Repeated):
        return "text"
    return "texts" if isinstance(value, list) and value and isinstance(value[0], str) else None


def _survey(records: Iterable[Any]) -> list[_Field]:
    fields: dict[FieldPath, _Field] = {}
    for record in records:
        spellings: dict[FieldPath, FieldPath] = {}
        for path, value, shape in _leaves(record, ()):
            key = tuple(step.lower() for step in path)
            if spellings.setdefault(key, path) != path:
                key = ("", *path)  # "text" and "Text" in one record are two fields.
            found = fields.get(key) or fields.setdefault(key, _Field(path))
            if shape:
                found.shapes[shape] += 1
            if shape and not found.has_prose:
                text = value[0] if shape == "texts" else value
                found.has_prose = shape == "chat" or (isinstance(text, str) and is_prose(text))
    return list(fields.values())


def _leaves(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Any, str | None]]:
    shape = _shape(value, path[-1] if path else "")
    is_row = isinstance(value, list) and (not path or path[-1] == "*")
    if len(path) >= _DEEPEST or not value:
        yield path, value, shape
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(member, (*path, key.strip()))
    elif is_row and shape != "chat" and not isinstance(value[0], dict):
        for position, cell in enumerate(value[:_ITEMS_SEEN]):
            yield from _leaves(cell, (*path, str(position)))
    elif shape is None and isinstance(value, list):
        for item in value[:_ITEMS_SEEN]:
            yield from _leaves(item, (*path, "*") if isinstance(item, list) else path)
    else:
        yield path, value, shape


def _listing(fields: list[_Field]) -> str:
    named = [f for f in fields if f.path]
    return f"The fields are {_names(named)}." if named else "The records have no fields."


def _example(fields: list[_Field]) -> str:
    names = [f.name for f in fields]
    if len(fields) > 1 and {len(f.path) for f in fields} == {2}:
        # Records under keys of their own, or pandas' columns: one name would give one text.
        outer, inner = fields[0].path
        if {f.path[1] for f in fields} == {inner}:
            names.insert(0, f"*.{inner}")
        elif inner.isdigit():
            names.insert(0, f"{outer}.*")
    name = next((name for name in names if re.fullmatch(r"[\w.*-]{1,60}", name)), None)
    return f", as in --field {repr(name) if '*' in name else name}" if name else ""


def _names(fields: list[_Field]) -> str:
    return listed([f.name for f in fields])


def listed(names: list[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:_NAMES_SHOWN])
    more = len(names) - _NAMES_SHOWN
    return f"{shown} and {more:,} more" if more > 0 else shown
