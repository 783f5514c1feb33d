"""Times Ramet beside its peers, each in a process of its own, and prints a Markdown table."""

import argparse
import hashlib
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import workloads
from measuring import peak_device_megabytes, print_heading, print_row
from trainers import CPU_TRAINERS, GPU_TRAINERS, LIBRARIES, Job, Trainer
from workloads import Rows, Workload

WARM_UP_ROWS = 5000
# The headline compares these, so they get all their repeats.
ALWAYS_REPEATED = "ramet-gpu", "xgboost-depthwise"


COLUMNS = "ms/round", "runs", "rounds", "loss", "ingest s", "cold s", "host MB", "GPU MB", "model"


def log_loss(labels: workloads.Floats, predictions: Any) -> float:
    chances = np.asarray(predictions, np.float64).reshape(len(labels), -1)
    if chances.shape[1] == 1:
        chances = np.hstack([1 - chances, chances])
    return float(-np.log(chances[np.arange(len(labels)), labels.astype(int)]).mean())


def ndcg_loss(labels: workloads.Floats, scores: Any, sizes: Any) -> float:
    """1 - NDCG@10."""
    discounts = 1 / np.log2(np.arange(2, 12))
    ends = sizes.cumsum()[:-1]
    shares: list[Any] = []
    for gains, guesses in zip(
        np.split(2**labels - 1, ends), np.split(np.ravel(scores), ends), strict=True
    ):
        found, best = (gains[np.argsort(-key, kind="stable")[:10]] for key in (guesses, gains))
        ideal = best @ discounts[: len(best)]
        shares.append(found @ discounts[: len(found)] / ideal if ideal else 1)
    return 1 - float(np.mean(shares))


def device_megabytes(trainer: Trainer, data: Any) -> float:
    """While it trains, so without the raw rows that a peer may have uploaded."""
    if "cupy" in sys.modules:
        sys.modules["cupy"].get_default_memory_pool().free_all_blocks()
    return peak_device_megabytes(lambda: trainer.train(data, 5))


def measure(
    work: Workload, training: Rows, test: Rows, name: str, options: argparse.Namespace
) -> list[Any]:
    kind, *settings = name.split()
    library, variant = kind.split("-")
    parameters = dict(setting.split("=") for setting in settings)
    job = Job(work, variant, int(parameters.get("max_bin", 255)), parameters, test, options.peers)
    trainer = LIBRARIES[library](job)

    start = time.perf_counter()
    trainer.train(trainer.ingest(training[:WARM_UP_ROWS]), 1)
    cold_start = time.perf_counter() - start

    ingests: list[float] = []
    rounds: list[float] = []
    deadline = time.perf_counter() + (np.inf if name in ALWAYS_REPEATED else options.patience)
    while not rounds or (len(rounds) < options.repeats and time.perf_counter() < deadline):
        data = None
        start = time.perf_counter()
        data = trainer.ingest(training)
        binned = time.perf_counter()
        fitted = trainer.train(data, options.rounds)
        rounds.append(1e3 * (time.perf_counter() - binned) / fitted.rounds)
        ingests.append(binned - start)
    host_peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    device_peak = device_megabytes(trainer, data) if name in ALWAYS_REPEATED else ""

    predictions = fitted.predict(test.features)
    if work.query_rows:
        loss = ndcg_loss(test.labels, predictions, job.queries(test))
    elif work.regression:
        power = 2 if work.regression == "regression" else 1
        loss = float(np.mean(np.abs(predictions - test.labels) ** power) ** (1 / power))
    else:
        loss = log_loss(test.labels, predictions)
    digest = hashlib.sha256(fitted.text().encode()).hexdigest()[:8] if fitted.text else ""
    speed = statistics.median(rounds), len(rounds), fitted.rounds, f"{loss:.4f}"
    return [*speed, statistics.median(ingests), cold_start, host_peak, device_peak, digest]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_options(parser)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=list(workloads.WORKLOADS), required=True)
    known = ", ".join((*GPU_TRAINERS, *CPU_TRAINERS))
    add("--trainers", nargs="+", default=GPU_TRAINERS, help=f"{known}, 'ramet-gpu KEY=VALUE ...'")
    add("--rounds", type=int, default=100)
    add("--repeats", type=int, default=3, help="the median is reported")
    add("--patience", type=float, default=2.5, help="seconds after which no repeat starts")
    return parser.parse_args()


def report(workload: str, name: str, measured: Callable[[], list[Any]]) -> None:
    try:
        print_row(workload, name, *measured())
    except Exception as error:  # some peers refuse some workloads
        print_row(workload, name, f"fails: {error!r:.200}")


def main() -> None:
    options = parse_options()
    print_heading("workload", "trainer", *COLUMNS)
    for workload in options.workloads:
        work = workloads.WORKLOADS[workload].scaled(options.share)
        training, test = workloads.load(work, options)
        for name in options.trainers:
            arguments = workload, name, partial(measure, work, training, test, name, options)
            process = multiprocessing.get_context("fork").Process(target=report, args=arguments)
            process.start()
            process.join()
            if process.exitcode != 0:
                print_row(workload, name, f"crashes with exit code {process.exitcode}")


if __name__ == "__main__":
    main()
