"""How kernels spell a pre-token in ids of the base alphabet."""

from typing import NamedTuple

import numpy as np

from harness.bpe.classes import CODE_POINTS, whitespace
from harness.bpe.fast.arrays import Bytes, Int32s
from harness.bpe.fast.jit import inlined
from harness.bpe.fast.splitter import code_point
from harness.bpe.model import Model

_DROPPED = -1


class Alphabet(NamedTuple):
    """A model's base alphabet, in a form that kernels can read."""

    of_bytes: int
    first_symbol: int
    """The id of byte 0, or of </w>."""
    ids: Int32s
    """The id of each code point, where the alphabet is one of characters."""


def alphabet_of(model: Model) -> Alphabet:
    """Lay out a model's base alphabet for the kernels."""
    if model.unk_id is None:
        return Alphabet(True, model.first_symbol, np.empty(0, np.int32))
    ids = np.full(CODE_POINTS, model.unk_id, np.int32)
    ids[list(map(ord, model.characters))] = range(model.first_symbol + 1, model.base_size)
    ids[list(map(ord, whitespace()))] = _DROPPED
    return Alphabet(False, model.first_symbol, ids)


@inlined
def spell(alphabet: Alphabet, utf8: Bytes, start: int, end: int, out: Int32s, at: int) -> int:
    """Write the ids of utf8[start:end] from out[at] on, and return where they end."""
    if alphabet.of_bytes:
        for offset in range(end - start):
            out[at + offset] = alphabet.first_symbol + utf8[start + offset]
        return at + end - start
    while start < end:
        point, start = code_point(utf8, start)
        if alphabet.ids[point] == _DROPPED:  # The whole pre-token is whitespace.
            return at
        out[at] = alphabet.ids[point]
        at += 1
    out[at] = alphabet.first_symbol
    return at + 1
