"""Counting with a slow tokenizer, whose counts the cache keeps by the hash of each text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain

import numpy as np

from harness.base.work_cache import Cache
from harness.commands.count.file_tokens import FileTokens
from harness.corpus.document import Shard
from harness.measure.counts import text_hash
from harness.study.executor import Executor
from harness.workers.handle import Handle

Known = dict[bytes, int]
"""Tokens by `text_hash`, the oldest first."""

_MOST_TEXTS = 200_000
_RECORD = np.dtype([("hash", "V16"), ("tokens", "<i8")])


def count_remembering(
    executor: Executor, shards: Sequence[Shard], handle: Handle, key: str
) -> FileTokens:
    """Count every document. Only the shards that hold a new text go to the workers."""
    total = FileTokens()
    with _remembered(executor.cache, key) as known:
        waiting = []
        new_bytes = 0
        for shard in shards:
            found, own, missing = _looked_up(known, shard)
            if missing:
                waiting.append((shard, own))
                new_bytes += missing
            else:
                total.add(found)
        executor.start_workers(new_bytes, rows=1)
        started = [
            executor.map(partial(_count_new, own), [shard], handle) for shard, own in waiting
        ]
        for found, counts in chain.from_iterable(started):
            total.add(found)
            known |= counts
    return total


@contextmanager
def _remembered(cache: Cache, key: str) -> Iterator[Known]:
    """Give the counts under a key. What the block adds is stored, even if it is interrupted."""
    entry = cache.get(key)
    known = dict(np.frombuffer(entry["counts"], _RECORD).tolist()) if entry else {}
    before = len(known)
    try:
        yield known
    finally:
        if len(known) > before:
            newest = list(known.items())[-_MOST_TEXTS:]
            cache.put(key, {"counts": np.array(newest, _RECORD).tobytes()})


def _looked_up(known: Known, shard: Shard) -> tuple[FileTokens, Known, int]:
    """Add up a shard's known texts. Also give their counts, and the size of the other texts."""
    found = FileTokens()
    own = {}
    missing = 0
    for document in shard.documents(found.log):
        hash = text_hash(document.text)
        if hash in known:
            own[hash] = known[hash]
            found.by_path[document.path] += known[hash]
        else:
            missing += len(document.text.encode()) + 1
    return found, own, missing


def _count_new(known: Known, handle: Handle, shard: Shard) -> tuple[FileTokens, Known]:
    found = FileTokens()
    new = {}
    for document in shard.documents(found.log):
        hash = text_hash(document.text)
        tokens = known.get(hash)
        if tokens is None:
            (tokens,) = handle.meter().count_each([document])
            new[hash] = tokens
        found.by_path[document.path] += tokens
    return found, new
