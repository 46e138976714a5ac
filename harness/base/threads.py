"""How many cores and threads there are to use, and starting a thread."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from harness.errors import InputError

T = TypeVar("T")

_BACKGROUND = "harness background"


def core_count() -> int:
    """Count the cores on which this process is allowed to run."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count() -> int:
    """Give the number of threads that this process may use: HARNESS_THREADS, or one a core.

    Workers share the cores, and are told their share through that variable.
    """
    chosen = os.environ.get("HARNESS_THREADS") or str(core_count())
    if not chosen.isdecimal() or int(chosen) < 1:
        raise InputError(f"HARNESS_THREADS must be a whole number, 1 or more, not {chosen!r}.")
    return int(chosen)


def in_background(work: Callable[[], T]) -> Future[T]:
    """Run `work` on a thread that never keeps the program from exiting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name=_BACKGROUND, daemon=True).start()
    return future


def has_background_work() -> bool:
    """Say whether a thread that `in_background` started is still running."""
    return any(thread.name == _BACKGROUND for thread in threading.enumerate())
