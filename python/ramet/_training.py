"""A whole training run."""

from collections.abc import Sequence
from typing import Any

from ._booster import Booster, FilePath, Metrics
from ._callbacks import Callback, CallbackEnv, early_stopping, run_rounds
from ._dataset import Dataset
from ._library import InputError, warn
from ._parameters import Parameters, merged, trees_per_round

# Only the library's own loop can honour these.
_FILE_PARAMETERS = ("resume", "snapshot_freq", "metrics_file", "importance_file")


def with_early_stopping(
    callbacks: Sequence[Callback] | None, parameters: Parameters
) -> list[Callback]:
    """Adds the callback that the parameters ask for."""
    rounds = int(parameters.get("early_stopping_round", 0))
    if rounds <= 0:
        return list(callbacks or ())
    first_only = str(parameters.get("first_metric_only")).lower() in ("true", "1")
    is_verbose = int(parameters.get("verbosity", 1)) > 0
    min_delta = float(parameters.get("early_stopping_min_delta", 0))
    return [*(callbacks or ()), early_stopping(rounds, first_only, is_verbose, min_delta)]


def train(
    params: Parameters,
    train_set: Dataset,
    num_boost_round: int = 100,
    valid_sets: Sequence[Dataset] | Dataset | None = None,
    valid_names: Sequence[str] | None = None,
    feval: Metrics = None,
    init_model: Booster | FilePath | None = None,
    keep_training_booster: bool = False,
    callbacks: Sequence[Callback] | None = None,
    comm: Any = None,
) -> Booster:
    """Trains a model. `params["objective"]` may be a function of raw scores and the dataset.

    With an mpi4py communicator, each rank passes its own rows, and all get the same model.
    """
    parameters = merged({"num_iterations": num_boost_round}, params)
    booster = Booster(parameters, train_set, init_model=init_model, comm=comm)
    trainer = booster._training()
    sets = [valid_sets] if isinstance(valid_sets, Dataset) else valid_sets or []
    names = valid_names or []
    if len(names) > len(sets) or (feval and not sets):
        warn("feval and valid_names have no effect without their valid_sets")
    if parameters.get("output_model") and int(parameters.get("snapshot_freq", 0)) <= 0:
        warn("output_model only names checkpoints here; write the model with save_model")
    for index, data in enumerate(sets):
        default = "training" if data is train_set else f"valid_{index}"
        booster.add_valid(data, names[index] if index < len(names) else default)

    needed = [key for key in _FILE_PARAMETERS if parameters.get(key, -1) not in (-1, 0, "")]
    needs_python = callbacks or feval or trainer.objective or keep_training_booster
    if needed and needs_python:
        raise InputError(f"{needed[0]} does not go with Python functions or a kept trainer")
    if needed or not (needs_python or sets):
        booster._snapshot = trainer.run()
        return booster.free_dataset()

    first = trainer.first_round
    end = first + int(parameters["num_iterations"])
    own = [name for name, data in trainer.sets if data is train_set]
    kept, results = run_rounds(
        CallbackEnv(booster, booster.params, first, first, end, [], own),
        with_early_stopping(callbacks, parameters),
        booster.update,
        lambda: list(booster.eval_valid(feval)),
    )
    booster.best_iteration = kept and first + (kept - first) * trees_per_round(parameters)
    for name, metric, value, *_ in results:
        booster.best_score.setdefault(name, {})[metric] = value
    if keep_training_booster:
        # Later rounds of DART have rescaled the trees of the best one.
        while kept and parameters.get("boosting") == "dart" and trainer.iterations() > kept:
            booster.rollback_one_iter()
        return booster
    booster._snapshot = trainer.model(kept and kept - first)
    return booster.free_dataset()
