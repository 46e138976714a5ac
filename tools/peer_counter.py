"""litellm's `token_counter`, offline, as the peer of `count_request`."""

import base64
import io
import os
from functools import cache
from typing import Any
from unittest.mock import patch

from PIL import Image

from harness.chat.conversation import Conversation
from harness.chat.makers.rendering import parts_of
from harness.chat.message import Json


@cache
def _litellm() -> Any:
    # Importing it would download its prices, and it points tiktoken at a cache of its own.
    with patch.dict(os.environ, LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION"):
        import litellm

        litellm.token_counter(text="Load its default tokenizer.")
    return litellm


def litellm_tokens(body: Json) -> int:
    """Count a body that has `messages`."""
    litellm = _litellm()
    with litellm.utils.without_huggingface_tokenizer_downloads():
        tokens = litellm.token_counter(
            body["model"],
            messages=body["messages"],
            tools=body.get("tools"),
            tool_choice=body.get("tool_choice"),
        )
    return int(tokens)


def as_chat_request(chat: Conversation, end: int) -> Json:
    """Write the request with the messages before `end` as litellm's users would."""
    settings = chat.get("settings", {})
    named = {"type": "function", "function": {"name": settings.get("tool_name")}}
    return {
        "messages": [_chat_message(message) for message in chat["messages"][:end]],
        "tools": chat.get("tools"),
        "tool_choice": named if "tool_name" in settings else settings.get("tool_choice"),
    }


def _chat_message(message: Json) -> Json:
    parts: list[Json] = [{"type": "text", "text": text} for text in parts_of(message)]
    parts += [_blank_picture(*picture) for picture in message.get("pictures", ())]
    kept = ("role", "name", "tool_call_id", "tool_calls")
    return {key: message[key] for key in kept if key in message} | {"content": parts}


def _blank_picture(width: int, height: int, detail: str) -> Json:
    file = io.BytesIO()
    Image.new("1", (width, height)).save(file, "PNG")
    image = {"url": f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"}
    if detail in ("low", "high"):
        image["detail"] = detail
    return {"type": "image_url", "image_url": image}
