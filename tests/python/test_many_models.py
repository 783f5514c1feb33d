"""Members, folds and searches: each model is the one that training alone gives."""

import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from conftest import QUIET, fit, trees_of
from sklearn.metrics import mean_squared_error

import ramet

DEVICES = ["cpu", "opencl"]


@pytest.fixture
def data(table):
    return ramet.Dataset(table.drop(columns="y"), table.y)


@pytest.mark.parametrize("device", DEVICES)
def test_members_stop_by_themselves_with_the_bytes_of_training_alone(data, device):
    training, valid = data.subset(range(2000)), data.subset(range(2000, 3000))
    common = QUIET | {"early_stopping_round": 3, "num_threads": 2}
    members = [
        common | {"learning_rate": rate, "num_leaves": leaves, "objective": objective}
        for rate, leaves, objective in [(1, 63, "l2"), (0.5, 7, "l1"), (0.05, 15, "huber")]
    ]
    on_device = [member | {"device_type": device} for member in members]
    models = ramet.train_many(on_device, training, 25, [valid])
    for member, model in zip(members, models, strict=True):
        assert model.model_to_string() == ramet.train(member, training, 25, valid).model_to_string()
    assert models[0].num_trees() < 10 < models[2].num_trees()


def test_members_that_want_other_bins_get_their_own(data):
    members = [QUIET, QUIET | {"max_bin": 15}]
    for member, model in zip(members, ramet.train_many(members, data, 2), strict=True):
        assert model.model_to_string() == ramet.train(member, data, 2).model_to_string()


def test_the_seed_does_not_move_the_bins(table):
    def edges(seed):
        model = fit(table.drop(columns="y"), table.y, 5, seed=seed, bin_construct_sample_cnt=300)
        return trees_of(model)

    assert edges(1) == edges(2)


def test_python_with_callbacks_and_reports_gives_the_command_lines_model(cli, table):
    job = {"learning_rate": 0.9, "num_iterations": 40, "early_stopping_round": 4}
    cli.save("t.csv", table[:2000])
    cli.train("t.csv", valid=cli.save("v.csv", table[2000:]), **job)
    training = ramet.Dataset(str(cli.folder / "t.csv"))
    valid = training.create_valid(str(cli.folder / "v.csv"))
    for extra in {}, {"metrics_file": str(cli.folder / "curves.csv")}:
        for callbacks in [], [ramet.record_evaluation({})]:
            model = ramet.train(QUIET | job | extra, training, 40, valid, callbacks=callbacks)
            assert trees_of(model) == trees_of(cli.model)
    assert model.num_trees() < 36


def test_a_run_with_a_schedule_resumes_from_its_checkpoint(data, tmp_path):
    schedule = ramet.reset_parameter(learning_rate=lambda i: 0.5 / (1 + i))
    job = QUIET | {"boosting": "dart", "snapshot_freq": 2, "output_model": str(tmp_path / "m")}
    unbroken = ramet.train(job | {"snapshot_freq": 100}, data, 9, callbacks=[schedule])

    def crash(env):
        if env.iteration == 5:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        ramet.train(job, data, 9, callbacks=[schedule, crash])
    resume = {"resume": str(tmp_path / "m.checkpoint")}
    assert trees_of(ramet.train(job | resume, data, 9, callbacks=[schedule])) == trees_of(unbroken)


@pytest.mark.parametrize("device", DEVICES)
def test_out_of_fold_predictions_and_the_average_model(cli, table, data, device):
    job = {"num_iterations": 6, "nfold": 3, "device_type": device}
    found = ramet.cv(QUIET | job, data, return_predictions=True, return_cvbooster=True)
    x = table.drop(columns="y")
    each = np.array(found["cvbooster"].predict(x))
    folds = (each == found["predictions"]).argmax(axis=0)
    assert np.bincount(folds).tolist() == [1000] * 3
    for fold in range(3):
        alone = fit(data.subset(np.flatnonzero(folds != fold)), rounds=6)
        assert trees_of(alone) == trees_of(found["cvbooster"].boosters[fold])
    assert found["valid l2-mean"][-1] == pytest.approx(
        mean_squared_error(table.y, found["predictions"])
    )

    outputs = {"output_result": "oof.txt", "output_model": "model.txt"}
    done = cli.run("cv", data=cli.save("t.csv", table), **job | outputs)
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.loadtxt(cli.folder / "oof.txt"), found["predictions"])
    np.testing.assert_allclose(cli.predict("t.csv"), each.mean(axis=0), atol=1e-12)


