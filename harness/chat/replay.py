"""A conversation replayed as the requests that made it, with the tokens of each."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from harness.chat.conversation import Conversation
from harness.chat.counted import INPUT_PARTS, Counted, RequestCounter, replies_in
from harness.chat.message import Json
from harness.chat.turns import turn_starts

KINDS = ("text", "schema", "tools", "calls", "pictures")
"""What a request holds. One that holds several is of the last of those kinds."""


@dataclass(frozen=True)
class Replay:
    """Which requests a conversation stands for."""

    once: bool = False
    last_only: bool = False


@dataclass
class ChatRequest:
    """The tokens of one request."""

    position: int
    """How many messages come before its reply."""
    parts: dict[str, int]
    """Its input, by `INPUT_PARTS`."""
    output: int
    """Its reply, without the reasoning."""
    reasoning: int = 0
    shared: int = 0
    """How many tokens it starts with that its conversation has sent before."""
    answered: bool = True
    time: str = ""
    kind: str = KINDS[0]
    estimates: list[str] = field(default_factory=list)
    """Why its count is not exact."""
    remarks: list[str] = field(default_factory=list)
    logged: tuple[int, int] | None = None
    """The input and the output in the log's own usage."""

    @property
    def input(self) -> int:
        return sum(self.parts.values())


@dataclass(frozen=True)
class Replayer:
    """Replays conversations for one model."""

    counter: RequestCounter
    replay: Replay

    def requests(self, chat: Conversation, keep_turns: int | None = None) -> Iterator[ChatRequest]:
        """Count each request in order, with at most `keep_turns` turns before its own."""
        messages = chat["messages"]
        if self.replay.once:
            (whole,) = self.counter.count(chat, [len(messages)], reply_prompt=False)
            parts = _parts(whole)
            yield ChatRequest(
                len(messages), parts, 0, estimates=whole.estimates, remarks=whole.remarks
            )
            return
        if chat.get("reply_only"):
            asked: Conversation = {"messages": [{"role": "user", "content": "?"}, *messages]}
            (counted,) = self.counter.count(asked, [1], reply_prompt=True)
            yield _request(chat, 0, Counted(0, counted.parts, 0, counted.output, counted.reasoning))
            return
        ends = replies_in(messages)
        if len(messages) - 1 not in ends:
            ends.append(len(messages))
        sent = self._sent(chat, ends)
        kinds = _first_of_each_kind(chat)
        # The request before the first is counted too, for what it has left in a cache.
        start = max(ends.index(min(sent)) - 1, 0)
        for end, counted in self._counted(chat, ends[start:], keep_turns):
            if end in sent:
                request = _request(chat, end, counted)
                request.kind = next(kind for kind in reversed(KINDS) if kinds[kind] < end)
                yield request

    def _sent(self, chat: Conversation, ends: list[int]) -> set[int]:
        """Pick the ends that were requests. Where some have usage, the others were not paid for."""
        paid = {end for end in ends if _usage_of(_reply_at(chat, end))}
        if paid:
            return paid
        if self.replay.last_only or chat.get("one_request"):
            return {ends[-1]}
        return set(ends)

    def _counted(
        self, chat: Conversation, ends: list[int], keep_turns: int | None
    ) -> Iterator[tuple[int, Counted]]:
        messages = chat["messages"]
        if keep_turns is None:
            yield from zip(ends, self.counter.count(chat, ends, reply_prompt=True), strict=True)
            return
        turns = turn_starts(messages)

        def first_kept(end: int) -> int:
            dropped = bisect_left(turns, end) - 1 - keep_turns
            return turns[dropped] if dropped > 0 else 0

        for start, group in groupby(ends, first_kept):
            own = list(group)
            system = leading_system(messages) if start else []
            kept = chat.copy()
            kept["messages"] = [*system, *messages[start : own[-1] + 1]]
            moved = [end - start + len(system) for end in own]
            yield from zip(own, self.counter.count(kept, moved, reply_prompt=True), strict=True)


def _reply_at(chat: Conversation, end: int) -> Json:
    """A request whose reply the log lacks may still have usage."""
    return chat["messages"][end] if end < len(chat["messages"]) else {"logged": chat.get("logged")}


def _usage_of(reply: Json) -> dict[str, int]:
    return reply["logged"]["usage"] if reply.get("logged") else {}


def _request(chat: Conversation, end: int, counted: Counted) -> ChatRequest:
    reply = _reply_at(chat, end)
    usage = _usage_of(reply)
    return ChatRequest(
        end,
        _parts(counted),
        counted.output,
        counted.reasoning,
        counted.shared,
        answered=end < len(chat["messages"]),
        time=reply.get("time") or chat.get("time", ""),
        estimates=counted.estimates,
        remarks=counted.remarks,
        logged=(usage.get("input_tokens", 0), usage.get("output_tokens", 0)) if usage else None,
    )


def _parts(counted: Counted) -> dict[str, int]:
    """Framing is what is left of the input when the other parts have been taken out."""
    left = counted.input
    parts = {}
    for name in INPUT_PARTS[:-1]:
        parts[name] = min(counted.parts[name], left)
        left -= parts[name]
    return parts | {"framing": left}


def leading_system(messages: list[Json]) -> list[Json]:
    """Return the system messages with which a conversation starts."""
    return list(takewhile(lambda message: message["role"] == "system", messages))


def _first_of_each_kind(chat: Conversation) -> dict[str, int]:
    """Give the position from which requests hold each kind, or one past the end if none does."""
    messages = chat["messages"]
    from_the_start = -1
    never = len(messages)

    def first(key: str) -> int:
        return next((at for at, message in enumerate(messages) if key in message), never)

    return {
        "text": from_the_start,
        "schema": from_the_start if "schema" in chat.get("settings", {}) else never,
        "tools": from_the_start if "tools" in chat else never,
        "calls": first("tool_calls"),
        "pictures": first("pictures"),
    }
