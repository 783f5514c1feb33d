"""Times Ramet beside its peers, each in a process of its own, and prints a Markdown table."""

import argparse
import hashlib
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import workloads
from trainers import CPU_TRAINERS, GPU_TRAINERS, LIBRARIES, Fitted, Job

WARM_UP_ROWS = 5000


@dataclass(frozen=True)
class Timing:
    cold_start: float
    ingest: float
    per_round: float
    runs: int
    rounds: int
    loss: float
    model_hash: str


def log_loss(labels: workloads.Floats, predictions: Any) -> float:
    chances = np.asarray(predictions, np.float64).reshape(len(labels), -1)
    if chances.shape[1] == 1:
        chances = np.hstack([1 - chances, chances])
    return float(-np.log(chances[np.arange(len(labels)), labels.astype(int)]).mean())


def ndcg_loss(labels: workloads.Floats, scores: Any, sizes: Any) -> float:
    """1 - NDCG@10."""
    discounts = 1 / np.log2(np.arange(2, 12))
    ends = sizes.cumsum()[:-1]
    shares = []
    for gains, guesses in zip(
        np.split(2**labels - 1, ends), np.split(np.ravel(scores), ends), strict=True
    ):
        found, best = (gains[np.argsort(-key, kind="stable")[:10]] for key in (guesses, gains))
        ideal = best @ discounts[: len(best)]
        shares.append(found @ discounts[: len(found)] / ideal if ideal else 1)
    return 1 - float(np.mean(shares))


def model_hash(fitted: Fitted) -> str:
    if fitted.save is None:
        return ""
    with tempfile.TemporaryDirectory() as folder:
        fitted.save(Path(folder, "model"))
        return hashlib.sha256(Path(folder, "model").read_bytes()).hexdigest()[:12]


def measure(workload: str, name: str, options: argparse.Namespace) -> Timing:
    work = workloads.WORKLOADS[workload].scaled(options.share)
    training, test = workloads.load(work, options.cache)
    library, variant = name.split("-")
    job = Job(work, variant, options.max_bin, options.ramet, options.peers)
    trainer = LIBRARIES[library](job)

    start = time.perf_counter()
    trainer.train(trainer.ingest(training[:WARM_UP_ROWS]), 1)
    cold_start = time.perf_counter() - start

    ingests, rounds = [], []
    for _ in range(options.repeats):
        start = time.perf_counter()
        data = trainer.ingest(training)
        binned = time.perf_counter()
        fitted = trainer.train(data, options.rounds)
        rounds.append((time.perf_counter() - binned) / fitted.rounds)
        ingests.append(binned - start)
        del data
        if sum(ingests) + sum(rounds) * fitted.rounds > options.patience:
            break
    predictions = fitted.predict(test.features)
    if work.query_rows:
        loss = ndcg_loss(test.labels, predictions, job.queries(test))
    else:
        loss = log_loss(test.labels, predictions)
    medians = statistics.median(ingests), statistics.median(rounds)
    return Timing(cold_start, *medians, len(rounds), fitted.rounds, loss, model_hash(fitted))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = list(workloads.WORKLOADS)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=names, default=names)
    trainers = (*GPU_TRAINERS, *CPU_TRAINERS, "ramet-opencl")
    add("--trainers", nargs="+", choices=trainers, default=GPU_TRAINERS)
    add("--rounds", type=int, default=100)
    add("--repeats", type=int, default=3, help="the median is reported")
    add("--patience", type=float, default=600, help="seconds after which no repeat starts")
    add("--share", type=float, default=1, help="factor on each workload's rows")
    add("--max-bin", type=int, default=255)
    add("--ramet", default="", metavar="'KEY=VALUE ...'", help="further parameters for Ramet")
    add("--peers", type=Path, help="folder with a subfolder for each build of a peer")
    add("--cache", type=Path, default=Path(tempfile.gettempdir(), "ramet-workloads"))
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    print("| workload | trainer | ms/round | runs | rounds | loss | ingest s | cold s | model |")
    print("|---" * 9 + "|")
    for workload in options.workloads:
        for name in options.trainers:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                timing = process.submit(measure, workload, name, options).result()
            print(
                f"| {workload} | {name} | {1000 * timing.per_round:.3g} | {timing.runs} "
                f"| {timing.rounds} | {timing.loss:.4f} | {timing.ingest:.2f} "
                f"| {timing.cold_start:.2f} | {timing.model_hash} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
