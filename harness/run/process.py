"""One worker process, seen from its parent."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from harness import progress
from harness.errors import RunError
from harness.files import writing


class WorkerDied(RunError):
    pass


def _environment(threads: int) -> dict[str, str]:
    # Huge pages, where glibc has them, spare the trainers most of their page faults.
    environment = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}
    environment |= dict.fromkeys(("HARNESS_THREADS", "RAYON_NUM_THREADS"), str(threads))
    environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    if threads == 1:
        # HF's trainer is a third quicker without its thread pool than with a pool of one.
        environment["TOKENIZERS_PARALLELISM"] = "false"
    return environment


class Worker:
    def __init__(self, threads: int) -> None:
        with writing(Path("a temporary file")):
            self._complaints = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "harness.run.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            env=_environment(threads),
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
