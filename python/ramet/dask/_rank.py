"""What a worker does for a training job."""

import functools
import pickle
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from distributed import get_worker, secede

from .._booster import Booster, listed_metrics
from .._callbacks import in_order, log_evaluation, progress_bar, recorded_curves
from .._dataset import Dataset
from .._library import InputError, RametError, messages_to
from .._parameters import Parameters, merged
from .._structs import FIELDS
from .._training import train
from ._peers import Interrupted, Peers
from ._shards import Shard

_RANKS = "ramet_ranks"
# Parameters that name a file which rank 0 writes, and the client gets.
REPORTS = ("metrics_file", "importance_file")


@dataclass
class Plan:
    """What all ranks are given alike."""

    parameters: Parameters
    # Of the training set, and then of each validation set that is another.
    preparations: list[Callable[[dict[str, Any]], dict[str, Any]]]
    valid_indices: list[int]
    # Further arguments of `train`.
    options: dict[str, Any]
    checkpoint: bytes = b""


@dataclass
class Outcome:
    booster: Booster
    curves: list[Any]
    reports: dict[str, bytes]


@dataclass
class News:
    messages: list[tuple[str, str]]
    outcome: Outcome | None  # from rank 0, when it has finished
    checkpoint: bytes | None = None  # if it has changed


class _AllRows:
    """Stands in for a validation set in a custom metric, with the fields of all ranks."""

    def __init__(self, own: Dataset, peers: Peers) -> None:
        self._fields = {name: _gather_arrays(own.get_field(name), peers) for name in FIELDS}
        for name in FIELDS:
            setattr(self, f"get_{name}", functools.partial(self.get_field, name))

    def get_field(self, field_name: str) -> Any:
        return self._fields[field_name]

    def num_data(self) -> int:
        return len(self._fields["label"])


def _gather_arrays(own: Any, peers: Peers) -> Any:
    parts = [part for part in peers.gather_objects(own) if part is not None and len(part)]
    return np.concatenate(parts) if parts else None


def _describe_starts(shards: Sequence[Shard]) -> str:
    training, *others = (shard["first_row"] for shard in shards)
    starts = [f"row {training} of the training set"]
    starts += [f"row {first} of validation set {index}" for index, first in enumerate(others)]
    return f"this worker counts from {', and '.join(starts)}"


class Rank:
    """The client opens it, asks for its news and closes it, all on the worker's event loop."""

    def __init__(self, peers: Peers, threads: int) -> None:
        self.peers, self.has_started = peers, False
        self._threads = threads
        self._messages: list[tuple[str, str]] = []
        self._checkpoint: Path | None = None
        self._sent_version: Any = None
        self._outcome: Outcome | None = None

    def news(self) -> News:
        news = News([self._messages.pop(0) for _ in range(len(self._messages))], self._outcome)
        if self._checkpoint is not None:
            try:
                status = self._checkpoint.stat()
                if (version := (status.st_mtime_ns, status.st_size)) != self._sent_version:
                    news.checkpoint, self._sent_version = self._checkpoint.read_bytes(), version
            except FileNotFoundError:  # not yet written, or the run is over
                pass
        return news

    def run(self, plan: Plan, shards: Sequence[Shard]) -> None:
        self.has_started = True
        try:
            with tempfile.TemporaryDirectory() as folder, messages_to(self._keep_message):
                outcome = self._train(plan, shards, Path(folder))
        except BaseException as error:
            if self.peers.failure is not None and type(error) is RametError:
                raise Interrupted(self.peers.failure) from error
            self.peers.break_off("it has failed")
            if isinstance(error, InputError) and "row " in str(error) and self.peers.rank > 0:
                raise InputError(f"{error}; {_describe_starts(shards)}") from None
            raise
        self._outcome = outcome if self.peers.rank == 0 else None

    def _keep_message(self, kind: str, message: str) -> None:
        if self.peers.failure is None and (self.peers.rank == 0 or kind == "alert"):
            self._messages.append((kind, message))

    def _train(self, plan: Plan, shards: Sequence[Shard], folder: Path) -> Outcome:
        reports = {name: folder / name for name in REPORTS if plan.parameters.get(name)}
        files = reports | {"output_model": folder / "model"}
        if plan.checkpoint:
            files["resume"] = folder / "resume"
            files["resume"].write_bytes(plan.checkpoint)
        self._checkpoint = folder / "model.checkpoint"
        sets = [
            Dataset(**prepare(shard["arguments"]))
            for prepare, shard in zip(plan.preparations, shards, strict=True)
        ]
        callbacks = [
            item
            for item in in_order(plan.options["callbacks"])
            if self.peers.rank == 0 or not isinstance(item, log_evaluation | progress_bar)
        ]
        options: dict[str, Any] = plan.options | {
            "valid_sets": [sets[index] for index in plan.valid_indices],
            "callbacks": callbacks,
            "feval": self._over_all_rows(listed_metrics(plan.options["feval"])),
        }
        parameters = merged({"num_threads": self._threads}, plan.parameters, files)
        booster = train(parameters, sets[0], comm=self.peers, **options)
        written = {name: path.read_bytes() for name, path in reports.items() if path.exists()}
        return Outcome(booster, recorded_curves(callbacks), written)

    def _over_all_rows(self, metrics: Sequence[Callable[..., Any]]) -> list[Callable[..., Any]]:
        """A metric such as the AUC is no mean of the shards' values."""
        all_rows = functools.cache(lambda own: _AllRows(own, self.peers))

        def judge(metric: Callable[..., Any], scores: Any, own: Dataset) -> Any:
            return metric(_gather_arrays(scores, self.peers), all_rows(own))

        return [functools.partial(judge, metric) for metric in metrics]


def open_rank(job: str, addresses: Sequence[str], dask_worker: Any) -> None:
    peers = Peers.open(dask_worker, job, addresses)
    dask_worker.extensions.setdefault(_RANKS, {})[job] = Rank(peers, dask_worker.state.nthreads)


def _rank_of(job: str, worker: Any) -> Rank:
    rank: Rank | None = worker.extensions.get(_RANKS, {}).get(job)
    if rank is None:
        raise Interrupted(f"the worker {worker.address} has been restarted")
    return rank


def run_rank(job: str, plan: bytes, shards: Sequence[Shard]) -> None:
    # While it waits for the other ranks, this worker may have to compute their rows.
    secede()
    _rank_of(job, get_worker()).run(pickle.loads(plan), shards)


def has_started(job: str, dask_worker: Any) -> bool:
    return _rank_of(job, dask_worker).has_started


def news_of(job: str, dask_worker: Any) -> News:
    return _rank_of(job, dask_worker).news()


def close_rank(job: str, dask_worker: Any) -> None:
    if rank := dask_worker.extensions.get(_RANKS, {}).pop(job, None):
        rank.peers.close()
