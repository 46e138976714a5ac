"""Bringing text to NFC as `tokenizers` does, which is slow and knows fewer marks than Python.

A kernel finds the few words that NFC may change, and the library normalises only those.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from harness.bpe.classes import CODE_POINTS
from harness.bpe.fast.arrays import Bytes, Int32s
from harness.bpe.fast.jit import Kernel
from harness.bpe.fast.splitter import BLANK, code_point

# NFC may change two neighbours if the first has the bit above one of the second's.
_JOINS_PREVIOUS, _JOINS_NEXT, _IS_MARK, _ENDS_IN_MARK, _NEVER_STAYS = (1 << bit for bit in range(5))
_FIRST_MARK_BYTE = 0xCC
_LAST_TO_DECOMPOSE = 0x2FFFF


def nfc_table() -> Bytes:
    """Say of each code point in which ways NFC may change it, or its neighbours."""
    table = np.zeros(CODE_POINTS, np.uint8)
    for point in range(_LAST_TO_DECOMPOSE):
        character = chr(point)
        if unicodedata.combining(character):
            table[point] |= _IS_MARK | _ENDS_IN_MARK
        if unicodedata.is_normalized("NFD", character):
            continue
        if not unicodedata.is_normalized("NFC", character):
            table[point] |= _NEVER_STAYS
            continue
        first, *others = map(ord, unicodedata.normalize("NFD", character))
        table[point] |= _JOINS_NEXT | _ENDS_IN_MARK
        table[first] |= _JOINS_NEXT
        for other in others:
            table[other] |= _JOINS_PREVIOUS
    return table


class _Search(NamedTuple):
    utf8: Bytes
    table: Bytes
    spans: Int32s
    """Filled in: the start and the end of each word."""


def composed(text: bytes, table: Bytes) -> bytes:
    """Normalise valid UTF-8."""
    from tokenizers import normalizers

    normalize = cache(normalizers.NFC().normalize_str)
    spans = np.empty(len(text) + 1, np.int32)
    filled = find_doubtful_words(_Search(np.frombuffer(text, np.uint8), table, spans), len(text))
    parts = []
    done = 0
    for start, end in spans[:filled].reshape(-1, 2).tolist():
        parts += [text[done:start], normalize(text[start:end].decode()).encode()]
        done = end
    return b"".join([*parts, text[done:]])


@Kernel
def find_doubtful_words(search: _Search, size: int, _: int) -> int:
    """Fill in `spans`, and return where they end. No space or control joins its neighbours."""
    utf8, table = search.utf8, search.table
    at = filled = 0
    while at < size:
        if utf8[at] < _FIRST_MARK_BYTE:
            at += 1
            continue
        start = at
        point, at = code_point(utf8, at)
        doubts = table[point] & (_JOINS_PREVIOUS | _IS_MARK | _NEVER_STAYS)
        if 0 < doubts < _NEVER_STAYS:
            before = max(start - 1, 0)
            while utf8[before] & 0xC0 == 0x80:
                before -= 1
            previous, _ = code_point(utf8, before)
            doubts &= table[previous] >> 1
        if doubts:
            while start > 0 and utf8[start - 1] > BLANK:
                start -= 1
            while at < size and utf8[at] > BLANK:
                at += 1
            search.spans[filled], search.spans[filled + 1] = start, at
            filled += 2
    return filled
