"""From a kernel's Python to machine code. This is the only module that imports numba."""

import operator
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm  # type: ignore[import-untyped]
import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_jitable, register_model

from harness.bpe import native

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "boundscheck": False}
_registered: set[Callable[..., Any]] = set()


class _Pointer(types.Type):
    """An array whose items are read as int64, so that kernels deal in one kind of integer."""

    def __init__(self, dtype: Any, step: int) -> None:
        self.dtype = dtype
        self.step = step
        super().__init__(f"pointer({dtype}, {step})")


def compile_kernel(function: Callable[..., int], state: tuple[Any, ...]) -> Any:
    """A C function that takes the address of the state's fields, and two integers."""
    for helper in set(native.INLINED) - _registered:
        register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS)(helper)
        _registered.add(helper)
    signature = types.int64(types.CPointer(_type_of(state)), types.int64, types.int64)
    return numba.cfunc(signature, forceinline=True, **_OPTIONS)(
        lambda frame, first, second: function(frame[0], first, second)
    )


def object_code(compiled: Any, machine: Any, entry_point: str) -> bytes | None:
    """An object file, or None if the code calls into numba's runtime and cannot do without it."""
    module = llvm.parse_assembly(compiled.inspect_llvm())
    symbols = (*module.functions, *module.global_variables)
    if any(symbol.is_declaration and not symbol.name.startswith("llvm.") for symbol in symbols):
        return None
    module.get_function(compiled.native_name).name = entry_point
    return bytes(machine.emit_object(module))


def _type_of(field: Any) -> Any:
    if isinstance(field, tuple):
        return types.NamedTuple([_type_of(item) for item in field], type(field))
    if isinstance(field, np.ndarray):
        return _Pointer(numba.from_dtype(field.dtype), native.step_of(field))
    return types.int64


def _address(builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = arguments[:2]
    return builder.gep(array, [builder.mul(index, index.type(signature.args[0].step))])


def _emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    item = builder.load(_address(builder, signature, arguments))
    return context.cast(builder, item, signature.args[0].dtype, types.int64)


def _emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    item = context.cast(builder, arguments[2], types.int64, signature.args[0].dtype)
    builder.store(item, _address(builder, signature, arguments))
    return context.get_dummy_value()


def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = builder.bitcast(_address(builder, signature, arguments), cgutils.voidptr_t)
    for_writing, keep_close, is_data = (cgutils.int32_t(flag) for flag in (1, 3, 1))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(prefetch, [address, for_writing, keep_close, is_data])
    return context.get_dummy_value()


def _emit_eight_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = builder.bitcast(_address(builder, signature, arguments), ir.IntType(64).as_pointer())
    return builder.load(address, align=1)


def _emit_least_of_32(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = ir.VectorType(cgutils.int32_t, 32)
    items = builder.load(
        builder.bitcast(_address(builder, signature, arguments), vector.as_pointer()), align=4
    )
    kind = ir.FunctionType(cgutils.int32_t, [vector])
    least = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.smin.v32i32")
    return builder.sext(builder.call(least, [items]), ir.IntType(64))


def _define(
    function: Callable[..., Any], integers: int, result: Any, emit: Callable[..., Any]
) -> None:
    """Teach numba a function of a pointer and some integers."""

    class Typing(AbstractTemplate):
        def generic(self, arguments: Any, keywords: Any) -> Any:
            if isinstance(arguments[0], _Pointer):
                return result(arguments[0], *[types.int64] * integers)
            return None

    infer_global(function)(Typing)
    lower_builtin(function, _Pointer, *[types.int64] * integers)(emit)


register_model(_Pointer)(models.PointerModel)
_define(operator.getitem, 1, types.int64, _emit_load)
_define(operator.setitem, 2, types.none, _emit_store)
_define(native.prefetch, 1, types.none, _emit_prefetch)
_define(native.least_of_32, 1, types.int64, _emit_least_of_32)
_define(native.eight_bytes, 1, types.int64, _emit_eight_bytes)
