"""Compiling a kernel with numba. Only a process that finds no cached kernel imports this."""

import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, entrypoints, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_jitable, register_model

from harness.bpe.fast.intrinsics import copy_16_bytes, eight_bytes, least_of_32, prefetch, step_of

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "boundscheck": False, "forceinline": True}


def compiled(
    kernel: Callable[..., int], state: tuple[Any, ...], helpers: Iterable[Callable[..., Any]]
) -> Any:
    """Compile a kernel for arrays like those of `state`. The LLVM function gets its name."""
    for helper in helpers:
        _register(helper)
    entry = FunctionType(_entry.__code__, {"__name__": __name__, "kernel": kernel})
    signature = types.int64(types.CPointer(_type_of(state)), types.int64, types.int64)
    with _without_extensions():
        function = numba.cfunc(signature, **_OPTIONS)(entry)
    module = binding.parse_assembly(function.inspect_llvm())
    module.get_function(function.native_name).name = kernel.__name__
    return module


@cache
def _register(helper: Callable[..., Any]) -> None:
    register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(helper)


def _entry(frame: Any, first: int, second: int) -> Any:
    return kernel(frame[0], first, second)  # type: ignore[name-defined]  # noqa: F821


@contextmanager
def _without_extensions() -> Iterator[None]:
    """Keep numba from importing every package that extends it, which can double its start-up."""
    were_loaded = entrypoints._already_initialized
    entrypoints._already_initialized = True
    try:
        yield
    finally:
        entrypoints._already_initialized = were_loaded


class _Pointer(types.Type):
    """An array whose items are read as int64, so that kernels deal in one kind of integer."""

    def __init__(self, dtype: Any, step: int) -> None:
        self.dtype = dtype
        self.step = step
        super().__init__(f"pointer({dtype}, {step})")


def _type_of(field: Any) -> Any:
    if isinstance(field, tuple):
        return types.NamedTuple([_type_of(item) for item in field], type(field))
    if isinstance(field, np.ndarray):
        return _Pointer(numba.from_dtype(field.dtype), step_of(field))
    return types.int64


def _address(builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = arguments[:2]
    step = index.type(signature.args[0].step)
    return builder.gep(array, [builder.mul(index, step)])


def _emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    item = builder.load(_address(builder, signature, arguments))
    return context.cast(builder, item, signature.args[0].dtype, types.int64)


def _emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    item = context.cast(builder, arguments[2], types.int64, signature.args[0].dtype)
    builder.store(item, _address(builder, signature, arguments))
    return context.get_dummy_value()


def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = builder.bitcast(_address(builder, signature, arguments), cgutils.voidptr_t)
    int32 = cgutils.int32_t
    for_writing = int32(1)
    keep_close = int32(3)
    is_data = int32(1)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(prefetch, [address, for_writing, keep_close, is_data])
    return context.get_dummy_value()


def _emit_eight_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = builder.bitcast(_address(builder, signature, arguments), ir.IntType(64).as_pointer())
    return builder.load(address, align=1)


def _emit_least_of_32(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = ir.VectorType(cgutils.int32_t, 32)
    address = builder.bitcast(_address(builder, signature, arguments), vector.as_pointer())
    items = builder.load(address, align=4)
    kind = ir.FunctionType(cgutils.int32_t, [vector])
    least = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.smin.v32i32")
    return builder.sext(builder.call(least, [items]), ir.IntType(64))


def _emit_copy_16_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    to, at, source, start = arguments
    vector = ir.VectorType(ir.IntType(8), 16).as_pointer()
    items = builder.load(builder.bitcast(builder.gep(source, [start]), vector), align=1)
    builder.store(items, builder.bitcast(builder.gep(to, [at]), vector), align=1)
    return context.get_dummy_value()


def _define(
    function: Callable[..., Any], kinds: str, result: Any, emit: Callable[..., Any]
) -> None:
    """Teach numba a function. `kinds` has `p` for each pointer, and `i` for each integer."""

    class Typing(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            if not isinstance(arguments[0], _Pointer):
                return None
            pairs = zip(kinds, arguments, strict=True)
            return result(*(given if kind == "p" else types.int64 for kind, given in pairs))

    infer_global(function)(Typing)
    lower_builtin(function, *(_Pointer if kind == "p" else types.int64 for kind in kinds))(emit)


register_model(_Pointer)(models.PointerModel)
_define(operator.getitem, "pi", types.int64, _emit_load)
_define(operator.setitem, "pii", types.none, _emit_store)
_define(prefetch, "pi", types.none, _emit_prefetch)
_define(least_of_32, "pi", types.int64, _emit_least_of_32)
_define(eight_bytes, "pi", types.int64, _emit_eight_bytes)
_define(copy_16_bytes, "pipi", types.none, _emit_copy_16_bytes)
