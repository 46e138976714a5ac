"""The bytes of a vocabulary's tokens: from a whole pre-token to its id, and from ids to text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from harness.base.arrays import lengths_of
from harness.bpe.fast.arrays import (
    HASH_MULTIPLIER,
    NONE,
    PADDING,
    Bytes,
    Int32s,
    Int64s,
    first_bytes,
    insert,
    mask_for,
    same_bytes,
)
from harness.bpe.fast.intrinsics import copy_16_bytes
from harness.bpe.fast.jit import Kernel, inlined

KEY_BYTES = 23
"""A word's key is three integers: this many of its bytes, and then its length."""
MOST_TOKENS = 1 << 19
_TAG_BITS = 0x7FF8_0000


class Tokens(NamedTuple):
    """Token i is utf8[bounds[i]:bounds[i + 1]]."""

    utf8: Bytes
    bounds: Int32s
    slots: Int32s
    """An open hash table of the tokens that are taken whole: NONE, or some hash bits and an id."""
    slot_mask: int

    @property
    def size(self) -> int:
        """The number of ids."""
        return len(self.bounds) - 1

    def is_valid(self) -> bool:
        """Say whether every search and every token stays inside the arrays."""
        if len(self.slots) != self.slot_mask + 1 or len(self.slots).bit_count() != 1:
            return False
        ids = self.slots[self.slots != NONE] % MOST_TOKENS
        places = np.concatenate(([0], self.bounds, [len(self.utf8) - PADDING]))
        is_in_order = (np.diff(places) >= 0).all()
        return bool(is_in_order and len(ids) < len(self.slots) and (ids < self.size).all())

    def with_whole(self, ids: Int64s) -> "Tokens":
        """Return a copy in which a pre-token that spells one of these tokens is not merged."""
        starts = self.bounds[ids]
        lengths = self.bounds[ids + 1] - starts
        keys = np.lib.stride_tricks.sliding_window_view(self.utf8, KEY_BYTES + 1)[starts]
        keys *= np.arange(KEY_BYTES + 1) < lengths[:, None]
        keys[:, KEY_BYTES] = np.minimum(lengths, KEY_BYTES + 1)
        hashes = hash_of(*keys.view(np.int64).T)
        mask = mask_for(len(ids))
        slots = np.full(mask + 1, NONE, np.int32)
        insert(slots, hashes & _TAG_BITS | ids, hashes & mask, mask)
        return self._replace(slots=slots, slot_mask=mask)

    def decode(self, ids: Int32s, most_bytes: int) -> bytes:
        """Join the bytes of valid ids. It stops before a token that would pass `most_bytes`."""
        text = np.empty(most_bytes + PADDING, np.uint8)
        size = join_tokens(_Decoding(self, ids, text), len(ids), most_bytes)
        return text[:size].tobytes()


def tokens_of(spellings: Sequence[bytes]) -> Tokens:
    """Lay out tokens, given by id. None is taken whole."""
    utf8 = np.frombuffer(b"".join([*spellings, bytes(PADDING)]), np.uint8)
    bounds = np.append(0, lengths_of(spellings).cumsum()).astype(np.int32)
    return Tokens(utf8, bounds, np.full(1, NONE, np.int32), 0)


@inlined
def key_of(utf8: Bytes, start: int, length: int) -> tuple[int, int, int]:
    """Read a word's key. Words of up to KEY_BYTES are equal if their keys are."""
    low = first_bytes(utf8, start, min(length, 8))
    middle = first_bytes(utf8, start + 8, min(max(length - 8, 0), 8))
    high = first_bytes(utf8, start + 16, min(max(length - 16, 0), 7))
    return low, middle, high | min(length, KEY_BYTES + 1) << 56


@inlined
def hash_of(low: Any, middle: Any, high: Any) -> Any:
    """Hash a key to 32 bits."""
    hash = (high * HASH_MULTIPLIER) ^ middle
    hash = ((hash ^ (hash >> 29)) * HASH_MULTIPLIER) ^ low
    return (((hash ^ (hash >> 29)) * HASH_MULTIPLIER) >> 32) & 0xFFFFFFFF


@inlined
def whole_token(tokens: Tokens, hash: int, utf8: Bytes, start: int, length: int) -> int:
    """Find the token that a pre-token is taken as, or NONE."""
    slot = hash & tokens.slot_mask
    while tokens.slots[slot] != NONE:
        if not (tokens.slots[slot] ^ hash) & _TAG_BITS:
            id: int = tokens.slots[slot] & (MOST_TOKENS - 1)
            at = tokens.bounds[id]
            is_as_long = tokens.bounds[id + 1] - at == length
            if is_as_long and same_bytes(tokens.utf8, at, utf8, start, length):
                return id
        slot = (slot + 1) & tokens.slot_mask
    return NONE


class _Decoding(NamedTuple):
    tokens: Tokens
    ids: Int32s
    text: Bytes


@Kernel
def join_tokens(state: _Decoding, count: int, most_bytes: int) -> int:
    """Write the bytes of the first `count` ids, and return their number."""
    tokens = state.tokens
    size = 0
    for at in range(count):
        start = tokens.bounds[state.ids[at]]
        length = tokens.bounds[state.ids[at] + 1] - start
        if size + length > most_bytes:
            break
        offset = 0
        while offset < length:
            copy_16_bytes(state.text, size + offset, tokens.utf8, start + offset)
            offset += 16
        size += length
    return size
