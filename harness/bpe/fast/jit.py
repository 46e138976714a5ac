"""Kernels: Python functions that numba compiles to machine code, which is cached.

A kernel takes a NamedTuple of arrays and integers, and two more integers. It sees each array as a
bare pointer to items that read as int64, which trains twice as fast as numba's own arrays. So
there are no lengths, slices, negative indexes or bounds checks. A kernel cannot allocate or raise,
and holds no GIL. Avoid := in kernel code, because numba gives it the wrong type.

A kernel calls nothing of numba's, so llvmlite alone loads it, in a tenth of the time.
"""

import ctypes
import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from llvmlite import binding
from numpy.typing import NDArray

from harness.base import progress
from harness.base.digest import digest_of
from harness.base.files import own_cache_folder
from harness.base.work_cache import read_entry, write_entry
from harness.bpe.fast.intrinsics import step_of
from harness.errors import StorageError

State = TypeVar("State", bound=tuple[Any, ...])
Function = TypeVar("Function", bound=Callable[..., Any])

_C_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
_SUFFIX = ".kernel"
_helpers: list[Callable[..., Any]] = []
_loading = threading.Lock()


def inlined(function: Function) -> Function:
    """Let kernels call `function`. Python can still call it too."""
    _helpers.append(function)
    return function


class Kernel(Generic[State]):
    """Decorate a function as a kernel. It is compiled, or loaded, when it is first called."""

    def __init__(self, function: Callable[[State, int, int], int]) -> None:
        self._function = inlined(function)
        self._name = function.__name__
        self._loaded: dict[str, Any] = {}
        """By layout of the arrays: the LLVM engine that owns the machine code."""

    def __call__(self, state: State, first: int = 0, second: int = 0) -> int:
        return self.bind(state)(first, second)

    @property
    def is_compiled(self) -> bool:
        """Whether this machine has compiled it before."""
        return bool(self._loaded or kernel_files(self._stem))

    def bind(self, state: State) -> Callable[[int, int], int]:
        """Fix the kernel's arrays, which makes it cheaper to call many times."""
        fields = list(_flattened(state))
        words = [field.ctypes.data if isinstance(field, np.ndarray) else field for field in fields]
        frame = (ctypes.c_int64 * len(words))(*words)
        arrays = [field for field in fields if isinstance(field, np.ndarray)]
        layout = "".join(f"{array.dtype.char}{step_of(array)}" for array in arrays)
        with _loading:
            if layout not in self._loaded:
                self._loaded[layout] = _linked(self._machine_code(state, layout))
            run = _C_FUNCTION(self._loaded[layout].get_function_address(self._name))

        def bound(first: int, second: int, keep_alive: State = state) -> int:
            return int(run(frame, first, second))

        return bound

    @property
    def _stem(self) -> str:
        return f"{self._name}-{_build_digest()}"

    def _machine_code(self, state: State, layout: str) -> bytes:
        name = f"{self._stem}-{digest_of(layout)}{_SUFFIX}"
        for folder in _folders():
            entry = read_entry(folder / name)
            if entry:
                return entry["code"]
        _announce_once()
        from harness.bpe.fast.compiler import compiled

        code: bytes = _processor().emit_object(compiled(self._function, state, _helpers))
        for folder in _folders():
            with suppress(StorageError):
                write_entry(folder / name, {"code": code})
                break
        return code


def kernel_files(stem: str = "") -> list[Path]:
    """List the cached kernels, or those whose names start with `stem`."""
    return [path for folder in _folders() for path in folder.glob(f"{stem}*{_SUFFIX}")]


def _folders() -> list[Path]:
    """Kernels go where numba would put them: with the bytecode, or else in the user's cache."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    if chosen:
        return [Path(chosen, "tokenizer-harness")]
    return [Path(__file__).with_name("__pycache__"), own_cache_folder() / "kernels"]


@cache
def _build_digest() -> str:
    """Hash all that machine code depends on. Kernels inline helpers and constants of many files."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    source = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
    return digest_of(source, binding.llvm_version_info, *_host())


@cache
def _host() -> tuple[str, str, str]:
    """Name the system, the processor and its features."""
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every system.
        features = binding.get_host_cpu_features().flatten()
    return binding.get_process_triple(), binding.get_host_cpu_name(), features


def _processor() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    system, name, features = _host()
    return binding.Target.from_triple(system).create_target_machine(name, features, opt=3, jit=True)


def _linked(code: bytes) -> Any:
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _processor())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return engine


@cache
def _announce_once() -> None:
    progress.announce("Compiling the BPE engine. It takes a few seconds, the first time only.")


def _flattened(state: tuple[Any, ...]) -> Iterator[NDArray[Any] | int]:
    for field in state:
        if isinstance(field, tuple):
            yield from _flattened(field)
        else:
            yield field
