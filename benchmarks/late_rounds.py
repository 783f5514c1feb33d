"""Compares the cost of early and late rounds, per row that a tree's histograms need."""

import argparse
import time
from typing import Any

import ramet
import workloads
from measuring import print_heading, print_row

WINDOW = 50


def rows_histogrammed(node: dict[str, Any]) -> int:
    """Below this node. Of two children, only the smaller is built from its rows."""
    children = [node[side] for side in ("left_child", "right_child") if side in node]
    counts = [child.get("leaf_count") or child["internal_count"] for child in children]
    return int(min(counts, default=0) + sum(map(rows_histogrammed, children)))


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
    print_heading("rounds", "ms/round", "rows histogrammed per row", "ns per such row")
    ends: list[float] = []
    for last in options.rounds:
        while len(ends) < last:
            booster.update()
            ends.append(time.perf_counter())
        seconds = ends[-1] - ends[-1 - WINDOW]
        trees = booster.dump_model(WINDOW, last - WINDOW)["tree_info"]
        summed = sum(len(rows.labels) + rows_histogrammed(tree["tree_structure"]) for tree in trees)
        passes = summed / WINDOW / len(rows.labels)
        print_row(
            f"{last - WINDOW + 1}-{last}", 1e3 * seconds / WINDOW, passes, 1e9 * seconds / summed
        )


if __name__ == "__main__":
    main()
