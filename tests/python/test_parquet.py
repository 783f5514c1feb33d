import csv
import datetime
import decimal
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import fit, trees_of
from test_ranks import JOB, launch, model_of

import ramet

BINARY = {"objective": "binary", "num_trees": 8, "device_type": "cpu"}


def save(cli, name, frame, **options):
    path = cli.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    table = frame if isinstance(frame, pa.Table) else pa.Table.from_pandas(frame)
    pq.write_table(table, path, **{"row_group_size": 700} | options)
    return name


@pytest.fixture
def orders():
    """Each type that Parquet writers use, with missing values, and a label that needs them all."""
    random, rows = np.random.default_rng(0), 5000
    draws = random.integers(0, 9, (11, rows))

    def column(values, kind=None):
        return pa.array(list(values), kind, mask=random.random(rows) < 0.05)

    start = datetime.datetime(2024, 1, 1)
    words = np.array(["NA", "é", " a", "a", "b,c", "x" * 20, "02134", "d", "e"])
    return pa.table(
        {
            "y": np.where((draws % 2).sum(0) + random.normal(size=rows) > 5, "late", "soon"),
            "double": column(draws[0] + random.random(rows)),
            "price": column(draws[1] / 100),
            "single": column(draws[2] / 4, pa.float32()),
            "long": column(draws[3] * 10 ** random.integers(0, 11, rows) - 3),
            "small": column(draws[4] * 30, pa.uint8()),
            "flag": column(map(bool, draws[5] % 2)),
            "word": column(words[draws[6]]),
            "coded": column(words[draws[7]]).dictionary_encode(),
            "a.day": column(start.date() + datetime.timedelta(int(n)) for n in draws[8]),
            "moment": column(start + datetime.timedelta(hours=int(n)) for n in draws[9]),
            "money": column(decimal.Decimal(int(n)) / 10 for n in draws[10]),
            "nothing": pa.nulls(rows),
        }
    )


@pytest.mark.parametrize(
    "job", [{}, {"two_round": True, "device_type": "opencl"}, {"hash_feature": "name:long,word"}]
)
def test_the_model_and_its_predictions_are_those_of_the_csv_file(cli, orders, job):
    text = cli.save("t.csv", orders.to_pandas(integer_object_nulls=True))
    metrics = cli.metrics(
        text, cli.save("v.csv", orders[:900].to_pandas(integer_object_nulls=True)), **BINARY | job
    )
    trees, chances = trees_of(cli.model), cli.predict(text)
    data = save(cli, "t.parquet", orders, compression="zstd")
    np.testing.assert_array_equal(cli.predict(data), chances)
    assert cli.metrics(data, save(cli, "v.parquet", orders[:900]), **BINARY | job) == metrics
    assert trees_of(cli.model) == trees
    shuffled = save(cli, "s.parquet", orders.select(orders.column_names[:0:-1]))
    for path in (text, shuffled):
        np.testing.assert_array_equal(cli.predict(path), chances)


def test_python_and_the_other_tasks_take_it(cli, flights, monkeypatch):
    text, data = cli.save("t.csv", flights), save(cli, "t.parquet", flights[::-1][::-1])
    cli.train(text, **BINARY)
    results = [
        cli.run(*task, data=path, input_model="model.txt").stdout
        for task in (["eval"], ["refit", "output_model=/dev/stdout"])
        for path in (text, data)
    ]
    assert "binary_logloss" in results[0] and results[0] == results[1]
    assert trees_of(results[2]) == trees_of(results[3])
    monkeypatch.delenv("RAMET_PYTHON", raising=False)
    model = fit(ramet.Dataset(cli.folder / data), rounds=8, objective="binary")
    assert trees_of(model) == trees_of(cli.model)
    np.testing.assert_array_equal(model.predict(cli.folder / data), cli.predict(text))


