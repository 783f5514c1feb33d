"""What the presets choose, and that they leak nothing and give the same bytes everywhere."""

import re
import signal
import subprocess

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from conftest import QUIET, rmse, trees_of
from sklearn.metrics import log_loss
from test_ranks import MPIRUN

import ramet

QUICK_BEST = {"preset": "best", "trials": 3, "nfold": 3, "num_trees": 12}
WORDS = [f"w{a}{b}" for a in "abcdefgh" for b in "klmnopqr"]


def shop(rows, seed=0):
    """A label that needs a weekday, two words, a cross of categories and a ratio."""
    random = np.random.default_rng(seed)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1500, size=rows), "D")
    notes = [" ".join(words) for words in random.choice(WORDS, (rows, 6))]
    store, item = random.integers(12, size=rows), random.integers(9, size=rows)
    price, size = random.uniform(1, 9, (2, rows))
    has = pd.Series(notes).str.contains
    y = 2.0 * (dates.day_of_week == 5) + 2 * has("wak") - 2 * has("wbl") + price / size / 2
    y += np.random.default_rng(9).normal(size=(12, 9))[store, item] + random.normal(size=rows) / 4
    columns = {"y": y, "day": dates.strftime("%Y-%m-%d"), "note": notes}
    columns |= {"store": [f"s{i}" for i in store], "item": [f"i{i}" for i in item]}
    return pd.DataFrame(columns | {"price": price, "size": size}).round(3)


def train(frame, **parameters):
    return ramet.train(QUIET | parameters, ramet.Dataset(frame, "y"))


def test_which_preset_is_in_force(cli, table):
    data = cli.save("t.csv", table[:300])
    assert "preset=good chose num_iterations=" in cli.train(data)
    assert "preset=lightgbm, since the job names its rounds" in cli.train(data, num_trees=100)
    named = trees_of(cli.model)
    for parameters in ({"learning_rate": 0.1}, {"preset": "lightgbm"}):
        cli.train(data, **parameters)
        assert trees_of(cli.model) == named
    stepped = ramet.Booster(QUIET, ramet.Dataset(cli.folder / data))
    for _ in range(100):
        stepped.update()
    assert trees_of(stepped) == named
    assert "preset=good is for whole runs" in cli.error("cv", data=data, preset="good")


def test_good_beats_lightgbms_defaults_and_loads_there(table):
    training, test = table[:2000], table[2000:]
    model = train(training)
    x = test.drop(columns="y")
    peer = lgb.train({"verbose": -1}, lgb.Dataset(training.drop(columns="y"), training.y))
    assert rmse(model.predict(x), test.y) < 0.95 * rmse(peer.predict(x), test.y)
    loaded = lgb.Booster(model_str=model.model_to_string())
    np.testing.assert_allclose(loaded.predict(x), model.predict(x), rtol=1e-12)


def test_given_parameters_win(table):
    model = train(table[:500], preset="good", num_leaves=3, num_trees=17, lambda_l2=0)
    assert [tree["num_leaves"] for tree in model.dump_model()["tree_info"]] == [3] * 17
    listed = ramet.Booster(model_str=model.model_to_string()).params
    assert listed["lambda_l2"] == 0
    assert listed["learning_rate"] == model.params["learning_rate"] != 0.1


def test_a_validation_set_finds_the_rounds(table):
    data = ramet.Dataset(table[:500], "y")
    curves = {}
    model = ramet.train(
        QUIET,
        data,
        valid_sets=[data.create_valid(table[500:1500], "y")],
        callbacks=[ramet.record_evaluation(curves)],
    )
    assert model.num_trees() == model.best_iteration == np.argmin(curves["valid_0"]["l2"]) + 1


def test_a_metric_that_is_soon_perfect_does_not_end_the_run(cli, table):
    frame = table[:600].assign(y=(table.d > 0) * 1)
    files = cli.save("t.csv", frame[:300]), cli.save("v.csv", frame[300:])
    reached = cli.metrics(*files, objective="binary", metric="auc,binary_logloss")
    assert reached["auc"] == 1
    assert reached["binary_logloss"] < 0.01


@pytest.mark.parametrize("preset", [{}, QUICK_BEST], ids=["good", "best"])
def test_every_front_end_and_the_models_parameters_give_one_model(cli, preset):
    frame = shop(300)
    cli.train(cli.save("t.csv", frame), save_binary="true", **preset)
    expected = cli.model
    assert train(frame, **preset).model_to_string() == expected
    estimator = ramet.RametRegressor(**preset).fit(frame.drop(columns="y"), frame.y)
    assert trees_of(estimator.booster_) == trees_of(expected)
    cli.train("t.csv.bin", **preset)
    assert cli.model == expected
    assert train(frame, **ramet.Booster(model_str=expected).params).model_to_string() == expected


