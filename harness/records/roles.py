"""The roles of speakers, and how to recognise a message or a list of them."""

from functools import lru_cache
from typing import Any

from harness.base.json_values import BadRecordError, kind_of, parse_record
from harness.records.fields import Fields, opened, peek

ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "customer", "prompter"), "user"),
    **dict.fromkeys(("assistant", "agent", "chatgpt", "function_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython"), "tool"),
}
"""The role in a request of each speaker that logs name."""

CHAT_FIELDS = frozenset({"messages", "conversations", "conversation"})
CONTENT_FIELDS = ("content", "parts", "value", "text", "refusal")
_WRAPPERS = ("kwargs", "data", "message")
"""LangChain and OpenInference keep a message's fields one level down."""

_SPEAKER_FIELDS = ("role", "from", "speaker", "author", "sender")
_OTHER_NAMES = {"human": "user", **dict.fromkeys(("gpt", "model", "bot", "ai"), "assistant")}
# LangChain gives the role as the message's type, or its class. Elsewhere a type is no role.
_ROLES_AS_TYPES = {
    **{role: role for role in ("system", "human", "user", "ai", "assistant", "tool")},
    **{f"{role}message": role for role in ("system", "human", "ai", "tool")},
    "aimessagechunk": "ai",
    # The items of OpenAI's Responses API have only a type.
    **dict.fromkeys(("function_call", "custom_tool_call", "reasoning"), "assistant"),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), "tool"),
}
_BODY_FIELDS = frozenset({*CONTENT_FIELDS, "tool_calls", "call_id", "summary"})


def unwrapped(message: Fields) -> Fields:
    """Open the object that holds a message's own fields."""
    if message.keys().isdisjoint(CONTENT_FIELDS):
        return message.child(*_WRAPPERS) or message
    return message


def role_of(message: Any) -> str | None:
    """Return who wrote a message, under the name that OpenAI's API has for that role."""
    if not isinstance(message, dict):
        return None
    outer = opened(message)
    for fields in (unwrapped(outer), outer):
        role = _role_from_speaker(fields) or _role_from_type(fields)
        if role:
            return role
    return None


def _role_from_speaker(message: Fields) -> str | None:
    for speaker in map(message.get, _SPEAKER_FIELDS):
        speaker = peek(speaker, "role") or speaker
        role = named_role(speaker) if isinstance(speaker, str) else None
        if role:
            return role
    return None


def _role_from_type(message: Fields) -> str | None:
    class_path = message.get("id")
    class_name = class_path[-1] if class_path and isinstance(class_path, list) else None
    for kind in (message.get("type"), class_name):
        role = _ROLES_AS_TYPES.get(kind.lower()) if isinstance(kind, str) else None
        if role:
            return named_role(role)
    return None


@lru_cache(maxsize=64)
def named_role(speaker: str) -> str | None:
    """Return OpenAI's name for a speaker, such as "user" for "Human"."""
    speaker = speaker.strip().lower()
    return _OTHER_NAMES.get(speaker, speaker) or None


def has_content(message: Any) -> bool:
    """Whether an object has a field in which messages have their content."""
    return isinstance(message, dict) and not _BODY_FIELDS.isdisjoint(unwrapped(opened(message)))


def is_conversation(value: Any, name: str) -> bool:
    """Whether `value`, found under `name`, is a list of messages."""
    named = name.lower() in CHAT_FIELDS
    if isinstance(value, str):
        # A table keeps the list as JSON in a cell.
        return named and value.lstrip().startswith("[") and value.rstrip().endswith("]")
    if not isinstance(value, list) or not value:
        return False
    if not isinstance(value[0], dict):
        return named and isinstance(value[0], str)
    return any(has_content(item) and (named or _names_a_role(item)) for item in value[:8])


def _names_a_role(message: Any) -> bool:
    return bool(peek(message, "role") or peek(message, "from"))


def messages_in(conversation: Any) -> list[Any]:
    """Return a conversation's list of messages, which a table keeps as JSON in a string."""
    if isinstance(conversation, str):
        conversation = parse_record(conversation)
    if not isinstance(conversation, list):
        raise BadRecordError(f"the conversation is {kind_of(conversation)}, not a list")
    return conversation
