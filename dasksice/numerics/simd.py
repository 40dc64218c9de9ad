"""Numba types for small dense linear algebra: padded matrices, and vectors of one cache line.

On rows of a few dozen numbers, compiled NumPy code spends its time on remainder loops, index
wrap-around and reference counts. These types have none of them. `matrix[i]` is a bare row,
`row[j]` a number, and `load(row, j)` a vector of the 16 float32 or 8 float64 from there on. Vectors
have `+ - * /`, with each other or with a number. LLVM splits them to fit narrower registers.

Nothing is bounds-checked, and all but `scratch` works only inside compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

Matrix: TypeAlias = Any
Row: TypeAlias = Any

_LINE = 64
# Numba's annotations count the typing context among the arguments that callers must pass.
intrinsic: Any = extending.intrinsic


def scratch(matrices: int, size: int, dtype: DTypeLike) -> np.ndarray:
    """Uninitialised room for `matrices` of `size` rows and columns, each with 16 or more spare."""
    lanes = _LINE // np.dtype(dtype).itemsize
    # An odd number of lines a row keeps a column from crowding into a few cache sets.
    stride = ((size + 16 + lanes) // lanes | 1) * lanes
    return np.empty((matrices, size + 24, stride), dtype)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"vector of {dtype}")


class _Matrix(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"padded matrix of {dtype}")


def _lanes(kind: Any) -> int:
    return _LINE * 8 // kind.dtype.bitwidth


def llvm_type(kind: Any) -> Any:
    number = ir.FloatType() if kind.dtype == types.float32 else ir.DoubleType()
    return ir.VectorType(number, _lanes(kind))


register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, llvm_type(kind)))
register_model(_Matrix)(
    lambda manager, kind: models.StructModel(
        manager, kind, [("first", types.CPointer(kind.dtype)), ("stride", types.intp)]
    )
)


def broadcast(builder: Any, number: Any, count: int) -> Any:
    empty = ir.VectorType(number.type, count)(None)
    first = builder.insert_element(empty, number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, count)(None))


def _widen(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments as vectors, with each number repeated in every lane."""
    vector = next(kind for kind in signature.args if isinstance(kind, Vector))
    return [
        value
        if kind == vector
        else broadcast(builder, context.cast(builder, value, kind, vector.dtype), _lanes(vector))
        for value, kind in zip(arguments, signature.args, strict=True)
    ]


def _compare_lanes(builder: Any, relation: str, index: Any, count: int) -> Any:
    """Which lanes' own numbers stand in `relation` to `index`."""
    numbers = ir.VectorType(cgutils.int32_t, count)(list(range(count)))
    index = broadcast(builder, builder.trunc(index, cgutils.int32_t), count)
    return builder.icmp_signed(relation, numbers, index)


def _collect(builder: Any, kind: Any, first: Any, offset: Callable[[Any], Any]) -> Any:
    """Load lane by lane, which beats the gather instructions of most processors."""
    result = llvm_type(kind)(None)
    for lane in range(_lanes(kind)):
        number = builder.load(builder.gep(first, [offset(cgutils.intp_t(lane))]))
        result = builder.insert_element(result, number, cgutils.int32_t(lane))
    return result


def llvm_call(builder: Any, name: str, kind: Any, result: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(result, [argument.type for argument in arguments])
    name = f"llvm.{name}.v{_lanes(kind)}f{kind.dtype.bitwidth}"
    function = cgutils.get_or_insert_function(builder.module, shape, name)
    return builder.call(function, arguments, fastmath=("reassoc", "nsz"))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def result(left: Any, right: Any) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, Vector)), None)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = _widen(context, builder, signature, arguments)
        return getattr(builder, instruction)(*operands, flags=("contract",))

    type_callable(operation)(lambda _: result)
    for operands in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(operation, *operands)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@type_callable(operator.getitem)
def _type_row(_: Any) -> Any:
    return lambda matrix, _: types.CPointer(matrix.dtype) if isinstance(matrix, _Matrix) else None


@lower_builtin(operator.getitem, _Matrix, types.Integer)
def _emit_row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first, stride = cgutils.unpack_tuple(builder, arguments[0], 2)
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(first, [builder.mul(index, stride)])


