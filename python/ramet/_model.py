"""A finished forest, and prediction with it."""

import ctypes
import functools
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import matrix_of
from ._dataset import Dataset
from ._device_arrays import device_array, empty_beside, ready_on
from ._library import Handle, InputError, call, call_for_count, call_for_text
from ._parameters import Parameters, as_text
from ._structs import FIELDS, FORMATS
from ._tables import table_of

_KEPT_PREDICTORS = 4


class Model:
    def __init__(self, handle: Handle) -> None:
        self.handle = handle
        self._predictor = functools.lru_cache(_KEPT_PREDICTORS)(
            lambda parameters: Handle("predictor", "predictor_create", handle, parameters)
        )

    @classmethod
    def made_by(cls, function: str, *arguments: Any) -> "Model":
        return cls(Handle("model", function, *arguments))

    def text(self, kind: str) -> str:
        return call_for_text("model_to_text", self.handle, ctypes.c_int32(FORMATS.index(kind)))

    @functools.cached_property
    def summary(self) -> Any:
        return json.loads(self.text("summary"))

    def slice(self, first: int, count: int) -> "Model":
        return Model.made_by("model_slice", self.handle, first, count) if first or count else self

    def evaluate(self, rows: Dataset, parameters: Parameters) -> list[tuple[str, float, bool]]:
        """On rows that `_read_by` this model gave."""
        found = json.loads(call_for_text("model_evaluate", rows._native(), as_text(parameters)))
        return [(item["name"], float(item["value"]), item["higher_is_better"]) for item in found]

    def refit(self, data: Any, fields: dict[str, Any], parameters: Parameters) -> "Model":
        given = (fields.get(name) for name in FIELDS)
        matrices = [
            None if values is None else matrix_of(values, name)
            for name, values in zip(FIELDS, given, strict=True)
        ]
        addresses = (ctypes.c_void_p * len(FIELDS))(
            *(None if matrix is None else ctypes.addressof(matrix) for matrix in matrices)
        )
        arguments = table_of(data).handle, addresses, len(FIELDS), as_text(parameters)
        return Model.made_by("model_refit", self.handle, *arguments)

    def class_numbers(self, labels: Any) -> Any:
        """Labels that are words become the numbers of the model's classes."""
        classes = self.summary["classes"]
        if (
            not classes
            or labels is None
            or isinstance(labels, str)
            or np.asarray(labels).dtype.kind not in "OUT"
        ):
            return labels
        numbers = {name: number for number, name in enumerate(classes)}
        other = 0 if classes[0] == f"not {classes[-1]}" else None
        found = [numbers.get(str(label).strip(), other) for label in labels]
        if None in found:
            raise InputError(
                f"row {found.index(None)}: the label is not a class of the training data"
            )
        return np.array(found)

    def predict(self, data: Any, parameters: Parameters, margins: Any) -> Any:
        """A column for each value, or a vector if `predict_leaf_index` is off and there is one."""
        predictor = self._predictor(as_text(parameters | {"output_format": "plain"}))
        width = call_for_count("predictor_width", predictor)
        gives_leaves = parameters.get("predict_leaf_index")
        columns: tuple[int, ...] = (width,) if width != 1 or gives_leaves else ()
        if parameters.get("predict_interactions"):
            side, outputs = len(self.summary["feature_names"]) + 1, self.summary["outputs"]
            columns = (outputs, side, side)[outputs == 1 :]
        if isinstance(data, str | os.PathLike | Dataset):
            if margins is not None:
                raise InputError("base_margin is for data in memory")
            results = _predict_stored(predictor, data, width).reshape(-1, *columns)
        else:
            table = table_of(data)
            rows = table.rows()
            arguments = "predictor_run", predictor, table.handle
            if table.device_sample is not None:
                results = empty_beside(table.device_sample, (rows, *columns), "float64")
                starts = None if margins is None else device_array(margins)
                ready_on(table.stream, [starts] if starts else [])
                target = ctypes.c_void_p(device_array(results).address)
                call(*arguments, starts and starts.matrix(), target, rows * width)
                return results
            results = np.empty((rows, *columns))
            matrix = None if margins is None else matrix_of(margins, "base_margin")
            call(*arguments, matrix, results, results.size)
        return results.astype(np.int32) if gives_leaves else results


def _predict_stored(predictor: Handle, data: Any, width: int) -> Any:
    if isinstance(data, Dataset):
        results = np.empty(data.num_data() * width)
        call("predictor_run_dataset", predictor, data._native(), results, results.size)
        return results
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results")
        call("predictor_run_file", predictor, os.fspath(data), str(path))
        return np.loadtxt(path)
