"""Times training from arrays on the GPU, with a built-in objective and with one in CuPy."""

import argparse
import importlib
from functools import partial
from typing import Any

import ramet
import workloads
from measuring import median_seconds, print_heading, print_row

ROUNDS = 50


def logistic(scores: Any, data: ramet.Dataset) -> tuple[Any, Any]:
    chances = 1 / (1 + importlib.import_module("cupy").exp(-scores))
    return chances - data.get_label(), chances * (1 - chances)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_options(parser)
    options = parser.parse_args()
    work = workloads.WORKLOADS["tall"].scaled(options.share)
    rows, _ = workloads.load(work, options)
    arrays = [
        importlib.import_module("cupy").asarray(part) for part in (rows.features, rows.labels)
    ]
    print_heading("`tall` as CuPy arrays", "ms")
    data = ramet.Dataset(*arrays).construct()
    print_row("binning", 1e3 * median_seconds(lambda: ramet.Dataset(*arrays).construct()))
    for name, objective in (("built-in", "binary"), ("in CuPy", logistic)):
        parameters = {"objective": objective, "num_leaves": work.leaves, "device_type": "gpu"}
        fit = partial(ramet.train, parameters | {"verbosity": 0}, data, ROUNDS)
        fit()
        print_row(f"a round, with the logistic loss {name}", 1e3 * median_seconds(fit) / ROUNDS)


if __name__ == "__main__":
    main()
