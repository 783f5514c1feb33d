import re
import signal
import subprocess
import time

import numpy as np
import pandas as pd

LONG_RUN = (
    "data=t.csv valid=v.csv boosting=dart bagging=0.7 bagging_freq=2 "
    "num_trees=150 early_stopping=100 output_model=model.txt"
)


def start(cli, *more, rounds):
    """A run in the background, once it has reported that many rounds."""
    process = subprocess.Popen(
        [cli.program, *LONG_RUN.split(), *more], cwd=cli.folder, stderr=subprocess.PIPE, text=True
    )
    while rounds > 0 and (line := process.stderr.readline()):
        rounds -= "] round " in line
    return process


def test_killed_and_interrupted_runs_resume_to_the_same_bytes(cli, table):
    cli.save("t.csv", table[:2000]), cli.save("v.csv", table[2000:])
    assert cli.run(*LONG_RUN.split()).returncode == 0
    expected = cli.model
    (cli.folder / "model.txt").unlink()

    process = start(cli, rounds=3)
    process.send_signal(signal.SIGINT)
    assert "resume=model.txt.checkpoint" in process.communicate()[1]
    assert process.returncode == 130 and not (cli.folder / "model.txt").exists()
    random = np.random.default_rng(0)
    for _ in range(6):
        process = start(
            cli, "resume=model.txt.checkpoint", "snapshot_freq=1", rounds=random.integers(2, 9)
        )
        time.sleep(random.random() / 200)
        process.kill()
        process.communicate()
    done = cli.run(*LONG_RUN.split(), resume="model.txt.checkpoint", device="opencl")
    assert "resuming after round" in done.stderr
    assert cli.model == expected


def test_continuing_equals_one_longer_run(cli, flights):
    options = {"objective": "binary", "cat_encoding": "native"}
    cli.train(cli.save("t.csv", flights), num_trees=6, **options)
    expected = cli.predict("t.csv")
    cli.train("t.csv", num_trees=4, **options)
    cli.train("t.csv", num_trees=2, input_model="model.txt", cat_encoding="native")
    np.testing.assert_array_equal(cli.predict("t.csv"), expected)


def test_continuing_on_other_rows_keeps_the_old_codes(cli, flights):
    cli.train(cli.save("t.csv", flights[flights.origin != "JFK"]), objective="binary", num_trees=4)
    before = cli.predict(cli.save("all.csv", flights))
    cli.save("u.csv", flights[flights.origin == "JFK"])
    reported = cli.metrics("u.csv", "all.csv", num_trees=3, input_model="model.txt")
    np.testing.assert_array_equal(cli.predict("all.csv", num_iteration_predict=4), before)
    chance = np.where(flights.delayed, cli.predict("all.csv"), 1 - cli.predict("all.csv"))
    assert abs(reported["binary_logloss"] + np.log(chance).mean()) < 1e-5
    assert "no column for the feature 'temp'" in cli.error(
        data=cli.save("u.csv", flights.rename(columns={"temp": "t"})), input_model="model.txt"
    )


def test_cross_validation_in_time_equals_separate_runs(cli, table):
    # Few values, so that every stretch of rows gives the same bins.
    table = table.assign(**{name: np.sign(table[name]) for name in "abcdef"})
    done = cli.run(
        "cv",
        data=cli.save("t.csv", table),
        cv_folds="time",
        nfold=2,
        num_trees=5,
        metrics_file="curves.csv",
    )
    separate = [
        cli.metrics(
            cli.save("a.csv", table[:cut]), cli.save("b.csv", table[cut : cut + 1000]), num_trees=5
        )["l2"]
        for cut in (1000, 2000)
    ]
    last = pd.read_csv(cli.folder / "curves.csv").iloc[-1]
    np.testing.assert_allclose(
        [last["mean"], last["std"]], [np.mean(separate), np.std(separate)], atol=1e-5
    )
    assert done.stdout.startswith(f"round 5  cv: l2 {last['mean']:.6g}")


def test_target_means_do_not_leak_into_cross_validation(cli):
    random = np.random.default_rng(0)
    noise = pd.DataFrame(
        {
            "y": random.integers(2, size=4000),
            "id": [f"u{i}" for i in random.integers(1500, size=4000)],
        }
    )
    done = cli.run(
        "cv", data=cli.save("t.csv", noise), objective="binary", metric="auc", num_trees=10
    )
    assert "out-of-fold" in done.stderr
    assert abs(float(done.stdout.split()[4]) - 0.5) < 0.04


def test_importance_file_keeps_names_as_text(cli, table):
    cli.train(
        cli.save("t.csv", table.rename(columns={"a": '=1+1,"x"'})),
        num_trees=2,
        importance_file="i.csv",
    )
    importance = pd.read_csv(cli.folder / "i.csv")
    assert importance.feature[0] == '\'=1+1,"x"' and importance.splits.sum() == 60
    assert importance.gain[0] > importance.gain[5]


def test_fingerprints_follow_what_matters(cli, table):
    def fingerprints(frame, **parameters):
        log = cli.train(cli.save("t.csv", frame), num_trees=1, **parameters)
        return re.search(r"data (\w+), parameters (\w+).*trees (\w+)", log, re.DOTALL).groups()

    plain = fingerprints(table)
    assert fingerprints(table, device="opencl", sparse=False) == plain
    assert [a == b for a, b in zip(fingerprints(table, eta=0.2), plain, strict=True)] == [
        True,
        False,
        False,
    ]
    assert [a == b for a, b in zip(fingerprints(table[1:]), plain, strict=True)] == [
        False,
        True,
        False,
    ]
