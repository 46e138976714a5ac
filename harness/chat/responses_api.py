"""A call to OpenAI's Responses API, read as a conversation.

The call has no `messages`. Its `input` is one user message or a list of items, in which a tool
call and its result are items of their own. A logged response has such a list under `output`.
"""

from collections import Counter
from typing import Any

from harness.base.json_values import BadRecordError, members_of
from harness.chat.shapes import Members, RecordShape
from harness.chat.texts import role_of

_OWN_FIELDS = ("instructions", "previous_response_id", "tools")
_CALLS = ("function_call", "custom_tool_call")


def request_in(record: Members) -> Members:
    """Return what was sent to the API: a batch record's body, a logged request, or the record."""
    return members_of(record.get("body")) or members_of(record.get("request")) or record


def response_in(record: Members) -> Members:
    """Return what the API answered: a batch result's body, a logged response, or the record."""
    response = members_of(record.get("response"))
    return members_of(response.get("body")) or response or record


def is_responses_call(record: Any) -> bool:
    """Whether a record is such a call. Many data sets have an `input` too, so it takes more."""
    members = members_of(record)
    request = request_in(members)
    if not (request.get("model") and request.get("input")) or request.get("messages"):
        return False
    return (
        str(members.get("url")).endswith("/responses")
        or any(map(request.get, _OWN_FIELDS))
        or any(isinstance(item, dict) for item in _all_items(members))
    )


def left_out_of_call(record: Any) -> Counter[str]:
    """Count what a call is billed for but holds no text of, such as turns that the server keeps."""
    if not is_responses_call(record):
        return Counter()
    members = members_of(record)
    request = request_in(members)
    present = {
        "stored conversation": request.get("previous_response_id") or request.get("conversation"),
        "stored prompt": members_of(request.get("prompt")).get("id"),
        "response schema": members_of(members_of(request.get("text")).get("format")).get("schema"),
    }
    textless = ["other part" for item in _all_items(members) if _as_message(item) is None]
    return Counter([kind for kind, value in present.items() if value] + textless)


def _all_items(record: Members) -> list[Any]:
    sides = (request_in(record).get("input"), response_in(record).get("output"))
    return [item for side in sides if isinstance(side, list) for item in side]


def _conversation(record: Members) -> list[Any]:
    request = request_in(record)
    if request.get("input") is None:
        raise BadRecordError("the record has no field 'input'")
    return [
        *_messages(request.get("instructions") or None, "system"),
        *_messages(request["input"], "user"),
        *_messages(response_in(record).get("output"), "assistant"),
    ]


def _messages(items: Any, speaker: str) -> list[Any]:
    """The model's items that stand in a row are one reply. A bare text is the `speaker`'s."""
    if not isinstance(items, list):
        return [] if items is None else [{"role": speaker, "content": items}]
    messages: list[Any] = []
    for message in map(_as_message, items):
        if message is None:
            continue
        if messages and role_of(messages[-1]) == role_of(message) == "assistant":
            messages[-1]["content"] += message["content"]
        else:
            messages.append(message)
    return messages


def _as_message(item: Any) -> Any:
    """Return an item as a message, or None if it has no text, as a search that the server ran."""
    members = members_of(item)
    kind, content = str(members.get("type")), members.get("content")
    if kind in _CALLS:
        call = members | {"type": "tool_use", "id": members.get("call_id")}
        return {"role": "assistant", "content": [call]}
    if kind.endswith("_call_output"):
        result = members.get("output")
        return {"role": "tool", "content": result, "tool_call_id": members.get("call_id")}
    if kind == "reasoning" and content:
        return {"role": "assistant", "content": [{"type": "thinking", "thinking": content}]}
    if role_of(item) == "assistant":
        return {"role": "assistant", "content": content[:] if type(content) is list else [content]}
    # What is no item at all goes on, to be refused as a message with its number.
    return item if role_of(item) or "type" not in members else None


RESPONSES_CALL = RecordShape(
    "Responses API",
    (),
    ("body", "request", "response", "input", "output", "text", *_OWN_FIELDS),
    _conversation,
)
"""This shape is known by `is_responses_call`, since its fields may lie one level down."""
