"""The table of record shapes: well-known records that spread one exchange over several fields.

Each is read as a conversation. A record that simply holds a list of messages, as OpenAI's,
Anthropic's and ShareGPT's do, needs no entry: `chat.py` recognises the list wherever it is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from harness.corpus.formats.chat import members_of, message_texts, messages_in
from harness.corpus.io.reading import BadRecordError

Members = dict[str, Any]


@dataclass(frozen=True)
class RecordShape:
    """One well-known kind of record."""

    name: str
    required: tuple[str, ...]
    """The fields by which it is recognised, in lower case."""
    optional: tuple[str, ...]
    to_messages: Callable[[Members], list[Any]]
    read_as: str = "a conversation"

    def fits(self, record: Any) -> bool:
        """Whether the record has this shape's fields, with text in them."""
        try:
            return bool(message_texts(self.messages(record))[0])
        except BadRecordError:
            return False

    def messages(self, record: Any) -> list[Any]:
        """Return the record's conversation, as a list of messages with a role and a content."""
        members = members_of(record)
        for name in self.required:
            if members.get(name) is None:
                raise BadRecordError(f"the record has no field {name!r}")
        return self.to_messages(members)


def _exchange(prompt: str, reply: str, record: Members) -> list[Any]:
    """One prompt and its reply, after any system prompt and earlier turns."""
    turns = [("system", record.get("system"))]
    for pair in messages_in(record.get("history") or []):
        if not isinstance(pair, list) or len(pair) != 2:
            raise BadRecordError("the field 'history' is not a list of pairs")
        turns += zip(("user", "assistant"), pair, strict=True)
    messages: list[Any] = [{"role": role, "content": text} for role, text in turns if text]
    messages += _turn("user", record[prompt])
    for more in filter(None, (record.get("input"), record.get("context"))):
        messages.append({"role": "user", "content": more, "continues": True})
    return messages + _turn("assistant", record[reply])


def _turn(role: str, value: Any) -> list[Any]:
    is_messages = isinstance(value, list) and value and "role" in members_of(value[0])
    return list(value) if is_messages else [{"role": role, "content": value}]


def _shown_branch(record: Members) -> list[Any]:
    """A ChatGPT export is a tree of edits and retries. The user saw the way to `current_node`."""
    nodes, at, messages = record["mapping"], record["current_node"], []
    unseen = dict(nodes) if isinstance(nodes, dict) else {}
    while at is not None:
        if not isinstance(at, str) or not isinstance(node := unseen.pop(at, None), dict):
            raise BadRecordError("the parents of 'current_node' do not lead to a first message")
        if message := members_of(node.get("message")):
            content = members_of(message.get("content"))
            parts = content.get("parts") or content.get("text")
            # Content with neither, such as reasoning, stays as a part that is not text.
            other = [] if "parts" in content else [{"type": str(content.get("content_type"))}]
            role = members_of(message.get("author")).get("role")
            files = _attached_files(message, parts)
            if parts != [""] or files:
                messages.append({"role": role, "content": parts or other, "attachments": files})
        at = node.get("parent")
    return messages[::-1]


def _attached_files(message: Members, parts: Any) -> list[Any]:
    """The uploads of a ChatGPT message, but for the images that are also among its parts."""
    uploads = members_of(message.get("metadata")).get("attachments")
    if not isinstance(uploads, list):
        return []
    listed = parts if isinstance(parts, list) else []
    pointers = [str(members_of(part).get("asset_pointer")) for part in listed]
    shown = [pointer.rpartition("://")[2] for pointer in pointers]
    return [upload for upload in uploads if members_of(upload).get("id") not in shown]


def _pair(name: str, prompt: str, reply: str) -> RecordShape:
    optional = ("system", "history", "input", "context")
    return RecordShape(name, (prompt, reply), optional, partial(_exchange, prompt, reply))


RECORD_SHAPES = (
    _pair("Alpaca", "instruction", "output"),
    _pair("instruction/response", "instruction", "response"),
    _pair("prompt/completion", "prompt", "completion"),
    _pair("prompt/response", "prompt", "response"),
    RecordShape("ChatGPT export", ("mapping", "current_node"), (), _shown_branch, "as last shown"),
)


def shape_of(names: set[str]) -> RecordShape | None:
    """Return the shape of records that have these top-level fields, given in lower case."""
    return next((shape for shape in RECORD_SHAPES if names.issuperset(shape.required)), None)
