"""Checks that costs follow the size of the job: each row times a small case and a large one."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import ramet
from measuring import median_seconds, print_heading, print_row

QUIET = {"verbosity": -1, "device_type": "cpu"}
RANDOM = np.random.default_rng(0)


def checkpoints(rounds: int) -> float:
    x = RANDOM.normal(size=(2000, 5))
    data = ramet.Dataset(x, x[:, 0] + RANDOM.normal(size=len(x))).construct()
    with tempfile.TemporaryDirectory() as folder:
        parameters = QUIET | {"snapshot_freq": 10, "output_model": str(Path(folder) / "model.txt")}
        return median_seconds(lambda: ramet.train(parameters, data, rounds))


def one_row(categories: int) -> float:
    names = pd.Categorical([f"shop {number % categories}" for number in range(80000)])
    frame = pd.DataFrame({"shop": names, "x": RANDOM.normal(size=len(names))})
    model = ramet.train(QUIET, ramet.Dataset(frame, frame.x + names.codes % 7), 10)
    row = frame[:1]
    return median_seconds(lambda: model.predict(row))


def class_pairs(classes: int) -> float:
    x = RANDOM.normal(size=(20000, 5))
    data = ramet.Dataset(x, np.arange(len(x)) % classes).construct()
    parameters = QUIET | {"objective": "multiclass", "metric": "auc_mu", "num_leaves": 2}
    return median_seconds(lambda: ramet.train(parameters, data, 2, [data]))


def main() -> None:
    print_heading("what grows", "from", "ms", "to", "ms")
    for name, measure, small, large in [
        ("rounds, with a checkpoint every 10", checkpoints, 200, 2000),
        ("values of a category column, predicting one row", one_row, 400, 40000),
        ("classes, with auc_mu", class_pairs, 10, 100),
    ]:
        print_row(name, small, 1e3 * measure(small), large, 1e3 * measure(large))


if __name__ == "__main__":
    main()
