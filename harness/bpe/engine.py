"""The fast engine: the merges and ids of the textbook version, from compiled kernels."""

from collections.abc import Sequence

from harness.bpe.encoder import Encoder
from harness.bpe.model import Model, Settings
from harness.bpe.words import untrained

__all__ = ["Encoder", "base_size", "train"]


def train(texts: Sequence[str], vocab_size: int, settings: Settings) -> Model:
    """Stops short of `vocab_size` when no pair is left that occurs `min_frequency` times."""
    from harness.bpe import trainer

    return trainer.train(texts, vocab_size, settings)


def base_size(texts: Sequence[str], settings: Settings) -> int:
    """The smallest vocabulary size for these texts."""
    return untrained(texts, settings).base_size
