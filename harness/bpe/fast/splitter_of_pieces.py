"""Splitting for a SentencePiece BPE, which has no pattern.

A user-defined piece is matched before any merge. The rest of the text is split between any two
characters that no piece holds side by side, since no merge can cross there.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from harness.base.characters import code_points
from harness.bpe.classes import CODE_POINTS
from harness.bpe.fast.arrays import HASH_MULTIPLIER
from harness.bpe.fast.jit import Kernel, inlined
from harness.bpe.fast.splitter import AT_PIECES, NEIGHBOUR_BITS, SplitState, Splitting, code_point
from harness.bpe.fast.trie import longest_token, trie_of


def splitting_for(merged: Iterable[str], user_defined: Mapping[str, int]) -> Splitting:
    """Make the tables. A character's class says whether a user-defined piece starts with it."""
    classes = np.zeros(CODE_POINTS, np.uint8)
    classes[[ord(piece[0]) for piece in user_defined]] = True
    points = code_points("\0".join(merged)).astype(np.int64)
    bits = np.zeros(NEIGHBOUR_BITS, np.bool_)
    bits[_bit_of(points[:-1], points[1:])] = True
    trie = trie_of({piece.encode(): id for piece, id in user_defined.items()})
    return Splitting(AT_PIECES, 0, classes, trie, np.packbits(bits, bitorder="little"))


@Kernel
def split_at_pieces(state: SplitState, documents: int, _: int) -> int:
    """Do as `split` does."""
    utf8, classes = state.text
    splitting = state.splitting
    at = count = previous = 0
    state.bounds[0] = 0
    for document in range(documents):
        end = state.document_ends[document]
        may_join = 0
        while at < end:
            point, after = code_point(utf8, at)
            piece_end = at
            if classes[point]:
                _, piece_end = longest_token(splitting.user_defined, utf8, at, end)
            is_ordinary = piece_end == at
            bit = _bit_of(previous, point)
            joins = may_join & is_ordinary & (splitting.neighbours[bit >> 3] >> (bit & 7))
            # Arithmetic moves the last bound or adds one: a branch here could not be predicted.
            count += 1 - joins
            at = max(after, piece_end)
            state.bounds[count] = at
            previous = point
            may_join = int(is_ordinary)
    return count


@inlined
def _bit_of(left: Any, right: Any) -> Any:
    return (((left << 21 | right) * HASH_MULTIPLIER) >> 40) & (NEIGHBOUR_BITS - 1)
