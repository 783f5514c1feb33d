"""No request is dropped in silence, and no work or file is lost."""

import os
import signal
import subprocess

import numpy as np
import pytest
from conftest import QUIET, fit
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import ramet

X = np.random.default_rng(3).normal(size=(600, 3))
Y = X[:, 0] + X[:, 1] ** 2


@pytest.mark.parametrize(
    "parameters",
    [
        {"num_leafs": 5},
        {"drop_rate": 0.5},
        {"subsample": 0.5},
        {"alpha": 0.5},
        {"predict_contrib": True},
        {"output_model": "m.txt"},
    ],
)
def test_an_idle_parameter_warns_even_when_quiet(parameters, capfd):
    with pytest.warns(ramet.RametWarning, match="|".join([*parameters, "bagging_fraction"])):
        fit(X, Y, 1, **parameters)
    assert capfd.readouterr().err == ""


def test_idle_requests_of_other_tasks_are_reported(cli, table):
    cli.train(cli.save("t.csv", table), num_trees=1)
    done = cli.run(
        "predict", data="t.csv", input_model="model.txt", metrics_file="m.csv", num_leaves=4
    )
    assert "metrics_file, num_leaves have no effect on task=predict" in done.stderr
    with pytest.warns(ramet.RametWarning, match="num_iterations"):
        fit(X, Y, 3).predict(X, n_estimators=1)


def test_estimators_take_their_keywords():
    model = ramet.RametRegressor(n_estimators=5, max_bin=20).fit(X, Y, eval_X=X[:99], eval_y=Y[:99])
    assert model.max_bin == 20 and model.best_score_
    np.testing.assert_array_equal(
        model.predict(X, num_iteration=1), model.booster_.predict(X, num_iteration=1)
    )
    model.max_bin = 30
    assert clone(model).set_params(num_leaves=3).get_params()["max_bin"] == 30


def test_subclasses_keep_their_parameters():
    class Own(ramet.RametRegressor):
        def __init__(self, extra=1, **kwargs):
            super().__init__(**kwargs)
            self.extra = extra

    assert clone(Own(extra=2, n_estimators=3)).fit(X, Y).booster_.num_trees() == 3


@pytest.mark.parametrize("objective", ["multiclass", "multiclassova"])
def test_classifiers_keep_scikit_learns_contracts(objective):
    three = np.digitize(Y, [0.5, 1.5])
    model = ramet.RametClassifier(objective=objective, n_estimators=5)
    assert roc_auc_score(three, model.fit(X, three).predict_proba(X), multi_class="ovr") > 0.9
    assert roc_auc_score(Y > 1, model.fit(X, Y > 1).decision_function(X)) > 0.9


def test_a_continued_classifier_keeps_its_classes():
    y = np.array(["a", "b", "c"])[np.digitize(Y, [0.5, 1.5])]
    first = ramet.RametClassifier(n_estimators=20).fit(X, y)
    second = ramet.RametClassifier(n_estimators=1).fit(X[y != "a"], y[y != "a"], init_model=first)
    assert second.score(X, y) > 0.9


@pytest.mark.parametrize(
    "outputs",
    [
        {"output_model": "t.csv.weight"},
        {"output_model": "link"},
        {"metrics_file": "old.txt", "input_model": "old.txt"},
        {"metrics_file": "./same.csv", "importance_file": "same.csv"},
        {"output_model": "run.conf", "config": "run.conf"},
    ],
)
def test_no_output_overwrites_an_input_or_another_output(cli, table, outputs):
    cli.train(cli.save("t.csv", table), output_model="old.txt", num_trees=1)
    (cli.folder / "t.csv.weight").write_text("1\n" * len(table))
    (cli.folder / "run.conf").write_text("num_trees = 1\n")
    (cli.folder / "link").symlink_to("t.csv")
    before = {path: path.read_bytes() for path in cli.folder.iterdir()}
    assert "overwrite" in cli.error(data="t.csv", **outputs)
    assert {path: path.read_bytes() for path in cli.folder.iterdir()} == before


