import gzip
import os
import pty
import re
import subprocess

import numpy as np
import pytest

NO_DRIVERS = {"OCL_ICD_VENDORS": "/no/such/folder"}


def test_example_learns(cli, root):
    (cli.folder / "examples").symlink_to(root / "examples")
    (cli.folder / "build").mkdir()
    log = cli.run(config="examples/flights/train.conf").stderr
    assert float(re.findall(r"auc (\S+)", log)[-1]) > 0.7
    assert "'carrier' is categorical" in log and "training on the CPU" in log
    assert cli.run(config="examples/flights/predict.conf").returncode == 0
    assert len(np.loadtxt(cli.folder / "build" / "flights-predictions.txt")) == 3000


def test_devices_are_listed_and_chosen(cli, table):
    cli.save("t.csv", table)
    name, platform, device = re.search(
        r"(.*) \(.*platform (\d+), device (\d+)\)", cli.run("devices").stdout
    ).groups()
    assert name in cli.train("t.csv", num_trees=1, gpu_platform_id=platform, gpu_device_id=device)
    assert "through OpenCL" in cli.train("t.csv", num_trees=1, device="opencl")
    assert name in cli.error(data="t.csv", device="gpu", gpu_platform_id=77)


@pytest.mark.parametrize("device", ["gpu", "cuda", "opencl"])
def test_absent_device_is_an_error_with_a_cure(cli, table, device):
    message = cli.error(data=cli.save("t.csv", table), device=device, env=NO_DRIVERS)
    assert "Found: nothing" in message and "icd" in message
    assert not list(cli.folder.glob("LightGBM_model*"))


def test_small_job_never_touches_opencl(cli, table):
    cli.save("t.csv", table)
    assert "libOpenCL" not in cli.train("t.csv", env={"LD_DEBUG": "files"})
    assert "libOpenCL" in cli.train(
        "t.csv", num_trees=1, device="opencl", env={"LD_DEBUG": "files"}
    )


def test_verbosity(cli, table):
    cli.save("t.csv", table)
    assert cli.train("t.csv", verbosity=0) == ""
    assert "build histograms" in cli.train("t.csv", verbosity=2)
    log = cli.train("t.csv", valid="t.csv", num_trees=5, metric_freq=2)
    assert re.findall(r"round (\d)  training: l2", log) == ["2", "4", "5"]


def test_progress_bar_shows_on_a_terminal_only(cli, table):
    assert "left" not in cli.train(cli.save("t.csv", table))
    ours, theirs = pty.openpty()
    subprocess.run(
        [cli.program, "data=t.csv", "num_trees=3"], cwd=cli.folder, stderr=theirs, check=True
    )
    assert re.search(rb"\[#+-+\] 1/3  \d+s left", os.read(ours, 10000))


def test_failures_lose_nothing(cli, table):
    cli.train(cli.save("t.csv", table), num_trees=1)
    before = cli.model
    assert "absent.conf" in cli.error(config="absent.conf")
    assert "absent.csv" in cli.error(data="absent.csv", output_model="model.txt")
    assert "t.csv:2: column 1 ('y')" in cli.error(
        data="t.csv", objective="binary", output_model="model.txt"
    )
    assert "overwrite" in cli.error(
        "predict", data="t.csv", input_model="model.txt", output_result="model.txt"
    )
    assert "cannot write" in cli.error(data="t.csv", output_model="no/model.txt")
    assert cli.model == before
    assert sorted(path.name for path in cli.folder.iterdir()) == ["model.txt", "t.csv"]


def test_prediction_matches_columns_by_name(cli, flights):
    cli.train(cli.save("t.csv", flights), objective="binary", num_trees=5, ignore_column="name:day")
    expected = cli.predict("t.csv")
    shuffled = flights[flights.columns[::-1]].drop(columns=["delayed", "day"]).assign(extra="x")
    unlabelled = flights.drop(columns="delayed")
    for frame, options in [
        (shuffled, {"sep": ";", "decimal": ","}),
        (flights, {"header": False}),
        (unlabelled, {"header": False}),
    ]:
        np.testing.assert_array_equal(cli.predict(cli.save("p.csv", frame, **options)), expected)
    assert cli.predict(cli.save("p.csv", shuffled[:1])) == expected[0]
    cli.save("p.csv", flights.drop(columns="carrier"))
    assert "'carrier'" in cli.error("predict", data="p.csv", input_model="model.txt")
    assert "'carrier'" in cli.error(data="t.csv", valid="p.csv")


def test_unseen_category_is_a_missing_one(cli, flights):
    cli.train(cli.save("t.csv", flights), objective="binary", num_trees=5)
    unseen = cli.predict(cli.save("p.csv", flights.assign(carrier="new")))
    np.testing.assert_array_equal(
        unseen, cli.predict(cli.save("p.csv", flights.assign(carrier=None)))
    )
    assert (unseen != cli.predict("t.csv")).any()


def test_text_labels_are_classes(cli, flights):
    options = {"objective": "multiclass", "label": "name:origin", "num_trees": 3}
    assert "EWR, JFK, LGA" in cli.train(
        cli.save("t.csv", flights), valid=cli.save("v.csv", flights[:9]), **options
    )
    guesses = np.array(["EWR", "JFK", "LGA"])[cli.predict("t.csv").argmax(axis=1)]
    assert (guesses == flights.origin).mean() > 0.7
    cli.save("v.csv", flights.assign(origin="SFO"))
    assert "'SFO' is not a class" in cli.error(data="t.csv", valid="v.csv", **options)


def test_gzip_binary_and_locale_change_nothing(cli, flights):
    options = {"objective": "binary", "num_trees": 5}
    cli.train(cli.save("t.csv", flights), save_binary=True, **options)
    expected = cli.model
    packed = gzip.compress((cli.folder / "t.csv").read_bytes())
    (cli.folder / "t.gz").write_bytes(packed)
    for name in ("t.gz", "t.csv.bin"):
        cli.train(name, env={"LC_ALL": "de_DE.UTF-8"}, **options)
        assert cli.model == expected
    (cli.folder / "t.gz").write_bytes(packed[:-9])
    assert "cut short" in cli.error(data="t.gz")
