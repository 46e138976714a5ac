"""Where a conversation's turns start, and so where its history can be shortened."""

from collections.abc import Iterator

from harness.chat.message import Json


def turn_starts(messages: list[Json]) -> list[int]:
    """List where the user speaks after someone else, unless a call still waits for its result.

    >>> roles = ["system", "user", "user", "assistant", "user"]
    >>> turn_starts([{"role": role} for role in roles])
    [1, 4]
    """
    waiting = set(_within_calls(messages))
    starts = []
    previous_role = None
    for at, message in enumerate(messages):
        if message["role"] == "user" and previous_role != "user" and at not in waiting:
            starts.append(at)
        previous_role = message["role"]
    return starts


def _within_calls(messages: list[Json]) -> Iterator[int]:
    """Yield the positions between a call and its result. One with no id answers the last call."""
    called_at: dict[str, int] = {}
    last_call = len(messages)
    for at, message in enumerate(messages):
        for call in message.get("tool_calls", ()):
            called_at[call["id"]] = last_call = at
        if message["role"] == "tool":
            call_at = called_at.get(message.get("tool_call_id", ""), last_call)
            yield from range(call_at + 1, at)
