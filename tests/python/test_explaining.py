"""SHAP interactions, explanations, permutation importance, partial dependence and the report."""

import html
import shutil
import subprocess

import lightgbm
import matplotlib
import numpy as np
import pandas as pd
import pytest
import shap
from conftest import QUIET, fit
from matplotlib import pyplot
from sklearn import inspection

import ramet

matplotlib.use("agg")
SCRIPT = "<script>document.body.remove()</script>"


@pytest.fixture
def shops():
    random = np.random.default_rng(0)
    town, size = random.choice(["Lyon", "Nice", SCRIPT], 800), random.uniform(1e4, 2e4, 800)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(400, size=800), "D")
    sales = size / 5e3 * (town == "Nice") + 2 * (day.day_of_week == 5) + random.normal(size=800) / 9
    return pd.DataFrame(
        {"town": town, f"size {SCRIPT}": size, "day": day, "noise": random.random(800)}
    ), sales


@pytest.mark.parametrize("objective", ["regression", "multiclass"])
def test_interactions_are_those_of_the_shap_package_on_every_device(table, objective):
    y = table.pop("y")
    x = table.assign(unused=1.0).to_numpy()
    model = fit(
        x,
        y if objective == "regression" else np.digitize(y, [0, 1]),
        12,
        objective=objective,
        num_leaves=70,
        min_data=3,
    )
    found = model.predict(x[:300], pred_interactions=True)
    theirs = shap.TreeExplainer(
        lightgbm.Booster(model_str=model.model_to_string())
    ).shap_interaction_values(x[:300])
    # The package adds up the trees of all classes.
    ours = found if found.ndim == 3 else found.sum(1)
    np.testing.assert_allclose(ours[:, :-1, :-1], theirs, atol=1e-10)
    np.testing.assert_allclose(
        found.sum(-1).reshape(300, -1), model.predict(x[:300], pred_contrib=True), atol=1e-10
    )
    for weak in ({}, {"gpu_disable": "fp64"}):
        np.testing.assert_array_equal(
            model.predict(x[:300], pred_interactions=True, device_type="opencl", **weak), found
        )


def test_interactions_on_paths_of_many_features():
    x = np.random.default_rng(0).random((3000, 14))
    model = fit(x, (x > 0.12).all(1), 2, num_leaves=40, min_data=2)
    theirs = shap.TreeExplainer(
        lightgbm.Booster(model_str=model.model_to_string())
    ).shap_interaction_values(x[:40])
    np.testing.assert_allclose(
        model.predict(x[:40], pred_interactions=True)[:, :-1, :-1], theirs, atol=1e-10
    )


def test_derived_features_are_explained_by_their_columns(shops):
    x, y = shops
    model = ramet.train(QUIET, ramet.Dataset(x, y))
    pairs, explained = (
        model.predict(x[:99], pred_interactions=True),
        model.explain(x[x.columns[::-1]][:99]),
    )
    np.testing.assert_allclose(pairs.sum(2)[:, :-1], explained.values, atol=1e-10)
    np.testing.assert_allclose(pairs, pairs.transpose(0, 2, 1), atol=1e-12)
    np.testing.assert_allclose(
        explained.values.sum(1) + explained.base_values, model.predict(x[:99]), atol=1e-10
    )
    assert list(explained.display_data[:, 0]) == list(x.town[:99])
    for plot, part in (
        (shap.plots.beeswarm, explained),
        (shap.plots.bar, explained),
        (shap.plots.heatmap, explained),
        (shap.plots.violin, explained),
        (shap.plots.waterfall, explained[0]),
        (shap.plots.scatter, explained[:, "town"]),
    ):
        plot(part, show=False)
        pyplot.close("all")
    assert (
        ramet.plot_tree(model, max_depth=99).texts
        and len(model.trees_to_dataframe()) > model.num_trees()
    )


