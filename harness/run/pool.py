"""Calls run side by side in spawned processes. A worker that dies fails its own call only.

The standard pools will not do: they fail every call when one worker dies, cannot stop a native
trainer, and run the user's script again in each worker.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from harness.corpus.document import Shard
from harness.errors import RunError
from harness.run.process import Worker
from harness.run.worker import outcome_of

T = TypeVar("T")

_SECOND_LOOK_SECONDS = 0.05


class Runs(Protocol):
    def map(self, task: Callable[[Shard], T], shards: Sequence[Shard], row: str) -> list[Future[T]]:
        """Calls for one `row` share a loaded tokenizer, so they are kept together."""


@dataclass(eq=False)
class _Waiting:
    call: Callable[[], Any]
    row: str
    urgency: int
    future: Future[Any]


class Pool:
    """Starts up to `size` workers as calls need them. With size 0, calls run in this process."""

    def __init__(self, size: int, threads: int = 1) -> None:
        self._size = size
        self._threads = threads
        self._changed = threading.Condition()
        self._waiting: list[_Waiting] = []
        self._rows: dict[int, str] = {}
        self._workers: dict[int, Worker] = {}
        self._idle: set[int] = set()
        self._closed = False
        for seat in range(max(size, 1)):
            threading.Thread(target=self._drive, args=(seat,), daemon=True).start()

    def submit(self, call: Callable[[], T], row: str, urgency: int = 0) -> Future[T]:
        future: Future[T] = Future()
        with self._changed:
            if self._closed:
                raise RunError("The run was stopped.")
            self._waiting.append(_Waiting(call, row, urgency, future))
            self._changed.notify_all()
        return future

    def map(self, task: Callable[[Shard], T], shards: Sequence[Shard], row: str) -> list[Future[T]]:
        return [self.submit(partial(task, shard), row) for shard in shards]

    def start_workers(self) -> None:
        """For work that is sure to need them all: they start while the corpus is being read."""
        with self._changed:
            self._workers = {seat: Worker(self._threads) for seat in range(self._size)}

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for waiting in self._waiting:
                if waiting.future.set_running_or_notify_cancel():
                    waiting.future.set_exception(RunError("The run was stopped."))
            self._waiting.clear()
            self._changed.notify_all()
            workers = list(self._workers.values())
        for worker in workers:
            worker.process.kill()
        for worker in workers:
            worker.process.wait()

    def _drive(self, seat: int) -> None:
        while waiting := self._take(seat):
            try:
                kind, value = self._run(seat, waiting.call)
            except Exception as error:
                kind, value = "error", error
            if kind == "result":
                waiting.future.set_result(value)
            else:
                waiting.future.set_exception(value)
            del waiting, value
        if seat in self._workers:
            self._workers[seat].end()

    def _take(self, seat: int) -> _Waiting | None:
        def preference(waiting: _Waiting) -> tuple[int, bool, bool]:
            own = waiting.row == self._rows.get(seat)
            return -waiting.urgency, not own, waiting.row in self._rows.values()

        looked_twice = False
        with self._changed:
            if seat in self._rows:
                self._idle.add(seat)
            while not self._closed:
                # An idle worker that is already started goes before a new process.
                if not self._waiting or (self._idle and seat not in self._idle):
                    self._changed.wait()
                    continue
                chosen = min(self._waiting, key=preference)
                if not looked_twice and preference(chosen)[1:] == (True, True):
                    # Joining another worker's row means loading its tokenizer a second time,
                    # and other rows may be just about to ask.
                    looked_twice = True
                    self._changed.wait_for(lambda: self._closed, _SECOND_LOOK_SECONDS)
                    continue
                self._waiting.remove(chosen)
                if chosen.future.set_running_or_notify_cancel():
                    self._rows[seat] = chosen.row
                    self._idle.discard(seat)
                    self._changed.notify_all()
                    return chosen
        return None

    def _run(self, seat: int, call: Callable[[], Any]) -> tuple[str, Any]:
        if not self._size:
            return outcome_of(call)
        with self._changed:
            if self._closed:
                raise RunError("The run was stopped.")
            worker = self._workers.get(seat)
            if worker is None or worker.process.poll() is not None:
                if worker:
                    worker.end()
                worker = self._workers[seat] = Worker(self._threads)
        return worker.run(call)
