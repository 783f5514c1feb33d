"""Times work that starts from a file, and its peak memory, for Ramet's CLI and for LightGBM."""

import argparse
import contextlib
import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np

import workloads
from trainers import import_peer

CSV_BLOCK_ROWS = 50_000
SPARSE_COLUMNS = 50_000
ONES_PER_ROW = 30


def csv_block(index: int) -> str:
    """A label and 28 numbers with six significant digits: about 260 bytes a row."""
    random = np.random.default_rng(index)
    cells = random.standard_normal((CSV_BLOCK_ROWS, 29))
    cells[:, 0] = cells[:, 0] > cells[:, 1]
    line = ",".join(["%.6g"] * 29) + "\n"
    return "".join(line % tuple(row) for row in cells.tolist())


def libsvm_block(index: int) -> str:
    """Ones in random columns, each of which pushes the label one way or the other."""
    effects = np.random.default_rng(0).standard_normal(SPARSE_COLUMNS)
    random = np.random.default_rng(1 + index)
    lines = []
    for _ in range(10_000):
        ones = np.sort(random.choice(SPARSE_COLUMNS, ONES_PER_ROW, replace=False))
        label = int(effects[ones].sum() > random.logistic())
        lines.append(f"{label} " + " ".join(f"{column}:1" for column in ones.tolist()) + "\n")
    return "".join(lines)


def cached_file(path: Path, make_block: Callable[[int], str], blocks: int) -> Path:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(mp_context=context) as pool, partial.open("w") as file:
            file.writelines(pool.map(make_block, range(blocks)))
        partial.rename(path)
    return path


def cached_parquet(text: Path) -> Path:
    """The same table, as doubles, with PyArrow's default compression and row groups."""
    from pyarrow import csv, parquet

    path = text.with_suffix(".parquet")
    if not path.exists():
        table = csv.read_csv(text, csv.ReadOptions(autogenerate_column_names=True))
        parquet.write_table(table, path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    return path


def run_lightgbm(path: str, rounds: str, peers: str) -> None:
    """Runs in a child process, and reports in the words of Ramet's log."""
    lightgbm = import_peer("lightgbm", "lightgbm-opencl", Path(peers) if peers else None)
    parameters = {"objective": "binary", "metric": "None", "verbosity": -1}
    start = time.perf_counter()
    data = lightgbm.Dataset(path, params=parameters).construct()
    loaded = time.perf_counter()
    lightgbm.train(parameters, data, int(rounds), keep_training_booster=True)
    trained = time.perf_counter()
    print(f"loaded, in {loaded - start} s; trained {rounds} rounds in {trained - loaded} s")


def command_for(trainer: str, path: Path, rounds: int, options: argparse.Namespace) -> list[str]:
    library, device = trainer.split("-")
    if library == "lightgbm":
        script = "import files, sys; files.run_lightgbm(*sys.argv[1:])"
        return [sys.executable, "-c", script, str(path), str(rounds), str(options.peers or "")]
    settings = (
        f"objective=binary device_type={device} num_iterations={rounds} output_model={os.devnull}"
    )
    return [str(options.program.resolve()), f"data={path}", *settings.split()]


def peak_kilobytes_with_children(pid: int) -> int:
    """Watches the process until it ends. The kernel's own peak leaves out a child's memory."""
    peak = 0
    while Path(f"/proc/{pid}").exists():
        with contextlib.suppress(OSError):
            lists = Path(f"/proc/{pid}/task").glob("*/children")
            family = [pid, *(child for each in lists for child in each.read_text().split())]
            pages = sum(int(Path(f"/proc/{each}/statm").read_text().split()[1]) for each in family)
            peak = max(peak, pages * os.sysconf("SC_PAGE_SIZE") // 1024)
        time.sleep(0.02)
    return peak


def measure(command: list[str]) -> tuple[float, float, float]:
    """Seconds to load and bin, seconds to train, and peak resident megabytes."""
    with (
        subprocess.Popen(
            command,
            cwd=Path(__file__).parent,
            env=os.environ | {"RAMET_PYTHON": sys.executable},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process,
        ThreadPoolExecutor() as pool,
    ):
        watched = pool.submit(peak_kilobytes_with_children, process.pid)
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    found = re.search(r", in (\S+) s.*trained \d+ rounds in (\S+) s", output, re.DOTALL)
    if status != 0 or found is None:
        raise RuntimeError(output)
    return float(found[1]), float(found[2]), max(usage.ru_maxrss, watched.result()) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--csv-mb", type=int, nargs="*", default=[100, 1000], help="sizes of the CSV files")
    add("--sparse-rows", type=int, nargs="*", default=[200_000, 2_000_000])
    add("--gpu", action="store_true", help="also train the sparse sets on the GPU")
    add("--no-peers", action="store_true", help="time Ramet alone")
    add("--rounds", type=int, default=100, help="for the sparse sets; a CSV gets one")
    add("--program", type=Path, default=Path(__file__).parents[1] / "build" / "ramet")
    workloads.add_options(parser)
    options = parser.parse_args()

    on_cpu = ["ramet-cpu", "lightgbm-cpu"]
    jobs = [(f"{size}mb.csv", csv_block, round(size / 12.9), 1, on_cpu) for size in options.csv_mb]
    trainers = ["ramet-gpu", *on_cpu] if options.gpu else on_cpu
    jobs += [
        (f"{rows}.libsvm", libsvm_block, rows // 10_000, options.rounds, trainers)
        for rows in options.sparse_rows
    ]
    print("| file | MB | trainer | load and bin s | rounds | train s | peak MB |")
    print("|---" * 7 + "|")
    for name, make_block, blocks, rounds, names in jobs:
        path = cached_file(options.cache.resolve() / name, make_block, blocks)
        runs = [(trainer, path) for trainer in names if not options.no_peers or "ramet" in trainer]
        if make_block is csv_block:
            # In another process, since children inherit the peak of their parent's memory.
            with ProcessPoolExecutor() as pool:
                runs.append(("ramet-cpu", pool.submit(cached_parquet, path).result()))
        for trainer, file in runs:
            load, train, peak = measure(command_for(trainer, file, rounds, options))
            size = file.stat().st_size / 1e6
            print(
                f"| {file.name} | {size:.0f} | {trainer} | {load:.2f} | {rounds} "
                f"| {train:.2f} | {peak:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
