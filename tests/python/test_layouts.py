"""Files as people save them are read right, or refused with the parameter that settles them."""

import gzip
import resource
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import rmse, trees_of

RANDOM = np.random.default_rng(1)
ROWS = 300
X = RANDOM.uniform(1, 9, ROWS).round(3)
TOWN = RANDOM.choice(["Köln", "Bad Ems"], ROWS)
CLEAN = pd.DataFrame({"y": (X + 4 * (TOWN == "Köln")).round(3), "town": TOWN, "x": X})


def trees(cli, name, **parameters):
    cli.train(name, num_trees=3, **parameters)
    return trees_of(cli.model)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    ("sep", "decimal"), [(";", ","), ("\t", ","), ("|", ","), (" ", "."), (";", ".")]
)
def test_delimiters_and_decimal_marks_are_told_apart(cli, sep, decimal, header):
    saved = cli.save("t.txt", CLEAN, sep=sep, decimal=decimal, header=header)
    assert trees(cli, saved) == trees(cli, cli.save("clean.csv", CLEAN))


def test_tables_aligned_with_blanks_load(cli):
    numbers = CLEAN[["y", "x"]]
    expected = trees(cli, cli.save("clean.csv", numbers))
    np.savetxt(cli.folder / "a.txt", numbers, header="y x")
    (cli.folder / "b.txt").write_text(numbers.to_string(index=False).replace("\n", " \r\n"))
    assert trees(cli, "a.txt") == trees(cli, "b.txt") == expected


@pytest.mark.parametrize(
    ("text", "parameter"),
    [
        ("1,a|b\n2,c|d\n3,a|d\n", "delimiter"),
        ("y;a;b\n1;2,5;3.5\n2;1,5;4.5\n", "decimal_mark"),
        ("y,day\n1,01/02/2024\n2,03/04/2024\n", "date_format"),
        ("y,day\n1,13/02/2024\n2,03/14/2024\n", "date_format"),
        ("y,day\n1,24/01/31\n2,24/02/28\n", "date_format"),
        ("kind,400,410\n" + "a,1.5,2.5\nb,2.5,1.5\n" * 9, "header"),
        ('y\tt\n1\t"a\n2\tb\n3\t12"\n4\tc\n', "quotes=false"),
        ("y,t\n1,caf\udce9\n", "encoding="),
    ],
)
def test_doubt_names_its_parameter(cli, text, parameter):
    (cli.folder / "t.csv").write_bytes(text.encode(errors="surrogateescape"))
    assert parameter in cli.error(data="t.csv")


def test_quotes_can_be_plain_text(cli):
    (cli.folder / "t.tsv").write_text('y\tt\n1\t"a\n2\t"b" (live)\n3\t12"\n4\tc\n')
    assert "4 rows" in cli.train("t.tsv", quotes=False)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding_is_converted(cli, encoding):
    many = pd.concat([CLEAN] * 30)  # more than one piece of the conversion
    cli.train(cli.save("clean.csv", many), num_trees=3)
    expected = cli.model
    cli.train(cli.save("t.csv.gz", many, encoding=encoding), num_trees=3, encoding=encoding)
    assert cli.model == expected
    assert "t.csv.gz:" in cli.error(data="t.csv.gz", encoding="ascii")
    assert "iconv" in cli.error(data="t.csv.gz", encoding="klingon")


@pytest.mark.parametrize("order", ["dmy", "%d/%m/%Y"])
def test_the_model_remembers_the_order_of_dates(cli, order):
    days = pd.date_range("2024-01-01", periods=12).repeat(30)
    cli.save("t.csv", pd.DataFrame({"y": days.day, "day": days.strftime("%d/%m/%Y")}))
    cli.train("t.csv", date_format=order)
    for day in ("03/01/2024", "2024-01-03", "2024-01-03T01:00:00+01:00"):
        assert abs(cli.predict(cli.save("p.csv", pd.DataFrame({"day": [day]}))) - 3) < 0.01
    cli.save("p.csv", pd.DataFrame({"day": ["01/31/2024"]}))
    assert "p.csv:2: column 1 ('day')" in cli.error(
        "predict", data="p.csv", input_model="model.txt"
    )


