"""Compiling, the cache of compiled kernels, and what a fresh process loads."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.bpe.engine import train
from harness.bpe.fast.encoder import Encoder
from harness.bpe.settings import Settings

# A kernel far quicker to compile than the real ones. It inlines a constant from another file.
SMALL_KERNEL = """
from typing import NamedTuple
import numpy as np
from harness.base import progress
from harness.bpe.classes import CODE_POINTS
from harness.bpe.fast.arrays import Int32s
from harness.bpe.fast.jit import Kernel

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
    env = (
        {**os.environ, "XDG_CACHE_HOME": str(folder / "cache"), "HARNESS_CACHE": ""}
        if folder
        else None
    )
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
    (tmp_path / "small_kernel.py").write_text(SMALL_KERNEL)
    return tmp_path


def forbid(folder):
    """A file in its place stops root too, which permissions would not."""
    folder.write_text("")


@pytest.mark.slow
def test_two_processes_compile_at_once_and_later_ones_load(install):
    first, second = start("import small_kernel", install), start("import small_kernel", install)
    assert COMPILED in {output(first), output(second)} <= {COMPILED, LOADED}
    assert len(list(install.glob("harness/bpe/fast/__pycache__/*.kernel"))) == 2
    assert not (install / "cache").exists()
    without_numba = "import sys, small_kernel; assert 'numba' not in sys.modules"
    assert output(start(without_numba, install)) == LOADED

    other_processor = "import llvmlite.binding as b; b.get_host_cpu_name = lambda: 'generic'"
    assert output(start(f"{other_processor}; import small_kernel", install)) == COMPILED

    with (install / "harness/bpe/classes.py").open("a") as source:
        source.write("CODE_POINTS = 0x50\n")
    assert output(start("import small_kernel", install)) == "announced\n0x52 -0x50\n"


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["cut", "zeroed"])
def test_a_damaged_cache_is_compiled_again_and_can_be_cleared(install, damage):
    assert output(start("import small_kernel", install)) == COMPILED
    cache = install / "harness/bpe/fast/__pycache__"
    path = next(cache.glob("*.kernel"))
    content = path.read_bytes()
    path.write_bytes(content[:200] + (bytes(600) + content[800:] if damage == "zeroed" else b""))
    assert output(start("import small_kernel", install)) == f"announced\n{COMPILED}"
    assert output(start("import small_kernel", install)) == LOADED
    output(start("import harness; harness.cache(clear=True)", install))
    assert not list(cache.glob("*.kernel"))


@pytest.mark.skipif(sys.platform != "linux", reason="The user's cache is elsewhere")
def test_a_read_only_install_keeps_its_kernels_in_the_cache(install):
    forbid(install / "harness/bpe/fast/__pycache__")
    assert output(start("import small_kernel", install)) == COMPILED
    assert len(list(install.glob("cache/*/kernels/*.kernel"))) == 2
    assert output(start("import small_kernel", install)) == LOADED


def test_it_runs_with_nowhere_to_write(install):
    forbid(install / "harness/bpe/fast/__pycache__")
    forbid(install / "cache")
    assert output(start("import small_kernel", install)) == COMPILED


def test_tracing_loads_no_heavy_library():
    imports = "import sys; from harness.bpe import steps, store, settings"
    code = f"{imports}; steps.trace_text('a b', 1, settings.Settings()); print(*sys.modules)"
    assert not {"numpy", "pydantic", "numba"}.intersection(output(start(code)).split())


@pytest.mark.slow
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
