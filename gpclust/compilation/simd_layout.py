"""Moving values between the lanes of `simd`'s vectors."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from gpclust.compilation.jit import helper
from gpclust.compilation.numba_internals import target_features
from gpclust.compilation.simd import (
    INT32,
    LANES,
    Vector,
    call_llvm,
    intrinsic,
    load,
    pop_lane,
    store,
)

HAS_AVX512 = "+avx512f" in target_features()
GROUP, SPOILED = LANES // 2, LANES

_PLACES = np.arange(LANES, dtype=np.int32)
# For each byte, its set bits in rising order and then the others.
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SET_BITS = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.int32)
# To transpose, vectors so far apart swap lanes by two patterns, each one instruction on x86.
_SWAPS = (
    (2, [0, 16, 1, 17], [2, 18, 3, 19]),
    (1, [0, 16, 1, 17], [2, 18, 3, 19]),
    (4, [0, 1, 2, 3, 16, 17, 18, 19], [4, 5, 6, 7, 20, 21, 22, 23]),
)


def _pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    """The given lanes, of which those past the first vector's are the second's."""
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(list(lanes)))


@intrinsic
def transposed(_: Any, groups: Any) -> Any:
    """A tuple of LANES vectors of GROUP lanes as GROUP vectors of LANES, or the other way round."""
    result = types.UniTuple(Vector(groups.dtype.dtype, groups.count), groups.dtype.length)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        after = [builder.extract_value(values[0], place) for place in range(groups.count)]
        if groups.count == LANES:
            pairs = zip(after[:GROUP], after[GROUP:], strict=True)
            after = [_pick(builder, low, high, range(LANES)) for low, high in pairs]
        for apart, *patterns in _SWAPS:
            before, after = after, []
            for place in range(GROUP):
                pattern = patterns[bool(place & apart)]
                lanes = [at + lane for at in range(0, LANES, len(pattern)) for lane in pattern]
                after.append(_pick(builder, before[place & ~apart], before[place | apart], lanes))
        if groups.count == GROUP:
            halves = range(GROUP), range(GROUP, LANES)
            after = [_pick(builder, whole, whole, half) for half in halves for whole in after]
        return context.make_tuple(builder, result, after)

    return result(groups), generate


@intrinsic
def _count(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


def _avx512(instruction: str) -> Any:
    """An instruction on LANES int32, with `others` for the lanes that it leaves alone."""

    @intrinsic
    def apply(_: Any, vector: Any, others: Any, bits: Any) -> Any:
        def generate(_context: Any, builder: Any, _: Any, values: Any) -> Any:
            lowest = builder.trunc(values[2], ir.IntType(LANES))
            mask = builder.bitcast(lowest, ir.VectorType(ir.IntType(1), LANES))
            name = f"llvm.x86.avx512.mask.{instruction}.v16i32"
            return call_llvm(builder, name, values[0].type, values[0], values[1], mask)

        return vector(vector, others, types.uint64), generate

    return apply


_compress, _expand = _avx512("compress"), _avx512("expand")


@helper
def append_lanes(array: np.ndarray, count: int, bits: np.uint64, first: int) -> int:
    """List `first` plus each set lane of the lowest 16 `lane_bits`, and return the new `count`.

    It has no branch to mispredict, but spoils up to SPOILED elements after those.
    """
    if HAS_AVX512:
        places = load(_PLACES, 0, LANES) + first
        store(array, count, _compress(places, places, bits))
        return count + _count(bits & np.uint64(0xFFFF))
    for shift in (0, 8):
        byte = (bits >> np.uint64(shift)) & np.uint64(255)
        store(array, count, load(_SET_BITS, byte * np.uint64(8), 8) + (first + shift))
        count += _count(byte)
    return count


@helper
def deal_to_lanes(
    source: np.ndarray, count: int, bits: np.uint64, target: np.ndarray, first: int
) -> int:
    """Copy `source[count:]` to `target` at `first` plus each of 64 set lanes, as int32.

    Return the new `count`. It may read LANES elements past that.
    """
    if HAS_AVX512:
        for part in range(0, 64, LANES):
            ours, before = bits >> np.uint64(part), load(target, first + part, LANES)
            store(target, first + part, _expand(load(source, count, LANES), before, ours))
            count += _count(ours & np.uint64(0xFFFF))
        return count
    while bits:
        lane, bits = pop_lane(bits)
        target[np.uint64(first + lane)] = source[np.uint64(count)]
        count += 1
    return count
