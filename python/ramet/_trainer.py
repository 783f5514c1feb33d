"""A training in progress."""

import ctypes
import functools
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ._dataset import Dataset
from ._device_arrays import call_with_arrays, device_array, empty_beside
from ._library import Handle, call, call_for_count, call_for_text, encode, warn
from ._model import Model
from ._parameters import Parameters, as_text, for_training, trees_per_round
from ._structs import Metric

# The set's name, the metric's name, its value, and whether higher is better.
Evaluation = tuple[str, str, float, bool]
Objective = Callable[[Any, Dataset], tuple[Any, Any]]
CustomMetric = Callable[[Any, Dataset], Any]


def with_named_objective(parameters: Parameters) -> Parameters:
    return (
        parameters | {"objective": "custom"}
        if callable(parameters.get("objective"))
        else parameters
    )


class Trainer:
    def __init__(
        self, parameters: Parameters, data: Dataset, earlier: Model | None, comm: Any
    ) -> None:
        self.objective: Objective | None = None
        if callable(parameters.get("objective")):
            self.objective = parameters["objective"]
        self.parameters = parameters = with_named_objective(parameters)
        if unused := sorted(for_training(data.params).keys() - parameters.keys()):
            warn(f"{', '.join(unused)}: no effect in a Dataset's params; give them to training")
        shard = data._for_training(parameters, earlier.handle if earlier else None, comm)
        # Logging metrics is left to callbacks, unless the parameters ask for it.
        text = as_text({"metric_freq": 0} | parameters)
        self.handle = Handle("trainer", "trainer_create", shard, text, borrowed=[shard])
        self.sets = [("training", data)]
        self.first_round = int(earlier.summary["rounds"]) if earlier else 0
        self._metrics = (Metric * 16)()

    @functools.cached_property
    def outputs(self) -> int:
        """The scores of each row in training."""
        return 1 if self.has_interval else int(self.model().summary["outputs"])

    @property
    def has_interval(self) -> bool:
        return float(self.parameters.get("interval", 0)) > 0

    def model(self, rounds: int = 0) -> Model:
        return Model.made_by("trainer_model", self.handle, rounds)

    def adopt_preset(self, model: Model) -> Parameters:
        """Takes over what a preset has chosen for the trainer's model. Returns all parameters."""
        chosen = model.summary["typed_parameters"]
        if chosen.get("preset") == "best":
            self.first_round = int(model.summary["rounds"])
        shared = (
            for_training(chosen)
            if "preset" in chosen
            else {"num_iterations": chosen["num_iterations"]}
        )
        self.parameters = shared | self.parameters
        return self.parameters

    def rounds(self) -> int:
        return call_for_count("trainer_rounds", self.handle)

    def iterations(self, rounds: int) -> int:
        """Of its model after so many rounds. Each of a round's parallel trees counts."""
        return self.first_round + rounds * trees_per_round(self.parameters)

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
        """On the GPU if the set's features were."""
        data = self.sets[index][1]
        rows = data.num_data()
        shape = (rows, self.outputs) if self.outputs > 1 else (rows,)
        which, size = (self.handle, index, ctypes.c_int32(is_raw)), rows * self.outputs
        if (sample := data._beside_features()) is None:
            scores = np.empty(shape)
            call("trainer_scores", *which, scores, size)
        else:
            scores = empty_beside(sample, shape, "float64")
            target = device_array(scores)
            call(
                "trainer_device_scores",
                *which,
                target.queue(),
                ctypes.c_void_p(target.address),
                size,
            )
        return scores

    def give_gradients(self, objective: Objective | None = None) -> None:
        """For the next round, if there is an objective in Python."""
        if objective := objective or self.objective:
            given = objective(self.scores(0, is_raw=True), self.sets[0][1])
            pair = {"gradients": given[0], "hessians": given[1]}
            call_with_arrays("trainer_set_{}gradients", self.handle, **pair)

    def step(self, objective: Objective | None) -> bool:
        """Whether training can go on."""
        self.give_gradients(objective)
        has_split = ctypes.c_int32()
        call("trainer_step", self.handle, None, None, ctypes.byref(has_split))
        return bool(has_split.value)

    def give_metrics(self, custom: Sequence[CustomMetric]) -> None:
        for metric in self._custom_metrics(custom):
            call("trainer_add_metric", self.handle, metric)

    def evaluate(self, custom: Sequence[CustomMetric]) -> list[Evaluation]:
        count = call_for_count("trainer_evaluate", self.handle, self._metrics, len(self._metrics))
        if count > len(self._metrics):
            self._metrics = (Metric * count)()
            return self.evaluate(custom)
        metrics = [*self._metrics[:count], *self._custom_metrics(custom)]
        return [self.evaluation(metric) for metric in sorted(metrics, key=lambda item: item.set)]

    def evaluation(self, metric: Metric) -> Evaluation:
        name = self.sets[metric.set][0]
        return name, metric.name.decode(), metric.value, bool(metric.higher_is_better)

    def result(self, with_curves: bool = False) -> Any:
        """Of its last run, with metrics as callbacks get them."""
        result = json.loads(
            call_for_text("trainer_result", self.handle, ctypes.c_int32(with_curves))
        )
        for point in [result, *result.get("curves", ())]:
            point["metrics"] = [
                (
                    self.sets[item["set"]][0],
                    item["name"],
                    float(item["value"]),
                    item["higher_is_better"],
                )
                + ((float(item["spread"]),) if "spread" in item else ())
                for item in point["metrics"]
            ]
        return result

    def _custom_metrics(self, custom: Sequence[CustomMetric]) -> Iterator[Metric]:
        for index, (_, data) in enumerate(self.sets):
            for function in custom if index > 0 else ():
                found = function(self.scores(index, is_raw=False), data)
                for label, value, is_higher in found if isinstance(found, list) else [found]:
                    yield Metric(index, encode(str(label)), float(value), bool(is_higher))
