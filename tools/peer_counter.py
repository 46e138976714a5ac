"""litellm's `token_counter`, offline, as the peer of `count_request`."""

import os
from functools import cache
from typing import Any
from unittest.mock import patch


@cache
def _litellm() -> Any:
    # Importing it would download its prices, and it points tiktoken at a cache of its own.
    with patch.dict(os.environ, LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION"):
        import litellm

    litellm.disable_hf_tokenizer_download = True
    return litellm


def litellm_tokens(body: dict[str, Any]) -> int:
    """Count a body that has `messages`."""
    tokens = _litellm().token_counter(
        body["model"],
        messages=body["messages"],
        tools=body.get("tools"),
        tool_choice=body.get("tool_choice"),
    )
    return int(tokens)
