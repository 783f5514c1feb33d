"""From Dask collections to a shard of consecutive rows for each worker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import dask
import dask.array
import numpy as np
from dask.array.core import concatenate_lookup
from dask.dataframe.methods import concat

from .._library import InputError
from .._parameters import Parameters
from ._cluster import results_of

# Arguments of Dataset that have a value for each row.
_ROW_ARGUMENTS = ("data", "label", "weight", "init_score", "base_margin", "position", "event")


@dataclass(eq=False)
class Rows:
    """The arguments of a Dataset. `prepare` converts those of a shard, on its worker."""

    arguments: dict[str, Any]
    prepare: Callable[[dict[str, Any]], dict[str, Any]] = field(default=dict)


class Shard(TypedDict):
    """A worker's part of a set. Dask replaces the futures in a dictionary with their results."""

    first_row: int
    arguments: dict[str, Any]


def partitions_of(collection: Any, optimizes: bool = False) -> list[Any]:
    """As delayed objects, each with whole rows.

    Unoptimised, features and labels share the tasks that they come from. Computed twice, a shuffle
    or a sample could put their rows in different orders.
    """
    if not dask.is_dask_collection(collection):
        rows = collection if hasattr(collection, "shape") else np.asarray(collection)
        return [dask.delayed(rows, traverse=False)]
    if not hasattr(collection, "to_delayed"):
        raise InputError(
            f"a Dask frame, series or array is needed, not {type(collection).__name__}"
        )
    if isinstance(collection, dask.array.Array) and collection.ndim > 1:
        collection = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
    delayed = collection.to_delayed(optimize_graph=optimizes)
    return list(delayed.ravel() if isinstance(delayed, np.ndarray) else delayed)


def _has_rows(value: Any) -> bool:
    """Or else it is absent, or names columns."""
    is_listed = isinstance(value, list | tuple) and len(value) > 0
    return value is not None and not isinstance(value[0] if is_listed else value, str)


def _row_count(partition: Any) -> int:
    return int(partition.shape[0])


def _take(partition: Any, first: int, end: int) -> Any:
    return getattr(partition, "iloc", partition)[first:end]


def _join(*pieces: Any) -> Any:
    if len(pieces) == 1:
        return pieces[0]
    if hasattr(pieces[0], "iloc"):
        return concat(list(pieces), ignore_index=True)
    return concatenate_lookup.dispatch(type(pieces[0]))(pieces, axis=0)


def _runs(partition: Any, column: str) -> tuple[Any, Any]:
    """The id of each run of equal ids, and its first row."""
    ids = np.asarray(partition[column], object)
    starts = np.flatnonzero(np.r_[True, ids[1:] != ids[:-1]][: len(ids)])
    return ids[starts], starts


class _Partitions:
    """A collection in the cluster's memory."""

    def __init__(self, client: Any, futures: Sequence[Any], counts: Sequence[int]) -> None:
        self._client, self._futures = client, futures
        self._starts = np.cumsum([0, *counts])
        self.rows = int(self._starts[-1])

    def query_starts(self, column: str) -> Any:
        found = results_of(self._client, self._client.map(_runs, self._futures, column=column))
        ids = np.concatenate([ids for ids, _ in found])
        starts = np.concatenate([own + self._starts[i] for i, (_, own) in enumerate(found)])
        return starts[np.r_[True, ids[1:] != ids[:-1]][: len(ids)]]

    def shard(self, first: int, end: int, worker: str) -> Any:
        pieces = []
        for future, start, stop in zip(self._futures, self._starts, self._starts[1:], strict=False):
            low, high = int(max(first, start) - start), int(min(end, stop) - start)
            if low < high:
                is_whole = high - low == stop - start
                pieces.append(future if is_whole else self._client.submit(_take, future, low, high))
        if not pieces:  # no rows, but of the right types
            fullest = self._futures[int(np.argmax(np.diff(self._starts)))]
            pieces.append(self._client.submit(_take, fullest, 0, 0))
        return self._client.submit(_join, *pieces, workers=[worker], pure=False)


def _compute(client: Any, sets: Sequence[Rows]) -> list[dict[str, _Partitions]]:
    """In one graph, so that what the collections have in common is computed once."""
    delayed = {
        (index, name): partitions_of(value)
        for index, rows in enumerate(sets)
        for name, value in rows.arguments.items()
        if name in _ROW_ARGUMENTS and _has_rows(value)
    }
    futures = client.compute(
        [part for parts in delayed.values() for part in parts], optimize_graph=False
    )
    counts = results_of(client, client.map(_row_count, futures))
    computed: list[dict[str, _Partitions]] = [{} for _ in sets]
    first = 0
    for (index, name), parts in delayed.items():
        own = slice(first, first + len(parts))
        computed[index][name], first = _Partitions(client, futures[own], counts[own]), own.stop
    return computed


def _query_starts(
    client: Any, sizes: Any, features: _Partitions, parameters: Parameters
) -> Any | None:
    if sizes is not None:
        sizes = np.concatenate(results_of(client, client.compute(partitions_of(sizes))))
        if sizes.sum() != features.rows or (sizes < 0).any():
            raise InputError(f"the sizes in group add up to {sizes.sum()}, not {features.rows}")
        return (np.cumsum(sizes) - sizes).astype(np.int64)
    choice = str(parameters.get("group_column", ""))
    if choice and not choice.startswith("name:"):
        raise InputError(f"group_column={choice}: on Dask, give it as name:COLUMN")
    return features.query_starts(choice.removeprefix("name:")) if choice else None


def deal_out(
    client: Any, sets: Sequence[Rows], workers: Sequence[str], parameters: Parameters
) -> list[list[Shard]]:
    """For each worker, its shard of each set.

    The cuts go by rows and queries, so the collections need not be partitioned alike.
    """
    shards: list[list[Shard]] = [[] for _ in workers]
    for rows, computed in zip(sets, _compute(client, sets), strict=True):
        total = computed["data"].rows
        for name, partitions in computed.items():
            if partitions.rows != total:
                raise InputError(
                    f"{name} has {partitions.rows} rows, but the features have {total}"
                )
        cuts = np.arange(len(workers) + 1) * total // len(workers)
        sizes = rows.arguments.get("group")
        if (starts := _query_starts(client, sizes, computed["data"], parameters)) is not None:
            bounds = np.append(starts, total)
            queries = np.searchsorted(bounds, cuts)
            cuts = bounds[queries]
        for rank, worker in enumerate(workers):
            first, end = cuts[rank : rank + 2]
            own = {name: each.shard(first, end, worker) for name, each in computed.items()}
            if sizes is not None:
                own["group"] = np.diff(bounds[queries[rank] : queries[rank + 1] + 1])
            shards[rank].append({"first_row": int(first), "arguments": rows.arguments | own})
    return shards
