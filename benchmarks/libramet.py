"""Just enough of Ramet's C API, through ctypes, to time it."""

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TYPES = {"float32": 0, "float64": 1, "int64": 5}
LABEL_FIELD = 0
QUERY_SIZE_FIELD = 3


class Matrix(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("rows", ctypes.c_int64),
        ("columns", ctypes.c_int64),
        ("row_stride", ctypes.c_int64),
        ("column_stride", ctypes.c_int64),
        ("type", ctypes.c_int32),
    )


@functools.cache
def library() -> ctypes.CDLL:
    built = Path(__file__).parents[1] / "build" / "libramet.so"
    loaded = ctypes.CDLL(os.environ.get("RAMET_LIBRARY", str(built)))
    loaded.ramet_last_error.restype = ctypes.c_char_p
    return loaded


def call(name: str, *arguments: Any) -> None:
    if library()[f"ramet_{name}"](*arguments) != 0:
        raise RuntimeError(library().ramet_last_error().decode())


def matrix(array: NDArray[Any]) -> Any:
    view = array[:, None] if array.ndim == 1 else array
    fields = (view.ctypes.data, *view.shape, *view.strides, TYPES[view.dtype.name])
    return ctypes.byref(Matrix(*fields))


class Dataset:
    def __init__(
        self,
        features: NDArray[Any],
        labels: NDArray[Any],
        parameters: str = "",
        reference: "Dataset | None" = None,
    ) -> None:
        self.handle = ctypes.c_void_p()
        bins = reference.handle if reference else None
        target = ctypes.byref(self.handle)
        call("dataset_from_matrix", matrix(features), parameters.encode(), bins, target)
        self.set_field(LABEL_FIELD, labels)

    def set_field(self, field: int, values: NDArray[Any]) -> None:
        call("dataset_set_field", self.handle, field, matrix(values))

    def __del__(self) -> None:
        library().ramet_dataset_free(self.handle)


class Model:
    def __init__(self, data: Dataset, parameters: str, valid: Dataset | None = None) -> None:
        self.handle = ctypes.c_void_p()
        watched = (ctypes.byref(valid.handle), ctypes.c_int64(1)) if valid else (None, None)
        call("train", data.handle, *watched, parameters.encode(), ctypes.byref(self.handle))

    def save(self, path: Path) -> None:
        call("model_save", self.handle, os.fsencode(path))

    def predict(self, features: NDArray[Any]) -> NDArray[np.float64]:
        width = ctypes.c_int64()
        call("model_prediction_width", self.handle, None, ctypes.byref(width))
        results = np.empty((len(features), width.value))
        room = ctypes.c_void_p(results.ctypes.data), ctypes.c_int64(results.size)
        call("model_predict", self.handle, matrix(features), None, *room)
        return results

    def __del__(self) -> None:
        library().ramet_model_free(self.handle)
