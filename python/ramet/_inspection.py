"""What a model makes of each column: permutation importance and partial dependence."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._booster import Booster
from ._dataset import Dataset
from ._explaining import as_given, feature_columns, frame_of, is_categorical, ordering_of
from ._library import InputError, silenced


def booster_of(model: Any) -> Booster:
    booster: Booster = getattr(model, "booster_", model)
    return booster


def label_numbers(model: Any, y: Any) -> Any:
    """As a Dataset takes them, for a Booster or an estimator."""
    if hasattr(model, "booster_"):
        return model._encode(np.asarray(y))
    return model._model().class_numbers(y)


def permutation_importance(
    model: Any,
    X: Any,
    y: Any,
    metric: str | None = None,
    n_repeats: int = 5,
    seed: int = 0,
    **fields: Any,
) -> dict[str, float]:
    """How much worse the metric gets when a column is shuffled, from the most important one on.

    The metric is the model's first by default. Further keywords, such as `weight`, go to `Dataset`.
    """
    booster, frame, labels = booster_of(model), frame_of(X), label_numbers(model, y)
    random = np.random.default_rng(seed)

    def loss(rows: Any) -> float:
        _, _, value, is_higher = booster.eval(
            Dataset(as_given(rows), labels, **fields), metric=metric
        )[0]
        return -value if is_higher else value

    def shuffled(label: Any) -> Any:
        rows = frame.copy(deep=False)
        rows[label] = frame[label].iloc[random.permutation(len(frame))].reset_index(drop=True)
        return rows

    own, splits = (
        loss(frame),
        dict(zip(booster.feature_name(), booster.feature_importance(), strict=True)),
    )
    losses = {
        name: float(np.mean([loss(shuffled(label)) for _ in range(n_repeats)])) - own
        if splits[name]
        else 0.0
        for name, label in feature_columns(booster._model(), frame).items()
    }
    return dict(sorted(losses.items(), key=lambda item: -item[1]))


def partial_dependence(
    model: Any, X: Any, feature: str | int, grid: int | Sequence[Any] = 20, **options: Any
) -> tuple[list[Any], Any]:
    """Values of a column, and the mean prediction if all rows had each.

    `grid` is the values, or their most: evenly spaced by rank, or the commonest categories. Further
    keywords go to `Booster.predict`.
    """
    booster, frame = booster_of(model), frame_of(X)
    name = feature if isinstance(feature, str) else booster.feature_name()[feature]
    label = feature_columns(booster._model(), frame).get(name)
    if label is None:
        raise InputError(f"{name!r} is not a feature of both the model and the rows")
    if isinstance(grid, int):
        order = ordering_of(booster._model(), name, frame[label])
        known = np.flatnonzero(~np.isnan(order))
        rows = known[np.argsort(order[known], kind="stable")]
        if len(np.unique(order[rows])) > grid and not is_categorical(booster._model(), name):
            rows = rows[((np.arange(grid) + 0.5) * len(rows) / grid).astype(int)]
        values = frame[label].iloc[rows[np.unique(order[rows], return_index=True)[1]][:grid]]
    else:
        values = frame_of({"values": list(grid)})["values"]

    means, varied = [], frame.copy(deep=False)
    # A column that is filled with one rare category would be reported as unlike the training data,
    # so the warnings come from the real rows instead. A given grid may deserve its own.
    if isinstance(grid, int):
        booster.predict(as_given(frame), **options)
    with silenced() if isinstance(grid, int) else contextlib.nullcontext():
        for place in range(len(values)):
            varied[label] = values.iloc[[place] * len(frame)].reset_index(drop=True)
            means.append(booster.predict(as_given(varied), **options).mean(axis=0))
    return list(values), np.array(means)
