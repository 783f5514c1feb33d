"""The estimators for scikit-learn, on Dask collections."""

import functools
from typing import Any

import dask
import numpy as np
from distributed import default_client
from sklearn.base import clone
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted

from .._booster import Booster
from .._estimators import RametClassifier, RametRanker, RametRegressor, _Estimator
from .._library import InputError
from .._parameters import Parameters
from ._cluster import results_of
from ._prediction import predict_lazily
from ._shards import Rows, partitions_of
from ._training import train_rows


def _encode_shard(estimator: _Estimator, class_weights: Any, shard: dict[str, Any]) -> Any:
    labels = estimator._labels(shard["label"])
    labels = estimator._encode(labels) if len(labels) else np.empty(labels.shape)
    weights = shard["weight"]
    if class_weights is not None:
        weights = class_weights[labels.astype(int)] * (
            1 if weights is None else np.asarray(weights)
        )
    return shard | {"label": labels, "weight": weights}


def _count_classes(estimator: _Estimator, partition: Any) -> tuple[Any, Any]:
    """Of several labels, a few rows stand for all."""
    labels = estimator._labels(partition)
    return np.unique(labels, return_counts=True) if labels.ndim == 1 else (labels[:1], None)


class _DaskEstimator(_Estimator):
    """`client` is by default the current one. All else is as in the estimator for one process."""

    _local_type: type[_Estimator]

    def __init__(self, *, client: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.client = client

    def predict(self, X: Any, **options: Any) -> Any:
        return self._predict("predict", X, options)

    def to_local(self) -> Any:
        """The same estimator for one process, which needs no Dask."""
        local = self._local_type.__new__(self._local_type)
        local.__dict__ = {key: value for key, value in self.__dict__.items() if key != "client"}
        return local

    def __getstate__(self) -> Any:
        return super().__getstate__() | {"client": None}

    def __sklearn_clone__(self) -> Any:
        return type(self)(client=self.client, **clone(self.to_local()).get_params())

    def _client(self) -> Any:
        return self.client or default_client()

    def _predict(self, method: str, X: Any, options: Parameters) -> Any:
        check_is_fitted(self)
        if not dask.is_dask_collection(X):
            return getattr(self.to_local(), method)(X, **options)
        return predict_lazily(self._client(), self.to_local(), method, X, options)

    def _score(self, metric: Any, X: Any, y: Any, sample_weight: Any) -> float:
        """The labels and the predictions come to the client, but not the features."""
        parts = (y, self.predict(X), sample_weight)
        labels, predictions, weights = (self._client().compute(each, sync=True) for each in parts)
        return float(metric(labels, predictions, sample_weight=weights))

    def _features(self, X: Any, reset: bool = False) -> Any:
        if reset and hasattr(X, "columns") and dask.is_dask_collection(X):
            super()._features(X._meta, reset)
        return X

    def _labels(self, y: Any, warn: bool = False) -> Any:
        return y

    def _class_weights(self) -> Any:
        if self.class_weight is not None:
            raise InputError("on Dask, class_weight is for a classifier with one column of labels")

    def _dataset(self, features: Any, labels: Any, reference: Any, **fields: Any) -> Any:
        weights = self._class_weights() if reference is None else None
        encode = functools.partial(_encode_shard, self._without_model(), weights)
        return Rows({"data": features, "label": labels} | fields, encode)

    def _without_model(self) -> Any:
        local = self.to_local()
        local.__dict__.pop("booster_", None)
        return local

    def _train(self, parameters: Parameters, data: Any, **options: Any) -> Booster:
        return train_rows(self._client(), parameters, data, **options)


class DaskRametRegressor(_DaskEstimator, RametRegressor):
    """`RametRegressor` on Dask frames and arrays."""

    _local_type = RametRegressor

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return self._score(r2_score, X, y, sample_weight)


class DaskRametRanker(_DaskEstimator, RametRanker):
    """`RametRanker` on Dask frames and arrays. A query may span partitions."""

    _local_type = RametRanker


class DaskRametClassifier(_DaskEstimator, RametClassifier):
    """`RametClassifier` on Dask frames and arrays."""

    _local_type = RametClassifier

    def predict_proba(self, X: Any, **options: Any) -> Any:
        return self._predict("predict_proba", X, options)

    def decision_function(self, X: Any, **options: Any) -> Any:
        return self._predict("decision_function", X, options)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return self._score(accuracy_score, X, y, sample_weight)

    def _learn_labels(self, labels: Any, earlier: Any) -> Parameters:
        count = dask.delayed(functools.partial(_count_classes, self._without_model()))
        tasks = list(map(count, partitions_of(labels, optimizes=True)))
        found = results_of(self._client(), self._client().compute(tasks))
        seen = np.concatenate([classes for classes, _ in found if len(classes)] or [[]])
        suited = super()._learn_labels(seen, earlier)
        if seen.ndim == 1:
            counts = np.concatenate([counts for _, counts in found])
            self._class_counts = np.bincount(self._encode(seen), counts, self.n_classes_)
        return suited

    def _class_weights(self) -> Any:
        if self.class_weight is None or self._label_type is not None:
            return super()._class_weights()
        if self.class_weight != "balanced":
            return compute_sample_weight(self.class_weight, self.classes_)
        counts = self._class_counts
        return counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1))
