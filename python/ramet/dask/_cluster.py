"""Waits on a cluster that end when it has no workers."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any

from distributed import wait

from .._library import RametError

_POLL_SECONDS = 0.25
_SECONDS_FOR_A_WORKER = 30


def worker_states(client: Any) -> dict[str, str]:
    """By address: "running", or "paused" for lack of memory. Those that are closing are gone."""
    workers = client.scheduler_info(n_workers=-1)["workers"]
    return {
        address: workers[address]["status"]
        for address in sorted(workers)
        if workers[address]["status"] in ("running", "paused")
    }


def require_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
    except TimeoutError:
        raise RametError(
            f"the cluster has had no running worker for {_SECONDS_FOR_A_WORKER} s; "
            "they have died, or are paused for lack of memory"
        ) from None


def wait_briefly(futures: Sequence[Any]) -> None:
    with contextlib.suppress(TimeoutError, CancelledError):
        wait(futures, _POLL_SECONDS)
    if any(future.cancelled() for future in futures):
        raise RametError("the job was cancelled, or rows were lost that Dask cannot compute again")


def results_of(client: Any, futures: Sequence[Any]) -> list[Any]:
    while not all(future.status in ("finished", "error") for future in futures):
        require_a_worker(client)
        wait_briefly(futures)
    return list(client.gather(futures))