def test_a_folder_is_its_files_in_order_with_the_columns_of_its_subfolders(cli, flights):
    flights = flights.assign(year=np.arange(len(flights)) // 1200 + 9)
    for part, first in enumerate(range(0, len(flights), 100)):
        rows = flights[first : first + 100]
        if part == 0:  # as a writer that guesses types from each part would have it
            flights.loc[rows.index, "tailnum"] = None
            rows = rows.assign(tailnum=None)
        save(cli, f"t/year={rows.year.iloc[0]}/part.{part}.parquet", rows.drop(columns="year"))
    (cli.folder / "t" / "_SUCCESS").touch()
    cli.train(cli.save("t.csv", flights), **BINARY, bagging_fraction=0.5, bagging_freq=1)
    trees, chances = trees_of(cli.model), cli.predict("t.csv")
    cli.train("t", **BINARY, bagging_fraction=0.5, bagging_freq=1)
    assert trees_of(cli.model) == trees
    np.testing.assert_array_equal(cli.predict("t"), chances)
    save(cli, "t/other.parquet", flights[["delayed"]])
    assert "only one of" in cli.error(data="t", **BINARY)


@pytest.mark.parametrize("queries", ["column", "file", None])
def test_ranks_share_out_the_rows(cli, flights, queries):
    size = pd.Categorical.from_codes(flights.index % 2 + flights.delayed, list("SML"), ordered=True)
    data = save(cli, "t.parquet", flights.assign(size=size, query=flights.index // 77))
    job = {"valid": data, "objective": "lambdarank" if queries else "binary"}
    if queries == "column":
        job["group_column"] = "name:query"
    elif queries == "file":
        np.savetxt(cli.folder / "t.parquet.query", np.bincount(flights.index // 77), "%d")
    cli.train(data, **JOB | job)
    assert model_of(cli, 3, data=data, **job) == cli.model


def test_ranks_with_files_of_their_own(cli, flights):
    cli.train(save(cli, "t.parquet", flights), **JOB)
    save(cli, "0.parquet", flights[:1000])
    save(cli, "1.parquet", flights[1000:])
    job = {"data": "{rank}.parquet", "pre_partition": True}
    assert trees_of(model_of(cli, 2, **job)) == trees_of(cli.model)
    save(cli, "1.parquet", flights[1000:].iloc[:, ::-1])
    assert "other columns" in launch(cli, 2, **job, label_column="name:delayed").stderr


def test_columns_that_are_not_in_use_are_not_read(cli, table):
    rows = pa.Table.from_pandas(table.assign(notes=[[row] for row in range(len(table))]))
    path = cli.folder / save(cli, "t.parquet", rows)
    assert "'notes'" in cli.error(data="t.parquet").replace('"', "'")
    chunk = pq.read_metadata(path).row_group(1).column(rows.num_columns - 1)
    with path.open("r+b") as file:
        file.seek(chunk.dictionary_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)
    cli.train("t.parquet", ignore_column="name:notes", num_trees=3)
    assert len(cli.predict("t.parquet")) == len(table)
    assert "t.parquet: " in cli.error(data="t.parquet")


def test_results_keep_their_ids(cli, orders):
    ids = pa.array(np.arange(len(orders)) + 2**62 + 1)
    data = save(cli, "t.parquet", orders.append_column("id", ids))
    names = ["word", "a.day", "moment", "id"]
    job = BINARY | {"id_column": "name:" + ",".join(names)}
    cli.train(data, **job)
    chances = cli.predict(data, output_format="plain")
    expected = pq.read_table(cli.folder / data, columns=names)
    for task in ("cv", "predict"):
        asked = job if task == "cv" else {"input_model": "model.txt"}
        done = cli.run(task, data=data, output_result="p.parquet", **asked)
        assert done.returncode == 0, done.stderr
        found = pq.read_table(cli.folder / "p.parquet")
        assert found.select(names).equals(expected)
    np.testing.assert_array_equal(found["probability_soon"], chances)
    assert found["predicted_class"].to_pylist() == list(np.where(chances > 0.5, "soon", "late"))
    cli.run("predict", data=data, input_model="model.txt", output_result="p.csv")
    with (cli.folder / "p.csv").open(newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["id"], row["a.day"]) == (str(2**62 + 1), str(orders["a.day"][0]))


def test_faults_are_named_and_leave_the_old_results(cli, table):
    data = save(cli, "t.parquet", table)
    cli.train(data, num_trees=2)
    before = cli.predict(data)
    whole = (cli.folder / data).read_bytes()
    (cli.folder / "cut.parquet").write_bytes(whole[: len(whole) // 2])
    asked = {"input_model": "model.txt", "output_result": "result.txt"}
    assert "cut.parquet: " in cli.error("predict", data="cut.parquet", **asked)
    np.testing.assert_array_equal(np.loadtxt(cli.folder / "result.txt"), before)
    assert "has no rows" in cli.error(data=save(cli, "none.parquet", table[:0]))
    (cli.folder / "empty").mkdir()
    assert "no files" in cli.error(data="empty")
    table.loc[2500, "y"] = None
    assert "row 2501, column" in cli.error(data=save(cli, "gap.parquet", table))
    for python in ("/no/python", "false"):
        assert "pip install pyarrow" in cli.error(data=data, env={"RAMET_PYTHON": python})


def test_modules_in_the_current_folder_are_not_run(cli, table):
    (cli.folder / "pyarrow.py").write_text("raise SystemExit")
    done = cli.run(data=save(cli, "t.pq", table), num_trees=1, env={"RAMET_PYTHON": sys.executable})
    assert done.returncode == 0, done.stderr
