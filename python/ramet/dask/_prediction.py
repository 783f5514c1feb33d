"""Prediction, partition by partition."""

import os
from typing import Any

import dask
import dask.array
import numpy as np

from .._booster import Booster
from .._library import InputError
from ._shards import partitions_of


def _call(model: Any, method: str, options: dict[str, Any], rows: Any, empty: Any) -> Any:
    return getattr(model, method)(rows, **options) if rows.shape[0] else empty


def _keep(model: Any) -> Any:
    return model


def predict_lazily(client: Any, model: Any, method: str, X: Any, options: dict[str, Any]) -> Any:
    """A Dask array of what a method of the model gives for each partition."""
    if not dask.is_dask_collection(X):
        raise InputError("the features must be a Dask frame or array")
    if margin := next((key for key in ("base_margin", "init_score") if key in options), None):
        raise InputError(
            f"{margin} is not for Dask; train with offset_column, and pass that column"
        )
    is_array = isinstance(X, dask.array.Array)
    # Trying it here gives the result's type, and reports a missing column at once.
    sample = np.zeros((1, X.shape[1])) if is_array else X._meta
    empty = getattr(model, method)(sample, **options)[:0]
    # As a task, the model travels once, and comes back if its worker is lost.
    shared = client.submit(_keep, model, pure=False)
    parts = partitions_of(X, optimizes=True)
    chunks = [
        dask.array.from_delayed(
            dask.delayed(_call)(shared, method, options, part, empty),
            (rows, *empty.shape[1:]),
            meta=empty,
        )
        for part, rows in zip(
            parts, X.chunks[0] if is_array else [np.nan] * len(parts), strict=True
        )
    ]
    return dask.array.concatenate(chunks)


def predict(client: Any, model: Any, X: Any, **options: Any) -> Any:
    """A Dask array with a chunk for each partition of `X`, which nothing has computed yet.

    `model` is a Booster, a fitted estimator or a model's file. The options are those of its
    `predict`.
    """
    if isinstance(model, str | os.PathLike):
        model = Booster(model_file=model)
    local = model.to_local() if hasattr(model, "to_local") else model
    return predict_lazily(client, local, "predict", X, options)
