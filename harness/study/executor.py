"""Where a run's work is done: in this process, in worker processes or on a cluster."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from harness.base import progress
from harness.base.figures import listed
from harness.base.files import scratch_folder
from harness.base.progress import Advance
from harness.base.text import Aside
from harness.base.threads import core_count, in_background
from harness.base.work_cache import Cache, Files
from harness.catalog.kinds import adapter
from harness.corpus.document import Shard
from harness.corpus.slices import slices
from harness.measure.bulk import EngineDiffers
from harness.study.tokenizers import versions
from harness.workers import tasks
from harness.workers.handle import Handle, forget_opened
from harness.workers.pool import Pool, TaskRunner

T = TypeVar("T")
R = TypeVar("R")

BULK_BYTES = 2_000_000
"""Below this much text, loading a faster engine takes longer than it saves."""
_MOST_DEFAULT_JOBS = 8
# Less text than this is done before a worker could start, and too soon to need Ctrl-C.
_SHORT_JOB_BYTES = 500_000
_BYTES_A_WORKER = 2_000_000
_SLOW_ENCODER_WEIGHT = 20
_SLOW_ENGINE_WEIGHT = 5


class Executor:
    """Runs tasks on tokenizers. It owns the run's workers, scratch folder and cache."""

    def __init__(
        self,
        handles: Sequence[Handle],
        closing: ExitStack,
        jobs: int | None,
        fast_engine: bool,
        cache: bool,
    ) -> None:
        self.scratch = closing.enter_context(scratch_folder())
        self.cache = Cache(cache)
        self.fast_engine = fast_engine
        self.engines_used: dict[str, tuple[str, bool]] = {}
        """By row: the faster engine's name, and whether it agreed with the library."""
        self._closing = closing
        self._jobs = jobs
        self._weight = _SLOW_ENCODER_WEIGHT if any(handle.is_slow for handle in handles) else 1
        self._advance: Advance = lambda amount: None
        self._threads: list[Future[Any]] = []
        self._files: dict[str, Files] = {}
        closing.callback(forget_opened)
        # Runs after the pools close, so that no row is still writing when the scratch goes.
        closing.callback(lambda: wait(self._threads, timeout=0.5))
        self.in_process = self.local = self.new_pool(0)
        self.cluster: TaskRunner | None = None

    @staticmethod
    @contextmanager
    def open(
        handles: Sequence[Handle],
        jobs: int | None,
        fast_engine: bool,
        cache: bool = True,
        scheduler: str | None = None,
    ) -> Iterator["Executor"]:
        """Start an executor for these tokenizers. All that it owns is gone when the block ends."""
        with ExitStack() as closing:
            executor = Executor(handles, closing, jobs, fast_engine, cache)
            if scheduler:
                from harness.workers.cluster import Cluster

                cluster = Cluster(scheduler, versions(handles))
                executor.cluster = cluster
                closing.callback(cluster.close)
            yield executor

    def call(self, task: Callable[..., T], handle: Handle, *arguments: object) -> T:
        """Run `task(handle, *arguments)` on this machine, and wait for its result."""
        pool = self.in_process if handle.is_object else self.local
        return pool.submit(partial(task, self._for_here(handle), *arguments), handle.name).result()

    def map(
        self, task: Callable[..., T], shards: Sequence[Shard], *handles: Handle, here: bool = False
    ) -> "ShardResults[T]":
        """Start `task(*handles, shard)` for each shard. With `here`, it runs in this process."""
        runner: TaskRunner = self.cluster or self.local
        if here or any(handle.is_object for handle in handles):
            runner = self.in_process
        prepare = self._for_cluster if runner is self.cluster else self._for_here
        if any(handle.is_slow for handle in handles):
            shards = [part for shard in shards for part in slices(shard)]
        row = handles[0].name if handles else ""
        futures = runner.map(partial(task, *map(prepare, handles)), shards, row)
        sizes = (shard.size for shard in shards)
        return ShardResults(deque(zip(futures, sizes, strict=True)), self._advance)

    def submit(self, work: Callable[[], R]) -> Future[R]:
        """Run `work` on a thread of its own. It should only wait for `call` and `map`."""
        future = in_background(work)
        self._threads.append(future)
        return future

    def for_each(self, work: Callable[[T], R], rows: Iterable[T]) -> list[R]:
        """Submit `work` for every row at once, and return the results in order."""
        futures = [self.submit(partial(work, row)) for row in rows]
        return [future.result() for future in futures]

    def with_engine(self, work: Callable[[Handle], T], handle: Handle, size: int) -> T:
        """Run `work`, which counts `size` bytes of text, with a faster engine if one would pay.

        If the engine differs from the library, `work` runs again from the start, with the library.
        """
        if not self.fast_engine or handle.is_object or size < _least_for_engine(handle):
            return work(handle)
        bulk = replace(handle, bulk=True)
        naming = self.local.submit(partial(tasks.engine_name, self._for_here(bulk)), handle.name)
        agreed = True
        try:
            result = work(bulk)
        except EngineDiffers:
            agreed = False
            result = work(handle)
        name = naming.result()
        if name:
            self.engines_used[handle.name] = name, agreed
        return result

    @contextmanager
    def progress(self, title: str, total: float) -> Iterator[None]:
        """Show a task while the block runs. Each shard that `map` finishes advances it."""
        with progress.task(title, total) as self._advance:
            yield
        self._advance = lambda amount: None

    def start_workers(self, text_bytes: int, rows: int) -> None:
        """Start worker processes, if there is enough work to pay for them."""
        text_bytes *= self._weight
        if text_bytes > _SHORT_JOB_BYTES and self.local is self.in_process:
            wanted = max(rows, text_bytes // _BYTES_A_WORKER, 1)
            allowed = self._jobs or min(core_count(), _MOST_DEFAULT_JOBS)
            self.local = self.new_pool(min(allowed, wanted))
            if not self.cluster:
                self.local.start_workers()

    def new_pool(self, size: int) -> Pool:
        """Make a pool whose workers share all the cores. It closes with the executor."""
        pool = Pool(size, threads=max(core_count() // max(size, 1), 1))
        self._closing.callback(pool.close)
        return pool

    def _for_here(self, handle: Handle) -> Handle:
        return replace(handle.fetched(), scratch=self.scratch)

    def _for_cluster(self, handle: Handle) -> Handle:
        """A cluster's workers cannot see this machine's files, so the tokenizer's go along."""
        if handle.files is None and handle.identity not in self._files:
            self._files[handle.identity] = self.call(Handle.saved_files, handle)
        files = handle.files or self._files[handle.identity]
        return replace(handle.fetched(), files=files, scratch=None)


class ShardResults(Iterable[T]):
    """Results in the order of their shards. None is kept once it has been yielded."""

    def __init__(self, waiting: deque[tuple[Future[T], int]], advance: Advance) -> None:
        self._waiting = waiting
        self._advance = advance

    def __iter__(self) -> Iterator[T]:
        try:
            while self._waiting:
                future, size = self._waiting.popleft()
                yield future.result()
                self._advance(size)
        finally:
            self.close()

    def close(self) -> None:
        while self._waiting:
            future, size = self._waiting.pop()
            future.cancel()
            self._advance(size)


def _least_for_engine(handle: Handle) -> int:
    if adapter(handle.spec.kind).slow_engine:
        return BULK_BYTES * _SLOW_ENGINE_WEIGHT
    return BULK_BYTES


def engine_notes(used: Mapping[str, tuple[str, bool]], what: str = "the text") -> list[str]:
    """Say which faster engine counted `what`, and for which rows, from `engines_used`."""
    rows = defaultdict(list)
    for row, (name, agreed) in sorted(used.items()):
        rows[name, agreed].append(row)
    notes: list[str] = []
    for (name, agreed), specs in rows.items():
        if agreed:
            note = (
                f"{name} counted {what} for {listed(specs)}. Their own library checked a "
                "sample. With --engine library, it counts everything."
            )
        else:
            note = (
                f"{name} differed from the library of {listed(specs)} on a sample, so the "
                f"library counted all of {what}."
            )
        notes.append(Aside(note))
    return notes
