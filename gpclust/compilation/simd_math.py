"""More operations on the vectors of `simd`. Each gives the same bits on every machine."""

from typing import Any

from llvmlite import ir
from numba import types

from gpclust.compilation.simd import INT32, Vector, call_llvm, intrinsic, lanewise


def _llvm_function(name: str, *kinds: Any) -> Any:
    def emit(builder: Any, vector: Vector, *values: Any) -> Any:
        suffix = f"v{vector.length}f{vector.dtype.bitwidth}"
        return call_llvm(builder, f"llvm.{name}.{suffix}", values[0].type, *values)

    return lanewise(emit, kinds)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once."""
    return _llvm_function("fma", a, b, c)


@intrinsic
def root(_: Any, vector: Any) -> Any:
    """The square root of each lane."""
    return _llvm_function("sqrt", vector)


@intrinsic
def convert(_: Any, vector: Any, float_type: Any) -> Any:
    """A vector of floats as another float type, such as `np.float32`."""
    result = Vector(float_type.instance_type, vector.length)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        resize = builder.fpext if result.dtype.bitwidth > vector.dtype.bitwidth else builder.fptrunc
        return resize(values[0], context.get_value_type(result))

    return result(vector, float_type), generate


@intrinsic
def reinterpret(_: Any, vector: Any, lane_type: Any) -> Any:
    """The same bits as another type of that width, such as `np.int32`."""
    result = Vector(lane_type.instance_type, vector.length)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(vector, lane_type), generate


@intrinsic
def rough_inverse_root(_: Any, vector: Any) -> Any:
    """1 / sqrt of each positive float32 lane, to within 3.5%, by halving its exponent."""

    def generate(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        integers = ir.VectorType(INT32, vector.length)
        halved = builder.lshr(builder.bitcast(values[0], integers), integers([1] * vector.length))
        negated = builder.sub(integers([0x5F37642F] * vector.length), halved)
        return builder.bitcast(negated, values[0].type)

    return vector(vector), generate


@intrinsic
def ordered(_: Any, a: Any, b: Any) -> Any:
    """The larger and the smaller of two vectors of floats, lane by lane. None may be NaN."""
    result = types.UniTuple(a, 2)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        suffix = f"num.v{a.length}f{a.dtype.bitwidth}"
        both = [
            call_llvm(builder, f"llvm.{end}{suffix}", values[0].type, *values)
            for end in ("max", "min")
        ]
        for call in both:
            call.fastmath.add("nnan")
        return context.make_tuple(builder, result, both)

    return result(a, b), generate


def _fold(vector: Vector, combine: Any) -> Any:
    """Combine the halves of a vector, whose length is a power of two, until one lane is left."""

    def generate(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        value, length = values[0], vector.length
        while length := length // 2:
            picks = (ir.VectorType(INT32, length)([*range(s, s + length)]) for s in (0, length))
            value = combine(builder, *(builder.shuffle_vector(value, value, p) for p in picks))
        return builder.extract_element(value, INT32(0))

    return vector.dtype(vector), generate


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """The sum of a vector of floats."""
    return _fold(vector, lambda builder, a, b: builder.fadd(a, b))


@intrinsic
def lane_max(_: Any, vector: Any) -> Any:
    """The largest of a vector of floats, none of which is NaN."""
    return _fold(
        vector, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
    )
