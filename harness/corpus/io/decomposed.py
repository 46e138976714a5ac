"""Noticing decomposed text, at a small part of the cost of normalising it."""

import re
import unicodedata

# Accents, Arabic hamza, Hangul vowels and finals, and the voicing marks of kana.
_COMBINING = re.compile("[\u0300-\u036f\u0653-\u0655\u1161-\u1175\u11a8-\u11c2\u3099\u309a]")
_SLICE = 2048
_BEFORE_A_MARK = 2


def high_bytes(text: str) -> bytes:
    """Which block of Unicode each character is in. A lone surrogate is a UnicodeEncodeError."""
    return text.encode("utf-16-le")[1::2]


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
