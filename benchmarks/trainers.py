"""Ramet and its peers behind one interface, with equal rounds, leaves, bins and learning rate."""

import importlib
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from unittest import mock

import numpy as np
import pandas as pd

from workloads import Floats, Rows, Workload, query_sizes

# A slower run of LightGBM on a GPU is stopped, and timed over the rounds that it finished.
LIGHTGBM_SECONDS = 8
QUIET = {"verbosity": -1, "metric": "None"}


@dataclass(frozen=True)
class Job:
    work: Workload
    variant: str
    max_bin: int
    ramet_parameters: dict[str, str]
    test: Rows
    peers: Path | None

    def queries(self, rows: Rows) -> Any:
        return query_sizes(self.work, len(rows.labels)) if self.work.query_rows else None

    def fields(self, rows: Rows) -> dict[str, Any]:
        """For a Dataset of Ramet or LightGBM."""
        listed = list(range(self.work.categorical)) or "auto"
        return {"label": rows.labels, "group": self.queries(rows), "categorical_feature": listed}

    def query_ids(self, rows: Rows) -> Any:
        sizes = self.queries(rows)
        return None if sizes is None else np.repeat(np.arange(len(sizes)), sizes)


@dataclass(frozen=True)
class Fitted:
    rounds: int
    predict: Callable[[Floats], Any]
    text: Callable[[], str] | None = None


class Trainer(Protocol):
    def ingest(self, rows: Rows) -> Any: ...
    def train(self, data: Any, rounds: int) -> Fitted: ...


def import_peer(module: str, build: str, peers: Path | None) -> Any:
    """From the folder PEERS/build if there is one, since one package may have several builds."""
    if peers is None:
        return importlib.import_module(module)
    sys.path.insert(0, str(peers / build))
    # conda-forge's packages look for their library under the interpreter's prefix.
    with mock.patch.object(sys, "base_prefix", str(peers / build / module)):
        return importlib.import_module(module)


def lightgbm_parameters(job: Job) -> dict[str, Any]:
    many = job.work.classes > 2 and not job.work.query_rows
    for_classes = "lambdarank" if job.work.query_rows else "multiclass" if many else "binary"
    return {
        "objective": job.work.regression or for_classes,
        "num_class": job.work.classes if many else 1,
        "num_leaves": job.work.leaves,
        "max_depth": job.work.depth or -1,
        "max_bin": job.max_bin,
        "lambda_l2": 1,
    }


class Ramet:
    """Given a `metric`, it watches the test rows."""

    def __init__(self, job: Job) -> None:
        self.job = job
        # Only now, since it would keep to one thread in a process forked after it was loaded.
        self.module = importlib.import_module("ramet")
        self.parameters = lightgbm_parameters(job) | {"device_type": job.variant}
        self.parameters |= job.ramet_parameters

    def with_text(self, features: Floats) -> Any:
        """Real categories were text before they were coded for the peers."""
        if not self.job.work.categorical or not self.job.work.read:
            return features
        frame = pd.DataFrame(features)
        for column in range(self.job.work.categorical):
            frame[column] = frame[column].astype("category").cat.rename_categories(str)
        return frame

    def ingest(self, rows: Rows) -> Any:
        fields = self.job.fields(rows)
        cells = self.with_text(rows.features)
        data = self.module.Dataset(cells, **fields, params=self.parameters).construct()
        if "metric" not in self.parameters:
            return [data]
        test = self.job.test
        valid = data.create_valid(test.features, test.labels, group=self.job.queries(test))
        return [data, valid.construct()]

    def train(self, data: Any, rounds: int) -> Fitted:
        watching = [self.module.record_evaluation({})] if data[1:] else []
        model = self.module.train(self.parameters, data[0], rounds, data[1:], callbacks=watching)
        return Fitted(
            rounds, lambda cells: model.predict(self.with_text(cells)), model.model_to_string
        )


class LightGbm:
    def __init__(self, job: Job) -> None:
        self.job = job
        build = "lightgbm-cuda" if job.variant == "cuda" else "lightgbm-opencl"
        self.module = import_peer("lightgbm", build, job.peers)
        device = "gpu" if job.variant == "opencl" else job.variant
        self.parameters = lightgbm_parameters(job) | QUIET | {"device_type": device}

    def ingest(self, rows: Rows) -> Any:
        fields = self.job.fields(rows)
        return self.module.Dataset(rows.features, **fields, params=self.parameters).construct()

    def train(self, data: Any, rounds: int) -> Fitted:
        deadline = time.perf_counter() + (np.inf if self.job.variant == "cpu" else LIGHTGBM_SECONDS)
        booster = self.module.Booster(self.parameters, data)
        for _ in range(rounds):
            if booster.update() or time.perf_counter() > deadline:
                break
        return Fitted(booster.current_iteration(), booster.predict)


