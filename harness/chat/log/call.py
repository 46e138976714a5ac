"""From what was found in one record to its conversation: the request, then the reply."""

import re
from collections.abc import Iterator
from typing import Any

from harness.base.json_values import BadRecordError
from harness.chat.log.search import ANYWHERE, Findings, Found, Reply
from harness.chat.log.usage import logged_in, time_in
from harness.chat.message import Chat, Message
from harness.chat.wire import openai_responses
from harness.chat.wire.dialects import leave_out_media
from harness.chat.wire.known_formats import TABLES
from harness.chat.wire.leftovers import Leftovers
from harness.chat.wire.reader import ChatReader
from harness.records.fields import Fields, opened, peek
from harness.records.roles import role_of, unwrapped
from harness.usage.layout import is_callers

BARE_REQUESTS = ("input", "prompt", "contents")
_BARE_REPLIES = ("response", "output", "completion")
_HOLDS_A_BARE_REPLY = re.compile(r"(?i)|response|outputs?")
_ITEM_TYPES = ("message", "function_call", "custom_tool_call", "reasoning")


def read_call(findings: Findings, in_transcript: bool = False) -> Chat | None:
    """Read a record's request and reply. The result is None if it has neither."""
    reply = findings.replies[0] if findings.replies else None
    request = _request(findings, in_transcript)
    if request and not reply:
        reply = _bare_reply(findings, request)
    if not (request or reply):
        return None
    reader = ChatReader(TABLES)
    chat = reader.chat
    if request:
        _read_request(reader, findings, request)
        chat.source = request.holder.source
        if request.name == "input" and (not reply or reply.format is openai_responses.FORMAT):
            chat.settings["api"] = "responses"
    chat.has_request = bool(request)
    if reply:
        _read_reply(reader, reply)
    _read_usage(chat, findings, request, reply)
    chat.left_out = list(_left_out(chat, findings, request, reply))
    return chat


def _request(findings: Findings, in_transcript: bool) -> Found | None:
    """Find a list of messages, or else a single message, or a text that a model was asked."""
    if findings.requests:
        return findings.requests[0]
    if findings.message:
        return findings.message
    if in_transcript:
        return None
    for found in findings.objects:
        if findings.replies or "model" in found.holder:
            for name in BARE_REQUESTS:
                text = _as_typed(found.holder, name)
                if text:
                    found.holder[name] = [{"role": "user", "content": text}]
                    return found.member(name)
    return None


def _bare_reply(findings: Findings, request: Found) -> Reply | None:
    last = request.value[-1:] if isinstance(request.value, list) else []
    for holder, place, _ in findings.objects:
        if holder is request.holder or _HOLDS_A_BARE_REPLY.fullmatch(place):
            for name in filter(holder.get, _BARE_REPLIES):
                if holder is request.holder and name == request.name:
                    continue
                # Beside a finished conversation, a data set's `output` is more likely a label.
                if name != "response" and "assistant" in map(role_of, last):
                    continue
                text = _as_typed(holder, name)
                if text:
                    del holder[name]
                    return Reply(None, place, [[text]])
    return None


def _as_typed(holder: Fields, name: str) -> str:
    """Return a member if the file has it as a string, even one that the search took for JSON."""
    text = holder.source.get(holder.spelling(name)) if name in holder else None
    return text if isinstance(text, str) else ""


def _read_request(reader: ChatReader, findings: Findings, request: Found) -> None:
    holder = request.holder
    messages = reader.chat.messages
    given = holder.pop(request.name)
    items = list(given) if isinstance(given, list) else [given]
    if request is not findings.message:
        _gather_settings(findings, holder)
        reader.read_settings(holder)
    beside = len(messages)
    for at, item in enumerate(items):
        before = len(messages)
        items[at] = _read_item(reader, item, at + 1)
        for message in messages[before:]:
            message.position = at
    holder[request.name] = items if isinstance(given, list) else items[0]
    messages[:] = without_repeated_system(messages[:beside], messages[beside:])


def without_repeated_system(beside: list[Message], listed: list[Message]) -> list[Message]:
    """Join the two. A log may give its system prompt both beside the messages and as the first."""
    if beside and listed and listed[0].role in ("system", "developer"):
        beside = [message for message in beside if message.text.strip() not in listed[0].text]
    return beside + listed


def plain_chat(items: list[Any]) -> Chat | None:
    """Read messages that have only a speaker and a text, which is quick. Any other gives None."""
    reader = ChatReader(TABLES)
    if not all(map(reader.read_plain, items)):
        return None
    for at, message in enumerate(reader.chat.messages):
        message.position = at
    return reader.chat


def _gather_settings(findings: Findings, request: Fields) -> None:
    """Move to the request the tools and the like that a tracer keeps elsewhere."""
    # A reply only echoes them.
    bodies = [id(request), *(id(reply.body) for reply in findings.replies)]
    for other in findings.holders:
        if id(other) in bodies:
            continue
        for name in filter(other.get, ANYWHERE):
            if not request.get(name) or request[name] == other[name]:
                request[name] = other.pop(name)


