"""One tokenizer's count of each file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from harness.corpus.document import ReadLog, Shard
from harness.corpus.survey import batches
from harness.measure.bulk import BulkEncoder
from harness.measure.spot_check import spot_check
from harness.study.executor import Executor
from harness.workers.handle import Handle
from harness.workers.pool import Pool


@dataclass
class FileTokens:
    """What one tokenizer made of some files."""

    by_path: Counter[str] = field(default_factory=Counter)
    checks: Counter[str] = field(default_factory=Counter)
    """What `spot_check` counts."""
    log: ReadLog = field(default_factory=ReadLog)
    engine: str | None = None
    """The name of the faster engine that counted, if one did."""

    def add(self, other: "FileTokens") -> None:
        """Take in what it made of other files."""
        self.by_path.update(other.by_path)
        self.checks.update(other.checks)
        self.log.add(other.log)
        self.engine = self.engine or other.engine


def count_shards(
    executor: Executor, shards: Sequence[Shard], handle: Handle, on: Pool | None = None
) -> FileTokens:
    """Count every document, in the pool `on` or else in the executor's workers."""
    return executor.or_with_library(partial(_added_up, executor, shards, on), handle)


def _added_up(
    executor: Executor, shards: Sequence[Shard], on: Pool | None, handle: Handle
) -> FileTokens:
    total = FileTokens()
    for part in executor.map(_count_shard, shards, handle, on=on):
        total.add(part)
    return total


def _count_shard(handle: Handle, shard: Shard) -> FileTokens:
    meter = handle.meter()
    engine = meter.encoder.engine
    found = FileTokens(engine=engine.name if engine else None)
    for documents in batches(shard.documents(found.log)):
        for document, tokens in zip(documents, meter.count_each(documents), strict=True):
            found.by_path[document.path] += tokens
        if isinstance(meter.encoder, BulkEncoder):
            found.checks += spot_check(meter.encoder, documents)
    return found
