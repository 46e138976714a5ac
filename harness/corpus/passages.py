"""An even sample of a corpus's text, taken while it is read."""

import sys
from typing import NamedTuple

SAMPLE_CHARACTERS = 128_000
PASSAGE_CHARACTERS = 1000
_GOLDEN_RATIO = 0.618034


class Passage(NamedTuple):
    place: str
    text: str


class Sampler:
    """Takes `width` characters in every `stride` of the texts that pass, from `start` on.

    Their place in the stride varies, or texts of one length would all give the same part. By
    default it takes nothing.

    >>> sampler = Sampler(start=1, width=3, stride=5)
    >>> [passage.text for text in ("abcdefg", "hij") for passage in sampler.passages(text, "")]
    ['bcd', 'hij']
    """

    def __init__(self, start: int = sys.maxsize, width: int = 0, stride: int = 0) -> None:
        self._start = start
        """Where the next passage starts, from the next text's start. It may have begun already."""
        self._width = width
        self._stride = stride
        self._strides = 0
        self._room = 2 * SAMPLE_CHARACTERS
        """A compressed file may hold far more than its size suggests."""

    def passages(self, text: str, place: str) -> list[Passage]:
        taken = []
        while self._start < len(text) and self._room > 0:
            end = self._start + self._width
            taken.append(Passage(place, text[max(self._start, 0) : end]))
            self._room -= len(taken[-1].text)
            if end > len(text):
                break
            self._start += self._stride - self._shift()
            self._strides += 1
            self._start += self._shift()
        self._start -= len(text)
        return taken

    def _shift(self) -> int:
        return int(self._strides * _GOLDEN_RATIO % 1 * (self._stride - self._width))