@pytest.mark.parametrize(
    "preset", [{"preset": "good", "num_trees": 12}, QUICK_BEST], ids=["good", "best"]
)
def test_devices_ranks_and_storage_give_the_same_bytes(cli, preset):
    data = cli.save("t.csv", shop(400))
    job = preset | {"early_stopping_round": 1, "learning_rate": 0.7, "num_leaves": 4}
    cli.train(data, device_type="cpu", num_threads=1, **job)
    expected = cli.model
    for other in (
        {"device_type": "opencl"},
        {"num_threads": 3, "is_enable_sparse": "false", "enable_bundle": "false"},
    ):
        cli.train(data, **job | other)
        assert cli.model == expected
    words = [f"{key}={value}" for key, value in (job | {"num_threads": 1}).items()]
    command = [*MPIRUN, "-n", "2", cli.program, f"data={data}", "output_model=model.txt", *words]
    (cli.folder / "model.txt").unlink()
    subprocess.run(command, cwd=cli.folder, check=True, timeout=120)
    assert cli.model == expected


@pytest.mark.parametrize("preset", [{}, {"preset": "best", "trials": 2}], ids=["good", "best"])
@pytest.mark.parametrize(
    "objective",
    [
        "regression",
        "regression_l1",
        "huber",
        "quantile",
        "mape",
        "poisson",
        "gamma",
        "tweedie",
        "binary",
        "multiclass",
        "multiclassova",
        "cross_entropy",
        "lambdarank",
        "rank_xendcg",
    ],
)
def test_thirty_rows_suffice_for_every_objective(objective, preset):
    x = np.random.default_rng(0).normal(size=(30, 2))
    is_high = x[:, 0] > 0
    y = is_high + (objective in ("gamma", "mape")) * 1.0
    if "multi" in objective:
        y[0] = 2  # a class of one row
    data = ramet.Dataset(x, y, group=[10] * 3 if "rank" in objective else None)
    parameters = (
        QUIET
        | preset
        | {"objective": objective}
        | ({"alpha": 0.5} if objective == "quantile" else {})
    )
    scores = ramet.train(parameters, data).predict([[-1.5, 0], [1.5, 0]]).reshape(2, -1)
    low, high = scores[:, min(1, scores.shape[1] - 1)]
    assert high > low + (0 if "rank" in objective else 0.3)  # a ranker's scores have no scale


@pytest.mark.parametrize("preset", ["good", "best"])
def test_shuffled_labels_give_a_constant(cli, preset):
    random = np.random.default_rng(1)
    frame = shop(4000).assign(
        y=random.integers(2, size=4000), id=[f"u{i}" for i in random.integers(900, size=4000)]
    )
    log = cli.train(cli.save("t.csv", frame[:2000]), objective="binary", preset=preset)
    estimate = re.findall(r"binary_logloss ([\d.]+)", log)[-1]
    assert float(estimate) == pytest.approx(np.log(2), abs=0.003)
    chances = cli.predict(cli.save("test.csv", frame[2000:]))
    assert log_loss(frame.y[2000:], chances) == pytest.approx(np.log(2), abs=0.003)


def test_held_out_rows_keep_groups_apart(cli):
    """Each customer's rows are alike, and their labels are noise."""
    random = np.random.default_rng(2)
    customer = np.repeat(np.arange(150), 6)
    frame = pd.DataFrame(random.normal(size=(150, 4))[customer], columns=list("yabc"))
    data = cli.save("t.csv", frame.assign(customer=customer))

    def estimate(**parameters):
        return float(re.findall(r"l2 ([\d.e-]+) on held-out", cli.train(data, **parameters))[0])

    assert estimate(ignore_column="name:customer") < 0.3 * frame.y.var()
    assert estimate(cv_group_column="name:customer") > 0.9 * frame.y.var()


def test_best_beats_good_and_knows_its_loss(cli):
    data, test = cli.save("t.csv", shop(1200)), shop(2000, 1)
    cli.save("test.csv", test)
    losses = {}
    for preset in ("lightgbm", "good", "best"):
        log = cli.train(
            data, preset=preset, valid="test.csv" if preset == "best" else "", trials=3, nfold=3
        )
        losses[preset] = rmse(cli.predict("test.csv"), test.y) ** 2
    assert losses["best"] < 0.85 * losses["good"]
    assert losses["good"] < 0.6 * losses["lightgbm"]
    estimate = float(re.search(r"estimate for new rows: l2 (\S+)", log)[1])
    assert losses["best"] < estimate < 2 * losses["best"]
    assert float(re.findall(r"valid_1: l2 (\S+)", log)[-1]) == pytest.approx(losses["best"], 1e-5)


@pytest.mark.parametrize(
    ("preset", "line"), [("good", "preset=good"), ("good", "fingerprints"), ("best", "estimate")]
)
def test_an_interrupted_run_resumes_to_the_same_bytes(cli, preset, line):
    job = {"preset": preset, "trials": 2, "nfold": 2, "num_threads": 1}
    cli.train(cli.save("t.csv", shop(1200)), **job)
    expected = cli.model
    words = [f"{key}={value}" for key, value in job.items()]
    with subprocess.Popen(
        [cli.program, "data=t.csv", "output_model=model.txt", *words],
        cwd=cli.folder,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        next(text for text in process.stderr if text.startswith(f"[ramet] {line}"))
        process.send_signal(signal.SIGINT)
        assert "add resume=" in process.stderr.read()
    assert "other" in cli.error(
        data=cli.save("u.csv", shop(1200, 1)), resume="model.txt.checkpoint", **job
    )
    assert "resuming" in cli.train("t.csv", resume="model.txt.checkpoint", **job)
    assert cli.model == expected
