"""The engine's interface, for now run by the textbook version."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness.bpe import reference
from harness.bpe.model import Model, Settings
from harness.bpe.words import untrained

train = reference.train


def base_size(texts: Sequence[str], settings: Settings) -> int:
    return untrained(texts, settings).base_size


class Encoder:
    def __init__(self, model: Model) -> None:
        self.model = model

    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        return reference.encode(self.model, text)

    def encode_batch(self, texts: Sequence[str]) -> list[list[int]]:
        return [self.encode(text) for text in texts]

    def encode_flat(self, texts: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        lists = self.encode_batch(texts)
        flat = [id for ids in lists for id in ids]
        return np.array(flat, np.int32), np.array([len(ids) for ids in lists], np.int64)
