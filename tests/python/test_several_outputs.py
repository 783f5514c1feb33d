"""Several targets, vector leaves, quantiles and intervals."""

import ctypes
import pickle
import subprocess

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from conftest import QUIET, fit, rmse, trees_of
from sklearn import metrics

import ramet

VECTOR = {"multi_strategy": "multi_output_tree"}
STRATEGIES = pytest.mark.parametrize("strategy", [{}, VECTOR], ids=["scalar", "vector"])
QUANTILES = {"objective": "quantile", "alpha": [0.1, 0.5, 0.9]}


def targets(rows=2000, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 5))
    y = np.column_stack([x[:, 0] + x[:, 1] ** 2, np.sin(2 * x[:, 2]), x[:, 0] * x[:, 3]])
    return x, y + random.normal(size=y.shape) / 5


def noisy(rows=3000, seed=0):
    """The noise grows with the second feature."""
    random = np.random.default_rng(seed)
    x = random.uniform(size=(rows, 3))
    return x, 5 * x[:, 0] + (0.1 + 2 * x[:, 1] ** 2) * random.normal(size=rows)


def predict_in_c(cli, x, outputs):
    assert cli.run("convert_model", input_model="model.txt", convert_model="m.c").returncode == 0
    build = "cc -std=c99 -Wall -Werror -pedantic -shared -fPIC m.c -o m.so"
    subprocess.run(build.split(), cwd=cli.folder, check=True)
    compiled, found = ctypes.CDLL(cli.folder / "m.so"), np.empty((len(x), outputs))
    for row, target in zip(x, found, strict=True):
        compiled.model_predict(row.ctypes, target.ctypes)
    return found


@pytest.mark.parametrize("objective", ["regression", "l1", "huber", "poisson", "binary"])
def test_each_target_gets_the_model_of_its_labelled_rows(objective):
    x, y = targets()
    y = y > 0.3 if objective == "binary" else np.abs(y) * [1, 1e4, 1e-3]
    y = np.where(np.random.default_rng(1).random(y.shape) < [0, 0.3, 0.9], np.nan, y)
    together = fit(x, y, 8, objective=objective).predict(x)
    for target, labels in enumerate(y.T):
        rows = ramet.Dataset(x, np.nan_to_num(labels)).subset(~np.isnan(labels))
        np.testing.assert_array_equal(
            together[:, target], fit(rows, None, 8, objective=objective).predict(x)
        )


def test_files_frames_and_arrays_give_one_model(cli):
    x, y = targets(600)
    y[::7, 1] = np.nan
    frame = pd.DataFrame(np.hstack([x, y]), columns=[*"pqrst", *"abc"])[list("cpqarstb")]
    cli.save("t.csv", frame, float_format="%.17g")
    job = {"num_trees": 5, "valid": "t2.csv", "save_binary": True}
    cli.save("t2.csv", frame[list("tsrqpabc")])
    assert "l2[b]" in cli.train("t.csv", label_column="name:a,b,c", **job)
    expected = fit(x, y, 5)
    assert trees_of(cli.model) == trees_of(expected)
    assert trees_of(fit(ramet.Dataset(frame, ["a", "b", "c"]), None, 5)) == trees_of(expected)
    for name, rows, header in (
        ("t.csv", frame, True),
        ("u.csv", frame, False),
        ("v.csv", frame[list("pqrst")], False),
    ):
        cli.save(name, rows, header=header, float_format="%.17g")
        np.testing.assert_array_equal(cli.predict(name), expected.predict(x))
    cli.train("t.csv.bin", num_trees=5)
    assert trees_of(cli.model) == trees_of(expected)
    assert ramet.Booster(model_str=cli.model).params["label_column"] == "name:a,b,c"
    cli.train("u.csv", label_column="3,7,0", num_trees=2)
    cli.train("u.csv", input_model="model.txt", num_trees=3)
    np.testing.assert_allclose(cli.predict("u.csv"), expected.predict(x), atol=1e-5)
    assert (
        cli.run("refit", data="u.csv", input_model="model.txt", output_model="model.txt").returncode
        == 0
    )
    np.testing.assert_allclose(cli.predict("u.csv"), expected.predict(x), atol=1e-5)


