"""Cross-validation over subsets of one binned dataset."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._booster import Booster, FilePath, Metrics
from ._callbacks import Callback, CallbackEnv, Results, record_evaluation, run_rounds
from ._dataset import Dataset
from ._library import InputError
from ._parameters import Parameters, merged, trees_per_round
from ._training import with_early_stopping

_CLASS_OBJECTIVES = ("binary", "multiclass", "multiclassova")


@dataclass
class CVBooster:
    """The boosters of all folds."""

    boosters: list[Booster]
    best_iteration: int = 0

    def predict(self, data: Any, **options: Any) -> list[Any]:
        return [booster.predict(data, **options) for booster in self.boosters]

    def reset_parameter(self, params: Parameters) -> None:
        for booster in self.boosters:
            booster.reset_parameter(params)


def _query_of_each_row(data: Dataset) -> NDArray[Any] | None:
    sizes = data.get_group()
    return None if sizes is None else np.repeat(np.arange(len(sizes)), sizes)


def _deal(data: Dataset, nfold: int, strata: Any, shuffle: bool, seed: int) -> Iterable[Any]:
    """Rows, or whole queries, go to the folds in runs; with strata, in turn."""
    queries = _query_of_each_row(data)
    units = data.num_data() if queries is None else queries[-1] + 1
    if not 2 <= nfold <= units:
        raise InputError(f"nfold={nfold}: must be from 2 to {units}")
    order = np.random.RandomState(seed).permutation(units) if shuffle else np.arange(units)
    folds = np.empty(units, int)
    if strata is not None and queries is None:
        folds[order[np.argsort(strata[order], kind="stable")]] = np.arange(units) % nfold
    else:
        folds[order] = np.arange(units) * nfold // units
    folds = folds if queries is None else folds[queries]
    return ((np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(nfold))


def _mean_and_spread(folds: Sequence[Any]) -> Results:
    summary: Results = []
    for alike in zip(*folds, strict=True):
        values = [result[2] for result in alike]
        name, metric, _, is_higher = alike[0]
        summary.append((name, metric, float(np.mean(values)), is_higher, float(np.std(values))))
    return summary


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
) -> dict[str, Any]:
    """Gives lists such as `"valid l2-mean"` and `"valid l2-stdv"`, with a value for each round.

    `folds` is a scikit-learn splitter, or pairs of training and test rows. Without it, queries
    stay whole, and `stratified` applies to classification.
    """
    parameters = merged({"num_iterations": num_boost_round}, params, {"metric": metrics})
    if not isinstance(init_model, Booster | None):
        init_model = Booster(model_file=init_model)
    # It bins the data, and resolves the objective's aliases.
    whole = Booster(parameters | {"device_type": "cpu"}, train_set, init_model=init_model)
    has_classes = whole.free_dataset()._model().summary["objective"].startswith(_CLASS_OBJECTIVES)
    labels = train_set.get_label()
    parameters["num_class"] = whole.num_model_per_iteration()  # a fold may lack the last class
    if folds is None:
        strata = labels if stratified and has_classes else None
        folds = _deal(train_set, nfold, strata, shuffle, seed)
    elif hasattr(folds, "split"):
        folds = folds.split(np.empty(train_set.num_data()), labels, _query_of_each_row(train_set))

    model = CVBooster([])
    for training_rows, test_rows in folds:
        part = train_set.subset(training_rows)
        booster = Booster(parameters, part, init_model=init_model)
        if eval_train_metric:
            booster.add_valid(part, "train")
        model.boosters.append(booster.add_valid(train_set.subset(test_rows), "valid"))

    curves: dict[str, dict[str, list[float]]] = {}
    first = whole.current_iteration()
    end = first + int(parameters["num_iterations"])
    kept, _ = run_rounds(
        CallbackEnv(model, parameters, first, first, end, [], ["train"]),
        [record_evaluation(curves), *with_early_stopping(callbacks, parameters)],
        lambda: [booster.update() for booster in model.boosters],
        lambda: _mean_and_spread([booster.eval_valid(feval) for booster in model.boosters]),
    )
    model.best_iteration = kept and first + (kept - first) * trees_per_round(parameters)
    for booster in model.boosters:
        booster.free_dataset().best_iteration = model.best_iteration
    results: dict[str, Any] = {
        f"{name} {metric}": values[: (kept or end) - first]
        for name, of_set in curves.items()
        for metric, values in of_set.items()
    }
    return results | {"cvbooster": model} if return_cvbooster else results
