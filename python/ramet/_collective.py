"""Sums over the ranks of an mpi4py communicator."""

from typing import Any

import numpy as np

from ._library import log
from ._structs import Collective, SumCallback


def collective_of(comm: Any) -> Collective:
    from mpi4py import MPI

    def add_up(_: Any, pointer: Any, count: int) -> int:
        try:
            comm.Allreduce(MPI.IN_PLACE, np.ctypeslib.as_array(pointer, (count,)))
        except BaseException as error:  # it cannot pass through the library
            log(f"Allreduce failed: {error!r}", is_warning=True)
            return 1
        return 0

    return Collective(SumCallback(add_up), None, comm.Get_rank(), comm.Get_size())
