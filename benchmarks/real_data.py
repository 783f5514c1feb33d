"""Public data sets as float32 rows, with the test rows last."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def fashion_mnist(folder: Path) -> tuple[Any, Any]:
    """From the IDX files that Debian's dataset-fashion-mnist installs."""

    def joined(kind: str, header_bytes: int) -> Any:
        paths = [folder / "fashion-mnist" / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
        cells = b"".join(gzip.decompress(path.read_bytes())[header_bytes:] for path in paths)
        return np.frombuffer(cells, np.uint8).astype(np.float32)

    return joined("images-idx3", 16).reshape(-1, 784), joined("labels-idx1", 8)


def flights(folder: Path) -> tuple[Any, Any]:
    """nycflights13, with its four text columns coded and put first."""
    paths = [next(folder.glob(f"flights/*{part}*.csv*")) for part in ("train", "test")]
    frame = pd.concat(map(pd.read_csv, paths))
    labels = frame.pop("delayed")
    texts = ("origin", "carrier", "dest", "tailnum")
    codes = [frame.pop(name).astype("category").cat.codes for name in texts]
    return np.column_stack([*codes, frame]).astype(np.float32), labels.to_numpy(np.float32)
