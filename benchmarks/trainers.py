"""Ramet and its peers behind one interface, with equal rounds, leaves, bins and learning rate."""

import importlib
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from unittest import mock

import libramet
from workloads import Floats, Rows, Workload

# A slower run of LightGBM is stopped, and timed over the rounds that it finished.
LIGHTGBM_SECONDS = 12


@dataclass(frozen=True)
class Job:
    work: Workload
    variant: str
    max_bin: int
    ramet_parameters: str
    peers: Path | None


@dataclass(frozen=True)
class Fitted:
    rounds: int
    predict: Callable[[Floats], Any]
    save: Callable[[Path], None] | None = None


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
    many = job.work.classes > 2
    return {
        "objective": "multiclass" if many else "binary",
        "num_class": job.work.classes if many else 1,
        "num_leaves": job.work.leaves,
        "max_bin": job.max_bin,
        "verbosity": -1,
    }


class Ramet:
    def __init__(self, job: Job) -> None:
        shared = " ".join(f"{key}={value}" for key, value in lightgbm_parameters(job).items())
        self.parameters = f"{job.ramet_parameters} device_type={job.variant} {shared}"

    def ingest(self, rows: Rows) -> Any:
        return libramet.Dataset(rows.features, rows.labels, self.parameters)

    def train(self, data: Any, rounds: int) -> Fitted:
        model = libramet.Model(data, f"num_iterations={rounds} {self.parameters}")
        return Fitted(rounds, model.predict, model.save)


class LightGbm:
    def __init__(self, job: Job) -> None:
        build = "lightgbm-cuda" if job.variant == "cuda" else "lightgbm-opencl"
        self.module = import_peer("lightgbm", build, job.peers)
        device = "gpu" if job.variant == "opencl" else job.variant
        self.parameters = lightgbm_parameters(job) | {"device_type": device, "metric": "None"}

    def ingest(self, rows: Rows) -> Any:
        return self.module.Dataset(rows.features, rows.labels, params=self.parameters).construct()

    def train(self, data: Any, rounds: int) -> Fitted:
        deadline = time.perf_counter() + LIGHTGBM_SECONDS
        booster = self.module.Booster(self.parameters, data)
        while booster.current_iteration() < rounds and time.perf_counter() < deadline:
            if booster.update():
                break
        return Fitted(booster.current_iteration(), booster.predict)


class XGBoost:
    def __init__(self, job: Job) -> None:
        self.module = import_peer("xgboost", "xgboost", job.peers)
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
        if job.variant != "depthwise":
            self.parameters.update(grow_policy="lossguide", max_leaves=work.leaves, max_depth=0)
        if work.classes > 2:
            self.parameters.update(objective="multi:softprob", num_class=work.classes)

    def ingest(self, rows: Rows) -> Any:
        arrays = self.place(rows.features), self.place(rows.labels)
        return self.module.QuantileDMatrix(*arrays, max_bin=self.parameters["max_bin"])

    def train(self, data: Any, rounds: int) -> Fitted:
        booster = self.module.train(self.parameters, data, rounds)

        def predict(features: Floats) -> Any:
            scores = booster.inplace_predict(self.place(features))
            return scores.get() if hasattr(scores, "get") else scores

        return Fitted(rounds, predict)


class CatBoost:
    def __init__(self, job: Job) -> None:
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
        if job.variant == "leafwise":
            self.parameters.update(grow_policy="Lossguide", max_leaves=work.leaves, depth=16)

    def ingest(self, rows: Rows) -> Any:
        pool = self.module.Pool(rows.features, rows.labels)
        pool.quantize(border_count=self.parameters["border_count"])
        return pool

    def train(self, data: Any, rounds: int) -> Fitted:
        model = self.module.CatBoostClassifier(iterations=rounds, **self.parameters).fit(data)
        return Fitted(rounds, model.predict_proba)


LIBRARIES: dict[str, Callable[[Job], Trainer]] = {
    "ramet": Ramet,
    "lightgbm": LightGbm,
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
    "catboost-symmetric",
)
CPU_TRAINERS = ("ramet-cpu", "lightgbm-cpu", "xgboost-cpu")