def test_folds_in_time_never_see_the_future():
    x = np.arange(600.0)[:, None]
    job = QUIET | {"cv_folds": "time", "learning_rate": 1}
    found = ramet.cv(job, ramet.Dataset(x, x[:, 0]), 5, return_predictions=True)["predictions"]
    assert np.isnan(found[:100]).all()
    assert (found[100:] < x[100:, 0]).all()


def test_a_group_column_keeps_repeated_customers_out_of_their_own_training(cli):
    random = np.random.default_rng(0)
    customers = pd.DataFrame({"y": random.normal(size=60), "x": random.normal(size=60)})
    frame = customers.assign(name=[f"c{i}" for i in range(60)]).sample(
        1800, replace=True, random_state=0
    )
    cli.save("t.csv", frame)

    def error(**columns):
        done = cli.run("cv", data="t.csv", output_result="oof.txt", learning_rate=0.5, **columns)
        assert done.returncode == 0, done.stderr
        return mean_squared_error(frame.y, np.loadtxt(cli.folder / "oof.txt"))

    assert error(ignore_column="name:name") < 0.1
    assert error(cv_group_column="name:name") > 0.8


SEARCH = {"trials": 12, "nfold": 2, "num_iterations": 20, "verbosity": 1}


def search(cli, **parameters):
    outputs = {"output_model": "best.txt", "trials_file": "trials.csv", "output_config": "b.conf"}
    done = cli.run("tune", data="t.csv", **SEARCH | outputs | parameters)
    assert done.returncode == 0, done.stderr
    return [(cli.folder / name).read_text() for name in outputs.values()]


def test_the_config_of_a_search_keeps_the_folds_of_its_interval(cli, table):
    cli.save("t.csv", table[:400])
    model, _, _ = search(cli, interval=0.8, nfold=2, cv_seed=5)
    assert cli.run(config="b.conf", output_model="model.txt").returncode == 0
    assert cli.model == model


def test_a_search_has_one_winner_everywhere_which_its_config_trains_again(cli, table):
    cli.save("t.csv", table[:800])
    found = search(cli, device_type="cpu")
    assert search(cli, device_type="opencl", num_threads=1) == found
    assert search(cli, seed=1)[1] != found[1]
    (cli.folder / "b.conf").write_text(found[2])
    assert cli.run(config="b.conf", output_model="model.txt").returncode == 0
    assert cli.model == found[0]

    tuned = ramet.tune(QUIET | SEARCH, ramet.Dataset(str(cli.folder / "t.csv")))
    assert trees_of(tuned.model) == trees_of(found[0])
    assert tuned.best_score == min(trial.score for trial in tuned.trials) < tuned.trials[0].score


def test_a_search_of_the_users_space_drops_hopeless_trials(data):
    training, valid = data.subset(range(1000)), data.subset(range(1000, 2000))
    space = {"num_leaves": [2, 16], "learning_rate": (0.01, 0.3, "log")}
    found = ramet.tune(QUIET, training, 24, space, valid, num_iterations=80)
    assert {trial.params["num_leaves"] for trial in found.trials} == {2, 16}
    dropped = [trial for trial in found.trials if trial.is_dropped]
    assert dropped
    for trial in dropped:
        whole = ramet.train(QUIET | trial.params, training, 80, valid)
        assert trial.rounds < 80
        assert whole.best_score["valid_0"]["l2"] > found.best_score
    assert trees_of(ramet.train(QUIET | found.best_params, training)) == trees_of(found.model)


def test_an_interrupted_search_resumes_to_the_same_result(cli, table):
    cli.save("t.csv", table)
    job = {"trials": 24, "num_iterations": 60, "num_threads": 1}
    unbroken = search(cli, **job)
    (cli.folder / "trials.csv").unlink()
    settings = SEARCH | job | {"output_model": "best.txt", "trials_file": "trials.csv"}
    words = [f"{key}={value}" for key, value in settings.items()]
    with subprocess.Popen([cli.program, "tune", "data=t.csv", *words], cwd=cli.folder) as process:
        while not (cli.folder / "trials.csv").exists() and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert "other data" in cli.error(
        "tune", *words, data="t.csv", seed=5, resume="best.txt.checkpoint"
    )
    assert search(cli, **job, resume="best.txt.checkpoint") == unbroken


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ("num_leafs:2..8", "not a parameter"),
        ("max_bin:15:63", "share their bins"),
        ("lambda_l2:0..1:log", "above 0"),
        ("num_leaves:8..2", "LOW..HIGH"),
        ("feature_fraction:0.5..2", "feature_fraction"),
        ("eta:0.1:0.2,learning_rate:0.3", "twice"),
    ],
)
def test_a_bad_space_is_refused(cli, table, space, message):
    assert message in cli.error("tune", data=cli.save("t.csv", table[:100]), search_space=space)
