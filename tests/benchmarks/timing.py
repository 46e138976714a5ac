"""Timing in fresh processes, and the table that benchmark results go in."""

import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psutil
from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[2]
_SECONDS_BETWEEN_SAMPLES = 0.02

_SNIPPET = """\
import json, time
{setup}
_wall, _cpu = time.perf_counter(), time.process_time()
{statement}
_wall, _cpu = time.perf_counter() - _wall, time.process_time() - _cpu
print()
print(json.dumps([_wall, _cpu]))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_bytes: float
    """The most resident memory in the process and its descendants together."""

    @property
    def peak_mb(self) -> float:
        return self.peak_bytes / 1e6


@dataclass(frozen=True)
class Row:
    """A ratio to a peer in the same run, and the bounds that it should keep."""

    name: str
    ratio: float
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def target(self) -> str:
        bounds = ((">=", self.at_least), ("<=", self.at_most))
        return ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)

    @property
    def met(self) -> bool:
        high_enough = self.at_least is None or self.ratio >= self.at_least
        return high_enough and (self.at_most is None or self.ratio <= self.at_most)


def time_command(
    command: Sequence[str], env: Mapping[str, str] | None = None, piped: bytes = b""
) -> Timing:
    """The whole life of a process, start-up included. `env` replaces the environment."""
    return _run(command, env, piped)[0]


def time_snippet(setup: str, statement: str, env: Mapping[str, str] | None = None) -> Timing:
    """The time of `statement` alone, and the peak memory of the whole process."""
    code = _SNIPPET.format(setup=setup, statement=statement)
    whole, output = _run([sys.executable, "-c", code], env)
    seconds, cpu_seconds = json.loads(output.splitlines()[-1])
    return Timing(seconds, cpu_seconds, whole.peak_bytes)


def in_turns(repeats: int, *measures: Callable[[], Timing]) -> list[Timing]:
    """Each one's median. They take turns, so that a machine whose speed drifts favours none."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [_median(timings) for timings in zip(*rounds, strict=True)]


def _median(timings: Sequence[Timing]) -> Timing:
    return Timing(
        statistics.median(timing.seconds for timing in timings),
        statistics.median(timing.cpu_seconds for timing in timings),
        statistics.median(timing.peak_bytes for timing in timings),
    )


def table(rows: Sequence[Row]) -> str:
    """The rows in Markdown."""
    cells = [(row.name, f"{row.ratio:.2f}", row.target, _verdict(row), row.detail) for row in rows]
    headers = ("benchmark", "ratio", "target", "met", "measured")
    return tabulate(cells, headers, tablefmt="github", disable_numparse=True)


def _verdict(row: Row) -> str:
    return ("yes" if row.met else "NO") if row.target else ""


def _run(
    command: Sequence[str], env: Mapping[str, str] | None, piped: bytes = b""
) -> tuple[Timing, bytes]:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        cpu_before, started = _cpu_of_children(), time.perf_counter()
        with (
            subprocess.Popen(
                command, cwd=ROOT, env=env, stdin=subprocess.PIPE, stdout=output, stderr=errors
            ) as process,
            _MemoryWatch(process.pid) as watch,
        ):
            process.communicate(piped)
            seconds = time.perf_counter() - started
        if process.returncode:
            errors.seek(0)
            complaint = errors.read().decode(errors="replace")
            raise RuntimeError(f"{command} ended with {process.returncode}:\n{complaint}")
        output.seek(0)
        return Timing(seconds, _cpu_of_children() - cpu_before, watch.peak), output.read()


def _cpu_of_children() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


class _MemoryWatch(threading.Thread):
    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.peak = 0
        self._root = psutil.Process(pid)
        self._over = threading.Event()

    def __enter__(self) -> "_MemoryWatch":
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        self.join()

    def run(self) -> None:
        samples, children = count(), []
        while not self._over.wait(_SECONDS_BETWEEN_SAMPLES):
            # Listing the children at every sample would take a tenth of a core from them.
            if next(samples) % 10 == 0:
                with suppress(psutil.Error):
                    children = self._root.children(recursive=True)
            total = 0
            for process in (self._root, *children):
                with suppress(psutil.Error):
                    total += process.memory_info().rss
            self.peak = max(self.peak, total)
