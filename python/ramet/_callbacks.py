"""Functions that training calls after each round, or with `before_iteration` set, before it."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ._library import InputError, log

# Evaluations, which in cross-validation have the spread as a fifth item.
Results = list[tuple[Any, ...]]


@dataclass(frozen=True)
class CallbackEnv:
    model: Any
    params: dict[str, Any]
    iteration: int
    begin_iteration: int
    end_iteration: int
    evaluation_result_list: Results
    # Of the sets that are the training data itself.
    training_names: Sequence[str] = ()

    @property
    def is_first(self) -> bool:
        return self.iteration == self.begin_iteration


Callback = Callable[[CallbackEnv], None]


class EarlyStopException(Exception):
    """A callback raises it to end training. `best_iteration` counts from 0."""

    def __init__(self, best_iteration: int, best_score: Results) -> None:
        super().__init__(best_iteration, best_score)
        self.best_iteration = best_iteration
        self.best_score = best_score


def _describe(iteration: int, results: Results) -> str:
    parts = (
        f"{name} {metric} {value:g}" + "".join(f" +- {spread:g}" for spread in spreads)
        for name, metric, value, _, *spreads in results
    )
    return f"round {iteration + 1}: {', '.join(parts)}"


@dataclass
class log_evaluation:
    """Logs the metrics every `period` rounds."""

    period: int = 1

    def __call__(self, env: CallbackEnv) -> None:
        if (
            self.period > 0
            and env.evaluation_result_list
            and (env.iteration + 1) % self.period == 0
        ):
            log(_describe(env.iteration, env.evaluation_result_list))


@dataclass
class record_evaluation:
    """Fills `eval_result[set][metric]` with each round's value."""

    eval_result: dict[str, dict[str, list[float]]]

    def __call__(self, env: CallbackEnv) -> None:
        if env.is_first:
            self.eval_result.clear()
        for name, metric, value, _, *spread in env.evaluation_result_list:
            curves = self.eval_result.setdefault(name, {})
            curves.setdefault(f"{metric}-mean" if spread else metric, []).append(value)
            if spread:
                curves.setdefault(f"{metric}-stdv", []).append(spread[0])


class reset_parameter:
    """Each value is a list with an item for each round, or a function of the round from 0."""

    before_iteration = True

    def __init__(self, **schedules: Sequence[Any] | Callable[[int], Any]) -> None:
        self._schedules = schedules
        self._current: dict[str, Any] = {}

    def __call__(self, env: CallbackEnv) -> None:
        done, rounds = env.iteration - env.begin_iteration, env.end_iteration - env.begin_iteration
        values = {}
        for key, schedule in self._schedules.items():
            if not callable(schedule) and len(schedule) != rounds:
                raise InputError(f"{key} has {len(schedule)} values for {rounds} rounds")
            values[key] = schedule(done) if callable(schedule) else schedule[done]
        if env.is_first or values != self._current:
            env.model.reset_parameter(values)
        self._current = values


@dataclass
class early_stopping:
    """Stops when a validation metric has not improved by over `min_delta` for that many rounds."""

    stopping_rounds: int
    first_metric_only: bool = False
    verbose: bool = True
    min_delta: float = 0.0
    _best: dict[int, tuple[float, int, Results]] = field(default_factory=dict, init=False)

    def __call__(self, env: CallbackEnv) -> None:
        results = env.evaluation_result_list
        watched = [
            (index, value if is_higher else -value)
            for index, (name, metric, value, is_higher, *_) in enumerate(results)
            if name not in env.training_names
            and (metric == results[0][1] or not self.first_metric_only)
        ]
        if not watched or self.stopping_rounds < 1:
            raise InputError("early stopping needs a validation set, a metric and at least 1 round")
        for index, merit in watched:
            is_unset = env.is_first or math.isnan(self._best[index][0])
            if is_unset or merit - self._best[index][0] > self.min_delta:
                self._best[index] = merit, env.iteration, results
        for index, _ in watched:
            if env.iteration - self._best[index][1] >= self.stopping_rounds:
                self._stop(index)
        if env.iteration + 1 == env.end_iteration:
            self._stop(watched[0][0])

    def _stop(self, index: int) -> None:
        _, iteration, results = self._best[index]
        if self.verbose:
            log(f"keeping {_describe(iteration, results)}")
        raise EarlyStopException(iteration, results)


class progress_bar:
    """Draws the rounds done and the time left on standard error."""

    _WIDTH = 30

    def __call__(self, env: CallbackEnv) -> None:
        now = time.monotonic()
        if env.is_first:
            self._start, self._drawn = now, -1.0
        done = env.iteration + 1 - env.begin_iteration
        rounds = env.end_iteration - env.begin_iteration
        if now - self._drawn < 0.1 and done < rounds:
            return
        self._drawn = now
        left = (now - self._start) / max(done - 1, 1) * (rounds - done)
        bar = "#" * (self._WIDTH * done // rounds)
        sys.stderr.write(f"\r[{bar:{self._WIDTH}}] {done}/{rounds}, {left:.0f} s left  ")
        sys.stderr.flush()

    def close(self) -> None:
        sys.stderr.write("\n")


def run_rounds(
    start: CallbackEnv,
    callbacks: Iterable[Callback],
    step: Callable[[], object],
    evaluate: Callable[[], Results],
) -> tuple[int, Results]:
    """Returns the rounds that early stopping keeps, or 0, and the metrics of the last one kept."""
    # Early stopping comes last, so that the others see the round that ends it.
    ordered = sorted(callbacks, key=lambda callback: isinstance(callback, early_stopping))
    before = [c for c in ordered if getattr(c, "before_iteration", False)]
    after = [c for c in ordered if not getattr(c, "before_iteration", False)]
    results: Results = []
    try:
        for iteration in range(start.begin_iteration, start.end_iteration):
            for callback in before:
                callback(replace(start, iteration=iteration))
            step()
            results = evaluate()
            for callback in after:
                callback(replace(start, iteration=iteration, evaluation_result_list=results))
    except EarlyStopException as stop:
        return stop.best_iteration + 1, stop.best_score
    finally:
        for callback in after:
            if isinstance(callback, progress_bar):
                callback.close()
    return 0, results
