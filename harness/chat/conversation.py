"""A conversation with all that a request is billed for, brought to the form of OpenAI's API.

It travels as the JSON text of one `Document`, so the corpus hash covers its tools and calls too.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any, NotRequired, TypedDict

from harness.base.json_values import BadRecordError, kind_of, members_of
from harness.chat.message import (
    Json,
    as_json,
    as_list,
    content_of,
    first_filled,
    media_beside,
    plain_messages,
    plain_text,
    speaker_of,
)
from harness.chat.responses_api import left_out_of_call, request_in, response_in
from harness.chat.texts import role_of

MOST_MESSAGES = 10_000

_SYSTEM_FIELDS = (
    *("system", "system_prompt", "instructions"),
    *("systeminstruction", "system_instruction"),
)
REQUEST_FIELDS = frozenset({*_SYSTEM_FIELDS, "tools", "functions", "response", "choices", "usage"})


class Conversation(TypedDict):
    """One conversation. A call's `arguments` are a string, as the model wrote them."""

    messages: list[Json]
    tools: NotRequired[list[Json]]
    left_out: NotRequired[dict[str, int]]
    """How many parts of each kind, such as `image`, have no text to count."""
    usage: NotRequired[dict[str, list[int]]]
    """The provider's input and output tokens, by the position of the reply."""
    one_request: NotRequired[bool]
    """Whether the record looks like one call to an API, rather than a whole conversation."""
    roles_guessed: NotRequired[bool]
    """Whether some message names no role, and so was given one by its position."""


def conversation_json(
    messages: list[Any], holder: Any, record: Any, finish: Callable[[str], str]
) -> str:
    """Write a conversation as the JSON of a `Conversation`.

    Args:
        messages: The messages as the file has them.
        holder: The object that holds them, which may also hold the tools and a system prompt.
        record: The whole record, which may also hold the response.
        finish: Checks and normalises each text.
    """
    if len(messages) > MOST_MESSAGES:
        raise BadRecordError(f"the conversation has more than {MOST_MESSAGES:,} messages")
    around = members_of(record)
    around |= request_in(around) | members_of(holder)
    response, left_out = response_in(around), left_out_of_call(record)
    given = _system_before(messages[0], around, left_out)
    reply = _reply_after(messages[-1], response, left_out)
    chat: Conversation = {"messages": []}
    usage = {}
    for number, message in enumerate([*given, *messages, *reply], 1 - len(given)):
        try:
            chat["messages"] += plain_messages(message, number, left_out)
        except BadRecordError as error:
            raise BadRecordError(f"message {number} {error}") from None
        members = members_of(message)
        if members.get("continues") and chat["messages"][1:]:
            # Alpaca's input is the rest of its instruction.
            more = chat["messages"].pop()["content"]
            chat["messages"][-1]["content"] += f"\n\n{more}"
        if counts := _usage_in(members):
            usage[str(len(chat["messages"]) - 1)] = counts
    if counts := _usage_in(response) or _usage_in(around):
        answered = chat["messages"][-1]["role"] == "assistant"
        usage.setdefault(str(len(chat["messages"]) - answered), counts)
    anthropic_format = members_of(around.get("output_config")).get("format")
    if "json_schema" in members_of(around.get("response_format")) or anthropic_format:
        left_out["response schema"] += 1
    # A record may list again the media that its messages have as parts.
    left_out |= media_beside(around, "image", "video", "audio")
    chat["tools"] = [
        _tool(tool) for tool in as_list(first_filled(around, "tools", "functions"), "tools")
    ]
    chat["left_out"], chat["usage"] = left_out, usage
    chat["one_request"] = "custom_id" in around or len(usage) == 1
    chat["roles_guessed"] = len(messages) > 1 and not all(map(speaker_of, messages))
    return as_json(_finished({key: value for key, value in chat.items() if value}, finish))


def _tool(tool: Any) -> Json:
    if not isinstance(tool, dict):
        raise BadRecordError(f"a tool is {kind_of(tool)}, not an object")
    if "name" not in tool:
        return tool
    names = {"input_schema": "parameters"}
    kept = {names.get(k, k): v for k, v in tool.items() if k not in ("type", "cache_control")}
    return {"type": "function", "function": kept}


def _system_before(first: Any, around: Json, left_out: Counter[str]) -> list[Json]:
    """The system prompt that stands beside the messages, unless they start with one."""
    system = first_filled(around, *_SYSTEM_FIELDS)
    if not (system := members_of(system).get("parts", system)):
        return []
    message = {"role": "system", "content": system}
    if role_of(first) != "system":
        return [message]
    if not _repeats(message, first):
        left_out["further system prompt"] += 1
    return []


def _reply_after(last: Any, response: Json, left_out: Counter[str]) -> list[Json]:
    """The first reply in a logged response, unless the messages end with one."""
    replies = _replies_in(response)
    if role_of(last) != "assistant":
        taken, further = replies[:1], replies[1:]
    else:
        taken, further = [], replies[1:] if replies and _repeats(replies[0], last) else replies
    left_out.update("further response" for _ in further)
    return taken


def _replies_in(response: Json) -> list[Json]:
    """The messages in a logged response of OpenAI's or Anthropic's, one for each choice."""
    if isinstance(text := response.get("response"), str):
        return [{"role": "assistant", "content": text}]
    choices = response.get("choices")
    offered = map(members_of, choices if isinstance(choices, list) else ())
    replies = [members_of(choice.get("message")) for choice in offered] or [response]
    return [reply | {"usage": None} for reply in replies if reply.get("role") == "assistant"]


def _repeats(beside: Json, message: Any) -> bool:
    """Whether what a record holds `beside` its conversation has no text that `message` lacks."""
    said, kept = (plain_text(content_of(members_of(item)), Counter()) for item in (beside, message))
    return said.strip() in kept


def _usage_in(holder: Json) -> list[int] | None:
    usage = {key: n for key, n in members_of(holder.get("usage")).items() if type(n) is int}
    if (sent := first_filled(usage, "prompt_tokens", "input_tokens")) is None:
        return None
    if "prompt_tokens" not in usage:
        # Anthropic counts these apart from the other input.
        sent += sum(usage.get(f"cache_{use}_input_tokens", 0) for use in ("read", "creation"))
    return [sent, first_filled(usage, "completion_tokens", "output_tokens") or 0]


def _finished(value: Any, finish: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {finish(key): _finished(member, finish) for key, member in value.items()}
    if isinstance(value, list):
        return [_finished(item, finish) for item in value]
    return finish(value) if isinstance(value, str) else value
