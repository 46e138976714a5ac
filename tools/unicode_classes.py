"""Write harness/bpe/classes.tsv by asking tiktoken which characters each class matches.

Run `python -m tools.unicode_classes` when a new tiktoken knows a newer Unicode.
"""

import itertools
import sys

from harness.base.files import write_atomically
from harness.bpe.classes import CLASSES, TABLE
from harness.bpe.production_patterns import matched_by_tiktoken


def every_character() -> str:
    return "".join(map(chr, itertools.chain(range(0xD800), range(0xE000, sys.maxunicode + 1))))


def table_text() -> str:
    text = every_character()
    names = ["other"] * (sys.maxunicode + 1)
    for name, (_, members) in CLASSES.items():
        for character in matched_by_tiktoken(members, text):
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