def _read_item(reader: ChatReader, item: Any, number: int) -> Fields | None:
    """Add the messages in one item of a request's list. Return what is left of the item."""
    if reader.read_plain(item):
        return None
    item = opened(item)
    try:
        message = reader.read_message(item)
    except BadRecordError as error:
        raise BadRecordError(f"message {number} {error}") from None
    if message and message.is_reply and isinstance(item, Fields):
        objects = _objects_of(item)
        message.logged = logged_in(objects)
        message.time = time_in(objects)
    if message:
        add_message(reader.chat.messages, message)
    return item if isinstance(item, Fields) else None


def _objects_of(message: Fields) -> list[Fields]:
    own = unwrapped(message)
    return [own, own.child("response_metadata")]


def add_message(messages: list[Message], message: Message) -> None:
    """Add a message, or join it to the reply of which it is one more block or item."""
    earlier = (old for old in reversed(messages) if old.role != "tool")
    last = next(earlier, None) if message.is_reply else None
    if last and last.is_reply:
        id = peek(message.source, "id")
        is_same = bool(id) and isinstance(id, str) and id == peek(last.source, "id")
        is_item = any(peek(one.source, "type") in _ITEM_TYPES for one in (last, message))
        if is_same or (is_item and last is messages[-1] and not last.logged):
            last.extend(message)
            return
    messages.append(message)


def _read_reply(reader: ChatReader, reply: Reply) -> None:
    messages = reader.chat.messages
    items, *further = reply.choices
    whole = Message("assistant")
    if items:
        whole.source = getattr(items[0], "source", None)
    last = messages[-1] if messages and messages[-1].is_reply else None
    for item in items:
        try:
            whole.extend(reader.read_message(item, "assistant") or Message())
        except BadRecordError as error:
            raise BadRecordError(f"the reply {error}") from None
    for choice in filter(None, further):
        choice[0].leave_out("further response")
    # Many programs log their list of messages after they have added the reply to it.
    if last and (last.text.strip(), last.calls) == (whole.text.strip(), whole.calls):
        last.reasoning = last.reasoning or whole.reasoning
        return
    if last:
        last.is_prefill = True
    messages.append(whole)


def _read_usage(chat: Chat, findings: Findings, request: Found | None, reply: Reply | None) -> None:
    """The record's own usage is that of its last request. Those of its history then are not."""
    objects = _objects_of_the_call(findings, request, reply)
    logged = logged_in(objects)
    chat.time = time_in(objects)
    with_usage = sum(bool(message.logged) for message in chat.messages)
    if logged or reply:
        for message in chat.messages[:-1]:
            message.logged = None
    ends_with_reply = bool(chat.messages) and chat.messages[-1].is_reply
    if not ends_with_reply:
        chat.logged = logged
    elif logged:
        chat.messages[-1].logged = logged
    is_batch = any("custom_id" in holder for holder in objects)
    is_request_body = not ends_with_reply and request and "model" in request.holder
    chat.is_one_call = bool(reply or logged or is_batch or is_request_body or with_usage == 1)


def _objects_of_the_call(
    findings: Findings, request: Found | None, reply: Reply | None
) -> list[Fields]:
    """List each object that may have the call's usage, the likeliest first."""
    objects = []
    if reply and isinstance(reply.body, Fields):
        objects.append(reply.body)
    if request:
        objects.append(request.holder)
    objects += [found.holder for found in findings.objects if _is_of_the_call(found)]
    if reply:
        messages = [item for item in reply.choices[0] if isinstance(item, Fields)]
        if messages:
            objects += _objects_of(messages[0])
    unique = {id(holder): holder for holder in objects}
    return list(unique.values())


def _is_of_the_call(found: Found) -> bool:
    """What the caller attached says nothing of how the call was served."""
    own_name = found.place.rpartition(".")[2]
    if not is_callers(own_name):
        return True
    return any(name.startswith("ls_model") or name == "usage" for name in found.holder)


def _left_out(
    chat: Chat, findings: Findings, request: Found | None, reply: Reply | None
) -> Iterator[tuple[str, str]]:
    leftovers = Leftovers(chat)
    # A gateway may log one call in two forms. Only one that says more is left out.
    for other in findings.requests[1:]:
        # It is gone already if it was read as the text of the reply.
        messages = other.holder.pop(other.name, None)
        if leftovers.has_more(messages):
            yield "further conversation", other.own_place
    for other_reply in findings.replies[1:]:
        if leftovers.has_more(other_reply.choices):
            yield "further response", other_reply.place
        leftovers.skip(other_reply.body)
    if reply:
        yield from leftovers.within(reply.body, reply.place)
        leftovers.skip(reply.body)
    if request is findings.message and request:
        # The fields of a transcript's line may stand among the message's own.
        request.value.is_sent = bool(request.name)
        yield from leftovers.within(request.value, request.own_place)
    elif request:
        inside = list(leftovers.within(request.holder.pop(request.name), request.own_place))
        yield from inside
        # A data set may list again the media that its messages have as parts.
        kinds = {kind for kind, _ in inside}
        leave_out_media(request.holder, already_noted=kinds)
        yield from leftovers.within(request.holder, request.place)
