"""Lets Python's callbacks, objectives and metrics take part in the library's training loop."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ._arrays import is_from
from ._booster import Booster, Metrics, listed_metrics
from ._callbacks import (
    Callback,
    CallbackEnv,
    EarlyStopException,
    EvalResult,
    Results,
    add_to_curves,
    early_stopping,
    in_order,
    progress_bar,
    recorded_curves,
)
from ._library import RametError, log, pointers_to
from ._structs import (
    AfterRoundCallback,
    BeforeRoundCallback,
    EvaluateCallback,
    Observer,
    ProgressCallback,
)


class Job:
    """Boosters that advance in step, and their callbacks, which get `model`."""

    def __init__(
        self, model: Any, boosters: Sequence[Booster], callbacks: Sequence[Callback] | None
    ) -> None:
        self.model, self.boosters = model, boosters
        self.trainer = boosters[0]._training()
        callbacks = in_order(callbacks)
        called = [item for item in callbacks if not isinstance(item, early_stopping)]
        self.before = [item for item in called if getattr(item, "before_iteration", False)]
        self.after = [item for item in called if not getattr(item, "before_iteration", False)]
        self._stopping = next(
            (item for item in callbacks if isinstance(item, early_stopping)), None
        )
        self._own_names = [
            name for name, data in self.trainer.sets if data is self.trainer.sets[0][1]
        ]
        self._chosen_score: Results | None = None
        if self._stopping is not None:
            self._stopping.check(has_validation=len(self._own_names) < len(self.trainer.sets))

    def before_round(self, rounds: int, is_replayed: bool) -> None:
        for callback in self.before:
            callback(self._env(rounds, []))
        for booster in () if is_replayed else self.boosters:
            booster._changing().give_gradients()

    def after_round(self, reached: Any) -> None:
        results: Results = [
            self.trainer.evaluation(reached.metrics[i])
            + ((reached.spreads[i],) if reached.spreads else ())
            for i in range(reached.metric_count)
        ]
        try:
            for callback in self.after:
                callback(self._env(reached.rounds - 1, list(map(EvalResult, results))))
        except Exception as error:
            is_theirs = is_from(error, "lightgbm.callback", "EarlyStopException")
            if not is_theirs and not isinstance(error, EarlyStopException):
                raise
            stop: Any = error
            reached.keep = max(0, stop.best_iteration + 1 - self.trainer.first_round)
            self._chosen_score = stop.best_score

    def result(self, with_curves: bool = False) -> Any:
        """The trainer's, with `best_iteration`: 0 unless early stopping or a callback chose one."""
        result = self.trainer.result(with_curves)
        result["best_iteration"] = (
            self.trainer.iterations(result["rounds"]) if result["is_best"] else 0
        )
        is_verbose = int(self.trainer.parameters.get("verbosity", 1)) > 0
        if self._chosen_score is not None:
            result["metrics"] = self._chosen_score
        elif result["is_best"] and (self._stopping.verbose if self._stopping else is_verbose):
            log(f"keeping {self._env(result['rounds'] - 1, result['metrics']).describe()}")
        return result

    def record_all_rounds(self) -> None:
        """Callbacks have not seen those that a resumed run took from its checkpoint."""
        for curves in recorded_curves(self.after):
            curves.clear()
            for point in self.trainer.result(with_curves=True)["curves"]:
                add_to_curves(curves, point["metrics"])

    def _env(self, rounds: int, results: Results) -> CallbackEnv:
        for booster in self.boosters:
            booster._changing()  # its model has grown
        if "num_iterations" not in self.boosters[0].params:
            self.boosters[0].params = self.trainer.adopt_preset(self.trainer.model())
        first, parameters = self.trainer.first_round, self.boosters[0].params
        end = first + int(parameters["num_iterations"])
        return CallbackEnv(
            self.model, parameters, first + rounds, first, end, results, self._own_names
        )


class Guard:
    """An exception cannot pass through the library. This cancels the call, and raises it after."""

    def __init__(self) -> None:
        self._errors: list[BaseException] = []
        self.progress = ProgressCallback(lambda _, done: len(self._errors))

    def wrap(self, function: Callable[..., None]) -> Callable[..., int]:
        def guarded(_context: Any, *arguments: Any) -> int:
            try:
                function(*arguments)
            except BaseException as error:
                self._errors.append(error)
                return 1
            return 0

        return guarded

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Ctrl-C ends the call at the end of a round."""
        is_main = threading.current_thread() is threading.main_thread()
        if is_main:
            handler = signal.signal(
                signal.SIGINT, lambda *_: self._errors.append(KeyboardInterrupt())
            )
        try:
            yield
        except RametError:
            if not self._errors:
                raise
        finally:
            if is_main:
                signal.signal(signal.SIGINT, handler)
        if self._errors:
            raise self._errors[0]


@contextlib.contextmanager
def observing(jobs: Sequence[Job], feval: Metrics) -> Iterator[tuple[Any, int, Observer]]:
    """Gives what a call that runs the jobs starts with: trainers, their number, an observer."""
    trainers = [booster._changing() for job in jobs for booster in job.boosters]
    custom = listed_metrics(feval)
    guard = Guard()
    observer = Observer(progress=guard.progress)
    if any(job.before or job.trainer.objective for job in jobs):
        observer.before_round = BeforeRoundCallback(
            guard.wrap(lambda job, rounds, is_replayed: jobs[job].before_round(rounds, is_replayed))
        )
    if custom:
        observer.evaluate = EvaluateCallback(
            guard.wrap(lambda index: trainers[index].give_metrics(custom))
        )
    if any(job.after for job in jobs):
        observer.after_round = AfterRoundCallback(
            guard.wrap(lambda reached: jobs[reached[0].job].after_round(reached[0]))
        )
    try:
        with guard.running():
            yield pointers_to([trainer.handle for trainer in trainers]), len(trainers), observer
    finally:
        for job in jobs:
            for booster in job.boosters:
                booster._snapshot = None if booster._trainer else booster._snapshot
            for callback in job.after:
                if isinstance(callback, progress_bar):
                    callback.close()
