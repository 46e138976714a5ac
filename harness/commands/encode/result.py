"""What `encode_to` returns, and saves as shards.json."""

from dataclasses import dataclass

from harness.study.corpus_result import CorpusResult


@dataclass(frozen=True)
class IdFile:
    """One flat file of ids."""

    path: str
    """Relative to shards.json."""
    part: str
    documents: int
    tokens: int
    """End tokens included."""


@dataclass(frozen=True, kw_only=True)
class EncodedCorpus(CorpusResult):
    """The result of `encode_to`, which is also saved as shards.json."""

    spec: str
    fingerprint: str
    """The hash of the tokenizer's files, as reports give it."""
    vocab_size: int
    dtype: str
    """`uint16` or `uint32`, always little-endian."""
    eos: str | None
    eos_id: int | None
    folder: str
    files: tuple[IdFile, ...]
