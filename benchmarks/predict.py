"""Times prediction and hashing beside the peers. All results are checked against each other."""

import argparse
import ctypes
import importlib
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import forests
import ramet
import workloads
from measuring import median_seconds, print_heading, print_row
from ramet import _library, _structs
from trainers import import_peer

FORESTS: dict[str, tuple[int, dict[str, Any]]] = {
    "100 x 255 leaves": (100, {"grow_policy": "lossguide", "max_leaves": 255, "max_depth": 0}),
    "500 x depth 8": (500, {"max_depth": 8}),
}
# A first run that takes more seconds is not repeated.
PATIENCE = 3
SHAP_ROWS = 20_000
CPU_ROWS = 100_000


def compare(
    job: str, rows: int, contenders: dict[str, Callable[[], Any]], tolerance: float
) -> None:
    expected = None
    for name, work in contenders.items():
        start = time.perf_counter()
        results = work()
        seconds = time.perf_counter() - start
        results = np.ravel(results.get() if hasattr(results, "get") else results)
        expected = results if expected is None else expected
        if not np.abs(results - expected).max() <= tolerance:
            raise RuntimeError(f"{job}: {name} gives other results")
        seconds = seconds if seconds > PATIENCE else median_seconds(work)
        print_row(job, name, rows / seconds / 1e6, 1e9 * seconds / rows)


def waited(work: Callable[[], Any]) -> Callable[[], Any]:
    """A peer's call may return before the GPU is done."""
    device = importlib.import_module("cupy").cuda.Device()
    return lambda: (work(), device.synchronize())[0]


def grow(name: str, rows: workloads.Rows, device: str, options: argparse.Namespace) -> Any:
    xgboost = import_peer("xgboost", "site", options.peers)
    rounds, shape = FORESTS[name]
    parameters = {"objective": "binary:logistic", "eta": 0.1, "base_score": 0.5, "device": device}
    return xgboost.train(parameters | shape, xgboost.DMatrix(rows.features, rows.labels), rounds)


def as_nvforest(peer: Any, options: argparse.Namespace) -> Any:
    for library in ("rapids_logger", "librmm"):
        import_peer(library, "site", options.peers).load_library()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.ubj")
        peer.save_model(path)
        return import_peer("nvforest", "site", options.peers).load_model(path, device="gpu")


def gpu_batches(name: str, rows: workloads.Rows, options: argparse.Namespace) -> None:
    peer = grow(name, rows, "cuda", options)
    ours = ramet.Booster(model_str=forests.as_lightgbm_text(peer))
    cells = importlib.import_module("cupy").asarray(rows.features)
    nvforest = as_nvforest(peer, options)
    scores = {
        "ramet": lambda: ours.predict(cells),
        "nvforest": waited(lambda: nvforest.predict_proba(cells)[:, -1]),
        "xgboost": waited(lambda: peer.inplace_predict(cells)),
        "ramet, from the host": lambda: ours.predict(rows.features, device_type="gpu"),
    }
    compare(f"GPU scores, {name}", len(cells), scores, 1e-5)
    for count in (10_000, 100):
        for by, work in (("ramet", ours.predict), ("nvforest", nvforest.predict_proba)):
            call = waited(partial(work, cells[:count]))
            seconds = float(np.median(timeit.repeat(call, number=1, repeat=200)))
            print_row(f"{count} rows, {name}", by, count / seconds / 1e6, 1e9 * seconds / count)
    few = cells[:SHAP_ROWS]
    matrix = import_peer("xgboost", "site", options.peers).DMatrix(few)
    shares = {
        "ramet": lambda: ours.predict(few, pred_contrib=True),
        "xgboost": lambda: peer.predict(matrix, pred_contribs=True),
    }
    compare(f"GPU SHAP, {name}", len(few), shares, 0.01)
    pairs = {
        "ramet": lambda: ours.predict(few, predict_interactions=True),
        "xgboost": lambda: peer.predict(matrix, pred_interactions=True),
    }
    compare(f"GPU SHAP interactions, {name}", len(few), pairs, 0.01)