@pytest.mark.parametrize("device", ["cpu", "opencl"])
@pytest.mark.parametrize(
    ("objective", "name", "reference"),
    [
        ("regression", "l1", metrics.mean_absolute_error),
        ("regression", "r2", metrics.r2_score),
        ("poisson", "poisson_deviance", metrics.mean_poisson_deviance),
        ("binary", "auc", metrics.roc_auc_score),
        ("binary", "binary_logloss", metrics.log_loss),
    ],
)
def test_metrics_of_each_target_and_their_mean(objective, name, reference, device):
    x, y = targets(800)
    y = (y > 0.3) * 1.0 if objective == "binary" else np.round(np.abs(y))
    y[::3, 2] = np.nan
    weights = np.arange(800) % 4 + 1.0
    data = ramet.Dataset(x, y, weight=weights)
    parameters = QUIET | {"objective": objective, "metric": name, "device_type": device}
    model = ramet.train(parameters, data, 5, [data])
    expected = [
        reference(truth[known], predicted[known], sample_weight=weights[known])
        for truth, predicted, known in zip(y.T, model.predict(x).T, ~np.isnan(y.T), strict=True)
    ]
    names = [name, *(f"{name}[{target}]" for target in range(3))]
    assert model.best_score["training"] == pytest.approx(
        dict(zip(names, [np.mean(expected), *expected], strict=True))
    )


def test_early_stopping_goes_by_the_mean():
    x, y = targets(1000)
    y[:, 1] = np.random.default_rng(2).normal(size=1000) / 10
    curves = {}
    callbacks = [ramet.early_stopping(5, verbose=False), ramet.record_evaluation(curves)]
    valid = [ramet.Dataset(x[700:], y[700:])]
    model = ramet.train(QUIET, ramet.Dataset(x[:700], y[:700]), 500, valid, callbacks=callbacks)
    assert model.best_iteration == np.argmin(curves["valid_0"]["l2"]) + 1 > 20
    assert np.argmin(curves["valid_0"]["l2[1]"]) < 10


@STRATEGIES
@pytest.mark.parametrize(
    "preset", [{"num_iterations": 150}, {}, {"preset": "best", "trials": 2, "nfold": 2}]
)
def test_targets_of_very_different_scales_are_all_learned(strategy, preset):
    (x, y), (new, truth) = targets(1500), targets(500, 1)
    scales = np.array([1e8, 1, 1e-6])
    model = ramet.train(QUIET | strategy | preset, ramet.Dataset(x, y * scales))
    assert (
        min(metrics.r2_score(truth * scales, model.predict(new), multioutput="raw_values")) > 0.75
    )


def test_vector_leaves_hold_the_newton_steps_of_all_outputs():
    x, _ = targets(3000)
    labels = np.digitize(x[:, 0] + x[:, 1], np.linspace(-2, 2, 19))
    model = fit(
        x,
        labels,
        2,
        objective="multiclass",
        lambda_l2=3,
        learning_rate=0.05,
        num_leaves=6,
        **VECTOR,
    )
    leaves = model.predict(x, pred_leaf=True).reshape(-1, 2, 20)
    assert (leaves == leaves[:, :, :1]).all()
    chances = model.predict(x, num_iteration=1)
    gradients, hessians = chances - np.eye(20)[labels], chances * (1 - chances) * 20 / 19
    steps = model.predict(x, raw_score=True, start_iteration=1)
    for leaf in range(6):
        rows = leaves[:, 1, 0] == leaf
        expected = -0.05 * gradients[rows].sum(0) / (hessians[rows].sum(0) + 3)
        np.testing.assert_allclose(steps[rows][0], expected, rtol=1e-4, atol=1e-7)


