"""The body of one request that a Python caller holds, read as a log's requests are."""

import json
import marshal
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from harness.base.json_values import BadRecordError, as_json_value
from harness.base.recent import Recent
from harness.base.text import require_unicode
from harness.chat.conversation import Conversation, conversation_of
from harness.chat.log.call import BARE_REQUESTS, plain_chat, read_call, without_repeated_system
from harness.chat.log.search import Findings
from harness.chat.message import Chat, Json
from harness.chat.turns import turn_starts
from harness.errors import InputError
from harness.records.fields import Fields, peek
from harness.records.roles import ROLES

_MESSAGE_KEYS = ("messages", *BARE_REQUESTS)
_REPLY_LIMITS = ("max_completion_tokens", "max_output_tokens", "max_tokens", "num_predict")
_SETTINGS_OBJECTS = ("generation_config", "config", "inference_config", "options")
_MARSHAL_WITHOUT_REFERENCES = 2


@dataclass(frozen=True)
class Head:
    """All of a body but its messages. An application sends the same one again and again."""

    chat: Chat
    model: str
    reply_tokens: int
    """The most tokens that it lets the reply take, or 0 if it does not say."""


_HEADS: Recent[Head] = Recent(most=64)


@dataclass(frozen=True)
class Body:
    """A request, and what was read from it. It shares objects with others, and never changes."""

    head: Head
    key: str
    """The key of its messages."""
    items: list[Any]
    """Its messages, as parsed JSON."""
    chat: Chat
    conversation: Conversation

    @classmethod
    def of(cls, request: Any) -> "Body":
        """Read a body or a list of messages, in which the SDKs' objects may stand for dicts."""
        try:
            record = _as_record(request)
            key = next((key for key in _MESSAGE_KEYS if record.get(key)), None)
            if not key:
                raise BadRecordError("it has no messages under messages, input or contents")
            items = _as_messages(_as_plain(record.pop(key)), key)
            return cls._read(_head_of(record, key), key, items)
        except (BadRecordError, RecursionError) as error:
            raise InputError(f"The request cannot be read: {error}.") from None

    @classmethod
    def _read(cls, head: Head, key: str, items: list[Any]) -> "Body":
        own = plain_chat(items) or _chat_of(items, {}, key)
        chat = Chat(
            messages=without_repeated_system(head.chat.messages, own.messages),
            tools=head.chat.tools + own.tools if own.tools else head.chat.tools,
            settings=head.chat.settings,
            left_out=own.left_out + head.chat.left_out,
        )
        if not chat.messages:
            raise BadRecordError("none of its items is a message")
        if chat.messages[-1].is_reply:
            chat.messages[-1].is_prefill = True
        return cls(head, key, items, chat, conversation_of(chat))

    def places_of(self, kind: str) -> list[str]:
        """Say where the request has things of a kind that `beyond_text` counts."""
        if kind == "response schema":
            return ["its settings"]
        messages = self.chat.messages
        holders = [m for m in messages if (m.pictures if kind == "image" else m.encrypted)]
        return [
            "its system prompt" if message.position is None else f"{self.key}[{message.position}]"
            for message in holders
        ]

    def turn_starts(self) -> list[int]:
        """List 0, and each later item at which a turn starts."""
        messages = self.conversation["messages"]
        positions = [message.position for message in self.chat.messages]
        starts = [0]
        for start in turn_starts(messages):
            # A system message that stands just before a turn is part of it.
            while start and messages[start - 1]["role"] == "system":
                start -= 1
            position = positions[start]
            # Claude and Gemini may have the user's words in one item with a tool's result.
            if position and positions[start - 1] != position:
                starts.append(position)
        return starts

    def kept(self, items: Any, start: int) -> Any:
        """Keep the system prompt and all from `start` on, of these items or the caller's own."""
        if not start:
            return items
        opening = takewhile(lambda message: message.role != "user", self.chat.messages)
        system = {m.position for m in opening if ROLES.get(m.role or "") == "system"}
        return [item for at, item in enumerate(items) if at >= start or at in system]

    def starting_at(self, start: int) -> "Body":
        """Read the same request without the turns before the item at `start`."""
        return self._read(self.head, self.key, self.kept(self.items, start)) if start else self


def _as_record(request: Any) -> Json:
    if hasattr(request, "model_dump"):
        request = as_json_value(request)
    if isinstance(request, Mapping):
        return dict(request)
    if isinstance(request, str):
        raise BadRecordError("it is a plain text, for which there is harness.count_tokens")
    return {"messages": request}


def _as_messages(given: Any, key: str) -> list[Any]:
    """Write out the SDKs' short forms: a text, or the parts of one message as Gemini's contents."""
    if isinstance(given, str):
        return [{"role": "user", "content": given}]
    items = given if isinstance(given, list) else [given]
    if key == "contents" and not any(peek(item, "role") or peek(item, "parts") for item in items):
        return [{"role": "user", "parts": items}]
    return items


def _head_of(beside: Json, key: str) -> Head:
    try:
        # This is only a key. It keeps order and types, and takes a sixth of the time of JSON.
        written = marshal.dumps(beside, _MARSHAL_WITHOUT_REFERENCES)
    except ValueError:  # It holds an SDK's object.
        return _head_of(_as_plain(beside), key)
    return _HEADS.get((written, key), lambda: _read_head(_as_plain(beside), key))


def _read_head(record: Json, key: str) -> Head:
    fields = Fields(record)
    holders = [fields, *map(fields.child, _SETTINGS_OBJECTS)]
    limits = [holder.get(name) for holder in holders for name in _REPLY_LIMITS]
    reply_tokens = next((limit for limit in limits if isinstance(limit, int) and limit > 0), 0)
    return Head(_chat_of([], record, key), fields.take_text("model", "model_id"), reply_tokens)


def _chat_of(items: list[Any], beside: Json, key: str) -> Chat:
    findings = Findings.around(items, beside, key)
    if findings.replies:
        raise BadRecordError("it holds a response, which is no part of a request")
    return read_call(findings) or Chat()


def _as_plain(value: Any) -> Any:
    """Copy a value as parsed JSON. Its strings are shared, as a picture's may be megabytes."""
    kind = type(value)
    if kind is str:
        require_unicode(value)
        return value
    if kind is dict:
        return {str(key): _as_plain(member) for key, member in value.items()}
    if kind is list:
        return [_as_plain(item) for item in value]
    if value is None or kind in (bool, int, float):
        return value
    try:
        written = json.dumps(value, default=as_json_value)
    except (TypeError, ValueError) as error:
        raise BadRecordError(error) from None
    return _as_plain(json.loads(written))
