"""MPI jobs of the command line and of Python, and data that outgrows its memory."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "mpi_yield_when_idle", "1"]
JOB = {"objective": "binary", "num_trees": 4, "bin_construct_sample_cnt": 1000, "num_threads": 1}


def words(cli, **parameters):
    settings = JOB | {"tree_learner": "data", "output_model": "ranks.txt"} | parameters
    return [cli.program, *(f"{key}={value}" for key, value in settings.items())]


def launch(cli, ranks, **parameters):
    command = [*MPIRUN, "-n", str(ranks), *words(cli, **parameters)]
    return subprocess.run(command, cwd=cli.folder, capture_output=True, text=True, timeout=300)


def model_of(cli, ranks, **parameters):
    done = launch(cli, ranks, **parameters)
    assert done.returncode == 0, done.stderr
    return (cli.folder / "ranks.txt").read_text()


@pytest.mark.parametrize(
    ("ranks", "device"), [(1, "cpu"), (2, "opencl"), (3, "cpu"), (5, "opencl")]
)
def test_ranks_share_one_file(cli, flights, ranks, device):
    cli.save("t.csv", flights[:2400].sort_values("delayed"))
    job = {"valid": cli.save("v.csv.gz", flights[2400:]), "metric": "auc,binary_logloss"}
    job |= {"boosting": "goss", "learning_rate": 0.5, "early_stopping_round": 1}
    cli.train("t.csv", **JOB | job, metrics_file="alone.csv")
    assert (
        model_of(cli, ranks, data="t.csv", device_type=device, metrics_file="ranks.csv", **job)
        == cli.model
    )
    assert (cli.folder / "ranks.csv").read_text() == (cli.folder / "alone.csv").read_text()


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_uneven_sorted_and_empty_shards(cli, flights, device):
    frame = flights.assign(delayed=flights.origin).drop(columns="origin").sort_values("delayed")
    frame.iloc[:700, frame.columns.get_loc("carrier")] = np.nan
    for rank, (first, end) in enumerate([(0, 0), (0, 3), (3, 700), (700, 700), (700, 3000)]):
        cli.save(f"part{rank}.csv", frame[first:end])
    job = {"objective": "multiclass", "num_class": 3}
    cli.train(cli.save("whole.csv", frame), **JOB | job)
    assert (
        model_of(cli, 5, data="part{rank}.csv", pre_partition=True, device_type=device, **job)
        == cli.model
    )


def test_queries_stay_whole_and_quotes_hold_lines(cli, table, flights):
    grades, queries = np.digitize(table.pop("y"), [0, 1, 2]), np.arange(3000) // 70
    dump_svmlight_file(table.fillna(0), grades, str(cli.folder / "q.svm"), query_id=queries)
    cli.train("q.svm", **JOB | {"objective": "lambdarank"})
    assert (
        model_of(cli, 3, data="q.svm", objective="lambdarank", tree_learner="voting") == cli.model
    )
    cli.train(cli.save("n.csv", flights.assign(dest=flights.dest + "\n1,2\n")), **JOB)
    assert model_of(cli, 3, data="n.csv") == cli.model


@pytest.mark.parametrize(
    "job", [{"task": "cv", "output_result": "out.txt"}, {"task": "tune", "trials_file": "out.txt"}]
)
def test_ranks_cross_validate_and_search_as_one_process(cli, flights, job):
    job = job | {"nfold": 2} | ({"trials": 3} if job["task"] == "tune" else {})
    cli.train(cli.save("t.csv", flights[:900]), **JOB | job)
    alone = (cli.folder / "out.txt").read_text()
    (cli.folder / "out.txt").unlink()
    assert model_of(cli, 3, data="t.csv", **job) == cli.model
    assert (cli.folder / "out.txt").read_text() == alone


def test_ranks_differ_in_device(cli, flights):
    cli.train(cli.save("t.csv", flights), **JOB)
    first, second = (words(cli, data="t.csv", device_type=kind) for kind in ("cpu", "opencl"))
    subprocess.run(
        [*MPIRUN, "-n", "1", *first, ":", "-n", "1", *second], cwd=cli.folder, check=True
    )
    assert (cli.folder / "ranks.txt").read_text() == cli.model


def test_a_bad_shard_gives_one_message(cli, table):
    table = table.astype({"b": object})
    table.loc[2900, "b"] = "oops"
    done = launch(cli, 3, data=cli.save("t.csv", table), objective="l2")
    assert done.returncode != 0
    (message,) = re.findall(r"\[ramet\] error.*", done.stderr)
    assert "t.csv:2902" in message and "oops" in message
    assert "mpirun -n 2" in cli.error(data="t.csv", num_gpu=2)


def test_a_killed_rank_ends_the_job_which_other_ranks_resume(cli, flights):
    job = {
        "data": cli.save("t.csv", flights),
        "num_trees": 400,
        "bagging_fraction": 0.5,
        "bagging_freq": 1,
    }
    checkpoint = cli.folder / "ranks.txt.checkpoint"
    command = [*MPIRUN, "-n", "3", *words(cli, **job, snapshot_freq=3)]
    with subprocess.Popen(command, cwd=cli.folder, stderr=subprocess.DEVNULL) as launcher:
        while not checkpoint.exists() and launcher.poll() is None:
            time.sleep(0.005)
        ranks = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        assert launcher.wait(60) != 0
    cli.train(**JOB | job)
    assert model_of(cli, 2, resume=checkpoint, **job) == cli.model


def test_python_ranks_use_a_communicator(cli, flights):
    pytest.importorskip("mpi4py")
    cli.train(cli.save("t.csv", flights), **JOB)
    script = f"""
