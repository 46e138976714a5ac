import os
import signal
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest

import harness
from harness.errors import RunError
from harness.run import pool
from harness.run.pool import Pool


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (partial(signal.raise_signal, signal.SIGKILL), "killed by signal 9"),
        (partial(bytearray, 1 << 60), "out of memory"),
    ],
)
def test_a_fault_fails_its_own_call_only(fault, message):
    with closing(Pool(2)) as workers:
        futures = [workers.submit(call, "row") for call in (os.getpid, fault, os.getpid, os.getpid)]
        with pytest.raises(RunError, match=message):
            futures.pop(1).result()
        assert os.getpid() not in [future.result() for future in futures]


def test_workers_start_only_as_they_are_needed():
    with closing(Pool(8)) as workers:
        assert len({workers.submit(os.getpid, "row").result() for _ in range(20)}) == 1


def test_a_short_job_starts_no_worker(monkeypatch):
    monkeypatch.setattr(pool, "Worker", None)
    assert harness.compare("sample", ["local", "hf"], jobs=4).exit_code == 0


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"line {n}\n" for n in range(100_000)))
    (tmp_path / "script.py").write_text(
        "import harness\nprint(harness.compare('a.txt', 'local', vocab_size=300).cheapest_lossless)"
    )
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path) == b"local\n"
