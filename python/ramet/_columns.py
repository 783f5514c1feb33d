"""Views of arrays and columns in host memory, in the library's terms."""

import ctypes
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import InputError
from ._structs import NUMBER_TYPES, TEXT64, Column, Matrix


def is_from(value: Any, module: str, name: str) -> bool:
    """Like isinstance, but with no need to import the module."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def type_code(dtype: np.dtype[Any]) -> int:
    name = "u1" if dtype.kind == "b" else dtype.str[1:]
    if name not in NUMBER_TYPES:
        raise InputError(f"values of type {dtype} are not supported here")
    return NUMBER_TYPES.index(name)


def as_numbers(values: Any, what: str) -> NDArray[Any]:
    """Not copied, if the library can read it where it lies."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(values.mask, np.nan, values.data)
    array = np.asarray(values)
    if array.dtype.kind == "b" or (array.dtype.isnative and array.dtype.str[1:] in NUMBER_TYPES):
        return array
    if array.dtype.kind not in "fiuO" or any(isinstance(cell, str) for cell in array.flat):
        raise InputError(f"{what} must be numbers, not {array.dtype} values such as {array[:1]}")
    return array.astype(array.dtype.newbyteorder("=") if array.dtype.kind in "iu" else np.float64)


def matrix_at(address: int, shape: Any, strides: Any, dtype: np.dtype[Any]) -> Matrix:
    """A vector is one column."""
    if len(shape) not in (1, 2):
        raise InputError(f"an array must have one or two dimensions, not the shape {shape}")
    return Matrix(address, *(*shape, 1)[:2], *(*strides, 0)[:2], type_code(dtype))


def matrix_of(values: Any, what: str) -> Matrix:
    array = as_numbers(values, what)
    matrix = matrix_at(array.ctypes.data, array.shape, array.strides, array.dtype)
    matrix.owner = array
    return matrix


@dataclass
class HostColumn:
    view: Column
    rows: int
    owners: Any
    dictionary: "HostColumn | None" = None
    codes: NDArray[Any] = field(default_factory=lambda: np.empty(0))


def _number_column(values: Any, what: str, is_present: Any = None) -> HostColumn:
    array = as_numbers(values, what)
    view = Column(None, array.ctypes.data, array.strides[0], type_code(array.dtype))
    bits = None if is_present is None else np.packbits(is_present, bitorder="little")
    view.validity = None if bits is None else bits.ctypes.data
    return HostColumn(view, len(array), (array, bits))


def _text_column(words: Any) -> HostColumn:
    encoded = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    text = np.frombuffer(b"".join(encoded) + b"\0", np.uint8)
    view = Column(None, offsets.ctypes.data, 8, TEXT64, text.ctypes.data)
    return HostColumn(view, len(encoded), (offsets, text))


def _coded_column(codes: Any, entries: HostColumn) -> HostColumn:
    column = _number_column(codes, "codes")
    column.view.dictionary = ctypes.addressof(entries.view)
    column.view.dictionary_size = entries.rows
    column.dictionary, column.codes = entries, codes
    return column


def _object_column(values: NDArray[Any], what: str) -> HostColumn:
    is_present = np.array([cell is not None and cell == cell for cell in values], bool)
    present = values[is_present].tolist()
    if any(isinstance(cell, str | bytes) for cell in present):
        if not all(isinstance(cell, str | bytes) for cell in present):
            raise InputError(f"{what} mixes text with other values; give it one type")
        return _text_column(np.where(is_present, values, ""))
    # Integers stay integers, since ids may be too long for a double.
    is_whole = all(isinstance(cell, int | np.integer) for cell in present)
    kind = float if not is_whole else np.uint64 if min(present, default=0) >= 0 else np.int64
    return _number_column(np.where(is_present, values, 0).astype(kind), what, is_present)


def _series_column(series: Any, what: str) -> HostColumn:
    if series.dtype.name == "category":
        entries = series.cat.categories
        is_numeric = entries.dtype.kind in "biuf"
        coded = _number_column(entries, what) if is_numeric else _text_column(entries)
        return _coded_column(series.cat.codes.to_numpy(), coded)
    if series.dtype.kind in "mM":
        raise InputError(f"{what} holds times; turn them into numbers")
    if series.dtype.kind in "biuf" and hasattr(series.dtype, "numpy_dtype"):
        filled = series.to_numpy(series.dtype.numpy_dtype, na_value=0)
        return _number_column(filled, what, series.notna().to_numpy())
    if series.dtype.kind in "biufc":
        return _number_column(series.to_numpy(), what)
    codes, uniques = series.factorize()
    entries = _object_column(np.asarray(uniques, object), what)
    if entries.view.type == TEXT64:
        return _coded_column(codes, entries)
    return _object_column(series.to_numpy(object, na_value=None), what)


def _arrow_column(array: Any, what: str) -> HostColumn:
    if array.type not in ("string", "large_string", "string_view"):
        return column_of(array.to_pylist() if array.null_count else np.asarray(array), what)
    array = array.cast("large_string")
    array = array.combine_chunks() if hasattr(array, "chunks") else array
    validity, offsets, text = (part.address if part is not None else 0 for part in array.buffers())
    view = Column(None, offsets + 8 * array.offset, 8, TEXT64, text, validity, array.offset)
    return HostColumn(view, len(array), array)


def column_of(values: Any, what: str) -> HostColumn:
    if is_from(values, "pandas", "Series"):
        return _series_column(values, what)
    if is_from(values, "polars", "Series"):
        values = values.to_arrow()
    if is_from(values, "pyarrow", "Array") or is_from(values, "pyarrow", "ChunkedArray"):
        return _arrow_column(values, what)
    array = np.asanyarray(values, object if isinstance(values, list | tuple) else None)
    if array.ndim != 1:
        raise InputError(f"{what} must have one dimension, not the shape {array.shape}")
    if array.dtype.kind in "OUST":
        return _object_column(array.astype(object), what)
    return _number_column(array, what)
