"""The functions that workers run. Each returns a small result, which is cheap to send back."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from harness.base.hashing import digest_of
from harness.catalog.kinds import adapter
from harness.corpus.census import batches
from harness.corpus.document import ReadLog, Shard
from harness.corpus.named import named_documents
from harness.errors import InputError
from harness.measure.audit import Audit, audit
from harness.measure.pieces import Piece, pieces_of
from harness.measure.tally import Counts, Tally
from harness.protocol import CountsMerges, KnowsLimits, Limits, Spec, Tokenizer, Trains
from harness.workers.cache import Files
from harness.workers.handle import Handle, saved_files


@dataclass(frozen=True)
class Description:
    """A tokenizer's size, the hash of its files, and how it cuts the example sentences."""

    vocab_size: int
    fingerprint: str
    example: Mapping[str, tuple[Piece, ...]]
    excerpt: Mapping[str, tuple[Piece, ...]]


def train(
    spec: Spec, texts: Sequence[str], size: int, special: Sequence[str], scratch: Path
) -> Files:
    """Train a tokenizer, and return its saved files."""
    return saved_files(cast(Trains, adapter(spec.kind)).train(spec, texts, size, special), scratch)


def limits(spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits:
    """Return the smallest and largest vocabulary that the trainer can make from `texts`."""
    return cast(KnowsLimits, adapter(spec.kind)).limits(spec, texts, special)


def files_of(handle: Handle) -> Files:
    """Return the tokenizer's saved files."""
    return handle.files or saved_files(handle.open(), handle.scratch)


def describe(
    handle: Handle, example: Mapping[str, str], excerpt: Mapping[str, str] | None = None
) -> Description:
    """Describe the tokenizer. `example` holds one sentence for each language."""
    tokenizer = handle.open()
    # An object need not be able to save itself, so it is known by what it does.
    files = files_of(handle) if handle.tokenizer is None else {"": _behaviour(tokenizer)}
    hashes = [hashlib.sha256(content).hexdigest() for content in files.values()]
    cut = [
        {tag: pieces_of(tokenizer, text) for tag, text in texts.items()}
        for texts in (example, excerpt or {})
    ]
    return Description(tokenizer.vocab_size, digest_of(hashes), *cut)


def _behaviour(tokenizer: Tokenizer) -> bytes:
    texts = [document.text for document in named_documents("sample")]
    return repr((tokenizer.vocab_size, tokenizer.encode_batch(texts))).encode()


def engine_name(handle: Handle) -> str | None:
    """Name the faster engine that counts for this handle, if there is one."""
    engine = handle.meter().encoder.engine
    return engine.name if engine else None


def size_of(handle: Handle) -> int:
    """Return the tokenizer's vocabulary size."""
    return handle.open().vocab_size


def audit_of(handle: Handle) -> Audit:
    """Audit the tokenizer's vocabulary."""
    return audit(handle.open())


def measure(handle: Handle, words: bool, shard: Shard) -> dict[str, Tally]:
    """Tally a shard by language. Without `words`, the figures about words are left out."""
    return handle.meter().measure(shard, words)


def count(handle: Handle, shard: Shard) -> Counter[tuple[str, str]]:
    """Count only the tokens and characters of a shard, by language."""
    return handle.meter().count(shard)


def lengths(handle: Handle, shard: Shard) -> Counts:
    return np.fromiter((tokens for _, tokens in handle.meter().lengths(shard)), np.int64)


def counts_merges(handle: Handle) -> bool:
    """Tell whether the tokenizer can count how often each merge applies."""
    return isinstance(handle.open(), CountsMerges)


def merge_counts(handle: Handle, shard: Shard) -> Counts:
    """Count how often each merge applies in a shard."""
    tokenizer = cast(CountsMerges, handle.open())
    total = np.array(tokenizer.merge_counts([]), np.int64)
    for batch in batches(shard.documents(ReadLog())):
        total += np.array(tokenizer.merge_counts([d.text for d in batch]), np.int64)
    return total


def training_seconds(spec: Spec, texts: Sequence[str], size: int, special: Sequence[str]) -> float:
    """Time one training run."""
    trainer = cast(Trains, adapter(spec.kind))
    # Keeps imports and compiling out of the time.
    with suppress(InputError):  # Parity cannot be trained without aligned text.
        trainer.train(spec, ["a short text to warm up on"], size, special)
    return _seconds(lambda: trainer.train(spec, texts, size, special))


def encoding_seconds(handle: Handle, texts: Sequence[str]) -> float:
    """Time the encoding of `texts`."""
    tokenizer = handle.open()
    tokenizer.encode_batch(["a short text to warm up on"])
    return _seconds(lambda: tokenizer.encode_batch(texts))


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
