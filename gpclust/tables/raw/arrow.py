"""Arrow's and NumPy's columns as cells, with what their types declare."""

import re

import numpy as np
import pyarrow as pa

from gpclust.runtime.errors import InputError
from gpclust.tables.raw.cells import Cells, Declared


def cells_of(field: pa.Field, column: pa.ChunkedArray) -> Cells:
    levels: tuple[str, ...] = ()
    if pa.types.is_dictionary(field.type) and field.type.ordered:
        dictionaries = (Cells("", _plain_text(chunk.dictionary)) for chunk in column.chunks)
        levels = tuple(dict.fromkeys(text for d in dictionaries for text in d.text.to_pylist()))
    column = decoded(column)
    values = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return Cells(field.name, values, _declared(field), levels)


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each value in place of its dictionary code."""
    if pa.types.is_dictionary(column.type):
        parts = [_plain_text(chunk.dictionary).take(chunk.indices) for chunk in column.chunks]
        column = pa.chunked_array(parts, None if parts else column.type.value_type)
    return _plain_text(column)


def from_numpy(column: np.ndarray) -> pa.Array:
    if column.dtype.kind == "c":
        raise InputError("Complex data not supported: give real and imaginary parts a column each")
    if column.dtype.names:
        return pa.array([[str(value)] for value in column])
    if column.ndim > 1:
        return pa.array(column.tolist())
    if column.dtype.kind == "M" and np.datetime_data(column.dtype)[0] in ("Y", "M", "W", "h", "m"):
        column = column.astype("M8[s]")  # Arrow lacks these units.
    is_wide = column.dtype.kind == "f" and column.itemsize > 8
    return pa.array(
        np.ascontiguousarray(column, float if is_wide else column.dtype.newbyteorder("="))
    )


def text_of(value: object, mark: str = ".") -> str:
    """A cell among text that may itself be a stored number."""
    if isinstance(value, float):
        # A fourth decimal keeps 1.234 from passing for a text with a thousands mark.
        digits = re.sub(r"\.\d{3}$", r"\g<0>0", repr(float(value)))
        return digits.removesuffix(".0").replace(".", mark)
    return str(value).removesuffix(" 00:00:00")


def _plain_text(values: pa.Array) -> pa.Array:
    """Few of Arrow's functions take string views."""
    return values.cast(pa.large_string()) if pa.types.is_string_view(values.type) else values


def _declared(field: pa.Field) -> Declared:
    if pa.types.is_dictionary(field.type):
        return Declared.ORDERED if field.type.ordered else Declared.CATEGORIES
    # An extension type that is not registered arrives as the type that stores it.
    extension = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    type_ = field.type
    if isinstance(type_, pa.BaseExtensionType):
        extension, type_ = type_.extension_name, type_.storage_type
    if pa.types.is_temporal(type_) or extension == "pandas.period":
        return Declared.DATES
    return Declared.RECORDS if pa.types.is_nested(type_) else Declared.NOTHING
