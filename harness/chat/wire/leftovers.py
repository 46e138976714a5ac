"""What is still in a request or a reply when it has been read, and so is not counted."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from harness.base.json_values import Repeated
from harness.chat.message import Chat
from harness.records.fields import Fields, LeftOut, snake_case

# These name or date a thing, also as the last word of a name. An object is never a label.
_LABEL = re.compile(
    r"(\w+_)?(u?u?ids?|type|role|name|model|status|reason|tier|format|signature|time|timestamp|at"
    r"|version|country|state)|from|speaker|author|sender|lang|language|phase|namespace"
)
_NOT_BILLED = re.compile(
    r"(\w+_)?(metadata|usage|headers?|filter_results)|stop|stop_sequences?"
    r"|annotations|citations|logprobs|cache_control|prompt_cache_\w+|parsed(_\w+)?"
)
# A data set or a gateway says these about a call, beside its messages.
_ABOUT_THE_CALL = re.compile(
    r"(\w+_)?(title|summary|tags?|labels?|category|topic|source|user|date|licen[cs]e|ur[il]|key)"
    r"|(\w+_)?error(_\w+)?|status_message|safety_\w+|moderation|provider"
)
_ASCII_WORD = re.compile(r"[!-~]{1,200}")


@lru_cache(maxsize=4096)
def is_not_billed(name: str, is_object: bool = False) -> bool:
    """Whether no provider bills a field of this snake_case name."""
    return bool(_NOT_BILLED.fullmatch(name) or (not is_object and _LABEL.fullmatch(name)))


class Leftovers:
    """Finds what was left out of one conversation."""

    def __init__(self, chat: Chat) -> None:
        self._chat = chat
        self._skipped: set[int] = set()

    def skip(self, value: Any) -> None:
        """Do not look into this object or list again."""
        self._skipped.add(id(value))

    def has_more(self, copy: Any) -> bool:
        """Whether what may be a copy of the messages has a text that they lack."""
        return any(self.within(copy, ""))

    def within(self, value: Any, place: str, is_sent: bool = False) -> Iterator[tuple[str, str]]:
        """Yield the kind and the place of each thing in `value` that was not counted."""
        if id(value) in self._skipped:
            return
        if isinstance(value, LeftOut):
            yield value.kind, place
        elif isinstance(value, list):
            for at, item in enumerate(value):
                if item is not None:
                    yield from self.within(item, f"{place}[{at}]", is_sent)
        elif isinstance(value, dict):
            yield from self._members(value, place, is_sent or getattr(value, "is_sent", False))
        elif isinstance(value, Repeated | bytes) or self._is_uncounted_text(value, is_sent):
            yield "other field", place

    def _members(self, holder: Any, place: str, is_sent: bool) -> Iterator[tuple[str, str]]:
        for key, value in holder.items():
            name = snake_case(key)
            if not value or isinstance(value, int | float):
                continue
            is_about = not is_sent and _ABOUT_THE_CALL.fullmatch(name)
            is_free = is_about or is_not_billed(name, isinstance(value, dict))
            if not is_free or isinstance(value, LeftOut):
                key = holder.spelling(key) if isinstance(holder, Fields) else key
                yield from self.within(value, f"{place}.{key[:40]}".strip("."), is_sent)

    def _is_uncounted_text(self, value: Any, is_sent: bool) -> bool:
        """Beside the messages, one ASCII word is a setting. Anywhere, a log may repeat a text."""
        if not isinstance(value, str) or (not is_sent and _ASCII_WORD.fullmatch(value)):
            return False
        return _without_spaces(value) not in self._counted

    @cached_property
    def _counted(self) -> set[str]:
        texts = [""]
        for message in self._chat.messages:
            texts += [*message.texts, message.text, message.reasoning]
            texts += [call.arguments for call in message.calls if isinstance(call.arguments, str)]
        return set(map(_without_spaces, texts))


def _without_spaces(text: str) -> str:
    return "".join(text.split())
