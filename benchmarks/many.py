"""Times jobs of many models: folds, trials, and trials of folds beside Optuna on the peers."""

import argparse
import importlib
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ramet
import workloads
from measuring import median_seconds, peak_device_megabytes, print_heading, print_row
from train import log_loss
from trainers import import_peer
from workloads import Rows

Parameters = dict[str, Any]
FOLDS = 5


def draw_trials(count: int) -> list[Parameters]:
    random = np.random.default_rng(0)
    return [
        {
            "learning_rate": float(np.exp(random.uniform(np.log(0.02), np.log(0.2)))),
            "num_leaves": int(2 ** random.uniform(3, 7)),
            "min_data_in_leaf": int(random.integers(5, 100)),
            "feature_fraction": float(random.uniform(0.5, 1)),
            "bagging_fraction": float(random.uniform(0.6, 1)),
            "bagging_freq": 1,
            "lambda_l2": float(10 ** random.uniform(-2, 2)),
        }
        for _ in range(count)
    ]


def seconds_of(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


class Jobs:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.base: Parameters = {
            "objective": "binary",
            "verbosity": -1,
            "device_type": options.device,
        }

    def load(self, name: str, rows: int | None = None) -> tuple[Rows, Parameters]:
        work = workloads.WORKLOADS[name].scaled(self.options.share)
        return workloads.load(work, self.options)[0][:rows], self.base | {"num_leaves": work.leaves}

    def folds(self, name: str, count: int, rounds: int) -> None:
        rows, parameters = self.load(name)
        data = ramet.Dataset(rows.features, rows.labels)
        jobs = (
            lambda: ramet.train(parameters, data, rounds),
            lambda: ramet.cv(parameters, data, rounds, nfold=count),
        )
        jobs[0]()
        one, many = map(median_seconds, jobs)
        print_row(
            f"`{name}`, {rounds} rounds: one fit; `cv` of {count} folds", one, many, many / one
        )
        if name == "tall" and self.options.device == "gpu":
            one, many = map(peak_device_megabytes, jobs)
            print_row("the same, in MB of device memory", one, many, many / one)

    def trials(self, count: int, rounds: int, most_rows: int | None = None) -> None:
        rows, parameters = self.load("small", most_rows)
        data = ramet.Dataset(rows.features, rows.labels)
        members = [parameters | trial for trial in draw_trials(count)]
        ramet.train_many(members, data, 2)
        in_turn, alone = seconds_of(lambda: [ramet.train(own, data, rounds) for own in members])
        together = median_seconds(lambda: ramet.train_many(members, data, rounds))
        for one, other in zip(alone, ramet.train_many(members, data, rounds), strict=True):
            assert one.model_to_string() == other.model_to_string()
        print_row(
            f"{len(rows.labels)} rows, {count} trials of {rounds} rounds: together; in turn",
            together,
            in_turn,
            in_turn / together,
        )

    def search(self, count: int, rounds: int) -> None:
        rows, parameters = self.load("small")
        numbers = np.arange(len(rows.labels))
        folds = [(numbers[numbers % FOLDS != fold], numbers[fold::FOLDS]) for fold in range(FOLDS)]
        trials = draw_trials(count)

        def with_ramet(trials: list[Parameters]) -> float:
            data = ramet.Dataset(rows.features, rows.labels)
            parts = [(data.subset(training), data.subset(held_out)) for training, held_out in folds]
            members = [parameters | trial for trial in trials for _ in folds]
            training, valid = (
                [part[0] for part in parts] * len(trials),
                [[part[1]] for part in parts] * len(trials),
            )
            # It never ends a trial, but has every round evaluated, as the peers do.
            stopping = [ramet.early_stopping(rounds, verbose=False)]
            models = ramet.train_many(members, training, rounds, valid, callbacks=stopping)
            losses = [model.best_score["valid_0"]["binary_logloss"] for model in models]
            return float(np.reshape(losses, (-1, FOLDS)).mean(axis=1).min())

        with_ramet(trials[:2])
        ours, loss = seconds_of(lambda: with_ramet(trials))
        print_row(
            f"{count} trials of {FOLDS} folds and {rounds} rounds: Ramet (best loss {loss:.4f})",
            ours,
            "",
            "",
        )

        def with_peer(name: str, trials: list[Parameters]) -> float:
            return search_with_optuna(PEERS[name](rows, folds, rounds, self.options), trials)

        for name in self.options.searchers:
            with_peer(name, trials[:1])
            theirs, loss = seconds_of(partial(with_peer, name, trials))
            print_row(
                f"the same: Ramet; Optuna on {name} (best loss {loss:.4f})",
                ours,
                theirs,
                theirs / ours,
            )

    def good(self) -> None:
        training, test = workloads.load(
            workloads.WORKLOADS["tall"].scaled(self.options.share), self.options
        )
        for name, given in (
            ("100 rounds of 255 leaves", {"num_trees": 100, "num_leaves": 255}),
            ("`preset=good`", {}),
        ):
            data = ramet.Dataset(training.features, training.labels)
            seconds, model = seconds_of(partial(ramet.train, self.base | given, data))
            loss = log_loss(test.labels, model.predict(test.features))
            print_row(
                f"`tall` from raw rows, {name} ({model.num_trees()} trees, loss {loss:.4f})",
                seconds,
                "",
                "",
            )

    def busy_cores(self) -> None:
        rows, parameters = self.load("small", 20000)
        data = ramet.Dataset(rows.features, rows.labels)
        spinners = [
            subprocess.Popen([sys.executable, "-c", "while True: pass"])
            for _ in os.sched_getaffinity(0)
        ]
        try:
            one, default = (
                median_seconds(
                    partial(ramet.train, parameters | {"num_threads": threads}, data, 200)
                )
                for threads in (1, 0)
            )
        finally:
            for spinner in spinners:
                spinner.kill()
        print_row(
            "20,000 rows while all cores are busy: one thread; default threads",
            one,
            default,
            default / one,
        )


def search_with_optuna(loss_of: Callable[[Parameters], float], trials: list[Parameters]) -> float:
    optuna = importlib.import_module("optuna")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study()
    study.optimize(lambda trial: loss_of(trials[trial.number]), len(trials))
    return float(study.best_value)


def xgboost_folds(
    rows: Rows, folds: Any, rounds: int, options: argparse.Namespace
) -> Callable[[Parameters], float]:
    """With depth-wise trees, which are its fastest. Each fold is binned once."""
    xgboost = import_peer("xgboost", "site", options.peers)
    place = importlib.import_module("cupy").asarray
    pairs = []
    for training, held_out in folds:
        first = xgboost.QuantileDMatrix(place(rows.features[training]), rows.labels[training])
        pairs.append(
            (
                first,
                xgboost.QuantileDMatrix(
                    place(rows.features[held_out]), rows.labels[held_out], ref=first
                ),
            )
        )

    def loss_of(trial: Parameters) -> float:
        parameters = {
            "device": "cuda",
            "objective": "binary:logistic",
            "eta": trial["learning_rate"],
            "max_depth": (trial["num_leaves"] - 1).bit_length(),
            "max_leaves": trial["num_leaves"],
            "min_child_weight": trial["min_data_in_leaf"] / 4,
            "colsample_bytree": trial["feature_fraction"],
            "subsample": trial["bagging_fraction"],
            "lambda": trial["lambda_l2"],
        }
        losses = []
        for training, held_out in pairs:
            curves: Any = {}
            xgboost.train(
                parameters,
                training,
                rounds,
                evals=[(held_out, "cv")],
                evals_result=curves,
                verbose_eval=False,
            )
            losses.append(min(curves["cv"]["logloss"]))
        return float(np.mean(losses))

    return loss_of


def falcata_folds(
    rows: Rows, folds: Any, rounds: int, options: argparse.Namespace
) -> Callable[[Parameters], float]:
    falcata = import_peer("falcata", "site", options.peers)
    base = {
        "objective": "binary",
        "device_type": "cuda",
        "quant_mode": "stochastic",
        "verbosity": -1,
        "feature_pre_filter": False,
    }
    pairs = []
    for training, held_out in folds:
        first = falcata.Dataset(rows.features[training], rows.labels[training], params=base)
        pairs.append((first, first.create_valid(rows.features[held_out], rows.labels[held_out])))

    def loss_of(trial: Parameters) -> float:
        losses = []
        for training, held_out in pairs:
            curves: Any = {}
            callbacks = [falcata.record_evaluation(curves)]
            falcata.train(
                base | trial,
                training,
                rounds,
                [held_out],
                callbacks=callbacks,
                keep_training_booster=True,
            )
            losses.append(min(curves["valid_0"]["binary_logloss"]))
        return float(np.mean(losses))

    return loss_of


PEERS = {"xgboost": xgboost_folds, "falcata": falcata_folds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_options(parser)
    add = parser.add_argument
    add(
        "jobs",
        nargs="+",
        choices=["small-cv", "tall-cv", "trials", "search", "few-rows", "busy", "good"],
    )
    add("--device", default="gpu")
    add("--searchers", nargs="*", choices=list(PEERS), default=list(PEERS))
    options = parser.parse_args()
    jobs = Jobs(options)
    runs: dict[str, Callable[[], None]] = {
        "small-cv": lambda: jobs.folds("small", 8, 200),
        "tall-cv": lambda: jobs.folds("tall", 5, 50),
        "trials": lambda: jobs.trials(64, 100),
        "search": lambda: jobs.search(64, 100),
        "few-rows": lambda: jobs.trials(16, 100, 10000),
        "busy": jobs.busy_cores,
        "good": jobs.good,
    }
    print_heading("job", "first, s", "second, s", "ratio")
    for name in options.jobs:
        runs[name]()


if __name__ == "__main__":
    main()
