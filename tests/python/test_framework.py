"""Every objective, metric and kind of model against the installed LightGBM."""

import shutil

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest

REGRESSION = "l1 l2 rmse r2 quantile mape huber fair"
POSITIVE = "poisson gamma gamma_deviance tweedie"
MULTICLASS = "multi_logloss multi_error auc_mu"
METRICS = {
    **dict.fromkeys(
        ["regression", "regression_l1", "huber", "fair", "quantile", "mape"], REGRESSION
    ),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], POSITIVE),
    "binary": "binary_logloss binary_error auc average_precision",
    **dict.fromkeys(["multiclass", "multiclassova"], MULTICLASS),
    "cross_entropy": "cross_entropy kullback_leibler",
    "cross_entropy_lambda": "cross_entropy_lambda",
    **dict.fromkeys(["lambdarank", "rank_xendcg"], "ndcg map"),
}


def labels_for(objective, y):
    if METRICS[objective] == POSITIVE:
        y = np.exp(y / 3)
    elif objective.startswith("cross_entropy"):
        y = 1 / (1 + np.exp(-y))
    elif METRICS[objective] != REGRESSION:
        y = pd.qcut(y, 2 if objective == "binary" else 4, labels=False)
    return y.astype(np.float32).astype(float)


def prepare(cli, table, objective, weighted):
    """Writes t.csv, and returns its features, parameters, and LightGBM's fields for it."""
    frame = table.assign(y=labels_for(objective, table.y))
    cli.save("t.csv", frame)
    fields = {"label": frame.y, "group": np.full(len(frame) // 20, 20)}
    np.savetxt(cli.folder / "t.csv.query", fields["group"], fmt="%d")
    if weighted:
        fields["weight"] = 0.5 + np.arange(len(frame)) % 7 / 4
        np.savetxt(cli.folder / "t.csv.weight", fields["weight"])
    parameters = {"objective": objective, "num_class": 4 if "multi" in objective else 1}
    return frame.iloc[:, 1:].to_numpy(), parameters, fields


def last_metrics(cli):
    curves = pd.read_csv(cli.folder / "curves.csv", float_precision="round_trip")
    return curves.groupby("metric").value.last().to_dict()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("objective", METRICS)
def test_predictions_and_metrics_equal_lightgbms(cli, table, objective, weighted):
    x, parameters, fields = prepare(cli, table, objective, weighted)
    parameters |= {
        "metric": METRICS[objective].replace(" ", ","),
        "alpha": 0.7,
        "eval_at": "1,3,30",
    }
    if "rank" in objective:
        # Ramet averages over tied scores, and LightGBM takes them in the file's order.
        nudges = np.random.default_rng(0).normal(size=len(x)) / 1000
        np.savetxt(cli.folder / "t.csv.init", nudges, "%.17g")
    else:
        nudges = 0
    reported = []
    for device in ("opencl", "cpu"):
        cli.train(
            "t.csv",
            valid="t.csv",
            num_trees=4,
            metrics_file="curves.csv",
            device=device,
            **parameters,
        )
        reported.append(last_metrics(cli))
    assert reported[0] == reported[1]
    loaded = lgb.Booster(model_str=cli.model)
    np.testing.assert_allclose(cli.predict("t.csv"), loaded.predict(x), rtol=0, atol=1e-12)

    data = lgb.Dataset(x, init_score=loaded.predict(x, raw_score=True) + nudges, **fields)
    judge = lgb.Booster(parameters | {"verbose": -1, "eval_at": [1, 3, 30]}, data)
    expected = {name: value for _, name, value, *_ in judge.eval_train()}
    assert reported[0] == pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("objective", [name for name in METRICS if name != "rank_xendcg"])
def test_first_rounds_equal_lightgbms(cli, table, objective, weighted):
    x, parameters, fields = prepare(cli, table, objective, weighted)
    # Column by column, LightGBM gives all rows of a weighted MAPE the first row's hessian.
    parameters |= {"num_leaves": 3, "min_data_in_leaf": 1, "alpha": 0.7, "force_row_wise": True}
    cli.train("t.csv", num_trees=3, **parameters)
    expected = lgb.train(parameters | {"verbose": -1}, lgb.Dataset(x, **fields), 3).predict(x)
    # LightGBM has another rule for weighted percentiles, and a table for the ranking sigmoid.
    percentiles = objective == "mape" or (weighted and objective in ("regression_l1", "quantile"))
    error = np.abs(cli.predict("t.csv") - expected)
    assert error.mean() < (0.01 if percentiles else 1e-4)


@pytest.mark.parametrize(
    "options",
    [
        "boosting=dart skip_drop=0 drop_rate=0.4",
        "boosting=rf bagging_fraction=0.5 bagging_freq=1",
        "boosting=rf feature_fraction=0.5 num_parallel_tree=2",
        "boosting=goss learning_rate=0.5",
        "num_parallel_tree=3 feature_fraction_bynode=0.5 extra_trees=true grow_policy=depthwise",
        "linear_tree=true",
        "linear_tree=true boosting=dart skip_drop=0 drop_rate=0.4",
        "monotone_constraints=1,0,0,0,-1,0 mc_method=advanced path_smooth=3",
        "interaction_constraints=[0,1],[2,3] feature_contri=1,1,1,1,2,2 cegb_penalty_split=0.001",
        "use_quantized_grad=true quant_train_renew_leaf=true",
        "cat_encoding=target categorical_feature=3",
        "reg_sqrt=true",
    ],
)
def test_lightgbm_loads_every_kind_of_model(cli, table, options):
    parameters = dict(pair.split("=") for pair in options.split())
    table = table.assign(d=table.d.abs())  # LightGBM has no negative categories
    cli.train(
        cli.save("t.csv", table),
        valid="t.csv",
        num_trees=8,
        metrics_file="curves.csv",
        **parameters,
    )
    expected = lgb.Booster(model_str=cli.model).predict(table.iloc[:, 1:].to_numpy())
    np.testing.assert_allclose(cli.predict("t.csv"), expected, rtol=0, atol=1e-12)
    assert last_metrics(cli)["l2"] == pytest.approx(((expected - table.y) ** 2).mean(), rel=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"linear_tree": True},
        {"path_smooth": 50},
        {"monotone_constraints": [1, -1, 0, 0, 0, 0]},
        {"cegb_penalty_split": 0.05},
        {"feature_contri": [1, 0.2, 1, 3, 1, 1]},
    ],
)
def test_options_without_chance_equal_lightgbms(cli, table, options):
    x, options = table.iloc[:, 1:].to_numpy(), {"num_leaves": 5} | options
    spelled = {key: str(value).strip("[]") for key, value in options.items()}
    cli.train(cli.save("t.csv", table), num_trees=3, **spelled)
    theirs = lgb.train(options | {"verbose": -1}, lgb.Dataset(x, table.y, params=options), 3)
    np.testing.assert_allclose(cli.predict("t.csv"), theirs.predict(x), atol=1e-4)


