"""Cox's and the accelerated failure time objective, and the concordance index."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from conftest import QUIET, fit, trees_of
from scipy import stats

import ramet

NOISES = {"normal": stats.norm, "logistic": stats.logistic, "extreme": stats.gumbel_l}


def patients(rows=1500, seed=0):
    """Whole weeks, so that many times are tied."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 4))
    lives = random.exponential(20 * np.exp(x[:, 0] - np.abs(x[:, 1])))
    watched = random.exponential(25, rows)
    return x, np.ceil(np.minimum(lives, watched)), lives <= watched


def concordance(times, events, risks, weights=None):
    weights = np.ones(len(times)) if weights is None else weights
    outlasts = (times > times[:, None]) | ((times == times[:, None]) & ~events)
    pairs = outlasts * (events * weights)[:, None] * weights
    return (pairs * (1 + np.sign(risks[:, None] - risks)) / 2).sum() / pairs.sum()


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_cox_follows_breslows_likelihood(device):
    x, times, events = patients(500)
    weights = 0.5 + np.arange(500) % 3
    at_risk = times >= times[:, None]

    def shares(scores):
        risks = at_risk * weights * np.exp(scores)
        return risks / risks.sum(1, keepdims=True)

    def naive(scores, _):
        own, counted = shares(scores), weights * events
        return counted @ own - counted, counted @ (own * (1 - own))

    data = ramet.Dataset(x, times, weight=weights, event=events)
    parameters = {"objective": "cox", "metric": ["cox_nloglik", "c_index"], "device_type": device}
    model = ramet.train(QUIET | parameters, data, 5, [data])
    scores = model.predict(x, raw_score=True)
    np.testing.assert_allclose(scores, fit(data, None, 5, objective=naive).predict(x), atol=1e-5)
    np.testing.assert_allclose(model.predict(x), np.exp(scores))
    loss = -np.average(np.log(np.diag(shares(scores)) / weights), weights=weights * events)
    assert model.best_score["training"] == pytest.approx(
        {"cox_nloglik": loss, "c_index": concordance(times, events, scores, weights)}
    )


@pytest.mark.parametrize("scale", [0.2, 1.3])
@pytest.mark.parametrize("noise", NOISES)
def test_aft_follows_scipys_likelihood(noise, scale):
    x, times, events = patients(600)

    def losses(scores):
        z = (np.log(times) - scores) / scale
        return -np.where(
            events, NOISES[noise].logpdf(z) - np.log(scale * times), NOISES[noise].logsf(z)
        )

    data = ramet.Dataset(x, times, event=events)
    parameters = {
        "objective": "aft",
        "aft_loss_distribution": noise,
        "aft_loss_distribution_scale": scale,
    }
    parameters |= {
        "metric": ["aft_nloglik", "c_index"],
        "learning_rate": 0.01,
        "num_leaves": 4,
        "lambda_l2": 5,
    }
    model = ramet.train(QUIET | parameters, data, 2, [data])
    before, after = (model.predict(x, raw_score=True, num_iteration=count) for count in (1, 2))
    assert model.best_score["training"] == pytest.approx(
        {"aft_nloglik": losses(after).mean(), "c_index": concordance(times, events, -after)}
    )
    low, middle, high = (losses(before + step) for step in (-1e-4, 0, 1e-4))
    gradients, hessians = (high - low) / 2e-4, (high - 2 * middle + low) / 1e-8
    leaves = model.predict(x, pred_leaf=True)[:, 1]
    steps = -0.01 * np.bincount(leaves, gradients) / (np.bincount(leaves, hessians) + 5)
    np.testing.assert_allclose(after - before, steps[leaves], rtol=1e-3)


@pytest.mark.parametrize("objective", ["cox", "aft"])
def test_concordance_is_that_of_xgboost(objective):
    (x, times, events), (new, *truth) = patients(3000), patients(2000, 1)
    shared = {"max_depth": 3, "eta": 0.1, "lambda": 1, "min_child_weight": 1}
    ends = {"label_lower_bound": times, "label_upper_bound": np.where(events, times, np.inf)}
    matrix = xgboost.DMatrix(x, np.where(events, times, -times), **ends)
    theirs = xgboost.train(
        shared | {"objective": f"survival:{objective}", "nthread": 1}, matrix, 60
    )
    data, sign = ramet.Dataset(x, times, event=events), 1 if objective == "cox" else -1
    expected = concordance(*truth, sign * theirs.inplace_predict(new))
    for ours in (
        fit(data, None, 60, objective=objective, **shared),
        ramet.train(QUIET | {"objective": objective}, data),
    ):
        assert concordance(*truth, sign * ours.predict(new)) > 0.99 * expected


def test_every_front_end_gives_one_model(cli):
    x, times, events = patients(400)
    frame = pd.DataFrame(x, columns=list("abcd")).assign(died=events, weeks=times)
    job = {
        "objective": "cox",
        "label_column": "name:weeks",
        "event_column": "name:died",
        "num_trees": 5,
    }
    cli.save("t.csv", frame, float_format="%.17g")
    assert "c_index" in cli.metrics(
        "t.csv", cli.save("v.csv", frame[:99]), metric="c_index", save_binary=True, **job
    )
    expected = fit(ramet.Dataset(x, times, event=events), None, 5, objective="cox")
    assert trees_of(cli.model) == trees_of(expected)
    np.testing.assert_array_equal(
        cli.predict(cli.save("u.csv", frame[list("abcd")])), expected.predict(x)
    )
    cli.train("t.csv.bin", objective="cox", num_trees=5)
    estimator = ramet.RametRegressor(objective="cox", n_estimators=5).fit(x, times, event=events)
    named = fit(ramet.Dataset(frame, "weeks", event="died"), None, 5, objective="cox")
    assert (
        trees_of(cli.model) == trees_of(named) == trees_of(estimator.booster_) == trees_of(expected)
    )
    assert "c_index" in cli.run("cv", data="t.csv", metric="c_index", **job).stdout


@pytest.mark.parametrize(
    ("objective", "rows", "message"),
    [
        ("cox", "1,1,0\n-2,1,1", "t.csv:3.*the label is -2, but objective=cox takes no negative"),
        ("aft", "1,1,0\n0,1,1", "t.csv:3.*the label is 0, but objective=aft takes positive"),
        ("cox", "1,1,0\n2,2,1", "t.csv:3.*the event is 2"),
        ("cox", "1,1,0\n2,,1", "t.csv:3.*the event is missing"),
        ("aft", "1,0,0\n2,0,1", "no training row has an observed event"),
    ],
)
def test_labels_that_do_not_fit_are_named(tmp_path, objective, rows, message):
    (tmp_path / "t.csv").write_text(f"time,event,x\n{rows}\n")
    with pytest.raises(ramet.RametError, match=message):
        fit(ramet.Dataset(tmp_path / "t.csv", event="event"), objective=objective)


def test_events_must_be_marked():
    x, times, _ = patients(50)
    with pytest.raises(ramet.RametError, match="give event_column"):
        fit(x, times, objective="cox")
