"""Gradient-boosted trees that are the same on every device."""

import importlib
from typing import TYPE_CHECKING, Any

from ._booster import Booster
from ._callbacks import (
    CallbackEnv,
    EarlyStopException,
    early_stopping,
    log_evaluation,
    progress_bar,
    record_evaluation,
    reset_parameter,
)
from ._cross_validation import CVBooster, cv
from ._dataset import Dataset
from ._hashing import hash_buckets
from ._inspection import partial_dependence, permutation_importance
from ._library import RametError, RametWarning, devices, register_logger, version
from ._plots import (
    plot_importance,
    plot_metric,
    plot_partial_dependence,
    plot_shap_summary,
    plot_tree,
)
from ._report import report
from ._training import train, train_many
from ._tuning import Trial, TuningResult, tune

if TYPE_CHECKING:
    from ._estimators import RametClassifier as RametClassifier
    from ._estimators import RametRanker as RametRanker
    from ._estimators import RametRegressor as RametRegressor

__version__ = version()
del version

# Without the estimators, which need scikit-learn.
__all__ = [
    "Booster",
    "CVBooster",
    "CallbackEnv",
    "Dataset",
    "EarlyStopException",
    "RametError",
    "RametWarning",
    "Trial",
    "TuningResult",
    "cv",
    "devices",
    "early_stopping",
    "hash_buckets",
    "log_evaluation",
    "partial_dependence",
    "permutation_importance",
    "plot_importance",
    "plot_metric",
    "plot_partial_dependence",
    "plot_shap_summary",
    "plot_tree",
    "progress_bar",
    "record_evaluation",
    "register_logger",
    "report",
    "reset_parameter",
    "train",
    "train_many",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in ("RametClassifier", "RametRanker", "RametRegressor"):
        raise AttributeError(f"module 'ramet' has no attribute {name!r}")
    return getattr(importlib.import_module("._estimators", __name__), name)
