"""Reading messages, their parts and tools into a `Chat`, as the formats declare them."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from harness.base.json_values import BadRecordError, as_json, kind_of, parsed_if_json
from harness.chat.message import Call, Chat, Json, Message, Picture
from harness.chat.wire.picture import size_of
from harness.records.fields import Fields, as_given, opened, snake_case
from harness.records.roles import CONTENT_FIELDS, ROLES, named_role, role_of, unwrapped

_MEDIA = {"image": "image", "audio": "audio clip", "video": "video"}
_MEDIA |= dict.fromkeys(("file", "document", "application", "text/"), "attachment")
_CALL_ID_FIELDS = ("call_id", "tool_use_id", "tool_call_id", "id")
_SCHEMA_FIELDS = ("parameters", "input_schema", "parameters_json_schema")

Read = Callable[[Fields, "ChatReader"], object]
"""Takes what it knows out of an object, and gives it to the reader."""


@dataclass(frozen=True, kw_only=True)
class ReadTables:
    """The tables of every `WireFormat`, put together. Several formats may read one field."""

    settings: Sequence[tuple[str, Read]]
    typed: Mapping[str, Read]
    keyed: Sequence[tuple[str, Read]]
    tools: Sequence[tuple[str, Read]]
    untyped_parts: Set[str]
    """An object that has no type is a part if its only field is one of these."""


class ChatReader:
    """Builds one `Chat`. Each method takes what it counts out of the `Fields` that it is given."""

    def __init__(self, tables: ReadTables) -> None:
        self._tables = tables
        self.chat: Chat = Chat()
        self.message: Message = Message()

    def read_settings(self, request: Fields) -> None:
        """Read the system prompt, the tools and all else that stands beside the messages."""
        self._apply(self._tables.settings, request)

    def _apply(self, readers: Sequence[tuple[str, Read]], holder: Fields) -> bool:
        """Run once each reader of a field that an object has, and say whether there was one."""
        known = {read: None for name, read in readers if name in holder}
        for read in known:
            read(holder, self)
        return bool(known)

    def read_plain(self, item: Any) -> bool:
        """Add a message that has only a speaker and a text, as nearly all do. Say if it was one."""
        if type(item) is dict and len(item) == 2:
            speaker = item.get("role") or item.get("from")
            text = item.get("content", item.get("value"))
            if type(speaker) is str and type(text) is str:
                self.chat.messages.append(Message(named_role(speaker), [text], item))
                return True
        return False

    def read_message(self, item: Any, role: str | None = None) -> Message | None:
        """Read one message, and add the tools' results in it to the chat.

        Return the rest of it, or None if there is no more, as in a search that the server ran.
        """
        if isinstance(item, str):
            return Message(role, [item])
        if not isinstance(item, Fields):
            raise BadRecordError(f"is {kind_of(item)}")
        message = Message(role_of(item) or role, source=item.source)
        self.message = message
        messages_before = len(self.chat.messages)
        item.is_sent = True
        own = unwrapped(item)
        kind = _type_of(own)
        has_content = not own.keys().isdisjoint(CONTENT_FIELDS)
        if kind in self._tables.typed or (kind and not has_content and not role_of(item)):
            self.part(own)
        else:
            message.name = own.take_text("name")
            message.tool_call_id = str(own.take("tool_call_id") or "")
            has_known_field = self._by_fields(own)
            if not (has_known_field or message.is_reply or _has_null_content(message)):
                raise BadRecordError("has no text under content, value or text")
        has_results = len(self.chat.messages) > messages_before
        is_left_out = "" in own
        is_empty = not (message.texts or message.has_more_than_text)
        return None if is_empty and (has_results or is_left_out) else message

    def part(self, part: Fields) -> None:
        """Read one part of a message by its type, or else by its fields."""
        part.is_sent = True
        kind = _type_of(part)
        read = self._tables.typed.get(kind)
        if read:
            read(part, self)
            return
        if not kind or kind.endswith("text"):
            has_known_field = self._by_fields(part)
            if has_known_field:
                return
        if part:
            self.leave_out(part, kind or str(part.get("content_type")))

    def _by_fields(self, part: Fields) -> bool:
        """Read each field that some format knows, and say whether there was one."""
        has_content = not part.keys().isdisjoint(CONTENT_FIELDS)
        if part.get("thought") is True:
            self.reasoning(part, *CONTENT_FIELDS)
        else:
            self.content(part, *CONTENT_FIELDS)
        has_others = self.other_fields(part)
        return has_content or has_others

    def other_fields(self, part: Fields) -> bool:
        """Read the fields beside the content, and say whether there was one."""
        return self._apply(self._tables.keyed, part)

    def content(self, holder: Fields, *names: str) -> None:
        """Read a text or a list of parts into the message. A tool may answer with any JSON."""
        name = holder.first(*names) or next((name for name in names if name in holder), None)
        if not name:
            return
        value = holder.open(name)
        items = value if isinstance(value, list) else [value]
        is_result = ROLES.get(self.message.role or "") == "tool"
        if is_result and items and not any(map(self._is_part, items)):
            self.message.texts.append(as_json(as_given(holder.pop(name))))
            return
        for at, item in enumerate(items):
            if isinstance(item, str):
                self.message.texts.append(item)
                items[at] = None
            elif isinstance(item, Fields):
                self.part(item)
            elif item is not None:
                raise BadRecordError(f"has a text that is {kind_of(item)}")
        if isinstance(value, str):
            del holder[name]

    def _is_part(self, item: Any) -> bool:
        """Whether a tool answers with a text or a part, and not with an object of its own."""
        if not isinstance(item, Fields):
            return isinstance(item, str)
        kind = _type_of(item)
        if not kind:
            return len(item) == 1 and item.keys() <= self._tables.untyped_parts
        is_media = any(word in kind for word in _MEDIA)
        return kind in self._tables.typed or kind.endswith("text") or is_media

    @contextmanager
    def _into(self, message: Message) -> Iterator[Message]:
        outer = self.message
        self.message = message
        yield message
        self.message = outer

    def reasoning(self, holder: Fields, *names: str) -> None:
        """Read reasoning, unless the message has given it already under another name."""
        with self._into(Message()) as thought, suppress(BadRecordError):
            self.content(holder, *names)
        text = thought.text + thought.reasoning
        if text not in self.message.reasoning:
            self.message.reasoning += text

    def system(self, request: Fields, *names: str) -> None:
        """Read a system prompt that stands beside the messages."""
        with self._into(Message("system")) as message, suppress(BadRecordError):
            self.content(request, *names)
        if message.text:
            self.chat.messages.append(message)

    def call(self, call: Fields) -> None:
        """Read a call to a tool."""
        call.is_sent = True
        function = call.child("function", "custom") or call
        id = call.take(*_CALL_ID_FIELDS)
        arguments = function.take("arguments", "args", "partial_json", "input", "parameters")
        self.message.calls.append(Call(str(id or ""), function.take("name"), arguments or {}))

    def calls(self, message: Fields, name: str) -> None:
        """Read a list of calls, except those that the message has also given in another form."""
        calls = self.message.calls
        earlier = list(calls)
        for call in _listed(message, name):
            # Some hosts write a call with empty fields where there is none.
            if not any(call.values()):
                continue
            self.call(call.child("tool_call") or call)
            new = calls[-1]
            if any(new.name == old.name and new.id in ("", old.id) for old in earlier):
                calls.pop()

    def result(self, result: Fields, *names: str) -> Message:
        """Add a tool's result to the chat, as a message of its own."""
        id = result.take(*_CALL_ID_FIELDS)
        with self._into(Message("tool", tool_call_id=str(id or ""))) as message:
            self.content(result, *names)
        self.chat.messages.append(message)
        return message

    def picture(self, part: Fields, data: Any, detail: Any = None) -> None:
        """Read a picture's size. One that is only an address is left out."""
        size = size_of(data)
        if size:
            self.message.pictures.append(Picture(*size, detail if isinstance(detail, str) else ""))
        else:
            part.leave_out("image")

    def leave_out(self, part: Fields, kind: str) -> None:
        """Leave a part out, under the name of the media that its type mentions."""
        media = (name for word, name in _MEDIA.items() if word in kind and "_call" not in kind)
        part.leave_out(next(media, "other part"))

    def tools(self, holder: Fields, *names: str) -> None:
        """Read lists of tools. One that the provider defines has no text here to count."""
        for name in names:
            for entry in _listed(holder, name):
                self._tool_entry(entry)

    def _tool_entry(self, entry: Fields) -> None:
        if entry.get("defer_loading"):
            entry.leave_out("deferred tool")
            return
        has_known_field = self._apply(self._tables.tools, entry)
        if has_known_field:
            return
        if "name" in entry and _type_of(entry) in ("", "function", "custom"):
            self.tool(entry)
        elif entry.source:
            entry.leave_out("server-side tool")

    def tool(self, definition: Fields, schema: Any = None) -> None:
        """Read one tool, with its fields in their order, since templates write them so."""
        function: Json = {}
        for key, value in definition.source.items():
            name = snake_case(key)
            if value is None or name in ("type", "cache_control"):
                continue
            if name in _SCHEMA_FIELDS:
                function["parameters"] = parsed_if_json(schema or value)
            elif name in ("name", "description"):
                function[name] = value
            else:
                function[key] = value
        if not schema:
            definition.take(*_SCHEMA_FIELDS)
        definition.take("description")
        self.chat.tools.append({"type": "function", "function": function})

    def schema(self, holder: Fields, *names: str) -> None:
        """Read the JSON Schema that the reply must follow."""
        if not holder.first(*names):
            return
        schema = parsed_if_json(holder.take(*names))
        about = {name: holder.take(name) for name in ("name", "description") if holder.get(name)}
        self.chat.settings["schema"] = about | {"schema": schema}

    def force(self, choice: Any, name: Any = None) -> None:
        """Note that the model must call a tool, the one of this name, or none."""
        choice = str(choice or "").lower()
        if name and isinstance(name, str):
            self.chat.settings |= {"tool_choice": "required", "tool_name": name}
        elif choice in ("none", "any", "required"):
            self.chat.settings["tool_choice"] = "none" if choice == "none" else "required"


def _type_of(part: Fields) -> str:
    kind = part.get("type")
    return snake_case(kind) if isinstance(kind, str) else ""


def _has_null_content(message: Message) -> bool:
    return bool(message.role) and "content" in message.source


def _listed(holder: Fields, name: str) -> list[Fields]:
    """Open a list of objects, which a table or ShareGPT keeps as JSON in a string."""
    if not holder.get(name):
        return []
    value = parsed_if_json(holder[name])
    if isinstance(value, list):
        value = [parsed_if_json(item) for item in value]
    holder[name] = opened(value)
    return holder.children(name)
