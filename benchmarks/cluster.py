"""Times whole fits of `tall` on a local Dask cluster's CPUs, against LightGBM's Dask interface."""

import argparse
import logging
import os
import time
from typing import Any

import dask.array
import lightgbm
import numpy as np
from distributed import Client, LocalCluster, wait
from sklearn.metrics import log_loss

import ramet.dask
import workloads
from measuring import print_heading, print_row


def spread(client: Client, array: Any) -> Any:
    """In the workers' memory, four chunks for each."""
    parts = np.array_split(array, 4 * len(client.nthreads()))
    chunks = [
        dask.array.from_delayed(dask.delayed(future), part.shape, part.dtype)
        for future, part in zip(client.scatter(parts, hash=False, direct=True), parts, strict=True)
    ]
    whole = dask.array.concatenate(chunks).persist()
    wait(whole)
    return whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_options(parser)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=50)
    options = parser.parse_args()
    work = workloads.WORKLOADS["tall"].scaled(options.share)
    rows, test = workloads.load(work, options)
    threads = max(1, len(os.sched_getaffinity(0)) // options.workers)
    cluster = LocalCluster(options.workers, threads_per_worker=threads, silence_logs=logging.ERROR)
    with cluster, Client(cluster) as client:
        features, labels = (spread(client, array) for array in (rows.features, rows.labels))
        print_heading(f"{options.workers} workers x {threads} threads", "seconds", "log loss")
        for kind in (ramet.dask.DaskRametClassifier, lightgbm.DaskLGBMClassifier):
            settings = {"num_leaves": work.leaves, "reg_lambda": 1, "device_type": "cpu"}
            kind(n_estimators=1, verbosity=-1, **settings).fit(features[:9999], labels[:9999])
            model = kind(n_estimators=options.rounds, verbosity=-1, **settings)
            start = time.perf_counter()
            model.fit(features, labels)
            seconds = time.perf_counter() - start
            loss = log_loss(test.labels, model.to_local().predict_proba(test.features))
            print_row(kind.__name__, seconds, f"{loss:.4f}")


if __name__ == "__main__":
    main()
