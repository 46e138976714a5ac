"""Character classes as tiktoken sees them. Python's own differ with its Unicode version."""

from bisect import bisect_right
from functools import cache
from pathlib import Path

TABLE = Path(__file__).with_name("classes.tsv")
CODE_POINTS = 0x110000

# One bit each, so that a set of classes is a mask.
UPPER, LOWER, CASELESS, MARK, NUMBER, SPACE, OTHER = (1 << bit for bit in range(7))
LETTER = UPPER | LOWER | CASELESS
HAN = 1 << 7
"""Only the class tables of Kimi and DeepSeek have this, each for its own set of characters."""

CLASSES = {
    "upper": (UPPER, r"\p{Lu}\p{Lt}"),
    "lower": (LOWER, r"\p{Ll}"),
    "caseless": (CASELESS, r"\p{Lm}\p{Lo}"),
    "mark": (MARK, r"\p{M}"),
    "number": (NUMBER, r"\p{N}"),
    "space": (SPACE, r"\s"),
}
"""By name: the bit, and what a regular expression has between its brackets. The rest is OTHER."""


@cache
def class_ranges() -> tuple[list[int], list[int]]:
    """List the code point at which each range starts, and the class of each range."""
    _comment, rows = TABLE.read_text("ascii").split("\n", 1)
    fields = rows.split()
    starts = [int(start, 16) for start in fields[0::2]]
    classes = [OTHER if name == "other" else CLASSES[name][0] for name in fields[1::2]]
    return starts, classes


def class_of(character: str) -> int:
    """Look up a character's class, such as `UPPER` or `SPACE`."""
    starts, classes = class_ranges()
    return classes[bisect_right(starts, ord(character)) - 1]


@cache
def whitespace() -> str:
    """List every whitespace character, as one string."""
    starts, classes = class_ranges()
    points: list[int] = []
    for at, kind in enumerate(classes):
        if kind == SPACE:
            points += range(starts[at], starts[at + 1])
    return "".join(map(chr, points))