def test_a_vector_split_is_the_one_of_the_outputs_best_that_gains_most_for_all():
    x = np.random.default_rng(0).integers(2, size=(4000, 3)).astype(float)
    # The first target's own best feature does nothing for the others.
    y = x @ np.array([[1.1, 1, 0], [0, 1, 0.9], [0, 1, 0.9]]).T
    model = fit(x, y, 1, num_leaves=2, **VECTOR)
    assert [
        tree["tree_structure"]["split_feature"] for tree in model.dump_model()["tree_info"]
    ] == [1] * 3


@STRATEGIES
def test_loss_is_that_of_xgboost(strategy):
    (x, y), (new, truth) = targets(4000), targets(4000, 1)
    shared = {"max_depth": 5, "eta": 0.1, "lambda": 1, "min_child_weight": 10} | strategy
    theirs = xgboost.train(shared | {"nthread": 1}, xgboost.DMatrix(x, y), 100)
    ours = fit(x, y, 100, num_leaves=32, min_data_in_leaf=1, **shared)
    assert rmse(ours.predict(new), truth) < 1.03 * rmse(theirs.inplace_predict(new), truth)


@STRATEGIES
@pytest.mark.parametrize("objective", ["regression", "binary", "multiclass"])
def test_lightgbm_predicts_the_same(objective, strategy):
    x, y = targets(600)
    y = {"regression": y, "binary": y > 0, "multiclass": y.argmax(1)}[objective]
    model = fit(x, y, 5, objective=objective, **strategy)
    theirs = lightgbm.Booster(model_str=model.model_to_string())
    for options in ({}, {"pred_contrib": True}):
        np.testing.assert_allclose(
            theirs.predict(x, **options), model.predict(x, **options), atol=1e-12
        )
    again = ramet.Booster(model_str=model.model_to_string())
    assert again.model_to_string() == model.model_to_string()
    assert trees_of(ramet.train(again.params | QUIET, ramet.Dataset(x, y))) == trees_of(model)


@pytest.mark.parametrize(
    ("parameters", "width"),
    [
        (QUANTILES | {"alpha": [0.45, 0.5, 0.55]}, 1),
        ({"objective": "poisson"}, 3),
        ({"objective": "poisson", "interval": 0.9}, 1),
        ({"interval": 0.5, "boosting": "rf", "feature_fraction": 0.7}, 1),
    ],
)
def test_what_lightgbm_would_misread_it_refuses_and_all_of_ours_agree(cli, parameters, width):
    x, y = targets(600)
    model = fit(x, np.abs(y[:, :width]), 20, **parameters)
    expected = model.predict(x)
    with pytest.raises(lightgbm.basic.LightGBMError):
        lightgbm.Booster(model_str=model.model_to_string())
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(x), expected)
    for weak in ({}, {"gpu_disable": "fp64"}):
        np.testing.assert_array_equal(model.predict(x, device_type="opencl", **weak), expected)
    if "boosting" not in parameters:
        contributions = model.predict(x, pred_contrib=True).reshape(600, 3, 6)
        np.testing.assert_allclose(
            contributions.sum(2), model.predict(x, raw_score=True), atol=1e-10
        )
    model.save_model(cli.folder / "model.txt")
    np.testing.assert_array_equal(predict_in_c(cli, x, 3), expected)


