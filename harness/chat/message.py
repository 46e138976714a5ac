"""One message of a conversation, with its calls and reasoning, in the form of OpenAI's API."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from harness.base.json_values import BadRecordError, kind_of, members_of, parse_record
from harness.chat.texts import role_of

Json = dict[str, Any]

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "customer", "prompter"), "user"),
    **dict.fromkeys(("assistant", "agent", "chatgpt", "function_call"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython"), "tool"),
}
_MEDIA = {"image": "image", "audio": "audio clip", "video": "video", "file": "attachment"}
_MEDIA["document"] = _MEDIA["attachment"] = _MEDIA["file"]
# A ChatGPT export keeps these as assistant messages, though they are no replies.
_ASIDES = ("thoughts", "reasoning_recap", "model_editable_context")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")


def plain_messages(message: Any, number: int, left_out: Counter[str]) -> Iterator[Json]:
    """One message, after a message of its own for each tool result that it holds."""
    members = members_of(message) if isinstance(message, dict) else {"content": message}
    # Speakers with no name take turns.
    speaker = speaker_of(message) or ("user" if number % 2 else "assistant")
    if speaker not in _ROLES:
        raise BadRecordError(f"has the role {speaker[:40]!r}, not system, user, assistant or tool")
    content = content_of(members)
    calls = as_list(first_filled(members, "tool_calls", "function_call"), "tool calls")
    if content is None and not (calls or "content" in members):
        raise BadRecordError("has no text under content, value or text")
    if speaker == "function_call":
        content, calls = None, as_list(content, "tool calls")
    reasoning, rest, results = first_filled(members, *_REASONING_FIELDS) or "", [], []
    for part in content if isinstance(content, list) else [content]:
        block = members_of(part)
        if block.get("type") == "tool_use":
            calls = [*calls, part]
        elif block.get("type") == "thinking":
            reasoning = plain_text(reasoning, left_out) + plain_text(
                block.get("thinking"), left_out
            )
        elif block.get("type") == "tool_result":
            text, id = plain_text(block.get("content"), left_out), str(block.get("tool_use_id"))
            results.append({"role": "tool", "content": text, "tool_call_id": id})
        elif block.get("type") in _ASIDES and content == [part] and number > 1:
            left_out["other part"] += 1
            return
        else:
            rest.append(part)
    yield from results
    left_out += media_beside(members, *_MEDIA)
    if rest or not results:
        extras = {key: str(members.get(key) or "") for key in ("name", "tool_call_id")}
        more = {
            "tool_calls": [*map(_call, calls)],
            "reasoning_content": plain_text(reasoning, left_out),
        }
        plain = {"role": _ROLES[speaker], "content": plain_text(rest, left_out)}
        yield plain | {key: value for key, value in (extras | more).items() if value}


def content_of(message: Json) -> Any:
    """Return what a message says: a text, a list of parts, or None."""
    return first_filled(message, "content", "value", "text", "parts", "refusal")


def speaker_of(message: Any) -> str:
    """Return the role that a message names, or an empty string."""
    return (role_of(message) or "").strip()


def plain_text(content: Any, left_out: Counter[str]) -> str:
    """Join the text of a content's parts, and count in `left_out` those that have none."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "".join(plain_text(part, left_out) for part in content)
    if not isinstance(content, dict):
        raise BadRecordError(f"has a text that is {kind_of(content)}")
    part = members_of(content)
    if (text := first_filled(part, "text", "refusal", "parts")) is not None:
        return plain_text(text, left_out)
    kind = str(first_filled(part, "type", "content_type"))
    left_out[next((name for word, name in _MEDIA.items() if word in kind), "other part")] += 1
    return ""


def media_beside(members: Json, *words: str) -> Counter[str]:
    """Count the media that stand beside the text, under a name such as `image` or `images`."""
    found: Counter[str] = Counter()
    for word in words:
        if media := members.get(word) or members.get(f"{word}s"):
            found[_MEDIA[word]] += len(media) if isinstance(media, list) else 1
    return found


def _call(call: Any) -> Json:
    members = members_of(call)
    function = members_of(first_filled(members, "function", "custom")) or members
    if not isinstance(name := function.get("name"), str):
        raise BadRecordError("has a tool call with no name")
    given = first_filled(function, "arguments", "args", "input", "parameters")
    arguments = given if isinstance(given, str) else as_json(given or {})
    id = str(members.get("id") or "")
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def first_filled(members: Json, *keys: str) -> Any:
    """The first of these members that is filled. An empty one must not hide another."""
    present = [members[key] for key in keys if members.get(key) is not None]
    return next(filter(None, present), present[0] if present else None)


def as_list(value: Any, what: str) -> list[Any]:
    """A list, which a table or ShareGPT keeps as JSON in a string."""
    try:
        value = parse_record(value) if value and isinstance(value, str) else value
    except BadRecordError:
        raise BadRecordError(f"has {what} that are not JSON") from None
    return value if isinstance(value, list) else [value] if value else []


def as_json(value: Any) -> str:
    """Write a value as JSON. One that JSON cannot hold makes the record bad."""

    def refuse(odd: Any) -> None:
        raise BadRecordError(f"a tool or a call has a value that is {kind_of(odd)}")

    return json.dumps(value, ensure_ascii=False, default=refuse)
