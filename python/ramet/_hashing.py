"""Feature hashing by itself."""

import ctypes
from typing import Any

import numpy as np

from ._columns import HostColumn, column_of
from ._device_arrays import device_array, empty_beside, is_on_device
from ._library import InputError, call
from ._parameters import as_text
from ._structs import UNREADABLE


def hash_buckets(values: Any, buckets: int, seed: int = 0, device_type: str = "auto") -> Any:
    """MurmurHash3 of each text, or of each whole number's decimal text, modulo `buckets`.

    A missing value gives -1. An array on a GPU gives one there.
    """
    if not (0 < buckets < 2**31 and 0 <= seed < 2**32):
        raise InputError(f"buckets={buckets}, seed={seed}: need 1 to 2^31 - 1, and 0 to 2^32 - 1")
    parameters = as_text({"device_type": device_type, "verbosity": 0})
    how = ctypes.c_int32(buckets), ctypes.c_uint32(seed), parameters

    def on_host(column: HostColumn) -> Any:
        if column.kind == UNREADABLE:
            raise InputError("values: only text and whole numbers can be hashed")
        if column.dictionary is not None:
            return np.append(on_host(column.dictionary), np.int32(-1))[column.codes]
        results = np.empty(column.rows, np.int32)
        call("hash_buckets", column.view, column.rows, *how, None, results)
        return results

    if not is_on_device(values):
        return on_host(column_of(values, "values"))
    source = device_array(values)
    results = empty_beside(values, source.shape, "int32")
    target = ctypes.c_void_p(device_array(results).address)
    call("hash_buckets", source.column(), source.shape[0], *how, source.queue(), target)
    return results