def test_the_model_remembers_its_decimal_mark(cli):
    cli.train(cli.save("t.csv", CLEAN, sep=";", decimal=","))
    expected = cli.predict("t.csv")[0]
    cli.save("p.csv", CLEAN[["town", "x"]][:1], sep=";", decimal=",", float_format="%.3f")
    assert cli.predict("p.csv") == expected


def test_addresses_say_nothing_of_the_decimal_mark(cli):
    addresses = [f"192.168.100.{100 + i % 100}" for i in range(ROWS)]
    cli.train(cli.save("t.csv", CLEAN.assign(ip=addresses), float_format="%.3f"))
    assert rmse(cli.predict("t.csv"), CLEAN.y) < 0.3


def test_bands_are_categories_but_a_typo_is_an_error(cli):
    bands = np.array(["0", "1", "2", "3-4", "5+"])[np.arange(3000) % 5]
    frame = pd.DataFrame({"y": np.arange(3000) % 5, "children": np.sort(bands)})
    assert "'children' is categorical" in cli.train(cli.save("t.csv", frame))
    frame["children"] = [*map(str, np.arange(2999) % 5), "1O"]
    assert "t.csv:3001: column 2 ('children'): '1O'" in cli.error(data=cli.save("t.csv", frame))


def test_numbers_are_not_lost_to_marks_and_units(cli):
    is_gone = np.arange(ROWS) % 5 < 3
    expected = trees(cli, cli.save("clean.csv", CLEAN.assign(x=CLEAN.x.mask(is_gone))))
    assert trees(cli, cli.save("t.csv", CLEAN.assign(x=np.where(is_gone, "\\N", X)))) == expected
    for column in (np.where(is_gone, "withheld", X), [f"{x} kg" for x in X]):
        assert "is not a" in cli.error(data=cli.save("t.csv", CLEAN.assign(x=column)))


def test_what_spreadsheets_and_pandas_add_is_no_data(cli):
    expected = trees(cli, cli.save("clean.csv", CLEAN))
    cli.save("t.csv", CLEAN, header=False, lineterminator=",\n")
    assert trees(cli, "t.csv") == expected
    assert "row numbers" in cli.train(cli.save("t.csv", CLEAN, index=True), label="name:y")
    assert "[ignore_column: 0]" in cli.model
    total = pd.DataFrame({"y": [CLEAN.y.sum()], "town": ["All"], "x": [X.sum()]})
    assert f"t.csv:{ROWS + 2}" in cli.error(data=cli.save("t.csv", pd.concat([CLEAN, total])))


def test_every_row_of_features_gets_a_prediction(cli):
    cli.train(cli.save("t.csv", CLEAN))
    features = CLEAN[["town", "x"]].copy()
    features.iloc[[5, -1]] = np.nan
    assert len(cli.predict(cli.save("p.csv", features.rename(columns=str.upper)))) == ROWS
    cli.save("p.csv", features[:5], header=False, lineterminator=",\n")
    assert "label_column" in cli.error("predict", data="p.csv", input_model="model.txt")


def test_all_members_of_a_gzip_file_count(cli):
    member = gzip.compress(b"1,2\n3,4\n")
    (cli.folder / "t.gz").write_bytes(member + bytes(70000) + member)
    assert "4 rows" in cli.train("t.gz")
    (cli.folder / "t.gz").write_bytes(member + b"5,6\n")
    assert "damaged" in cli.error(data="t.gz")


def test_the_classes_follow_from_the_labels(cli):
    cli.train(
        cli.save("t.csv", CLEAN.assign(y=X.astype(int) % 3)), objective="multiclass", num_trees=1
    )
    assert "num_class=3\n" in cli.model


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (lambda: ("1," * 4194305 + "1\n") * 2, "4194304"),
        (lambda: "y,x\n" + "".join(f"c{i},1\n" for i in range(10001)), "10000"),
        (lambda: "y,x\n0,1\n1e9,2\n", "10000"),
        (lambda: "y,x\n0,a\n1," + "w" * (2**20 + 1) + "\n", "1048576"),
    ],
    ids=["columns", "named classes", "numbered classes", "word"],
)
def test_limits_are_named_before_memory_runs_out(cli, text, limit):
    (cli.folder / "t.csv").write_text(text())
    done = subprocess.run(
        [cli.program, "data=t.csv", "objective=multiclass", "num_threads=1", "device=cpu"],
        cwd=cli.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20)),
    )
    assert done.returncode == 1 and limit in done.stderr
