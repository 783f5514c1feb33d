"""Training and prediction on Dask frames and arrays. docs/distributed.md describes them."""

try:
    import distributed as _  # noqa: F401
except ImportError as error:
    raise ImportError("ramet.dask needs Dask: pip install 'ramet[dask]'") from error

from ._estimators import DaskRametClassifier, DaskRametRanker, DaskRametRegressor
from ._prediction import predict
from ._training import train

__all__ = ["DaskRametClassifier", "DaskRametRanker", "DaskRametRegressor", "predict", "train"]
