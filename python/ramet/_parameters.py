"""From dictionaries of parameters to the text that the library reads."""

import json
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._library import InputError, call_for_text

Parameters = dict[str, Any]

_TABLE = json.loads(call_for_text("parameters"))
_NAMES = {alias: name for name, entry in _TABLE.items() for alias in entry["aliases"]}
_SHAPE_DATASETS = {"linear_tree", "base_margin"} | {
    name for name, entry in _TABLE.items() if entry["section"] in ("Data files", "Bins")
}
COLUMN_LISTS = (
    "categorical_feature",
    "date_feature",
    "hash_feature",
    "id_column",
    "ignore_column",
    "text_feature",
)


def merged(*layers: Mapping[str, Any] | None) -> Parameters:
    """By main names, without those that are None. Later layers win, and names beat aliases."""
    parameters: Parameters = {}
    for layer in filter(None, layers):
        # The first of several aliases is set last.
        for key in reversed(sorted(layer, key=lambda key: key not in _TABLE)):  # noqa: C413
            if layer[key] is not None:
                parameters[_NAMES.get(key, key)] = layer[key]
    return parameters


def default_of(name: str) -> str:
    return str(_TABLE[name]["default"])


def for_datasets(parameters: Parameters) -> Parameters:
    return {key: value for key, value in parameters.items() if key in _SHAPE_DATASETS}


def for_training(parameters: Parameters) -> Parameters:
    """Those that shape the trees, but no dataset."""
    sections = ("Boosting", "Trees", "Sampling", "Constraints", "Evaluation")
    return {
        key: value
        for key, value in parameters.items()
        if key not in _SHAPE_DATASETS and _TABLE.get(key, {}).get("section") in sections
    }


def trees_per_round(parameters: Parameters) -> int:
    """In the model's iterations."""
    return int(parameters.get("num_parallel_tree", 1))


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def value_text(value: Any) -> str:
    if is_list(value):
        items = (f"[{value_text(item)}]" if is_list(item) else value_text(item) for item in value)
        return ",".join(items)
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return repr(float(value)).removesuffix(".0")
    return str(value)


def _constraint_text(key: str, value: Any) -> str:
    """A dictionary goes by name. Names in lists are quoted, since they may hold commas."""
    if isinstance(value, Mapping):
        return "name:" + ",".join(f"{name}:{value_text(item)}" for name, item in value.items())
    if key == "interaction_constraints" and is_list(value):
        lists = [[item if isinstance(item, str) else int(item) for item in each] for each in value]
        return json.dumps(lists, separators=(",", ":"))[1:-1].replace("'", r"\u0027")
    return value_text(value)


def as_text(parameters: Parameters) -> str:
    words = []
    for key, value in sorted(parameters.items()):
        is_constraint = _TABLE.get(key, {}).get("section") == "Constraints"
        text = _constraint_text(key, value) if is_constraint else value_text(value)
        lists_columns = key in (*COLUMN_LISTS, "label_column") and is_list(value)
        if lists_columns and any(isinstance(item, str) for item in value):
            text = "name:" + text
        quote = "'" if '"' in text else '"'
        if quote in text or not key.isidentifier():
            raise InputError(f"{key}={text}: not a parameter's name, or a value with both quotes")
        words.append(f"{key}={quote}{text}{quote}")
    return " ".join(words)
