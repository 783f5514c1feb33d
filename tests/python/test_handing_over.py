"""Predictions with ids, evaluating and describing a model, repeating its run, and names."""

import csv

import lightgbm
import numpy as np
import pandas as pd
import pytest
from conftest import QUIET, fit, trees_of
from sklearn import metrics

import ramet


@pytest.fixture
def loans():
    random = np.random.default_rng(0)
    age, debt = random.uniform(20, 70, 900).round(1), random.uniform(0, 9, 900).round(2)
    risk = debt - age / 10 + random.normal(size=900)
    ids = [
        "007",
        "=1+1",
        'a "b", c',
        "-5",
        "NA",
        "9007199254740993",
        *(f"c{i}" for i in range(894)),
    ]
    fate = np.where(risk > 0, "bad", "good")
    return pd.DataFrame(
        {
            "fate": fate,
            "id": ids,
            "age": age,
            "debt, all": debt,
            "town": random.choice(list("xyz"), 900),
        }
    )


def rows_of(cli, data="t.csv", **parameters):
    done = cli.run(
        "predict", data=data, input_model="model.txt", output_result="p.csv", **parameters
    )
    assert done.returncode == 0, done.stderr
    with (cli.folder / "p.csv").open(newline="") as file:
        return list(csv.reader(file))


def test_ids_stay_out_of_the_model_and_come_with_the_predictions(cli, loans):
    cli.train(cli.save("t.csv", loans), objective="binary", id_column="name:id", num_trees=9)
    chances = cli.predict("t.csv", output_format="plain")
    assert "c17" not in cli.model
    header, *rows = rows_of(cli)
    assert header == ["id", "predicted_class", "probability_bad", "probability_good"]
    assert [row[0] for row in rows] == ["007", "'=1+1", *loans.id[2:]]
    assert [row[1] for row in rows] == list(np.where(chances > 0.5, "good", "bad"))
    np.testing.assert_array_equal(np.array(rows)[:, 2:].astype(float), np.c_[1 - chances, chances])
    model = ramet.Booster(model_str=cli.model)
    np.testing.assert_array_equal(model.predict(cli.folder / "t.csv"), chances)
    header, *rows = rows_of(cli, predict_contrib=True, id_column="name:town,fate")
    assert header == ["fate", "town", "id", "age", "debt, all", "town_", "expected_score"]
    np.testing.assert_array_equal(
        np.array(rows)[:, 2:].astype(float), model.predict(loans, pred_contrib=True)
    )


def test_out_of_fold_predictions_come_with_their_ids(cli, loans):
    job = {"objective": "binary", "id_column": "name:id", "num_trees": 3, "output_result": "p.csv"}
    assert cli.run("cv", data=cli.save("t.csv", loans), **job).returncode == 0
    found = pd.read_csv(cli.folder / "p.csv", dtype={"id": str}, keep_default_na=False)
    assert list(found.id[2:]) == list(loans.id[2:])
    assert cli.run("cv", data="t.csv", output_format="plain", **job).returncode == 0
    np.testing.assert_allclose(found.probability_good, np.loadtxt(cli.folder / "p.csv"))


@pytest.mark.parametrize(
    ("job", "asked", "header"),
    [
        ({"label_column": "name:age"}, {}, "prediction"),
        (
            {"label_column": "name:age", "interval": 0.8},
            {},
            "prediction_lower prediction_point prediction_upper",
        ),
        (
            {"label_column": "name:age", "objective": "quantile", "alpha": "0.2,0.8"},
            {},
            "prediction_0.2 prediction_0.8",
        ),
        (
            {"label_column": "name:town", "objective": "multiclass"},
            {},
            "predicted_class probability_x probability_y probability_z",
        ),
        (
            {"label_column": "name:town", "objective": "multiclass"},
            {"raw_score": True},
            "score_x score_y score_z",
        ),
        ({"objective": "binary"}, {"leaf_index": True}, "tree_0 tree_1"),
    ],
)
def test_each_value_has_its_name(cli, loans, job, asked, header):
    cli.train(cli.save("t.csv", loans), num_trees=2, ignore_column="name:id", **job)
    found, *rows = rows_of(cli, output_format="csv", **asked)
    assert found == header.split()
    plain = cli.predict("t.csv", **asked).reshape(900, -1)
    np.testing.assert_array_equal(np.array(rows)[:, -plain.shape[1] :].astype(float), plain)


