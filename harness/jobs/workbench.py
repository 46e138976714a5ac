"""What one run owns: its scratch folder, cache and workers. All are gone when it ends."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from harness import progress
from harness.corpus.document import Shard
from harness.corpus.read.options import ReadOptions
from harness.download import in_background
from harness.errors import InputError
from harness.files import scratch_folder
from harness.jobs.options import Options, reading
from harness.run.cache import Cache
from harness.run.handle import Handle, forget_opened
from harness.run.pool import Pool, Runs
from harness.run.threads import core_count

T = TypeVar("T")
R = TypeVar("R")

_MOST_DEFAULT_JOBS = 8
# Below this, work ends before a worker would have started, and within Ctrl-C's patience.
_SHORT_JOB_BYTES = 500_000
_BYTES_A_WORKER = 2_000_000


class Workbench:
    def __init__(self, options: Options, scratch: Path, closing: ExitStack) -> None:
        self.reading = reading(options)
        self.read_options = ReadOptions(**self.reading)
        self.scratch = scratch
        self.cache = Cache(options.get("cache", True))
        self.advance: progress.Advance = lambda amount: None
        self._closing = closing
        self._jobs = options.get("jobs")
        if self._jobs is not None and self._jobs < 1:
            raise InputError(f"--jobs cannot be {self._jobs}. Give 1 or more.")
        self._scheduler = options.get("scheduler")
        self._rows: list[Future[Any]] = []
        closing.callback(forget_opened)
        # Runs after the pools close, so that no row is still writing when the scratch goes.
        closing.callback(lambda: wait(self._rows, timeout=0.5))
        self.in_process = self.own_pool(0)
        self.local = self.in_process
        self.cluster: Runs | None = None

    def own_pool(self, size: int) -> Pool:
        pool = Pool(size, threads=max(core_count() // max(size, 1), 1))
        self._closing.callback(pool.close)
        return pool

    def staff(self, text_bytes: int, rows: int) -> None:
        """Take on workers, if there is enough work to pay for them."""
        if text_bytes > _SHORT_JOB_BYTES and self.local is self.in_process:
            wanted = max(rows, text_bytes // _BYTES_A_WORKER, 1)
            self.local = pool = self.own_pool(
                min(self._jobs or min(core_count(), _MOST_DEFAULT_JOBS), wanted)
            )
            if not self.cluster:
                pool.start_workers()

    def connect(self, libraries: dict[str, str]) -> None:
        if self._scheduler:
            from harness.run.cluster import Cluster

            self.cluster = Cluster(self._scheduler, libraries)
            self._closing.callback(self.cluster.close)

    def each_row(self, work: Callable[[T], R], rows: Iterable[T]) -> list[R]:
        """Rows are written as plain blocking code, each on a thread that only waits for workers."""
        futures = [self.beside(partial(work, row)) for row in rows]
        return [future.result() for future in futures]

    def beside(self, work: Callable[[], R]) -> Future[R]:
        future = in_background(work)
        self._rows.append(future)
        return future

    def ask(self, task: Callable[..., T], handle: Handle, *arguments: object) -> T:
        """Run `task` on this machine, on a worker that has the tokenizer loaded if one has."""
        return self.local.submit(partial(task, handle, *arguments), handle.spec.text).result()

    def over_shards(
        self,
        task: Callable[[Shard], T],
        shards: Sequence[Shard],
        row: str,
        runs: Runs | None = None,
    ) -> "ShardResults[T]":
        runs = runs or self.cluster or self.local
        waiting = deque(zip(runs.map(task, shards, row), (s.size for s in shards), strict=True))
        return ShardResults(waiting, self.advance)

    @contextmanager
    def showing(self, title: str, total: float) -> Iterator[None]:
        with progress.task(title, total) as self.advance:
            yield
        self.advance = lambda amount: None


class ShardResults(Iterable[T]):
    """Results in shard order, each let go once it has been given."""

    def __init__(self, waiting: deque[tuple[Future[T], int]], advance: progress.Advance) -> None:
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


@contextmanager
def workbench(options: Options) -> Iterator[Workbench]:
    with scratch_folder() as scratch, ExitStack() as closing:
        yield Workbench(options, scratch, closing)
