"""A training in progress."""

import ctypes
import signal
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._arrays import matrix_of
from ._dataset import Dataset
from ._library import Handle, RametError, call, call_for_count, warn
from ._model import Model
from ._parameters import Parameters, as_text, for_training, trees_per_round
from ._structs import Metric, ProgressCallback

# The set's name, the metric's name, its value, and whether higher is better.
Evaluation = tuple[str, str, float, bool]
Objective = Callable[[Any, Dataset], tuple[Any, Any]]
CustomMetric = Callable[[Any, Dataset], Any]


class Trainer:
    def __init__(
        self, parameters: Parameters, data: Dataset, earlier: Model | None, comm: Any
    ) -> None:
        self.objective: Objective | None = None
        if callable(parameters.get("objective")):
            self.objective = parameters["objective"]
            parameters = parameters | {"objective": "custom"}
        self.parameters = parameters
        if unused := sorted(for_training(data.params).keys() - parameters.keys()):
            warn(f"{', '.join(unused)}: no effect in a Dataset's params; give them to training")
        shard = data._for_training(parameters, earlier.handle if earlier else None, comm)
        self.handle = Handle(
            "trainer", "trainer_create", shard, as_text(parameters), borrowed=[shard]
        )
        self.sets = [("training", data)]
        self.first_round = earlier.summary["rounds"] if earlier else 0
        self.outputs = int(self.model().summary["outputs"])
        self._metrics = (Metric * 16)()

    def model(self, rounds: int = 0) -> Model:
        return Model("trainer_model", self.handle, rounds)

    def iterations(self) -> int:
        """Of its model, in which each of a round's parallel trees counts."""
        rounds = call_for_count("trainer_rounds", self.handle)
        return int(self.first_round) + rounds * trees_per_round(self.parameters)

    def watch(self, data: Dataset, name: str) -> None:
        binned = data._for_validation(self.parameters, self.sets[0][1])
        call("trainer_add_validation", self.handle, binned)
        self.sets.append((name, data))

    def change(self, data: Dataset | None, parameters: Parameters) -> None:
        binned = data and data._for_validation(self.parameters, self.sets[0][1])
        call("trainer_change", self.handle, binned, as_text(parameters))
        self.parameters = self.parameters | parameters
        self.sets[0] = ("training", data or self.sets[0][1])

    def scores(self, index: int, is_raw: bool) -> Any:
        scores = np.empty((self.sets[index][1].num_data(), self.outputs))
        call("trainer_scores", self.handle, index, ctypes.c_int32(is_raw), scores, scores.size)
        return scores if self.outputs > 1 else scores[:, 0]

    def step(self, objective: Objective | None) -> bool:
        """Whether training can go on."""
        objective = objective or self.objective
        gradients = hessians = None
        if objective is not None:
            given = objective(self.scores(0, is_raw=True), self.sets[0][1])
            gradients, hessians = matrix_of(given[0], "gradients"), matrix_of(given[1], "hessians")
        has_split = ctypes.c_int32()
        call("trainer_step", self.handle, gradients, hessians, ctypes.byref(has_split))
        return bool(has_split.value)

    def evaluate(self, custom: Sequence[CustomMetric]) -> list[Evaluation]:
        count = call_for_count("trainer_evaluate", self.handle, self._metrics, len(self._metrics))
        if count > len(self._metrics):
            self._metrics = (Metric * count)()
            return self.evaluate(custom)
        results = []
        for index, (name, data) in enumerate(self.sets):
            for metric in self._metrics[:count]:
                if metric.set == index:
                    is_higher = bool(metric.higher_is_better)
                    results.append((name, metric.name.decode(), metric.value, is_higher))
            for function in custom if index > 0 else ():
                found = function(self.scores(index, is_raw=False), data)
                for label, value, is_higher in found if isinstance(found, list) else [found]:
                    results.append((name, label, value, is_higher))
        return results

    def run(self) -> Model:
        """To the end, inside the library."""
        # An exception cannot pass through the library, so Ctrl-C is noted and raised later.
        interrupts: list[int] = []
        is_main = threading.current_thread() is threading.main_thread()
        if is_main:
            handler = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
        try:
            progress = ProgressCallback(lambda _, rounds: len(interrupts))
            return Model("trainer_run", self.handle, progress, None)
        except RametError:
            if interrupts:
                raise KeyboardInterrupt from None
            raise
        finally:
            if is_main:
                signal.signal(signal.SIGINT, handler)
