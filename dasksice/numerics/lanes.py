"""Vectors of `simd` whose float64 lanes each hold one independent problem.

Scalar algorithms written on them run `WIDTH` problems in lock step, in (..., WIDTH) NumPy arrays.
"""

from typing import Any

from numba import types
from numba.core import cgutils

from dasksice.numerics.simd import Vector, broadcast, intrinsic, llvm_call, llvm_type

WIDTH = 8
_LANES = Vector(types.float64)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, arguments[0])
    indices = [*cgutils.unpack_tuple(builder, arguments[1]), cgutils.intp_t(0)]
    first = cgutils.get_item_pointer(context, builder, kind, array, indices)
    return builder.bitcast(first, llvm_type(_LANES).as_pointer())


def _lane_by_lane(name: str) -> Any:
    return lambda _, builder, __, given: llvm_call(builder, name, _LANES, given[0].type, *given)


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _LANES(types.float64), lambda _, builder, __, given: broadcast(builder, given[0], WIDTH)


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
    return _LANES(_LANES), _lane_by_lane("sqrt")


@intrinsic
def copysign(_: Any, size: Any, sign: Any) -> Any:
    """The magnitudes of `size` with the signs of `sign`."""
    return _LANES(_LANES, _LANES), _lane_by_lane("copysign")
