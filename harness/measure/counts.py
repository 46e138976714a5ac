"""Counting tokens without their ids, and each distinct text only once."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Sequence

import numpy as np

from harness.measure.batch import Texts
from harness.measure.bulk import Encoded
from harness.protocol import BaseTokenizer, TokenCounter


def count_each(tokenizer: BaseTokenizer, texts: Sequence[str]) -> list[int]:
    """Count the tokens of each text, whether or not the tokenizer has ids."""
    if isinstance(tokenizer, TokenCounter):
        return [tokenizer.count(text) for text in texts]
    return [len(ids) for ids in tokenizer.encode_batch(texts)]


def text_hash(text: str) -> bytes:
    """Hash a text to the sixteen bytes under which its count is remembered."""
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


class CountEncoder:
    """Takes the place of `BulkEncoder`, with ids that are placeholders and only tell texts apart.

    It remembers the counts of the `most` texts that it saw last, by their hashes. It serves one
    thread at a time.
    """

    engine = None

    def __init__(self, tokenizer: BaseTokenizer, most: int = 500_000) -> None:
        self._tokenizer = tokenizer
        self._most = most
        self._counts: OrderedDict[bytes, int] = OrderedDict()

    def encode(self, texts: Texts, decode: bool) -> Encoded:
        """Give each text's length. Nothing can be decoded, so none is known to have changed."""
        lengths = np.array(self._lengths(texts.strings), np.int64)
        return Encoded(np.zeros(lengths.sum(), np.int64), lengths, {})

    def for_one_shard(self) -> Callable[[Sequence[str]], list[list[int]]]:
        """Return an `encode_batch` under which two texts start alike only if they are equal."""
        return self._placeholders

    def _placeholders(self, texts: Sequence[str]) -> list[list[int]]:
        lengths = self._lengths(texts)
        return [[hash(text)] * length for text, length in zip(texts, lengths, strict=True)]

    def _lengths(self, texts: Sequence[str]) -> list[int]:
        counts = self._counts
        keys = list(map(text_hash, texts))
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in counts}
        if new:
            counts.update(zip(new, count_each(self._tokenizer, list(new.values())), strict=True))
        lengths = [counts[key] for key in keys]
        for key in keys:
            counts.move_to_end(key)
        while len(counts) > self._most:
            counts.popitem(last=False)
        return lengths
