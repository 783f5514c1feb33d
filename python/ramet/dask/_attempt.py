"""The client's watch over one run of a job on one set of workers."""

import time
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import cloudpickle
from distributed import KilledWorker

from .._library import RametError
from ._cluster import wait_briefly, worker_states
from ._peers import Interrupted
from ._rank import News, Outcome, Plan, close_rank, has_started, news_of, open_rank, run_rank
from ._shards import Rows, deal_out

# Workers log each request for news, so those of a long job come less often.
_LONGEST_NEWS_SECONDS = 10
# Checkpoints travel whole, so large ones are fetched less often.
_CHECKPOINT_BYTES_A_SECOND = 5 << 20
# After the first rank has failed, for the cause to show.
_GRACE_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 120


def _vagueness(error: BaseException) -> int:
    """When one rank fails, the others may know only that it has. The cause gets 0."""
    return 2 if isinstance(error, Interrupted) else 1 if type(error) is RametError else 0


class Attempt:
    def __init__(self, client: Any, workers: Sequence[str], take_news: Callable[[News], None]):
        self._client, self._workers, self._take_news = client, list(workers), take_news
        self._job = uuid.uuid4().hex
        self._start = self._next_news = time.monotonic()
        self._outcome: Outcome | None = None
        self._last_running = dict.fromkeys(workers, time.monotonic())

    def run(self, plan: Plan, sets: Sequence[Rows]) -> Outcome:
        """Raises Interrupted if a worker is lost."""
        futures = []
        try:
            shards = deal_out(self._client, sets, self._workers, plan.parameters)
            self._open()
            pickled = cloudpickle.dumps(plan)
            for worker, own in zip(self._workers, shards, strict=True):
                arguments = run_rank, self._job, pickled, own
                futures.append(self._client.submit(*arguments, workers=[worker], pure=False))
            self._watch(futures)
            self._fetch_news(self._workers)
            if self._outcome is None:
                raise Interrupted(f"the worker {self._workers[0]} has died")
            return self._outcome
        finally:
            self._ask(close_rank, self._workers)
            self._client.cancel(futures)

    def _open(self) -> None:
        try:
            self._client.run(open_rank, self._job, self._workers, workers=self._workers)
        except OSError as error:
            raise Interrupted(f"a worker cannot be reached: {error}") from error

    def _ask(self, function: Callable[..., Any], workers: Sequence[str], *more: Any) -> list[Any]:
        """The answers of those workers that are there."""
        present = [worker for worker in worker_states(self._client) if worker in workers]
        if not present:
            return []
        answers = self._client.run(function, self._job, *more, workers=present, on_error="ignore")
        return list(answers.values())

    def _fetch_news(self, workers: Sequence[str]) -> None:
        for news in self._ask(news_of, workers):
            self._take_news(news)
            self._outcome = news.outcome or self._outcome
            now = time.monotonic()
            self._next_news = now + max(
                min((now - self._start) / 20, _LONGEST_NEWS_SECONDS),
                len(news.checkpoint or b"") / _CHECKPOINT_BYTES_A_SECOND,
            )

    def _require_workers(self) -> None:
        states, now = worker_states(self._client), time.monotonic()
        for worker in self._workers:
            if worker not in states:
                raise Interrupted(f"the worker {worker} has died")
            # A paused worker goes on with the tasks that it has, but starts none.
            if states[worker] == "running" or all(self._ask(has_started, [worker])):
                self._last_running[worker] = now
            elif now - self._last_running[worker] > _LONGEST_PAUSE_SECONDS:
                raise RametError(f"the worker {worker} has too little memory for its rows")

    def _watch(self, futures: Sequence[Any]) -> None:
        """Until all ranks have finished."""
        failed_at = None
        while any(future.status != "finished" for future in futures):
            wait_briefly(futures)
            if time.monotonic() >= self._next_news:
                self._fetch_news(self._workers[:1])
            self._require_workers()
            errors = [future.exception() for future in futures if future.status == "error"]
            if not errors:
                continue
            if any(isinstance(error, KilledWorker) for error in errors):
                raise Interrupted("a worker has died")
            error = min(errors, key=_vagueness)
            failed_at = failed_at or time.monotonic()
            is_late = time.monotonic() > failed_at + _GRACE_SECONDS
            if _vagueness(error) == 0 or len(errors) == len(futures) or is_late:
                raise error
