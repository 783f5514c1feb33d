"""Compares the cost of early and late rounds, per row that a tree's histograms need."""

import argparse
import time
from typing import Any

import numpy as np

import ramet
import workloads
from measuring import print_heading, print_row

WINDOW = 50


def work_below(node: dict[str, Any]) -> tuple[int, int, int]:
    """Rows histogrammed, rows partitioned, and depth. Only a smaller child is built from rows."""
    children = [node[side] for side in ("left_child", "right_child") if side in node]
    if not children:
        return 0, 0, 0
    counts = [child.get("leaf_count") or child["internal_count"] for child in children]
    summed, moved, depths = zip(*map(work_below, children), strict=True)
    return min(counts) + sum(summed), sum(counts) + sum(moved), 1 + max(depths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_options(parser)
    parser.add_argument("--rounds", type=int, nargs="+", default=[100, 5000])
    parser.add_argument("--device", default="gpu")
    options = parser.parse_args()
    work = workloads.WORKLOADS["tall"].scaled(options.share)
    rows, _ = workloads.load(work, options)
    parameters = {"objective": "binary", "num_leaves": work.leaves, "verbosity": 0}
    data = ramet.Dataset(rows.features, rows.labels)
    booster = ramet.Booster(parameters | {"device_type": options.device}, data)
    print_heading("rounds", "ms/round", "ns/row summed", "passes summed", "partitioned", "depth")
    ends: list[float] = []
    for last in options.rounds:
        while len(ends) < last:
            booster.update()
            ends.append(time.perf_counter())
        seconds = (ends[-1] - ends[-1 - WINDOW]) / WINDOW
        trees = booster.dump_model(WINDOW, last - WINDOW)["tree_info"]
        summed, moved, depth = np.mean([work_below(tree["tree_structure"]) for tree in trees], 0)
        summed += len(rows.labels)
        passes = summed / len(rows.labels), moved / len(rows.labels)
        print_row(
            f"{last - WINDOW + 1}-{last}", 1e3 * seconds, 1e9 * seconds / summed, *passes, depth
        )


if __name__ == "__main__":
    main()
