"""Anthropic's Messages API, whose content is a list of typed blocks."""

from collections.abc import Sequence

from harness.chat.message import Json
from harness.chat.wire.format import WireFormat, joined, leaves_out
from harness.chat.wire.reader import ChatReader
from harness.records.fields import Fields, peek

_EVENTS = ("message_start", "message_delta", "message_stop", "content_block_")


def _schema(request: Fields, reader: ChatReader) -> None:
    format = request.child("output_format") or request.child("output_config").child("format")
    reader.schema(format, "schema")


def _tool_choice(request: Fields, reader: ChatReader) -> None:
    choice = request.child("tool_choice")
    reader.force(choice.get("type"))
    if choice.get("disable_parallel_tool_use"):
        reader.chat.settings["parallel_tool_calls"] = False


def _thinking(request: Fields, reader: ChatReader) -> None:
    """Adaptive thinking is left to the model, as if nothing were asked."""
    kind = peek(request, "thinking", "type")
    if kind in ("enabled", "disabled"):
        reader.chat.settings["thinking"] = kind == "enabled"


def _image(block: Fields, reader: ChatReader) -> None:
    # LangChain's blocks of this type have their data beside it.
    data = block.child("source").take("data") or block.take("base64", "data", "image")
    reader.picture(block, data)


def _document(block: Fields, reader: ChatReader) -> None:
    source = block.child("source")
    if source.get("type") not in ("text", "content"):
        block.leave_out("attachment")
        return
    reader.content(block, "title")
    reader.content(block, "context")
    reader.content(source, "data", "content")
    citations(block)


def search_result(block: Fields, reader: ChatReader) -> None:
    """Read a search result that the caller supplies."""
    for name in ("source", "title", "content"):
        reader.content(block, name)
    citations(block)


def citations(block: Fields) -> None:
    """Asking for citations adds a prompt of several hundred tokens, which is not published."""
    if peek(block, "citations", "enabled"):
        block.leave_out("hidden prompt", "citations")


def _choices(reply: Fields) -> list[list[Fields]]:
    if reply.get("role") != "assistant" or "content" not in reply:
        return []
    return [[reply]] if "stop_reason" in reply or "usage" in reply else []


def _piece(event: Fields) -> Json:
    def member(name: str) -> Json:
        return event.child(name).source

    if "index" not in event:
        if member("message"):
            return member("message")
        return member("delta") | {"usage": member("usage")}
    delta = {key: value for key, value in member("delta").items() if key != "type"}
    if "citation" in delta:
        delta["citations"] = [delta.pop("citation")]
    return {"content": [{"index": event["index"], **member("content_block"), **delta}]}


def _join(events: Sequence[Fields]) -> Json:
    return joined([{"role": "assistant", "content": [], "usage": {}}, *map(_piece, events)])


FORMAT = WireFormat(
    settings={
        "system": lambda request, reader: reader.system(request, "system"),
        **dict.fromkeys(("output_config", "output_format"), _schema),
        "tool_choice": _tool_choice,
        "thinking": _thinking,
        "mcp_servers": leaves_out("server-side tool", "mcp_servers"),
    },
    typed={
        "image": _image,
        "document": _document,
        "search_result": search_result,
        "thinking": lambda block, reader: reader.reasoning(block, "thinking"),
        "redacted_thinking": leaves_out("encrypted thought"),
        "tool_use": lambda block, reader: reader.call(block),
        "tool_result": lambda block, reader: reader.result(block, "content", "output", "result"),
        "tool_reference": leaves_out("other part"),
    },
    choices_in=_choices,
    is_event=lambda event: str(event.get("type")).startswith(_EVENTS),
    join=_join,
)
