"""Calls run on a Dask cluster. Dask repeats those of a worker that it loses."""

import logging
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from harness.corpus.document import Shard
from harness.errors import RunError, UnavailableError
from harness.registry import version_of
from harness.run.worker import outcome_of
from harness.version import VERSION

T = TypeVar("T")

_CONNECT_SECONDS = 5
_SECONDS_WITHOUT_WORKERS = 20


class Cluster:
    def __init__(self, address: str, libraries: dict[str, str]) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise UnavailableError(
                "--scheduler needs Dask. Install the cluster extra: pip install '.[cluster]'."
            ) from error
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", "Sending large graph")
        self._address = address
        self._expected = {"tokenizer-harness": VERSION, **libraries}
        self._pending: dict[Future[Any], Any] = {}
        self._rows: dict[str, int] = {}
        self._closed = threading.Event()
        self._fault: RunError | None = None
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UnavailableError(
                f"No Dask scheduler answers at {address} ({error}). Start `dask scheduler`, "
                "or leave --scheduler out to run here."
            ) from error
        threading.Thread(target=self._watch, daemon=True).start()

    def map(self, task: Callable[[Shard], T], shards: Sequence[Shard], row: str) -> list[Future[T]]:
        if self._fault:
            raise self._fault
        # A row at a time, so that workers seldom change tokenizers.
        priority = -self._rows.setdefault(row, len(self._rows))
        submit = partial(self._client.submit, pure=False, priority=priority)
        # The task holds the tokenizer's files, so it is sent once and not with every shard.
        shared = submit(partial, _with_versions, self._expected, task)
        futures: list[Future[T]] = []
        for shard in shards:
            future: Future[T] = Future()
            futures.append(future)
            remote = self._pending[future] = submit(_measure_shard, shared, shard)
            remote.add_done_callback(partial(self._finish, future))
            future.add_done_callback(lambda done: self._pending.pop(done, None))
        return futures

    def _finish(self, future: Future[Any], remote: Any) -> None:
        try:
            kind, value = remote.result()
        except BaseException as error:
            kind, value = "error", RunError(f"The cluster could not run it: {error}")
        with suppress(InvalidStateError):
            future.set_result(value) if kind == "result" else future.set_exception(value)

    def _watch(self) -> None:
        """Dask would wait for ever for a worker."""
        last_seen = time.monotonic()
        while not self._closed.wait(1):
            with suppress(Exception):
                if self._client.status == "running" and self._client.nthreads():
                    last_seen = time.monotonic()
            if time.monotonic() - last_seen > _SECONDS_WITHOUT_WORKERS:
                self._fail_all(
                    f"The cluster at {self._address} has had no worker for "
                    f"{_SECONDS_WITHOUT_WORKERS} s. Start `dask worker {self._address}`."
                )
                return

    def _fail_all(self, message: str) -> None:
        self._fault = RunError(message)
        for future in list(self._pending):
            with suppress(InvalidStateError):
                future.set_exception(self._fault)

    def close(self) -> None:
        self._closed.set()
        self._fail_all("The run was stopped.")
        with suppress(Exception):
            self._client.close(timeout=1)


def _with_versions(expected: dict[str, str], task: Callable[[Shard], T], shard: Shard) -> T:
    # Another version could count differently, and nobody would know.
    for name, version in expected.items():
        if (found := version_of(name)) != version:
            raise RunError(
                f"A cluster worker has {name} {found}. Install {version} there, as here."
            )
    return task(shard)


def _measure_shard(task: Callable[[Shard], Any], shard: Shard) -> tuple[str, Any]:
    return outcome_of(partial(task, shard))
