"""Looking through one record for lists of messages, replies and single messages."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from harness.base.json_values import Repeated
from harness.base.packing import unpacked
from harness.chat.log.usage import USAGE_FIELD
from harness.chat.message import Json
from harness.chat.wire.format import WireFormat
from harness.chat.wire.known_formats import FORMATS
from harness.records.fields import Fields, opened, peek
from harness.records.roles import (
    CHAT_FIELDS,
    ROLES,
    has_content,
    is_conversation,
    role_of,
    unwrapped,
)

ANYWHERE = (
    "tools",
    "functions",
    "tool_definitions",
    "tool_config",
    "tool_choice",
    "response_format",
    "system_instruction",
    "system_instructions",
)
"""The fields of a request that a tracer may keep far from its messages."""
_MAY_BE_MESSAGES = {"conversation", "prompt"}
SETTINGS = frozenset(name for format in FORMATS for name in format.settings) - _MAY_BE_MESSAGES
"""These hold prompts and schemas, in which nothing is a call."""

_IN_A_REPLY = SETTINGS | {"choices", "candidates", "generations", "output", "content"}
_REQUEST_NAME = re.compile(r"|input|contents|(\w+_)?messages|conversations?")
_REPLY_PLACE = re.compile(r"(?i)response|output|completion|reply|result|answer|choice")
_DEEPEST = 16
_DEEPEST_LINE = 2


class Found(NamedTuple):
    """An object of the record, or with a name one of its members."""

    holder: Fields
    place: str
    name: str = ""

    @property
    def value(self) -> Any:
        return self.holder[self.name]

    @property
    def depth(self) -> int:
        return self.place.count(".") + 1 if self.place else 0

    def member(self, name: str) -> "Found":
        return Found(self.holder, self.place, name)

    @property
    def own_place(self) -> str:
        return f"{self.place}.{self.holder.spelling(self.name)[:40]}".strip(".")


class Reply(NamedTuple):
    """A reply's object, with the messages of each of its choices."""

    body: Any
    place: str
    choices: list[list[Any]]
    format: WireFormat | None = None
    """None for the assistant's messages by themselves."""


