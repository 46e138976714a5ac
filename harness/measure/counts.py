"""What takes the place of `BulkEncoder` for a tokenizer that only counts."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from harness.measure.batch import Texts
from harness.measure.bulk import Encoded
from harness.protocol import TokenCounter

_MOST_REMEMBERED = 500_000


class CountEncoder:
    """Counts each distinct text once. Its ids are placeholders, which only tell texts apart."""

    engine = None

    def __init__(self, counter: TokenCounter) -> None:
        self._counter = counter
        self._counts: dict[bytes, int] = {}

    def encode(self, texts: Texts, decode: bool) -> Encoded:
        """Give each text's length. Nothing can be decoded, so none is known to have changed."""
        lengths = np.fromiter(map(self._count, texts.strings), np.int64)
        return Encoded(np.zeros(lengths.sum(), np.int64), lengths, {})

    def for_one_shard(self) -> Callable[[Sequence[str]], list[list[int]]]:
        """Return an `encode_batch` under which two texts start alike only if they are equal."""
        return lambda texts: [[hash(text)] * self._count(text) for text in texts]

    def _count(self, text: str) -> int:
        key = hashlib.blake2b(text.encode(), digest_size=16).digest()
        if key not in self._counts:
            if len(self._counts) >= _MOST_REMEMBERED:
                self._counts.clear()
            self._counts[key] = self._counter.count(text)
        return self._counts[key]
