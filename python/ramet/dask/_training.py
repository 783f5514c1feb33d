"""A training job on a cluster, which outlives the loss of workers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dask

from .._booster import Booster, FilePath, Metrics, earlier_booster
from .._callbacks import Callback, in_order, recorded_curves
from .._files import write_bytes
from .._library import InputError, RametError, show_message
from .._parameters import Parameters, default_of, merged
from ._attempt import Attempt
from ._cluster import require_a_worker, worker_states
from ._peers import Interrupted
from ._rank import REPORTS, News, Outcome, Plan
from ._shards import Rows

_ROUNDS_BETWEEN_CHECKPOINTS = 10
_MOST_LOSSES_WITHOUT_PROGRESS = 3


class _Job:
    def __init__(self, client: Any, plan: Plan, checkpoint_path: str | None) -> None:
        self._client, self._plan, self._checkpoint_path = client, plan, checkpoint_path
        self._shown_alerts: set[str] = set()

    def run(self, sets: Sequence[Rows]) -> Outcome:
        losses = 0
        while True:
            size_before = len(self._plan.checkpoint)
            require_a_worker(self._client)
            workers = list(worker_states(self._client))
            try:
                return Attempt(self._client, workers, self._take).run(self._plan, sets)
            except Interrupted as loss:
                losses = 1 if len(self._plan.checkpoint) > size_before else losses + 1
                if losses == _MOST_LOSSES_WITHOUT_PROGRESS:
                    raise RametError(f"giving up after {losses} tries in a row: {loss}") from None
                start = "its last checkpoint" if self._plan.checkpoint else "the start"
                show_message("warning", f"{loss}; the job goes on from {start}")

    def _take(self, news: News) -> None:
        if news.checkpoint:
            self._plan.checkpoint = news.checkpoint
            if self._checkpoint_path:
                write_bytes(self._checkpoint_path, news.checkpoint)
        for kind, message in news.messages:
            # Each rank and each attempt may have the same thing to say.
            if message not in self._shown_alerts:
                show_message(kind, message)
            if kind == "alert":
                self._shown_alerts.add(message)


def train_rows(
    client: Any,
    params: Parameters,
    rows: Rows,
    *,
    valid_sets: Sequence[Rows],
    init_model: Booster | FilePath | None,
    callbacks: Sequence[Callback] | None,
    **options: Any,
) -> Booster:
    """The options are those of `ramet.train`."""
    sets = list(dict.fromkeys([rows, *valid_sets]))
    if not all(dask.is_dask_collection(each.arguments["data"]) for each in sets):
        raise InputError("the features must be a Dask frame or array")
    given = merged(params)
    keeps_checkpoint = int(given.get("snapshot_freq", 0)) > 0
    plan = Plan(
        given if keeps_checkpoint else given | {"snapshot_freq": _ROUNDS_BETWEEN_CHECKPOINTS},
        [each.prepare for each in sets],
        [sets.index(each) for each in valid_sets],
        options | {"init_model": earlier_booster(init_model), "callbacks": callbacks},
        Path(given["resume"]).read_bytes() if given.get("resume") else b"",
    )
    path = f"{given.get('output_model', default_of('output_model'))}.checkpoint"
    outcome = _Job(client, plan, path if keeps_checkpoint else None).run(sets)

    for curves, filled in zip(recorded_curves(in_order(callbacks)), outcome.curves, strict=True):
        curves.clear()
        curves.update(filled)
    for name, content in outcome.reports.items():
        write_bytes(given[name], content)
    # The workers' own files and threads mean nothing here.
    for name in (*REPORTS, "output_model", "resume", "snapshot_freq", "num_threads"):
        outcome.booster.params.pop(name, None)
        outcome.booster.params |= {name: given[name]} if name in given else {}
    return outcome.booster


def train(
    client: Any,
    params: Parameters,
    X: Any,
    y: Any,
    num_boost_round: int | None = None,
    valid_sets: Sequence[tuple[Any, ...]] | None = None,
    valid_names: Sequence[str] | None = None,
    feval: Metrics = None,
    init_model: Booster | FilePath | None = None,
    callbacks: Sequence[Callback] | None = None,
    **fields: Any,
) -> Booster:
    """Gives the model that `ramet.train` gives on the partitions joined in order.

    `y` may name a column of `X`. Further keywords, such as `weight`, `group` and
    `categorical_feature`, are those of `Dataset`. A validation set is `(X, y)`, or `(X, y, fields)`
    with a dictionary of such keywords.
    """
    rows = Rows({"data": X, "label": y} | fields)

    def validation_rows(features: Any, labels: Any, own: dict[str, Any] | None = None) -> Rows:
        is_same = features is X and labels is y and not own
        return rows if is_same else Rows({"data": features, "label": labels} | (own or {}))

    if not all(isinstance(each, tuple | list) and len(each) in (2, 3) for each in valid_sets or ()):
        raise InputError("valid_sets is a list of (X, y) or (X, y, fields)")
    return train_rows(
        client,
        params,
        rows,
        num_boost_round=num_boost_round,
        valid_sets=[validation_rows(*each) for each in valid_sets or ()],
        valid_names=valid_names,
        feval=feval,
        init_model=init_model,
        callbacks=callbacks,
    )
