"""Text as arrays of character classes, for work that must not loop in Python."""

import unicodedata

import numpy as np
from numpy.typing import NDArray

SPACE, LETTER, DIGIT, MARK, OTHER = range(1, 6)
_BY_CATEGORY = {"L": LETTER, "N": DIGIT, "M": MARK}

# Filled as characters are met; 0 is "not looked up yet".
_classes = np.zeros(0x110000, np.uint8)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def classes_of(points: NDArray[np.uint32]) -> NDArray[np.uint8]:
    classes = _classes.take(points)
    if classes.all():
        return classes
    for point in np.flatnonzero(np.bincount(points[classes == 0])).tolist():
        character = chr(point)
        category = unicodedata.category(character)[0]
        _classes[point] = SPACE if character.isspace() else _BY_CATEGORY.get(category, OTHER)
    return _classes.take(points)
