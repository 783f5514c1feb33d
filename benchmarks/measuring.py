"""Clocks, memory gauges and Markdown tables."""

import statistics
import threading
import time
import timeit
from collections.abc import Callable
from typing import Any


def median_seconds(work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=3))


def peak_device_megabytes(work: Callable[[], object]) -> float:
    """The most that NVML shows in use on the first card, which nothing else may be using."""
    import pynvml

    pynvml.nvmlInit()
    card = pynvml.nvmlDeviceGetHandleByIndex(0)
    worker = threading.Thread(target=work)
    worker.start()
    peak = 0
    while worker.is_alive():
        peak = max(peak, pynvml.nvmlDeviceGetMemoryInfo(card, pynvml.nvmlMemory_v2).used)
        time.sleep(0.002)
    return peak / 1e6


def print_row(*cells: Any) -> None:
    """Fractions get three digits."""
    texts = (
        f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else str(cell) for cell in cells
    )
    print(f"| {' | '.join(texts)} |", flush=True)


def print_heading(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")
