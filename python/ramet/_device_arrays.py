"""Arrays in CUDA memory, through DLPack or `__cuda_array_interface__`."""

import ctypes
import importlib
from collections.abc import Iterable
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import matrix_at, matrix_of, type_code
from ._library import InputError, call
from ._structs import CUDA_STREAM, Column, Matrix, Queue

_DLPACK_CUDA_DEVICES = (2, 13)  # plain and managed memory
_DLPACK_KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}
_LEGACY_STREAM = 1

capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("dimensions", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


def _has_cuda_dlpack(value: Any) -> bool:
    locate = getattr(value, "__dlpack_device__", None)
    # By type, since Arrow's host arrays raise an error for text and nulls.
    is_arrow = type(value).__module__.startswith("pyarrow")
    return locate is not None and not is_arrow and locate()[0] in _DLPACK_CUDA_DEVICES


def is_on_device(value: Any) -> bool:
    return _has_cuda_dlpack(value) or hasattr(value, "__cuda_array_interface__")


@dataclass
class DeviceArray:
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # in bytes; None if packed by rows
    dtype: np.dtype[Any]
    stream: int
    owner: Any
    validity: int = 0

    def matrix(self) -> Matrix:
        if self.validity:
            raise InputError("only a column can have a mask; put NaN for a matrix's missing values")
        size = self.dtype.itemsize
        packed = (size * self.shape[-1], size) if len(self.shape) == 2 else (size,)
        return matrix_at(self.address, self.shape, self.strides or packed, self.dtype)

    def column(self) -> Column:
        if len(self.shape) != 1:
            raise InputError(f"a column must have one dimension, not the shape {self.shape}")
        stride = self.strides[0] if self.strides else self.dtype.itemsize
        return Column(None, self.address, stride, type_code(self.dtype), None, self.validity)

    def queue(self) -> Queue:
        return Queue(CUDA_STREAM, self.stream)


def ready_on(stream: int, arrays: Iterable[DeviceArray]) -> None:
    """Work on `stream` can read the arrays, once those that are made on others have been."""
    for other in {array.stream for array in arrays} - {stream}:
        if status := ctypes.CDLL("libcuda.so.1").cuStreamSynchronize(c_void_p(other)):
            raise InputError(f"an array's CUDA stream cannot be waited for (status {status})")


def _library_of(value: Any) -> str:
    return type(value).__module__.partition(".")[0]


def _export(value: Any) -> Any:
    """The producer makes the legacy stream wait for its own work."""
    if _library_of(value) == "tensorflow":  # it takes no stream, and waits by itself
        return value.__dlpack__()
    if _library_of(value) != "torch":
        return value.__dlpack__(stream=_LEGACY_STREAM)
    with importlib.import_module("torch").cuda.device(value.device):
        return value.detach().__dlpack__(stream=_LEGACY_STREAM)


def _from_dlpack(value: Any) -> DeviceArray:
    # Nothing consumes the capsule, so it releases the array when it goes.
    capsule = _export(value)
    tensor = _Tensor.from_address(capsule_pointer(capsule, b"dltensor"))
    if tensor.kind not in _DLPACK_KINDS or tensor.lanes != 1:
        raise InputError(f"values of type {value.dtype} are not supported")
    dtype = np.dtype(f"{_DLPACK_KINDS[tensor.kind]}{tensor.bits // 8}")
    axes = range(tensor.dimensions)
    strides = tuple(tensor.strides[i] * dtype.itemsize for i in axes) if tensor.strides else None
    address = (tensor.data or 0) + tensor.byte_offset
    shape = tuple(tensor.shape[i] for i in axes)
    return DeviceArray(address, shape, strides, dtype, _LEGACY_STREAM, capsule)


def device_array(value: Any) -> DeviceArray:
    if _has_cuda_dlpack(value):
        return _from_dlpack(value)
    if not is_on_device(value):
        raise InputError("the arrays of one call must all be on the GPU, or all on the host")
    found = value.__cuda_array_interface__
    layout = tuple(found["shape"]), found.get("strides"), np.dtype(found["typestr"])
    array = DeviceArray(found["data"][0], *layout, found.get("stream") or _LEGACY_STREAM, value)
    if found.get("mask") is not None:
        mask = found["mask"].__cuda_array_interface__
        if mask["typestr"][1:] != "t1":
            raise InputError("a mask must have one bit for each value")
        array.validity = mask["data"][0]
    return array


def call_with_arrays(function: str, *arguments: Any, **arrays: Any) -> None:
    """Passes the arrays as matrices. For those on a GPU, `device_` fills the function's name."""
    if not any(map(is_on_device, arrays.values())):
        call(function.format(""), *arguments, *(matrix_of(a, name) for name, a in arrays.items()))
        return
    found = [device_array(array) for array in arrays.values()]
    ready_on(found[0].stream, found)
    call(function.format("device_"), *arguments, *(a.matrix() for a in found), found[0].queue())


def empty_beside(like: Any, shape: tuple[int, ...], dtype: str) -> Any:
    """An array of the same library as `like`, on its device; CuPy's for any other library."""
    library = _library_of(like)
    if library == "torch":
        return like.new_empty(shape, dtype=getattr(importlib.import_module("torch"), dtype))
    if library in ("jax", "jaxlib"):
        jax = importlib.import_module("jax")
        switches = (
            jax if hasattr(jax, "enable_x64") else importlib.import_module("jax.experimental")
        )
        with switches.enable_x64(True):
            return jax.numpy.zeros(shape, dtype, device=like.device).block_until_ready()
    if library == "tensorflow":
        tensorflow = importlib.import_module("tensorflow")
        with tensorflow.device(like.device):
            return tensorflow.zeros(shape, dtype)
    cupy = importlib.import_module("cupy")
    with like.device if library == "cupy" else cupy.cuda.Device():
        return cupy.empty(shape, dtype)
