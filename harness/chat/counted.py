"""The tokens of one request, as a template or a provider's rule gives them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from harness.chat.conversation import Conversation
from harness.chat.message import Json

INPUT_PARTS = ("system", "tools", "history", "new", "tool_results", "framing")
PART_OF_ROLE = {"system": "system", "tool": "tool_results"}
"""The messages of any other role are history or new."""


@dataclass(slots=True)
class Counted:
    """One request and its reply, in the tokenizer's own tokens."""

    input: int
    parts: Counter[str]
    """The input that is not framing."""
    shared: int
    """How many tokens it starts with that the request before it had too."""
    output: int
    """The reply, without its reasoning."""
    reasoning: int
    estimates: list[str] = field(default_factory=list)
    """Why the count is not exact."""
    remarks: list[str] = field(default_factory=list)


class RequestCounter(Protocol):
    """Counts requests for one model."""

    def count(self, chat: Conversation, ends: list[int], reply_prompt: bool) -> Iterator[Counted]:
        """Count the request that sends the messages before each end, and the reply at that end."""

    def input_of(self, chat: Conversation) -> int:
        """Count only the input of the request that sends all of the messages, which is quicker."""

    def left_out(self, chat: Conversation) -> Counter[str]:
        """Count by kind what a conversation has that this model has no rule for."""


def replies_in(messages: list[Json]) -> list[int]:
    """List the positions of the messages that the model wrote."""
    return [
        at
        for at, message in enumerate(messages)
        if message["role"] == "assistant" and "prefill" not in message
    ]


def beyond_text(chat: Conversation) -> Counter[str]:
    """Count by kind what only some models have a rule for."""
    messages = chat["messages"]
    # The last reply is never sent, and its reasoning is in its usage.
    sent = messages if "prefill" in messages[-1] else messages[:-1]
    kinds = ["image" for message in messages for _ in message.get("pictures", ())]
    if "schema" in chat.get("settings", {}):
        kinds.append("response schema")
    kinds += ["encrypted thought" for message in sent if "encrypted" in message]
    return Counter(kinds)
