"""Compiled kernels on disk, and loading them into this process."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite  # type: ignore[import-untyped]
import llvmlite.binding as llvm  # type: ignore[import-untyped]

from harness import progress
from harness.errors import StorageError
from harness.files import cache_folder, write_atomically

ENTRY_POINT = "harness_kernel"

_PACKAGE = Path(__file__).parent
# Kernels inline helpers and constants from other files, so a change to any file counts.
_SOURCES = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(_PACKAGE.glob("*.py"))))).digest()
_SEAL_BYTES = len(_SOURCES)

_owners_of_running_code: list[object] = []


def address_of(function: Callable[..., int], state: tuple[Any, ...], layout: str) -> int:
    """Where the machine code of a kernel starts. It is compiled if no good copy is on disk."""
    # The folder is part of the name because several installs may share one cache.
    target = repr((str(_PACKAGE), llvmlite.__version__, _processor(), layout))
    name = f"{function.__name__}-{hashlib.sha256(target.encode()).hexdigest()[:16]}.kernel"
    code = _read(name)
    if code is None:
        _announce_once()
        from harness.bpe import compiler

        compiled = compiler.compile_kernel(function, state)
        code = compiler.object_code(compiled, _target_machine(), ENTRY_POINT)
        if code is None:
            _owners_of_running_code.append(compiled)
            return int(compiled.address)
        _write(name, code)
    return _load(code)


def _folders() -> Iterator[Path]:
    yield _PACKAGE / "__pycache__"
    yield cache_folder() / "kernels"


def _seal(code: bytes) -> bytes:
    """Differs for a file that is damaged or was made from other sources."""
    return hashlib.sha256(_SOURCES + code).digest()


def _read(name: str) -> bytes | None:
    for folder in _folders():
        with suppress(OSError):
            content = (folder / name).read_bytes()
            seal, code = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
            if seal == _seal(code):
                return code
    return None


def _write(name: str, code: bytes) -> None:
    for folder in _folders():
        with suppress(StorageError):
            return write_atomically(folder / name, _seal(code) + code)


def _load(code: bytes) -> int:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _owners_of_running_code.append(engine)
    return int(engine.get_function_address(ENTRY_POINT))


@cache
def _announce_once() -> None:
    progress.announce(
        "Compiling the local BPE engine. It takes a few seconds, the first time only."
    )


@cache
def _processor() -> tuple[str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = ""
    with suppress(RuntimeError):
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _target_machine() -> Any:
    triple, name, features = _processor()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(name, features, opt=3, codemodel="jitdefault", jit=True)
