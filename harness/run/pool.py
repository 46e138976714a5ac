"""Calls run side by side in spawned processes. A worker that dies fails its own call only.

The standard pools will not do: they fail every call when one worker dies, cannot stop a native
trainer, and run the user's script again in each worker.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol, TypeVar, cast

from harness import progress
from harness.errors import RunError
from harness.files import writing
from harness.run.worker import outcome_of

T = TypeVar("T")


class Runs(Protocol):
    def submit(self, call: Callable[[], T], row: str, urgency: int = 0) -> Future[T]:
        """Calls for one `row` share a loaded tokenizer, so they are kept on the same worker."""

    def close(self) -> None: ...


class WorkerDied(RunError):
    pass


@dataclass(eq=False)
class _Waiting:
    call: Callable[[], Any]
    row: str
    urgency: int
    future: Future[Any]


class _Worker:
    def __init__(self, threads: int) -> None:
        limits = dict.fromkeys(("HARNESS_THREADS", "RAYON_NUM_THREADS"), str(threads))
        settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        with writing(Path("a temporary file")):
            self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "harness.run.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            env=os.environ | limits | settings,
        )
        self._calls = cast(IO[bytes], self.process.stdin)
        self._answers = cast(IO[bytes], self.process.stdout)

    def run(self, call: Callable[[], Any]) -> tuple[str, Any]:
        try:
            # Wrapped twice, so that the worker imports what the call needs on its main thread.
            pickle.dump(pickle.dumps(call), self._calls)
            self._calls.flush()
            while (message := pickle.load(self._answers))[0] == "announce":
                progress.announce(message[1])
            return message[0], message[1]
        except (EOFError, OSError, pickle.UnpicklingError):
            return "error", self._cause_of_death()

    def _cause_of_death(self) -> WorkerDied:
        self.process.kill()
        code = self.process.wait()
        self._complaints.seek(0)
        last_words = self._complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        return WorkerDied(
            f"Its worker {how}{f' ({last_words[:200]})' if last_words else ''}. "
            "If it ran out of memory, lower --max-train-bytes or --jobs."
        )

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        for stream in (self._calls, self._answers, self._complaints):
            with suppress(OSError):
                stream.close()


class Pool:
    """Starts up to `size` workers as calls need them. With size 0, calls run in this process."""

    def __init__(self, size: int, threads: int = 1) -> None:
        self._in_process = size == 0
        self._threads = threads
        self._changed = threading.Condition()
        self._waiting: list[_Waiting] = []
        self._rows: dict[int, str] = {}
        self._workers: dict[int, _Worker] = {}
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
        def preference(waiting: _Waiting) -> tuple[bool, int, bool]:
            own = waiting.row == self._rows.get(seat)
            return not own, -waiting.urgency, waiting.row in self._rows.values()

        with self._changed:
            if seat in self._rows:
                self._idle.add(seat)
            while not self._closed:
                # An idle worker that is already started goes before a new process.
                if not self._waiting or (self._idle and seat not in self._idle):
                    self._changed.wait()
                    continue
                chosen = min(self._waiting, key=preference)
                self._waiting.remove(chosen)
                if chosen.future.set_running_or_notify_cancel():
                    self._rows[seat] = chosen.row
                    self._idle.discard(seat)
                    self._changed.notify_all()
                    return chosen
        return None

    def _run(self, seat: int, call: Callable[[], Any]) -> tuple[str, Any]:
        if self._in_process:
            return outcome_of(call)
        with self._changed:
            if self._closed:
                raise RunError("The run was stopped.")
            worker = self._workers.get(seat)
            if worker is None or worker.process.poll() is not None:
                if worker:
                    worker.end()
                worker = self._workers[seat] = _Worker(self._threads)
        return worker.run(call)
