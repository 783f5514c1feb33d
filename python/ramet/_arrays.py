"""Views of numeric arrays in host memory, in the library's terms."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import InputError
from ._structs import NUMBER_TYPES, Matrix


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
        raise InputError(
            f"{what} must be numbers, not {array.dtype} values such as {array.flat[:1]}"
        )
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
