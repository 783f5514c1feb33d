"""Views of columns of any type in host memory. What their values mean is for the library to say."""

import ctypes
import datetime
import decimal
import numbers
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_numbers, is_from, type_code
from ._library import InputError
from ._structs import AS_STORED, DATE, ORDERED, TEXT64, TIME, UNREADABLE, VALUES, Column

_NUMBERS = (numbers.Real, decimal.Decimal, np.bool_)
_INTEGERS = (numbers.Integral, np.bool_)
# The library reads these from their text.
_SPELLED = (str, bytes, datetime.date, datetime.time, datetime.timedelta, np.datetime64)
_TICKS_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass
class HostColumn:
    view: Column
    rows: int
    owners: Any
    kind: int = AS_STORED
    dictionary: "HostColumn | None" = None
    codes: NDArray[Any] = field(default_factory=lambda: np.empty(0))


def _with_validity(column: HostColumn, is_present: Any) -> HostColumn:
    bits = np.packbits(is_present, bitorder="little")
    column.view.validity, column.owners = bits.ctypes.data, (column.owners, bits)
    return column


def _number_column(values: Any, kind: int = AS_STORED) -> HostColumn:
    array = as_numbers(values, "a column")
    view = Column(None, array.ctypes.data, array.strides[0], type_code(array.dtype))
    return HostColumn(view, len(array), array, kind)


def _temporal_column(values: NDArray[Any]) -> HostColumn:
    unit, _ = np.datetime_data(values.dtype)
    unit = unit if unit in _TICKS_PER_SECOND else "s"
    ticks = values.astype(f"{values.dtype.kind}8[{unit}]").astype(np.int64)
    per_second = _TICKS_PER_SECOND.get(unit, 1)
    whole, rest = np.divmod(ticks, per_second)
    seconds = np.where(np.isnat(values), np.nan, whole + rest / per_second)
    return _number_column(seconds, DATE if values.dtype.kind == "M" else TIME)


def _spelled(cell: Any) -> bytes:
    if isinstance(cell, bytes):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return str(cell).encode(errors="surrogatepass")


def _text_column(words: Any) -> HostColumn:
    encoded = list(map(_spelled, words))
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    text = np.frombuffer(b"".join(encoded) + b"\0", np.uint8)
    view = Column(None, offsets.ctypes.data, 8, TEXT64, text.ctypes.data)
    return HostColumn(view, len(encoded), (offsets, text))


def _unreadable_column(rows: int) -> HostColumn:
    return HostColumn(Column(), rows, None, UNREADABLE)


def _coded_column(codes: Any, entries: HostColumn, kind: int) -> HostColumn:
    column = _number_column(codes, kind if entries.kind == AS_STORED else entries.kind)
    if entries.kind != UNREADABLE:
        column.view.dictionary = ctypes.addressof(entries.view)
        column.view.dictionary_size = entries.rows
    column.dictionary, column.codes = entries, codes
    return column


def _is_present(cell: Any) -> bool:
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return False
    return not isinstance(cell, (*_NUMBERS, np.datetime64)) or bool(cell == cell)


def _object_column(values: NDArray[Any]) -> HostColumn:
    is_present = np.array([type(cell) is str or _is_present(cell) for cell in values], bool)
    present = values[is_present].tolist()
    types = set(map(type, present))
    if not all(issubclass(each, _NUMBERS + _SPELLED) for each in types):
        return _unreadable_column(len(values))
    if types == {np.timedelta64}:  # which passes for an integer
        present = np.where(is_present, values, np.array(None))
        return _temporal_column(np.array(present.tolist(), "m8[ns]"))
    dtype: Any = np.float64 if all(issubclass(each, _NUMBERS) for each in types) else None
    if types and all(issubclass(each, _INTEGERS) for each in types):
        # They stay integers, since ids may be too long for a double.
        low, high = int(min(present)), int(max(present))
        fits = (each for each in (np.int64, np.uint64) if np.iinfo(each).min <= low)
        dtype = next((each for each in fits if high <= np.iinfo(each).max), None)
    if dtype is None:
        return _with_validity(_text_column(np.where(is_present, values, "")), is_present)
    return _with_validity(_number_column(np.where(is_present, values, 0).astype(dtype)), is_present)