def test_importance_and_dependence_are_those_of_scikit_learn(shops):
    x, y = shops
    model = ramet.RametRegressor(n_estimators=30, max_cat_to_onehot=9).fit(x, y)
    ours = ramet.permutation_importance(model, x, y, n_repeats=9)
    theirs = inspection.permutation_importance(
        model, x, y, scoring="neg_mean_squared_error", n_repeats=9, random_state=0
    )
    assert ours == pytest.approx(
        dict(zip(x, theirs.importances_mean, strict=True)), rel=0.1, abs=0.01
    )
    assert next(iter(ours)) == "town"
    for name in x.columns[:2]:
        values, means = ramet.partial_dependence(model, x, name)
        theirs = inspection.partial_dependence(
            model, x, [name], custom_values={name: np.array(values)}, categorical_features=["town"]
        )
        np.testing.assert_allclose(means, theirs.average[0])
    assert ramet.partial_dependence(model, x, "day", 5)[0] == sorted(
        ramet.partial_dependence(model, x, 2, 5)[0]
    )


def test_plots_speak_plainly(shops):
    x, y = shops
    model = fit(x.assign(noise=(y > 2) * 1.0), y, 2, max_cat_to_onehot=9)
    texts = [text.get_text() for text in ramet.plot_tree(model, max_depth=99).texts]
    assert "noise\n≤ 0" in texts and any("day\n≤ 202" in text for text in texts)
    assert not any("e+" in text or "e-" in text for text in texts if "≤" in text)
    cut = ramet.plot_tree(model, max_depth=1, figsize=(3, 2))
    assert any("leaves not shown" in text.get_text() for text in cut.texts)
    assert tuple(cut.figure.get_size_inches()) == (3, 2)
    assert "Nice" in [text.get_text() for text in ramet.plot_shap_summary(fit(x, y), x).texts]


@pytest.mark.parametrize(
    "kind", ["regression", "binary", "multiclass", "interval", "targets", "array"]
)
def test_a_browser_shows_the_report(shops, tmp_path, kind):
    x, y = shops
    labels = {
        "binary": np.where(y > 2, "high", SCRIPT),
        "multiclass": np.digitize(y, [1, 3]),
        "targets": np.c_[y, -y],
    }.get(kind, y)
    x = x.select_dtypes("float").to_numpy() if kind == "array" else x
    estimator = ramet.RametClassifier if kind in ("binary", "multiclass") else ramet.RametRegressor
    model = estimator(n_estimators=15, interval=0.9 if kind == "interval" else 0).fit(
        x[:500], labels[:500]
    )
    ramet.report(
        model if kind == "binary" else model.booster_,
        x[500:],
        labels[500:],
        tmp_path / "report.html",
    )
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page and "src=" not in page
    if kind == "binary":
        browser = [
            shutil.which("chromium"),
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            f"--user-data-dir={tmp_path}",
            "--dump-dom",
        ]
        page = subprocess.run(
            [*browser, tmp_path / "report.html"], capture_output=True, text=True, check=True
        ).stdout
        assert html.escape(SCRIPT) in page and ">Nice<" in page
    name, value = model.booster_.eval(x[500:], label=model._encode(labels[500:]))[0][1:3]
    for part in (
        "Learning curve",
        "Importance",
        "Partial dependence",
        "Worst errors",
        f"<td>{name}</td><td>{str(value)[:4]}",
    ):
        assert part in page


@pytest.mark.filterwarnings("error")
def test_a_report_on_a_blend_with_rare_categories_has_nothing_to_warn_of(tmp_path):
    random = np.random.default_rng(0)
    shops = np.append(random.integers(5, size=396), [5, 6, 7, 8])
    x, y = pd.DataFrame({"shop": [f"s{i}" for i in shops]}), shops + random.normal(size=400)
    job = {"objective": "regression_l1", "preset": "best", "trials": 1, "nfold": 2}
    model = fit(ramet.Dataset(x, y, init_score=y / 9), None, 5, **job)
    ramet.report(model, x, y, tmp_path / "report.html", init_score=y / 9)
    assert len(ramet.partial_dependence(model, x, "shop", base_margin=y / 9)[0]) == 9
    assert "Learning curve" in (tmp_path / "report.html").read_text()
