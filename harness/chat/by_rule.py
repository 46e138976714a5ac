"""Counting requests by a provider's rule, for a model whose maker publishes no chat format."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from harness.chat.conversation import Conversation
from harness.chat.counted import PART_OF_ROLE, Counted, beyond_text, replies_in
from harness.chat.makers.anthropic import ClaudeRendering
from harness.chat.makers.google import GeminiRendering
from harness.chat.makers.mistral import MistralRendering
from harness.chat.makers.openai import OpenAiRendering
from harness.chat.makers.rendering import Rendering, parts_of, texts_of_calls
from harness.chat.message import Json, Picture
from harness.chat.prompt_encoder import EncodeBatch

_RENDERINGS: dict[str, type[Rendering]] = {
    "openai": OpenAiRendering,
    "google": GeminiRendering,
    "anthropic": ClaudeRendering,
    "mistral": MistralRendering,
}
_SHORT_TEXTS_KEPT = 512
_LONG_TEXTS_KEPT = 32
_LONGEST_SHORT_TEXT = 20_000
_REASONING_DROPPED = "The provider does not bill earlier reasoning as input again"


class RuleCounter:
    """Adds up what the maker's rendering gives for each message."""

    def __init__(self, rules: Mapping[str, Any], encode_batch: EncodeBatch) -> None:
        self._rules = rules
        self._encode_batch = encode_batch
        self._own_texts: dict[str, int] = {}
        # Tools and names come again in every conversation.
        count = partial(_count_one, encode_batch)
        self._count_short = lru_cache(_SHORT_TEXTS_KEPT)(count)
        self._count_long = lru_cache(_LONG_TEXTS_KEPT)(count)

    def _count(self, text: str) -> int:
        if text in self._own_texts:
            return self._own_texts[text]
        is_long = len(text) > _LONGEST_SHORT_TEXT
        return self._count_long(text) if is_long else self._count_short(text)

    def _rendering(self, chat: Conversation) -> Rendering:
        return _RENDERINGS[self._rules["maker"]](chat, self._rules, self._count)

    def left_out(self, chat: Conversation) -> Counter[str]:
        lacking = beyond_text(chat)
        if not lacking:
            return lacking
        rendering = self._rendering(chat)
        hidden = self._rules.get("hidden") or {}
        has_rule = {
            "image": rendering.picture(Picture(1, 1)) is not None,
            "response schema": rendering.takes_schema,
            "encrypted thought": hidden.get("field") == "encrypted",
        }
        return Counter({kind: count for kind, count in lacking.items() if not has_rule[kind]})

    def _count_own_texts(self, messages: list[Json]) -> None:
        """Encode the texts of a conversation in one batch, which is faster than one by one."""
        texts = list(dict.fromkeys(part for message in messages for part in parts_of(message)))
        self._own_texts = {"": 0}
        if texts:
            lengths = map(len, self._encode_batch(texts))
            self._own_texts.update(zip(texts, lengths, strict=True))

    def input_of(self, chat: Conversation) -> int:
        messages = chat["messages"]
        rendering = self._rendering(chat)
        self._count_own_texts(messages)
        tokens = rendering.preamble() + rendering.reply_prompt()
        thoughts = 0
        for at, message in enumerate(messages):
            tokens += rendering.message(at) + rendering.pictures(message)
            thoughts = rendering.thoughts_after(at, thoughts)
        return tokens + thoughts

    def count(self, chat: Conversation, ends: list[int], reply_prompt: bool) -> Iterator[Counted]:
        messages = chat["messages"]
        rendering = self._rendering(chat)
        self._count_own_texts(messages)
        replies = set(replies_in(messages))
        tokens = rendering.preamble()
        parts = Counter(tools=tokens)
        if reply_prompt:
            tokens += rendering.reply_prompt()
        thoughts = shared = start = 0
        has_reasoned = False
        for end in ends:
            for at, message in enumerate(messages[start:end], start):
                pictures = rendering.pictures(message)
                tokens += rendering.message(at) + pictures
                texts = parts_of(message) + texts_of_calls(message)
                part = PART_OF_ROLE.get(message["role"], "new")
                parts[part] += sum(map(self._count, texts)) + pictures
                thoughts = rendering.thoughts_after(at, thoughts)
                if "reasoning_content" in message:
                    has_reasoned = True
                if at in replies:
                    parts["history"] += parts.pop("new")
            reply = messages[end] if end in replies else None
            yield Counted(
                input=tokens + thoughts,
                parts=parts + Counter(history=thoughts),
                shared=shared,
                output=rendering.output(reply) if reply else 0,
                reasoning=self._count(reply.get("reasoning_content", "")) if reply else 0,
                remarks=[_REASONING_DROPPED] if has_reasoned and not thoughts else [],
            )
            shared = tokens
            start = end


def _count_one(encode_batch: EncodeBatch, text: str) -> int:
    # Parsing a call's arguments may produce a lone surrogate.
    (ids,) = encode_batch([text.encode(errors="replace").decode()])
    return len(ids)
