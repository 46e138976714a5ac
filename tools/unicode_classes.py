"""Write harness/bpe/classes.tsv by asking tiktoken which characters each class matches.

Run `python -m tools.unicode_classes` when a new tiktoken knows a newer Unicode.
"""

import itertools
import sys

import tiktoken

from harness.base.files import write_atomically
from harness.bpe.classes import TABLE

CLASS_PATTERNS = {
    "upper": r"[\p{Lu}\p{Lt}]",
    "lower": r"\p{Ll}",
    "caseless": r"[\p{Lm}\p{Lo}]",
    "mark": r"\p{M}",
    "number": r"\p{N}",
    "space": r"\s",
}


def every_character() -> str:
    return "".join(map(chr, itertools.chain(range(0xD800), range(0xE000, sys.maxunicode + 1))))


def matched(pattern: str, text: str) -> str:
    """What `pattern` matches of `text`: tiktoken drops the rest."""
    ranks = {bytes([byte]): byte for byte in range(256)}
    encoding = tiktoken.Encoding("probe", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return encoding.decode(encoding.encode_ordinary(text))


def table_text() -> str:
    text = every_character()
    names = ["other"] * (sys.maxunicode + 1)
    for name, pattern in CLASS_PATTERNS.items():
        for character in matched(pattern, text):
            names[ord(character)] = name
    lines = [
        "# Written by tools/unicode_classes.py. A class lasts until the next line's code point."
    ]
    lines += [
        f"{point:04X}\t{name}"
        for point, name in enumerate(names)
        if point == 0 or name != names[point - 1]
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    write_atomically(TABLE, table_text())
