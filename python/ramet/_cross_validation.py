"""Cross-validation over subsets of one binned dataset."""

import ctypes
import json
from collections.abc import Sequence
from dataclasses import InitVar, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ._booster import Booster, FilePath, Metrics, earlier_booster
from ._callbacks import Callback, add_to_curves, stopping_parameters
from ._dataset import Dataset
from ._files import write_text
from ._library import Handle, InputError, call, warn
from ._model import Model
from ._observing import Job, observing
from ._parameters import Parameters, merged
from ._trainer import with_named_objective


@dataclass
class CVBooster:
    """The boosters of all folds, and `average`: one model whose raw score is their mean."""

    boosters: list[Booster] = field(default_factory=list)
    best_iteration: int = 0
    average: Booster | None = None
    model_file: InitVar[FilePath | None] = None

    def __post_init__(self, model_file: FilePath | None) -> None:
        if model_file is not None:
            self.model_from_string(Path(model_file).read_text("utf-8"))

    def model_to_string(self, num_iteration: int | None = None, start_iteration: int = 0) -> str:
        """As LightGBM's JSON."""
        texts = [each.model_to_string(num_iteration, start_iteration) for each in self.boosters]
        saved = {"boosters": texts, "best_iteration": self.best_iteration}
        if self.average is not None and num_iteration is None and start_iteration == 0:
            saved["average"] = self.average.model_to_string()
        return json.dumps(saved)

    def model_from_string(self, model_str: str) -> "CVBooster":
        saved = json.loads(model_str)
        self.boosters = [Booster(model_str=text) for text in saved["boosters"]]
        self.best_iteration = max(saved["best_iteration"], 0)
        self.average = Booster(model_str=saved["average"]) if "average" in saved else None
        return self

    def save_model(
        self, filename: FilePath, num_iteration: int | None = None, start_iteration: int = 0
    ) -> "CVBooster":
        write_text(filename, self.model_to_string(num_iteration, start_iteration))
        return self

    def predict(self, data: Any, **options: Any) -> list[Any]:
        return [booster.predict(data, **options) for booster in self.boosters]

    def reset_parameter(self, params: Parameters) -> None:
        for booster in self.boosters:
            booster.reset_parameter(params)


def _given_folds(folds: Any, data: Dataset) -> list[tuple[Dataset, Dataset]]:
    if hasattr(folds, "split"):
        sizes = data.get_group()
        queries = None if sizes is None else np.repeat(np.arange(len(sizes)), sizes)
        folds = folds.split(np.empty(data.num_data()), data.get_label(), queries)
    return [(data.subset(training), data.subset(test)) for training, test in folds]


def cv(
    params: Parameters,
    train_set: Dataset,
    num_boost_round: int = 100,
    folds: Any = None,
    nfold: int = 5,
    stratified: bool = True,
    shuffle: bool = True,
    metrics: str | Sequence[str] | None = None,
    feval: Metrics = None,
    init_model: Booster | FilePath | None = None,
    seed: int = 0,
    callbacks: Sequence[Callback] | None = None,
    eval_train_metric: bool = False,
    return_cvbooster: bool = False,
    return_predictions: bool = False,
    comm: Any = None,
) -> dict[str, Any]:
    """Gives lists such as `"valid l2-mean"` and `"valid l2-stdv"`, with a value for each round.

    `folds` is a scikit-learn splitter, or pairs of training and test rows. Without it, they are
    the command line's: queries stay whole, and `stratified` applies to classification.
    `return_predictions` adds each row's out-of-fold `"predictions"`.
    """
    arguments = {
        "num_iterations": num_boost_round,
        "nfold": nfold,
        "cv_shuffle": shuffle,
        "cv_seed": seed,
    }
    parameters = merged(
        arguments, params, {"metric": metrics, "task": "cv"}, stopping_parameters(callbacks)
    )
    if not isinstance(train_set, Dataset):
        raise InputError(f"train_set must be a Dataset, not {type(train_set).__name__}")
    if "output_result" in parameters:
        warn("output_result has no effect here; pass return_predictions=True")
    earlier = earlier_booster(init_model)
    basis = with_named_objective(parameters), earlier._model().handle if earlier else None, comm
    whole = train_set._for_training(*basis)
    if folds is not None:
        if {"cv_folds", "cv_group_column"} & parameters.keys():
            warn("cv_folds and cv_group_column have no effect on the folds that are given")
        pairs = _given_folds(folds, train_set)
    else:
        style = {} if stratified or train_set.get_group() is not None else {"cv_folds": "random"}
        pairs = train_set._folds(style | basis[0], *basis[1:])
    if not pairs:
        raise InputError("folds is empty")

    model = CVBooster([])
    for training, held_out in pairs:
        booster = Booster(parameters, training, init_model=earlier, comm=comm)
        if eval_train_metric:
            booster.add_valid(training, "train")
        model.boosters.append(booster.add_valid(held_out, "valid"))
    job = Job(model, model.boosters, callbacks)
    width = 3 if job.trainer.has_interval else job.trainer.outputs
    predictions = np.empty((train_set.num_data(), width)) if return_predictions else None
    average = Handle("model")
    wants_average = return_cvbooster or "output_model" in parameters
    with observing([job], feval) as run:
        wanted = whole, predictions, 0 if predictions is None else predictions.size
        call(
            "cross_validate",
            *run,
            *wanted,
            ctypes.byref(average.pointer) if wants_average else None,
        )

    result = job.result(with_curves=True)
    results: dict[str, Any] = _curves_of(result)
    if wants_average:
        model.average = Booster._of(Model(average))
        if "output_model" in parameters:
            model.average.save_model(parameters["output_model"])
    if predictions is not None:
        results["predictions"] = predictions if width > 1 else predictions[:, 0]
    if return_cvbooster:
        model.best_iteration = result["best_iteration"]
        for booster in model.boosters:
            booster._snapshot = booster._training().model(
                min(result["rounds"], booster._training().rounds())
            )
            booster.free_dataset().best_iteration = model.best_iteration
            del booster.params["task"]
        results["cvbooster"] = model
    return results


def _curves_of(result: Any) -> dict[str, list[float]]:
    curves: dict[str, dict[str, list[float]]] = {}
    for point in result["curves"][: result["rounds"]]:
        # One fold has no spread.
        add_to_curves(curves, [(*item, 0.0)[:5] for item in point["metrics"]])
    return {
        f"{name} {key}": values for name, of_set in curves.items() for key, values in of_set.items()
    }
