"""Kernels: Python functions that numba compiles once, and that later run without it.

Importing numba and waking its cache takes longer than training on a few megabytes. So a kernel
is compiled to an object file that needs nothing else, and a later process only loads that.

A kernel takes a NamedTuple of arrays and integers, and two more integers. It sees each array as a
bare pointer to items that read as int64: no lengths, slices, negative indexes or bounds checks.
It cannot allocate or raise, and holds no GIL. Avoid := in kernel code, which numba mistypes.
"""

import ctypes
import threading
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from harness.bpe import object_cache

Bytes = NDArray[np.uint8]
Int8s = NDArray[np.int8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]

State = TypeVar("State", bound=tuple[Any, ...])
Function = TypeVar("Function", bound=Callable[..., Any])

HASH_MULTIPLIER = 0x2545F4914F6CDD1D
INLINED: list[Callable[..., Any]] = []

_C_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
_loading = threading.Lock()


def inlined(function: Function) -> Function:
    """Let kernels call `function`."""
    INLINED.append(function)
    return function


class Kernel(Generic[State]):
    def __init__(self, function: Callable[[State, int, int], int]) -> None:
        self.function = inlined(function)
        self._loaded: dict[str, Callable[[int, int, int], int]] = {}

    def __call__(self, state: State, first: int = 0, second: int = 0) -> int:
        return self.bind(state)(first, second)

    def bind(self, state: State) -> Callable[[int, int], int]:
        """The kernel with its arrays fixed, which is cheaper to call many times."""
        fields = list(_fields(state))
        words = (f.ctypes.data if isinstance(f, np.ndarray) else f for f in fields)
        frame = (ctypes.c_int64 * len(fields))(*words)
        layout = "".join(f"{f.dtype.char}{step_of(f)}" for f in fields if isinstance(f, np.ndarray))
        run = self._loaded.get(layout) or self._load(state, layout)
        return _Bound(run, frame, state)

    def _load(self, state: State, layout: str) -> Callable[[int, int, int], int]:
        with _loading:
            if layout not in self._loaded:
                address = object_cache.address_of(self.function, state, layout)
                self._loaded[layout] = _C_FUNCTION(address)
        return self._loaded[layout]


class _Bound:
    def __init__(self, run: Callable[..., int], frame: object, state: object) -> None:
        self._run = run
        self._frame = frame
        self._keep_alive = state

    def __call__(self, first: int, second: int) -> int:
        return self._run(self._frame, first, second)


def _fields(state: tuple[Any, ...]) -> Iterator[NDArray[Any] | int]:
    for field in state:
        if isinstance(field, tuple):
            yield from _fields(field)
        else:
            yield field


def step_of(array: NDArray[Any]) -> int:
    """The distance between neighbours, in items: more than 1 for a column of records."""
    return max(array.strides[0] // array.itemsize, 1)


def columns(size: int, **kinds: type) -> dict[str, NDArray[Any]]:
    """Arrays of zeros whose items lie side by side, so that one fetch brings a whole row."""
    rows = np.zeros(size, np.dtype(list(kinds.items()), align=True))
    return {name: rows[name] for name in kinds}


def grown(array: NDArray[Any], size: int, used: int) -> NDArray[Any]:
    """`array` if it holds `size` items; else a larger one with its first `used` items."""
    if size <= len(array):
        return array
    larger = np.empty(max(size, 2 * len(array)), array.dtype)
    larger[:used] = array[:used]
    return larger


@inlined
def first_bytes(utf8: Bytes, at: int, count: int) -> int:
    """From 0 to 8 bytes as one integer."""
    # Two shifts, because one of 64 bits is undefined.
    return eight_bytes(utf8, at) & ~(-1 << 4 * count << 4 * count)


# Machine instructions, which compiler.py puts in the place of these bodies.


def prefetch(array: NDArray[Any], index: int) -> None:
    """Start fetching `array[index]` from memory. Harmless when out of bounds."""


def least_of_32(array: Int32s, at: int) -> int:
    return int(array[at : at + 32].min())


def eight_bytes(text: Bytes, at: int) -> int:
    return int.from_bytes(text[at : at + 8].tobytes(), "little", signed=True)
