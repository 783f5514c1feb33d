"""A model remembers its input: roles, offsets and constraints hold for all that follows."""

import pickle
import re
import shutil
import warnings

import lightgbm
import numpy as np
import pandas as pd
import pytest
from conftest import QUIET, fit, rmse, trees_of

import ramet

ROLES = {
    "label": "name:y",
    "ignore_column": "name:id,leak",
    "weight": "name:w",
    "offset_column": "name:log_years",
}


def claims(seed=0, rows=2000):
    random = np.random.default_rng(seed)
    a, b, years = random.uniform(0.1, 1, (3, rows))
    y = random.poisson(years * np.exp(1 + a + np.sin(6 * b)))
    columns = {"id": np.arange(rows), "a": a, "y": y, "w": 1 + y % 2, "leak": y, "b": b}
    return pd.DataFrame(columns | {"log_years": np.log(years)})


def test_added_trees_and_refit_read_by_the_model(cli):
    cli.train(cli.save("t.csv", claims()), objective="poisson", num_trees=8, **ROLES)
    expected = cli.predict("t.csv")
    cli.train("t.csv", objective="poisson", num_trees=5, **ROLES)
    cli.save("reordered.csv", claims().iloc[:, ::-1].assign(extra="x"))
    assert "warning" not in cli.train("reordered.csv", num_trees=3, input_model="model.txt")
    np.testing.assert_allclose(cli.predict("t.csv"), expected, rtol=1e-6)
    cli.train("reordered.csv", task="refit", input_model="model.txt", refit_decay_rate=0)
    np.testing.assert_allclose(cli.predict("t.csv"), expected, rtol=1e-4)
    assert "'a'" in cli.error(data="t.csv", input_model="model.txt", ignore_column="name:a")


def test_a_frame_has_the_roles_of_its_file_and_the_parameters_train_again(cli):
    frame = claims()
    cli.train(cli.save("t.csv", frame), objective="poisson", num_trees=5, max_bin=20, **ROLES)
    expected = cli.model
    parameters = ramet.Booster(model_str=expected).params
    assert parameters["max_bin"] == 20
    assert fit(frame, **parameters).model_to_string() == expected
    listed = re.findall(r"^\[(\w+): (.*)\]$", expected, re.MULTILINE)
    (cli.folder / "again.conf").write_text("".join(f"{key}={value}\n" for key, value in listed))
    assert "warning" not in cli.train("t.csv", config="again.conf")
    assert cli.model == expected


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_offsets_are_the_same_however_they_come(cli, device):
    frame = claims()[["y", "a", "b", "log_years"]]
    options = {"objective": "poisson", "num_trees": 5, "num_leaves": 4, "device": device}
    theirs = lightgbm.train(
        QUIET | {"objective": "poisson", "num_leaves": 4},
        lightgbm.Dataset(frame[["a", "b"]], frame.y, init_score=frame.log_years),
        5,
    )
    expected = np.exp(theirs.predict(frame[["a", "b"]], raw_score=True) + frame.log_years)
    cli.train(cli.save("t.csv", frame), offset_column="name:log_years", **options)
    in_column = trees_of(cli.model)
    predicted = cli.predict("t.csv", device=device)
    assert rmse(predicted, expected) < 0.02 * expected.mean()
    np.testing.assert_array_equal(ramet.Booster(model_str=cli.model).predict(frame), predicted)

    np.savetxt(cli.folder / "margins", frame.log_years, "%.17g")
    cli.train(cli.save("u.csv", frame.drop(columns="log_years")), base_margin="margins", **options)
    assert trees_of(cli.model) == in_column
    np.testing.assert_array_equal(cli.predict("u.csv", base_margin="margins"), predicted)
    assert (
        "trained with offsets" in cli.run("predict", data="u.csv", input_model="model.txt").stderr
    )
    shutil.copy(cli.folder / "u.csv", cli.folder / "v.csv")
    assert "valid_1 has none" in cli.train("u.csv", valid="v.csv", base_margin="margins", **options)


def test_offsets_go_with_an_earlier_model():
    frame = claims()

    def data():
        return ramet.Dataset(frame[["a", "b"]], frame.y, base_margin=frame.log_years)

    model = ramet.train(QUIET, data(), 3, init_model=fit(data(), rounds=4, objective="poisson"))
    expected = fit(data(), rounds=7, objective="poisson").predict(
        frame, base_margin=frame.log_years
    )
    np.testing.assert_allclose(
        model.predict(frame, base_margin=frame.log_years), expected, rtol=1e-6
    )
    with pytest.warns(ramet.RametWarning, match="offsets"):
        model.predict(frame)


@pytest.mark.parametrize("task", ["train", "refit"])
@pytest.mark.parametrize("method", ["basic", "advanced"])
def test_a_monotone_model_stays_monotone(cli, task, method):
    columns = ["y", "a", "b"]
    cli.train(cli.save("t.csv", claims()[columns]), objective="poisson", mc="1,0", mc_method=method)
    falling = claims(1).assign(a=lambda rows: 1.1 - rows.a)
    cli.train(cli.save("u.csv", falling[columns]), task=task, input_model="model.txt")
    grid = pd.DataFrame(
        [(a, b) for b in np.linspace(0, 1, 30) for a in np.linspace(0, 1, 60)], columns=["a", "b"]
    )
    assert np.diff(cli.predict(cli.save("grid.csv", grid)).reshape(30, 60)).min() >= 0


