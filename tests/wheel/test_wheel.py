"""The wheel that scripts/wheel has left in dist/ works with nothing else at hand."""

import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FLIGHTS = ROOT / "examples" / "flights" / "test.csv"
TRAIN = f"""
data = ramet.Dataset({str(FLIGHTS)!r})
print(ramet.train({{"objective": "binary", "verbosity": -1}} | more, data, 5).model_to_string())
"""


class Environment:
    def __init__(self, folder, wheel):
        self.folder = folder
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        self.run("pip", "install", wheel)

    def run(self, program, *arguments, **variables):
        """Without the environment on the path, as when it has not been activated."""
        kept = {key: value for key, value in os.environ.items() if key.startswith("PIP_")}
        done = subprocess.run(
            [self.folder / "bin" / program, *arguments],
            cwd=self.folder,
            env=kept | {"PATH": os.defpath, "HOME": Path.home()} | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def model(self, imports="ramet", device="cpu", before="", **variables):
        script = f"import {imports}\nmore = {{'device_type': '{device}'}}\n{before}\n{TRAIN}"
        return self.run("python", "-c", script, **variables)


@pytest.fixture(scope="module")
def wheel():
    (found,) = ROOT.glob("dist/ramet-*manylinux*.whl")
    return found


@pytest.fixture(scope="module")
def bare(tmp_path_factory, wheel):
    return Environment(tmp_path_factory.mktemp("bare"), wheel)


def test_it_is_small_and_needs_only_an_old_glibc(wheel, bare):
    assert wheel.stat().st_size < 10e6
    for binary in (bare.folder / "bin" / "ramet", next(bare.folder.glob("lib/**/libramet.so"))):
        headers = subprocess.check_output(["objdump", "-p", binary], text=True)
        for name in re.findall(r"NEEDED +(\S+)", headers):
            assert re.match(r"(lib(c|m|dl|rt|pthread)\.so|ld-linux)", name)
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28
        assert "PATH" not in headers


def test_it_trains_with_only_numpy_and_finds_a_driver(bare):
    installed = re.findall(r"(.*)==", bare.run("pip", "list", "--format=freeze"))
    assert set(installed) - {"pip", "setuptools"} == {"numpy", "ramet"}
    alone = bare.model(before="assert not ramet.devices()", OCL_ICD_VENDORS="include")
    assert "Tree=4" in alone
    assert bare.model(device="opencl") == alone
    bare.run("ramet", "selftest", "device_type=opencl")


def test_the_command_reads_parquet_with_the_extra(tmp_path, wheel):
    full = Environment(tmp_path, f"{wheel}[parquet]")
    convert = f"parquet.write_table(csv.read_csv({str(FLIGHTS)!r}), 't.parquet')"
    full.run("python", "-c", f"from pyarrow import csv, parquet; {convert}")
    full.run("ramet", "train", "data=t.parquet", "num_trees=2", "output_model=m.txt")
    assert "Tree=1" in (tmp_path / "m.txt").read_text()


def test_it_shares_a_process_in_any_order_of_import(tmp_path, wheel, bare):
    full = Environment(tmp_path, wheel)
    full.run("pip", "install", "torch", "scikit-learn", "lightgbm")
    others = """
x = torch.randn(2000, 200)
y = (x @ x.T).sum(1).numpy()
sklearn.ensemble.HistGradientBoostingRegressor(max_iter=2).fit(x.numpy(), y)
lightgbm.LGBMRegressor(n_estimators=2, verbosity=-1).fit(x.numpy(), y)
try:
    ramet.Booster(model_str="no model")  # an exception, beside another C++ library
except ValueError:
    pass
"""
    expected = bare.model()
    for order in itertools.permutations(["ramet", "torch", "sklearn.ensemble", "lightgbm"]):
        assert full.model(", ".join(order), before=others) == expected
