"""Times a workload over the ranks that mpirun has started, and prints a row of a table."""

import argparse
import hashlib
import time
from typing import Any

from mpi4py import MPI

import ramet
import workloads
from measuring import print_heading, print_row


class CountingWorld(MPI.Intracomm):
    messages, sent_bytes = 0, 0

    def Allreduce(self, source: Any, values: Any, op: MPI.Op = MPI.SUM) -> None:
        self.messages, self.sent_bytes = self.messages + 1, self.sent_bytes + values.nbytes
        super().Allreduce(source, values, op)

    def Allgatherv(self, source: Any, target: Any) -> None:
        self.messages, self.sent_bytes = self.messages + 1, self.sent_bytes + target[0].nbytes
        super().Allgatherv(source, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_options(parser)
    parser.add_argument("--workload", choices=("tall", "wide"), default="tall")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, required=True, help="of each rank")
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    comm = CountingWorld(MPI.COMM_WORLD)
    work = workloads.WORKLOADS[options.workload].scaled(options.share)
    rows, _ = workloads.load(work, options)
    first, end = (len(rows.labels) * rank // comm.size for rank in (comm.rank, comm.rank + 1))
    parameters = {"objective": "binary", "num_leaves": work.leaves, "device_type": options.device}
    parameters |= {"num_threads": options.threads, "verbosity": 0}
    data = ramet.Dataset(rows.features[first:end], rows.labels[first:end])
    booster = ramet.Booster(parameters, data, comm=comm)
    booster.update()  # uploads the bins and builds the kernels
    comm.messages, comm.sent_bytes, start = 0, 0, time.perf_counter()
    for _ in range(options.rounds):
        booster.update()
    totals = 1e3 * (time.perf_counter() - start), comm.sent_bytes / 1e6, comm.messages
    digest = hashlib.sha256(booster.model_to_string().encode()).hexdigest()[:12]
    if comm.size == 1:
        title = f"`{options.workload}` on the {options.device}"
        print_heading(title, "ms per round", "MB sent", "messages", "model")
    if comm.rank == 0:
        per_round = (total / options.rounds for total in totals)
        print_row(f"{comm.size} x {options.threads} threads", *per_round, digest)


if __name__ == "__main__":
    main()
