"""Models with derived features, against plain Python and through every way of using a model."""

import ctypes
import json
import pickle
import subprocess
import unicodedata

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from conftest import QUIET, rmse
from test_presets import QUICK_BEST, shop, train

import ramet

# Everything is given, so nothing is searched for.
ONE_FIT = {
    "preset": "good",
    "num_trees": 1,
    "learning_rate": 1,
    "num_leaves": 400,
    "min_data": 1,
    "lambda_l2": 0,
    "feature_fraction": 1,
    "bagging_fraction": 1,
    "extra_trees": False,
    "max_bin": 400,
    "min_data_in_bin": 1,
}


@pytest.fixture(scope="module")
def blend():
    return train(shop(600), **QUICK_BEST | {"num_trees": 40})


def kinds_of(model):
    return {entry["kind"] for entry in model.dump_model().get("derived_features", ())}


@pytest.mark.parametrize("part", ["month", "day", "day_of_week", "hour"])
def test_calendar_parts_equal_pandas(part):
    seconds = np.random.default_rng(0).integers(-4 * 10**9, 9 * 10**9, 4000)
    times = pd.Series(pd.to_datetime(seconds // 3600, unit="h"))
    frame = pd.DataFrame({"y": getattr(times.dt, part), "time": times})
    model = train(frame[:3000], **ONE_FIT)
    np.testing.assert_allclose(model.predict(frame[3000:]), frame.y[3000:], atol=1e-3)


@pytest.mark.parametrize("unit", ["digits", "s", "ms"])
def test_numbers_can_be_stated_to_be_dates(unit):
    days = pd.Series(pd.date_range("1999-01-01", periods=3000).as_unit("s"))
    numbers = days.dt.strftime("%Y%m%d") if unit == "digits" else days.dt.as_unit(unit)
    frame = pd.DataFrame({"y": days.dt.day_of_week, "day": numbers.astype("int64")})
    model = train(frame[:2000], date_feature=["day"], **ONE_FIT)
    np.testing.assert_allclose(model.predict(frame[2000:]), frame.y[2000:], atol=1e-3)


@pytest.mark.parametrize(
    ("word", "respelled"),
    [
        ("café", "CAFÉ"),
        ("café", unicodedata.normalize("NFD", "café")),
        ("плохо", "«ПЛОХО»"),
        ("κακός", "ΚΑΚΟΣ"),
        ("don't", "Don\u2019t"),
        ("坏", "很坏的"),
        ("😡", "a😡😡b"),
        ("bad", "(\uff22\uff21\uff24)"),
    ],
)
def test_words_are_found_in_any_script_and_spelling(word, respelled):
    frame = shop(300)[["y", "note"]]
    frame["y"] = np.arange(300) % 2
    frame.loc[frame.y == 1, "note"] += " " + word
    model = train(frame, **ONE_FIT | {"num_trees": 3})
    texts = [f"wak {respelled} wam wbl wck wdk wek", "wak wam wbl wck wdk wek"]
    with_it, without = model.predict(pd.DataFrame({"note": texts}))
    assert with_it > 0.9 > 0.1 > without
    assert "wak" not in model.model_to_string()


def test_only_sentences_are_taken_for_free_text(cli):
    frame = shop(300)[["y", "note", "store"]]
    frame["code"] = [f"ab-{i}-x{i % 7} {i}" for i in range(300)]
    frame["school"] = np.resize(["some college, no degree", "high school or less"], 300)
    data = cli.save("t.csv", frame)

    def free_text(**parameters):
        log = cli.train(data, num_trees=1, **parameters)
        return [name for name in frame if f"column '{name}' is free text" in log]

    assert free_text() == ["note"]
    assert free_text(categorical_feature="name:note", text_feature="name:school") == ["school"]


def test_lightgbm_refuses_the_model_and_ramet_reads_it_back(blend, tmp_path):
    assert kinds_of(blend) >= {"calendar_part", "token_score", "lookup", "pair", "ratio"}
    blend.save_model(tmp_path / "m.txt")
    for source in ({"model_file": tmp_path / "m.txt"}, {"model_str": blend.model_to_string()}):
        with pytest.raises(lgb.basic.LightGBMError):
            lgb.Booster(**source)
    rows = shop(200, 1)
    for again in (ramet.Booster(model_file=tmp_path / "m.txt"), pickle.loads(pickle.dumps(blend))):
        np.testing.assert_array_equal(again.predict(rows), blend.predict(rows))
        assert again.model_to_string() == blend.model_to_string()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"of": [10**6]}, "out of range"),
        ({"kind": "median"}, "unknown kind"),
        ({"kind": "steps", "keys": [1]}, "do not match"),
    ],
)
def test_a_damaged_derivation_is_refused(blend, change, message):
    head, _, rest = blend.model_to_string().partition("\nramet:")
    line, _, tail = rest.partition("\n")
    schema = json.loads(line)
    schema["derived"][0] |= change
    with pytest.raises(ramet.RametError, match=f"derived feature 0 .*{message}"):
        ramet.Booster(model_str=f"{head}\nramet:{json.dumps(schema)}\n{tail}")


