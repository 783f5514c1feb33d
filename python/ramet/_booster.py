"""The model as users hold it, during training and after."""

import ctypes
import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _explaining, _node_table
from ._dataset import Dataset
from ._library import InputError, call, warn
from ._model import Model
from ._parameters import Parameters, for_training, merged
from ._trainer import CustomMetric, Evaluation, Objective, Trainer

FilePath = str | os.PathLike[str]
Metrics = CustomMetric | Sequence[CustomMetric] | None


def listed_metrics(feval: Metrics) -> Sequence[CustomMetric]:
    return [feval] if callable(feval) else feval or ()


def earlier_booster(init_model: "Booster | FilePath | None") -> "Booster | None":
    """With only the trees to go on from, so that all that start from it can share their bins."""
    if isinstance(init_model, Booster):
        return Booster._of(init_model._part(0, None))
    return None if init_model is None else Booster(model_file=init_model)


class Booster:
    """Made from exactly one of `train_set`, `model_file` and `model_str`.

    Where `num_iteration` is None, it means `best_iteration` if early stopping has set that.
    """

    def __init__(
        self,
        params: Parameters | None = None,
        train_set: Dataset | None = None,
        model_file: FilePath | None = None,
        model_str: str | None = None,
        *,
        init_model: "Booster | FilePath | None" = None,
        comm: Any = None,
    ) -> None:
        if sum(source is not None for source in (train_set, model_file, model_str)) != 1:
            raise InputError("a Booster needs one of train_set, model_file and model_str")
        self.params = merged(params)
        self.best_iteration = 0
        self.best_score: dict[str, dict[str, float]] = {}
        self._trainer: Trainer | None = None
        self._snapshot: Model | None = None
        if train_set is not None:
            if not isinstance(train_set, Dataset):
                raise InputError(f"train_set must be a Dataset, not {type(train_set).__name__}")
            earlier = earlier_booster(init_model)
            self._trainer = Trainer(
                self.params, train_set, earlier._model() if earlier else None, comm
            )
            self.params = self._trainer.parameters
        elif model_file is not None:
            self._load(Model.made_by("model_load", os.fspath(model_file)))
        else:
            self._load(Model.made_by("model_from_text", model_str))

    @classmethod
    def _of(cls, model: Model) -> "Booster":
        booster = cls.__new__(cls)
        booster.params, booster.best_iteration, booster.best_score = {}, 0, {}
        booster._trainer = None
        booster._load(model)
        return booster

    def _load(self, model: Model) -> None:
        self._snapshot = model
        if unused := sorted(for_training(self.params)):
            warn(f"{', '.join(unused)}: no effect on a model that is loaded")
        self.params = merged(model.summary["typed_parameters"], self.params)

    def add_valid(self, data: Dataset, name: str) -> "Booster":
        self._training().watch(data, name)
        return self

    def update(self, train_set: Dataset | None = None, fobj: Objective | None = None) -> bool:
        """Trains a round. Returns True if training is finished, since no split is left."""
        if train_set is not None:
            self._training().change(train_set, {})
        return not self._changing().step(fobj)

    def rollback_one_iter(self) -> "Booster":
        call("trainer_roll_back", self._changing().handle)
        return self

    def reset_parameter(self, params: Parameters) -> "Booster":
        self._changing().change(None, merged(params))
        self.params = self._training().parameters
        return self

    def eval_valid(self, feval: Metrics = None) -> list[Evaluation]:
        return self._training().evaluate(listed_metrics(feval))

    def eval_train(self, feval: Metrics = None) -> list[Evaluation]:
        return self.eval(self._training().sets[0][1], "training", feval)

    def eval(
        self,
        data: Any,
        name: str = "eval",
        feval: Metrics = None,
        *,
        label: Any = None,
        **params: Any,
    ) -> list[Evaluation]:
        """The metrics of a Dataset, a file, or features with their `label`.

        They are those of training, unless a keyword such as `metric` says otherwise.
        """
        model = self._part(0, None)
        data = data if isinstance(data, Dataset) else Dataset(data, model.class_numbers(label))
        rows = data._read_by(model.handle)
        found = model.evaluate(rows, merged({"verbosity": 0}, params))
        for function in listed_metrics(feval):
            own = function(self.predict(rows), rows)
            found += own if isinstance(own, list) else [own]
        return [(name, *metric) for metric in found]

    def refit(
        self,
        data: Any,
        label: Any,
        decay_rate: float = 0.9,
        *,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        event: Any = None,
        **params: Any,
    ) -> "Booster":
        """A new model with the same splits. Each leaf keeps `decay_rate` of its value."""
        model = self._part(0, None)
        fields = {
            "label": model.class_numbers(label),
            "weight": weight,
            "group": group,
            "init_score": init_score,
            "event": event,
        }
        penalties = {
            key: self.params.get(key)
            for key in ("lambda_l1", "lambda_l2", "max_delta_step", "linear_lambda")
        }
        parameters = merged(penalties, {"verbosity": 0, "refit_decay_rate": decay_rate}, params)
        return Booster._of(model.refit(data, fields, parameters))

    def explain(self, data: Any, **params: Any) -> Any:
        """A `shap.Explanation` of the raw scores, for that package's plots."""
        return _explaining.explanation(
            self._part(0, None), data, self.predict(data, pred_contrib=True, **params)
        )

    def to_onnx(self) -> Any:
        """An `onnx.ModelProto`. docs/deploying.md describes its inputs and outputs."""
        from ._onnx import to_onnx

        return to_onnx(self._part(0, None))

    def trees_to_dataframe(self) -> Any:
        """A row for each node and leaf, with LightGBM's columns."""
        return _node_table.node_table(self._part(0, None))

    def free_dataset(self) -> "Booster":
        """Ends training, and frees its memory on the host and the device."""
        self._snapshot, self._trainer = self._model(), None
        return self

    def predict(
        self,
        data: Any,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        raw_score: bool = False,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        base_margin: Any = None,
        **params: Any,
    ) -> Any:
        """`data` is what a Dataset takes, a Dataset, or on a GPU, where the result then stays."""
        inherited = {"verbosity": 0, "num_threads": self.params.get("num_threads")}
        wanted = {
            "start_iteration_predict": start_iteration,
            "num_iteration_predict": self._count(start_iteration, num_iteration),
            "predict_raw_score": raw_score,
            "predict_leaf_index": pred_leaf,
            "predict_contrib": pred_contrib,
        }
        return self._model().predict(data, merged(inherited, wanted, params), base_margin)

    def save_model(
        self, filename: FilePath, num_iteration: int | None = None, start_iteration: int = 0
    ) -> "Booster":
        call("model_save", self._part(start_iteration, num_iteration).handle, os.fspath(filename))
        return self

    def model_to_string(self, num_iteration: int | None = None, start_iteration: int = 0) -> str:
        return self._part(start_iteration, num_iteration).text("model")

    def dump_model(self, num_iteration: int | None = None, start_iteration: int = 0) -> Any:
        return json.loads(self._part(start_iteration, num_iteration).text("dump"))

    def feature_importance(
        self, importance_type: str = "split", iteration: int | None = None
    ) -> NDArray[Any]:
        if importance_type not in ("split", "gain"):
            raise InputError(f"importance_type={importance_type}: must be split or gain")
        by_gain = importance_type == "gain"
        values = np.empty(self.num_feature())
        part = self._part(0, iteration)
        call("model_importance", part.handle, ctypes.c_int32(by_gain), values, values.size)
        return values if by_gain else values.astype(np.int64)

    def feature_name(self) -> list[str]:
        return list(self._model().summary["feature_names"])

    def num_feature(self) -> int:
        return len(self.feature_name())

    def current_iteration(self) -> int:
        if self._trainer is not None:
            return self._trainer.iterations(self._trainer.rounds())
        return int(self._model().summary["rounds"])

    def num_model_per_iteration(self) -> int:
        if self._trainer is not None and not self._trainer.has_interval:
            return self._trainer.outputs
        return int(self._model().summary["outputs"])

    def num_trees(self) -> int:
        return self.current_iteration() * self.num_model_per_iteration()

    def __getstate__(self) -> dict[str, Any]:
        public = {key: value for key, value in self.__dict__.items() if not key.startswith("_")}
        return public | {"model": self._model().text("model")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._trainer = None
        self._snapshot = Model.made_by("model_from_text", self.__dict__.pop("model"))

    def _training(self) -> Trainer:
        if self._trainer is None:
            raise InputError("this Booster is not training; pass it as init_model to add trees")
        return self._trainer

    def _changing(self) -> Trainer:
        trainer, self._snapshot = self._training(), None
        return trainer

    def _model(self) -> Model:
        self._snapshot = self._snapshot or self._training().model()
        return self._snapshot

    def _count(self, first: int, count: int | None) -> int:
        return max(0, count if count is not None else self.best_iteration if first <= 0 else 0)

    def _part(self, first: int, count: int | None) -> Model:
        return self._model().slice(first, self._count(first, count))
