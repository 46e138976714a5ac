"""A conversation with all that its requests are billed for, in the form of OpenAI's API.

It travels as the JSON text of one `Document`, so the corpus hash covers its tools and calls too.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any, NotRequired, TypedDict, cast

from harness.base.json_values import BadRecordError, as_json, parsed_if_json
from harness.chat.log.log import MOST_MESSAGES, too_many_messages
from harness.chat.message import Call, Chat, Json, Logged, Message
from harness.chat.wire.known_formats import TABLES
from harness.chat.wire.reader import ChatReader
from harness.records.fields import Fields
from harness.records.roles import ROLES


class Settings(TypedDict, total=False):
    """What a request asks for, where that changes its tokens."""

    api: str
    """`responses`, for a call to OpenAI's Responses API."""
    schema: Json
    """The reply's JSON Schema under `schema`, with any `name` and `description`."""
    tool_choice: str
    """`none` or `required`."""
    tool_name: str
    """The tool that the model must call."""
    parallel_tool_calls: bool
    thinking: bool
    media_resolution: str
    """As Gemini names it, in lower case."""


class Conversation(TypedDict):
    """One conversation.

    A message's `content` is a list where it has several parts, and a call's `arguments` are a
    string, as the model wrote them. A message may also have `pictures`, `signature`, `encrypted`,
    `prefill`, `logged` and `time`, as a `Message` does.
    """

    messages: list[Json]
    tools: NotRequired[list[Json]]
    settings: NotRequired[Settings]
    left_out: NotRequired[dict[str, int]]
    """How many things of each kind, such as `audio clip`, cannot be counted."""
    logged: NotRequired[Logged]
    """The usage of a last request whose reply the log lacks."""
    time: NotRequired[str]
    one_request: NotRequired[bool]
    """Whether the record is one call to an API, rather than a whole conversation."""
    reply_only: NotRequired[bool]
    roles_guessed: NotRequired[bool]
    """Whether some message names no role, and so was given one by its position."""


def conversation_json(chat: Chat, finish: Callable[[str], str]) -> str:
    """Write a chat as the JSON of a `Conversation`. `finish` checks and normalises each text."""
    return as_json(_finished(conversation_of(chat), finish))


def conversation_of(chat: Chat) -> Conversation:
    """Bring a chat to the one form in which requests are counted."""
    if len(chat.messages) > MOST_MESSAGES:
        raise too_many_messages()
    messages: list[Json] = []
    first = next((at for at, m in enumerate(chat.messages) if m.role != "system"), 0)
    for at, message in enumerate(chat.messages):
        # Speakers with no name take turns.
        by_position = "assistant" if (at - first) % 2 else "user"
        speaker = message.role or by_position
        try:
            messages.append(_plain(message, speaker))
        except BadRecordError as error:
            raise BadRecordError(f"message {at + 1} {error}") from None
        if message.continues and at:
            messages.pop()
            messages[-1]["content"] = "".join(messages[-1]["content"]) + f"\n\n{message.text}"
    has_unnamed = any(not message.role for message in chat.messages)
    roles_guessed = has_unnamed and sum(m.role != "system" for m in chat.messages) > 1
    whole = {
        "messages": messages,
        "tools": chat.tools,
        "settings": chat.settings,
        "left_out": chat.left_out and Counter(kind for kind, _ in chat.left_out),
        "logged": chat.logged,
        "time": chat.time,
        "one_request": chat.is_one_call,
        "reply_only": not chat.has_request,
        "roles_guessed": roles_guessed,
    }
    return cast(Conversation, {key: value for key, value in whole.items() if value})


def _plain(message: Message, speaker: str) -> Json:
    if speaker not in ROLES:
        raise BadRecordError(f"has the role {speaker[:40]!r}, not system, user, assistant or tool")
    if speaker == "function_call":
        texts = []
        calls = _calls_in(message.text)
    else:
        texts = [text for text in message.texts if text]
        calls = message.calls
    more = {
        "name": message.name,
        "tool_call_id": message.tool_call_id,
        "tool_calls": [_call(call) for call in calls],
        "reasoning_content": message.reasoning,
        "pictures": message.pictures,
        "signature": message.signature,
        "encrypted": message.encrypted,
        "prefill": message.is_prefill,
        "logged": message.logged,
        "time": message.time,
    }
    plain: Json = {"role": ROLES[speaker], "content": texts if len(texts) > 1 else "".join(texts)}
    if any(more.values()):
        plain |= {key: value for key, value in more.items() if value}
    return plain


def _calls_in(text: str) -> list[Call]:
    """ShareGPT writes calls as the JSON text of a message."""
    reader = ChatReader(TABLES)
    reader.calls(Fields({"calls": parsed_if_json(text)}), "calls")
    if not reader.message.calls:
        raise BadRecordError("has tool calls that are not JSON")
    return reader.message.calls


def _call(call: Call) -> Json:
    if not isinstance(call.name, str):
        raise BadRecordError("has a tool call with no name")
    arguments = call.arguments if isinstance(call.arguments, str) else as_json(call.arguments)
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def _finished(value: Any, finish: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {finish(key): _finished(member, finish) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_finished(item, finish) for item in value]
    return finish(value) if isinstance(value, str) else value
