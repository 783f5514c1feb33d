"""The library's tables, from whatever holds the features."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import as_numbers, is_from, matrix_of, type_code
from ._columns import column_of
from ._device_arrays import call_with_arrays, capsule_pointer, device_array, is_on_device, ready_on
from ._library import Handle, InputError, call, call_for_count, encode
from ._parameters import is_list
from ._structs import Column, Sparse


@dataclass
class Table:
    handle: Handle
    names: list[str] | None = None  # if they are known here
    device_sample: Any = None  # one of its arrays, if they are on a GPU
    stream: int = 0  # that they are ready on

    def set_weights(self, weights: Any) -> None:
        call_with_arrays("table_set_{}weights", self.handle, weight=weights)

    def rows(self) -> int:
        rows = ctypes.c_int64()
        call_for_count("table_shape", self.handle, ctypes.byref(rows))
        return rows.value

    def rename(self, names: Sequence[Any]) -> None:
        self.names = list(map(str, names))
        texts = (ctypes.c_char_p * len(names))(*map(encode, self.names))
        call("table_set_names", self.handle, texts, len(names))


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") or hasattr(data, "__arrow_c_stream__")


def _from_columns(named: Sequence[tuple[Any, Any]], has_names: bool = True) -> Table:
    sample = named[0][1] if named and is_on_device(named[0][1]) else None
    owners: list[Any]
    if sample is None:
        owners = [column_of(values, f"column {name!r}") for name, values in named]
        views, lengths = [o.view for o in owners], {o.rows for o in owners}
    else:
        owners = [device_array(values) for _, values in named]
        views, lengths = [o.column() for o in owners], {o.shape[0] for o in owners}
        ready_on(owners[0].stream, owners)
    if len(lengths) > 1:
        raise InputError(f"the columns differ in length: {sorted(lengths)}")
    columns, shape = (Column * len(views))(*views), (len(views), max(lengths, default=0))
    if sample is None:
        kinds = np.array([owner.kind for owner in owners], np.int32)
        made = Handle("table", "table_from_typed_columns", columns, kinds, *shape, borrowed=owners)
        table = Table(made)
    else:
        queue = owners[0].queue()
        made = Handle("table", "table_from_columns", columns, *shape, queue, borrowed=owners)
        table = Table(made, None, sample, owners[0].stream)
    if has_names:
        table.rename([name for name, _ in named])
    return table


def _from_sparse(data: Any) -> Table:
    if data.format not in ("csr", "csc") or not data.has_canonical_format:
        data = data.tocsr(copy=True)
        data.sum_duplicates()
    parts = [np.ascontiguousarray(part) for part in (data.indptr, data.indices)]
    parts.append(np.ascontiguousarray(as_numbers(data.data, "a sparse matrix")))
    addresses = [part.ctypes.data for part in parts]
    types = [type_code(part.dtype) for part in parts]
    sparse = Sparse(*data.shape, data.nnz, data.format == "csc", *addresses, *types)
    return Table(Handle("table", "table_from_sparse", sparse))


def _require_two_dimensions(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(f"the features must have rows and columns, but have the shape {shape}")


def table_of(data: Any) -> Table:
    if is_from(data, "pandas", "DataFrame") or is_from(data, "cudf", "DataFrame"):
        return _from_columns(list(data.items()))
    if isinstance(data, Mapping) and not hasattr(data, "tocsr"):
        if not any(is_list(value) for value in data.values()):  # one record
            return _from_columns([(name, [value]) for name, value in data.items()])
        return _from_columns(list(data.items()))
    if is_on_device(data):
        array = device_array(data)
        _require_two_dimensions(array.shape)
        arguments = array.matrix(), array.queue()
        made = Handle("table", "table_from_matrix", *arguments, borrowed=array)
        return Table(made, None, data, array.stream)
    if hasattr(data, "__arrow_c_stream__") and not is_from(data, "pandas", "Series"):
        capsule = data.__arrow_c_stream__()
        stream = ctypes.c_void_p(capsule_pointer(capsule, b"arrow_array_stream"))
        return Table(Handle("table", "table_from_arrow", stream))
    if hasattr(data, "tocsr"):
        _require_two_dimensions(data.shape)
        return _from_sparse(data)
    cells = np.asanyarray(data)
    _require_two_dimensions(cells.shape)
    if cells.dtype.kind in "OUST":
        # Again from the source, where a list's numbers are not yet text.
        return _from_columns(list(enumerate(np.asarray(data, object).T)), has_names=False)
    if cells.dtype.kind in "mM":
        return _from_columns(list(enumerate(cells.T)), has_names=False)
    matrix = matrix_of(cells, "the features")
    return Table(Handle("table", "table_from_matrix", matrix, None, borrowed=matrix))
