"""The conversations in the records of one file. A transcript or a stream takes many records."""

import re
from typing import Any

from harness.base.json_values import BadRecordError
from harness.chat.log.call import add_message, plain_chat, read_call
from harness.chat.log.layout import LogLayout, is_step, stream_id
from harness.chat.log.search import Findings
from harness.chat.log.usage import logged_in, models_in, time_in
from harness.chat.message import Chat, Json, Message
from harness.records.fields import Fields
from harness.records.roles import messages_in

MOST_MESSAGES = 10_000
_SESSION_FIELD = re.compile(
    r"(\w+_)?(session|conv(ersation)?|thread|chat|dialog(ue)?|tree|agent)_(uu)?id"
    r"|is_sidechain|parent_tool_use_id"
)
_NEW_CONVERSATION = re.compile("compact|session_meta")


class Log:
    """Reads the records of one file, in order."""

    def __init__(self, layout: LogLayout) -> None:
        self._layout = layout
        self._transcripts: dict[str, Chat] = {}
        self._model: list[str] = []
        self._events: list[Json] = []
        self._stream_id: Any = None
        self._stream_line = 0

    def read(self, record: Any, line: int) -> list[Chat] | None:
        """Return the conversations that this record completes, or None if it has part of none."""
        found = Findings.of(record)
        layout = self._layout
        if layout.is_transcript and not (found.requests or found.calls):
            return self._read_line(found, line)
        if layout.has_events and not found.requests:
            completed = self._read_event(found, line)
            if completed is not None:
                return completed
        chats = []
        for call in found.each_call:
            if layout.skips_steps and layout.has_replies and is_step(call):
                continue
            chat = read_call(call) or self._usage_alone(call)
            if chat:
                chats.append(_at_line(chat, line))
        if chats or layout.has_replies:
            return chats or None
        given = found.unreadable_request()
        if given is None:
            raise BadRecordError("the record has no list of messages, and no request or reply")
        return [read_messages(messages_in(given), {}, line)]

    def remaining(self) -> list[Chat]:
        """Return the conversations that are still open when the file ends."""
        chats = [*self._transcripts.values(), *self._end_stream()]
        self._transcripts.clear()
        return chats

    def _usage_alone(self, found: Findings) -> Chat | None:
        """A gateway may keep a call's usage and none of its text."""
        if not self._layout.has_replies:
            return None
        objects = found.holders
        logged = logged_in(objects)
        if not (logged and logged["models"]):
            return None
        reply = Message("assistant", logged=logged)
        return Chat([reply], time=time_in(objects), is_one_call=True, has_request=False)

    def _read_event(self, found: Findings, line: int) -> list[Chat] | None:
        id = stream_id(found)
        completed = []
        if id and id != self._stream_id:
            completed = self._end_stream()
            self._stream_id = id
            self._stream_line = line
        elif found.event is None or not self._events:
            return [] if found.top.get("type") == "ping" else None
        self._events.append(found.event or {})
        return completed

    def _end_stream(self) -> list[Chat]:
        events = self._events
        self._events = []
        chat = read_call(Findings.of(events)) if events else None
        return [_at_line(chat, self._stream_line)] if chat else []

    def _read_line(self, found: Findings, line: int) -> list[Chat] | None:
        objects = found.holders
        session = _session_key(found.top)
        models = list(models_in(objects))
        if models:
            self._model = models[:1]
        # An agent that logs the events of a stream logs the whole message too.
        part = None if found.event else read_call(found, in_transcript=True)
        if part is None:
            return self._read_notice(session, objects)
        part = _at_line(part, line)
        chat = self._transcripts.setdefault(session, Chat(line=line, time=part.time))
        if len(chat.messages) >= MOST_MESSAGES:
            raise too_many_messages()
        for message in part.messages:
            message.time = part.time
            add_message(chat.messages, message)
        chat.tools += part.tools
        chat.left_out += part.left_out
        return []

    def _read_notice(self, session: str, objects: list[Fields]) -> list[Chat] | None:
        """A line with no message may give the last reply's usage, or end the conversation."""
        chat = self._transcripts.get(session)
        if not (objects and chat):
            return None
        if any(_NEW_CONVERSATION.search(str(objects[0].get(key))) for key in ("type", "subtype")):
            return [self._transcripts.pop(session)]
        reply = next((message for message in reversed(chat.messages) if message.is_reply), None)
        if not reply or reply.logged:
            return None
        logged = logged_in(objects)
        if not logged:
            return None
        logged["models"] = logged["models"] or self._model
        reply.logged = logged
        return []


def _session_key(top: Fields) -> str:
    """Return what the lines of one conversation have in common."""
    ids = [(key, str(id)) for key, id in top.items() if id and _SESSION_FIELD.fullmatch(key)]
    return repr(sorted(ids))


def read_messages(messages: list[Any], beside: Json, line: int) -> Chat:
    """Read a list that is known to be messages, with the fields that stand beside it."""
    chat = None if beside else plain_chat(messages)
    chat = chat or read_call(Findings.around(messages, beside))
    return _at_line(chat or Chat(), line)


def too_many_messages() -> BadRecordError:
    """Make the error for a conversation that is past the limit."""
    return BadRecordError(f"the conversation has more than {MOST_MESSAGES:,} messages")


def _at_line(chat: Chat, line: int) -> Chat:
    chat.line = line
    chat.left_out = [(kind, f"{line} {place}".strip()) for kind, place in chat.left_out]
    return chat
