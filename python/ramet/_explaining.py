"""Rows as pandas frames, which can be shown, shuffled and varied; and SHAP values beside them."""

import os
from typing import Any

import numpy as np

from ._dataset import Dataset
from ._library import InputError
from ._model import Model


def frame_of(data: Any) -> Any:
    """Its columns have numbers for names if they had none."""
    import pandas as pd

    if isinstance(data, str | os.PathLike | Dataset):
        raise InputError("this needs the rows themselves, as a frame or an array")
    if hasattr(data, "toarray"):
        data = data.toarray()
    elif hasattr(data, "to_pandas"):
        data = data.to_pandas()
    elif isinstance(data, dict) and all(map(pd.api.types.is_scalar, data.values())):
        data = [data]
    return pd.DataFrame(data).reset_index(drop=True)


def as_given(frame: Any) -> Any:
    """An array again if it was one, so that its columns are matched by position."""
    return frame.to_numpy() if frame.columns.dtype.kind == "i" else frame


def feature_columns(model: Model, frame: Any) -> dict[str, Any]:
    """By a feature's name, the label of its column in the frame."""
    names = model.summary["feature_names"]
    if frame.columns.dtype.kind == "i" or not model.summary["has_names"]:
        return dict(zip(names, frame.columns, strict=False))

    def respelled(name: Any) -> str:
        return str(name).strip().lower().replace(" ", "_")

    labels = {respelled(label): label for label in frame} | {str(label): label for label in frame}
    found = {name: labels.get(name, labels.get(respelled(name))) for name in names}
    return {name: label for name, label in found.items() if label is not None}


def is_categorical(model: Model, name: str) -> bool:
    return bool(model.summary["types"][model.summary["feature_names"].index(name)] == "category")


def ordering_of(model: Model, name: str, column: Any) -> Any:
    """Numbers in the values' order, or for categories from the commonest on. NaN is missing."""
    import pandas as pd

    if is_categorical(model, name):
        places = {value: place for place, value in enumerate(column.value_counts().index)}
        return column.astype(object).map(places).to_numpy(float)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.where(column.notna()).to_numpy(float)
    kind = model.summary["types"][model.summary["feature_names"].index(name)]
    if kind == "date" and column.dtype.kind not in "iuf":
        day_first = model.summary["parameters"].get("date_format") == "dmy"
        column = pd.to_datetime(
            column, utc=True, errors="coerce", format="mixed", dayfirst=day_first
        )
    elif kind == "time" and column.dtype.kind == "O":
        column = pd.to_timedelta(column.astype(str), errors="coerce")
    numbers = pd.to_numeric(column, errors="coerce").where(column.notna())
    return numbers.to_numpy(float, na_value=np.nan)


def explanation(model: Model, data: Any, contributions: Any) -> Any:
    import shap

    names, outputs = model.summary["feature_names"], model.summary["outputs"]
    values = np.asarray(contributions).reshape(-1, outputs, len(names) + 1).transpose(0, 2, 1)
    values = values[:, :, 0] if outputs == 1 else values
    frame = frame_of(data)
    numbers = np.full((len(frame), len(names)), np.nan)
    shown = numbers.astype(object)
    for name, label in feature_columns(model, frame).items():
        place, column = names.index(name), frame[label]
        numbers[:, place] = ordering_of(model, name, column)
        is_plain = column.dtype.kind in "biuf" and not is_categorical(model, name)
        shown[:, place] = numbers[:, place] if is_plain else [str(value) for value in column]
    return shap.Explanation(
        values[:, :-1],
        values[:, -1],
        numbers,
        shown,
        feature_names=names,
        output_names=model.summary["output_names"] if outputs > 1 else None,
    )