@STRATEGIES
@pytest.mark.parametrize(
    ("job", "labels"),
    [({"objective": "poisson"}, "a,b,c"), ({"objective": "quantile", "alpha": "0.1,0.5,0.9"}, "a")],
)
def test_one_offset_serves_all_outputs(cli, strategy, job, labels):
    x, y = targets(900)
    offset = x[:, 4].copy()
    repeated = np.tile(offset[:, None], 3)
    x[:, 4], y = 0, np.abs(y[:, : len(labels.split(","))]) * np.exp(offset)[:, None]
    job = job | strategy
    model = fit(ramet.Dataset(x, y, init_score=repeated), None, 4, **job)
    expected = model.predict(x, base_margin=repeated)
    for device in ("cpu", "opencl"):
        shared = fit(ramet.Dataset(x, y, init_score=offset), None, 4, device_type=device, **job)
        assert trees_of(shared) == trees_of(model)
        found = shared.predict(x, base_margin=offset, device_type=device)
        np.testing.assert_array_equal(found, expected)

    frame = pd.DataFrame(
        np.column_stack([x[:, :4], offset, y]), columns=[*"pqrso", *"abc"][: 5 + y.shape[1]]
    )
    cli.save("t.csv", frame, float_format="%.17g")
    cli.train("t.csv", label_column=f"name:{labels}", offset_column="name:o", num_trees=4, **job)
    np.testing.assert_array_equal(cli.predict("t.csv"), expected)
    np.savetxt(cli.folder / "margins", offset, "%.17g")
    np.testing.assert_array_equal(cli.predict("t.csv", base_margin="margins"), expected)
    rows = np.ascontiguousarray(frame[list("pqrso")])
    np.testing.assert_array_equal(predict_in_c(cli, rows, 3), expected)
    np.testing.assert_array_equal(
        ramet.Booster(model_str=cli.model).predict(rows[:1]), expected[:1]
    )

    results = []
    for starts in (offset, repeated):
        more = ramet.train(QUIET, ramet.Dataset(x, y, init_score=starts), 2, init_model=model)
        refitted = model.refit(x[:500], y[:500], init_score=starts[:500])
        blend = ramet.train(
            QUIET | job | {"preset": "best", "trials": 1, "nfold": 2},
            ramet.Dataset(x, y, init_score=starts),
            3,
        )
        judged = model.eval(ramet.Dataset(x, y, init_score=starts))
        results.append([*map(trees_of, (more, refitted, blend)), judged])
    assert results[0] == results[1]


def test_classes_and_intervals_take_no_common_offset():
    x, y = noisy(300)
    classes = {"objective": "multiclass", "num_class": 3}
    with pytest.raises(ramet.RametError, match="the objective has 3"):
        fit(ramet.Dataset(x, y.round() % 3, init_score=y), None, 2, **classes)
    earlier = fit(x, y.round() % 3, 2, **classes)
    with pytest.raises(ramet.RametError, match="do not match the 3 outputs"):
        ramet.train(QUIET, ramet.Dataset(x, y.round() % 3, init_score=y), 2, init_model=earlier)
    with pytest.raises(ramet.RametError, match="do not match the 3 outputs"):
        earlier.refit(x, y.round() % 3, init_score=y)
    for model in (earlier, fit(x, y, 2, interval=0.8)):
        with pytest.raises(ramet.RametError, match="1 columns, not 300 and 3"):
            model.predict(x, base_margin=y)
    with pytest.raises(ramet.RametError, match="interval cannot start from offsets"):
        model.eval(ramet.Dataset(x, y, init_score=y))


@STRATEGIES
def test_quantiles_never_cross_and_obey_constraints(strategy):
    x, y = noisy(1500)
    parameters = QUANTILES | strategy | {"alpha": [0.1, 0.48, 0.5, 0.9], "min_data_in_leaf": 5}
    data = ramet.Dataset(x, y)
    model = ramet.train(QUIET | parameters | {"monotone_constraints": [1, 0, -1]}, data, 80, [data])
    new = np.random.default_rng(3).uniform(-1, 2, size=(60, 1, 3)).repeat(40, 1)
    assert (np.diff(model.predict(x, raw_score=True)) < 0).any()
    for feature, sign in ((0, 1), (2, -1)):
        lines = new.copy()
        lines[:, :, feature] = np.linspace(0, 1, 40)
        found = model.predict(lines.reshape(-1, 3)).reshape(60, 40, 4)
        assert (np.diff(found, axis=2) >= 0).all()
        assert (sign * np.diff(found, axis=1) >= 0).all()
    for alpha, predicted in zip(parameters["alpha"], model.predict(x).T, strict=True):
        assert np.mean(y <= predicted) == pytest.approx(alpha, abs=0.04)
        loss = metrics.mean_pinball_loss(y, predicted, alpha=alpha)
        assert model.best_score["training"][f"quantile[{alpha}]"] == pytest.approx(loss)


