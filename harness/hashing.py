"""Hashes that are the same on every machine and in every version."""

import hashlib
import json

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]


def key_bytes(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8]


def keys_of(texts: list[str]) -> Keys:
    return np.frombuffer(b"".join(map(key_bytes, texts)), "<u8")


def scrambled(keys: Keys, seed: int) -> Keys:
    """A seeded one-to-one shuffle of 64-bit keys, with SplitMix64's constants."""
    mixed: Keys = keys + keys_of([f"seed {seed}"])
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def digest_of(*values: object) -> str:
    """Sixteen hex digits for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
