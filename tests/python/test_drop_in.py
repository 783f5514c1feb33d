"""LightGBM's own Python package, on Ramet's library. Stock LightGBM runs in a second process."""

import copy
import ctypes
import logging
import multiprocessing
import os
import pickle
import subprocess
import sys
import types
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn.metrics import log_loss, roc_auc_score

QUIET = {"verbose": -1}
BUILD = Path(os.environ.get("RAMET_PROGRAM", Path(__file__).parents[2] / "build" / "ramet")).parent
LIBRARY = ctypes.CDLL(str(BUILD / "compat" / "lib_lightgbm.so"))


def import_on_ramet():
    """As if the package's lib_lightgbm.so had been replaced."""
    others = {
        name: sys.modules.pop(name) for name in list(sys.modules) if name.startswith("lightgbm")
    }
    sys.modules["lightgbm.libpath"] = types.SimpleNamespace(_LIB=LIBRARY)
    import lightgbm

    own = {name: sys.modules.pop(name) for name in list(sys.modules) if name.startswith("lightgbm")}
    sys.modules.update(others)
    return lightgbm, own


lgb, MODULES = import_on_ramet()


@pytest.fixture(autouse=True)
def swapped(monkeypatch):
    for name, module in MODULES.items():
        monkeypatch.setitem(sys.modules, name, module)