@pytest.mark.parametrize(
    "options", [{"objective": "poisson"}, {"objective": "l1"}, {"linear_tree": True}]
)
def test_refit_on_the_same_rows_finds_the_same_leaves(cli, options):
    cli.train(cli.save("t.csv", claims()[["y", "a", "b"]]), num_trees=6, **options)
    expected = cli.predict("t.csv")
    cli.train("t.csv", task="refit", input_model="model.txt", refit_decay_rate=0)
    np.testing.assert_allclose(cli.predict("t.csv"), expected, rtol=1e-4)


def test_refit_moves_linear_leaves_as_lightgbm_does(cli):
    old, new = (claims(seed)[["y", "a", "b"]] for seed in (0, 1))
    options = QUIET | {"linear_tree": True, "boost_from_average": False, "num_leaves": 4}
    theirs = lightgbm.train(options, lightgbm.Dataset(old[["a", "b"]], old.y), 5)
    theirs.save_model(cli.folder / "model.txt")
    cli.train(cli.save("u.csv", new), task="refit", input_model="model.txt", refit_decay_rate=0.5)
    expected = theirs.refit(new[["a", "b"]], new.y, decay_rate=0.5).predict(new[["a", "b"]])
    np.testing.assert_allclose(cli.predict("u.csv"), expected, atol=1e-4)


def test_a_binary_dataset_refuses_other_roles(cli):
    cli.train(cli.save("t.csv", claims()), num_trees=1, save_binary=True, **ROLES)
    assert "warning" not in cli.train("t.csv.bin", num_trees=1, **ROLES)
    assert "was binned without" in cli.error(data="t.csv.bin", ignore_column="name:a")


@pytest.mark.parametrize("stem", ["format1-dates", "format2"])
def test_released_models_predict_as_they_did_and_their_runs_resume(cli, root, stem):
    path = root / "tests" / "released" / stem
    data = root / "tests" / "released" / "format1-dates.csv"
    np.testing.assert_array_equal(
        cli.predict(data, input_model=f"{path}.model"), np.loadtxt(f"{path}.predictions")
    )
    options = {
        "ignore_column": "name:note",
        "num_trees": 4,
        "num_leaves": 6,
        "min_data": 3,
        "cat_smooth": 1,
    }
    options |= {"min_data_per_group": 3, "max_cat_to_onehot": 8, "learning_rate": 0.5}
    for source in [data] if stem == "format1-dates" else [data, f"{path}.bin"]:
        assert "resuming after round 3" in cli.train(source, resume=f"{path}.checkpoint", **options)
        np.testing.assert_allclose(cli.predict(data), np.loadtxt(f"{path}.predictions"), atol=1e-5)
    cli.train(data, input_model=f"{path}.model", min_data=1)
    assert ramet.Booster(model_str=cli.model).feature_importance()[3] == 0


def test_a_released_blend_and_its_files_open(cli, root):
    path = root / "tests" / "released" / "format3"
    expected = np.loadtxt(f"{path}.predictions")
    for data in (f"{path}.csv", f"{path}.bin"):
        np.testing.assert_array_equal(cli.predict(data, input_model=f"{path}.model"), expected)
    job = {"preset": "best", "trials": 2, "nfold": 2, "num_trees": 2, "num_leaves": 4}
    assert "resuming after the search" in cli.train(
        f"{path}.bin", resume=f"{path}.checkpoint", **job
    )


@pytest.mark.parametrize("kind", ["targets", "quantiles", "interval", "aft"])
def test_released_models_of_several_outputs_predict_as_they_did(cli, root, kind):
    folder = root / "tests" / "released"
    found = cli.predict(folder / "outputs.csv", input_model=folder / f"{kind}.model")
    np.testing.assert_array_equal(found, np.loadtxt(folder / f"{kind}.predictions"))


@pytest.mark.parametrize(("kind", "objective"), [("targets", "l2"), ("aft", "aft")])
def test_released_datasets_keep_their_targets_and_events(cli, root, kind, objective):
    path = root / "tests" / "released" / kind
    cli.train(f"{path}.bin", objective=objective, num_trees=3, num_leaves=4, min_data=3)
    found = cli.predict(path.with_name("outputs.csv"))
    np.testing.assert_allclose(found, np.loadtxt(f"{path}.predictions"), atol=1e-5)


def test_a_released_search_resumes(cli, root):
    folder = root / "tests" / "released"
    job = {"trials": 3, "nfold": 2, "num_trees": 3, "resume": folder / "search1.checkpoint"}
    assert "resuming after 3 trials" in cli.train(folder / "format3.csv", task="tune", **job)


def test_released_pickles_open(root):
    with warnings.catch_warnings(action="ignore"):  # scikit-learn's, of its own version
        stored = pickle.loads((root / "tests" / "released" / "format1.pickle").read_bytes())
    assert stored["booster"].predict(stored["columns"]).tolist() == stored["predictions"]
    rows = pd.read_csv(root / "tests" / "released" / "format1-dates.csv")[["note", "paid"]]
    assert stored["estimator"].predict(rows).tolist() == stored["estimates"]
    assert stored["estimator"].get_params()["max_bin"] == 15
    assert fit(stored["dataset"], rounds=2).num_trees() == 2
