"""A conversation replayed as the requests that made it, with the tokens of each."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date

from harness.base.json_values import BadRecordError, parse_record
from harness.chat.conversation import Conversation
from harness.chat.formats import ChatFormat
from harness.chat.message import Json
from harness.chat.prompt_encoder import EncodeBatch, PromptEncoder, Runs, shared_start
from harness.chat.prompts import Prompts, Templates, json_line
from harness.protocol import BaseTokenizer

INPUT_PARTS = ("system", "tools", "history", "new", "framing")
_BATCH_CHARACTERS = 2_000_000
_END_OF_REASONING = "</think>"
_REASONING_DROPPED = "The template leaves earlier reasoning out of the input, as its maker means to"
_SPECIAL_AS_TEXT = "Special-token text inside a message is counted as ordinary text"


@dataclass(frozen=True)
class Replay:
    """Which requests a conversation stands for."""

    once: bool = False
    last_only: bool = False
    prompt_cache: bool = False
    output_tokens: int = 0
    """The length of a reply that the log does not have."""
    factor: float = 1


@dataclass
class ChatRequest:
    """The tokens of one request."""

    position: int
    """How many messages it sends."""
    parts: dict[str, int]
    """Its input, by `INPUT_PARTS`."""
    output: int
    cached: int
    answered: bool
    estimates: list[str]
    """Why its count is not exact."""
    remarks: list[str] = field(default_factory=list)

    @property
    def input(self) -> int:
        return sum(self.parts.values())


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


class Replayer:
    """Counts requests under one tokenizer and one chat format."""

    def __init__(
        self,
        tokenizer: BaseTokenizer,
        format: ChatFormat,
        day: date,
        replay: Replay,
        encode_batch: EncodeBatch | None = None,
    ) -> None:
        self._templates, self._replay = Templates(format, day), replay
        sources = (format.template, format.tool_template or "", *format.variables.values())
        self._encoder = PromptEncoder(tokenizer, " ".join(sources), encode_batch)
        self._tools = ("", 0)

    def requests(self, chat: Conversation) -> Iterator[ChatRequest]:
        """Count each request of a conversation, in order."""
        replay, encoder = self._replay, self._encoder
        given = [_as_sent(message) for message in chat["messages"]]
        messages = encoder.escaped(given)
        remarks = [_SPECIAL_AS_TEXT] if messages != given else []
        passages, outputs = self._measured(messages)
        tools = encoder.escaped(chat.get("tools", []))
        sent = [self._for_template(*pair) for pair in zip(given, messages, strict=True)]
        prompts, tool_tokens = Prompts(self._templates, sent, tools), self._tool_tokens(tools)
        replies = [
            at
            for at, message in enumerate(chat["messages"])
            if message["role"] == "assistant" and "prefill" not in message
        ]
        if chat.get("reply_only") and not replay.once:
            yield ChatRequest(
                0, dict.fromkeys(INPUT_PARTS, 0), self._scaled(outputs[0]), 0, True, []
            )
            return
        ends = replies if len(messages) - 1 in replies else [*replies, len(messages)]
        ends = [len(messages)] if replay.once else ends[-1:] if replay.last_only else ends
        previous: Runs = []
        reply_before = (
            {} if replay.once else dict(zip([*replies[1:], len(messages)], replies, strict=False))
        )
        for end, prompt, estimates, runs in self._encoded(prompts, ends):
            parts, dropped = _found_in(prompt, passages, end, reply_before.get(end, -1))
            parts["tools"] = tool_tokens
            answered = end < len(messages) or replay.once
            yield ChatRequest(
                end,
                self._split_into_parts(sum(map(len, runs)), parts),
                self._scaled(outputs[end]) if answered else replay.output_tokens,
                self._scaled(shared_start(previous, runs)) if replay.prompt_cache else 0,
                answered,
                estimates + [why for why in dropped if why != _REASONING_DROPPED],
                remarks + [why for why in dropped if why == _REASONING_DROPPED],
            )
            previous = runs

    def _encoded(
        self, prompts: Prompts, ends: list[int]
    ) -> Iterator[tuple[int, str, list[str], Runs]]:
        """Render each request, and encode as many together as a bounded memory holds."""
        step = max(_BATCH_CHARACTERS // prompts.characters, 1)
        for batch in (ends[at : at + step] for at in range(0, len(ends), step)):
            rendered = (prompts.render(end, not self._replay.once) for end in batch)
            texts, estimates = zip(*rendered, strict=True)
            yield from zip(batch, texts, estimates, self._encoder.encode(texts), strict=True)

    def _measured(self, messages: list[Json]) -> tuple[list[_Passage], Counter[int]]:
        """Cut the messages into passages, and give each message's tokens as output."""
        passages = []
        for at, message in enumerate(messages):
            texts = [("reasoning", message.get("reasoning_content")), ("text", message["content"])]
            for call in message.get("tool_calls", ()):
                texts += [("call", text) for text in call["function"].values()]
            passages += [_Passage(at, message["role"], kind, text) for kind, text in texts if text]
        outputs: Counter[int] = Counter()
        measured = []
        lengths = self._encoder.lengths([passage.text for passage in passages])
        for passage, tokens in zip(passages, lengths, strict=True):
            outputs[passage.position] += tokens
            passage.tokens = tokens
            if (passage.role, passage.kind) == (
                "assistant",
                "text",
            ) and _END_OF_REASONING in passage.text:
                thought, _, passage.text = passage.text.rpartition(_END_OF_REASONING)
                thought = thought.rpartition("<think>")[2].strip()
                (passage.tokens,) = self._encoder.lengths([passage.text])
                measured.append(
                    replace(passage, kind="reasoning", text=thought, tokens=tokens - passage.tokens)
                )
            passage.text = passage.text.strip()
            measured.append(passage)
        return measured, outputs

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
            # Parsing may bring out special-token text that JSON's escapes had covered.
            copy["function"]["arguments"] = self._encoder.escaped(arguments)
        return escaped

    def _tool_tokens(self, tools: list[Json]) -> int:
        if tools and (text := json_line(tools)) != self._tools[0]:
            self._tools = text, self._encoder.lengths([text])[0]
        return self._tools[1] if tools else 0

    def _scaled(self, tokens: int) -> int:
        return round(tokens * self._replay.factor)

    def _split_into_parts(self, tokens: int, found: Counter[str]) -> dict[str, int]:
        """Framing is what is left of the input when the other parts have been taken out."""
        left, parts = self._scaled(tokens), {}
        for name in INPUT_PARTS[:-1]:
            parts[name] = min(self._scaled(found[name]), left)
            left -= parts[name]
        return parts | {"framing": left}


