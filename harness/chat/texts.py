"""The messages of a conversation, in the shapes that chat data sets and APIs give them."""

from typing import Any

from harness.base.json_values import BadRecordError, kind_of, members_of, parse_record

CHAT_FIELDS = frozenset({"messages", "conversations", "conversation"})
NOT_TEXT_NOTE = (
    "Only the text of chat messages is counted, not their tool calls, images, reasoning or "
    "other parts"
)
_CONTENT_KEYS = frozenset({"content", "value", "text", "parts"})
_SPEAKER_KEYS = frozenset({"role", "from", "speaker", "author", "sender"})
_LABEL_KEYS = _SPEAKER_KEYS | {"name", "id", "type", "lang", "language", "tool_call_id"}
_ROLES = {"human": "user", **dict.fromkeys(("gpt", "model", "bot", "ai"), "assistant")}
# LangChain gives the role as the message's type. Elsewhere a type is no role, as in "text".
_ROLES_AS_TYPES = ("system", "human", "user", "ai", "assistant", "tool")
_TEXT_PARTS = (None, "text", "input_text", "output_text")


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
    keys = {key.lower() for message in value[:8] if isinstance(message, dict) for key in message}
    return bool(keys & _CONTENT_KEYS) and (named or bool(keys & {"role", "from"}))


def messages_in(conversation: Any) -> list[Any]:
    """Return a conversation's list of messages, which a table keeps as JSON in a string."""
    if isinstance(conversation, str):
        conversation = parse_record(conversation)
    if not isinstance(conversation, list):
        raise BadRecordError(f"the conversation is {kind_of(conversation)}, not a list")
    return conversation


def message_texts(conversation: list[Any]) -> tuple[list[tuple[str | None, Any]], bool]:
    """Pair each message with its text, and say whether any part that is not text was passed over.

    The text is None for a message that has only such parts.
    """
    texts, passed_over = [], False
    for number, message in enumerate(conversation, 1):
        try:
            text, has_more = _text_of(message)
        except BadRecordError as error:
            raise BadRecordError(f"message {number} {error}") from None
        texts.append((text, message))
        passed_over |= has_more
    return texts, passed_over


def role_of(message: Any) -> str | None:
    """Return who wrote a message, under the name that OpenAI's API has for that role."""
    typed = None
    for key, value in message.items() if isinstance(message, dict) else ():
        if key.lower() in _SPEAKER_KEYS:
            speaker = value if isinstance(value, str) else members_of(value).get("role")
            if isinstance(speaker, str):
                return _ROLES.get(speaker.lower(), speaker.lower())
        elif key.lower() == "type" and str(value).lower() in _ROLES_AS_TYPES:
            typed = value.lower()
    return typed and _ROLES.get(typed, typed)


def _text_of(message: Any) -> tuple[str | None, bool]:
    if isinstance(message, str):
        return message, False
    if not isinstance(message, dict):
        raise BadRecordError(f"is {kind_of(message)}")
    content, has_more = None, False
    for key, value in message.items():
        key = key.lower()
        if key not in _CONTENT_KEYS:
            if value and key not in _LABEL_KEYS and not isinstance(value, int | float):
                has_more = True
        elif content is None:
            content = value
        elif value is not None and value != content:
            raise BadRecordError("has two different texts")
    if isinstance(content, str):
        return content or (None if has_more else ""), has_more
    if isinstance(content, list):
        parts = [_text_of_part(part) for part in content]
        has_more |= None in parts
        return "".join(filter(None, parts)) or (None if has_more else ""), has_more
    if content is not None:
        raise BadRecordError(f"has a text that is {kind_of(content)}")
    if not any(value and "call" in key.lower() for key, value in message.items()):
        raise BadRecordError("has no text under content, value or text")
    return None, True


def _text_of_part(part: Any) -> str | None:
    if isinstance(part, str):
        return part
    if not isinstance(part, dict):
        raise BadRecordError(f"has a part that is {kind_of(part)}")
    members = members_of(part)
    kind, text = members.get("type"), members.get("text")
    if kind not in _TEXT_PARTS or (kind is None and text is None):
        return None
    if not isinstance(text, str):
        raise BadRecordError(f"has a part whose text is {kind_of(text)}")
    return text
