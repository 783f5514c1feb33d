"""The structs and constants of ramet.h."""

from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_double, c_int32, c_int64, c_void_p

# In the order of ramet_type.
NUMBER_TYPES = ("f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")
TEXT64 = 11
AS_STORED, VALUES, ORDERED, DATE, TIME, UNREADABLE = range(6)  # ramet_kind
CUDA_STREAM = 1
FIELDS = ("label", "weight", "init_score", "group", "position", "event")
FORMATS = ("model", "dump", "code", "summary")

LogCallback = CFUNCTYPE(None, c_void_p, c_int32, c_char_p)
ProgressCallback = CFUNCTYPE(c_int32, c_void_p, c_int64)
SumCallback = CFUNCTYPE(c_int32, c_void_p, POINTER(c_int64), c_int64)
GatherCallback = CFUNCTYPE(c_int32, c_void_p, POINTER(c_int64), POINTER(c_int64))
BeforeRoundCallback = CFUNCTYPE(c_int32, c_void_p, c_int64, c_int64, c_int32)
EvaluateCallback = CFUNCTYPE(c_int32, c_void_p, c_int64)


class Matrix(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("rows", c_int64),
        ("columns", c_int64),
        ("row_stride", c_int64),
        ("column_stride", c_int64),
        ("type", c_int32),
    )


class Column(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("data", c_void_p),
        ("stride", c_int64),
        ("type", c_int32),
        ("bytes", c_void_p),
        ("validity", c_void_p),
        ("first_bit", c_int64),
        ("dictionary", c_void_p),
        ("dictionary_size", c_int64),
    )


class Sparse(Structure):
    _fields_ = (
        ("rows", c_int64),
        ("columns", c_int64),
        ("entries", c_int64),
        ("is_by_column", c_int32),
        ("starts", c_void_p),
        ("indices", c_void_p),
        ("values", c_void_p),
        ("start_type", c_int32),
        ("index_type", c_int32),
        ("value_type", c_int32),
    )


class Queue(Structure):
    _fields_ = (("kind", c_int32), ("handle", c_void_p))


class Collective(Structure):
    _fields_ = (("sum", SumCallback), ("context", c_void_p), ("rank", c_int32), ("ranks", c_int32))


class Transport(Structure):
    _fields_ = (
        ("sum", SumCallback),
        ("gather", GatherCallback),
        ("context", c_void_p),
        ("ends_all_on_failure", c_int32),
    )


class Basis(Structure):
    _fields_ = (("reference", c_void_p), ("earlier", c_void_p), ("collective", c_void_p))


class Metric(Structure):
    _fields_ = (
        ("set", c_int64),
        ("name", c_char_p),
        ("value", c_double),
        ("higher_is_better", c_int32),
    )


class Round(Structure):
    _fields_ = (
        ("job", c_int64),
        ("rounds", c_int64),
        ("metrics", POINTER(Metric)),
        ("spreads", POINTER(c_double)),
        ("metric_count", c_int64),
        ("keep", c_int64),
    )


AfterRoundCallback = CFUNCTYPE(c_int32, c_void_p, POINTER(Round))


class Observer(Structure):
    _fields_ = (
        ("context", c_void_p),
        ("progress", ProgressCallback),
        ("before_round", BeforeRoundCallback),
        ("evaluate", EvaluateCallback),
        ("after_round", AfterRoundCallback),
    )
