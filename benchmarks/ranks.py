"""Times `tall` on the CPU over the ranks that mpirun has started, and prints a row of a table."""

import argparse
import hashlib
import time

from mpi4py import MPI

import ramet
import workloads
from measuring import print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_options(parser)
    parser.add_argument("--threads", type=int, required=True, help="of each rank")
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    comm, work = MPI.COMM_WORLD, workloads.WORKLOADS["tall"].scaled(options.share)
    rows, _ = workloads.load(work, options)
    first, end = (len(rows.labels) * rank // comm.size for rank in (comm.rank, comm.rank + 1))
    parameters = {"objective": "binary", "num_leaves": work.leaves, "device_type": "cpu"}
    parameters |= {"num_threads": options.threads, "verbosity": 0}
    data = ramet.Dataset(rows.features[first:end], rows.labels[first:end])
    booster = ramet.Booster(parameters, data, comm=comm)
    start = time.perf_counter()
    for _ in range(options.rounds):
        booster.update()
    per_round = 1e3 * (time.perf_counter() - start) / options.rounds
    digest = hashlib.sha256(booster.model_to_string().encode()).hexdigest()[:12]
    if comm.rank == 0:
        print_row(f"{comm.size} x {options.threads} threads", per_round, digest)


if __name__ == "__main__":
    main()