def test_positive_class(cli, loans):
    job = {"objective": "binary", "num_trees": 5, "ignore_column": "name:id", "valid": "v.csv"}
    is_bad = loans.fate == "bad"
    expected = fit(loans.drop(columns=["fate", "id"]), is_bad, 5, objective="binary").predict(loans)
    for labels, positive in (
        (loans.fate, "bad"),
        (1 - is_bad, 0),
        (is_bad + 1, 2),
        (~is_bad, "false"),
        (loans.town.where(~is_bad, "bad"), "bad"),
    ):
        cli.save("v.csv", loans.assign(fate=labels))
        logged = cli.metrics(
            cli.save("t.csv", loans.assign(fate=labels)),
            metric="auc",
            positive_class=positive,
            **job,
        )
        np.testing.assert_array_equal(cli.predict("t.csv"), expected)
        assert logged["auc"] == pytest.approx(metrics.roc_auc_score(is_bad, expected), abs=1e-5)
    in_memory = fit(
        loans.drop(columns=["fate", "id"]), 1 - is_bad, 5, objective="binary", positive_class=0
    )
    np.testing.assert_array_equal(in_memory.predict(loans), expected)
    assert "no row has that label" in cli.error(
        data="t.csv", objective="binary", positive_class="Bad"
    )


def test_a_saved_model_is_evaluated(cli, loans):
    frame = loans.assign(w=np.arange(900) % 3 + 1.0)
    cli.train(
        cli.save("t.csv", frame[:600]),
        objective="binary",
        id_column="name:id",
        weight_column="name:w",
        num_trees=9,
    )
    new, model = frame[600:], ramet.Booster(model_str=cli.model)
    truth, chances = new.fate == "good", model.predict(new)
    expected = {
        "auc": metrics.roc_auc_score(truth, chances, sample_weight=new.w),
        "binary_logloss": metrics.log_loss(truth, chances, sample_weight=new.w),
    }
    cli.save("new.csv", new[new.columns[::-1]])
    done = cli.run(
        "eval",
        input_model="model.txt",
        data="new.csv",
        metric="auc,binary_logloss",
        metrics_file="m.csv",
    )
    assert {
        name: float(value) for name, value in map(str.split, done.stdout.splitlines())
    } == pytest.approx(expected)
    assert dict(pd.read_csv(cli.folder / "m.csv")[["metric", "value"]].values) == pytest.approx(
        expected
    )
    for data, label in (
        (cli.folder / "new.csv", None),
        (new, None),
        (new.drop(columns="fate"), new.fate),
        (ramet.Dataset(new, truth), None),
    ):
        found = model.eval(data, label=label, metric=list(expected))
        assert {name: value for _, name, value, _ in found} == pytest.approx(expected)
    assert "no column for the label" in cli.error(
        "eval", input_model="model.txt", data=cli.save("u.csv", new.drop(columns="fate"))
    )


@pytest.mark.parametrize(
    "parameters",
    [
        {"objective": "poisson", "metric": ["poisson", "l1"]},
        {"objective": "multiclass"},
        {"objective": "lambdarank", "eval_at": [3]},
        {"objective": "quantile", "alpha": [0.2, 0.7]},
        {"boosting": "rf", "feature_fraction": 0.5},
        {"interval": 0.8},
    ],
)
def test_evaluating_gives_the_metrics_of_training(table, parameters):
    y = np.digitize(table.pop("y"), [-1, 0, 1])
    scores = (
        {"init_score": np.sin(np.arange(1500))} if parameters.get("objective") == "poisson" else {}
    )
    data, valid = (
        ramet.Dataset(table[rows], y[rows], group=[30] * 50, **scores)
        for rows in (slice(1500), slice(1500, None))
    )
    model = ramet.train(QUIET | parameters, data, 6, [valid])
    found = {
        name: value
        for _, name, value, _ in ramet.Booster(model_str=model.model_to_string()).eval(valid)
    }
    if "interval" in parameters:
        lower, _, upper = model.predict(table[1500:]).T
        assert found.pop("coverage") == pytest.approx(
            np.mean((lower <= y[1500:]) & (y[1500:] <= upper))
        )
        assert found.pop("width") == pytest.approx(np.mean(upper - lower))
    assert found == pytest.approx(model.best_score["valid_0"])


@pytest.mark.parametrize("job", [{"num_trees": 5}, {}])
def test_an_interval_is_repeated_on_its_own_folds(cli, table, job):
    cli.train(cli.save("t.csv", table[:400]), interval=0.8, nfold=3, cv_seed=7, **job)
    cli.train("t.csv", config="model.txt", output_model="again.txt")
    assert (cli.folder / "again.txt").read_text() == cli.model


def test_a_repeat_says_when_its_trees_differ(cli, table):
    (cli.folder / "forced.json").write_text('{"feature": 2, "threshold": 0.1}')
    cli.train(cli.save("t.csv", table[:400]), num_trees=2, forced_splits="forced.json")
    log = cli.train("t.csv", config="model.txt", output_model="again.txt")
    assert "fingerprint matches" in log
    assert "warning: the trees differ from those of model.txt" in log


