"""Jobs on a cluster of processes give the model of one process, whatever happens to the workers."""

import logging
import os
import pickle
import signal
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from distributed import Client, LocalCluster
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

import ramet
import ramet.dask
from ramet.dask import DaskRametClassifier, DaskRametRanker, DaskRametRegressor

JOB = {"objective": "binary", "num_leaves": 15, "verbosity": 0, "device_type": "cpu"}


def start_cluster(workers, **options):
    settings = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    return LocalCluster(workers, silence_logs=logging.CRITICAL, **settings | options)


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(3) as cluster, Client(cluster) as client:
        yield cluster, client


@pytest.fixture
def client(cluster, request):
    """With three workers, unless the test says otherwise."""
    cluster, client = cluster
    workers = getattr(request, "param", 3)
    cluster.scale(workers)
    while len(client.nthreads()) != workers:
        time.sleep(0.05)
    return client


def cut(table, *cuts):
    """A Dask frame or array whose partitions start at those rows."""
    bounds = list(zip([0, *cuts], [*cuts, table.shape[0]], strict=True))
    if isinstance(table, np.ndarray):
        return da.from_array(table, (tuple(end - first for first, end in bounds), *table.shape[1:]))
    parts = [dask.delayed(table.iloc[first:end]) for first, end in bounds]
    return dd.from_delayed(parts, meta=table.iloc[:0])


def text(model):
    return getattr(model, "booster_", model).model_to_string()


@pytest.fixture
def delays(flights):
    """Sorted, so that the shards differ in their labels, categories and missing values."""
    frame = flights.sort_values(["delayed", "origin"], ignore_index=True)
    frame.loc[:1100, "carrier"] = None
    return frame.drop(columns="delayed"), frame.delayed


@pytest.mark.parametrize("device", ["cpu", "opencl"])
@pytest.mark.parametrize("client", [1, 2, 3], indirect=True)
def test_any_number_of_workers_gives_the_bytes_of_one_process(client, delays, device):
    x, y = delays
    job = JOB | {"bagging_fraction": 0.7, "bagging_freq": 1, "bin_construct_sample_cnt": 1000}
    alone = ramet.train(job, ramet.Dataset(x, y), 5)
    features, labels = cut(x, 0, 3, 700, 700, 2900), cut(y, 1500)
    model = ramet.dask.train(client, job | {"device_type": device}, features, labels, 5)
    assert text(model) == text(alone)
    predictions = ramet.dask.predict(client, model, features)
    assert predictions.npartitions == 6
    np.testing.assert_array_equal(predictions.compute(), alone.predict(x))


def test_early_stopping_and_custom_metrics_go_by_all_rows(client, delays, tmp_path):
    x, y = delays
    job = JOB | {"learning_rate": 0.6, "metric": "None", "metrics_file": tmp_path / "metrics.csv"}

    def auc(chances, data):
        return "my_auc", roc_auc_score(data.get_label(), chances), True

    def run(train, *arguments, valid):
        curves = {}
        callbacks = [ramet.early_stopping(3, verbose=False), ramet.record_evaluation(curves)]
        model = train(*arguments, 60, [valid], ["held"], auc, callbacks=callbacks)
        report = job["metrics_file"].read_text()
        job["metrics_file"].unlink()
        return text(model), model.best_iteration, model.best_score, curves, report

    alone = run(
        ramet.train, job, ramet.Dataset(x[::2], y[::2]), valid=ramet.Dataset(x[1::2], y[1::2])
    )
    held = cut(x[1::2], 10), cut(y[1::2])
    assert run(ramet.dask.train, client, job, cut(x[::2], 600), cut(y[::2]), valid=held) == alone
    assert 0 < alone[1] < 57


@pytest.mark.parametrize("client", [2], indirect=True)
def test_the_default_preset_reads_text_dates_and_categories(client):
    random = np.random.default_rng(1)
    words = random.choice(["good", "bad", "very", "plain", "tea", "cup", "hot", "cold"], (150, 7))
    frame = pd.DataFrame(
        {
            "review": [" ".join(row) for row in words],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(150), "D"),
            "shop": np.repeat(list("cba"), 50),
        }
    )
    frame["y"] = (words == "good").sum(1) + frame.day.dt.day_of_week + random.normal(size=150)
    # Each partition knows only its own categories.
    parts = cut(frame, 40, 100).astype({"shop": "category"})
    job = {"verbosity": 0, "device_type": "cpu"}
    model = ramet.dask.train(client, job, parts, "y")
    assert text(model) == text(ramet.train(job, ramet.Dataset(parts.compute(), "y")))
    assert model.params["preset"] == "good"


