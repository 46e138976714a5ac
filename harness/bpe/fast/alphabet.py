"""How kernels spell a pre-token in ids of the base alphabet."""

from typing import NamedTuple

import numpy as np

from harness.bpe.classes import CODE_POINTS, whitespace
from harness.bpe.fast.arrays import NONE, Bytes, Int32s
from harness.bpe.fast.jit import inlined
from harness.bpe.fast.splitter import code_point
from harness.bpe.model import Model

_DROPPED = -2


class Alphabet(NamedTuple):
    """A base alphabet, in a form that kernels can read."""

    byte_ids: Int32s
    has_characters: int = False
    character_ids: Int32s = np.empty(0, np.int32)
    """The id of each code point, or NONE for one that is spelled in bytes."""
    word_end: int = NONE
    """The id of </w>, if words end in it."""

    def is_valid(self, id_limit: int) -> bool:
        """Say whether all text is spelled in ids below the limit, at most one for each byte."""
        sizes = (len(self.byte_ids), len(self.character_ids))
        if sizes != (256, CODE_POINTS if self.has_characters else 0) or self.word_end != NONE:
            return False
        ids = np.append(self.byte_ids, self.character_ids[self.character_ids != NONE])
        return bool(ids.min() >= 0 and ids.max() < id_limit)


def alphabet_of(model: Model) -> Alphabet:
    """Lay out a model's base alphabet for the kernels."""
    first = model.first_symbol
    if model.unk_id is None:
        return Alphabet(np.arange(first, first + 256, dtype=np.int32))
    ids = np.full(CODE_POINTS, model.unk_id, np.int32)
    ids[list(map(ord, model.characters))] = range(first + 1, model.base_size)
    ids[list(map(ord, whitespace()))] = _DROPPED
    return Alphabet(np.empty(0, np.int32), has_characters=True, character_ids=ids, word_end=first)


@inlined
def spell(alphabet: Alphabet, utf8: Bytes, start: int, end: int, out: Int32s, at: int) -> int:
    """Write the ids of utf8[start:end] from out[at] on, and return where they end."""
    while start < end:
        id, after = NONE, end
        if alphabet.has_characters:
            point, after = code_point(utf8, start)
            id = alphabet.character_ids[point]
        if id == _DROPPED:  # The whole pre-token is whitespace.
            return at
        if id == NONE:
            while start < after:
                out[at] = alphabet.byte_ids[utf8[start]]
                at += 1
                start += 1
        else:
            out[at] = id
            at += 1
        start = after
    if alphabet.word_end == NONE:
        return at
    out[at] = alphabet.word_end
    return at + 1