@pytest.mark.parametrize(
    "preset", [{"num_iterations": 200}, {}, {"preset": "best", "trials": 2, "nfold": 3}]
)
def test_intervals_cover_and_follow_the_noise(preset):
    (x, y), (new, truth) = noisy(), noisy(20000, 1)
    lower, point, upper = (
        ramet.train(QUIET | preset | {"interval": 0.9}, ramet.Dataset(x, y)).predict(new).T
    )
    np.testing.assert_array_equal(
        point, ramet.train(QUIET | preset, ramet.Dataset(x, y)).predict(new)
    )
    is_covered = (lower <= truth) & (truth <= upper)
    assert is_covered.mean() == pytest.approx(0.9, abs=0.02)
    assert is_covered[new[:, 1] > 0.8].mean() > 0.83
    assert np.mean(upper - lower) < 0.95 * 2 * np.quantile(np.abs(truth - point), is_covered.mean())
    assert ((lower <= point) & (point <= upper)).all()


def test_intervals_in_folds_searches_and_after_early_stopping():
    x, y = noisy(1500)
    data, parameters = ramet.Dataset(x, y), QUIET | {"interval": 0.8, "nfold": 3}
    found = ramet.cv(parameters, data, 30, return_predictions=True, return_cvbooster=True)
    lower, _, upper = found["predictions"].T
    assert np.mean((lower <= y) & (y <= upper)) == pytest.approx(0.8, abs=0.04)
    each = np.array(found["cvbooster"].predict(x))
    assert (each == found["predictions"]).all(2).any(0).all()
    np.testing.assert_allclose(found["cvbooster"].average.predict(x), each.mean(0), atol=0.1)
    new, truth = noisy(5000, 1)
    stopped = ramet.train(
        parameters | {"early_stopping_round": 3}, data, 500, [ramet.Dataset(new[:500], truth[:500])]
    )
    for model in (stopped, ramet.tune(parameters | {"trials": 2}, data).model):
        lower, _, upper = model.predict(new).T
        assert np.mean((lower <= truth) & (truth <= upper)) == pytest.approx(0.8, abs=0.04)


@STRATEGIES
@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_members_of_folds_are_those_trained_alone(strategy, device):
    x, y = targets(900)
    y[::5, 0] = np.nan
    data, parameters = (
        ramet.Dataset(x, y),
        QUIET | strategy | {"max_channels": 2 if strategy else None},
    )
    parts = [data.subset(np.arange(900) % 3 != fold) for fold in range(3)]
    together = ramet.train_many([parameters | {"device_type": device}] * 3, parts, 4)
    assert [trees_of(model) for model in together] == [
        trees_of(ramet.train(parameters, part, 4)) for part in parts
    ]
    found = ramet.cv(
        parameters | {"device_type": device}, data, 4, nfold=3, return_predictions=True
    )
    assert found["predictions"].shape == y.shape


@STRATEGIES
@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_a_custom_objective_for_several_targets(strategy, device):
    x, y = targets(600)
    y /= y.std(0)

    def squared(scores, data):
        return scores - data.get_label(), np.ones_like(scores)

    ours = fit(x, y, 4, objective=squared, device_type=device, **strategy)
    built_in = fit(x, y, 4, boost_from_average=False, **strategy)
    np.testing.assert_allclose(ours.predict(x), built_in.predict(x), atol=1e-5)


