"""Arrays as JSON, exact to the last bit: plain lists if small, compressed if large."""

import base64
import math
import zlib
from typing import Any

import numpy as np

from gpclust.runtime.memory import require_memory
from gpclust.tables.scaling import Scaling

_MOST_PLAIN_VALUES = 64
_MOST_DECIMALS = 12
_NOT_DECIMAL = -1
_ROWS_TO_GUESS_FROM = 64


def to_plain(value: Any) -> Any:
    """Lists, text and numbers. JSON has no infinity or NaN, so those become text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): to_plain(item) for key, item in value.items()}
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def pack(array: np.ndarray) -> Any:
    if 0 < array.size <= _MOST_PLAIN_VALUES:
        return to_plain(array)
    # Like bytes of a column lie together: the high ones hardly vary, and compress well.
    values = np.ascontiguousarray(array.T, "<f8" if array.dtype.kind == "f" else "<i8")
    planes = values.reshape(-1, 1).view(np.uint8).T.tobytes()
    # Among floats, a search for more than runs of one byte doubles the time and gains little.
    stream = zlib.compressobj(4, strategy=zlib.Z_RLE if array.dtype.kind == "f" else 0)
    text = base64.b64encode(stream.compress(planes) + stream.flush()).decode()
    return {"shape": list(array.shape), "zlib": text}


def unpack(data: Any, dtype: type) -> np.ndarray:
    """The inverse of `pack`, where `dtype` is int or float."""
    if isinstance(data, list):
        return (
            np.array(data, float) if dtype is float else np.array(data).astype(int, casting="safe")
        )
    shape = [int(length) for length in data["shape"]]
    n_bytes = 8 * math.prod(shape)
    if min(shape) < 0:
        raise ValueError("an array has a negative length")
    require_memory(3 * n_bytes, "The model", "Load it on a larger machine.")
    stream = zlib.decompressobj()
    planes = stream.decompress(base64.b64decode(data["zlib"], validate=True), n_bytes + 1)
    if len(planes) != n_bytes or not stream.eof:
        raise ValueError("an array does not fill its shape")
    values = np.frombuffer(planes, np.uint8).reshape(8, -1).T.copy()
    return np.array(
        values.view("<f8" if dtype is float else "<i8").reshape(shape[::-1]).T, order="C"
    )


def pack_rows(rows: np.ndarray, scaling: Scaling) -> dict[str, Any]:
    """Scaled rows. A column that had few decimals is stored as whole numbers, which are short."""
    values, decimals = np.array(rows, order="F"), np.full(rows.shape[1], _NOT_DECIMAL)
    for column, (minimum, span) in enumerate(zip(scaling.minimum, scaling.span, strict=True)):
        scaled = values[:, column]
        for count in range(_MOST_DECIMALS + 1):
            if _as_whole(scaled[:_ROWS_TO_GUESS_FROM], minimum, span, count) is None:
                continue
            if (whole := _as_whole(scaled, minimum, span, count)) is not None:
                values[:, column], decimals[column] = whole, count
                break
    return {"decimals": pack(decimals), "values": pack(values)}


def unpack_rows(data: dict[str, Any], scaling: Scaling) -> np.ndarray:
    decimals, rows = unpack(data["decimals"], int), unpack(data["values"], float)
    for column, count, minimum, span in zip(
        rows.T, decimals, scaling.minimum, scaling.span, strict=True
    ):
        if not _NOT_DECIMAL <= count <= _MOST_DECIMALS:
            raise ValueError("a column has an impossible number of decimals")
        if count != _NOT_DECIMAL:
            column[:] = _from_whole(column, minimum, span, count)
    return rows


def _as_whole(scaled: np.ndarray, minimum: float, span: float, decimals: int) -> np.ndarray | None:
    with np.errstate(all="ignore"):
        whole = np.rint((scaled * span + minimum) * 10 ** int(decimals))
    return whole if np.array_equal(_from_whole(whole, minimum, span, decimals), scaled) else None


def _from_whole(whole: np.ndarray, minimum: float, span: float, decimals: int) -> np.ndarray:
    with np.errstate(all="ignore"):
        return (whole / 10 ** int(decimals) - minimum) / span