def cpu_batches(name: str, rows: workloads.Rows, options: argparse.Namespace) -> None:
    peer = grow(name, rows[: 3 * CPU_ROWS], "cpu", options)
    text = forests.as_lightgbm_text(peer)
    ours = ramet.Booster(model_str=text)
    lightgbm = import_peer("lightgbm", "lightgbm-opencl", options.peers).Booster(model_str=text)
    ydf = forests.as_ydf(peer)
    cells = rows.features[-CPU_ROWS:]
    with tempfile.TemporaryDirectory() as folder:
        compiled = forests.as_tl2cgen(peer, Path(folder))
        scores = {
            "ramet": lambda: ours.predict(cells, device_type="cpu"),
            "lightgbm": lambda: lightgbm.predict(cells),
            "xgboost": lambda: peer.inplace_predict(cells),
            "ydf": lambda: ydf.predict({"x": cells}),
            "tl2cgen": lambda: compiled(cells),
        }
        compare(f"CPU scores, {name}", len(cells), scores, 1e-5)


def single_rows(rows: workloads.Rows, options: argparse.Namespace) -> None:
    lightgbm = import_peer("lightgbm", "lightgbm-opencl", options.peers)
    cells, labels = rows.features[:CPU_ROWS], rows.labels[:CPU_ROWS]
    ours = ramet.train({"objective": "binary", "verbosity": 0}, ramet.Dataset(cells, labels), 70)
    predictor = _library.Handle("predictor", "predictor_create", ours._model().handle, "")
    peer, config = lightgbm.Booster(model_str=ours.model_to_string()), ctypes.c_void_p()
    peer_library = lightgbm.basic._LIB
    peer_library.LGBM_BoosterPredictForMatSingleRowFastInit(
        peer._handle, 0, 0, -1, 0, cells.shape[1], b"num_threads=1", ctypes.byref(config)
    )
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(__file__).with_name("row_loops.c"), f"{folder}/loops.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", built], check=True)
        loops = ctypes.CDLL(built)

    def loop(name: str, *callee: Any) -> Any:
        results = np.empty(len(cells))
        loops[name](*callee, cells.ctypes, *map(ctypes.c_int64, cells.shape), results.ctypes)
        return results

    own_call = _library._library.ramet_predictor_run_row, predictor.pointer
    peer_call = peer_library.LGBM_BoosterPredictForMatSingleRowFast, config
    calls = {
        "ramet": lambda: loop("ramet_rows", *own_call),
        "lightgbm": lambda: loop("lightgbm_rows", *peer_call),
    }
    compare("one row, 70 x 31 leaves", len(cells), calls, 1e-12)


def hash_through_c(arrays: Any, rows: int, type_code: int, parameters: str) -> Any:
    """`arrays` are the values or offsets, and the bytes, all NumPy's or all CuPy's."""
    on_host = isinstance(arrays[0], np.ndarray)
    results: Any = np.empty_like(arrays[0], np.int32, shape=rows)
    data, text, target = (a.ctypes.data if on_host else a.data.ptr for a in (*arrays, results))
    column = _structs.Column(None, data, arrays[0].itemsize, type_code, text)
    queue = None if on_host else _structs.Queue(_structs.CUDA_STREAM, 1)
    how = 1 << 20, 0, f"verbosity=0 {parameters}"
    _library.call("hash_buckets", column, rows, *how, queue, ctypes.c_void_p(target))
    return results


def hashing(job: str, rows: int, type_code: int, *arrays: Any) -> None:
    resident = [importlib.import_module("cupy").asarray(array) for array in arrays]
    ways = {
        "one CPU core": lambda: hash_through_c(arrays, rows, type_code, "device=cpu num_threads=1"),
        "on the GPU": lambda: hash_through_c(resident, rows, type_code, ""),
        "GPU, with transfers": lambda: hash_through_c(arrays, rows, type_code, "device=gpu"),
    }
    compare(job, rows, ways, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_options(parser)
    parser.add_argument("jobs", nargs="+", choices=("gpu", "cpu", "row", "hash"))
    options = parser.parse_args()
    rows, _ = workloads.load(workloads.WORKLOADS["tall"].scaled(options.share), options)
    print_heading("job", "by", "million rows/s", "ns/row")
    for name in FORESTS:
        if "gpu" in options.jobs:
            gpu_batches(name, rows, options)
        if "cpu" in options.jobs:
            cpu_batches(name, rows, options)
    if "row" in options.jobs:
        single_rows(rows, options)
    if "hash" in options.jobs:
        random = np.random.default_rng(0)
        int64, text32 = 5, 10
        hashing(
            "hash 100M integers", 10**8, int64, random.integers(10**12, size=10**8), np.zeros(1)
        )
        offsets = np.r_[0, random.integers(4, 17, 2 * 10**7).cumsum()].astype(np.int32)
        letters = random.integers(97, 123, offsets[-1], np.uint8)
        hashing("hash 20M strings", 2 * 10**7, text32, offsets, letters)


if __name__ == "__main__":
    main()
