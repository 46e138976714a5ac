"""What workers are asked to do. Only small results come back."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from harness.corpus.document import ReadLog, Shard
from harness.corpus.survey import batches
from harness.hashing import digest_of
from harness.measure.audit import Audit, audit
from harness.measure.pieces import Piece, pieces_of
from harness.measure.tally import Counts, Tally
from harness.protocol import CountsMerges, KnowsLimits, Limits, Trains
from harness.registry import adapter
from harness.run.cache import Files
from harness.run.handle import Handle, saved_files
from harness.spec import Spec


@dataclass(frozen=True)
class Description:
    vocab_size: int
    fingerprint: str
    example: Mapping[str, tuple[Piece, ...]]


def train(
    spec: Spec, texts: Sequence[str], size: int, special: Sequence[str], scratch: Path
) -> Files:
    return saved_files(cast(Trains, adapter(spec.kind)).train(spec, texts, size, special), scratch)


def limits(spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits:
    return cast(KnowsLimits, adapter(spec.kind)).limits(spec, texts, special)


def files_of(handle: Handle) -> Files:
    return handle.files or saved_files(handle.open(), handle.scratch)


def describe(handle: Handle, example: Mapping[str, str]) -> Description:
    tokenizer = handle.open()
    hashes = [hashlib.sha256(content).hexdigest() for content in files_of(handle).values()]
    pieces = {language: pieces_of(tokenizer, text) for language, text in example.items()}
    return Description(tokenizer.vocab_size, digest_of(hashes), pieces)


def size_of(handle: Handle) -> int:
    return handle.open().vocab_size


def audit_of(handle: Handle) -> Audit:
    return audit(handle.open())


def measure(handle: Handle, words: bool, shard: Shard) -> dict[str, Tally]:
    return handle.meter().measure(shard, words)


def count(handle: Handle, shard: Shard) -> Counter[tuple[str, str]]:
    return handle.meter().count(shard)


def counts_merges(handle: Handle) -> bool:
    return isinstance(handle.open(), CountsMerges)


def merge_counts(handle: Handle, shard: Shard) -> Counts:
    tokenizer = cast(CountsMerges, handle.open())
    total = np.array(tokenizer.merge_counts([]), np.int64)
    for batch in batches(shard.documents(ReadLog())):
        total += np.array(tokenizer.merge_counts([d.text for d in batch]), np.int64)
    return total


def training_seconds(spec: Spec, texts: Sequence[str], size: int, special: Sequence[str]) -> float:
    trainer = cast(Trains, adapter(spec.kind))
    # Keeps imports and compiling out of the time.
    trainer.train(spec, ["a short text to warm up on"], size, special)
    return _seconds(lambda: trainer.train(spec, texts, size, special))


def encoding_seconds(handle: Handle, texts: Sequence[str]) -> float:
    tokenizer = handle.open()
    tokenizer.encode_batch(["a short text to warm up on"])
    return _seconds(lambda: tokenizer.encode_batch(texts))


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
