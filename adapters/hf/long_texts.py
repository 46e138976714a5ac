"""Cutting a long text into parts for `tokenizers`, which needs some 170 bytes for each byte."""

import re
from collections.abc import Callable
from itertools import islice

PART_CHARS = 100_000
_CONTEXT = 500
_TRIES = 4
# Before a space between two letters, or on either side of a line end between two other characters.
_LIKELY_CUT = re.compile(
    r"(?<=[^\W\d])(?= [^\W\d])|(?<=\S)(?=\n\S)|(?<=\S\n)(?=\S)|(?<=[^\W\d])(?=[，。、])"
)


def in_parts(text: str, encode: Callable[[str], list[int]]) -> list[str]:
    """Cut `text` into parts of about `PART_CHARS` whose ids, joined, are those of the whole.

    A cut is made only where it leaves the ids of the text around it as they were. A pipeline that
    has no such place, such as one that puts a space before every text, gets the text whole.
    """
    parts, start = [], 0
    for goal in range(PART_CHARS, len(text) - PART_CHARS // 2, PART_CHARS):
        places = islice(_LIKELY_CUT.finditer(text, goal, goal + PART_CHARS // 4), _TRIES)
        if cut := next((at.start() for at in places if _is_safe(text, at.start(), encode)), None):
            parts.append(text[start:cut])
            start = cut
    return [*parts, text[start:]]


def _is_safe(text: str, cut: int, encode: Callable[[str], list[int]]) -> bool:
    after = text[cut : cut + _CONTEXT]
    # Two lengths, in case a pipeline counts characters from the start of the text.
    befores = (text[cut - length : cut] for length in (_CONTEXT, _CONTEXT + 1))
    return all(encode(before + after) == encode(before) + encode(after) for before in befores)
