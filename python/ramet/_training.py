"""Whole training runs, of one model or of many."""

import ctypes
from collections.abc import Sequence
from typing import Any

from ._booster import Booster, FilePath, Metrics, earlier_booster
from ._callbacks import Callback, stopping_parameters
from ._dataset import Dataset
from ._library import Handle, InputError, call, warn
from ._model import Model
from ._observing import Job, observing
from ._parameters import Parameters, merged

Datasets = Sequence[Dataset] | Dataset | None


def _watch(
    booster: Booster, valid_sets: Datasets, valid_names: Sequence[str] | None, feval: Metrics
) -> None:
    sets = [valid_sets] if isinstance(valid_sets, Dataset) else valid_sets or []
    names = valid_names or []
    if len(names) > len(sets) or (feval and not sets):
        warn("feval and valid_names have no effect without their valid_sets")
    for index, data in enumerate(sets):
        default = "training" if data is booster._training().sets[0][1] else f"valid_{index}"
        booster.add_valid(data, names[index] if index < len(names) else default)


def _for_each_member(name: str, given: Any, count: int, is_own: bool) -> list[Any]:
    if is_own and len(given) != count:
        raise InputError(f"{name} has {len(given)} entries for {count} sets of parameters")
    return list(given) if is_own else [given] * count


def _is_list_of_lists(given: Any) -> bool:
    return isinstance(given, Sequence) and any(isinstance(item, Sequence) for item in given)


def train_many(
    params: Sequence[Parameters],
    train_set: Dataset | Sequence[Dataset],
    num_boost_round: int | None = None,
    valid_sets: Datasets | Sequence[Sequence[Dataset]] = None,
    valid_names: Sequence[str] | None = None,
    feval: Metrics = None,
    init_model: Booster | FilePath | None = None,
    keep_training_booster: bool = False,
    callbacks: Sequence[Callback] | Sequence[Sequence[Callback]] | None = None,
    comm: Any = None,
) -> list[Booster]:
    """Trains a model for each set of parameters, all at once. Each is the one that `train` gives.

    For members with their own rows, `train_set` is a list of subsets of one dataset. `valid_sets`
    and `callbacks` may be lists with a list for each member.
    """
    if isinstance(params, dict):
        raise InputError("train_many takes a list with the parameters of each model")
    count = len(params)
    earlier = earlier_booster(init_model)
    jobs = []
    for own, data, sets, called in zip(
        params,
        _for_each_member("train_set", train_set, count, isinstance(train_set, list | tuple)),
        _for_each_member("valid_sets", valid_sets, count, _is_list_of_lists(valid_sets)),
        _for_each_member("callbacks", callbacks, count, _is_list_of_lists(callbacks)),
        strict=True,
    ):
        parameters = merged({"num_iterations": num_boost_round}, own, stopping_parameters(called))
        # A schedule counts on the rounds and the rate that it knows.
        if any(getattr(item, "before_iteration", False) for item in called or ()):
            parameters.setdefault("preset", "lightgbm")
        if parameters.get("output_model") and int(parameters.get("snapshot_freq", 0)) <= 0:
            warn("output_model only names checkpoints here; write the model with save_model")
        booster = Booster(parameters, data, init_model=earlier, comm=comm)
        _watch(booster, sets, valid_names, feval)
        jobs.append(Job(booster, [booster], called))
    if not jobs:
        return []

    addresses = (ctypes.c_void_p * count)()
    try:
        with observing(jobs, feval) as arguments:
            call("train_many", *arguments, addresses)
    finally:
        models = [Handle.at("model", address) for address in addresses]
    return [
        _finish(job, Model(model), keep_training_booster)
        for job, model in zip(jobs, models, strict=True)
    ]


def _finish(job: Job, model: Model, keeps_training: bool) -> Booster:
    booster = job.boosters[0]
    booster.params = booster._training().adopt_preset(model)
    result = job.result()
    if booster.params.get("resume"):
        job.record_all_rounds()
    booster.best_iteration = result["best_iteration"]
    for name, metric, value, *_ in result["metrics"]:
        booster.best_score.setdefault(name, {})[metric] = value
    if not keeps_training:
        booster._snapshot = model
        return booster.free_dataset()
    # Later rounds of DART have rescaled the trees of the best one.
    is_dart = booster.params.get("boosting") == "dart"
    while is_dart and 0 < booster.best_iteration < booster.current_iteration():
        booster.rollback_one_iter()
    return booster


def train(
    params: Parameters,
    train_set: Dataset,
    num_boost_round: int | None = None,
    valid_sets: Datasets = None,
    valid_names: Sequence[str] | None = None,
    feval: Metrics = None,
    init_model: Booster | FilePath | None = None,
    keep_training_booster: bool = False,
    callbacks: Sequence[Callback] | None = None,
    comm: Any = None,
) -> Booster:
    """Trains a model. `params["objective"]` may be a function of raw scores and the dataset.

    Unless the rounds or the learning rate are given, `preset="good"` chooses them, and more.
    With an mpi4py communicator, each rank passes its own rows, and all get the same model.
    """
    sets = valid_sets if isinstance(valid_sets, Dataset | None) else list(valid_sets)
    others = valid_names, feval, init_model, keep_training_booster, list(callbacks or ()), comm
    return train_many([params], [train_set], num_boost_round, sets, *others)[0]
