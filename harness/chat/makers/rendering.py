"""The base of each maker's rendering. A request's tokens are the sum of its methods' counts."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from harness.base.recent import by_identity
from harness.chat.conversation import Conversation
from harness.chat.message import Json, Picture

_MOST_REFS = 1000
_DEEPEST_REF = 40


class Rendering(ABC):
    """The tokens of one conversation.

    Args:
        chat: The conversation.
        constants: The model's numbers in `providers.toml`.
        count: Gives the tokens of a text.
    """

    takes_schema = True
    """Whether the rule for a response schema is known."""

    def __init__(
        self, chat: Conversation, constants: Mapping[str, Any], count: Callable[[str], int]
    ) -> None:
        self.messages = chat["messages"]
        self.settings = chat.get("settings", {})
        self.tools = _functions_of(chat["tools"]) if "tools" in chat else []
        self.constants = constants
        self.count = count

    @abstractmethod
    def preamble(self) -> int:
        """Count the tools and the response schema, with all that they bring."""

    @abstractmethod
    def message(self, at: int) -> int:
        """Count one message as input, without its pictures and its reasoning."""

    def reply_prompt(self) -> int:
        """Count what every request has once."""
        return int(self.constants.get("request", 0))

    def thoughts(self, at: int) -> int:
        """Count a reply's reasoning, which is sent again until the user speaks.

        Where it is hidden, its tokens are estimated from the length of its encrypted form.
        """
        rule = self.constants.get("hidden")
        if not rule or rule["field"] not in self.messages[at]:
            return 0
        length = self.messages[at][rule["field"]]
        return int(max(round(length / rule["letters"]) - rule["less"], 0))

    def thoughts_after(self, at: int, before: int) -> int:
        """Count the reasoning that is sent up to this message, given that up to the one before."""
        return 0 if self.messages[at]["role"] == "user" else before + self.thoughts(at)

    def output(self, message: Json) -> int:
        """Count a reply as output, without its reasoning."""
        around = self.constants.get("call_written", 0) * len(calls_of(message))
        return int(self.text_and_calls(message) + around + self.constants.get("output", 0))

    def text_and_calls(self, message: Json) -> int:
        """Count a message's text, and the names and arguments of its calls."""
        return self.text(message) + sum(map(self.count, texts_of_calls(message)))

    def picture(self, picture: Picture) -> int | None:
        """Count a picture. The result is None if the model's rule is not known."""
        return None

    def pictures(self, message: Json) -> int:
        """Count those of a message's pictures that have a rule."""
        if "pictures" not in message:
            return 0
        return sum(self.picture(Picture(*picture)) or 0 for picture in message["pictures"])

    def text(self, message: Json) -> int:
        """Count a message's parts, each by itself."""
        return sum(map(self.count, parts_of(message)))

    def role(self, at: int) -> str | None:
        """Return the role at a position, or None outside the conversation."""
        return self.messages[at]["role"] if 0 <= at < len(self.messages) else None


@by_identity
def _functions_of(tools: list[Json]) -> list[Json]:
    """The same tools give the same list, so that a maker can keep what it writes of them."""
    return [tool["function"] for tool in tools]


def parts_of(message: Json) -> list[str]:
    """Return the text parts of a message."""
    content = message["content"]
    if isinstance(content, list):
        return content
    return [content] if content else []


def calls_of(message: Json) -> list[Json]:
    """Return the name and the arguments of each call in a message."""
    return [call["function"] for call in message["tool_calls"]] if "tool_calls" in message else []


def texts_of_calls(message: Json) -> list[str]:
    """Return the names and the arguments of a message's calls, as texts."""
    return [text for call in calls_of(message) for text in call.values()]


def compact(value: Any) -> str:
    """Write JSON with no spaces."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def object_in(value: Any) -> Json:
    """Return a value if it is an object. A schema from a log may hold anything anywhere."""
    return value if isinstance(value, dict) else {}


def list_in(value: Any) -> list[Any]:
    """Return a value if it is a list."""
    return value if isinstance(value, list) else []


def inlined(schema: Any) -> Any:
    """Replace each `$ref` by what it names, except one that is recursive or past the limits."""
    refs_left = _MOST_REFS

    def follow(value: Any, open_refs: tuple[str, ...], depth: int) -> Any:
        nonlocal refs_left
        if isinstance(value, list):
            return [follow(item, open_refs, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value
        ref = value.get("$ref")
        if isinstance(ref, str) and ref not in open_refs and depth < _DEEPEST_REF:
            target = schema
            for step in ref.split("/")[1:]:
                target = object_in(target).get(step)
            if isinstance(target, dict) and refs_left:
                refs_left -= 1
                rest = {key: member for key, member in value.items() if key != "$ref"}
                return follow(target | rest, (*open_refs, ref), depth + 1)
        return {key: follow(value[key], open_refs, depth + 1) for key in value if key != "$defs"}

    return follow(schema, (), 0)
