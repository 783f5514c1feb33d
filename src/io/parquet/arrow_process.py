"""Reads and writes Parquet with PyArrow, for the Ramet that started this. See arrow_process.h.

Standard input is a socket. A message in either direction is the size of its JSON in 8 bytes, the
JSON, and the bytes that the JSON announces. Each request names a method of `Server`.
"""

import ctypes
import io
import json
import re
import signal
import socket
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


class WithoutPandas:
    """PyArrow would import pandas if it could, which takes longer than reading most files."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


sys.meta_path.insert(0, WithoutPandas())
try:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq
except ImportError:
    sys.exit(1)  # Ramet says how to install it

VALUES_PER_CHUNK = 1 << 21
Reply = tuple[dict[str, Any], list[Any]]  # the JSON, and the buffers after it


def format_of(kind: Any) -> str:
    """A type's name in Arrow's C data interface, where it is the first field of ArrowSchema."""
    capsule = kind.__arrow_c_schema__()
    pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
    pointer_in.restype = ctypes.POINTER(ctypes.c_char_p)
    return str(pointer_in(ctypes.py_object(capsule), b"arrow_schema")[0].decode())


def describe(array: Any, buffers: list[Any]) -> dict[str, Any]:
    """The fields of ArrowSchema and ArrowArray. Adds the array's buffers to the list."""
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    is_coded = pa.types.is_dictionary(array.type)
    own = [] if pa.types.is_nested(array.type) else (array.indices if is_coded else array).buffers()
    buffers += [buffer for buffer in own if buffer is not None]
    return {
        "format": format_of(array.type),
        "length": len(array),
        "offset": array.offset,
        "nulls": array.null_count,
        "sizes": [0 if buffer is None else buffer.size for buffer in own],
        "ordered": is_coded and array.type.ordered,
        "dictionary": describe(array.dictionary, buffers) if is_coded else None,
    }


def narrowed(array: Any) -> Any:
    """Whole numbers in the smallest type that holds them."""
    if not pa.types.is_integer(array.type):
        return array
    largest = max(abs(end or 0) for end in pc.min_max(array).as_py().values())
    fitting = (kind for kind in (pa.int8(), pa.int16()) if largest < 1 << (kind.bit_width - 1))
    return array.cast(next(fitting, pa.int32())) if largest < 1 << 31 else array


def natural_order(fragment: Any) -> list[Any]:
    """Puts part.2 before part.10."""
    parts = re.split(r"([0-9]+)", fragment.path)
    return [[int(part) if i % 2 else part for i, part in enumerate(parts)], fragment.path]