@pytest.fixture(scope="module")
def stock():
    """Evaluates an expression with the real LightGBM."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        prefix = "(lambda lgb: {})(__import__('lightgbm'))"
        yield lambda code, **names: pool.submit(eval, prefix.format(code), names).result()


@pytest.fixture
def x(table):
    return np.ascontiguousarray(table.drop(columns="y"))


@pytest.fixture
def y(table):
    return table.y.to_numpy(np.float32)


def trees(model):
    text = model if isinstance(model, str) else model.model_to_string()
    return text[text.index("Tree=0") : text.index("end of trees")]


def fit(data, rounds=3, **parameters):
    return lgb.train(QUIET | parameters, data, rounds)


def test_every_function_of_lightgbm_is_there(stock):
    def exported(path):
        lines = subprocess.run(["nm", "-D", "--defined-only", path], capture_output=True, text=True)
        return {line.split()[-1] for line in lines.stdout.splitlines() if " T " in line}

    theirs = exported(stock("lgb.basic._LIB._name"))
    assert exported(LIBRARY._name) == {name for name in theirs if name.startswith("LGBM_")}


def test_every_source_gives_the_command_lines_trees(cli, table, x, y):
    class Rows(lgb.Sequence):
        batch_size = 700

        def __getitem__(self, index):
            return x[index]

        def __len__(self):
            return len(x)

    cli.train(cli.save("t.csv", table, header=False), num_trees=3)
    lgb.Dataset(x, y).save_binary(cli.folder / "t.bin")
    arrow = pa.Table.from_pandas(table.drop(columns="y"))
    for source in (
        x,
        np.asfortranarray(x),
        [x[:9], x[9:]],
        scipy.sparse.csr_matrix(x),
        scipy.sparse.csc_matrix(x),
        table.drop(columns="y"),
        Rows(),
        cli.folder / "t.csv",
        cli.folder / "t.bin",
    ):
        assert trees(fit(lgb.Dataset(source, y))) == trees(cli.model), type(source)
    for device in ("cpu", "opencl"):
        model = fit(lgb.Dataset(arrow, pa.chunked_array([y[:5], y[5:]])), device=device)
        assert trees(model) == trees(cli.model)
    for source in (
        x,
        scipy.sparse.csr_matrix(x),
        scipy.sparse.csc_matrix(x),
        arrow,
        cli.folder / "t.csv",
    ):
        np.testing.assert_array_equal(model.predict(source), cli.predict("t.csv"))
    valid = lgb.Dataset(Rows(), y, reference=(data := lgb.Dataset(x, y)))
    score = lgb.train(QUIET, data, 3, [valid]).best_score["valid_0"]["l2"]
    assert score == pytest.approx(np.mean((model.predict(x) - y) ** 2))


def test_fields_names_and_subsets(x, y):
    fields = {
        "weight": y**2,
        "init_score": np.c_[y, -y],
        "group": [1000, 2000],
        "position": np.arange(3000) % 4,
    }
    data = lgb.Dataset(x, y, feature_name=[*"abcde", "f g"], **fields).construct()
    for name in ("weight", "init_score", "position"):
        np.testing.assert_array_equal(data.get_field(name), fields[name])
    assert data.get_field("group").tolist() == [0, 1000, 3000]
    assert data.get_feature_name() == [*"abcde", "f_g"] and data.feature_num_bin("a") == 255
    np.testing.assert_array_equal(data.subset([5, 1500]).construct().get_label(), y[[5, 1500]])
    assert data.set_field("weight", None).get_field("weight") is None
    with pytest.raises(lgb.basic.LightGBMError, match="Length of labels"):
        data.set_label(y[:5])
    with pytest.raises(lgb.basic.LightGBMError, match="Cannot change max_bin"):
        fit(data, max_bin=9)


def test_joined_features_train_like_the_whole(x, y, tmp_path):
    names = list("abcdef")
    whole = lgb.Dataset(x, y, feature_name=names).construct()
    left = lgb.Dataset(x[:, :2], y, feature_name=names[:2], free_raw_data=False).construct()
    left.add_features_from(
        lgb.Dataset(x[:, 2:], feature_name=names[2:], free_raw_data=False).construct()
    )
    assert fit(left).model_to_string() == fit(whole).model_to_string()
    for name, data in (("left", left), ("whole", whole)):
        data._dump_text(tmp_path / name)
    assert (tmp_path / "left").read_text() == (tmp_path / "whole").read_text()


def test_stock_lightgbm_reads_the_model_alike(stock, flights):
    y = flights.pop("delayed")
    frame = flights.astype(dict.fromkeys(flights.select_dtypes(exclude="number"), "category"))
    model = fit(lgb.Dataset(frame, y + frame.index % 2), objective="multiclass", num_class=3)
    text = model.model_to_string()
    for options in (
        {},
        {"pred_leaf": True},
        {"pred_contrib": True},
        {"start_iteration": 1, "raw_score": True},
    ):
        expected = stock("lgb.Booster(model_str=t).predict(f, **o)", t=text, f=frame, o=options)
        np.testing.assert_allclose(model.predict(frame, **options), expected, 0, 1e-10)
    for call in (
        "feature_importance()",
        "feature_importance('gain', 2)",
        "upper_bound()",
        "lower_bound()",
        "num_trees()",
    ):
        np.testing.assert_allclose(
            eval(f"model.{call}"), stock(f"lgb.Booster(model_str=t).{call}", t=text), 1e-6
        )
    pd.testing.assert_frame_equal(
        model.trees_to_dataframe(), stock("lgb.Booster(model_str=t).trees_to_dataframe()", t=text)
    )
    for twin in (
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
        lgb.Booster(model_str=text),
    ):
        np.testing.assert_array_equal(twin.predict(frame), model.predict(frame))


def test_parameters_of_a_stock_model_are_loaded(stock, x, y, tmp_path):
    parameters = QUIET | {
        "metric": ["l2", "rmse"],
        "interaction_constraints": [[0, 1], [2]],
        "feature_fraction": 0.7,
    }
    path = tmp_path / "m"
    stock("lgb.train(p, lgb.Dataset(x, y), 2).save_model(m)", p=parameters, x=x, y=y, m=path)
    assert lgb.Booster(model_file=path).params == stock("lgb.Booster(model_file=m).params", m=path)


@pytest.mark.parametrize("kind", [scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
def test_sparse_contributions(x, y, kind):
    model = fit(lgb.Dataset(x, np.digitize(y, [0, 1])), objective="multiclass", num_class=3)
    parts = model.predict(kind(x[:50]), pred_contrib=True)
    assert all(isinstance(part, kind) for part in parts)
    np.testing.assert_array_equal(
        np.hstack([part.toarray() for part in parts]), model.predict(x[:50], pred_contrib=True)
    )


def test_early_stopping_custom_metrics_and_cv(x, y):
    data = lgb.Dataset(x[:2000], y[:2000] > 0)
    curves, parameters = (
        {},
        QUIET | {"objective": "binary", "metric": ["binary_logloss", "auc"], "eta": 0.5},
    )
    callbacks = [lgb.early_stopping(3, True, False), lgb.record_evaluation(curves)]

    def own(chances, rows):
        return "own", log_loss(rows.get_label(), chances), False

    model = lgb.train(
        parameters,
        data,
        99,
        [data, data.create_valid(x[2000:], y[2000:] > 0)],
        feval=own,
        callbacks=callbacks,
    )
    assert model.best_iteration == np.argmin(curves["valid_1"]["binary_logloss"]) + 1 < 90
    assert model.best_score["valid_1"]["auc"] == pytest.approx(
        roc_auc_score(y[2000:] > 0, model.predict(x[2000:]))
    )
    for curve in curves.values():
        np.testing.assert_allclose(curve["own"], curve["binary_logloss"])
    folds = lgb.cv(parameters, lgb.Dataset(x, y > 0), 5, nfold=3, eval_train_metric=True)
    assert 0.85 < folds["valid auc-mean"][-1] < folds["train auc-mean"][-1]


def test_custom_objectives_equal_the_built_in_ones(x, y):
    def softmax(scores, rows):
        chances = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        return chances - np.eye(3)[rows.get_label().astype(int)], 1.5 * chances * (1 - chances)

    data = lgb.Dataset(x, np.digitize(y, [0, 1]))
    expected = fit(data, objective="multiclass", num_class=3, boost_from_average=False)
    np.testing.assert_allclose(
        fit(data, objective=softmax, num_class=3).predict(x),
        expected.predict(x, raw_score=True),
        atol=1e-6,
    )
    late = lgb.Booster(QUIET, data := lgb.Dataset(x, y))
    late.update(fobj=lambda scores, rows: (scores - y, np.ones(3000)))
    assert trees(late) == trees(fit(data, 1, boost_from_average=False))
    assert late.eval_train()[0][1] == "l2"


def test_training_carries_on(x, y):
    data = lgb.Dataset(x, y, free_raw_data=False)
    whole, first = fit(data, 6), fit(data, 4)
    longer = lgb.train(QUIET, data, 2, init_model=first, keep_training_booster=True)
    np.testing.assert_allclose(longer.predict(x), whole.predict(x), atol=1e-6)
    assert longer.rollback_one_iter().current_iteration() == 5
    before = longer.predict(x)
    np.testing.assert_allclose(longer.shuffle_models().predict(x), before, atol=1e-12)
    longer.set_leaf_output(0, 1, 7.5).reset_parameter({"num_leaves": 3, "learning_rate": 0.5})
    longer.update(data.create_valid(x[:900], y[:900]))
    last = longer.dump_model()["tree_info"][-1]
    assert longer.get_leaf_output(0, 1) == 7.5
    assert (last["num_leaves"], last["shrinkage"], last["tree_structure"]["internal_count"]) == (
        3,
        0.5,
        900,
    )


def test_a_model_from_a_gpu_predicts_without_one(x, y):
    model = fit(lgb.Dataset(x, y))
    np.testing.assert_array_equal(model.predict(x, device="gpu"), model.predict(x))


def test_repeated_sparse_entries_and_extra_columns_read_as_in_lightgbm(stock, x, y):
    model = fit(lgb.Dataset(x, y), 10)
    values, indices = np.array([-2.0, 2, 1, 5]), np.array([0, 0, 1, 9], np.int32)
    rows = scipy.sparse.csr_matrix((values, indices, np.array([0, 3, 4], np.int32)), (2, 10))
    code = "lgb.Booster(model_str=t).predict(rows, predict_disable_shape_check=True)"
    expected = stock(code, t=model.model_to_string(), rows=rows)
    np.testing.assert_array_equal(model.predict(rows, predict_disable_shape_check=True), expected)


def test_a_word_without_a_value_is_passed_over(x):
    handle = ctypes.c_void_p()
    cells = x.ctypes.data_as(ctypes.c_void_p)
    status = LIBRARY.LGBM_DatasetCreateFromMat(
        cells, 1, *x.shape, 1, b"None", None, ctypes.byref(handle)
    )
    assert status == 0
    LIBRARY.LGBM_DatasetFree(handle)


def test_linear_leaves_refit_as_in_lightgbm(stock, x, y):
    x = np.nan_to_num(x)
    model = fit(lgb.Dataset(x, y), linear_tree=True)
    code = "lgb.Booster(model_str=t).refit(x, -y).predict(x)"
    expected = stock(code, t=model.model_to_string(), x=x, y=y)
    np.testing.assert_allclose(model.refit(x, -y).predict(x), expected, atol=1e-4)


def test_refit_equals_lightgbms(stock, x, y):
    model = fit(lgb.Dataset(x, y))
    expected = stock(
        "lgb.Booster(model_str=t).refit(x, -y).predict(x)", t=model.model_to_string(), x=x, y=y
    )
    np.testing.assert_allclose(model.refit(x, -y).predict(x), expected, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"boosting_type": "dart", "drop_rate": 1, "skip_drop": 0, "uniform_drop": True},
        {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1},
    ],
)
@pytest.mark.parametrize("kind", ["LGBMRegressor", "LGBMClassifier", "LGBMRanker"])
def test_estimators_score_like_lightgbms(stock, x, y, kind, options):
    labels, options = np.digitize(y, [0, 1]), options | QUIET | {"n_estimators": 20}
    fields = {"eval_set": [(x[:2000], labels[:2000])]}
    fields |= {"group": [30] * 100, "eval_group": [[20] * 100]} if "Rank" in kind else {}
    found = getattr(lgb, kind)(**options).fit(x, labels, **fields).best_score_["valid_0"]
    code = f"dict(lgb.{kind}(**o).fit(x, y, **f).best_score_['valid_0'])"
    assert dict(found) == pytest.approx(stock(code, o=options, x=x, y=labels, f=fields), rel=0.1)


def test_what_lightgbm_lets_pass(x, y):
    assert lgb.Dataset(x, y, weight=y).construct().get_weight().min() < 0
    data = lgb.Dataset(x, np.digitize(y, [0, 1]))
    model = lgb.train(
        QUIET | {"objective": "binary", "metric": ["odd", "auc"], "seed": 2**32 - 1},
        data,
        3,
        [data],
    )
    assert list(model.best_score["training"]) == ["auc"]
    assert trees(model) == trees(fit(lgb.Dataset(x, y >= 0), objective="binary"))


def test_errors_and_the_log(x, y, caplog):
    lgb.register_logger(logging.getLogger("test"))
    with caplog.at_level(logging.INFO):
        model = fit(lgb.Dataset(x, y), verbose=1)
    assert "training on the CPU" in caplog.text
    with pytest.raises(lgb.basic.LightGBMError, match=r"The number of features in data \(5\)"):
        model.predict(x[:, :5])
    assert model.predict(x[:, :5], predict_disable_shape_check=True).shape == (3000,)
    with pytest.raises(lgb.basic.LightGBMError, match="not supported"):
        model.set_network("127.0.0.1:1", num_machines=2)


def call(name, *arguments):
    words = (a.ctypes if isinstance(a, np.ndarray) else a for a in arguments)
    lgb.basic._safe_call(LIBRARY[f"LGBM_{name}"](*words))


def test_rows_stream_in_as_the_java_binding_sends_them(x, y):
    data = lgb.Dataset(x, y, weight=y**2).construct()
    buffer, size, byte, handle = (
        ctypes.c_void_p(),
        ctypes.c_int(),
        ctypes.c_uint8(),
        ctypes.c_void_p(),
    )
    call(
        "DatasetSerializeReferenceToBinary", data._handle, ctypes.byref(buffer), ctypes.byref(size)
    )
    reference = bytes(
        call("ByteBufferGetAt", buffer, i, ctypes.byref(byte)) or byte.value
        for i in range(size.value)
    )
    call("ByteBufferFree", buffer)
    call(
        "DatasetCreateFromSerializedReference",
        reference,
        size,
        ctypes.c_int64(3000),
        1,
        b"",
        ctypes.byref(handle),
    )
    call("DatasetInitStreaming", handle, 1, 0, 0, 1, 1, -1)
    for first in (2000, 0, 1000):
        with pytest.raises(lgb.basic.LightGBMError, match="not pushed"):
            call("DatasetMarkFinished", handle)
        rows = slice(first, first + 1000)
        call(
            "DatasetPushRowsWithMetadata",
            handle,
            x[rows],
            1,
            1000,
            6,
            first,
            y[rows],
            y[rows] ** 2,
            None,
            None,
            0,
        )
    call("DatasetMarkFinished", handle)
    streamed = lgb.Dataset(None)
    streamed._handle = handle
    assert trees(fit(streamed)) == trees(fit(data))


def test_a_model_saved_from_c_loads_again(x, y, tmp_path):
    model = fit(lgb.Dataset(x, y))
    call("BoosterSaveModel", model._handle, 0, -1, 0, bytes(tmp_path / "m"))
    assert lgb.Booster(model_file=tmp_path / "m").model_to_string() == model.model_to_string()


def test_single_rows_as_servers_score_them(x, y):
    model, wide = fit(lgb.Dataset(x, y)), ctypes.c_int64
    fast, count, result = ctypes.c_void_p(), ctypes.byref(wide()), np.zeros(1)
    call(
        "BoosterPredictForMatSingleRowFastInit",
        model._handle,
        0,
        0,
        -1,
        1,
        6,
        b"",
        ctypes.byref(fast),
    )
    for row, expected in zip(x[:20], model.predict(x), strict=False):
        cells = scipy.sparse.csr_matrix(row)
        sparse = cells.indptr, 2, cells.indices, cells.data
        for arguments in (
            ("MatSingleRowFast", fast, row),
            ("CSRSingleRowFast", fast, *sparse, wide(2), wide(cells.nnz)),
            (
                "CSRSingleRow",
                model._handle,
                *sparse,
                1,
                wide(2),
                wide(cells.nnz),
                wide(6),
                0,
                0,
                -1,
                b"",
            ),
            ("MatSingleRow", model._handle, row, 1, 6, 1, 0, 0, -1, b""),
            ("Mats", model._handle, np.array([row.ctypes.data]), 1, 1, 6, 0, 0, -1, b""),
        ):
            result[0] = np.nan
            call(f"BoosterPredictFor{arguments[0]}", *arguments[1:], count, result)
            assert result[0] == expected, arguments[0]
    call("FastConfigFree", fast)
