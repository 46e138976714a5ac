"""Where a run's work is done: in this process, in worker processes or on a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

from harness.base import progress
from harness.base.figures import listed
from harness.base.files import scratch_folder
from harness.base.progress import Advance
from harness.base.text import Aside
from harness.base.threads import core_count, in_background, thread_count
from harness.base.work_cache import Cache, Files
from harness.corpus.document import Shard
from harness.corpus.slices import slices
from harness.measure.bulk import EngineDiffers
from harness.study.tokenizers import versions
from harness.workers import engine_choice
from harness.workers.handle import Handle, forget_opened
from harness.workers.pool import Pool, TaskRunner

T = TypeVar("T")
R = TypeVar("R")

_MOST_DEFAULT_JOBS = 8
# Less text than this is done before a worker could start, and too soon to need Ctrl-C.
_SHORT_JOB_BYTES = 500_000
_BYTES_A_WORKER = 2_000_000
_SLOW_ENCODER_WEIGHT = 20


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
        self.engine_agreed: dict[str, bool] = {}
        """For each row with enough text for an engine: False if one differed from the library."""
        self._closing = closing
        self._jobs = jobs or min(core_count(), _MOST_DEFAULT_JOBS)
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
        self,
        task: Callable[..., T],
        shards: Sequence[Shard],
        *handles: Handle,
        on: Pool | None = None,
    ) -> "ShardResults[T]":
        """Start `task(*handles, shard)` for each shard, in the pool `on` if one is given."""
        runner: TaskRunner = on or self.cluster or self.local
        if any(handle.is_object for handle in handles):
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
        """Run `work`, which counts `size` bytes of text, with a faster engine if one would pay."""
        is_large = size >= engine_choice.BULK_BYTES
        if not (self.fast_engine and is_large) or handle.is_object or handle.is_slow:
            return work(handle)
        self.engine_agreed[handle.name] = True
        return self.or_with_library(
            work, replace(handle, engine=engine_choice.engine_use(handle, size))
        )

    def or_with_library(self, work: Callable[[Handle], T], handle: Handle) -> T:
        """Run `work`. If the handle's engine differs from the library, run it again without."""
        try:
            return work(handle)
        except EngineDiffers:
            self.engine_agreed[handle.name] = False
            return work(replace(handle, engine=None))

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
            self.local = self.new_pool(min(self._jobs, wanted))
            if not self.cluster:
                self.local.start_workers()

    def new_pool(self, size: int) -> Pool:
        """Make a pool whose workers share all the cores. It closes with the executor."""
        threads = max(core_count() // size, 1) if size else 1
        return self._closed_later(Pool(size, threads))

    @cached_property
    def threads(self) -> Pool:
        """A pool of threads in this process, for one tokenizer at a time that holds no GIL."""
        return self._closed_later(Pool(0, min(self._jobs, thread_count())))

    def _closed_later(self, pool: Pool) -> Pool:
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


def engine_notes(agreed: Mapping[str, bool], what: str = "the text") -> list[str]:
    """Say how `what` was counted, from `engine_agreed`, in words that no cache can change."""
    differed = sorted(row for row in agreed if not agreed[row])
    if differed:
        note = (
            f"The faster engine differed from the library of {listed(differed)} on a sample, so "
            f"the library counted all of {what}."
        )
    else:
        note = (
            f"A faster engine may count {what}, with the same ids. Each tokenizer's own library "
            "checks a sample. With --engine library, it counts everything."
        )
    return [Aside(note)] if agreed else []