def test_a_resumed_run_has_the_same_bytes(cli):
    x, y = targets(600)
    cli.save("t.csv", pd.DataFrame(np.hstack([y, x])).add_prefix("c"))
    for job in ({"label_column": "0,1,2", "max_channels": 2} | VECTOR, {"interval": 0.9}):
        cli.train("t.csv", num_trees=7, snapshot_freq=4, **job)
        whole = cli.model
        assert "resuming after round 4" in cli.train(
            "t.csv", num_trees=7, resume="model.txt.checkpoint", **job
        )
        assert cli.model == whole


@pytest.mark.parametrize(
    ("parameters", "width", "message"),
    [
        (
            {"objective": "quantile", "alpha": [0.5, 1.5]},
            1,
            "alpha=1.5: a quantile must be below 1",
        ),
        ({"objective": "quantile", "alpha": [0.9, 0.1]}, 1, "must rise"),
        ({"objective": "huber", "alpha": [0.1, 0.9]}, 1, "only objective=quantile"),
        ({"objective": "multiclass"}, 2, "2 targets, but objective=multiclass takes one"),
        ({"objective": "poisson"}, 2, r"row 7: the label is -1, .* \(target 1\)"),
        ({}, 3, "no training row has a label for the target '2'"),
        ({"interval": 0.9}, 2, "one target"),
        ({"interval": 0.9, "objective": "binary"}, 1, "regression objective"),
        ({"interval": 0.999}, 1, "at least 999 rows"),
        ({"linear_tree": True} | VECTOR, 2, "cannot be used with linear_tree"),
    ],
)
def test_what_does_not_fit_is_named(parameters, width, message):
    y = np.column_stack([np.arange(100) % 2, np.ones(100), np.full(100, np.nan)])
    y[[3, 7], 1] = np.nan, -1
    with pytest.raises(ramet.RametError, match=message):
        fit(targets(100)[0], y[:, :width], 2, **parameters)


def test_an_interval_is_not_left_uncalibrated():
    x, y = noisy(300)
    model = fit(x, y, 5, interval=0.9)
    with pytest.raises(ramet.RametError, match="no longer cover"):
        ramet.train(QUIET, ramet.Dataset(x, y), 2, init_model=model)
    with pytest.raises(ramet.RametError, match="single steps"):
        ramet.Booster(QUIET | {"interval": 0.9}, ramet.Dataset(x, y)).update()


def test_many_rows_share_one_tree_among_their_quantiles():
    (x, y), (new, truth) = noisy(20000), noisy(20000, 1)
    alphas = [0.1, 0.5, 0.9]

    def fit(rows, rounds, **more):
        parameters = QUIET | QUANTILES | {"alpha": alphas} | more
        return ramet.train(parameters, ramet.Dataset(x[:rows], y[:rows]), rounds)

    def shares_trees(model):
        leaves = model.predict(x, pred_leaf=True)
        return (leaves[:, 0] == leaves[:, 2]).all()

    shared, apart = fit(20000, 60), fit(20000, 60, multi_strategy="one_output_per_tree")
    assert shares_trees(shared)
    assert not shares_trees(apart)
    assert not shares_trees(fit(19999, 1))
    assert not shares_trees(fit(20000, 1, data_sample_strategy="goss"))
    for i, alpha in enumerate(alphas):
        ours, usual = (
            metrics.mean_pinball_loss(truth, model.predict(new)[:, i], alpha=alpha)
            for model in (shared, apart)
        )
        assert ours < 1.01 * usual

    # At a rate of 1, a leaf holds its rows' quantiles.
    one = fit(20000, 1, learning_rate=1)
    leaves, found = one.predict(x, pred_leaf=True)[:, 0], one.predict(x)
    for leaf in np.unique(leaves):
        rows = leaves == leaf
        np.testing.assert_allclose(found[rows][0], np.quantile(y[rows], alphas), atol=1e-5)