def test_refit_equals_lightgbms(cli, table):
    frame = table.assign(y=labels_for("binary", table.y))
    # With a starting score, LightGBM refits the first tree by a whole Newton step from zero.
    cli.train(
        cli.save("t.csv", frame[:1500]), objective="binary", num_trees=5, boost_from_average=False
    )
    x = frame.iloc[1500:, 1:].to_numpy()
    expected = lgb.Booster(model_str=cli.model).refit(x, frame.y[1500:], decay_rate=0.6).predict(x)
    cli.train(
        cli.save("u.csv", frame[1500:]), task="refit", input_model="model.txt", refit_decay_rate=0.6
    )
    np.testing.assert_allclose(cli.predict("u.csv"), expected, atol=1e-6)


@pytest.mark.parametrize("objective", METRICS)
def test_quality_on_real_data_is_within_lightgbms_noise(cli, real_data, objective):
    ranks = "rank" in objective
    name = "rank" if ranks else "multiclass" if "multi" in objective else "regression"
    for part in ("train", "test"):
        source = real_data / name / f"{name}.{part}"
        shutil.copyfile(source, cli.folder / part)
        if ranks:
            shutil.copyfile(f"{source}.query", cli.folder / f"{part}.query")
        elif objective == "gamma":
            rows = np.loadtxt(source)
            rows[:, 0] += 1
            np.savetxt(cli.folder / part, rows, delimiter="\t", fmt="%g")
    parameters = {
        "objective": objective,
        "num_class": 5 if "multi" in objective else 1,
        "eval_at": 10,
        "num_iterations": 30,
    }
    [(metric, reached)] = cli.metrics("train", "test", **parameters).items()
    theirs = []
    for run in range(5):
        varied = parameters | {
            "max_bin": 255 - run,
            "min_data_in_leaf": 18 + run,
            "seed": run,
            "verbose": -1,
            "eval_at": [10],
        }
        data = lgb.Dataset(cli.folder / "train", params=varied)
        model = lgb.train(varied, data, valid_sets=[data.create_valid(cli.folder / "test")])
        theirs.append(model.best_score["valid_0"][metric])
    worse_by = np.mean(theirs) - reached if ranks else reached - np.mean(theirs)
    assert worse_by <= max(3 * np.std(theirs, ddof=1), 0.002 * abs(reached))
