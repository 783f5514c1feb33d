"""ONNX Runtime predicts what Ramet does."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from conftest import QUIET, fit

import ramet


def run(graph, data):
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    if isinstance(data, np.ndarray):
        cells = {"x": data}
    else:
        cells = {}
        for given in session.get_inputs():
            column = data[given.name]
            if column.dtype.kind == "M":
                column = (column - pd.Timestamp(0)).dt.total_seconds()
            is_text = given.type == "tensor(string)"
            cells[given.name] = (
                column.astype(object).fillna("").to_numpy(object)
                if is_text
                else column.to_numpy(float)
            )[:, None]
    return dict(
        zip(
            (output.name for output in session.get_outputs()), session.run(None, cells), strict=True
        )
    )


def check(model, data):
    found = run(model.to_onnx(), data)
    np.testing.assert_allclose(
        found["prediction"], model.predict(data).reshape(len(data), -1), rtol=2e-5, atol=2e-5
    )
    return found


def orders(rows, seed):
    random = np.random.default_rng(seed)
    shop, item = random.integers(400 + 9 * seed, size=rows), random.integers(60 + seed, size=rows)
    day = pd.Timestamp("2019-06-01") + pd.to_timedelta(random.integers(50000, size=rows), "h")
    x = pd.DataFrame(
        {
            "shop": [f"s{i}" for i in shop],
            "item": item * 3 - 30,
            "day": day,
            "price": random.random(rows),
            "prediction": random.integers(-2, 3, rows),
            "grade": pd.Categorical.from_codes(
                random.integers(3, size=rows), ["low", "mid", "high"], ordered=True
            ),
        }
    )
    y = (
        np.sin(shop)
        + np.cos(item)
        + x.price * x.prediction
        + x.grade.cat.codes
        + day.day_of_week / 3
        + np.sin(day.day_of_year / 20)
        + day.hour / 20
        + day.day / 20
    )
    return x.mask(random.random(x.shape) < 0.05), (y + random.normal(size=rows) / 5).to_numpy()


@pytest.mark.filterwarnings("ignore::ramet.RametWarning")
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {
            "cat_encoding": "native",
            "min_data_per_group": 5,
            "cat_smooth": 2,
            "max_cat_threshold": 99,
        },
        {"zero_as_missing": True},
        {"use_missing": False, "missing": -2},
        {"hash_feature": ["shop"], "hash_buckets": 50, "hash_seed": 3},
        {"objective": "poisson", "interval": 0.8},
        {"objective": "quantile", "alpha": [0.45, 0.5, 0.55]},
        {"reg_sqrt": True, "boosting": "rf", "feature_fraction": 0.6},
        {"objective": "poisson", "offset_column": "name:exposure"},
        {"objective": "quantile", "alpha": [0.2, 0.8], "offset_column": "name:exposure"},
        {"objective": "binary", "sigmoid": 2},
        {"objective": "multiclass", "multi_strategy": "multi_output_tree"},
        {"preset": "good"},
        {"preset": "best", "trials": 3, "nfold": 2},
    ],
)
def test_raw_columns_with_missing_and_unseen_values(parameters):
    (x, y), (new, _) = orders(3000, 0), orders(1000, 1)
    x, new = (rows.assign(exposure=np.arange(len(rows)) % 3 / 2) for rows in (x, new))
    y = {"binary": y > 3, "multiclass": np.digitize(y, [2, 4])}.get(
        parameters.get("objective"), np.abs(y)
    )
    model = fit(x, y, 25, categorical_feature=["item"], **parameters)
    found = run(graph := model.to_onnx(), new)
    expected = model.predict(new).reshape(1000, -1)
    np.testing.assert_allclose(found["prediction_"], expected, rtol=2e-5, atol=2e-5)
    assert [given.name for given in graph.graph.input] == list(x)
    if "class" in found:
        best = expected.argmax(1) if expected.shape[1] > 1 else (expected[:, 0] > 0.5) * 1
        assert list(found["class"][:, 0]) == list(map(str, best))


@pytest.mark.parametrize("unit", ["digits", "milliseconds"])
def test_dates_that_are_numbers(unit):
    days = pd.date_range("1995-01-01", periods=1600, freq="5D")
    x = pd.DataFrame(
        {
            "day": days.strftime("%Y%m%d").astype(int)
            if unit == "digits"
            else (days - pd.Timestamp(0)).total_seconds() * 1000
        }
    )
    y = days.month + days.day / 3 + days.day_of_week + days.day_of_year % 50 / 9
    check(fit(x, y, 20, preset="good", date_feature=["day"]), x)


@pytest.mark.parametrize("objective", ["regression", "binary", "multiclass"])
def test_a_matrix(table, objective):
    y, x = table.pop("y"), table.to_numpy(np.float32)
    y = {"regression": y, "binary": y > 0, "multiclass": np.digitize(y, [0, 1])}[objective]
    check(fit(x, y, objective=objective), x)


def test_ten_thousand_categories_make_a_small_graph():
    codes = np.random.default_rng(0).integers(10000, size=60000)
    x = pd.DataFrame({"id": [f"u{code}" for code in codes]})
    model = fit(x, np.sin(codes), 10, min_data_in_bin=1)
    check(model, x[:3000])
    assert model.to_onnx().ByteSize() < 1e6


def test_what_onnx_cannot_express_is_named():
    random = np.random.default_rng(0)
    words = random.choice(["good", "bad", "soup", "tea", "late", "warm"], (600, 6))
    x, y = (
        pd.DataFrame({"review": [" ".join(row) for row in words], "x": random.random(600)}),
        (words == "good").sum(1),
    )
    with pytest.raises(ramet.RametError, match="free text of 'review'"):
        ramet.train(QUIET | {"text_feature": ["review"]}, ramet.Dataset(x, y)).to_onnx()
    with pytest.raises(ramet.RametError, match="linear_tree"):
        fit(x[["x"]], y, 3, linear_tree=True).to_onnx()
