"""Features with their labels, binned when training first needs them."""

import copy
import ctypes
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import matrix_of
from ._collective import CollectiveOf
from ._device_arrays import call_with_arrays, empty_beside, is_on_device
from ._library import Handle, InputError, call, call_for_count, call_for_text
from ._parameters import COLUMN_LISTS, Parameters, as_text, for_datasets, is_list, merged
from ._structs import FIELDS, Basis
from ._tables import table_of

MOST_FOLDS = 1000


@dataclass(frozen=True)
class Recipe:
    """What the binned form of a dataset depends on, besides its data."""

    parameters: str
    parent: Handle | None  # the reference, or what it is a subset of
    earlier: Handle | None
    comm: Any


def _is_auto(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value == "auto")


def _numbered(columns: Any, names: list[str] | None) -> Any:
    """Names may hold commas, which the library's lists cannot."""
    if names is None or not is_list(columns):
        return columns
    numbers = {name: number for number, name in reversed(list(enumerate(names)))}
    absent = [name for name in columns if isinstance(name, str) and name not in numbers]
    if absent:
        raise InputError(f"there is no column {absent[0]!r}")
    return [numbers[name] if isinstance(name, str) else name for name in columns]


def _names_columns(field: Any) -> bool:
    is_listed = isinstance(field, list | tuple) and len(field) > 0
    return isinstance(field, str) or (is_listed and all(isinstance(item, str) for item in field))


def _choice_of(argument: str, names: str | Sequence[str], data: Any) -> str:
    listed = [names] if isinstance(names, str) else names
    for name in listed:
        if name not in getattr(data, "column_names", getattr(data, "columns", listed)):
            raise InputError(f"{argument}={name!r}: there is no such column")
    return "name:" + ",".join(listed)


def _without_labels(names: list[str], choice: Any) -> list[str]:
    """Column numbers do not count the labels."""
    listed = choice if is_list(choice) else []
    if isinstance(choice, str) and choice.startswith("name:"):
        listed = [choice[5:]] if choice[5:] in names else choice[5:].split(",")
    return [name for name in names if name not in listed]


