"""Elementary functions to float32's precision, in plain arithmetic that LLVM can vectorise.

The C library's take one number at a time, which is tens of times slower than the interpreter.
"""

import math

import numpy as np

from gpclust.compilation.jit import helper

_F = np.float32
# Adding this rounds a small float32 to a whole number, which its lowest bits then hold.
_ROUNDER, _ROUNDER_BITS = _F(1.5 * 2**23), 0x4B400000
_LN2_HIGH = _F(355 / 512)  # Its small multiples are exact.
_LN2_LOW = _F(math.log(2) - 355 / 512)
_ROOT_HALF_BITS = 0x3F3504F3


@helper
def _from_bits(bits: int) -> np.float32:
    return np.int32(bits).view(np.float32)


@helper
def exp(value: float) -> np.float32:
    x = _F(89) if value > 89 else _F(-87) if value < -87 else _F(value)
    rounded = _F(x * _F(1 / math.log(2)) + _ROUNDER)
    power, whole = np.int32(rounded.view(np.int32) - _ROUNDER_BITS), rounded - _ROUNDER
    r = x - whole * _LN2_HIGH - whole * _LN2_LOW
    tail = _F(1 / 24) + r * (_F(1 / 120) + r * (_F(1 / 720) + r * _F(1 / 5040)))
    series = _F(1) + r * (_F(1) + r * (_F(1 / 2) + r * (_F(1 / 6) + r * tail)))
    half = power >> 1
    result = series * _from_bits((half + 127) << 23) * _from_bits((power - half + 127) << 23)
    return _F(0) if value < -87 else result


@helper
def _log(value: float) -> np.float32:
    x = _F(value)
    shift = 24 if x < _F(2.0**-126) else 0
    bits = _F(x * (_F(2**24) if shift else _F(1))).view(np.int32)
    power = np.int32(bits - _ROOT_HALF_BITS) >> 23
    near_one = _from_bits(bits - (power << 23))
    r = (near_one - _F(1)) / (near_one + _F(1))
    s = r * r
    series = r * (_F(2) + s * (_F(2 / 3) + s * (_F(2 / 5) + s * (_F(2 / 7) + s * _F(2 / 9)))))
    result = series + _F(np.int32(power - shift)) * _F(math.log(2))
    return _F(-np.inf) if x == 0 else _F(np.nan) if x < 0 else result if x < np.inf else x


@helper
def _log1p(value: float) -> np.float32:
    x = _F(value)
    rounded = _F(1) + x
    result = _log(rounded) * (x / (rounded - _F(1)))
    return x if (rounded == 1) | (x == np.inf) else result


@helper
def _tanh(value: float) -> np.float32:
    x = _F(value)
    size = _F(10) if abs(x) > 10 else abs(x)
    s = size * size
    small = _F(1) + s * (_F(-1 / 3) + s * (_F(2 / 15) + s * (_F(-17 / 315) + s * _F(62 / 2835))))
    large = _F(1) - _F(2) / (exp(size + size) + _F(1))
    result = size * small if size < 0.25 else large
    return -result if x < 0 else result


@helper
def _sine_of_turns(turns: float) -> np.float32:
    part = turns - np.floor(turns + 0.5)
    part = 0.5 - part if part > 0.25 else -0.5 - part if part < -0.25 else part
    r = _F(part * math.tau)
    s = r * r
    tail = _F(1 / 362880) + s * (_F(-1 / 39916800) + s * _F(1 / 6227020800))
    return r * (_F(1) + s * (_F(-1 / 6) + s * (_F(1 / 120) + s * (_F(-1 / 5040) + s * tail))))


@helper
def _sin(value: float) -> np.float32:
    return _sine_of_turns(value * (1 / math.tau))


@helper
def _cos(value: float) -> np.float32:
    return _sine_of_turns(value * (1 / math.tau) + 0.25)


@helper
def _tan(value: float) -> np.float32:
    return _sin(value) / _cos(value)


@helper
def _atan(value: float) -> np.float32:
    x = _F(value)
    size = abs(x)
    # The angle is measured from 0, 45 or 90 degrees, whichever is nearest.
    is_low, is_high = size < _F(math.sqrt(2) - 1), size > _F(math.sqrt(2) + 1)
    above = size if is_low else _F(-1) if is_high else size - _F(1)
    below = _F(1) if is_low else size if is_high else size + _F(1)
    start = _F(0) if is_low else _F(math.pi / 2) if is_high else _F(math.pi / 4)
    r = above / below
    s = r * r
    tail = _F(1 / 9) + s * (_F(-1 / 11) + s * (_F(1 / 13) + s * _F(-1 / 15)))
    result = start + r * (_F(1) + s * (_F(-1 / 3) + s * (_F(1 / 5) + s * (_F(-1 / 7) + s * tail))))
    return -result if x < 0 else result


@helper
def _log2(value: float) -> np.float32:
    return _log(value) * _F(1 / math.log(2))


@helper
def _log10(value: float) -> np.float32:
    return _log(value) * _F(1 / math.log(10))


_BY_NAME = {"exp": exp, "log": _log, "log1p": _log1p, "log2": _log2, "log10": _log10}
_BY_NAME |= {"tanh": _tanh, "sin": _sin, "cos": _cos, "tan": _tan}
# For each function of `math` or NumPy, the one that stands in for it.
STAND_INS = {getattr(home, name): own for name, own in _BY_NAME.items() for home in (math, np)}
STAND_INS |= {math.atan: _atan, np.arctan: _atan}