def _as_sent(message: Json) -> Json:
    kept = ("role", "content", "name", "tool_call_id", "tool_calls", "reasoning_content")
    sent = {key: message[key] for key in kept if key in message}
    return sent | {"content": "".join(message["content"])}


def _found_in(
    prompt: str, passages: list[_Passage], end: int, last_reply: int
) -> tuple[Counter[str], set[str]]:
    """Add up the text that reached the prompt, by part, and say what the template dropped."""
    system = history = new = cursor = 0
    dropped = set()
    for passage in passages:
        if passage.position >= end:
            break
        # Calls and results may be rewritten. `Templates.cover_tools` has looked for those.
        if not passage.dropped and passage.kind != "call" and passage.role != "tool":
            if (at := prompt.find(passage.text, cursor)) < 0:
                at = prompt.find(passage.text)
            passage.dropped, cursor = at < 0, max(at, 0)
        if passage.dropped:
            lost = f"The template drops or rewrites {passage.role} text, and the count follows it"
            dropped.add(_REASONING_DROPPED if passage.kind == "reasoning" else lost)
        elif passage.role == "system":
            system += passage.tokens
        elif passage.position <= last_reply:
            history += passage.tokens
        else:
            new += passage.tokens
    return Counter(system=system, history=history, new=new), dropped