def test_arrays_with_weights_offsets_and_an_earlier_model(client, table):
    x, y = table.drop(columns="y").to_numpy(), table.y.to_numpy()
    fields = {"weight": np.arange(3000) % 3 + 1.0, "init_score": y / 10}
    job = JOB | {"objective": "regression_l1"}
    earlier = ramet.train(job, ramet.Dataset(x, y, **fields), 2)
    alone = ramet.train(job, ramet.Dataset(x, y, **fields), 3, init_model=earlier)
    fields["weight"] = cut(fields["weight"], 5)
    blocks = da.from_array(x, (700, 4))
    model = ramet.dask.train(client, job, blocks, cut(y, 9), 3, init_model=earlier, **fields)
    assert text(model) == text(alone)

    sparse = da.from_array(np.nan_to_num(x), (700, -1)).map_blocks(scipy.sparse.csr_matrix)
    alone = ramet.train(job, ramet.Dataset(scipy.sparse.csr_matrix(np.nan_to_num(x)), y), 3)
    assert text(ramet.dask.train(client, job, sparse, y, 3)) == text(alone)
    contributions = ramet.dask.predict(client, alone, blocks, pred_contrib=True)
    assert contributions.shape == (3000, 7)
    np.testing.assert_array_equal(contributions.compute(), alone.predict(x, pred_contrib=True))


@pytest.mark.parametrize("workers", [4, 5])
def test_large_sums_among_workers_that_are_threads(workers):
    random = np.random.default_rng(workers)
    x = random.normal(size=(3000, 61))
    y = x.sum(1) > 0
    with (
        start_cluster(workers, processes=False) as cluster,
        Client(cluster) as client,
    ):
        model = ramet.dask.train(client, JOB, cut(x, 7), y, 3)
    assert text(model) == text(ramet.train(JOB, ramet.Dataset(x, y), 3))


def test_workers_may_have_no_rows(client, delays):
    x, y = (each.iloc[[0, -1]] for each in delays)
    job = JOB | {"min_data_in_leaf": 1, "min_data_in_bin": 1, "min_sum_hessian_in_leaf": 0}
    model = ramet.dask.train(client, job, cut(x), cut(y), 2, [(cut(x[:1]), cut(y[:1]))])
    alone = ramet.train(job, ramet.Dataset(x, y), 2, [ramet.Dataset(x[:1], y[:1])])
    assert (text(model), model.best_score) == (text(alone), alone.best_score)


def test_features_and_labels_of_a_shuffle_stay_in_line(client, table):
    shuffled = cut(table.assign(a=table.y), 1000, 2000).shuffle("d")
    job = JOB | {"objective": "l2", "learning_rate": 0.5}
    model = ramet.dask.train(client, job, shuffled[["a"]], shuffled.y, 10)
    assert np.abs(model.predict(table[["y"]].to_numpy()) - table.y).mean() < 0.1


def test_the_classifier_learns_classes_and_their_weights_from_all_partitions(client, flights):
    frame = flights.sort_values("origin", ignore_index=True)
    x, y = frame.drop(columns="origin"), frame.origin
    options = {"n_estimators": 4, "class_weight": "balanced", "device_type": "cpu"}
    weights = np.arange(3000) % 2 + 1
    alone = ramet.RametClassifier(**options).fit(x, y, weights, eval_set=[(x[:99], y[:99])])
    features = cut(x, 0, 500, 2000)
    model = clone(DaskRametClassifier(client=client, **options))
    model.fit(features, cut(y, 0, 100), weights, eval_set=[(cut(x[:99]), cut(y[:99]))])
    assert text(model) == text(alone)
    assert model.evals_result_ == alone.evals_result_
    assert list(model.feature_names_in_) == list(x.columns)
    np.testing.assert_array_equal(model.predict(features).compute(), alone.predict(x))
    np.testing.assert_array_equal(model.predict_proba(features).compute(), alone.predict_proba(x))
    assert model.score(features, cut(y)) == alone.score(x, y)
    for copy in (pickle.loads(pickle.dumps(model)), model.to_local()):
        np.testing.assert_array_equal(copy.predict(x), alone.predict(x))
    assert type(model.to_local()) is ramet.RametClassifier


def test_the_regressor_takes_several_targets(client, table):
    x, y = table[list("abcd")].to_numpy(), table[["y", "e"]].to_numpy()
    alone = ramet.RametRegressor(n_estimators=3, device_type="cpu").fit(x, y)
    model = DaskRametRegressor(n_estimators=3, device_type="cpu").fit(cut(x, 100), cut(y, 200))
    assert text(model) == text(alone)
    np.testing.assert_array_equal(model.predict(cut(x, 0, 9)).compute(), alone.predict(x))


