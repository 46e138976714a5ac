"""Bedrock's Converse API, whose blocks and events are told apart by the one field that each has."""

from collections.abc import Sequence

from harness.base.json_values import as_json
from harness.chat.message import Json
from harness.chat.wire.anthropic import citations, search_result
from harness.chat.wire.format import WireFormat, joined, leaves_out
from harness.chat.wire.reader import ChatReader
from harness.records.fields import Fields, as_given, peek

_BLOCK_EVENTS = ("content_block_start", "content_block_delta")
_EVENTS = (*_BLOCK_EVENTS, "content_block_stop", "message_start", "message_stop")


def _tool_config(request: Fields, reader: ChatReader) -> None:
    config = request.child("tool_config")
    reader.tools(config, "tools")
    choice = config.child("tool_choice")
    if choice:
        reader.force(next(iter(choice)), peek(choice, "tool", "name"))


def _schema(request: Fields, reader: ChatReader) -> None:
    structure = request.child("output_config").child("text_format").child("structure")
    reader.schema(structure.child("json_schema"), "schema")


def _model_fields(request: Fields, reader: ChatReader) -> None:
    own = request.child("additional_model_request_fields")
    own.setdefault("thinking", own.pop("reasoning_config", None))
    reader.read_settings(own)


def _tool(entry: Fields, reader: ChatReader) -> None:
    spec = entry.child("tool_spec")
    reader.tool(spec, spec.child("input_schema").take("json"))


def _image(block: Fields, reader: ChatReader) -> None:
    image = block.child("image")
    if image:
        reader.picture(image, image.child("source").take("bytes"))
    else:
        block.leave_out("image", "image")


def _document(block: Fields, reader: ChatReader) -> None:
    document = block.child("document")
    if document.child("source").first("text", "content"):
        reader.content(document, "context")
        reader.content(document.child("source"), "text", "content")
        citations(document)
    else:
        block.leave_out("attachment", "document")


def _reasoning(block: Fields, reader: ChatReader) -> None:
    content = block.child("reasoning_content")
    if content:
        reader.reasoning(content.child("reasoning_text") or content, "text")
        content.leave_out("encrypted thought", "redacted_content")


def _call(block: Fields, reader: ChatReader) -> None:
    if peek(block, "tool_use", "type") == "server_tool_use":
        block.leave_out("other part")
    else:
        reader.call(block.child("tool_use"))


def _result(block: Fields, reader: ChatReader) -> None:
    if reader.message.is_reply:
        block.leave_out("other part")
    else:
        reader.result(block.child("tool_result"), "content")


def _choices(reply: Fields) -> list[list[Fields]]:
    is_reply = peek(reply, "output", "message", "role") == "assistant"
    return [reply.child("output").children("message")] if is_reply else []


def _piece(event: Fields) -> Json:
    block = event.child(*_BLOCK_EVENTS)
    if not block:
        return dict(event.child("metadata").source)
    part = as_given(block.get("start") or block.get("delta"))
    content = [{"index": block.get("content_block_index", 0), **part}] if type(part) is dict else []
    return {"output": {"message": {"content": content}}}


def _join(events: Sequence[Fields]) -> Json:
    return joined([{"output": {"message": {"role": "assistant"}}}, *map(_piece, events)])


def _is_event(event: Fields) -> bool:
    return len(event) == 1 and bool(event.first(*_EVENTS) or peek(event, "metadata", "usage"))


FORMAT = WireFormat(
    settings={
        "tool_config": _tool_config,
        "output_config": _schema,
        "additional_model_request_fields": _model_fields,
        "prompt_variables": leaves_out("stored prompt", "prompt_variables"),
    },
    keyed={
        "reasoning_content": _reasoning,
        "image": _image,
        "document": _document,
        "tool_use": _call,
        "tool_result": _result,
        "json": lambda block, reader: reader.message.texts.append(as_json(block.take("json"))),
        "search_result": lambda block, reader: search_result(block.child("search_result"), reader),
        "citations_content": lambda block, reader: reader.content(block, "citations_content"),
        "guard_content": lambda block, reader: reader.content(block, "guard_content"),
        "cache_point": lambda block, _: block.pop("cache_point"),
    },
    tools={"tool_spec": _tool, "cache_point": lambda entry, _: entry.pop("cache_point")},
    choices_in=_choices,
    is_event=_is_event,
    join=_join,
)