class Dataset:
    """`data` is a file's path, an array, a sparse matrix, a frame, or a dictionary of columns.

    `label` has a column for each target. `event` is 1 where the label is the time of an event, and
    0 where it is censored. Both may name columns of `data` instead. `base_margin` is another name
    for `init_score`.
    """

    _device_sample: Any = None  # an empty array beside the features, if they were on a GPU

    def __init__(
        self,
        data: Any,
        label: Any = None,
        reference: "Dataset | None" = None,
        weight: Any = None,
        group: Any = None,
        init_score: Any = None,
        feature_name: Sequence[str] | str = "auto",
        categorical_feature: Sequence[str | int] | str = "auto",
        params: Parameters | None = None,
        free_raw_data: bool = False,
        position: Any = None,
        base_margin: Any = None,
        event: Any = None,
    ) -> None:
        if base_margin is not None and init_score is not None:
            raise InputError("base_margin and init_score are the same thing; give only one")
        init_score = init_score if base_margin is None else base_margin
        if _names_columns(label):
            params, label = merged(params, {"label_column": _choice_of("label", label, data)}), None
        if isinstance(event, str):
            params, event = merged(params, {"event_column": _choice_of("event", event, data)}), None
        self.reference = reference
        listed = None if _is_auto(categorical_feature) else categorical_feature
        self.params = merged(params, {"categorical_feature": listed})
        self._data = data
        self._names = None if _is_auto(feature_name) else feature_name
        self._frees_data = free_raw_data
        fields = label, weight, init_score, group, position, event
        self._fields = dict(zip(FIELDS, fields, strict=True))
        self._whole: Dataset | None = None
        self._handle: Handle | None = None
        self._recipe: Recipe | None = None

    def construct(self) -> "Dataset":
        """Bins the data now. Training bins it again only if its parameters ask for other bins."""
        self._native()
        return self

    def create_valid(self, data: Any, label: Any = None, **fields: Any) -> "Dataset":
        return Dataset(data, label, self, params=fields.pop("params", None), **fields)

    def subset(self, used_indices: Any) -> "Dataset":
        """Those rows, by number or by mask, in their order here, with the same bins."""
        rows = np.asarray(used_indices)
        part = Dataset(np.flatnonzero(rows) if rows.dtype == bool else np.sort(rows))
        part._whole = self
        return part

    def save_binary(self, filename: str | os.PathLike[str]) -> "Dataset":
        call("dataset_save", self._native(), os.fspath(filename))
        return self

    def num_data(self) -> int:
        return int(self._describe()["rows"])

    def num_feature(self) -> int:
        return len(self.get_feature_name())

    def get_feature_name(self) -> list[str]:
        return list(self._describe()["feature_names"])

    def get_field(self, field_name: str) -> Any:
        """Of `label`, `weight`, `init_score`, `group` (the queries' sizes), `position` or `event`.

        A field that was given on a GPU comes back as it was given.
        """
        if is_on_device(given := self._fields.get(field_name)):
            return given
        arguments = "dataset_get_field", self._native(), self._field_code(field_name)
        values = np.empty(call_for_count(*arguments, None, 0))
        call_for_count(*arguments, values, values.size)
        if field_name in ("label", "init_score") and values.size > self.num_data():
            return values.reshape(-1, self.num_data()).T
        is_whole = field_name in ("group", "position", "event")
        return values.astype(np.int64 if is_whole else np.float64) if values.size else None

    def set_field(self, field_name: str, data: Any) -> "Dataset":
        self._field_code(field_name)
        data = [] if data is None else data
        if self._handle is not None:
            self._send_field(self._handle, field_name, data)
        self._fields[field_name] = data
        return self

    def get_label(self) -> Any:
        return self.get_field("label")

    def get_weight(self) -> Any:
        return self.get_field("weight")

    def get_group(self) -> Any:
        return self.get_field("group")

    def get_init_score(self) -> Any:
        return self.get_field("init_score")

    def get_position(self) -> Any:
        return self.get_field("position")

    def set_label(self, label: Any) -> "Dataset":
        return self.set_field("label", label)

    def set_weight(self, weight: Any) -> "Dataset":
        return self.set_field("weight", weight)

    def set_group(self, group: Any) -> "Dataset":
        return self.set_field("group", group)

    def set_init_score(self, init_score: Any) -> "Dataset":
        return self.set_field("init_score", init_score)

    def set_position(self, position: Any) -> "Dataset":
        return self.set_field("position", position)

    def set_feature_name(self, feature_name: Sequence[str] | str) -> "Dataset":
        self._drop_bins()
        self._names = None if _is_auto(feature_name) else feature_name
        return self

    def set_categorical_feature(self, categorical_feature: Sequence[str | int] | str) -> "Dataset":
        self._drop_bins()
        self.params.pop("categorical_feature", None)
        if not _is_auto(categorical_feature):
            self.params["categorical_feature"] = categorical_feature
        return self

    def set_reference(self, reference: "Dataset") -> "Dataset":
        self._drop_bins()
        self.reference = reference
        return self

    def _drop_bins(self) -> None:
        if self._data is None or self._whole is not None:
            raise InputError("that changes the bins, so it needs a whole dataset with its raw data")
        self._handle = self._recipe = None

    def _read_by(self, model: Handle) -> "Dataset":
        """A copy that was read as the model's data was, and starts from its predictions."""
        if self._data is None:
            raise InputError("a model is judged on raw data, which this dataset has dropped")
        own = copy.copy(self)
        own.reference = None
        if self._whole is None:
            own._binned({"verbosity": -1}, None, model)
        else:
            own._whole = self._whole._read_by(model)
            own._subset_of(own._whole._native())
        return own

    def __getstate__(self) -> dict[str, Any]:
        if self._data is None:
            raise InputError("a dataset without its raw data cannot be pickled; use save_binary")
        return self.__dict__ | {"_handle": None, "_recipe": None, "_device_sample": None}

    def _beside_features(self) -> Any:
        return self._whole._beside_features() if self._whole else self._device_sample

    @staticmethod
    def _field_code(name: str) -> ctypes.c_int32:
        if name not in FIELDS:
            raise InputError(f"{name!r} is not a field; those are {', '.join(FIELDS)}")
        return ctypes.c_int32(FIELDS.index(name))

    def _send_field(self, handle: Handle, name: str, values: Any) -> None:
        call_with_arrays("dataset_set_{}field", handle, self._field_code(name), **{name: values})

    def _describe(self) -> Any:
        return json.loads(call_for_text("dataset_describe", self._native()))

    def _native(self) -> Handle:
        if self._handle is not None:
            return self._handle
        if self._whole is not None:
            return self._subset_of(self._whole._native())
        return self._binned({}, self.reference._native() if self.reference else None)

    def _subset_of(self, whole: Handle) -> Handle:
        recipe = Recipe("", whole, None, None)
        if self._handle is not None and recipe == self._recipe:
            return self._handle
        rows = matrix_of(self._data, "used_indices")
        return self._keep(Handle("dataset", "dataset_subset", whole, rows, borrowed=whole), recipe)

    def _folds(
        self, wanted: Parameters, earlier: Handle | None, comm: Any
    ) -> list[tuple["Dataset", "Dataset"]]:
        """The rows to train on and the rows to judge by, of each fold."""
        whole, count = self._for_training(wanted, earlier, comm), int(wanted["nfold"])
        if not 2 <= count <= MOST_FOLDS:
            raise InputError(f"nfold={count}: must be from 2 to {MOST_FOLDS}")
        training, held_out = (ctypes.c_void_p * count)(), (ctypes.c_void_p * count)()
        call("dataset_folds", whole, as_text(wanted), training, held_out, count)

        def part(address: int) -> Dataset:
            made = Dataset(None)
            made._whole = self
            made._keep(Handle.at("dataset", address, whole), Recipe("", whole, None, None))
            return made

        return list(zip(map(part, training), map(part, held_out), strict=True))

    def _for_training(self, wanted: Parameters, earlier: Handle | None, comm: Any) -> Handle:
        if self._whole is not None:
            return self._subset_of(self._whole._for_training(wanted, earlier, comm))
        bins = self.reference._for_training(wanted, earlier, comm) if self.reference else None
        return self._binned(wanted, bins, earlier, comm)

    def _for_validation(self, wanted: Parameters, training: "Dataset") -> Handle:
        if self is training or self is training._whole or self is training.reference:
            return self._native()
        if self._whole is not None:
            return self._subset_of(self._whole._for_validation(wanted, training))
        while training._whole or training.reference:
            training = training._whole or training.reference or training
        return self._binned(merged(for_datasets(training.params), wanted), training._native())

    def _binned(
        self,
        wanted: Parameters,
        reference: Handle | None,
        earlier: Handle | None = None,
        comm: Any = None,
    ) -> Handle:
        parameters = merged(self.params, wanted)
        recipe = Recipe(as_text(for_datasets(parameters)), reference, earlier, comm)
        if self._handle is not None and recipe == self._recipe:
            return self._handle
        if self._data is None:
            raise InputError("the dataset needs other bins, but free_raw_data has dropped its data")
        collective = None if comm is None else CollectiveOf(comm)
        basis = Basis(
            reference and reference.pointer,
            earlier and earlier.pointer,
            collective and ctypes.addressof(collective.view),
        )
        source: tuple[str, Any]
        if isinstance(self._data, str | os.PathLike):
            if self._names is not None:
                raise InputError("feature_name is for data in memory; a file has its header")
            source = "dataset_from_file", os.fspath(self._data)
        else:
            table = table_of(self._data)
            if self._names is not None:
                table.rename(self._names)
            names = table.names and _without_labels(table.names, parameters.get("label_column"))
            for key in parameters.keys() & COLUMN_LISTS:
                parameters[key] = _numbered(parameters[key], names)
            if self._fields["weight"] is not None:
                table.set_weights(self._fields["weight"])
            if table.device_sample is not None:
                self._device_sample = empty_beside(table.device_sample, (0,), "float64")
            source = "dataset_from_table", table.handle
        # The shards of a collective call back into it for as long as they live.
        made = Handle(
            "dataset", *source, as_text(parameters), basis, borrowed=collective or reference
        )
        self._keep(made, recipe)
        if self._frees_data:
            self._data = None
        return made

    def _keep(self, handle: Handle, recipe: Recipe) -> Handle:
        for name, values in self._fields.items():
            if values is not None:
                self._send_field(handle, name, values)
        self._handle, self._recipe = handle, recipe
        return handle
