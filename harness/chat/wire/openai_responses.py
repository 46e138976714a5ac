"""OpenAI's Responses API, where calls, their results and reasoning are items of their own."""

from collections.abc import Sequence

from harness.chat.message import Json
from harness.chat.wire.format import WireFormat, leaves_out
from harness.chat.wire.reader import ChatReader
from harness.records.fields import Fields, as_given, peek

# A response says again what was asked.
_ECHOED = ("instructions", "tools", "text", "prompt")


def _schema(request: Fields, reader: ChatReader) -> None:
    reader.schema(request.child("text").child("format"), "schema")


def _stored(request: Fields, reader: ChatReader) -> None:
    """Data sets have a text under these names, where the API has an id."""
    id = peek(request, "conversation", "id") or request.get("conversation")
    if str(id).startswith("conv"):
        request.leave_out("stored conversation", "conversation")
    if peek(request, "prompt", "id"):
        request.leave_out("stored prompt", "prompt")


def _image(part: Fields, reader: ChatReader) -> None:
    reader.picture(part, part.take("image_url"), part.take("detail"))


def _reasoning(item: Fields, reader: ChatReader) -> None:
    reader.reasoning(item, "content", "text", "reasoning")
    reader.reasoning(item, "summary")
    reader.message.encrypted += len(item.take_text("encrypted_content"))


def _additional_tools(item: Fields, reader: ChatReader) -> None:
    """Tools that come among the messages have a prompt of their own."""
    reader.tools(item, "tools")
    item.leave_out("hidden prompt", "type")


def _choices(reply: Fields) -> list[list[Fields]]:
    output = reply.get("output")
    if not isinstance(output, list):
        return []
    kinds = [str(peek(item, "type")) for item in output]
    is_output = any(kind in ("message", "reasoning") or kind.endswith("_call") for kind in kinds)
    if not (is_output or reply.get("object") == "response"):
        return []
    if "input" not in reply:
        for name in _ECHOED:
            reply.pop(name, None)
    return [reply.children("output")]


def _join(events: Sequence[Fields]) -> Json:
    """The last event holds the whole response, unless the stream was truncated."""
    response: Json = {"object": "response"}
    items: list[Json] = []
    texts: list[str] = []
    for event in events:
        kind = event.get("type")
        if isinstance(event.get("response"), dict):
            response |= as_given(event["response"])
        elif kind == "response.output_item.done":
            items.append(as_given(event.get("item")))
            texts.clear()
        elif str(kind).endswith(".delta") and isinstance(event.get("delta"), str):
            texts.append(event["delta"])
    if texts:
        items.append({"type": "message", "content": "".join(texts)})
    return response | {"output": response.get("output") or items}


FORMAT = WireFormat(
    settings={
        "instructions": lambda request, reader: reader.system(request, "instructions"),
        "text": _schema,
        "previous_response_id": leaves_out("stored conversation", "previous_response_id"),
        **dict.fromkeys(("conversation", "prompt"), _stored),
    },
    typed={
        "input_image": _image,
        "reasoning": _reasoning,
        "additional_tools": _additional_tools,
        "function_call": lambda item, reader: reader.call(item),
        "custom_tool_call": lambda item, reader: reader.call(item),
        "function_call_output": lambda item, reader: reader.result(item, "output"),
        "custom_tool_call_output": lambda item, reader: reader.result(item, "output"),
    },
    # A namespace holds tools.
    tools={"tools": lambda entry, reader: reader.tools(entry, "tools")},
    choices_in=_choices,
    is_event=lambda event: str(event.get("type")).startswith("response."),
    join=_join,
)
