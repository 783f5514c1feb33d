"""The search for good parameters."""

import ctypes
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._booster import Booster
from ._dataset import Dataset
from ._library import Handle, InputError, call_for_text
from ._model import Model
from ._observing import Guard
from ._parameters import Parameters, as_text, merged, value_text


@dataclass(frozen=True)
class Trial:
    params: Parameters  # those that the search varies
    rounds: int  # at its best
    score: float
    is_dropped: bool  # early, as hopeless


@dataclass(frozen=True)
class TuningResult:
    model: Booster  # the winner, trained on all rows
    best_params: Parameters  # with which `train` gives that model again
    best_score: float
    metric: str
    trials: list[Trial]


def _dimension(name: str, values: Sequence[Any]) -> str:
    if not isinstance(values, tuple):
        return ":".join([name, *map(value_text, values)])
    if len(values) not in (2, 3):
        raise InputError(f"space: the range of {name} must be (low, high) or (low, high, 'log')")
    return ":".join([name, f"{value_text(values[0])}..{value_text(values[1])}", *values[2:]])


def tune(
    params: Parameters,
    train_set: Dataset,
    trials: int | None = None,
    space: Mapping[str, Sequence[Any]] | None = None,
    valid_sets: Dataset | Sequence[Dataset] | None = None,
    comm: Any = None,
    **more_params: Any,
) -> TuningResult:
    """Searches for the parameters that do best on a validation set, or without one on folds.

    `space` has a list of choices, or a tuple `(low, high)` or `(low, high, "log")`, for each
    parameter to vary. Further keywords are parameters, such as `nfold`, `trials_file` or `resume`.
    """
    dimensions = space and [_dimension(name, values) for name, values in space.items()]
    parameters = merged(params, more_params, {"trials": trials, "search_space": dimensions})
    sets = [valid_sets] if isinstance(valid_sets, Dataset) else list(valid_sets or ())
    if callable(parameters.get("objective")) or len(sets) > 1:
        raise InputError("tune takes a built-in objective, and at most one validation set")
    training = train_set._for_training(parameters, None, comm)
    valid = sets[0]._for_validation(parameters, train_set) if sets else None
    if isinstance(train_set._data, str | os.PathLike):
        # So that output_config names the file, and reads it in the same way.
        parameters = merged(train_set.params, {"data": os.fspath(train_set._data)}, parameters)

    guard, model = Guard(), Handle("model")
    with guard.running():
        arguments = training, valid, as_text(parameters), guard.progress, None
        found = json.loads(call_for_text("tune", *arguments, ctypes.byref(model.pointer)))
    booster = Booster._of(Model(model))
    if "output_model" in parameters:
        booster.save_model(parameters["output_model"])
    tried = [
        Trial(item["parameters"], item["rounds"], float(item["value"]), item["is_dropped"])
        for item in found["trials"]
    ]
    found["parameters"].pop("data", None)
    return TuningResult(
        booster, found["parameters"], tried[found["winner"]].score, found["metric"], tried
    )
