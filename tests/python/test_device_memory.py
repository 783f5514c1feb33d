"""Training, prediction and hashing on a caller's device. The CUDA tests need an NVIDIA GPU."""

import ctypes
from ctypes import byref, c_int64, c_size_t, c_void_p

import numpy as np
import pytest

import ramet
from ramet import _arrays, _library, _model, _structs


@pytest.fixture
def model_and_rows(table):
    x = table.drop(columns="y").to_numpy(np.float32, copy=True)
    parameters = {"objective": "multiclass", "num_class": 3, "verbose": -1, "device_type": "cpu"}
    x[:, 3] += 9
    data = ramet.Dataset(x, np.digitize(table.y, [0, 1]), categorical_feature=[3])
    return ramet.train(parameters, data, 8), np.ascontiguousarray(x)


class Memory(ctypes.Structure):
    _fields_ = (("buffer", c_void_p), ("offset", c_int64))


class OpenCl:
    """A caller with a context and a queue of its own."""

    def __init__(self):
        self.cl = ctypes.CDLL("libOpenCL.so.1")
        for name in ("clCreateContext", "clCreateCommandQueue", "clCreateBuffer"):
            getattr(self.cl, name).restype = c_void_p
        platforms, device, any_kind = (c_void_p * 8)(), c_void_p(), c_int64(0xFFFFFFFF)
        self.cl.clGetPlatformIDs(8, platforms, None)
        platform = c_void_p(platforms[ramet.devices()[0]["platform_id"]])
        assert self.cl.clGetDeviceIDs(platform, any_kind, 1, byref(device), None) == 0
        self.context = c_void_p(self.cl.clCreateContext(None, 1, byref(device), None, None, None))
        self.handle = c_void_p(self.cl.clCreateCommandQueue(self.context, device, c_int64(0), None))
        self.queue = _structs.Queue(0, self.handle)

    def upload(self, array, offset=64):
        size = c_size_t(array.nbytes + offset)
        memory = Memory(self.cl.clCreateBuffer(self.context, c_int64(1), size, None, None), offset)
        self.copy("clEnqueueWriteBuffer", memory, array)
        return memory

    def copy(self, function, memory, array):
        extent = c_size_t(memory.offset), c_size_t(array.nbytes), array.ctypes
        assert (
            self.cl[function](self.handle, c_void_p(memory.buffer), 1, *extent, 0, None, None) == 0
        )
        return array


def predict_in_place(caller, model, cells, x, target, parameters):
    matrix = _structs.Matrix(ctypes.addressof(cells), *x.shape, *x.strides, 0)
    table = _library.Handle("table", "table_from_matrix", matrix, caller.queue)
    predictor = _library.Handle("predictor", "predictor_create", model._model().handle, parameters)
    _library.call("predictor_run", predictor, table, None, target, 10**9)


@pytest.mark.parametrize("device", ["", "gpu_disable=fp64"])
@pytest.mark.parametrize("output", ["pred_early_stop", "predict_leaf_index", "predict_contrib"])
def test_opencl_buffers(model_and_rows, output, device):
    model, x = model_and_rows
    caller = OpenCl()
    expected = model.predict(x, **{output: True}).astype(float)
    target = caller.upload(np.zeros_like(expected))
    predict_in_place(caller, model, caller.upload(x), x, target, f"{output}=true {device}")
    found = caller.copy("clEnqueueReadBuffer", target, np.zeros_like(expected))
    np.testing.assert_array_equal(found, expected)


def test_a_blend_takes_opencl_buffers_and_single_rows(model_and_rows):
    x = model_and_rows[1][:400]
    parameters = {"preset": "best", "trials": 3, "num_trees": 20, "verbosity": -1}
    model = ramet.train(parameters, ramet.Dataset(x, x[:, 0] * x[:, 1], categorical_feature=[3]))
    assert model.dump_model()["derived_features"]
    caller, expected = OpenCl(), model.predict(x)
    target = caller.upload(np.zeros_like(expected))
    predict_in_place(caller, model, caller.upload(x), x, target, "")
    found = caller.copy("clEnqueueReadBuffer", target, np.zeros_like(expected))
    np.testing.assert_array_equal(found, expected)

    predictor = _library.Handle("predictor", "predictor_create", model._model().handle, "")
    results = np.empty((len(x), 1))
    for row, result in zip(x, results, strict=True):
        _library.call("predictor_run_row", predictor, row, ctypes.c_int32(0), len(row), result, 1)
    np.testing.assert_array_equal(results[:, 0], expected)


def test_foreign_and_short_opencl_buffers_are_refused(model_and_rows):
    model, x = model_and_rows
    caller = OpenCl()
    target = caller.upload(np.zeros((len(x), 3)))
    with pytest.raises(ramet.RametError, match="another"):
        predict_in_place(caller, model, OpenCl().upload(x), x, target, "")
    with pytest.raises(ramet.RametError, match="bytes"):
        predict_in_place(caller, model, caller.upload(x[:-1]), x, target, "")


def logistic(scores, data):
    module = pytest.importorskip(type(scores).__module__.partition(".")[0])
    chances = 0.5 + 0.5 * scores / (1 + module.abs(scores))  # which every library rounds alike
    return chances - data.get_label(), chances * (1 - chances)


