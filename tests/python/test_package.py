import copy
import gc
import logging
import multiprocessing
import os
import pickle
import signal
import threading
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import ramet

QUIET = {"verbose": -1}
BINARY = QUIET | {"objective": "binary"}


def trees(text):
    return text[text.index("Tree=0") : text.index("end of trees")]


def split(table):
    return table.drop(columns="y").to_numpy(), table.y.to_numpy()


def test_every_kind_of_frame_gives_the_command_lines_trees(cli, flights):
    cli.train(cli.save("f.csv", flights), objective="binary", num_trees=5)
    expected = cli.predict("f.csv")
    y = flights.pop("delayed")
    texts = dict.fromkeys(flights.select_dtypes(exclude="number"), "category")
    arrow = pa.Table.from_pandas(flights.astype(texts))
    for frame in (
        flights,
        flights.astype(texts),
        flights.convert_dtypes(),
        flights.astype(object),
        pl.from_pandas(flights),
        pl.from_arrow(arrow),
        pa.concat_tables([arrow[:1001], arrow[1001:]]),
    ):
        model = ramet.train(BINARY, ramet.Dataset(frame, y), 5)
        assert trees(model.model_to_string()) == trees(cli.model)
        np.testing.assert_array_equal(model.predict(frame), expected)
    np.testing.assert_array_equal(model.predict(flights.iloc[:, ::-1].assign(more=1)), expected)
    np.testing.assert_array_equal(model.predict(cli.folder / "f.csv"), expected)
    with pytest.raises(ValueError, match="carrier"):
        model.predict(flights.drop(columns="carrier"))


def test_arrays_sparse_matrices_and_binary_files_agree(table, tmp_path):
    x, y = split(table)
    ramet.Dataset(x, y).save_binary(tmp_path / "x.bin")
    sources = (
        x,
        x.tolist(),
        scipy.sparse.csr_array(x),
        scipy.sparse.csc_matrix(x),
        tmp_path / "x.bin",
    )
    texts = {trees(ramet.train(QUIET, ramet.Dataset(s, y), 3).model_to_string()) for s in sources}
    assert len(texts) == 1


def test_contiguous_arrays_are_not_copied():
    import tracemalloc

    x = np.random.default_rng(0).random((20000, 50), np.float32)
    tracemalloc.start()
    ramet.train(QUIET, ramet.Dataset(x, x[:, 0]), 1).predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 4


def test_callbacks_and_early_stopping(flights, capsys):
    y = flights.pop("delayed")
    data = ramet.Dataset(flights[:2000], y[:2000])
    curves = {}
    callbacks = [ramet.early_stopping(5), ramet.record_evaluation(curves)]
    callbacks += [ramet.log_evaluation(2), ramet.progress_bar()]
    valid = data.create_valid(flights[2000:], y[2000:])
    model = ramet.train(BINARY, data, 500, [valid], ["test"], callbacks=callbacks)
    losses = curves["test"]["binary_logloss"]
    assert model.best_iteration == np.argmin(losses) + 1 == len(losses) - 5 == model.num_trees()
    assert min(losses) == pytest.approx(log_loss(y[2000:], model.predict(flights[2000:])))
    shown = capsys.readouterr().err
    assert "round 2: test binary_logloss" in shown and "s left" in shown


def test_custom_objectives_metrics_and_schedules(table):
    x, y = split(table)
    data = ramet.Dataset(x, y)
    schedule = [ramet.reset_parameter(learning_rate=[0.5, 0.25, 0.1])]

    def squared(scores, rows):
        return scores - rows.get_label(), np.ones(len(scores))

    def mean_square(scores, rows):
        return "own", np.mean((scores - rows.get_label()) ** 2), False

    own = ramet.train(
        QUIET | {"objective": squared, "metric": "l2"},
        data,
        3,
        [data],
        feval=mean_square,
        callbacks=schedule,
    )
    built_in = ramet.train(QUIET | {"boost_from_average": False}, data, 3, callbacks=schedule)
    np.testing.assert_array_equal(own.predict(x), built_in.predict(x))
    assert [tree["shrinkage"] for tree in own.dump_model()["tree_info"]] == [0.5, 0.25, 0.1]
    assert own.best_score["training"]["own"] == pytest.approx(own.best_score["training"]["l2"])


def test_models_are_pickled_saved_and_continued(table, tmp_path):
    x, y = split(table)
    data = ramet.Dataset(x, y)
    model = ramet.train(QUIET, data, 4).save_model(tmp_path / "m")
    for twin in (
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
        ramet.Booster(model_file=tmp_path / "m"),
    ):
        assert twin.model_to_string() == model.model_to_string()
    longer = ramet.train(QUIET, data, 3, init_model=model)
    np.testing.assert_allclose(longer.predict(x), ramet.train(QUIET, data, 7).predict(x), atol=1e-6)
    assert longer.feature_importance().sum() == 7 * 30


def test_cross_validation_equals_training_on_each_fold(table):
    x, y = split(table)
    data, folds = ramet.Dataset(x, y), list(KFold(3).split(x))
    result = ramet.cv(QUIET, data, 4, folds=folds)
    errors = [
        np.mean((ramet.train(QUIET, data.subset(a), 4).predict(x[b]) - y[b]) ** 2) for a, b in folds
    ]
    assert result["valid l2-mean"][-1] == pytest.approx(np.mean(errors))
    assert result["valid l2-stdv"][-1] == pytest.approx(np.std(errors))
    stopped = ramet.cv(BINARY | {"early_stopping_round": 2, "eta": 0.8}, ramet.Dataset(x, y > 0))
    assert (
        np.argmin(stopped["valid binary_logloss-mean"]) + 1
        == len(stopped["valid binary_logloss-mean"])
        < 100
    )


