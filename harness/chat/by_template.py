"""Counting requests by rendering each in a chat template."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from harness.base.json_values import BadRecordError, parse_record
from harness.base.recent import by_identity
from harness.chat.conversation import Conversation
from harness.chat.counted import PART_OF_ROLE, Counted, beyond_text, replies_in
from harness.chat.formats import ChatFormat
from harness.chat.message import Json
from harness.chat.prompt_encoder import EncodeBatch, PromptEncoder, Runs, shared_start
from harness.chat.prompts import Prompts, Templates, json_line
from harness.chat.template import read_only
from harness.protocol import BaseTokenizer

_BATCH_CHARACTERS = 2_000_000
_END_OF_REASONING = "</think>"
_REASONING_DROPPED = "The template leaves earlier reasoning out of the input, as its maker means to"
_SPECIAL_AS_TEXT = "Special-token text inside a message is counted as ordinary text"
_PREFILL = "The start of a reply that a request gives is counted as a whole message"


@dataclass(slots=True)
class _Passage:
    """A part of a message, which a template may keep or drop."""

    position: int
    role: str
    kind: str
    """`text`, `reasoning`, or `call`."""
    text: str
    tokens: int = 0
    dropped: bool = False


class TemplateCounter:
    """Counts requests under one tokenizer and one chat format.

    Args:
        tokenizer: The model's tokenizer.
        format: Its chat format.
        day: The date that the template is told.
        adds: The tokens that a host adds, by the keys of `adds` in `providers.toml`.
        encode_batch: A faster replacement for the tokenizer's own.
    """

    def __init__(
        self,
        tokenizer: BaseTokenizer,
        format: ChatFormat,
        day: date,
        adds: Mapping[str, int] | None = None,
        encode_batch: EncodeBatch | None = None,
    ) -> None:
        self._templates = Templates(format, day)
        self._adds = Counter(adds)
        sources = (format.template, format.tool_template or "", *format.variables.values())
        encoder = PromptEncoder(tokenizer, " ".join(sources), encode_batch)
        self._encoder = encoder
        self._prepared_tools = by_identity(lambda tools: read_only(encoder.escaped(tools)))
        self._last_tools_text = ""
        self._last_tools_tokens = 0

    def left_out(self, chat: Conversation) -> Counter[str]:
        return beyond_text(chat)

    def input_of(self, chat: Conversation) -> int:
        messages = chat["messages"]
        given = [_as_sent(message) for message in messages]
        prompts = self._prompts(given, self._encoder.escaped(given), self._tools_of(chat))
        prompt, _ = prompts.render(len(messages), reply_prompt=True)
        (runs,) = self._encoder.encode([prompt])
        return sum(map(len, runs)) + self._added(chat) + sum(self._around_calls(chat))

    def count(self, chat: Conversation, ends: list[int], reply_prompt: bool) -> Iterator[Counted]:
        given = [_as_sent(message) for message in chat["messages"]]
        messages = self._encoder.escaped(given)
        remarks = [_SPECIAL_AS_TEXT] if messages != given else []
        passages = self._passages(messages)
        output_at, reasoning_at = _tokens_by_position(passages)
        tools = self._tools_of(chat)
        prompts = self._prompts(given, messages, tools)
        tool_tokens = self._tool_tokens(tools)
        added = 0
        around_calls = []
        reply_before = {}
        if reply_prompt:
            added = self._added(chat)
            if tools:
                tool_tokens += self._adds["tools"]
            around_calls = self._around_calls(chat)
            reply_before = _reply_before(chat["messages"])
        previous: Runs = []
        for end, prompt, estimates, runs in self._encoded(prompts, ends, reply_prompt):
            parts, dropped = _found_in(prompt, passages, end, reply_before.get(end, -1))
            parts["tools"] = tool_tokens
            if end and "prefill" in chat["messages"][end - 1]:
                estimates.append(_PREFILL)
            yield Counted(
                input=sum(map(len, runs)) + added + sum(around_calls[:end]),
                parts=parts,
                shared=shared_start(previous, runs) + added if previous else 0,
                output=output_at[end] + sum(around_calls[end : end + 1]),
                reasoning=reasoning_at[end],
                estimates=estimates + [why for why in dropped if why != _REASONING_DROPPED],
                remarks=remarks + [why for why in dropped if why == _REASONING_DROPPED],
            )
            previous = runs

    def _tools_of(self, chat: Conversation) -> list[Json]:
        return self._prepared_tools(chat["tools"]) if "tools" in chat else []

    def _prompts(self, given: list[Json], escaped: list[Json], tools: list[Json]) -> Prompts:
        sent = [self._for_template(*pair) for pair in zip(given, escaped, strict=True)]
        return Prompts(self._templates, sent, tools)

    def _around_calls(self, chat: Conversation) -> list[int]:
        """Count what a host adds around the calls of each message. Most add nothing."""
        each = self._adds["call"]
        if not each:
            return []
        return [each * len(message.get("tool_calls", ())) for message in chat["messages"]]

    def _added(self, chat: Conversation) -> int:
        """Count what a host adds to the maker's format in every request of a conversation."""
        applies = {
            "request": True,
            "system": chat["messages"][0]["role"] == "system",
            "tools": "tools" in chat,
            "thinking": chat.get("settings", {}).get("thinking", True),
        }
        return sum(self._adds[name] for name, holds in applies.items() if holds)

    def _encoded(
        self, prompts: Prompts, ends: list[int], reply_prompt: bool
    ) -> Iterator[tuple[int, str, list[str], Runs]]:
        """Render each request, and encode as many together as a bounded memory holds."""
        step = max(_BATCH_CHARACTERS // prompts.characters, 1)
        for at in range(0, len(ends), step):
            batch = ends[at : at + step]
            rendered = (prompts.render(end, reply_prompt) for end in batch)
            texts, estimates = zip(*rendered, strict=True)
            yield from zip(batch, texts, estimates, self._encoder.encode(texts), strict=True)

    def _passages(self, messages: list[Json]) -> list[_Passage]:
        """Split the messages into passages, and count the tokens of each."""
        passages = []
        for at, message in enumerate(messages):
            texts = [("reasoning", message.get("reasoning_content")), ("text", message["content"])]
            for call in message.get("tool_calls", ()):
                texts += [("call", text) for text in call["function"].values()]
            passages += [_Passage(at, message["role"], kind, text) for kind, text in texts if text]
        measured = []
        lengths = self._encoder.lengths([passage.text for passage in passages])
        for passage, tokens in zip(passages, lengths, strict=True):
            passage.tokens = tokens
            is_reply = passage.role == "assistant" and passage.kind == "text"
            if is_reply and _END_OF_REASONING in passage.text:
                measured.append(self._take_reasoning(passage))
            passage.text = passage.text.strip()
            measured.append(passage)
        return measured

    def _take_reasoning(self, reply: _Passage) -> _Passage:
        """Take the reasoning out of a reply's text, and return it as a passage of its own."""
        before, _, answer = reply.text.rpartition(_END_OF_REASONING)
        thought = before.rpartition("<think>")[2].strip()
        (answer_tokens,) = self._encoder.lengths([answer])
        thought_tokens = reply.tokens - answer_tokens
        reply.text = answer
        reply.tokens = answer_tokens
        return replace(reply, kind="reasoning", text=thought, tokens=thought_tokens)

    def _for_template(self, given: Json, escaped: Json) -> Json:
        """Templates expect a call's arguments as an object, where logs hold a string."""
        for call, copy in zip(
            given.get("tool_calls", ()), escaped.get("tool_calls", ()), strict=True
        ):
            try:
                arguments = parse_record(call["function"]["arguments"])
                json_line(arguments).encode()
            except (BadRecordError, TypeError, UnicodeError):
                continue
            # Parsing may reveal special-token text that JSON's escapes had hidden.
            copy["function"]["arguments"] = self._encoder.escaped(arguments)
        return escaped

    def _tool_tokens(self, tools: list[Json]) -> int:
        if not tools:
            return 0
        text = json_line(tools)
        if text != self._last_tools_text:
            (self._last_tools_tokens,) = self._encoder.lengths([text])
            self._last_tools_text = text
        return self._last_tools_tokens


def _tokens_by_position(passages: list[_Passage]) -> tuple[Counter[int], Counter[int]]:
    """Sum the tokens of each message without its reasoning, and those of its reasoning."""
    output: Counter[int] = Counter()
    reasoning: Counter[int] = Counter()
    for passage in passages:
        if passage.kind == "reasoning":
            reasoning[passage.position] += passage.tokens
        else:
            output[passage.position] += passage.tokens
    return output, reasoning


def _reply_before(messages: list[Json]) -> dict[int, int]:
    """Map the end of each request to the position of the last reply before it."""
    positions = [*replies_in(messages), len(messages)]
    return {end: reply for reply, end in pairwise(positions)}


def _as_sent(message: Json) -> Json:
    kept = ("role", "content", "name", "tool_call_id", "tool_calls", "reasoning_content")
    sent = {key: message[key] for key in kept if key in message}
    reasoning = message.get("reasoning_content")
    if reasoning:
        # transformers gives it under both names, and gpt-oss's template reads this one.
        sent = {"thinking": reasoning, **sent}
    return sent | {"content": "".join(message["content"])}


def _found_in(
    prompt: str, passages: list[_Passage], end: int, last_reply: int
) -> tuple[Counter[str], set[str]]:
    """Add up the text that reached the prompt, by part, and say what the template dropped."""
    parts: Counter[str] = Counter()
    dropped = set()
    cursor = 0
    for passage in passages:
        if passage.position >= end:
            break
        # Calls and results may be rewritten. `Templates.cover_tools` has looked for those.
        if not passage.dropped and passage.kind != "call" and passage.role != "tool":
            at = prompt.find(passage.text, cursor)
            if at < 0:
                at = prompt.find(passage.text)
            passage.dropped = at < 0
            cursor = max(at, 0)
        if passage.dropped:
            lost = f"The template drops or rewrites {passage.role} text, and the count follows it"
            dropped.add(_REASONING_DROPPED if passage.kind == "reasoning" else lost)
        else:
            by_age = "history" if passage.position <= last_reply else "new"
            parts[PART_OF_ROLE.get(passage.role, by_age)] += passage.tokens
    return parts, dropped