@pytest.mark.parametrize("device", ["cpu", "opencl gpu_max_buffer_mb=0.01"])
def test_training_from_opencl_buffers(model_and_rows, device):
    x = model_and_rows[1]
    labels, weights = (x[:, 0] > 0).astype(np.int8), np.arange(len(x)) % 3.0
    parameters = {"objective": logistic, "verbosity": -1, "categorical_feature": [3]}
    expected = ramet.train(parameters, ramet.Dataset(x, labels, weight=weights), 3)

    caller, kept = OpenCl(), []

    def matrix(array):
        kept.append(caller.upload(array))
        return _arrays.matrix_at(
            ctypes.addressof(kept[-1]), array.shape, array.strides, array.dtype
        )

    text = f"objective=custom verbosity=-1 categorical_feature=3 device_type={device}"
    table = _library.Handle("table", "table_from_matrix", matrix(x), caller.queue)
    _library.call("table_set_device_weights", table, matrix(weights), caller.queue)
    data = _library.Handle("dataset", "dataset_from_table", table, text, None)
    _library.call("dataset_set_device_field", data, 0, matrix(labels), caller.queue)
    trainer = _library.Handle("trainer", "trainer_create", data, text)
    target = caller.upload(np.ones(len(x)))
    for _ in range(3):
        _library.call("trainer_device_scores", trainer, 0, 1, caller.queue, target, len(x))
        scores = caller.copy("clEnqueueReadBuffer", target, np.zeros(len(x)))
        pair = logistic(scores, ramet.Dataset(x, labels))
        _library.call("trainer_set_device_gradients", trainer, *map(matrix, pair), caller.queue)
        _library.call("trainer_step", trainer, None, None, None)
    found = _model.Model.made_by("trainer_model", trainer, 0).text("model")
    assert found.split("parameters:")[0] == expected.model_to_string().split("parameters:")[0]

    pair[1][7] = np.inf
    with pytest.raises(ramet.RametError, match="hessians: row 7"):
        _library.call("trainer_set_device_gradients", trainer, *map(matrix, pair), caller.queue)


@pytest.mark.parametrize("library", ["cupy", "torch"])
@pytest.mark.parametrize("objective", ["binary", logistic])
def test_training_from_cuda_arrays(model_and_rows, library, objective):
    module = pytest.importorskip("cupy") and pytest.importorskip(library)
    x = model_and_rows[1]
    arrays = x, (x[:, 0] > 0).astype(float), np.arange(len(x)) % 3.0

    def fit(x, labels, weights):
        def hits(chances, data):
            assert type(chances) is type(x)
            return "hits", int(((chances > 0.5) == (data.get_label() > 0)).sum()), True

        data = ramet.Dataset(x, labels, weight=weights, categorical_feature=[3])
        parameters = {"objective": objective, "verbosity": -1, "device_type": "gpu"}
        model = ramet.train(
            parameters, data, 4, [data.create_valid(x[::3], labels[::3])], feval=hits
        )
        return model.model_to_string(), model.best_score

    place = {"device": "cuda"} if library == "torch" else {}
    assert fit(*(module.asarray(array, **place) for array in arrays)) == fit(*arrays)


def test_text_is_hashed_in_opencl_buffers():
    caller = OpenCl()
    offsets, text = (
        caller.upload(np.int32([0, 3, 8])),
        caller.upload(np.frombuffer(b"oneeight", "u1")),
    )
    target = caller.upload(np.zeros(2, np.int32))
    column = _structs.Column(None, ctypes.addressof(offsets), 4, 10, ctypes.addressof(text))
    _library.call("hash_buckets", column, 2, 1000, 0, "", caller.queue, target)
    found = caller.copy("clEnqueueReadBuffer", target, np.zeros(2, np.int32))
    np.testing.assert_array_equal(found, ramet.hash_buckets(["one", "eight"], 1000))


def test_numbers_pass_over_a_stray_pointer_to_text():
    values, found = np.arange(9), np.zeros(9, np.int32)
    column = _structs.Column(None, values.ctypes.data, 8, 5, found.ctypes.data)
    _library.call("hash_buckets", column, 9, 1000, 0, "device=opencl", None, found)
    np.testing.assert_array_equal(found, ramet.hash_buckets(values, 1000))


class InterfaceOnly:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


@pytest.mark.parametrize("library", ["cupy", "torch", "jax.numpy"])
def test_cuda_arrays_stay_on_the_gpu(model_and_rows, library, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    cupy, module = pytest.importorskip("cupy"), pytest.importorskip(library)
    model, x = model_and_rows
    cells = module.asarray(x, **({"device": "cuda"} if library == "torch" else {}))
    for options in ({}, {"raw_score": True}, {"pred_leaf": True}, {"pred_contrib": True}):
        found = model.predict(cells[::2], **options)
        assert type(found) is type(cells)
        np.testing.assert_array_equal(
            cupy.from_dlpack(found).get(), model.predict(x[::2], **options)
        )
    found = cupy.from_dlpack(ramet.hash_buckets(cells[:, 3], 50)).get()
    np.testing.assert_array_equal(found, ramet.hash_buckets(x[:, 3], 50))


def test_cuda_columns_streams_and_margins(model_and_rows):
    cupy = pytest.importorskip("cupy")
    model, x = model_and_rows
    margins = np.cos(x[:, [0, 1, 3]]).astype(float)
    with cupy.cuda.Stream(non_blocking=True):
        busy = cupy.ones((4000, 4000))
        # Not there until the stream's long work is done.
        cells = cupy.asarray(x) * ((busy @ busy)[0, 0] / 4000)
        found = model.predict(InterfaceOnly(cells), base_margin=cupy.asarray(margins)).get()
    np.testing.assert_array_equal(found, model.predict(x, base_margin=margins))
    columns = {
        str(i): cells[:, i].astype(t) for i, t in enumerate(["f4", "f8", "f4", "i2", "f4", "f8"])
    }
    np.testing.assert_array_equal(model.predict(columns).get(), model.predict(x))
    stray = InterfaceOnly(cells)
    stray.__cuda_array_interface__ |= {"data": (cells.get().ctypes.data, False)}
    with pytest.raises(ramet.RametError, match="memory"):
        model.predict(stray)
