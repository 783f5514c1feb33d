"""The tables that trainers are timed on. Most are synthetic, in the shapes of public sets."""

import argparse
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import real_data

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Workload:
    rows: int
    columns: int
    classes: int
    leaves: int
    query_rows: int = 0  # on average; if not 0, the labels are grades of relevance
    copies: int = 1  # of the training rows
    read: Callable[[Path], tuple[Floats, Floats]] | None = None  # if it is real
    test_rows: int = 0  # if not the last tenth
    categorical: int = 0  # so many of the first columns are
    regression: str = ""  # the objective, if the label is a number
    depth: int = 0  # if it is limited

    def scaled(self, share: float) -> "Workload":
        return replace(self, rows=round(self.rows * share))


WORKLOADS = {
    "tall": Workload(11_000_000, 28, 2, 255),  # HIGGS
    "wide": Workload(450_000, 2000, 2, 255),  # Epsilon
    "multi": Workload(580_000, 54, 7, 63),  # Covertype
    "small": Workload(110_000, 50, 2, 31),
    "year": Workload(515_000, 90, 1, 1023, regression="regression", depth=10),  # YearPredictionMSD
    "clicks": Workload(8_000_000, 24, 2, 127, categorical=12),
    "median": Workload(5_000_000, 28, 1, 127, regression="regression_l1"),
    "linear": Workload(2_222_222, 28, 2, 255),
    "rank": Workload(2_560_000, 136, 5, 255, query_rows=120),  # MSLR-WEB30K
    "huge": Workload(11_000_000, 28, 2, 255, copies=10),
    "tiny": Workload(7778, 28, 2, 31),
    "fashion": Workload(70_000, 784, 10, 63, read=real_data.fashion_mnist, test_rows=10_000),
    "flights": Workload(
        327_346, 15, 2, 31, read=real_data.flights, test_rows=65_469, categorical=4
    ),
}


@dataclass(frozen=True)
class Rows:
    features: Floats
    labels: Floats

    def __getitem__(self, rows: slice) -> "Rows":
        return Rows(self.features[rows], self.labels[rows])


def query_sizes(work: Workload, rows: int) -> NDArray[np.int64]:
    """From a sixth of the average up, and the last one cut to fit."""
    low, high = work.query_rows // 6, work.query_rows * 11 // 6
    ends = np.random.default_rng(0).integers(low, high + 1, rows // low + 1).cumsum()
    return np.array(np.diff(np.r_[0, ends[ends < rows], rows]), np.int64)


def class_signal(features: Floats, label: int) -> Floats:
    """A weak linear term in all columns, and forty three-way interactions of falling size."""
    random = np.random.default_rng(label)
    width = features.shape[1]
    slopes = random.standard_normal(width) / np.sqrt(width)
    signal: Floats = features @ slopes.astype(np.float32)
    for rank in range(40):
        first, second, third = features.T[random.integers(width, size=3)]
        gate = np.tanh(first * second + np.float32(random.normal()))
        signal += gate * np.sin(third + rank) * 2 / (1 + rank) ** 0.5
    return signal


def draw_categories(features: Floats, count: int, random: np.random.Generator) -> Floats:
    """Fills the first columns with 4 to 1,000 unevenly common codes. Returns their effects."""
    effects = features.copy()
    for column, size in enumerate(np.geomspace(4, 1000, count).round().astype(int)):
        codes = (size * random.random(len(features)) ** 2).astype(int)
        features[:, column] = codes
        effects[:, column] = np.random.default_rng(column).standard_normal(size)[codes]
    return effects


def draw_rows(part: Rows, work: Workload, seed: int) -> None:
    random = np.random.default_rng(seed)
    random.standard_normal(dtype=np.float32, out=part.features)
    coarse = part.features[:, 3::7]
    np.round(coarse, out=coarse)
    if work.categorical:
        part = Rows(draw_categories(part.features, work.categorical, random), part.labels)
    if work.regression:
        is_heavy = work.regression != "regression"
        noise = (random.laplace if is_heavy else random.normal)(size=len(part.labels))
        part.labels[:] = class_signal(part.features, 0) + noise
        return
    if work.query_rows:
        merit = class_signal(part.features, 0) + random.standard_normal(len(part.labels))
        part.labels[:] = np.digitize(merit, np.quantile(merit, [0.52, 0.84, 0.97, 0.99]))
        return
    labels = range(work.classes)
    signals = np.column_stack([class_signal(part.features, label) for label in labels])
    part.labels[:] = (signals + 1.5 * random.gumbel(size=signals.shape)).argmax(axis=1)


def generate(work: Workload) -> Rows:
    table = Rows(np.empty((work.rows, work.columns), np.float32), np.empty(work.rows, np.float32))
    edges = [work.rows * i // 64 for i in range(65)]
    parts = [table[begin:end] for begin, end in pairwise(edges)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda i: draw_rows(parts[i], work, 1000 + i), range(64)))
    return table


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--share", type=float, default=1, help="factor on the rows of synthetic workloads")
    add("--cache", type=Path, default=Path(tempfile.gettempdir(), "ramet-workloads"))
    add("--data", type=Path, default=Path("/usr/share/datasets"), help="folder of the real sets")
    add("--peers", type=Path, help="folder with a subfolder for each build of a peer")


def load(work: Workload, options: argparse.Namespace) -> tuple[Rows, Rows]:
    """The training rows and the test rows."""
    stem = f"{work.rows}x{work.columns}-{work.classes}"
    features, labels = options.cache / f"{stem}.x.npy", options.cache / f"{stem}.y.npy"
    if labels.exists():
        table = Rows(np.load(features), np.load(labels))
    else:
        table = Rows(*work.read(options.data)) if work.read else generate(work)
        options.cache.mkdir(parents=True, exist_ok=True)
        np.save(features, table.features)
        np.save(labels, table.labels)
    cut = -work.test_rows or work.rows * 9 // 10
    training = table[:cut]
    if work.copies > 1:
        training = Rows(
            np.tile(training.features, (work.copies, 1)), np.tile(training.labels, work.copies)
        )
    return training, table[cut:]
