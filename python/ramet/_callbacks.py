"""Functions that training calls after each round, or with `before_iteration` set, before it."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Union

from ._arrays import is_from
from ._library import InputError, log
from ._parameters import Parameters, merged

# Evaluations, which in cross-validation have the spread as a fifth item.
Results = list[tuple[Any, ...]]


class EvalResult(tuple[Any, ...]):
    """An evaluation whose items also have the names that LightGBM's callbacks use."""

    dataset_name = property(lambda self: self[0])
    metric_name = property(lambda self: self[1])
    metric_value = property(lambda self: self[2])
    maximize = property(lambda self: self[3])
    metric_std_dev = property(lambda self: self[4] if self.is_cv_result() else None)

    def is_cv_result(self) -> bool:
        return len(self) > 4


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

    def describe(self) -> str:
        parts = (
            f"{name} {metric} {value:g}" + "".join(f" +- {spread:g}" for spread in spreads)
            for name, metric, value, _, *spreads in self.evaluation_result_list
        )
        return f"round {self.iteration + 1}: {', '.join(parts)}"


Callback = Union[Callable[[CallbackEnv], None], "early_stopping"]


class EarlyStopException(Exception):
    """A callback raises it to end training. `best_iteration` counts from 0."""

    def __init__(self, best_iteration: int, best_score: Results) -> None:
        super().__init__(best_iteration, best_score)
        self.best_iteration = best_iteration
        self.best_score = best_score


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
            log(env.describe())


def add_to_curves(all_curves: dict[str, dict[str, list[float]]], results: Results) -> None:
    for name, metric, value, _, *spread in results:
        curves = all_curves.setdefault(name, {})
        curves.setdefault(f"{metric}-mean" if spread else metric, []).append(value)
        if spread:
            curves.setdefault(f"{metric}-stdv", []).append(spread[0])


@dataclass
class record_evaluation:
    """Fills `eval_result[set][metric]` with each round's value."""

    eval_result: dict[str, dict[str, list[float]]]

    def __call__(self, env: CallbackEnv) -> None:
        if env.is_first:
            self.eval_result.clear()
        add_to_curves(self.eval_result, env.evaluation_result_list)


def recorded_curves(callbacks: Sequence[Callback]) -> list[dict[str, dict[str, list[float]]]]:
    """What each `record_evaluation` among them fills, be it ours or LightGBM's."""
    return [item.eval_result for item in callbacks if hasattr(item, "eval_result")]


class reset_parameter:
    """Each value is a list with an item for each round, or a function of the round from 0."""

    before_iteration = True

    def __init__(self, **schedules: Sequence[Any] | Callable[[int], Any]) -> None:
        self._schedules = schedules

    def __call__(self, env: CallbackEnv) -> None:
        done, rounds = env.iteration - env.begin_iteration, env.end_iteration - env.begin_iteration
        values = {}
        for key, schedule in self._schedules.items():
            if not callable(schedule) and len(schedule) != rounds:
                raise InputError(f"{key} has {len(schedule)} values for {rounds} rounds")
            values[key] = schedule(done) if callable(schedule) else schedule[done]
        if any(env.params.get(key) != value for key, value in merged(values).items()):
            env.model.reset_parameter(values)


@dataclass
class early_stopping:
    """Stops when a validation metric has not improved by over `min_delta` for that many rounds.

    It stands for the parameters that do so, and the library's loop goes by those.
    """

    stopping_rounds: int
    first_metric_only: bool = False
    verbose: bool = True
    min_delta: float = 0.0

    def check(self, has_validation: bool) -> None:
        if not has_validation or self.stopping_rounds < 1:
            raise InputError("early stopping needs a validation set, a metric and at least 1 round")


def _own_form(callback: Any) -> Any:
    """Two of LightGBM's callbacks work only on its own boosters, so ours stand in for them."""
    if is_from(callback, "lightgbm.callback", "_ResetParameterCallback"):
        return reset_parameter(**callback.kwargs)
    if not is_from(callback, "lightgbm.callback", "_EarlyStoppingCallback"):
        return callback
    deltas = set(
        callback.min_delta if isinstance(callback.min_delta, list) else [callback.min_delta]
    )
    if len(deltas) > 1:
        raise InputError("early stopping takes one min_delta for all metrics")
    options = callback.first_metric_only, callback.verbose, max(deltas, default=0.0)
    return early_stopping(callback.stopping_rounds, *options) if callback.enabled else None


def in_order(callbacks: Sequence[Callback] | None) -> list[Callback]:
    """Those that have an `order` go by it, after the others."""
    own = (item for item in map(_own_form, callbacks or ()) if item is not None)
    return sorted(own, key=lambda item: getattr(item, "order", 0))


def stopping_parameters(callbacks: Sequence[Callback] | None) -> Parameters:
    found = [item for item in in_order(callbacks) if isinstance(item, early_stopping)]
    if len(found) > 1:
        raise InputError("there can be only one early_stopping callback")
    if not found:
        return {}
    # What the callback leaves at its default, the parameters may set.
    return {
        "early_stopping_round": found[0].stopping_rounds,
        "first_metric_only": found[0].first_metric_only or None,
        "early_stopping_min_delta": found[0].min_delta or None,
    }


class progress_bar:
    """Draws the rounds done and the time left on standard error."""

    _WIDTH = 30
    _start: tuple[float, int] | None = None  # the time and the rounds at the first call

    def __call__(self, env: CallbackEnv) -> None:
        now = time.monotonic()
        done = env.iteration + 1 - env.begin_iteration
        if self._start is None:
            self._start, self._drawn = (now, done), -1.0
        rounds = env.end_iteration - env.begin_iteration
        if now - self._drawn < 0.1 and done < rounds:
            return
        self._drawn = now
        left = (now - self._start[0]) / max(done - self._start[1], 1) * (rounds - done)
        bar = "#" * (self._WIDTH * done // rounds)
        sys.stderr.write(f"\r[{bar:{self._WIDTH}}] {done}/{rounds}, {left:.0f} s left  ")
        sys.stderr.flush()

    def close(self) -> None:
        if self._start is not None:
            sys.stderr.write("\n")
        self._start = None
