"""One value has one meaning, whatever holds it and however it is spelled."""

import datetime as dt
import decimal
import warnings

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import QUIET, fit, rmse, trees_of

import ramet

ROWS = 400
LOOSE = {"min_data_in_leaf": 5, "min_data_per_group": 5, "cat_smooth": 1}
LISTED = ["answer", "id", "diagnosis"]
EPOCH = dt.datetime(2021, 1, 1)


def random_table(random):
    """Lists of Python values, with None for missing ones, and a label that needs them all."""
    choices = {
        "flag": [False, True],
        "word": ["north", "south east", "Zürich", 'a "b", c'],
        "answer": [-9, -8, 1, 2],
        "id": [2**60 + i for i in range(4)],
        "postcode": ["02134", "07030", "10001"],
        "diagnosis": ["250.1", "250.10", "401.9"],
        "price": [decimal.Decimal(i) / 100 for i in range(90, 150000, 1237)],
        "half": [i / 8 for i in range(-40, 40)],
        "day": [EPOCH.date() + dt.timedelta(7 * i) for i in range(90)],
        "moment": [EPOCH + dt.timedelta(days=5 * i, seconds=997.25 * i) for i in range(90)],
        "clock": [dt.time(i // 4, i % 4 * 15) for i in range(96)],
        "wait": [dt.timedelta(hours=7 * i - 30, seconds=i) for i in range(50)],
    }
    columns, y = {}, np.zeros(ROWS)
    for name, values in choices.items():
        which = random.integers(0, len(values), ROWS)
        y += which % 2 if len(values) < 5 else which / len(values) * 2
        is_missing = random.random(ROWS) < random.choice([0, 0.1])
        columns[name] = [
            None if gone else values[i] for i, gone in zip(which, is_missing, strict=True)
        ]
    return columns, (y * 64).round() / 64


def spell(value, style):
    if value is None:
        return style["missing"]
    if isinstance(value, bool):
        return style["case"](str(value))
    if isinstance(value, float | decimal.Decimal):
        return str(value).replace(".", style["mark"])
    if isinstance(value, dt.datetime):
        zoned = value.replace(tzinfo=dt.UTC).astimezone(dt.timezone(dt.timedelta(hours=-5.5)))
        return (
            zoned.isoformat() if style["zoned"] else value.strftime(style["day"] + " %H:%M:%S.%f")
        )
    if isinstance(value, dt.date):
        return value.strftime(style["day"])
    if isinstance(value, dt.time):
        return value.strftime(style["clock"])
    if isinstance(value, dt.timedelta):
        return str(style["span"](value))
    return style["pad"] + str(value) + style["pad"]


def random_style(random, mark):
    def pick(*options):
        return options[random.integers(len(options))]

    return {
        "mark": mark,
        "missing": pick("", "NA", "null", "#N/A", "NaN"),
        "case": pick(str, str.upper, str.lower),
        "day": pick("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d-%b-%Y", "%B %d, %Y"),
        "zoned": pick(True, False),
        "clock": pick("%H:%M", "%H:%M:%S", "%I:%M %p"),
        "span": pick(lambda span: span, pd.Timedelta),
        "pad": pick("", " "),
    }


def containers(columns, random):
    table = pa.table(columns)
    narrow = table.set_column(7, "half", table["half"].cast(pa.float16()))
    objects = pd.DataFrame(
        {name: pd.Series(values, dtype=object) for name, values in columns.items()}
    )
    types = {
        "flag": "boolean",
        "word": "category",
        "answer": "Int8",
        "id": "Int64",
        "half": "float16",
    }
    types |= {"postcode": "string", "day": "M8[s]", "moment": "M8[ns]", "wait": "m8[us]"}
    typed = objects.astype(types)
    style = random_style(random, ".")
    yield "lists", columns
    yield "objects", objects
    yield "pandas", typed
    yield (
        "zoned",
        typed.assign(moment=typed.moment.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    )
    yield "text", objects.map(lambda value: spell(value, style))
    yield "arrow", narrow
    yield "arrow chunks", pa.concat_tables([table[:99], table[99:]])
    yield "arrow columns", dict(zip(table.column_names, narrow.columns, strict=True))
    yield "pandas on arrow", narrow.to_pandas(types_mapper=pd.ArrowDtype)
    yield "polars", pl.from_arrow(table).with_columns(pl.col("word").cast(pl.Categorical))
    yield "numpy objects", objects.to_numpy()


@pytest.mark.parametrize("seed", range(6))
def test_every_container_and_spelling_gives_one_model(cli, seed):
    random = np.random.default_rng(seed)
    columns, y = random_table(random)
    numbers = [list(columns).index(name) for name in LISTED]
    sources = dict(containers(columns, random))
    for separator, mark in [(",", "."), (";", ","), ("\t", "."), ("|", ",")]:
        style = random_style(random, mark)
        cells = {
            name: [spell(v, style) for v in values] for name, values in ({"y": y} | columns).items()
        }
        path = cli.folder / f"{ord(separator)}.csv"
        pd.DataFrame(cells).to_csv(path, sep=separator, index=False)
        sources[f"file {separator}"] = path

    first = fit(columns, y, 20, categorical_feature=numbers, **LOOSE)
    assert first.feature_importance().min() > 0
    expected = first.predict(columns)
    for name, source in sources.items():
        is_file = name.startswith("file")
        model = fit(source, None if is_file else y, 20, categorical_feature=numbers, **LOOSE)
        assert trees_of(model) == trees_of(first), name
        with warnings.catch_warnings(action="error"):
            np.testing.assert_array_equal(first.predict(source), expected, name)
            np.testing.assert_array_equal(model.predict(sources["pandas"]), expected, name)


def levels(values, **options):
    codes = np.arange(800) % len(values)
    frame = pd.DataFrame({"c": pd.Categorical.from_codes(codes, values, **options), "x": codes % 3})
    return frame, np.array([0.0, 10, 3, 7])[codes]


@pytest.mark.parametrize(
    ("values", "is_ordered"),
    [
        ([3, 1, 2, 7], False),
        ([10**5, -4, 2.5, 10**7], False),
        (list("dbca"), False),
        (list("dbca"), True),
    ],
)
def test_frames_mean_the_same_to_lightgbm(values, is_ordered):
    frame, y = levels(values, ordered=is_ordered)
    frame = (
        frame[["c"]].assign(unused=pd.Categorical(["u", "v"] * 400)).sample(frac=1, random_state=0)
    )
    y = y[frame.index]
    ours, theirs = fit(frame, y), lightgbm.train(QUIET, lightgbm.Dataset(frame, y), 30)
    read_by_them = lightgbm.Booster(model_str=ours.model_to_string())
    read_by_us = ramet.Booster(model_str=theirs.model_to_string())
    np.testing.assert_array_equal(read_by_them.predict(frame), ours.predict(frame))
    np.testing.assert_array_equal(read_by_us.predict(frame), theirs.predict(frame))

    continued = ramet.train(QUIET, ramet.Dataset(frame, y), 60, init_model=read_by_us)
    assert rmse(continued.predict(frame), y) < 0.01
    again = lightgbm.Booster(model_str=continued.model_to_string())
    np.testing.assert_array_equal(again.predict(frame), continued.predict(frame))


def test_ordered_categories_keep_their_order_in_every_frame():
    names = ["low", "middle", "high", "top"]
    frame, y = levels(names, ordered=True)
    frame = frame[["c"]]
    polars = pl.DataFrame({"c": pl.Series(frame.c.tolist(), dtype=pl.Enum(names))})
    models = [fit(x, y, monotone_constraints=[1]) for x in (frame, pa.table(frame), polars)]
    assert len(set(map(trees_of, models))) == 1
    steps = np.diff(models[0].predict({"c": names}))
    assert (steps >= 0).all() and steps[0] > 1


@pytest.mark.parametrize("given", [[2134, 7030], [2134.0, 7030.0], ["2134", "7030.0"]])
def test_codes_that_have_been_through_numbers_are_found(given):
    model = fit({"zip": ["02134", "07030"] * 100}, [0, 1] * 100, 50)
    np.testing.assert_allclose(model.predict({"zip": given}), [0, 1], atol=0.01)


def test_an_unlisted_code_is_not_taken_for_its_twin():
    codes = ["250.1", "250.10", "2134", "02134"]
    for y in np.eye(4):
        model = fit(
            {"c": codes * 100}, np.tile(y, 100), 50, categorical_feature=["c"], max_cat_to_onehot=9
        )
        np.testing.assert_allclose(model.predict({"c": codes}), y, atol=0.01)


@pytest.mark.parametrize("parameters", [{}, {"hash_feature": ["town"]}])
def test_many_unseen_values_are_reported_but_unused_ones_are_not(parameters):
    towns = np.array(["Lyon", "Nice", "Metz", "Pau"])
    model = fit(
        {"town": towns[np.arange(400) % 4]},
        np.arange(400) % 4 == 0,
        max_cat_to_onehot=9,
        **parameters,
    )
    assert "Metz" not in model.model_to_string()
    with warnings.catch_warnings(action="error"):
        model.predict({"town": ["Metz"] * 50})
    with pytest.warns(ramet.RametWarning, match="100% of the values of 'town'"):
        model.predict({"town": ["METZ", "LYON"] * 25})


def test_only_columns_in_use_must_be_readable():
    x = np.arange(100.0)
    junk = {"lists": [[1]] * 100, "bytes": [b"\xff"] * 100, "complex": x * 1j}
    model = fit({"x": x} | junk, x, ignore_column=list(junk))
    expected = model.predict({"x": x})
    np.testing.assert_array_equal(model.predict({"x": x} | junk), expected)
    np.testing.assert_array_equal(
        model.predict(pa.table({"x": x, "lists": junk["lists"]})), expected
    )
    for name, values in junk.items():
        with pytest.raises(ramet.RametError, match=f"column '{name}'"):
            fit({"x": x, name: values}, x)


def test_a_date_is_no_number_and_a_number_no_date():
    days = pd.date_range("2024-01-01", periods=100)
    with pytest.raises(ramet.RametError, match="'c' is numeric here, but was a date"):
        fit({"c": days}, np.arange(100)).predict({"c": [20240131]})
    with pytest.raises(ramet.RametError, match="'c' is a date here, but was numeric"):
        fit({"c": np.arange(100)}, np.arange(100)).predict({"c": days})


def test_a_sliced_struct_with_an_uncounted_bitmap_is_read():
    rows = pa.StructArray.from_arrays(
        [pa.array(np.arange(101.0))], ["x"], mask=pa.array([True] + [False] * 100)
    )
    model = fit({"x": np.arange(101.0)}, np.arange(101))
    np.testing.assert_array_equal(
        model.predict(pa.chunked_array([rows[1:]])), model.predict({"x": np.arange(1, 101)})
    )
    with pytest.raises(ramet.RametError, match="null rows"):
        model.predict(pa.chunked_array([rows]))
