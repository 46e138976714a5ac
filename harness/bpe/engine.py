"""The fast engine: the merges and ids of the textbook version, from compiled kernels."""

from collections.abc import Sequence

from harness.bpe.fast.encoder import Encoder
from harness.bpe.fast.trainer import train
from harness.bpe.pretokens import untrained
from harness.bpe.settings import Settings

__all__ = ["Encoder", "base_size", "train"]


def base_size(texts: Sequence[str], settings: Settings) -> int:
    """Give the smallest vocabulary size for these texts: the tokens that exist before any merge."""
    return untrained(texts, settings).base_size