def _category_column(categorical: Any) -> HostColumn:
    codes, entries = categorical.codes, categorical.categories
    if len(codes) < len(entries) and not categorical.ordered:
        # A few rows should not pay for all the categories.
        used = np.unique(codes[codes >= 0])
        codes, entries = np.where(codes < 0, -1, np.searchsorted(used, codes)), entries[used]
    listed = _series_column(entries) if entries.dtype.kind in "biufmM" else None
    listed = listed or _object_column(np.asarray(entries, object))
    if listed.kind == UNREADABLE:  # such as the intervals of pandas.cut
        listed = _text_column(entries)
    return _coded_column(codes, listed, ORDERED if categorical.ordered else AS_STORED)


def _series_column(series: Any) -> HostColumn:
    """Of a pandas Series or Index."""
    dtype = series.dtype
    if dtype.name == "category":
        return _category_column(series.array)
    if is_from(dtype, "pandas", "ArrowDtype"):
        return _arrow_column(series.array.__arrow_array__())
    if is_from(dtype, "pandas", "PeriodDtype"):
        return _temporal_column(series.array.to_timestamp().to_numpy())
    if dtype.kind in "mM":
        return _temporal_column(series.to_numpy(dtype.base))
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        filled = _number_column(series.to_numpy(dtype.numpy_dtype, na_value=0))
        return _with_validity(filled, np.asarray(series.notna()))
    if dtype.kind in "biufc":
        return column_of(series.to_numpy(), "a column")
    if not is_from(dtype, "pandas", "StringDtype") and set(map(type, series.array)) != {str}:
        return _object_column(series.to_numpy(object))
    codes, uniques = series.factorize()
    return _coded_column(codes, _text_column(uniques), VALUES)


def _arrow_column(array: Any) -> HostColumn:
    from pyarrow import types

    if types.is_dictionary(array.type):
        array = array.combine_chunks() if hasattr(array, "chunks") else array
        codes = array.indices.cast("int64").fill_null(-1).to_numpy()
        kind = ORDERED if array.type.ordered else AS_STORED
        return _coded_column(codes, _arrow_column(array.dictionary), kind)
    if array.type not in ("string", "large_string", "string_view"):
        # NumPy would turn integers with nulls into floats.
        is_exact = not (array.null_count and types.is_integer(array.type))
        return column_of(np.asarray(array) if is_exact else array.to_pylist(), "a column")
    array = array.cast("large_string")
    array = array.combine_chunks() if hasattr(array, "chunks") else array
    validity, offsets, text = (part.address if part is not None else 0 for part in array.buffers())
    view = Column(None, offsets + 8 * array.offset, 8, TEXT64, text, validity, array.offset)
    return HostColumn(view, len(array), array)


def column_of(values: Any, what: str) -> HostColumn:
    if is_from(values, "pandas", "Series") or is_from(values, "pandas", "Index"):
        return _series_column(values)
    if is_from(values, "pandas", "Categorical"):
        return _category_column(values)
    if is_from(values, "polars", "Series"):
        values = values.to_arrow()
    if is_from(values, "pyarrow", "Array") or is_from(values, "pyarrow", "ChunkedArray"):
        return _arrow_column(values)
    is_list = isinstance(values, list | tuple)
    array = np.fromiter(values, object, len(values)) if is_list else np.asanyarray(values)
    if array.ndim != 1:
        raise InputError(f"{what} must have one dimension, not the shape {array.shape}")
    if array.dtype.kind in "OUST":
        return _object_column(array.astype(object))
    if array.dtype.kind in "mM":
        return _temporal_column(array)
    return _number_column(array) if array.dtype.kind in "biuf" else _unreadable_column(len(array))
