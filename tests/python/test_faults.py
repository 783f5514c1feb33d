"""Devices, disks and caches that misbehave."""

import os
import resource
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

JOB = {
    "data": "t.csv",
    "output_model": "model.txt",
    "num_trees": 60,
    "num_leaves": 4,
    "device_type": "opencl",
}
SET_UP_CALLS = """clGetPlatformIDs clGetDeviceIDs clGetPlatformInfo clGetDeviceInfo clCreateContext
    clCreateCommandQueue clCreateBuffer clCreateProgramWithSource clBuildProgram clCreateKernel
    clEnqueueMapBuffer clFinish"""
ROUND_CALLS = "clSetKernelArg clEnqueueNDRangeKernel clEnqueueReadBuffer clEnqueueWriteBuffer"


@pytest.fixture
def expected(cli, table):
    """The model of an undisturbed run, which also stands as an earlier output."""
    cli.save("t.csv", table)
    cli.train(**JOB | {"device_type": "cpu"})
    return cli.model


def faulty(cli, **faults):
    folder = Path(cli.program).parent / "tests" / "faulty"
    path = f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    return {"LD_LIBRARY_PATH": path} | {key: str(value) for key, value in faults.items()}


def assert_clean_failure(cli, done, expected, cause):
    assert done.returncode == 1, done.stderr
    assert cause in done.stderr.partition("[ramet] error:")[2]
    assert cli.model == expected
    assert {path.name for path in cli.folder.iterdir()} <= {
        "t.csv",
        "model.txt",
        "model.txt.checkpoint",
        "cache",
    }


@pytest.mark.parametrize("call", SET_UP_CALLS.split() + ROUND_CALLS.split())
def test_each_call_may_fail_at_once(cli, expected, call):
    done = cli.run(env=faulty(cli, FAULT_CALL=call, FAULT_AT=1, RAMET_CACHE_DIR="cache"), **JOB)
    assert "injected" in done.stderr
    assert_clean_failure(cli, done, expected, "OpenCL")


@pytest.mark.parametrize("call", ROUND_CALLS.split())
def test_a_fault_in_training_leaves_a_checkpoint(cli, expected, call):
    done = cli.run(env=faulty(cli, FAULT_CALL=call, FAULT_AT=400 if "Arg" in call else 100), **JOB)
    assert_clean_failure(cli, done, expected, "OpenCL")
    cli.train(**JOB | {"device_type": "cpu"}, resume="model.txt.checkpoint")
    assert cli.model == expected


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ({}, "through OpenCL"),
        ({"FAULT_GPU": "integrated"}, "no memory of its own"),
        ({"FAULT_MISCOMPILE": 1}, "known sums wrong"),
        ({"FAULT_WORK_ITEMS": 128}, "can have 128"),
        ({"FAULT_CALL": "clCreateContext", "FAULT_AT": 1}, "making a context"),
        ({"FAULT_CALL": "clCreateKernel", "FAULT_AT": 9}, "making the kernel"),
        ({"FAULT_CALL": "clEnqueueNDRangeKernel", "FAULT_AT": 120}, "passing over the GPU"),
    ],
)
def test_auto_passes_over_a_weak_or_broken_gpu(cli, faults, message):
    cells = np.random.default_rng(0).normal(size=(1500, 60))
    cli.save("t.csv", pd.DataFrame(cells[:1200]).add_prefix("x"))
    cli.save("v.csv", pd.DataFrame(cells[1200:]).add_prefix("x"))
    # It looks long enough to repay a GPU, but soon finds no more splits.
    job = JOB | {"num_trees": 9999, "num_leaves": 40, "valid": "v.csv", "min_gain_to_split": 7}
    job |= {"num_threads": 1, "cegb_penalty_feature_coupled": ",".join(["0.1"] * 59)}
    cli.train(**job | {"device_type": "cpu"})
    expected = cli.model
    (cli.folder / "model.txt").unlink()
    env = faulty(cli, **{"FAULT_GPU": "card", "RAMET_CACHE_DIR": ""} | faults)
    done = cli.run(env=env, **job | {"device_type": "auto", "verbosity": 1})
    assert done.returncode == 0 and message in done.stderr, done.stderr
    assert ("passing over" in done.stderr) == bool(faults)
    assert cli.model == expected
    if "FAULT_CALL" in faults:
        assert cli.run(env=env, **job | {"device_type": "gpu"}).returncode == 1


def test_a_kernel_that_allows_fewer_work_items_gets_smaller_groups(cli, expected):
    tuning = "histogram_group:1024,partition_group:512"
    done = cli.run(env=faulty(cli, FAULT_WORK_ITEMS=256), gpu_tuning=tuning, **JOB)
    assert done.returncode == 0 and cli.model == expected
    assert "one of 16" in cli.error(gpu_tuning="table_kb:17", **JOB)


