"""Defaults give sound numbers, and metrics are honest."""

import itertools
import re

import numpy as np
import pandas as pd
import pytest
from conftest import QUIET, fit, rmse, trees_of
from sklearn.metrics import log_loss, ndcg_score, roc_auc_score

import ramet

RANDOM = np.random.default_rng(2)
X = RANDOM.normal(size=(1500, 3))
Y = X[:, 0] + X[:, 1] ** 2 + RANDOM.normal(size=1500) / 4


def fit_on_both(*arguments, **parameters):
    model = fit(*arguments, **parameters)
    assert trees_of(fit(*arguments, **parameters, device_type="opencl")) == trees_of(model)
    return model


def last_metrics(parameters, training, valid, **options):
    return ramet.train(QUIET | parameters, training, 2, [valid], **options).best_score["valid_0"]


def test_a_barren_sample_of_features_does_not_end_training():
    x = np.c_[X[:, 0], np.eye(1500, 9)]
    model = fit_on_both(x, X[:, 0], 300, feature_fraction=0.1, min_data_in_bin=1, num_leaves=8)
    assert model.num_trees() == 300 and rmse(model.predict(x), X[:, 0]) < 0.3


def test_rare_classes_do_not_diverge():
    shares = 0.7 ** np.arange(24)
    y = np.r_[np.arange(24), RANDOM.choice(24, 3000, p=shares / shares.sum())]
    x = RANDOM.normal(size=(24, 4))[y] * 2 + RANDOM.normal(size=(len(y), 4))
    model = fit(x, y, 60, objective="multiclass", num_leaves=8)
    losses = [log_loss(y, model.predict(x, num_iteration=rounds)) for rounds in range(5, 61, 5)]
    assert (np.diff(losses) < 0).all()


@pytest.mark.parametrize("objective", ["huber", "fair"])
@pytest.mark.parametrize("scale", [1e-3, 30, 1e4, 1e9])
def test_robust_losses_learn_at_any_scale(objective, scale):
    wild = Y + 100 * (np.arange(1500) % 100 == 0) * (scale > 1)
    model = fit_on_both(X, wild * scale, 60, objective=objective, num_leaves=15)
    assert np.median(np.abs(model.predict(X) / scale - Y)) < 0.25


def test_labels_keep_double_precision():
    assert rmse(fit_on_both(X, Y + 1.7e9).predict(X) - 1.7e9, fit(X, Y).predict(X)) < 0.05


@pytest.mark.parametrize(
    "parameters", [{}, {"objective": "l1"}, {"objective": "binary", "is_unbalance": True}]
)
def test_weightless_rows_are_as_good_as_absent(parameters):
    frame = pd.DataFrame(X).assign(
        shop=RANDOM.integers(0, 300, 1500).astype(str), few=RANDOM.choice(list("abc"), 1500)
    )
    weights, y = RANDOM.integers(0, 3, 1500), (Y > 1) if "is_unbalance" in parameters else Y
    kept = weights > 0
    parameters = parameters | {"rounds": 5, "bin_construct_sample_cnt": 500}
    with_them = fit_on_both(ramet.Dataset(frame, y, weight=weights), **parameters)
    without = fit(ramet.Dataset(frame[kept], y[kept], weight=weights[kept]), **parameters)
    # Only the fingerprint tells that the data was not the same.
    texts = {re.sub("ramet_data=.*", "", each.model_to_string()) for each in (with_them, without)}
    assert len(texts) == 1


def test_the_range_of_a_feature_covers_all_rows():
    x = np.c_[X[:, 0], X[:, 1] * (X[:, 2] > 1)]
    infos = fit(x, Y, 1, bin_construct_sample_cnt=100).dump_model()["feature_infos"].values()
    assert [(info["min_value"], info["max_value"]) for info in infos] == list(
        zip(x.min(0), x.max(0), strict=True)
    )


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_tied_scores_count_as_the_mean_over_their_orders(device):
    training = ramet.Dataset(X, np.digitize(Y, [0, 1, 2]), group=[10] * 150)
    x, labels = X[[0, 0, 0, 1, 1, 2]], np.array([2, 0, 1, 0, 3, 1])
    parameters = {"objective": "lambdarank", "metric": "ndcg,map", "eval_at": 4, "device": device}
    found = last_metrics(parameters, training, ramet.Dataset(x, labels, group=[6]))
    scores = fit(training, rounds=2, objective="lambdarank").predict(x)
    assert found["ndcg@4"] == pytest.approx(ndcg_score([2**labels - 1], [scores], k=4))
    precisions = []
    for order in map(list, itertools.permutations(range(6))):
        hits = labels[order][np.argsort(-scores[order], kind="stable")][:4] > 0
        precisions.append((hits * hits.cumsum() / np.arange(1, 5)).sum() / 4)
    assert found["map@4"] == pytest.approx(np.mean(precisions))


def test_an_undefined_metric_is_nan_and_stops_nothing(cli):
    cli.save("t.csv", pd.DataFrame({"y": Y > 1, "x": X[:, 0]}))
    cli.save("v.csv", pd.DataFrame({"y": False, "x": X[:, 0]}))
    log = cli.train(
        "t.csv", valid="v.csv", objective="binary", metric="auc", early_stopping=2, num_trees=9
    )
    assert "one class" in log and "round 9  valid_1: auc nan" in log


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_auc_mu_of_many_classes_leaves_out_absent_ones(device):
    y = np.arange(1500) % 12
    x, held = X + y[:, None] / 9, y != 3
    parameters = {"objective": "multiclass", "metric": "auc_mu", "device": device}
    found = last_metrics(parameters, ramet.Dataset(x, y), ramet.Dataset(x[held], y[held]))
    scores = fit(x, y, 2, objective="multiclass").predict(x, raw_score=True)
    pairs = [(i, j, (y == i) | (y == j)) for i, j in itertools.combinations(set(y[held]), 2)]
    expected = np.mean(
        [roc_auc_score(y[own] == i, (scores[:, i] - scores[:, j])[own]) for i, j, own in pairs]
    )
    assert found["auc_mu"] == pytest.approx(expected)


def test_a_forests_contributions_add_up_to_its_prediction():
    model = fit(X, Y, 7, boosting="rf", feature_fraction=0.7)
    for device in ("cpu", "opencl"):
        np.testing.assert_allclose(
            model.predict(X, pred_contrib=True, device=device).sum(1), model.predict(X)
        )


def test_label_means_are_net_of_offsets():
    which = RANDOM.integers(0, 300, 15000)
    risk, offsets = RANDOM.normal(0, 0.5, 300)[which], RANDOM.normal(0, 1.5, 300)[which]
    frame = {"postcode": [f"P{i}" for i in which]}
    data = ramet.Dataset(frame, RANDOM.poisson(np.exp(risk + offsets)), init_score=offsets)
    model = fit_on_both(data, rounds=60, objective="poisson")
    assert np.std(model.predict(frame, raw_score=True, base_margin=0 * offsets) - risk) < 0.25


def test_label_means_keep_interactions_only_where_there_are_some(cli):
    which, x = RANDOM.integers(0, 300, 9000), RANDOM.normal(size=9000)
    frame = pd.DataFrame(
        {"y": RANDOM.normal(size=9000) + which % 7 + x, "x": x, "shop": [f"s{i}" for i in which]}
    )
    assert "interacts" not in cli.train(cli.save("t.csv", frame), num_trees=1)
    truth = 3 * x * (which % 2 * 2 - 1)
    model = fit_on_both(frame[["x", "shop"]], truth + RANDOM.normal(size=9000), 60)
    assert rmse(model.predict(frame), truth) < 1.2
