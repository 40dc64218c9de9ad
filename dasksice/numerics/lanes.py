"""A Numba type for several float64 values in SIMD registers, one per independent problem.

Scalar algorithms written on it run `WIDTH` problems in lock step. It has `+ - * /`, between lanes
or with a plain number, and the functions below. They work only inside compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("float64 lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _widen(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    indices = [*cgutils.unpack_tuple(builder, arguments[1]), cgutils.intp_t(0)]
    first = cgutils.get_item_pointer(context, builder, kind, array, indices)
    return builder.bitcast(first, _VECTOR.as_pointer())


def _call(builder: Any, name: str, arguments: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(arguments))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, arguments)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def result(left: Any, right: Any) -> Any:
        return _LANES if _LANES in (left, right) else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = zip(arguments, signature.args, strict=True)
        return getattr(builder, instruction)(*(_widen(context, builder, *o) for o in operands))

    type_callable(operation)(lambda _: result)
    for operands in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        lower_builtin(operation, *operands)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _LANES(number), lambda context, builder, _, given: _widen(
        context, builder, given[0], number
    )


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, for a contiguous float64 (..., WIDTH) array and a tuple of indices."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array[index] = value`, the inverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, index, _LANES), emit


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    """The square root of each lane."""
    return _LANES(_LANES), lambda _, builder, __, given: _call(builder, "sqrt", given)


@intrinsic
def copysign(_: Any, size: Any, sign: Any) -> Any:
    """The magnitudes of `size` with the signs of `sign`."""
    return _LANES(_LANES, _LANES), lambda _, builder, __, given: _call(builder, "copysign", given)


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    """The smaller of each pair of lanes; `right` where either is NaN."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)

    return _LANES(_LANES, _LANES), emit


@intrinsic
def across(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = ir.DoubleType()
        kind, name = ir.FunctionType(double, [double, _VECTOR]), f"vector.reduce.fadd.v{WIDTH}f64"
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
        return builder.call(function, [double(0), *arguments], fastmath=("reassoc", "nsz"))

    return types.float64(_LANES), emit
