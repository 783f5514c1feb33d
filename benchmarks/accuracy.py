"""Scores the presets on real tables, from the raw files and with no hints, beside CatBoost."""

import argparse
import importlib
import json
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

import ramet
from accuracy_tables import FOR_TUNING, SUITE, Table, write
from measuring import print_heading, print_row

# CatBoost takes half an hour for these. `--trainers catboost` measures them again.
CATBOOST_LOSSES = json.loads(Path(__file__).with_name("catboost_losses.json").read_text())


def with_ramet(preset: str, table: Table, folder: Path, device: str) -> Any:
    parameters = {"objective": table.objective, "preset": preset, "device_type": device}
    model = ramet.train(parameters | {"verbosity": 0}, ramet.Dataset(folder / "train.csv"))
    return lambda: model.predict(folder / "test.csv")


def with_catboost(table: Table, folder: Path) -> Any:
    catboost = importlib.import_module("catboost")
    training, test = (pd.read_csv(folder / f"{name}.csv") for name in ("train", "test"))
    cells = pd.concat([training, test], ignore_index=True).drop(columns="label")
    for column in table.dates.split():
        times = pd.to_datetime(cells[column], utc=True, format="mixed")
        cells[column] = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    strings = list(cells.select_dtypes(exclude=["number", "bool"]))
    cells[strings] = cells[strings].fillna("").astype(str).astype(object)
    texts = table.text.split()
    kinds = {"cat_features": sorted({*strings} - {*texts}), "text_features": texts or None}
    loss = {"regression": "RMSE", "binary": "Logloss", "multiclass": "MultiClass"}[table.objective]
    model = catboost.CatBoost({"loss_function": loss, "verbose": 0, "allow_writing_files": False})
    model.fit(catboost.Pool(cells[: len(training)], training.label, **kinds))
    kind = "RawFormulaVal" if table.objective == "regression" else "Probability"
    return lambda: model.predict(catboost.Pool(cells[len(training) :], **kinds), kind)


def loss_of(table: Table, folder: Path, predictions: Any) -> float:
    labels = pd.read_csv(folder / "test.csv").label
    if table.objective == "regression":
        return float(root_mean_squared_error(labels, predictions))
    classes = predictions.shape[1] if predictions.ndim > 1 else 2
    return float(log_loss(labels, predictions, labels=range(classes)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, tables = parser.add_argument, SUITE | FOR_TUNING
    add("--tables", nargs="+", choices=list(tables), default=list(SUITE))
    add("--trainers", nargs="+", default=["lightgbm", "good", "best"], help="presets, or catboost")
    add("--device", default="auto")
    add("--cache", type=Path, default=Path(tempfile.gettempdir(), "ramet-tables"))
    options = parser.parse_args()

    results: dict[str, list[tuple[float, float]]] = {name: [] for name in options.trainers}
    print_heading("table", "trainer", "loss", "over CatBoost's", "seconds", "CPU seconds")
    for name in options.tables:
        table, folder = tables[name], options.cache / name
        if not (folder / "test.csv").exists():
            write(table, folder)
        for trainer in options.trainers:
            start, cpu_start = time.perf_counter(), time.process_time()
            if trainer == "catboost":
                predict = with_catboost(table, folder)
            else:
                predict = with_ramet(trainer, table, folder, options.device)
            seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
            loss = loss_of(table, folder, predict())
            ratio = loss / CATBOOST_LOSSES.get(name, np.nan)
            results[trainer].append((ratio, seconds))
            print_row(name, trainer, f"{loss:.6g}", f"{ratio:.3f}", seconds, cpu_seconds)

    print_heading("trainer", "geometric mean", "median", "tables won", "worst", "median seconds")
    for trainer, found in results.items():
        ratios, times = np.transpose(found)
        mean, median = np.exp(np.log(ratios).mean()), np.median(ratios)
        summary = f"{mean:.3f}", f"{median:.3f}", (ratios < 1).sum(), f"{ratios.max():.3f}"
        print_row(trainer, *summary, float(np.median(times)))


if __name__ == "__main__":
    main()