@intrinsic
def matrix(_: Any, room: Any, index: Any) -> Any:
    """Matrix `index` of a `scratch` array, which the caller from Python keeps alive."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(room)(context, builder, arguments[0])
        _, rows, stride = cgutils.unpack_tuple(builder, array.shape)
        first = builder.gep(array.data, [builder.mul(arguments[1], builder.mul(rows, stride))])
        address = builder.add(builder.ptrtoint(first, stride.type), stride.type(_LINE - 1))
        aligned = builder.inttoptr(builder.and_(address, stride.type(-_LINE)), first.type)
        return cgutils.make_anonymous_struct(builder, [aligned, stride])

    return _Matrix(room.dtype)(room, types.intp), emit


@intrinsic
def indices(_: Any, row: Any) -> Any:
    """The same memory as a row of int32."""
    return types.CPointer(types.int32)(row), lambda _, builder, __, given: builder.bitcast(
        given[0], cgutils.int32_t.as_pointer()
    )


@intrinsic
def lanes(_: Any, like: Any) -> Any:
    """How many numbers a vector of this row or matrix holds."""
    return types.intp(like), lambda *_: cgutils.intp_t(_lanes(like))


@intrinsic
def epsilon(_: Any, like: Any) -> Any:
    """The spacing near 1 of the numbers in this row or matrix."""
    return types.float64(like), lambda *_: ir.DoubleType()(float(np.finfo(like.dtype.name).eps))


@intrinsic
def zeros(_: Any, like: Any) -> Any:
    """A vector of zeros that fits this row or matrix."""
    return Vector(like.dtype)(like), lambda *_: llvm_type(like)(None)


@intrinsic
def unit(_: Any, like: Any, lane: Any) -> Any:
    """`zeros`, but with a one in `lane` if there is such a lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = _compare_lanes(builder, "==", arguments[1], _lanes(like))
        return builder.select(chosen, llvm_type(like)([1.0] * _lanes(like)), llvm_type(like)(None))

    return Vector(like.dtype)(like, types.intp), emit


@intrinsic
def load(_: Any, row: Any, start: Any) -> Any:
    """The vector `row[start:]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.gep(arguments[0], [arguments[1]])
        return builder.load(builder.bitcast(first, llvm_type(row).as_pointer()), align=4)

    return Vector(row.dtype)(row, types.intp), emit


@intrinsic
def store(_: Any, row: Any, start: Any, vector: Any) -> Any:
    """`row[start:] = vector`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = builder.gep(arguments[0], [arguments[1]])
        builder.store(arguments[2], builder.bitcast(first, llvm_type(row).as_pointer()), align=4)

    return types.void(row, types.intp, Vector(row.dtype)), emit


@intrinsic
def gather(_: Any, row: Any, places: Any, start: Any) -> Any:
    """The vector `row[places[start:]]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.gep(arguments[1], [arguments[2]])
        return _collect(
            builder, row, arguments[0], lambda lane: builder.load(builder.gep(first, [lane]))
        )

    return Vector(row.dtype)(row, places, types.intp), emit


@intrinsic
def column(_: Any, source: Any, index: Any, start: Any, stop: Any) -> Any:
    """The vector `source[start:stop, index]`, filled up with zeros."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, stride = cgutils.unpack_tuple(builder, arguments[0], 2)
        _, index, start, stop = arguments
        first = builder.gep(first, [builder.add(builder.mul(start, stride), index)])
        numbers = _collect(builder, source, first, lambda lane: builder.mul(lane, stride))
        inside = _compare_lanes(builder, "<", builder.sub(stop, start), _lanes(source))
        return builder.select(inside, numbers, numbers.type(None))

    return Vector(source.dtype)(source, types.intp, types.intp, types.intp), emit


@intrinsic
def magnitude(_: Any, vector: Any) -> Any:
    """The absolute value of each lane."""
    return vector(vector), lambda _, builder, __, given: llvm_call(
        builder, "fabs", vector, given[0].type, *given
    )


def _chooser(relation: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = _widen(context, builder, signature, arguments)
        return builder.select(builder.fcmp_ordered(relation, *operands), *operands)

    return emit


@intrinsic
def smaller(_: Any, vector: Any, other: Any) -> Any:
    """The minimum of each pair of lanes."""
    return vector(vector, other), _chooser("<")


@intrinsic
def larger(_: Any, vector: Any, other: Any) -> Any:
    """The maximum of each pair of lanes."""
    return vector(vector, other), _chooser(">")


@intrinsic
def above(_: Any, vector: Any, limit: Any) -> Any:
    """An integer whose bits say which lanes exceed `limit`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.fcmp_ordered(">", *_widen(context, builder, signature, arguments))
        return builder.zext(builder.bitcast(flags, ir.IntType(_lanes(vector))), cgutils.intp_t)

    return types.intp(vector, limit), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of a non-zero integer."""
    return types.intp(types.intp), lambda _, builder, __, given: builder.cttz(
        given[0], cgutils.true_bit
    )


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = arguments[0].type.element
        return llvm_call(builder, "vector.reduce.fadd", vector, number, number(0), *arguments)

    return vector.dtype(vector), emit
