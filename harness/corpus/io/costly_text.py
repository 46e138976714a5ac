"""Noticing text that costs more than it seems to: decomposed text, base64 and quoted-printable.

Each check takes a small part of the time that normalising or searching the text would.
"""

import re
import unicodedata
from itertools import repeat

# Accents, Arabic hamza, Hangul vowels and finals, and the voicing marks of kana.
_COMBINING = re.compile("[\u0300-\u036f\u0653-\u0655\u1161-\u1175\u11a8-\u11c2\u3099\u309a]")
_COMBINING_STARTS = (b"\xcc", b"\xcd", b"\xd9", b"\xe1", b"\xe3")
_SLICE = 2048
_WORTH_AN_ARRAY = 50_000
_BEFORE_A_MARK = 2

SHORTEST_TEXT = 100
_LEAST_SHARE = 0.2
_MOST_PROBES = 32
_PROBE = re.compile(r"[A-Za-z0-9+/=\n]{24}").match
# Mail breaks base64 into lines of 76. Unlike a hash or a long name, it has both cases and digits.
_BASE64 = r"(?<![A-Za-z0-9+/])(?=[A-Z0-9+/]*+[a-z])(?=[a-z0-9+/]*+[A-Z])(?=[A-Za-z+/]*+[0-9])"
_ENCODED = re.compile(rf"{_BASE64}[A-Za-z0-9+/]{{60,}}|(?:=[0-9A-F]{{2}}){{3,}}")


def is_surely_composed(utf8: bytes) -> bool:
    """Rule out a text that has none of the bytes with which a combining character starts."""
    return not any(start in utf8 for start in _COMBINING_STARTS)


def high_bytes(text: str) -> bytes:
    """Return the Unicode block of each character. A lone surrogate raises UnicodeEncodeError."""
    utf16 = text.encode("utf-16-le")
    if len(text) < _WORTH_AN_ARRAY:
        return utf16[1::2]
    import numpy as np  # It is quicker, and lets other threads run.

    return bytes((np.frombuffer(utf16, "<u2") >> 8).astype(np.uint8).data)


def may_be_decomposed(text: str, blocks: bytes) -> bool:
    """Quickly rule out most texts, by their `high_bytes`, which are given as `blocks`."""
    # Kana's marks share their block with the punctuation of all CJK text.
    has_voicing = 0x30 in blocks and ("\u3099" in text or "\u309a" in text)
    return has_voicing or 0x03 in blocks or 0x06 in blocks or 0x11 in blocks


def is_decomposed(text: str) -> bool:
    """Whether NFC would join some characters of `text`. Ones that it only swaps do not count."""
    for start in range(0, len(text), _SLICE):
        part = text[start : start + _SLICE]
        if may_be_decomposed(part, high_bytes(part)):
            for mark in _COMBINING.finditer(text, start, start + _SLICE):
                near = text[max(mark.start() - _BEFORE_A_MARK, 0) : mark.end()]
                if len(unicodedata.normalize("NFC", near)) < len(near):
                    return True
    return False


def is_much_encoded(text: str) -> bool:
    """Whether a fifth or more of `text` is encoded. By tokens, that is nearly half of it."""
    step = max(len(text) // _MOST_PROBES, SHORTEST_TEXT)
    probes = range(SHORTEST_TEXT // 2, len(text), step)
    if not any(map(_PROBE, repeat(text), probes)):
        return False
    encoded = sum(run.end() - run.start() for run in _ENCODED.finditer(text))
    return encoded >= _LEAST_SHARE * len(text)