@dataclass
class Findings:
    """What one record holds."""

    objects: list[Found] = field(default_factory=list)
    """Every object outside the messages, which may name the model or hold the usage."""
    requests: list[Found] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    message: Found | None = None
    """A message that is in no list, as on a line of a transcript."""
    event: Json | None = None
    """An event of a stream that is in no list."""
    calls: list["Findings"] = field(default_factory=list)
    """What each item holds, if a list in the record has several calls."""

    @classmethod
    def of(cls, record: Any) -> "Findings":
        """Search a record. The likeliest request and reply come first."""
        findings = cls()
        findings._member(Found(Fields({"": record}), ""), 0)
        return findings._ranked()

    @classmethod
    def around(cls, messages: list[Any], beside: Json, name: str = "messages") -> "Findings":
        """Search only the fields beside a list that is known to be the messages."""
        findings = cls.of(beside) if beside else cls([Found(Fields({}), "")])
        request = findings.objects[0].member(name)
        request.holder[name] = messages
        findings.requests = [request]
        findings.calls = []
        return findings

    @property
    def holders(self) -> list[Fields]:
        """The `objects`, without their places."""
        return [found.holder for found in self.objects]

    @property
    def top(self) -> Fields:
        """The outermost object. It is empty if the record has none."""
        return self.objects[0].holder if self.objects else Fields({})

    @property
    def each_call(self) -> list["Findings"]:
        """A trace repeats the messages of its calls. A conversation may list other versions."""
        is_trace = not self.requests or any(call.replies for call in self.calls)
        return self.calls if self.calls and is_trace else [self]

    def _ranked(self) -> "Findings":
        if len(self.objects) < 2 and len(self.requests) + len(self.replies) < 2:
            return self
        self.objects.sort(key=lambda found: found.depth)
        self.requests.sort(key=_request_rank)
        self.replies.sort(key=lambda reply: (not reply.format, reply.place.count(".")))
        return self

    def _member(self, found: Found, depth: int) -> None:
        holder, _, name = found
        value = unpacked(holder.get(name))
        if name == "contents" and peek(value, "parts"):
            value = [value]
        holder[name] = value
        if isinstance(value, dict):
            self._object(found, holder.open(name), depth + 1)
        elif not (value and isinstance(value, list)):
            return
        elif _are_messages(value, name):
            self._messages(found)
        else:
            is_stream = self._stream(found, value)
            if not is_stream:
                self._items(found, holder.open(name), depth + 1)

    def _messages(self, found: Found) -> None:
        is_output = _REPLY_PLACE.search(found.own_place) and all(map(_is_from_model, found.value))
        if is_output:
            replies = found.holder.open(found.name)
            self.replies.append(Reply(replies, found.own_place, [replies]))
        else:
            self.requests.append(found)

    def _stream(self, found: Found, items: list[Any]) -> bool:
        """Join these items into a reply if they are events, and say whether they were."""
        if not isinstance(items[0], dict | str):
            return False
        events = [opened(item) for item in map(unpacked, items) if isinstance(item, dict)]
        events = [event.child("data", "chunk") or event for event in events]
        for format in FORMATS:
            if any(map(format.is_event, events[:3])):
                body = Fields(format.join(events))
                found.holder[found.name] = body
                place = found.own_place
                self.objects.append(Found(body, place))
                self.replies.append(Reply(body, place, format.choices_in(body) or [[]], format))
                return True
        return False

    def _items(self, found: Found, items: list[Any], depth: int) -> None:
        each = []
        for at, item in enumerate(items):
            if isinstance(item, dict | list):
                inner = Findings()
                inner._member(Found(Fields({"": item}), f"{found.own_place}[{at}]"), depth)
                each.append(inner)
        calls = []
        for inner in each:
            calls += [call for call in inner.calls or [inner] if call.requests]
        if len(calls) > 1:
            self.calls += [call._ranked() for call in calls]
            return
        for inner in each:
            self.objects += inner.objects
            self.requests += inner.requests
            self.replies += inner.replies

    def _object(self, found: Found, holder: Fields, depth: int) -> None:
        own = Found(holder, found.own_place)
        self.objects.append(own)
        for format in FORMATS:
            is_event = format.is_event(holder)
            if is_event:
                self.event = holder.source
            choices = format.choices_in(holder)
            if choices:
                self.replies.append(Reply(holder, own.place, choices, format))
                self._members(own, depth, skipped=_IN_A_REPLY)
                return
            if is_event:
                self._stream(found, [holder.source])
                return
        if _is_message(holder):
            self._message(found, holder, depth)
        else:
            self._members(own, depth, skipped=SETTINGS)

    def _members(self, found: Found, depth: int, skipped: frozenset[str]) -> None:
        if depth >= _DEEPEST:
            return
        for name, value in found.holder.items():
            may_hold_more = isinstance(value, dict | list | str) and name not in skipped
            if may_hold_more and not USAGE_FIELD.fullmatch(name):
                self._member(found.member(name), depth)

    def _message(self, found: Found, message: Fields, depth: int) -> None:
        place = found.own_place
        if _is_from_model(message) and (depth <= _DEEPEST_LINE or _REPLY_PLACE.search(place)):
            self.replies.append(Reply(message, place, [[message]]))
        elif depth <= _DEEPEST_LINE:
            self.message = self.message or found

    def unreadable_request(self) -> Any:
        """Return what stands where messages belong, if it is none: an empty list, or damage."""
        values = (found.holder.get(name) for found in self.objects for name in sorted(CHAT_FIELDS))
        return next((v for v in values if isinstance(v, list | str | Repeated)), None)


def is_named_request(found: Found) -> bool:
    """Whether messages stand under a name that an API or a chat data set gives them."""
    return bool(_REQUEST_NAME.fullmatch(found.name))


def _request_rank(found: Found) -> tuple[bool, int, int]:
    """Prefer a known name, then the least nesting, then the most messages."""
    return not is_named_request(found), found.depth, -len(found.value)


def _are_messages(items: list[Any], name: str) -> bool:
    if name in CHAT_FIELDS:
        return is_conversation(items, name)
    return any(
        _is_message(item) or (name == "contents" and peek(item, "parts")) for item in items[:8]
    )


def _is_message(item: Any) -> bool:
    item = opened(item)
    if not isinstance(item, Fields) or not item.keys().isdisjoint(CHAT_FIELDS):
        return False
    if item.get("type") == "message_start":
        return False
    # A coding agent also logs notices of its own, under the type "system".
    if "role" not in item and item.first("subtype", "level"):
        return False
    inner = unwrapped(item)
    if inner is not item and "role" in inner and len(item) > 2:
        return False
    return (role_of(item) in ROLES and has_content(item)) or _is_server_call(item)


def _is_server_call(item: Any) -> bool:
    return str(peek(item, "type")).endswith("_call") and bool(peek(item, "status"))


def _is_from_model(item: Any) -> bool:
    return ROLES.get(role_of(item) or "") == "assistant" or _is_server_call(item)
