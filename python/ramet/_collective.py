"""The library's sums and gathers over ranks, carried by MPI or by Dask."""

import abc
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import call, log
from ._structs import Collective, GatherCallback, SumCallback, Transport


class Ranks(abc.ABC):
    """The processes of one job, as one of them sees them."""

    rank: int
    size: int
    # Whether a rank that fails makes the sums of all others fail, so that none is left waiting.
    ends_all_on_failure = False

    @abc.abstractmethod
    def sum(self, values: NDArray[np.int64]) -> None:
        """Replaces each value with its sum over all ranks."""

    @abc.abstractmethod
    def gather(self, values: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
        """`values` has counts[r] numbers of each rank r in turn. Fills in the other ranks'."""


class MpiRanks(Ranks):
    def __init__(self, comm: Any) -> None:
        from mpi4py import MPI

        self._comm, self._in_place = comm, MPI.IN_PLACE
        self.rank, self.size = comm.Get_rank(), comm.Get_size()

    def sum(self, values: NDArray[np.int64]) -> None:
        self._comm.Allreduce(self._in_place, values)

    def gather(self, values: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
        self._comm.Allgatherv(self._in_place, [values, counts.tolist()])


def _with_status(step: Callable[..., None]) -> Callable[..., int]:
    def guarded(_context: Any, *arguments: Any) -> int:
        try:
            step(*arguments)
        except BaseException as error:  # it cannot pass through the library
            log(f"the exchange between ranks failed: {error!r}", is_warning=True)
            return 1
        return 0

    return guarded


class CollectiveOf:
    """`view` is the ramet_collective for `Ranks` or for an mpi4py communicator."""

    def __init__(self, comm: Any) -> None:
        ranks = comm if isinstance(comm, Ranks) else MpiRanks(comm)

        def add_up(values: Any, count: int) -> None:
            ranks.sum(np.ctypeslib.as_array(values, (count,)))

        def gather(values: Any, counts: Any) -> None:
            counts = np.ctypeslib.as_array(counts, (ranks.size,))
            ranks.gather(np.ctypeslib.as_array(values, (int(counts.sum()),)), counts)

        self._transport = Transport(
            SumCallback(_with_status(add_up)),
            GatherCallback(_with_status(gather)),
            ends_all_on_failure=ranks.ends_all_on_failure,
        )
        self.view = Collective(rank=ranks.rank, ranks=ranks.size)
        call("collective_set_transport", self.view, self._transport)
