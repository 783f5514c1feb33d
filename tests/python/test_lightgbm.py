"""Ramet against the installed LightGBM and scikit-learn."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics


def labelled(table, objective):
    classes = {"binary": 2, "multiclass": 4}.get(objective)
    frame = table.assign(y=pd.qcut(table.y, classes, labels=False)) if classes else table
    return frame, {"objective": objective, "num_class": 4 if objective == "multiclass" else 1}


def features(frame):
    return frame.iloc[:, 1:].to_numpy()


def fit(frame, rounds=10, **parameters):
    parameters = {"verbose": -1, "num_threads": 1} | parameters
    categorical = parameters.pop("categorical", "auto")
    data = lgb.Dataset(features(frame), frame.y, params=parameters, categorical_feature=categorical)
    return lgb.train(parameters, data, rounds)


@pytest.mark.parametrize("objective", ["regression", "binary", "multiclass"])
@pytest.mark.parametrize(
    "options", [{}, {"zero_as_missing": True}, {"use_missing": False}, {"cat_feature": 3}]
)
def test_lightgbm_predicts_the_same_from_our_model(cli, table, objective, options):
    frame, parameters = labelled(table, objective)
    if "cat_feature" in options:
        frame["d"] = frame.d.clip(lower=-1)  # the one negative number that both take for missing
    cli.train(cli.save("t.csv", frame), num_trees=15, **parameters, **options)
    frame.iloc[:6, 1:] = np.outer([np.inf, -np.inf, np.nan, 1e-36, -1e-35, -0.5], np.ones(6))
    cli.save("t.csv", frame)
    theirs = lgb.Booster(model_str=cli.model)
    np.testing.assert_allclose(
        cli.predict("t.csv"), theirs.predict(features(frame)), rtol=0, atol=1e-12
    )
    np.testing.assert_array_equal(
        cli.predict("t.csv", leaf_index=True, start_iteration_predict=2, num_iteration_predict=3),
        theirs.predict(features(frame), pred_leaf=True, start_iteration=2, num_iteration=3),
    )


@pytest.mark.parametrize(
    "parameters",
    [
        {"objective": "regression", "reg_sqrt": True},
        {"objective": "binary", "sigmoid": 0.7, "zero_as_missing": True},
        {"objective": "multiclass", "num_class": 2, "categorical": [3]},
        {"objective": "multiclassova", "num_class": 2},
        {"objective": "poisson", "boosting": "dart"},
        {"objective": "cross_entropy_lambda"},
        {"objective": "binary", "boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5},
        {"objective": "regression", "linear_tree": True},
        {"objective": "regression", "min_data_in_leaf": 2900},
    ],
)
def test_we_predict_the_same_from_lightgbms_model(cli, table, parameters):
    frame = labelled(table, "binary")[0].assign(d=table.d.abs())
    theirs = fit(frame, **parameters)
    theirs.save_model(cli.folder / "model.txt")
    cli.save("t.csv", frame)
    for raw in (False, True):
        expected = theirs.predict(features(frame), raw_score=raw)
        np.testing.assert_allclose(
            cli.predict("t.csv", raw_score=raw), expected, rtol=0, atol=1e-12
        )


def splits(booster):
    nodes = booster.trees_to_dataframe()
    return nodes[["node_index", "left_child", "right_child", "split_feature", "count"]], nodes


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_bin": 15},
        {"max_bin": 1000, "min_data_in_bin": 5},
        {"lambda_l1": 3, "lambda_l2": 7, "min_gain_to_split": 2},
        {"max_delta_step": 1.5, "max_depth": 3},
        {"zero_as_missing": True},
        {"use_missing": False},
    ],
)
def test_first_trees_have_lightgbms_splits(cli, table, options):
    options = {"num_leaves": 12} | options
    cli.train(cli.save("t.csv", table, header=False), num_trees=3, **options)
    ours, our_nodes = splits(lgb.Booster(model_str=cli.model))
    theirs, their_nodes = splits(fit(table, 3, **options))
    pd.testing.assert_frame_equal(ours, theirs)
    np.testing.assert_allclose(our_nodes.value, their_nodes.value, atol=1e-5)
    # In an empty stretch of bins, rounding noise picks LightGBM's threshold. A root has none.
    roots = our_nodes.node_depth == 1
    np.testing.assert_array_equal(our_nodes.threshold[roots], their_nodes.threshold[roots])


@pytest.mark.parametrize(
    "options", [{}, {"max_cat_to_onehot": 99}, {"max_cat_threshold": 4, "cat_l2": 1}]
)
def test_first_tree_has_lightgbms_categorical_splits(cli, table, options):
    codes = np.random.default_rng(1).integers(40, size=len(table))
    frame = table.assign(f=codes, y=table.y + 3 * np.sin(codes))
    cli.train(
        cli.save("t.csv", frame, header=False), num_trees=1, num_leaves=8, cat_feature=5, **options
    )
    ours = splits(lgb.Booster(model_str=cli.model))[0]
    assert "Column_5" in set(ours.split_feature)
    pd.testing.assert_frame_equal(
        ours, splits(fit(frame, 1, num_leaves=8, categorical=[5], **options))[0]
    )


def test_lightgbm_reads_text_columns_through_our_dictionaries(cli, flights):
    flights = flights.rename(columns={"temp": 'temp "°F", dry', "dest": "to:airport"})
    cli.train(cli.save("t.csv", flights[:2000]), objective="binary", num_trees=10, cat_smooth=2)
    unseen = flights[2000:]
    frame = unseen.iloc[:, 1:].astype(
        dict.fromkeys(["origin", "carrier", "to:airport", "tailnum"], "category")
    )
    theirs = lgb.Booster(model_file=cli.folder / "model.txt")
    frame.columns = theirs.feature_name()
    assert theirs.feature_importance()[frame.columns.get_loc("to_airport")] > 0
    np.testing.assert_allclose(
        cli.predict(cli.save("u.csv", unseen)), theirs.predict(frame), rtol=0, atol=1e-12
    )


SKLEARN_METRICS = {
    "regression": {
        "l2": metrics.mean_squared_error,
        "rmse": metrics.root_mean_squared_error,
        "l1": metrics.mean_absolute_error,
    },
    "binary": {
        "auc": metrics.roc_auc_score,
        "binary_logloss": metrics.log_loss,
        "binary_error": lambda y, p, **weights: metrics.zero_one_loss(y, p > 0.5, **weights),
    },
    "multiclass": {
        "multi_logloss": metrics.log_loss,
        "multi_error": lambda y, p, **weights: metrics.zero_one_loss(y, p.argmax(1), **weights),
    },
}


@pytest.mark.parametrize("objective", SKLEARN_METRICS)
def test_metrics_equal_scikit_learns(cli, table, objective):
    frame, parameters = labelled(table.assign(w=table.f.abs()), objective)
    valid = frame[2000:]
    files = cli.save("t.csv", frame[:2000]), cli.save("v.csv", valid[valid.columns[::-1]])
    names = ",".join(SKLEARN_METRICS[objective])
    reported = cli.metrics(*files, metric=names, weight="name:w", num_trees=3, **parameters)
    for name, metric in SKLEARN_METRICS[objective].items():
        expected = metric(valid.y, cli.predict("v.csv"), sample_weight=valid.w)
        assert reported[name] == pytest.approx(expected, rel=1e-5)


def test_every_lightgbm_parameter_and_alias_is_known(cli):
    aliases = lgb.basic._ConfigAliases._get_all_param_aliases()
    assert len(aliases) == 141
    keys = [f"{key}=" for name, keys in aliases.items() if name != "config" for key in keys]
    assert cli.error(*keys).strip() == "[ramet] error: task=train needs data=FILE"
