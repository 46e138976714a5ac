"""A conversation with all that a request is billed for, brought to the form of OpenAI's API.

It travels as the JSON text of one `Document`, so the corpus hash covers its tools and calls too.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NotRequired, TypedDict

from harness.corpus.formats.chat import kind_of, members_of, role_of
from harness.corpus.formats.json_values import parse_record
from harness.corpus.formats.responses_api import left_out_of_call, request_in, response_in
from harness.corpus.io.reading import BadRecordError, Reading

MOST_MESSAGES = 10_000

_SYSTEM_FIELDS = ("system", "system_prompt", "instructions", "systeminstruction")
_REQUEST_FIELDS = frozenset({*_SYSTEM_FIELDS, "tools", "functions", "response", "choices", "usage"})

Json = dict[str, Any]

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "customer", "prompter"), "user"),
    **dict.fromkeys(("assistant", "agent", "ai", "chatgpt", "function_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython"), "tool"),
}
_MEDIA = {"image": "image", "audio": "audio clip", "video": "video", "file": "attachment"}
_MEDIA["document"] = _MEDIA["file"]
# A ChatGPT export keeps these as assistant messages, though they are no replies.
_ASIDES = ("thoughts", "reasoning_recap", "model_editable_context")


class WholeChat(TypedDict):
    """One conversation. A call's `arguments` are a string, as the model wrote them."""

    messages: list[Json]
    tools: NotRequired[list[Json]]
    left_out: NotRequired[dict[str, int]]
    """How many parts of each kind, such as `image`, have no text to count."""
    usage: NotRequired[dict[str, list[int]]]
    """The provider's input and output tokens, by the position of the reply."""
    one_request: NotRequired[bool]
    """Whether the record looks like one call to an API, rather than a whole conversation."""


def fields_beside(reading: Reading) -> frozenset[str]:
    """Name the fields that this pass reads beside a conversation's messages, in lower case."""
    return _REQUEST_FIELDS if reading.options.whole_chats else frozenset()


def whole_chat(messages: list[Any], holder: Any, record: Any, finish: Callable[[str], str]) -> str:
    """Write a conversation as the JSON of a `WholeChat`.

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
    chat: WholeChat = {"messages": []}
    usage = {}
    for number, message in enumerate([*given, *messages, *reply], 1 - len(given)):
        try:
            chat["messages"] += _messages_of(message, number, left_out)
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
    if "json_schema" in members_of(around.get("response_format")):
        left_out["response schema"] += 1
    chat["tools"] = [_tool(tool) for tool in _listed(_first(around, "tools", "functions"), "tools")]
    chat["left_out"], chat["usage"] = left_out, usage
    chat["one_request"] = "custom_id" in around or len(usage) == 1
    return _json(_finished({key: value for key, value in chat.items() if value}, finish))


def _messages_of(message: Any, number: int, left_out: Counter[str]) -> Iterator[Json]:
    """One message, after a message of its own for each tool result that it holds."""
    members = members_of(message) if isinstance(message, dict) else {"content": message}
    # Speakers with no name take turns.
    speaker = (role_of(message) or "").strip() or ("user" if number % 2 else "assistant")
    if speaker not in _ROLES:
        raise BadRecordError(f"has the role {speaker[:40]!r}, not system, user, assistant or tool")
    content = _content_of(members)
    calls = _listed(_first(members, "tool_calls", "function_call"), "tool calls")
    if content is None and not (calls or "content" in members):
        raise BadRecordError("has no text under content, value or text")
    if speaker == "function_call":
        content, calls = None, _listed(content, "tool calls")
    reasoning, rest, results = _first(members, "reasoning_content", "reasoning") or "", [], []
    for part in content if isinstance(content, list) else [content]:
        block = members_of(part)
        if block.get("type") == "tool_use":
            calls = [*calls, part]
        elif block.get("type") == "thinking":
            reasoning = _text(reasoning, left_out) + _text(block.get("thinking"), left_out)
        elif block.get("type") == "tool_result":
            text, id = _text(block.get("content"), left_out), str(block.get("tool_use_id"))
            results.append({"role": "tool", "content": text, "tool_call_id": id})
        elif block.get("type") in _ASIDES and content == [part] and number > 1:
            left_out["other part"] += 1
            return
        else:
            rest.append(part)
    yield from results
    if members.get("audio"):
        left_out[_MEDIA["audio"]] += 1
    if rest or not results:
        extras = {key: str(members.get(key) or "") for key in ("name", "tool_call_id")}
        more = {"tool_calls": [*map(_call, calls)], "reasoning_content": _text(reasoning, left_out)}
        plain = {"role": _ROLES[speaker], "content": _text(rest, left_out)}
        yield plain | {key: value for key, value in (extras | more).items() if value}


def _text(content: Any, left_out: Counter[str]) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "".join(_text(part, left_out) for part in content)
    if not isinstance(content, dict):
        raise BadRecordError(f"has a text that is {kind_of(content)}")
    part = members_of(content)
    if (text := _first(part, "text", "refusal", "parts")) is not None:
        return _text(text, left_out)
    kind = str(_first(part, "type", "content_type"))
    left_out[next((name for word, name in _MEDIA.items() if word in kind), "other part")] += 1
    return ""


def _call(call: Any) -> Json:
    members = members_of(call)
    function = members_of(members.get("function")) or members
    if not isinstance(name := function.get("name"), str):
        raise BadRecordError("has a tool call with no name")
    given = _first(function, "arguments", "input")
    arguments = given if isinstance(given, str) else _json(given or {})
    id = str(members.get("id") or "")
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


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
    system = _first(around, *_SYSTEM_FIELDS)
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
    said, kept = (_text(_content_of(members_of(one)), Counter()) for one in (beside, message))
    return said.strip() in kept


def _content_of(message: Json) -> Any:
    return _first(message, "content", "value", "text", "parts", "refusal")


def _usage_in(holder: Json) -> list[int] | None:
    usage = {key: n for key, n in members_of(holder.get("usage")).items() if type(n) is int}
    if (sent := _first(usage, "prompt_tokens", "input_tokens")) is None:
        return None
    if "prompt_tokens" not in usage:
        # Anthropic counts these apart from the other input.
        sent += sum(usage.get(f"cache_{use}_input_tokens", 0) for use in ("read", "creation"))
    return [sent, _first(usage, "completion_tokens", "output_tokens") or 0]


def _first(members: Json, *keys: str) -> Any:
    return next((members[key] for key in keys if members.get(key) is not None), None)


def _listed(value: Any, what: str) -> list[Any]:
    """A list, which a table or ShareGPT keeps as JSON in a string."""
    try:
        value = parse_record(value) if value and isinstance(value, str) else value
    except BadRecordError:
        raise BadRecordError(f"has {what} that are not JSON") from None
    return value if isinstance(value, list) else [value] if value else []


def _finished(value: Any, finish: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {finish(key): _finished(member, finish) for key, member in value.items()}
    if isinstance(value, list):
        return [_finished(item, finish) for item in value]
    return finish(value) if isinstance(value, str) else value


def _json(value: Any) -> str:
    def refuse(odd: Any) -> None:
        raise BadRecordError(f"a tool or a call has a value that is {kind_of(odd)}")

    return json.dumps(value, ensure_ascii=False, default=refuse)
