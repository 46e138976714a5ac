"""What one run owns: its scratch folder, cache and workers. All are gone when it ends."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from harness.base import progress
from harness.base.download import in_background
from harness.base.files import scratch_folder
from harness.base.threads import core_count
from harness.base.work_cache import Cache
from harness.corpus.document import Shard
from harness.corpus.io.read_options import ReadOptions
from harness.study.request import Request
from harness.workers.handle import Handle, forget_opened
from harness.workers.pool import Pool, Runs

T = TypeVar("T")
R = TypeVar("R")

_MOST_DEFAULT_JOBS = 8
# Less text than this is done before a worker could start, and too soon to need Ctrl-C.
_SHORT_JOB_BYTES = 500_000
_BYTES_A_WORKER = 2_000_000


class Workbench:
    def __init__(self, request: Request, scratch: Path, closing: ExitStack) -> None:
        self.reading = request.reading
        self.read_options = ReadOptions(**self.reading)
        self.scratch = scratch
        self.cache = Cache(request.cache)
        self.advance: progress.Advance = lambda amount: None
        self._closing = closing
        self._jobs, self._scheduler = request.jobs, request.scheduler
        self._rows: list[Future[Any]] = []
        closing.callback(forget_opened)
        # Runs after the pools close, so that no row is still writing when the scratch goes.
        closing.callback(lambda: wait(self._rows, timeout=0.5))
        self.in_process = self.own_pool(0)
        self.local = self.in_process
        self.cluster: Runs | None = None
        self.rows_kept_here: set[str] = set()
        """The rows of tokenizer objects, which may not survive a copy to another process."""

    def own_pool(self, size: int) -> Pool:
        pool = Pool(size, threads=max(core_count() // max(size, 1), 1))
        self._closing.callback(pool.close)
        return pool

    def start_workers(self, text_bytes: int, rows: int) -> None:
        """Start worker processes, if there is enough work to pay for them."""
        if text_bytes > _SHORT_JOB_BYTES and self.local is self.in_process:
            wanted = max(rows, text_bytes // _BYTES_A_WORKER, 1)
            self.local = pool = self.own_pool(
                min(self._jobs or min(core_count(), _MOST_DEFAULT_JOBS), wanted)
            )
            if not self.cluster:
                pool.start_workers()

    def connect(self, libraries: dict[str, str]) -> None:
        if self._scheduler:
            from harness.workers.cluster import Cluster

            self.cluster = Cluster(self._scheduler, libraries)
            self._closing.callback(self.cluster.close)

    def each_row(self, work: Callable[[T], R], rows: Iterable[T]) -> list[R]:
        """Run `work` for every row at once, each on a thread that only waits for workers."""
        futures = [self.beside(partial(work, row)) for row in rows]
        return [future.result() for future in futures]

    def beside(self, work: Callable[[], R]) -> Future[R]:
        future = in_background(work)
        self._rows.append(future)
        return future

    def ask(self, task: Callable[..., T], handle: Handle, *arguments: object) -> T:
        """Run `task` on this machine, on a worker that has the tokenizer loaded if one has."""
        row = handle.spec.text
        pool = self.in_process if row in self.rows_kept_here else self.local
        return pool.submit(partial(task, handle, *arguments), row).result()

    def over_shards(
        self,
        task: Callable[[Shard], T],
        shards: Sequence[Shard],
        row: str,
        runs: Runs | None = None,
    ) -> "ShardResults[T]":
        runs = self.in_process if row in self.rows_kept_here else runs or self.cluster or self.local
        waiting = deque(zip(runs.map(task, shards, row), (s.size for s in shards), strict=True))
        return ShardResults(waiting, self.advance)

    @contextmanager
    def showing(self, title: str, total: float) -> Iterator[None]:
        with progress.task(title, total) as self.advance:
            yield
        self.advance = lambda amount: None


class ShardResults(Iterable[T]):
    """Results in the order of their shards. None is kept once it has been yielded."""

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
def workbench(request: Request) -> Iterator[Workbench]:
    with scratch_folder() as scratch, ExitStack() as closing:
        yield Workbench(request, scratch, closing)
