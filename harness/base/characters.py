"""Text as arrays of character classes, for work that must not loop in Python."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray

SPACE, LETTER, DIGIT, MARK, OTHER = range(1, 6)
CLASS_BITS = 7
UNSPACED = 8
"""The trait of scripts that are written without spaces."""

_BY_CATEGORY = {"L": LETTER, "N": DIGIT, "M": MARK}
# Thai, Lao, Tibetan, Myanmar; Khmer; kana; Han.
_UNSPACED_SCRIPT = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
)

# Filled as characters are met; 0 is "not looked up yet".
_traits = np.zeros(0x110000, np.uint8)
# A slice of this size fits the processor's cache, and a new code point slows only its own slice.
_SLICE = 1 << 15


def code_points(text: str) -> NDArray[np.uint32]:
    """Return the code point of each character."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def classes_of(points: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """Classify each code point as SPACE, LETTER, DIGIT, MARK or OTHER."""
    return traits_of(points) & np.uint8(CLASS_BITS)


def traits_of(points: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """Return each code point's class, with the bit UNSPACED set where it applies."""
    if len(points) > _SLICE:
        starts = range(0, len(points), _SLICE)
        return np.concatenate([traits_of(points[at : at + _SLICE]) for at in starts])
    traits = _traits.take(points)
    if traits.min(initial=1):
        return traits
    new = np.flatnonzero(traits == 0)
    for point in np.flatnonzero(np.bincount(points[new])).tolist():
        _traits[point] = _look_up(chr(point))
    traits[new] = _traits.take(points[new])
    return traits


def _look_up(character: str) -> int:
    category = unicodedata.category(character)
    traits = SPACE if character.isspace() else _BY_CATEGORY.get(category[0], OTHER)
    if _UNSPACED_SCRIPT.match(character):
        traits |= UNSPACED
    return traits


def long_runs(text: str, longest: int) -> list[tuple[int, int]]:
    """Return the start and end of each run of one class that has more than `longest` characters."""
    classes = classes_of(code_points(text))
    changes = np.flatnonzero(classes[1:] != classes[:-1]) + 1
    edges = np.concatenate(([0], changes, [len(text)]))
    return [(edges[run], edges[run + 1]) for run in np.flatnonzero(np.diff(edges) > longest)]