@pytest.mark.parametrize(
    "job", [{"num_trees": 5, "mc": "name:age:1"}, {}, {"preset": "best", "trials": 2, "nfold": 2}]
)
def test_a_model_repeats_its_run(cli, loans, job):
    cli.train(
        cli.save("t.csv", loans[:300]),
        objective="binary",
        id_column="name:id",
        positive_class="bad",
        **job,
    )
    log = cli.train("t.csv", config="model.txt", output_model="again.txt")
    assert "the data's fingerprint matches, and the version matches" in log
    assert "the trees are those of model.txt" in log
    assert (cli.folder / "again.txt").read_text() == cli.model
    log = cli.train(cli.save("u.csv", loans[1:301]), config="model.txt", output_model="again.txt")
    assert "the data's fingerprint differs" in log
    shown = " ".join(cli.run("describe", input_model="model.txt").stdout.split())
    for part in (
        "classes: good, bad",
        "id id copied",
        "age number needed",
        "positive_class = bad",
        f"Ramet {ramet.__version__}",
    ):
        assert part in shown


def test_constraints_take_names(cli, loans):
    x, y = loans[["age", "debt, all", "town"]], loans.fate == "bad"
    by_number = {
        "monotone_constraints": [-1, 1, 0],
        "interaction_constraints": [[0, 2], [1]],
        "feature_contri": [1, 0.5, 1],
    }
    by_name = {
        "monotone_constraints": {"debt, all": 1, "age": -1},
        "interaction_constraints": [["age", "town"], ["debt, all"]],
        "feature_contri": {"debt, all": 0.5},
    }
    expected = fit(x, y, **by_number)
    assert fit(x, y, **by_name).model_to_string() == expected.model_to_string()
    cli.save("t.csv", pd.concat([y, x], axis=1))
    cli.train(
        "t.csv",
        num_trees=30,
        mc="name:age:-1,debt, all:1",
        interaction_constraints="[age,town],[1]",
        fc="name:1:0.5",
    )
    assert trees_of(cli.model) == trees_of(expected)
    assert "did you mean 'age'" in cli.error(data="t.csv", mc="name:agee:1")
    assert "at most 1" in cli.error(data="t.csv", mc="name:age:2")
    assert "needs a colon" in cli.error(data="t.csv", mc="name:age")


def test_refit_is_that_of_the_command_line(cli, loans):
    cli.train(cli.save("t.csv", loans[:500]), objective="binary", id_column="name:id", num_trees=5)
    model, new = ramet.Booster(model_str=cli.model), loans[500:]
    cli.run(
        "refit",
        data=cli.save("u.csv", new),
        input_model="model.txt",
        output_model="model.txt",
        refit_decay_rate=0.5,
    )
    assert (
        trees_of(model.refit(new.drop(columns="fate"), new.fate, 0.5))
        == trees_of(cli.model)
        != trees_of(model)
    )


def test_the_table_of_nodes_is_lightgbms(table):
    y = table.pop("y")
    model = fit(table, y, 3)
    theirs = lightgbm.Booster(model_str=model.model_to_string()).trees_to_dataframe()
    pd.testing.assert_frame_equal(model.trees_to_dataframe(), theirs, check_dtype=False, rtol=1e-5)


def test_lightgbms_callbacks(table):
    y = table.pop("y")
    data, valid = ramet.Dataset(table[:300], y[:300]), ramet.Dataset(table[300:], y[300:])
    found = []
    for library in (ramet, lightgbm):
        curves, of_folds = {}, {}
        schedule = library.reset_parameter(learning_rate=lambda done: 0.5 / (1 + done % 2))
        callbacks = [
            library.early_stopping(3),
            library.record_evaluation(curves),
            library.log_evaluation(),
            schedule,
        ]
        model = ramet.train(QUIET, data, 200, [valid], callbacks=callbacks)
        ramet.cv(QUIET, data, 3, callbacks=[library.record_evaluation(of_folds)])
        found.append((trees_of(model), model.best_iteration, curves, of_folds))
    assert found[0] == found[1] and 0 < found[0][1] < 100


def test_small_habits(loans, tmp_path):
    x, y = loans[["age", "town"]], loans.fate == "bad"
    model = fit(x, y)
    assert model.predict({"town": "y", "age": 33}) == model.predict(
        pd.DataFrame({"age": [33], "town": ["y"]})
    )
    assert model.predict({"town": None, "age": None}) == model.predict(
        pd.DataFrame({"age": [np.nan], "town": [""]})
    )

    cells = np.c_[x.age, np.arange(900) % 5]
    changed = (
        ramet.Dataset(cells, y)
        .construct()
        .set_feature_name(["a", "b"])
        .set_categorical_feature(["b"])
        .set_init_score(np.ones(900))
    )
    given = ramet.Dataset(
        cells, y, feature_name=["a", "b"], categorical_feature=["b"], init_score=np.ones(900)
    )
    assert fit(changed).model_to_string() == fit(given).model_to_string()

    folds = ramet.cv(QUIET, ramet.Dataset(cells, y), 3, return_cvbooster=True)["cvbooster"]
    folds.save_model(tmp_path / "folds.json")
    for library in (ramet, lightgbm):
        np.testing.assert_allclose(
            library.CVBooster(model_file=tmp_path / "folds.json").predict(cells),
            folds.predict(cells),
        )
