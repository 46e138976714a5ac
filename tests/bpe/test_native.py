"""Compiling, the cache of compiled kernels, and what a fresh process loads."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.bpe.engine import Encoder, train
from harness.bpe.model import Settings

# A kernel far quicker to compile than the real ones. It inlines a constant from another file.
SMALL_KERNEL = """
from typing import NamedTuple
import numpy as np
from harness import progress
from harness.bpe.classes import CODE_POINTS
from harness.bpe.native import Int32s, Kernel

class Listener(progress.Listener):
    def announce(self, message):
        print("announced")

class Job(NamedTuple):
    numbers: Int32s

@Kernel
def add(job, index, _):
    return job.numbers[index] + CODE_POINTS

@Kernel
def subtract(job, index, _):
    return job.numbers[index] - CODE_POINTS

progress.listen(Listener())
job = Job(np.arange(3, dtype=np.int32))
print(hex(add(job, 2)), hex(subtract(job, 0)))
"""
COMPILED, LOADED = "announced\n0x110002 -0x110000\n", "0x110002 -0x110000\n"


def start(code, folder=None):
    env = {**os.environ, "HARNESS_CACHE": str(folder / "cache")} if folder else None
    command = [sys.executable, "-c", code]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=folder, env=env, text=True, **pipes)


def output(process):
    out, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (0, "")
    return out


@pytest.fixture
def install(tmp_path):
    """A copy of the package, which a process started in this folder imports."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(harness.__file__).parent, tmp_path / "harness", ignore=ignore)
    return tmp_path


def forbid(folder):
    """A file in its place stops root too, which permissions would not."""
    folder.write_text("")


def test_two_processes_compile_at_once_and_later_ones_load(install):
    first, second = start(SMALL_KERNEL, install), start(SMALL_KERNEL, install)
    assert COMPILED in {output(first), output(second)} <= {COMPILED, LOADED}
    assert len(list(install.glob("harness/bpe/__pycache__/*.kernel"))) == 2
    assert not (install / "cache").exists()
    assert output(start(SMALL_KERNEL, install)) == LOADED

    kernel = next(install.glob("harness/bpe/__pycache__/*.kernel"))
    kernel.write_bytes(kernel.read_bytes()[:-99])
    assert output(start(SMALL_KERNEL, install)) == COMPILED

    with (install / "harness/bpe/classes.py").open("a") as source:
        source.write("CODE_POINTS = 0x50\n")
    assert output(start(SMALL_KERNEL, install)) == "announced\n0x52 -0x50\n"


def test_a_read_only_install_keeps_its_kernels_in_the_cache(install):
    forbid(install / "harness/bpe/__pycache__")
    assert output(start(SMALL_KERNEL, install)) == COMPILED
    assert len(list(install.glob("cache/kernels/*.kernel"))) == 2
    assert output(start(SMALL_KERNEL, install)) == LOADED


def test_it_runs_with_nowhere_to_write(install):
    forbid(install / "harness/bpe/__pycache__")
    forbid(install / "cache")
    assert output(start(SMALL_KERNEL, install)) == COMPILED


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("store.load; trace.trace_text('a b', 1, Settings())", {"numpy", "llvmlite", "numba"}),
        ("Encoder(Model(Settings(), ())).encode('a')", {"numba", "harness.bpe.trainer"}),
        ("train(['ab'], 300, Settings())", {"numba"}),
    ],
    ids=["tracing", "encoding", "training"],
)
def test_a_process_loads_no_more_than_it_needs(code, unwanted):
    Encoder(train(["ab"], 300, Settings())).encode("a")
    imports = "from harness.bpe import store, trace; from harness.bpe.model import Model, Settings"
    if "numpy" not in unwanted:
        imports += "; from harness.bpe.engine import Encoder, train"
    modules = output(start(f"{imports}; {code}; import sys; print(*sys.modules)")).split()
    assert not unwanted.intersection(modules)


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize("work", ["train([text], 10**9, Settings())", "encoder.encode(text)"])
def test_ctrl_c_ends_a_process_cleanly(work):
    Encoder(train(["ab"], 300, Settings())).encode("a")
    process = start(f"""
import random, signal, sys
from harness.bpe.engine import Encoder, train
from harness.bpe.model import Settings
signal.signal(signal.SIGINT, signal.default_int_handler)
text = "".join(random.Random(0).choices("abcd", k=10_000)) * 300
encoder = Encoder(train([text[:10_000]], 999, Settings()))
try:
    while True:
        {work}
        print(flush=True)
except KeyboardInterrupt:
    print("stopped")
""")
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert output(process).split() == ["stopped"]