def test_a_failed_report_does_not_cost_the_model(cli, table):
    assert "/dev/full" in cli.error(
        data=cli.save("t.csv", table), output_model="model.txt", importance_file="/dev/full"
    )
    assert "end of trees" in cli.model
    with pytest.warns(ramet.RametWarning, match="/dev/full"):
        assert fit(X, Y, 2, importance_file="/dev/full").num_trees() == 2


def test_replacing_a_file_is_like_writing_it(cli, table):
    cli.save("t.csv", table)
    (cli.folder / "model.txt").symlink_to("target.txt")
    cli.train("t.csv", num_trees=1)
    target = cli.folder / "target.txt"
    owner = 12345 if os.geteuid() == 0 else os.geteuid()
    os.chown(target, owner, -1)
    target.chmod(0o640)
    cli.train("t.csv", num_trees=2)
    assert (target.stat().st_uid, target.stat().st_mode & 0o777) == (owner, 0o640)
    target.chmod(0o444)
    assert "read-only" in cli.error(data="t.csv", output_model="model.txt")

    (cli.folder / "all.txt").write_text("earlier\n")
    with (cli.folder / "all.txt").open("a") as stream:
        words = ["predict", "data=t.csv", "input_model=model.txt", "output_result=/dev/stdout"]
        subprocess.run([cli.program, *words], cwd=cli.folder, stdout=stream, check=True)
    assert (cli.folder / "all.txt").read_text().split()[0] == "earlier"


@pytest.mark.parametrize("ending", ["SIGHUP", "SIGQUIT", "SIGUSR1", "SIGXCPU", "closed log"])
def test_whatever_ends_a_run_leaves_a_checkpoint(cli, table, ending):
    words = [
        f"data={cli.save('t.csv', table)}",
        "output_model=model.txt",
        "train_metric=true",
        "num_trees=10000000",
        "eta=1e-6",
        "device=cpu",
    ]

    def hear_all():
        for number in (signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(
        [cli.program, *words], cwd=cli.folder, stderr=subprocess.PIPE, preexec_fn=hear_all
    ) as process:
        while b"round 3" not in process.stderr.readline():
            pass
        if ending == "closed log":
            process.stderr.close()
        else:
            process.send_signal(getattr(signal, ending))
            process.stderr.read()
    assert process.returncode > 128
    assert (cli.folder / "model.txt.checkpoint").exists()


def test_a_checkpoint_that_a_crash_cut_short_resumes_from_its_last_whole_part(cli, table):
    options = {"num_trees": 9, "valid": cli.save("v.csv", table[:99]), "metrics_file": "curves.csv"}
    cli.train(cli.save("t.csv", table), snapshot_freq=2, **options)
    expected = cli.model, (cli.folder / "curves.csv").read_text()
    checkpoint = cli.folder / "model.txt.checkpoint"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-700])
    assert "resuming after round 6" in cli.train("t.csv", resume=checkpoint, **options)
    assert (cli.model, (cli.folder / "curves.csv").read_text()) == expected


def test_text_from_data_stays_on_its_line_of_the_log(cli, table):
    frame = table.assign(y=np.where(table.y > 0, "a\n[ramet] error: no", "b\x1b[2J"))
    log = cli.train(cli.save("t.csv", frame), objective="binary", num_trees=1)
    assert "\x1b" not in log and "\n[ramet] error" not in log


@pytest.mark.parametrize(
    "launcher", [{"SLURM_STEP_NUM_TASKS": "2"}, {"PMI_SIZE": "2", "PMI_RANK": "0"}]
)
def test_processes_that_mpi_does_not_know_of_are_refused(cli, table, launcher):
    cli.save("part0.csv", table)
    message = cli.error(
        data="part{rank}.csv", pre_partition=True, tree_learner="data", env=launcher
    )
    assert "started 2 processes" in message


def test_a_subset_may_be_a_bootstrap_sample_or_a_mask():
    data = ramet.Dataset(X, Y, params=QUIET)
    assert list(data.subset([5, 0, 5]).get_label()) == list(Y[[0, 5, 5]])
    assert list(data.subset(Y > 3).get_label()) == list(Y[Y > 3])
