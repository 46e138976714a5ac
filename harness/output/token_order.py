"""The order of tokens in a text that runs from right to left, in whole or in part.

A browser takes each token's box for a character with no direction. Unicode's invisible marks
between the boxes tell it their directions, so that it orders them as it would the text.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from harness.measure.pieces import Piece

_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "0", "AN": "0", "CS": "."}
_MARKS = {"L": "&lrm;", "R": "&rlm;"}
_NUMBER = re.compile(r"0+(?:\.0+)*")
_OPEN_LEFT_TO_RIGHT = "&#x2066;"
_CLOSE = "&#x2069;"


def direction_marks(text: str, pieces: Sequence[Piece]) -> dict[int, str]:
    """Give the element that goes before each piece, or after the last. Most texts need none.

    >>> direction_marks("אב", [Piece(letter, (0,), (letter,)) for letter in "אב"])[1]
    '<i data-mark="&rlm;&rlm;" data-next="R"></i>'
    """
    if not _RIGHT_TO_LEFT.search(text):
        return {}
    kinds = "".join(_kind_of(piece.spelling) for piece in pieces)
    own = [_MARKS.get(kind, "") for kind in kinds]
    marks = [before + after for before, after in zip(["", *own], [*own, ""], strict=True)]
    for number in _NUMBER.finditer(kinds):  # A number runs from left to right in any script.
        marks[number.start()] += _OPEN_LEFT_TO_RIGHT
        marks[number.end()] = _CLOSE + marks[number.end()]
    return {
        at: f'<i data-mark="{mark}" data-next="{kinds[at : at + 1]}"></i>'
        for at, mark in enumerate(marks)
        if mark
    }


@lru_cache(20_000)
def _kind_of(spelling: str) -> str:
    """Give the direction of a piece's letters, or else say if it is a number or a separator."""
    found = [_KINDS.get(unicodedata.bidirectional(character)) for character in spelling]
    return next((kind for kind in "RL0." if kind in found), " ")
