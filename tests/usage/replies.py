"""Replies made with the makers' SDK types, which refuse one that lacks a required field."""

import pytest

anthropic = pytest.importorskip("anthropic.types.beta")
chat = pytest.importorskip("openai.types.chat")
responses = pytest.importorskip("openai.types.responses")
exports = pytest.importorskip("openai.types.admin.organization.usage_completions_response")
gemini = pytest.importorskip("google.genai.types")

TEXT = "The Nile."


def dumped(kind, **fields):
    """With every field that is not given as null, as `model_dump` writes it."""
    return kind.model_validate(fields).model_dump(mode="json")


def claude_message(id="msg_1", model="claude-sonnet-4-5", content=None, **usage):
    content = [{"type": "text", "text": TEXT}] if content is None else content
    fields = {"id": id, "type": "message", "role": "assistant", "model": model}
    return dumped(anthropic.BetaMessage, **fields, content=content, usage=usage)


def claude_stream(start, end, id="msg_1"):
    """`start` and `end` are the usages of the first event and the last."""
    block, words = {"type": "text", "text": ""}, {"type": "text_delta", "text": TEXT}
    message = claude_message(id, content=[], **start)
    return [
        dumped(anthropic.BetaRawMessageStartEvent, type="message_start", message=message),
        dumped(
            anthropic.BetaRawContentBlockStartEvent,
            type="content_block_start",
            index=0,
            content_block=block,
        ),
        dumped(
            anthropic.BetaRawContentBlockDeltaEvent,
            type="content_block_delta",
            index=0,
            delta=words,
        ),
        dumped(anthropic.BetaRawContentBlockStopEvent, type="content_block_stop", index=0),
        dumped(
            anthropic.BetaRawMessageDeltaEvent,
            type="message_delta",
            delta={"stop_reason": "end_turn"},
            usage=end,
        ),
        dumped(anthropic.BetaRawMessageStopEvent, type="message_stop"),
    ]


def _chat_usage(sent, written, details):
    counts = {"prompt_tokens": sent, "completion_tokens": written, "total_tokens": sent + written}
    return counts | details


def chat_completion(sent, written, id="chatcmpl-1", model="gpt-4o", tier=None, **details):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": TEXT},
    }
    return dumped(
        chat.ChatCompletion,
        id=id,
        object="chat.completion",
        created=1793782800,
        model=model,
        service_tier=tier,
        choices=[choice],
        usage=_chat_usage(sent, written, details),
    )


def chat_stream(sent, written, id="chatcmpl-1"):
    common = {"id": id, "object": "chat.completion.chunk", "created": 1793782800, "model": "gpt-4o"}
    deltas = ({"role": "assistant", "content": TEXT[:4]}, {"content": TEXT[4:]})
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks.append({"choices": [], "usage": _chat_usage(sent, written, {})})
    return [dumped(chat.ChatCompletionChunk, **common, **chunk) for chunk in chunks]


def response(sent, written, cached=0, reasoning=0, items=(), model="gpt-5"):
    text = {"type": "output_text", "text": TEXT, "annotations": []}
    said = {"id": "m", "type": "message", "role": "assistant", "status": "completed"}
    return dumped(
        responses.Response,
        id="resp_1",
        object="response",
        created_at=1793782800,
        model=model,
        output=[*items, said | {"content": [text]}],
        parallel_tool_calls=True,
        tool_choice="auto",
        tools=[],
        usage={
            "input_tokens": sent,
            "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": reasoning},
            "total_tokens": sent + written,
        },
    )


def gemini_reply(model="gemini-3.5-flash", finish="STOP", id=None, camel=True, **usage):
    candidate = {"content": {"role": "model", "parts": [{"text": TEXT}]}, "finish_reason": finish}
    reply = gemini.GenerateContentResponse(
        candidates=[candidate], model_version=model, response_id=id, usage_metadata=usage
    )
    return reply.model_dump(mode="json", by_alias=camel)


def openai_export(*results):
    kind = {"object": "organization.usage.completions.result"}
    day = {"object": "bucket", "start_time": 1793750400, "end_time": 1793836800}
    data = [day | {"results": [kind | result for result in results]}]
    return dumped(exports.UsageCompletionsResponse, object="page", has_more=False, data=data)