import pandas, ramet
from mpi4py.MPI import COMM_WORLD as comm
rows = pandas.read_csv("t.csv")[1700 * comm.rank : 1700 * (comm.rank + 1)]
data = ramet.Dataset(rows.drop(columns="delayed"), rows.delayed)
ramet.train({JOB}, data, comm=comm).save_model(f"python{{comm.rank}}.txt")
"""
    subprocess.run([*MPIRUN, "-n", "2", sys.executable, "-c", script], cwd=cli.folder, check=True)
    for rank in (0, 1):
        text = (cli.folder / f"python{rank}.txt").read_text()
        assert text.partition("end of trees")[0] == cli.model.partition("end of trees")[0]


def test_ranks_stop_together_by_a_custom_metric(cli):
    pytest.importorskip("mpi4py")
    script = """
import numpy, ramet
from mpi4py.MPI import COMM_WORLD as comm
x = numpy.arange([100.0, 300.0][comm.rank])[:, None]
# Alone, the first would stop after round 1, and the second never.
values = iter([[1, 2, 3, 9, 9, 9], [6, 5, 4, 3.5, 3.4, 3.3]][comm.rank])
model = ramet.train(
    {"metric": "None", "early_stopping_round": 2, "num_threads": 1},
    ramet.Dataset(x, x[:, 0]),
    6,
    [ramet.Dataset(x, x[:, 0])],
    feval=lambda scores, data: ("own", next(values), False),
    comm=comm,
)
assert (model.best_iteration, model.best_score["valid_0"]["own"]) == (3, 3.75)
"""
    subprocess.run([*MPIRUN, "-n", "2", sys.executable, "-c", script], cwd=cli.folder, check=True)


@pytest.fixture
def wide_file(cli):
    cells = np.random.default_rng(0).integers(9, size=(60_000, 150))
    cells[:, 0] = cells[:, 1] + cells[:, 70] > cells[:, 149] + 4
    np.savetxt(cli.folder / "w.csv", cells, "%d", ",")
    return "w.csv"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bagging_fraction": 0.5, "bagging_freq": 1, "gpu_disable": "fp64"},
        {"boosting": "dart", "skip_drop": 0, "feature_fraction": 0.5},
    ],
)
def test_paged_bins_give_the_same_bytes(cli, wide_file, options):
    job = JOB | options | {"num_leaves": 7, "valid": wide_file}
    cli.train(wide_file, **job, device_type="cpu")
    expected = cli.model
    job |= {"device_type": "opencl"}
    refusal = cli.error(data=wide_file, **job, gpu_memory_limit_mb=0.1)
    needed = int(re.search(r"needs (\d+) bytes", refusal)[1])
    log = cli.train(wide_file, **job, gpu_memory_limit_mb=needed / 2**20 + 0.5)
    assert "paged" in log and cli.model == expected


def test_two_round_spills_and_maps_to_the_same_bytes(cli, flights):
    cli.train(cli.save("t.csv", flights), **JOB)
    expected = cli.model
    for data in ("t.csv", "t.csv.bin"):
        cli.train(data, **JOB, two_round=True, save_binary=True)
        assert cli.model == expected
