"""Fixed-length vectors for kernels.

A loop left to the auto-vectoriser pays for alias checks and a scalar tail, which is most of the
work when it is short. These are LLVM's portable vectors, so the same kernel becomes AVX-512, AVX2
or NEON. They take `+ - * /`, `abs`, comparisons and `& |`, lane by lane, and a number beside a
vector is converted to its type. Offsets count elements of a C-contiguous array and are unchecked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

from gpclust.compilation.numba_internals import get_or_insert_function

# The length of most vectors: in float32, a cache line.
LANES = 16
# A vector, in the annotations of a kernel.
Lanes = Any
# Numba's annotations count an intrinsic's first parameter, which callers do not pass.
intrinsic: Any = extending.intrinsic

INT32 = ir.IntType(32)
_CACHE_LINE = 64


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Like `np.empty`, but starting on a cache line: a vector across two is twice the work."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(n_bytes + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + n_bytes].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: Any, length: int) -> None:
        self.dtype, self.length = dtype, length
        super().__init__(f"Vector({dtype}, {length})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.length))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


def _widen(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    lane = context.cast(builder, value, kind, vector.dtype)
    first = builder.insert_element(empty, lane, INT32(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(INT32, vector.length)(None))


def call_llvm(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(get_or_insert_function(builder.module, signature, name), arguments)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, length: Any) -> Any:
    """The `length` elements from `offset` on; `length` is a constant."""
    if not isinstance(length, types.IntegerLiteral) or array.layout != "C":
        return None
    vector = Vector(array.dtype, length.literal_value)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1])
        pointer = builder.bitcast(address, context.get_value_type(vector).as_pointer())
        return builder.load(pointer, align=1)

    return vector(array, types.intp, length), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector from `offset` on. Integers are cut to the array's width."""
    narrows = isinstance(array.dtype, types.Integer) and isinstance(vector.dtype, types.Integer)
    if array.layout != "C" or not (narrows or array.dtype == vector.dtype):
        return None

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        stored = context.get_value_type(Vector(array.dtype, vector.length))
        value = builder.trunc(values[2], stored)
        address = _address(context, builder, array, values[0], values[1])
        builder.store(value, builder.bitcast(address, stored.as_pointer()), align=1)

    return types.void(array, types.intp, vector), generate


@intrinsic
def gather(_: Any, array: Any, start: Any, offsets: Any) -> Any:
    """The elements at `start` plus each of a vector of signed offsets."""
    if array.layout != "C":
        return None
    vector = Vector(array.dtype, offsets.length)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        base = _address(context, builder, array, values[0], values[1])
        result = ir.Constant(context.get_value_type(vector), ir.Undefined)
        for lane in map(INT32, range(offsets.length)):
            element = builder.load(builder.gep(base, [builder.extract_element(values[2], lane)]))
            result = builder.insert_element(result, element, lane)
        return result

    return vector(array, types.intp, offsets), generate


@intrinsic(prefer_literal=True)
def splat(_: Any, number: Any, length: Any) -> Any:
    """`length` copies of a number; `length` is a constant."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    vector = Vector(types.unliteral(number), length.literal_value)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _widen(context, builder, values[0], vector.dtype, vector)

    return vector(vector.dtype, length), generate


def lanewise(emit: Callable[..., Any], kinds: tuple[Any, ...], to_mask: bool = False) -> Any:
    """The signature and code of an operation whose last vector argument sets the type."""
    vector = [kind for kind in kinds if isinstance(kind, Vector)][-1]

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pairs = zip(values, kinds, strict=True)
        return emit(builder, vector, *(_widen(context, builder, *pair, vector) for pair in pairs))

    return (Vector(types.boolean, vector.length) if to_mask else vector)(*kinds), generate


@intrinsic
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true` in the lanes that `mask` sets, else `if_false`. One of them may be a number."""
    return lanewise(lambda builder, _, *values: builder.select(*values), (mask, if_true, if_false))


@intrinsic
def lane_bits(_: Any, mask: Any) -> Any:
    """A mask of up to 64 lanes as a uint64, lane 0 in the lowest bit."""

    def generate(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.length)), ir.IntType(64))

    return types.uint64(mask), generate


@intrinsic
def pop_lane(_: Any, bits: Any) -> Any:
    """The lowest set lane of non-zero `lane_bits`, and the bits that remain."""
    result = types.Tuple((types.int64, types.uint64))

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        rest = builder.and_(values[0], builder.sub(values[0], values[0].type(1)))
        lowest = builder.cttz(values[0], ir.IntType(1)(1))
        return context.make_tuple(builder, result, (lowest, rest))

    return result(types.uint64), generate


@intrinsic
def opaque(_: Any, number: Any) -> Any:
    """An integer, unchanged and at no cost, that LLVM can no longer reason about.

    On a loop's counter this prevents unrolling, whose set-up outweighs a short loop.
    """

    def generate(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        identity = ir.FunctionType(values[0].type, [values[0].type])
        return builder.asm(identity, "", "=r,0", values, side_effect=False)

    return types.int64(types.int64), generate


def _define(function: Any, emit: Callable[..., Any], to_mask: bool = False) -> None:
    """Give vectors a function of one or two arguments. An `overload` would compile each use."""

    def result_type(left: Any, right: Any = None) -> Any:
        kinds = (left,) if right is None else (left, right)
        if any(isinstance(kind, Vector) for kind in kinds):
            return lanewise(emit, tuple(map(types.unliteral, kinds)), to_mask)[0]
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return lanewise(emit, signature.args)[1](context, builder, signature, values)

    type_callable(function)(lambda _: result_type)
    for kinds in ((Vector,), (Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *kinds)(generate)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
        prefix = "f" if isinstance(vector.dtype, types.Float) else ""
        return getattr(builder, prefix + name)(left, right)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
        if not isinstance(vector.dtype, types.Float):
            return builder.icmp_signed(symbol, left, right)
        # As in NumPy, NaN differs from everything and passes no other comparison.
        compare = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        return compare(symbol, left, right)

    return emit


def _magnitude(builder: Any, vector: Vector, value: Any) -> Any:
    name = f"llvm.fabs.v{vector.length}f{vector.dtype.bitwidth}"
    return call_llvm(builder, name, value.type, value)


for _function, _name in (
    (operator.add, "add"),
    (operator.sub, "sub"),
    (operator.mul, "mul"),
    (operator.truediv, "div"),
    (operator.and_, "and_"),
    (operator.or_, "or_"),
):
    _define(_function, _arithmetic(_name))

for _function, _name in (
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.gt, ">"),
    (operator.ge, ">="),
    (operator.eq, "=="),
    (operator.ne, "!="),
):
    _define(_function, _comparison(_name), to_mask=True)

_define(abs, _magnitude)