@pytest.mark.parametrize("sizes", [[70] * 42 + [60], [2900, 100]])
def test_queries_may_span_partitions(client, table, sizes):
    grades = np.digitize(table.pop("y"), [0, 1, 2])
    options = {"n_estimators": 3, "device_type": "cpu"}
    alone = ramet.RametRanker(**options).fit(table, grades, group=sizes)
    model = DaskRametRanker(**options).fit(
        cut(table, 5, 1001), grades, group=cut(np.array(sizes), 1)
    )
    assert text(model) == text(alone)

    table["query"] = np.repeat([f"q{number}" for number in range(len(sizes))], sizes)
    job = JOB | {"objective": "lambdarank", "group_column": "name:query"}
    model = ramet.dask.train(client, job, cut(table, 5, 5, 1001), grades, 3)
    assert text(model) == text(ramet.train(job, ramet.Dataset(table, grades), 3))


def test_failures_reach_the_client_with_their_cause(client, table):
    y = (table.pop("y") > 0).to_numpy(float)
    x = cut(table, 1000, 2000)
    with pytest.raises(ValueError, match="label has 2999 rows, but the features have 3000"):
        ramet.dask.train(client, JOB, x, y[1:], 2)
    with pytest.raises(ValueError, match="must be a Dask frame or array"):
        ramet.dask.train(client, JOB, table, y, 2)
    with pytest.raises(ValueError, match="num_leaves"):
        ramet.dask.train(client, JOB | {"num_leaves": -4}, x, y, 2)
    with pytest.raises(ValueError, match=r"row 500: .* counts from row 2000 of the training set"):
        ramet.dask.train(client, JOB, x, np.where(np.arange(3000) == 2500, np.nan, y), 2)

    def objective(scores, data):
        if data.get_weight()[0] == 2001:
            raise KeyError("on the last worker")
        return scores - data.get_label(), np.ones_like(scores)

    with pytest.raises(KeyError, match="on the last worker"):
        ramet.dask.train(client, {"objective": objective}, x, y, 2, weight=np.arange(1, 3001))
    with pytest.warns(ramet.RametWarning, match="early_stopping_round has no effect") as caught:
        ramet.dask.train(client, JOB | {"early_stopping_round": 2}, x, y, 2)
    assert [each.filename for each in caught] == [__file__]
    left = client.run(lambda dask_worker: len(dask_worker.extensions["ramet_ranks"]))
    assert set(left.values()) == {0}


def killer(victim, round_, notes):
    """A callback that notes each round, and kills the worker once a checkpoint has been fetched."""

    def kill(env):
        with (notes / f"{os.getpid()}.rounds").open("a") as file:
            print(env.iteration, file=file)
        if env.iteration == round_ and victim in (None, os.getpid()):
            while not (notes / "model.checkpoint").exists():
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGKILL)

    return kill


@pytest.mark.parametrize(("rank", "device"), [(0, "cpu"), (2, "opencl")])
def test_a_job_outlives_a_killed_worker(client, delays, tmp_path, capsys, rank, device):
    x, y = delays
    job = JOB | {"boosting": "goss", "learning_rate": 0.3, "device_type": device}
    curves, resumed_curves = {}, {}
    data = ramet.Dataset(x, y)
    alone = ramet.train(job, data, 12, [data], callbacks=[ramet.record_evaluation(curves)])

    victim = sorted(client.run(os.getpid).items())[rank][1]
    callbacks = [killer(victim, 7, tmp_path), ramet.record_evaluation(resumed_curves)]
    job |= {"snapshot_freq": 5, "output_model": tmp_path / "model"}
    rows = cut(x, 400, 1700), cut(y, 400, 1700)
    model = ramet.dask.train(client, job, *rows, 12, [rows], callbacks=callbacks)
    assert (text(model), resumed_curves) == (text(alone), curves)
    assert "the job goes on from its last checkpoint" in capsys.readouterr().err
    rounds = [list(map(int, path.read_text().split())) for path in tmp_path.glob("*.rounds")]
    assert sum(each.count(4) for each in rounds) == 3  # of the first attempt alone

    job["resume"] = tmp_path / "model.checkpoint"
    assert text(ramet.dask.train(client, job, *rows, 12, [rows])) == text(alone)


def test_rows_that_die_with_their_worker_end_the_job(client, delays, tmp_path):
    (tmp_path / "model.checkpoint").touch()
    x, y = delays
    worker, victim = min(client.run(os.getpid).items())
    features = dd.from_delayed(client.scatter([x], workers=[worker]), meta=x[:0])
    with pytest.raises(ramet.RametError, match="rows were lost that Dask cannot compute again"):
        ramet.dask.train(client, JOB, features, y, 5, callbacks=[killer(victim, 1, tmp_path)])


def test_a_job_that_keeps_killing_its_workers_gives_up(delays, tmp_path):
    (tmp_path / "model.checkpoint").touch()
    with (
        start_cluster(1) as cluster,
        Client(cluster, set_as_default=False) as client,
        pytest.raises(ramet.RametError, match=r"giving up after 3 tries in a row: .* has died"),
    ):
        callbacks = [killer(None, 1, tmp_path)]
        ramet.dask.train(client, JOB, *map(cut, delays), 5, callbacks=callbacks)
