"""What workers do besides measuring. Each task returns a small result, cheap to send back."""

import hashlib
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from harness.abilities import CountsMerges, Limits
from harness.base.arrays import Counts
from harness.base.digest import digest_of
from harness.base.work_cache import Cache, Files
from harness.catalog.foreign import with_ids, wrapped
from harness.catalog.kinds import adapter, trainer_of
from harness.corpus.document import ReadLog, Shard
from harness.corpus.named import named_documents
from harness.corpus.survey import batches
from harness.errors import InputError
from harness.measure.audit import Audit, audit
from harness.measure.pieces import Piece, pieces_of
from harness.protocol import BaseTokenizer, Spec, TokenCounter
from harness.workers.handle import Handle, files_of


@dataclass(frozen=True)
class Description:
    """A tokenizer's size, the hash of its files, and how it tokenizes the example sentences."""

    vocab_size: int | None
    """None for a tokenizer that only counts."""
    fingerprint: str
    has_files: bool
    """If not, the fingerprint hashes a sample's ids, which prove too little to cache by."""
    example: Mapping[str, tuple[Piece, ...]]
    excerpt: Mapping[str, tuple[Piece, ...]]


def train(
    spec: Spec,
    texts: Sequence[str],
    size: int,
    special: Sequence[str],
    added: Sequence[str],
    scratch: Path,
) -> Files:
    """Train a tokenizer, and return its saved files. `added` are some of `special`."""
    trained = trainer_of(spec).train(spec, texts, size, special)
    if added:
        trained = adapter(spec.kind).as_added(trained, added)
    return files_of(wrapped(trained), scratch)


def limits(spec: Spec, texts: Sequence[str], special: Sequence[str]) -> Limits | None:
    """Return the smallest vocabulary that the trainer can make from `texts`, if it says."""
    return adapter(spec.kind).limits(spec, texts, special)


def describe(
    handle: Handle,
    example: Mapping[str, str] | None = None,
    excerpt: Mapping[str, str] | None = None,
    cached: bool = False,
) -> Description:
    """Describe the tokenizer. `example` and `excerpt` each hold one short text a language."""
    tokenizer = handle.open()
    files_hash = _cached_files_hash(handle) if cached and handle.cache_key else _files_hash(handle)
    return Description(
        vocab_size=tokenizer.vocab_size,
        fingerprint=files_hash or _hash_of([_behaviour(tokenizer)]),
        has_files=bool(files_hash),
        example=_pieces_by_language(tokenizer, example or {}),
        excerpt=_pieces_by_language(tokenizer, excerpt or {}),
    )


def _files_hash(handle: Handle) -> str:
    """Hash the files that the tokenizer saves, or give "" if there are none."""
    files = None
    if not handle.is_object:
        with suppress(NotImplementedError):  # A plugin that only loads needs no `save`.
            files = handle.saved_files()
    return _hash_of(files.values()) if files else ""


def _cached_files_hash(handle: Handle) -> str:
    key = digest_of("files", handle.cache_key)
    entry = Cache(enabled=True).get_or_make(key, lambda: {"hash": _files_hash(handle).encode()})
    return entry["hash"].decode()


def _hash_of(contents: Iterable[bytes]) -> str:
    return digest_of([hashlib.sha256(content).hexdigest() for content in contents])


def _pieces_by_language(
    tokenizer: BaseTokenizer, texts: Mapping[str, str]
) -> dict[str, tuple[Piece, ...]]:
    return {language: pieces_of(tokenizer, text) for language, text in texts.items()}


def _behaviour(tokenizer: BaseTokenizer) -> bytes:
    texts = [document.text for document in named_documents("sample")]
    if isinstance(tokenizer, TokenCounter):
        return repr([tokenizer.count(text) for text in texts]).encode()
    return repr((tokenizer.vocab_size, tokenizer.encode_batch(texts))).encode()


def size_of(handle: Handle) -> int:
    """Return the tokenizer's vocabulary size. One that only counts raises InputError."""
    return with_ids(handle.open()).vocab_size


def audit_of(handle: Handle) -> Audit | None:
    """Audit the tokenizer's vocabulary, if it has one."""
    tokenizer = handle.open()
    return None if isinstance(tokenizer, TokenCounter) else audit(tokenizer)


def lengths(handle: Handle, shard: Shard) -> Counts:
    """Count the tokens of each document in a shard."""
    return np.fromiter((tokens for _, tokens in handle.meter().lengths(shard)), np.int64)


def counts_merges(handle: Handle) -> bool:
    """Tell whether the tokenizer can count how often each merge applies."""
    return isinstance(handle.open(), CountsMerges)


def merge_counts(handle: Handle, shard: Shard) -> Counts:
    """Count how often each merge applies in a shard."""
    tokenizer = cast(CountsMerges, handle.open())
    total = np.array(tokenizer.merge_counts([]), np.int64)
    for batch in batches(shard.documents(ReadLog())):
        texts = [document.text for document in batch]
        total += np.array(tokenizer.merge_counts(texts), np.int64)
    return total


def training_seconds(spec: Spec, texts: Sequence[str], size: int, special: Sequence[str]) -> float:
    """Time one training run."""
    trainer = trainer_of(spec)
    # Keeps imports and compiling out of the time.
    with suppress(InputError):  # Parity cannot be trained without aligned text.
        trainer.train(spec, ["a short text to warm up on"], size, special)
    return _seconds(lambda: trainer.train(spec, texts, size, special))


def encoding_seconds(handle: Handle, texts: Sequence[str]) -> float:
    """Time the encoding of `texts`."""
    tokenizer = handle.open()
    if isinstance(tokenizer, TokenCounter):
        tokenizer.count("a short text to warm up on")
        return _seconds(lambda: list(map(tokenizer.count, texts)))
    tokenizer.encode_batch(["a short text to warm up on"])
    return _seconds(lambda: tokenizer.encode_batch(texts))


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
