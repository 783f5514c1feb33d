"""Estimators for scikit-learn."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ._arrays import as_numbers
from ._booster import Booster
from ._callbacks import Callback, record_evaluation
from ._dataset import Dataset
from ._device_arrays import is_on_device
from ._library import InputError
from ._parameters import Parameters, is_list, merged
from ._tables import is_frame
from ._training import train


def _from_labels(function: Callable[..., Any]) -> Callable[[Any, Dataset], Any]:
    """Adapts `function(y_true, y_pred[, weight[, group]])`."""
    slots = inspect.signature(function).parameters.values()
    count = max(2, sum(slot.kind != slot.KEYWORD_ONLY for slot in slots))
    return lambda scores, data: function(
        *(data.get_label(), scores, data.get_weight(), data.get_group())[:count]
    )


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if is_list(value) else [value]


def _for_each_set(name: str, values: Any, sets: int) -> list[Any]:
    if values is None:
        return [None] * sets
    if isinstance(values, dict):
        return [values.get(index) for index in range(sets)]
    if not isinstance(values, list | tuple) or len(values) not in (0, sets):
        raise InputError(f"{name} must be a list with an item for each of {sets} validation sets")
    return list(values) or [None] * sets


def _validation_pairs(eval_set: Any, features: Any, labels: Any) -> list[tuple[Any, Any]]:
    if features is None and labels is None:
        return [eval_set] if isinstance(eval_set, tuple) else list(eval_set or [])
    if eval_set is not None or features is None or labels is None:
        raise InputError("give eval_X with eval_y, or else eval_set")
    is_one = not isinstance(features, tuple)
    return [(features, labels)] if is_one else list(zip(features, labels, strict=True))


def _asks_for_other_output(options: Parameters) -> bool:
    names = ("raw_score", "pred_leaf", "pred_contrib", "predict_leaf_index", "predict_contrib")
    given = merged(options) | options
    return any(given.get(name) for name in (*names, "predict_raw_score", "predict_interactions"))


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Further keywords are parameters of Ramet, and count as the estimator's own.

    Those that are None are left to the preset, as in `train`.
    """

    def __init__(
        self,
        *,
        boosting_type: str = "gbdt",
        num_leaves: int | None = None,
        max_depth: int = -1,
        learning_rate: float | None = None,
        n_estimators: int | None = None,
        subsample_for_bin: int = 200000,
        objective: str | Callable[..., Any] | None = None,
        class_weight: dict[Any, float] | str | None = None,
        min_split_gain: float = 0.0,
        min_child_weight: float | None = None,
        min_child_samples: int | None = None,
        subsample: float | None = None,
        subsample_freq: int | None = None,
        colsample_bytree: float | None = None,
        reg_alpha: float = 0.0,
        reg_lambda: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        importance_type: str = "split",
        device_type: str = "auto",
        **kwargs: Any,
    ) -> None:
        given = locals()
        for name in _Estimator._get_param_names():
            setattr(self, name, given[name])
        self._further = kwargs

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dict__.get("_further", ()):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self._further[name]

    def get_params(self, deep: bool = True) -> Parameters:
        """With those that a subclass passes on as further keywords."""
        slots = inspect.signature(type(self).__init__).parameters.values()
        passes_on = any(slot.kind == slot.VAR_KEYWORD for slot in slots)
        names = [*(_Estimator._get_param_names() if passes_on else ()), *self._further]
        return {**super().get_params(deep), **{name: getattr(self, name) for name in names}}

    def set_params(self, **params: Any) -> Any:
        named = {*self._get_param_names(), *_Estimator._get_param_names()}
        for name, value in params.items():
            if name in named or name in self.__dict__:
                setattr(self, name, value)
            else:
                self._further = self._further | {name: value}
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "booster_")

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        group: Any = None,
        eval_set: Sequence[tuple[Any, Any]] | None = None,
        eval_names: Sequence[str] | None = None,
        eval_sample_weight: Sequence[Any] | None = None,
        eval_init_score: Sequence[Any] | None = None,
        eval_group: Sequence[Any] | None = None,
        eval_metric: Any = None,
        feature_name: Sequence[str] | str = "auto",
        categorical_feature: Sequence[str | int] | str = "auto",
        callbacks: Sequence[Callback] | None = None,
        init_model: Any = None,
        *,
        eval_X: Any = None,
        eval_y: Any = None,
        eval_at: Sequence[int] | None = None,
        base_margin: Any = None,
        event: Any = None,
        eval_event: Sequence[Any] | None = None,
    ) -> Any:
        """A custom objective or metric takes `y_true, y_pred`, and may take weights and groups.

        `y` may have a column for each target. `event` is as in `Dataset`.
        """
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        features, labels = self._features(X, reset=True), self._labels(y, warn=True)
        suited = self._learn_labels(labels, init_model)
        parameters = merged(suited, self._parameters(), {"eval_at": eval_at})
        data = self._dataset(
            features,
            labels,
            None,
            weight=sample_weight,
            group=group,
            init_score=init_score,
            feature_name=feature_name,
            categorical_feature=categorical_feature,
            base_margin=base_margin,
            event=event,
        )

        pairs = _validation_pairs(eval_set, eval_X, eval_y)
        valid_sets = []
        for (x, truth), weight, sizes, scores, events in zip(
            pairs,
            _for_each_set("eval_sample_weight", eval_sample_weight, len(pairs)),
            _for_each_set("eval_group", eval_group, len(pairs)),
            _for_each_set("eval_init_score", eval_init_score, len(pairs)),
            _for_each_set("eval_event", eval_event, len(pairs)),
            strict=True,
        ):
            fields = {"weight": weight, "group": sizes, "init_score": scores, "event": events}
            valid = self._dataset(self._features(x), self._labels(truth), data, **fields)
            is_same = weight is None or weight is sample_weight
            valid_sets.append(data if x is X and truth is y and is_same else valid)
        if named := [metric for metric in _listed(eval_metric) if not callable(metric)]:
            family = "multi" if "num_class" in suited else "binary"
            named = [f"{family}_{name}" if name in ("logloss", "error") else name for name in named]
            parameters["metric"] = named + _listed(parameters.get("metric"))

        curves: dict[str, dict[str, list[float]]] = {}
        self.booster_ = self._train(
            parameters,
            data,
            valid_sets=valid_sets,
            valid_names=eval_names,
            feval=[_from_labels(metric) for metric in _listed(eval_metric) if callable(metric)],
            init_model=getattr(init_model, "booster_", init_model),
            callbacks=[*(callbacks or ()), *([record_evaluation(curves)] if valid_sets else [])],
        )
        self.evals_result_ = curves
        self.best_iteration_ = self.booster_.best_iteration
        self.best_score_ = self.booster_.best_score
        self.n_features_in_ = self.booster_.num_feature()
        return self

    def predict(self, X: Any, **options: Any) -> Any:
        """The options are those of `Booster.predict`, and `init_score` for its `base_margin`."""
        check_is_fitted(self)
        if "init_score" in options:
            options["base_margin"] = options.pop("init_score")
        return self.booster_.predict(self._features(X), **{"n_jobs": self.n_jobs} | options)

    @property
    def feature_importances_(self) -> Any:
        check_is_fitted(self)
        return self.booster_.feature_importance(self.importance_type)

    def _dataset(self, features: Any, labels: Any, reference: Any, **fields: Any) -> Any:
        """A validation set has the training set as its reference, and no class weights."""
        if reference is None:
            fields["weight"] = self._weights(labels, fields["weight"])
        return Dataset(features, self._encode(labels), reference, **fields)

    def _train(self, parameters: Parameters, data: Any, **options: Any) -> Booster:
        return train(parameters, data, **options)

    def _labels(self, y: Any, warn: bool = False) -> Any:
        """With a column for each target, if there are several."""
        labels = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
        return labels if labels.ndim == 2 and labels.shape[1] > 1 else column_or_1d(y, warn=warn)

    def _features(self, X: Any, reset: bool = False) -> Any:
        # Frames pass as they are, and the library matches their columns by name.
        if is_frame(X) or is_on_device(X):
            return validate_data(self, X, skip_check_array=True) if reset else X
        return validate_data(self, X, reset=reset, accept_sparse=True, ensure_all_finite=False)

    def _parameters(self) -> Parameters:
        named = {name: getattr(self, name) for name in _Estimator._get_param_names()}
        del named["class_weight"], named["importance_type"]
        if isinstance(self.random_state, np.random.Generator):
            named["random_state"] = self.random_state.integers(2**31)
        elif isinstance(self.random_state, np.random.RandomState):
            named["random_state"] = self.random_state.randint(2**31)
        elif self.random_state is not None:  # scikit-learn's seeds have 32 bits, without a sign
            named["random_state"] = self.random_state % 2**31
        if callable(self.objective):
            named["objective"] = _from_labels(self.objective)
        # What the user has left alone does not count as given.
        slots = inspect.signature(_Estimator.__init__).parameters
        named = {name: value for name, value in named.items() if value != slots[name].default}
        return merged({"verbosity": 0}, named, {key: getattr(self, key) for key in self._further})

    def _weights(self, labels: Any, given: Any) -> Any:
        weights = None if given is None else as_numbers(given, "sample_weight")
        if weights is not None and weights.shape != labels.shape[:1]:
            raise InputError(f"sample_weight has the shape {weights.shape}, not {labels.shape[:1]}")
        if self.class_weight is None:
            return weights
        return compute_sample_weight(self.class_weight, labels) * (1 if given is None else weights)

    def _learn_labels(self, labels: Any, earlier: Any) -> Parameters:
        """Returns the parameters that suit them."""
        return {}

    def _encode(self, labels: Any) -> Any:
        finite = "allow-nan" if labels.ndim == 2 else True
        return check_array(labels, ensure_2d=False, ensure_all_finite=finite, input_name="y")


class RametRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Gradient-boosted regression trees, for one target or several."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class RametRanker(_Estimator):
    """Ranks the rows of each query. `fit` needs `group`: the sizes of the queries in turn."""

    def _learn_labels(self, labels: Any, earlier: Any) -> Parameters:
        return {"objective": "lambdarank"}


class RametClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Gradient-boosted trees for two or more classes, or for several labels of 0 and 1."""

    _label_type: Any = None  # of a `y` with several labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = tags.classifier_tags.multi_label = True
        return tags

    def predict(self, X: Any, **options: Any) -> Any:
        """The likeliest class, unless the options ask for scores, leaves or contributions."""
        if _asks_for_other_output(options):
            return super().predict(X, **options)
        chances = self.predict_proba(X, **options)
        if self._label_type is not None:
            return (
                chances > 0.5 if is_on_device(chances) else (chances > 0.5).astype(self._label_type)
            )
        best = chances.argmax(1)
        return self.classes_[best.tolist() if is_on_device(best) else best]

    def predict_proba(self, X: Any, **options: Any) -> Any:
        """Under a custom objective, raw scores go through the logistic function or softmax."""
        scores = super().predict(X, **options)
        if _asks_for_other_output(options):
            return scores
        if callable(self.objective):
            from scipy.special import expit, softmax

            are_apart = scores.ndim == 1 or self._label_type is not None
            scores = expit(scores) if are_apart else softmax(scores, axis=1)
        if scores.ndim == 2:
            # One against the rest, each class has a chance of its own.
            is_apart = self.booster_._model().summary["objective"].startswith("multiclassova")
            return scores / scores.sum(1)[:, None] if is_apart else scores
        # By indexing and arithmetic alone, which the arrays of every GPU library have.
        pair = scores[:, None][:, np.zeros(2, int)]
        if hasattr(pair, "at"):
            return pair.at[:, 0].set(1 - scores)
        pair[:, 0] = 1 - scores
        return pair

    def decision_function(self, X: Any, **options: Any) -> Any:
        """For two classes, how far the second is ahead."""
        scores = super().predict(X, **options | {"raw_score": True})
        is_pair = scores.shape[1:] == (2,) and self._label_type is None
        return scores[:, 1] - scores[:, 0] if is_pair else scores

    def _learn_labels(self, labels: Any, earlier: Any) -> Parameters:
        self._label_type = labels.dtype if labels.ndim == 2 else None
        if labels.ndim == 2:
            self.n_classes_ = labels.shape[1]
            self.classes_ = np.arange(self.n_classes_)
            return {"objective": "binary"}
        check_classification_targets(labels)
        if "positive_class" in self._further:
            raise InputError(
                "positive_class is not for the classifier, whose predict_proba has each class"
            )
        self.classes_ = earlier.classes_ if hasattr(earlier, "classes_") else np.unique(labels)
        self.n_classes_ = len(self.classes_)
        if self.n_classes_ < 2:
            raise InputError("y has only one class")
        if self.n_classes_ == 2 and not str(self.objective).startswith(("multi", "softmax", "ov")):
            return {"objective": "binary"}
        return {"objective": "multiclass", "num_class": self.n_classes_}

    def _encode(self, labels: Any) -> Any:
        if self._label_type is not None:
            return super()._encode(labels)
        if (unseen := ~np.isin(labels, self.classes_)).any():
            raise InputError(f"the class {labels[unseen][0]!r} is not among those of training")
        return np.searchsorted(self.classes_, labels)