def test_files_datasets_and_devices_predict_alike(blend, cli):
    rows = shop(200, 1)
    rows.loc[::7, ["day", "note", "store", "price"]] = None
    expected = blend.predict(rows)
    np.testing.assert_array_equal(blend.predict(cli.folder / cli.save("t.csv", rows)), expected)
    np.testing.assert_array_equal(blend.predict(rows, device_type="opencl"), expected)
    binned = ramet.Dataset(shop(600), "y").create_valid(rows, "y")
    np.testing.assert_array_equal(blend.predict(binned), expected)
    with pytest.raises(ramet.RametError, match=r"bins|categories"):
        blend.predict(ramet.Dataset(rows, "y"))


def test_explanations_are_by_column_and_add_up(blend):
    rows = shop(50, 1)
    shares = blend.predict(rows, pred_contrib=True)
    assert shares.shape == (50, 7)
    np.testing.assert_allclose(shares.sum(1), blend.predict(rows), atol=1e-9)
    np.testing.assert_array_equal(
        blend.predict(rows, pred_contrib=True, device_type="opencl"), shares
    )
    is_saturday = pd.to_datetime(rows.day).dt.day_of_week == 5
    assert np.corrcoef(shares[:, 0], is_saturday)[0, 1] > 0.8

    def gains(node):
        return (
            node["split_gain"] + gains(node["left_child"]) + gains(node["right_child"])
            if "split_gain" in node
            else 0
        )

    total = sum(gains(tree["tree_structure"]) for tree in blend.dump_model()["tree_info"])
    assert blend.feature_name() == list(rows)[1:]
    assert blend.feature_importance("gain").sum() == pytest.approx(total)


def test_generated_code_predicts_the_same(blend, cli):
    blend.save_model(cli.folder / "model.txt")
    assert cli.run("convert_model", input_model="model.txt", convert_model="m.c").returncode == 0
    build = "cc -std=c99 -Wall -Werror -pedantic -shared -fPIC m.c -o m.so"
    subprocess.run(build.split(), cwd=cli.folder, check=True)
    compiled = ctypes.CDLL(cli.folder / "m.so")
    assert not hasattr(compiled, "model_predict")
    compiled.model_text_value.restype = ctypes.c_double
    rows = shop(100, 1)
    found = np.empty((len(rows), 1))
    for row, target in zip(rows.itertuples(), found, strict=True):
        codes = [
            compiled.model_text_value(ctypes.c_size_t(i), text.encode(), ctypes.c_size_t(len(text)))
            for i, text in ((2, row.store), (3, row.item))
        ]
        values = np.array([pd.Timestamp(row.day).timestamp(), 0, *codes, row.price, row.size])
        texts = (ctypes.c_char_p * 6)(None, row.note.encode())
        compiled.model_predict_with_texts(values.ctypes, texts, target.ctypes)
    np.testing.assert_array_equal(found[:, 0], blend.predict(rows))


def test_constraints_hold_on_the_columns():
    frame = shop(600)
    model = train(frame, monotone_constraints=[1, 0, 0, 0, -1, 0], **QUICK_BEST)
    assert "lookup" in kinds_of(model)
    days = pd.date_range("2020-01-01", periods=400, freq="3D")
    for column, values, sign in (("price", np.linspace(0, 10, 400), -1), ("day", days, 1)):
        for row in range(5):
            line = frame.iloc[[row] * 400].assign(**{column: values})
            assert (sign * np.diff(model.predict(line)) >= 0).all()

    model = train(frame, interaction_constraints=[[0, 2, 4], [1, 3, 5]], **QUICK_BEST)
    one, other = shop(100, 1), shop(100, 2)
    second = ["note", "item", "size"]
    swapped = one.assign(**other[second]), other.assign(**one[second])
    np.testing.assert_allclose(
        sum(map(model.predict, swapped)), model.predict(one) + model.predict(other)
    )


def test_trees_can_be_added_and_refitted(blend, cli):
    blend.save_model(cli.folder / "blend.txt")
    rows = shop(600, 1)
    data = cli.save("t.csv", rows)
    before = rmse(blend.predict(rows), rows.y)
    for options in ({"num_trees": 10}, QUICK_BEST, {"task": "refit"}):
        cli.train(data, input_model="blend.txt", **options)
        assert rmse(cli.predict(data), rows.y) < before
        if "task" not in options:
            first = cli.predict(data, num_iteration_predict=blend.current_iteration())
            np.testing.assert_array_equal(first, blend.predict(rows))


def test_a_validation_set_gets_the_derived_features():
    data, rows = ramet.Dataset(shop(400), "y"), shop(300, 1)
    model = ramet.train(QUIET, data, valid_sets=[data.create_valid(rows, "y")])
    assert model.best_score["valid_0"]["l2"] == pytest.approx(
        rmse(model.predict(rows), rows.y) ** 2
    )