def test_a_failed_event_is_noticed(cli, expected):
    assert_clean_failure(cli, cli.run(env=faulty(cli, FAULT_EVENT=1), **JOB), expected, "OpenCL")


def test_a_fault_in_prediction_leaves_the_earlier_results(cli, expected):
    (cli.folder / "out").write_text("earlier")
    job = {
        "data": "t.csv",
        "input_model": "model.txt",
        "output_result": "out",
        "device_type": "opencl",
    }
    env = faulty(cli, FAULT_CALL="clEnqueueReadBuffer", FAULT_AT=1)
    assert "OpenCL" in cli.error("predict", env=env, **job)
    assert (cli.folder / "out").read_text() == "earlier"


def test_a_driver_that_miscompiles_is_refused(cli, expected):
    env = faulty(cli, FAULT_MISCOMPILE=1, RAMET_CACHE_DIR="cache")
    assert_clean_failure(cli, cli.run(env=env, **JOB), expected, "known sums wrong")
    done = cli.run("selftest", env=env)
    assert done.returncode == 1 and "known sums wrong" in done.stdout


@pytest.mark.parametrize(
    ("limit", "size", "cause"),
    [(resource.RLIMIT_FSIZE, 5000, "model.txt"), (resource.RLIMIT_AS, 300 << 20, "memory")],
)
def test_a_full_disk_or_memory(cli, expected, limit, size, cause):
    job = JOB | {"device_type": "cpu", "num_threads": 1}
    if cause == "memory":
        job |= {
            "objective": "multiclass",
            "num_class": 10000,
            "label_column": "name:d",
            "data": "t.csv",
        }
        (cli.folder / "t.csv").write_text("d,x\n" + "".join(f"{i},{i % 9}\n" for i in range(3000)))
    done = subprocess.run(
        [cli.program, *(f"{key}={value}" for key, value in job.items())],
        cwd=cli.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
    )
    assert_clean_failure(cli, done, expected, cause)


def test_a_troubled_cache_only_costs_time(cli, expected):
    cache = cli.folder / "cache"

    def train(index=0, **env):
        name = f"model{index}.txt"
        done = cli.run(
            env=faulty(cli, **{"RAMET_CACHE_DIR": cache} | env), **JOB | {"output_model": name}
        )
        assert done.returncode == 0, done.stderr
        assert (cli.folder / name).read_text() == expected

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(train, range(8)))
    train(FAULT_CALL="clCreateProgramWithSource", FAULT_AT=1)  # so a warm start compiles nothing
    train(FAULT_CALL="clCreateProgramWithBinary", FAULT_AT=1)
    for index, entry in enumerate(cache.iterdir()):
        content = entry.read_bytes()
        entry.write_bytes(content[:-9] + b"damaged!!" * (index % 2))
    train()
    shutil.rmtree(cache)
    cache.write_text("a file where the folder should be")
    train()


def test_no_home_is_needed(cli, expected):
    env = {key: value for key, value in os.environ.items() if key not in ("HOME", "XDG_CACHE_HOME")}
    env["POCL_CACHE_DIR"] = str(Path.home() / ".cache" / "pocl" / "kcache")
    subprocess.run(
        [cli.program, *(f"{k}={v}" for k, v in JOB.items())], cwd=cli.folder, env=env, check=True
    )
    assert cli.model == expected


def test_an_empty_list_of_devices_is_explained(cli):
    def advice(**env):
        return cli.run("devices", env={"OCL_ICD_VENDORS": str(cli.folder / "icd")} | env).stdout

    (cli.folder / "icd").mkdir()
    assert "has no ICD file" in advice()
    (cli.folder / "icd" / "gone.icd").write_text("libgone.so\n")
    assert "libgone.so, which cannot be loaded" in advice()
    stand_in = Path(cli.program).parent / "tests" / "faulty" / "libOpenCL.so.1"
    shutil.copy(stand_in, cli.folder / "libnvidia-opencl.so.1")
    assert "echo libnvidia-opencl.so.1 >" in advice(LD_LIBRARY_PATH=str(cli.folder))
    (cli.folder / "libOpenCL.so.1").write_text("no library")
    assert "loader" in advice(LD_LIBRARY_PATH=str(cli.folder))


def test_rusticl_that_is_not_enabled_is_explained(cli):
    icd = Path("/etc/OpenCL/vendors/rusticl.icd")
    if not icd.exists():
        pytest.skip("Mesa's rusticl is not installed")
    assert "RUSTICL_ENABLE" in cli.run("devices", env={"OCL_ICD_VENDORS": str(icd)}).stdout
