"""Real data sets, against the figures that LightGBM reaches on them."""

import csv
import shutil

import numpy as np
import pytest

# (set, variant): training file, test file, whether side files come along, parameters
RUNS = {
    ("higgs-sample", "with .weight"): ("binary.train", "binary.test", True, {}),
    ("higgs-sample", "without .weight"): ("binary.train", "binary.test", False, {}),
    ("regression", "with .init"): ("regression.train", "regression.test", True, {}),
    ("regression", "without .init"): ("regression.train", "regression.test", False, {}),
    ("multiclass", "plain"): ("multiclass.train", "multiclass.test", False, {}),
    ("diamonds", "all columns"): (
        "diamonds.train.csv.gz",
        "diamonds.test.csv",
        False,
        {"label": "name:price"},
    ),
    ("tate", "all columns"): ("tate.train.csv", "tate.test.csv", False, {}),
    ("flights", "all columns"): ("flights.train.csv.gz", "flights.test.csv.gz", False, {}),
    ("flights", "without tailnum"): (
        "flights.train.csv.gz",
        "flights.test.csv.gz",
        False,
        {"ignore_column": "name:tailnum"},
    ),
}


def worst_allowed(row):
    """Half a range's width past LightGBM's wider range; for sets with text, at least 0.5%."""
    ranges = [(float(row[f"{kind}_min"]), float(row[f"{kind}_max"])) for kind in ("bin", "leaf")]
    low, high = max(ranges, key=lambda ends: ends[1] - ends[0])
    slack, value = (high - low) / 2, float(row["value"])
    if row["set"] in ("diamonds", "tate", "flights"):
        low, high, slack = min(low, value * 0.995), max(high, value * 1.005), 0
    return low - slack if row["better"] == "higher" else high + slack


@pytest.mark.parametrize(("name", "variant"), RUNS)
def test_reaches_lightgbms_quality(cli, real_data, name, variant):
    train, test, with_side_files, parameters = RUNS[name, variant]
    for path in (real_data / name).iterdir():
        if with_side_files or path.name in (train, test):
            shutil.copyfile(path, cli.folder / path.name)
    with (real_data / "reference.tsv").open() as file:
        rows = [
            row
            for row in csv.DictReader(file, delimiter="\t")
            if (row["set"], row["variant"]) == (name, variant)
        ]
    parameters = parameters | {"cat_encoding": "native", "preset": "lightgbm"}
    parameters = parameters | dict(pair.split("=") for pair in rows[0]["parameters"].split())
    reached = cli.metrics(train, test, metric=",".join(row["metric"] for row in rows), **parameters)
    for row in rows:
        sign = 1 if row["better"] == "higher" else -1
        assert sign * reached[row["metric"]] >= sign * worst_allowed(row), row["metric"]


def test_many_valued_text_helps_instead_of_hurting(cli, real_data):
    flights = (real_data / "flights" / f"flights.{part}.csv.gz" for part in ("train", "test"))
    assert cli.metrics(*flights, objective="binary", metric="auc", num_trees=100)["auc"] >= 0.778
    tate = (real_data / "tate" / f"tate.{part}.csv" for part in ("train", "test"))
    assert cli.metrics(*tate, metric="rmse", num_trees=100)["rmse"] <= 4.0


def test_agaricus_is_separated(cli, real_data):
    files = (real_data / "agaricus" / f"agaricus.{part}" for part in ("train", "test"))
    reached = cli.metrics(*files, objective="binary", metric="auc,binary_logloss")
    assert reached["auc"] == 1 and reached["binary_logloss"] < 1e-4


@pytest.mark.parametrize("wild", ["weight", "target"])
def test_one_wild_row_does_not_drown_the_others(cli, real_data, wild):
    rows = np.loadtxt(real_data / "regression" / "regression.train")
    shutil.copyfile(real_data / "regression" / "regression.test", cli.folder / "test")
    options = {}
    if wild == "weight":
        np.savetxt(cli.folder / "train.weight", np.r_[1e9, np.ones(len(rows) - 1)])
    else:
        rows[0, 0] = 1e9
        options = {
            "boost_from_average": False,
            "min_data_in_leaf": 1,
            "min_data_in_bin": 1,
            "num_trees": 100,
        }
    np.savetxt(cli.folder / "train", rows, delimiter="\t")
    assert cli.metrics("train", "test", **options)["l2"] < 0.19