class Source:
    """A file, or the files below a folder, whose subfolders such as year=2024 add columns."""

    def __init__(self, path: str) -> None:
        dataset = ds.dataset(Path(path).absolute(), format="parquet", partitioning="hive")
        self.files = sorted(dataset.get_fragments(), key=natural_order)
        if not self.files:
            raise ValueError("the folder has no files")
        schemas = [file.physical_schema for file in self.files]
        for file, schema in zip(self.files, schemas, strict=True):
            if len(set(schema.names)) < len(schema.names):
                raise ValueError("two columns have the same name")
            if odd := set(schema.names) ^ set(schemas[0].names):
                raise ValueError(f"only one of {self.files[0].path} and {file.path} has {odd}")
        fields = pa.unify_schemas([dataset.schema, *schemas], promote_options="permissive")
        # pandas saves row numbers that have no name in this way.
        self.fields = [field for field in fields if not field.name.startswith("__index_level_")]
        self.rows = sum(file.metadata.num_rows for file in self.files)

    def chunks(self, fields: list[Any], begin: int, end: int) -> Iterator[tuple[int, list[Any]]]:
        """Of those rows: each chunk's size and columns. Other row groups are not read."""
        size = min(max(VALUES_PER_CHUNK // (len(fields) + 1), 2048), 1 << 17)
        for file in self.files:
            keys = ds.get_partition_keys(file.partition_expression)
            names = list({field.name for field in fields} & set(file.physical_schema.names))
            for group in file.row_groups:
                first, last = max(begin, 0), min(end, group.num_rows)
                begin, end = begin - group.num_rows, end - group.num_rows
                if first >= last:
                    continue
                reader = pq.ParquetFile(
                    Path(file.path),
                    metadata=file.metadata,
                    buffer_size=1 << 18,
                    pre_buffer=False,
                    page_checksum_verification=True,
                )
                for whole in reader.iter_batches(size, [group.id], names):
                    batch = whole[max(first, 0) : max(last, 0)]
                    first, last = first - len(whole), last - len(whole)
                    if len(batch) > 0:
                        yield len(batch), [self.column(batch, keys, field) for field in fields]

    @staticmethod
    def column(batch: Any, keys: dict[str, Any], field: Any) -> Any:
        if batch.schema.get_field_index(field.name) < 0:
            return pa.repeat(pa.scalar(keys.get(field.name), field.type), len(batch))
        array = batch.column(field.name)
        return array if array.type == field.type else array.cast(field.type)


class Server:
    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.output = io.BytesIO()
        self.writer: Any = None

    def open(self, path: str) -> Reply:
        """Answers with the names, the number of rows, and columns of no rows."""
        self.source, buffers = Source(path), list[Any]()
        fields = self.source.fields
        columns = [describe(pa.nulls(0, field.type), buffers) for field in fields]
        names = [field.name for field in fields]
        return {
            "names": names,
            "all_rows": self.source.rows,
            "rows": 0,
            "columns": columns,
        }, buffers

    def read(self, columns: list[int], as_text: list[int], begin: int, end: int) -> Reply:
        """Sends each chunk, and then one of no rows. Ramet works on one while the next is read."""
        fields = [self.source.fields[column] for column in columns + as_text]
        for rows, arrays in self.source.chunks(fields, begin, end):
            buffers: list[Any] = []
            texts = [array.cast(pa.string()) for array in arrays[len(columns) :]]
            sent = [*map(narrowed, arrays[: len(columns)]), *texts]
            self.send({"rows": rows, "columns": [describe(a, buffers) for a in sent]}, buffers)
        return {"rows": 0}, []

    def start_file(self, names: list[str], texts: int, ids: int, ids_from: str | None) -> Reply:
        """Text columns come first, and among them ids, which keep their types in `ids_from`."""
        kinds = [pa.string()] * texts + [pa.float64()] * (len(names) - texts)
        kept = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_date)
        for field in Source(ids_from).fields if ids_from else []:
            if field.name in names[:ids] and any(
                test(field.type) for test in (*kept, pa.types.is_timestamp, pa.types.is_boolean)
            ):
                kinds[names.index(field.name)] = field.type
        self.writer = pq.ParquetWriter(self.output, pa.schema(zip(names, kinds, strict=True)))
        return self.written()

    def write(self, texts: list[list[str]], rows: int) -> Reply:
        """The other columns follow the request, one after another, as doubles."""
        schema = self.writer.schema
        arrays = [pa.array([cell or None for cell in cells], pa.string()) for cells in texts]
        while len(arrays) < len(schema):
            values = pa.py_buffer(self.stream.read(8 * rows))
            arrays.append(pa.Array.from_buffers(pa.float64(), rows, [None, values]))
        self.writer.write_table(pa.Table.from_arrays(arrays, schema=schema))
        return self.written()

    def end_file(self) -> Reply:
        self.writer.close()
        return self.written()

    def written(self) -> Reply:
        """The file's new bytes. Ramet stores them, as it does every output."""
        content = self.output.getvalue()
        self.output.seek(0)
        self.output.truncate()
        return {"size": len(content)}, [content]

    def send(self, header: dict[str, Any], buffers: list[Any]) -> None:
        text = json.dumps(header).encode()
        self.stream.writelines([len(text).to_bytes(8, sys.byteorder), text, *buffers])
        self.stream.flush()

    def serve(self) -> None:
        self.stream.write(b"!")  # PyArrow is there
        self.stream.flush()
        while size := int.from_bytes(self.stream.read(8), sys.byteorder):
            request = json.loads(self.stream.read(size))
            try:
                self.send(*getattr(self, request.pop("do"))(**request))
            except (pa.ArrowException, OSError, ValueError) as error:
                self.send({"error": str(error).strip()}, [])


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ramet decides when to stop
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    Server(socket.socket(fileno=0).makefile("rwb")).serve()