class Falcata(LightGbm):
    """A CUDA fork of LightGBM. The variant is its `quant_mode`."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.module = import_peer("falcata", "site", job.peers)
        mode = {"device_type": "cuda", "quant_mode": job.variant}
        self.parameters = lightgbm_parameters(job) | QUIET | mode

    def train(self, data: Any, rounds: int) -> Fitted:
        booster = self.module.train(self.parameters, data, rounds, keep_training_booster=True)
        return Fitted(booster.current_iteration(), booster.predict)


class XGBoost:
    def __init__(self, job: Job) -> None:
        self.module = import_peer("xgboost", "site", job.peers)
        self.job = job
        on_cpu = job.variant == "cpu"
        # Arrays already on the device are its fastest way in.
        self.place = (lambda array: array) if on_cpu else importlib.import_module("cupy").asarray
        work = job.work
        self.parameters: dict[str, Any] = {
            "device": "cpu" if on_cpu else "cuda",
            "eta": 0.1,
            "max_bin": job.max_bin,
            "objective": "binary:logistic",
            "max_depth": work.leaves.bit_length(),
        }
        if job.variant == "vector":
            self.parameters.update(multi_strategy="multi_output_tree")
        elif job.variant != "depthwise":
            self.parameters.update(
                grow_policy="lossguide", max_leaves=work.leaves, max_depth=work.depth
            )
        if work.regression:
            error = "squarederror" if work.regression == "regression" else "absoluteerror"
            self.parameters.update(objective=f"reg:{error}")
        elif work.query_rows:
            self.parameters.update(objective="rank:ndcg", lambdarank_num_pair_per_sample=30)
        elif work.classes > 2:
            self.parameters.update(objective="multi:softprob", num_class=work.classes)

    def ingest(self, rows: Rows) -> Any:
        arrays = self.place(rows.features), self.place(rows.labels)
        ids = self.job.query_ids(rows)
        kinds = [
            "c" if i < self.job.work.categorical else "q" for i in range(self.job.work.columns)
        ]
        options = {"feature_types": kinds, "enable_categorical": True} if "c" in kinds else {}
        return self.module.QuantileDMatrix(*arrays, qid=ids, max_bin=self.job.max_bin, **options)

    def train(self, data: Any, rounds: int) -> Fitted:
        booster = self.module.train(self.parameters, data, rounds)

        def predict(features: Floats) -> Any:
            scores = booster.inplace_predict(self.place(features))
            return scores.get() if hasattr(scores, "get") else scores

        return Fitted(rounds, predict)


class CatBoost:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.module = import_peer("catboost", "catboost", job.peers)
        work = job.work
        self.parameters: dict[str, Any] = {
            "task_type": "GPU",
            "learning_rate": 0.1,
            "border_count": job.max_bin - 1,
            "loss_function": "MultiClass" if work.classes > 2 else "Logloss",
            "depth": work.leaves.bit_length(),
            # One plain Newton step on all rows, as the others take.
            "boosting_type": "Plain",
            "bootstrap_type": "No",
            "leaf_estimation_iterations": 1,
            "gpu_ram_part": 0.3,
            "allow_writing_files": False,
            "verbose": 0,
        }
        if work.query_rows:
            self.parameters.update(loss_function="YetiRank")
        if job.variant == "leafwise":
            self.parameters.update(grow_policy="Lossguide", max_leaves=work.leaves, depth=16)

    def pool(self, features: Floats, **fields: Any) -> Any:
        listed = list(range(self.job.work.categorical))
        cells = pd.DataFrame(features).astype(dict.fromkeys(listed, int)) if listed else features
        return self.module.Pool(cells, cat_features=listed, **fields)

    def ingest(self, rows: Rows) -> Any:
        pool = self.pool(rows.features, label=rows.labels, group_id=self.job.query_ids(rows))
        pool.quantize(border_count=self.parameters["border_count"])
        return pool

    def train(self, data: Any, rounds: int) -> Fitted:
        model = self.module.CatBoost(self.parameters | {"iterations": rounds}).fit(data)
        kind = "RawFormulaVal" if self.job.work.query_rows else "Probability"
        return Fitted(rounds, lambda cells: model.predict(self.pool(cells), prediction_type=kind))


LIBRARIES: dict[str, Callable[[Job], Trainer]] = {
    "ramet": Ramet,
    "lightgbm": LightGbm,
    "falcata": Falcata,
    "xgboost": XGBoost,
    "catboost": CatBoost,
}

GPU_TRAINERS = (
    "ramet-gpu",
    "xgboost-leafwise",
    "lightgbm-cuda",
    "catboost-leafwise",
    "lightgbm-opencl",
    "xgboost-depthwise",
    "xgboost-vector",
    "falcata-stochastic",
    "falcata-fixedpoint",
    "catboost-symmetric",
)
CPU_TRAINERS = ("ramet-cpu", "lightgbm-cpu", "xgboost-cpu")
