"""A worker process: takes calls on standard input, and answers on standard output."""

import ctypes
import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any

from harness import progress
from harness.errors import HarnessError, RunError

_PR_SET_PDEATHSIG = 1


def outcome_of(call: Callable[[], Any]) -> tuple[str, Any]:
    """Whatever goes wrong in a call fails that call alone, with a message for users."""
    try:
        return "result", call()
    except HarnessError as error:
        return "error", error
    except KeyboardInterrupt:
        raise
    except MemoryError:
        return "error", RunError("It ran out of memory. Lower --max-train-bytes or --jobs.")
    except BaseException as error:  # A Rust panic is no Exception.
        return "error", RunError(f"It crashed: {type(error).__name__}: {error}")


def serve() -> None:
    # The parent hears Ctrl-C too, and ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        # Works even while a native trainer holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(message: tuple[str, Any]) -> None:
        answers.write(pickle.dumps(message))
        answers.flush()

    class Forwarder(progress.Listener):
        def announce(self, message: str) -> None:
            send(("announce", message))

    progress.listen(Forwarder())
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def receive() -> None:
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=receive, daemon=True).start()
    # Nearly every call needs these, so they load while the parent is still preparing one.
    import_module("harness.run.tasks")
    while True:
        send(outcome_of(lambda: pickle.loads(calls.get())()))


if __name__ == "__main__":
    serve()