@pytest.mark.parametrize("callbacks", [[], [ramet.log_evaluation()]])
def test_ctrl_c_interrupts_training(table, callbacks):
    data = ramet.Dataset(*split(table)).construct()
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        ramet.train(QUIET, data, 10**7, callbacks=callbacks)


def test_errors_and_the_log(table, caplog):
    data = ramet.Dataset(*split(table))
    with pytest.raises(ValueError, match="num_leaves=1"):
        ramet.train({"num_leaves": 1}, data)
    with pytest.raises(OSError, match="absent"):
        ramet.Booster(model_file="absent")
    ramet.register_logger(logging.getLogger("test"))
    try:
        ramet.train({"num_leavs": 4}, data, 1)
    finally:
        ramet.register_logger(None)
    assert "num_leaves" in caplog.text


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [ramet.RametClassifier, ramet.RametRegressor])
def test_estimators_pass_scikit_learns_checks(kind):
    check_estimator(kind())


def test_estimators_in_a_parallel_search(table):
    x, y = split(table)
    pipeline = make_pipeline(StandardScaler(), ramet.RametClassifier(n_estimators=20, n_jobs=1))
    grid = {"rametclassifier__num_leaves": [2, 20], "rametclassifier__max_bin": [63]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(x, np.where(y > 0, "up", "down"))
    assert search.best_params_["rametclassifier__num_leaves"] == 20
    peer = lgb.LGBMClassifier(n_estimators=20, num_leaves=20, max_bin=63, verbose=-1)
    expected = cross_val_score(peer, x, y > 0, cv=2).mean()
    assert search.best_score_ == pytest.approx(expected, abs=0.015)


def test_the_ranker_learns_an_order(table):
    x, y = split(table)
    grades, sizes = np.digitize(y, [0, 1, 2]), [30] * 50
    watched = {"eval_set": [(x[1500:], grades[1500:])], "eval_group": [sizes]}
    ranker = ramet.RametRanker(n_estimators=20).fit(x[:1500], grades[:1500], group=sizes, **watched)
    peer = lgb.LGBMRanker(n_estimators=20, verbose=-1).fit(
        x[:1500], grades[:1500], group=sizes, **watched
    )
    found, expected = (model.evals_result_["valid_0"]["ndcg@5"][-1] for model in (ranker, peer))
    assert found == pytest.approx(expected, abs=0.03)


def test_plots_show_names_and_values(flights):
    import matplotlib

    matplotlib.use("agg")
    y = flights.pop("delayed")
    model = ramet.RametClassifier(n_estimators=9).fit(flights, y, eval_set=[(flights, y)])
    assert (
        list(ramet.plot_metric(model).lines[0].get_ydata())
        == model.evals_result_["training"]["binary_logloss"]
    )
    bars = ramet.plot_importance(model, max_num_features=3)
    assert [bar.get_width() for bar in bars.patches] == sorted(
        model.booster_.feature_importance("gain")
    )[-3:]
    names = {
        label.get_text() for label in ramet.plot_shap_summary(model, flights).get_yticklabels()
    }
    assert names == set(flights.columns)
    root = model.booster_.dump_model()["tree_info"][0]["tree_structure"]["split_feature"]
    assert any(
        text.get_text().startswith(flights.columns[root]) for text in ramet.plot_tree(model).texts
    )


def resident_megabytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def test_500_cycles_leave_memory_flat():
    """PoCL's buffers are host memory, so they count too."""
    x = np.random.default_rng(0).random((8000, 20))

    def give_up(env):
        raise ZeroDivisionError

    def cycle(index):
        device = {"device_type": ["cpu", "opencl"][index % 2], "num_threads": 1}
        parameters = QUIET | device | {"num_leaves": 3, "max_bin": 15}
        data = ramet.Dataset(x, x[:, 0])
        if index % 5 == 0:
            with pytest.raises(ZeroDivisionError):
                ramet.train(parameters, data, 2, callbacks=[give_up])
        elif index % 5 == 1:
            with pytest.raises(ValueError):
                ramet.train(parameters | {"objective": "binary"}, data)
        else:
            ramet.train(parameters, data, 1, [data]).predict(x, **device)

    sizes = []
    for index in range(550):
        cycle(index)
        if index in (49, 549):
            sizes.append(resident_megabytes())
    assert sizes[1] - sizes[0] < 10


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_the_cpu_but_not_the_device(table):
    x, y = split(table)
    on_device = ramet.Booster(QUIET | {"device_type": "opencl"}, ramet.Dataset(x, y))
    on_device.update()

    def child():
        model = ramet.train(QUIET, ramet.Dataset(x, y), 1)
        np.testing.assert_array_equal(model.predict(x), on_device.predict(x))
        with pytest.raises(ramet.RametError, match="forked"):
            on_device.update()

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_names_need_no_escaping():
    frame = pd.DataFrame({"a, b": list("xy") * 50, 'say "hi"': range(100), "größe": 1.0})
    data = ramet.Dataset(frame, [0, 1] * 50, categorical_feature=["a, b"])
    model = pickle.loads(pickle.dumps(ramet.train(QUIET, data, 1)))
    assert model.feature_name() == list(frame.columns)
