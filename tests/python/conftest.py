import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = os.environ.get("RAMET_PROGRAM", str(ROOT / "build" / "ramet"))


class Cli:
    """Runs the command line in a folder of the test's own."""

    program = PROGRAM

    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments, env=None, **parameters):
        words = [*arguments, *(f"{key}={value}" for key, value in parameters.items())]
        environment = os.environ | (env or {})
        return subprocess.run(
            [PROGRAM, *words], cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def train(self, data, **parameters):
        done = self.run(data=data, **{"output_model": "model.txt"} | parameters)
        assert done.returncode == 0, done.stderr
        return done.stderr

    def error(self, *arguments, **parameters):
        done = self.run(*arguments, **parameters)
        assert done.returncode == 1, done.stderr
        return done.stderr

    def predict(self, data, **parameters):
        parameters = {"input_model": "model.txt", "output_result": "result.txt"} | parameters
        done = self.run("predict", data=data, **parameters)
        assert done.returncode == 0, done.stderr
        return np.loadtxt(self.folder / "result.txt")

    def metrics(self, data, valid, **parameters):
        log = self.train(data, valid=valid, **{"metric_freq": 100000} | parameters)
        words = re.findall(r"valid_1: (.*)", log)[-1].split()
        return dict(zip(words[::2], map(float, words[1::2]), strict=True))

    def save(self, name, frame, **options):
        frame.to_csv(self.folder / name, **{"index": False} | options)
        return name

    @property
    def model(self):
        return (self.folder / "model.txt").read_text()


QUIET = {"verbosity": -1, "num_threads": 1, "device_type": "cpu"}


def fit(x, y=None, rounds=30, **parameters):
    """Trains quietly on the CPU. `x` may be a dataset."""
    import ramet

    data = x if isinstance(x, ramet.Dataset) else ramet.Dataset(x, y)
    return ramet.train(QUIET | parameters, data, rounds)


def trees_of(model):
    """The trees of a booster, or of a model's text."""
    text = model if isinstance(model, str) else model.model_to_string()
    return text[text.index("Tree=0") : text.index("end of trees")]


def rmse(a, b):
    return float(np.sqrt(np.mean((np.asarray(a) - np.asarray(b)) ** 2)))


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def flights():
    return pd.read_csv(ROOT / "examples" / "flights" / "test.csv")


@pytest.fixture
def table():
    """A label `y`, and numeric features with missing values, zeros and repeats."""
    random = np.random.default_rng(0)
    x = random.normal(size=(3000, 6))
    x[:, 3] = np.round(x[:, 3] * 2)
    x[random.random(3000) < 0.5, 4] = 0
    y = (
        x[:, 0]
        + np.sin(3 * x[:, 1])
        + x[:, 2] * x[:, 3] / 2
        + x[:, 4]
        + random.normal(size=3000) / 3
    )
    holes = random.random(3000) < 0.2
    x[holes, 2] = np.nan
    frame = pd.DataFrame(x, columns=list("abcdef"))
    frame.insert(0, "y", (y + holes).astype(np.float32).astype(float))
    return frame


@pytest.fixture
def real_data():
    folder = Path(os.environ.get("RAMET_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "reference.tsv").exists():
        pytest.skip("the reference data sets are absent; RAMET_TEST_DATA names their folder")
    return folder
