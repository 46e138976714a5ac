"""The code that runs inside a worker process."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from importlib import import_module
from typing import Any

from harness.base import progress
from harness.errors import HarnessError, RunError
from harness.workers.loaded import KEPT

Outcome = tuple[str, Any]
"""Either ("result", the call's value) or ("error", a `HarnessError`)."""

STOPPED = "The run was stopped."
_PR_SET_PDEATHSIG = 1


def outcome_of(call: Callable[[], Any]) -> Outcome:
    """Run `call`, and turn whatever goes wrong in it into an error with a message for users."""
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


def set_outcome(future: Future[Any], outcome: Outcome) -> None:
    """Give `future` its result or its error, unless it is already cancelled or done."""
    kind, value = outcome
    with suppress(InvalidStateError):
        if kind == "result":
            future.set_result(value)
        else:
            future.set_exception(value)


def set_up(log: str, announcements: Any) -> None:
    """Prepare a new worker: its output goes to the file `log`, and its announcements to a pipe."""
    # The parent hears Ctrl-C too, and stops its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        # Die with the parent, even while a native trainer holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    with open(log, "ab") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)

    class Forwarder(progress.Listener):
        def announce(self, message: str) -> None:
            announcements.send(message)

    progress.listen(Forwarder())
    KEPT.most = 0
    # Documents come in thousands and form no cycles, so looking for cycles often is wasted time.
    gc.set_threshold(100_000)
    # Nearly every call needs these, so they load while the parent is still preparing one.
    import_module("harness.workers.tasks")
