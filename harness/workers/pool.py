"""A pool of worker processes, in which a worker that dies fails only its own call.

A call names the report row that it works for. Calls of one row need the same tokenizer, so the
pool gives them to the worker that has already loaded it, or else to the one that trained it and so
has its library ready.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from harness.corpus.document import Shard
from harness.errors import RunError
from harness.workers.process import Worker
from harness.workers.worker import STOPPED, Outcome, outcome_of, set_outcome

T = TypeVar("T")

_WAIT_FOR_OTHER_ROWS_SECONDS = 0.05


class TaskRunner(Protocol):
    """Anything that can run a task over shards: a `Pool` or a `Cluster`."""

    def map(self, task: Callable[[Shard], T], shards: Sequence[Shard], row: str) -> list[Future[T]]:
        """Start `task` on each shard for the row `row`, and return the futures in order."""


@dataclass(eq=False)
class _Call:
    function: Callable[[], Any]
    row: str
    urgency: int
    future: Future[Any]


class Pool:
    """Starts up to `size` workers as calls need them. With size 0, calls run in this process.

    Each worker may use `threads` threads. With no workers, that many calls run at once.
    """

    def __init__(self, size: int, threads: int = 1) -> None:
        self._size = size
        self._threads = threads
        self._changed = threading.Condition()
        self._waiting: list[_Call] = []
        # A slot is the place of one worker. A thread for each slot feeds its worker.
        self._rows: dict[int, str] = {}
        self._trained_in: dict[str, int] = {}
        self._workers: dict[int, Worker] = {}
        self._idle: set[int] = set()
        self._closed = False
        for slot in range(size or threads):
            threading.Thread(target=self._feed, args=(slot,), daemon=True).start()

    def submit(self, call: Callable[[], T], row: str, urgency: int = 0) -> Future[T]:
        """Queue `call` for the row `row`. Training has an `urgency`, and starts first by it."""
        future: Future[T] = Future()
        with self._changed:
            if self._closed:
                raise RunError(STOPPED)
            self._waiting.append(_Call(call, row, urgency, future))
            self._changed.notify_all()
        return future

    def map(self, task: Callable[[Shard], T], shards: Sequence[Shard], row: str) -> list[Future[T]]:
        """Start `task` on each shard for the row `row`, and return the futures in order."""
        return [self.submit(partial(task, shard), row) for shard in shards]

    def start_workers(self) -> None:
        """Start every worker now, so that they are ready once the corpus has been read."""
        for slot in range(self._size):
            self._worker(slot)

    def close(self) -> None:
        """Fail the calls that still wait, and kill the workers."""
        with self._changed:
            self._closed = True
            while self._waiting:
                call = self._waiting.pop()
                set_outcome(call.future, ("error", RunError(STOPPED)))
            self._changed.notify_all()
        for worker in self._workers.values():
            worker.stop()

    def _feed(self, slot: int) -> None:
        while call := self._next_call(slot):
            set_outcome(call.future, self._run(slot, call.function))
            del call  # Its arguments may be large, and the next call may not come soon.

    def _next_call(self, slot: int) -> _Call | None:
        def preference(call: _Call) -> tuple[int, bool, bool, bool]:
            is_new_here = call.row != self._rows.get(slot)
            has_worker = call.row in self._rows.values()
            return -call.urgency, is_new_here, has_worker, self._trained_in.get(call.row) != slot

        waited = False
        with self._changed:
            if slot in self._rows:
                self._idle.add(slot)
            while not self._closed:
                # An idle worker that is already started goes before a new process.
                if not self._waiting or (self._idle and slot not in self._idle):
                    self._changed.wait()
                    continue
                chosen = min(self._waiting, key=preference)
                _, is_new_here, has_worker, _ = preference(chosen)
                if self._size and is_new_here and has_worker and not waited:
                    # Joining another worker's row means loading its tokenizer a second time,
                    # and other rows may be just about to ask.
                    waited = True
                    self._changed.wait_for(lambda: self._closed, _WAIT_FOR_OTHER_ROWS_SECONDS)
                    continue
                self._waiting.remove(chosen)
                if chosen.future.set_running_or_notify_cancel():
                    self._assign(slot, chosen)
                    self._idle.discard(slot)
                    self._changed.notify_all()
                    return chosen
        return None

    def _assign(self, slot: int, call: _Call) -> None:
        if call.urgency:  # Training leaves the worker's loaded tokenizer in place.
            self._trained_in[call.row] = slot
            self._rows.setdefault(slot, "")
        else:
            self._rows[slot] = call.row

    def _run(self, slot: int, call: Callable[[], Any]) -> Outcome:
        try:
            return self._worker(slot).run(call) if self._size else outcome_of(call)
        except Exception as error:
            if self._closed:
                return "error", RunError(STOPPED)
            return "error", error

    def _worker(self, slot: int) -> Worker:
        with self._changed:
            if self._closed:
                raise RunError(STOPPED)
            if slot in self._workers and not self._workers[slot].alive:
                self._workers.pop(slot).stop()
            if slot not in self._workers:
                self._workers[slot] = Worker(self._threads)
            return self._workers[slot]
