"""Builds an ONNX graph from expressions. Every value is a matrix with a row for each row."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

DOUBLE, FLOAT, INT64, STRING = (
    TensorProto.DOUBLE,
    TensorProto.FLOAT,
    TensorProto.INT64,
    TensorProto.STRING,
)
ML = "ai.onnx.ml"
_OPSETS = {"": 17, ML: 4, "com.microsoft": 1}


class Graph:
    def __init__(self) -> None:
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self.nodes: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, kind: int, width: int = 1) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, [None, width]))
        return name

    def free_name(self, name: str) -> str:
        """A column may have any name."""
        while any(name == value.name for value in self.inputs):
            name += "_"
        return name

    def output(self, name: str, value: str, kind: int, width: int) -> None:
        name = self.free_name(name)
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, kind, [None, width]))

    def __call__(
        self, operator: str, *operands: Any, domain: str = "", results: int = 1, **attributes: Any
    ) -> str:
        """Adds a node, and names its first result. Operands other than names become constants."""
        names = [
            operand if isinstance(operand, str) else self._constant(operand) for operand in operands
        ]
        made = [f"ramet/{len(self.nodes)}/{result}" for result in range(results)]
        for key, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[key] = numpy_helper.from_array(value)
        self.nodes.append(helper.make_node(operator, names, made, domain=domain, **attributes))
        return made[0]

    def cast(self, value: str, kind: int) -> str:
        return self("Cast", value, to=kind)

    def places(self, value: str, keys: Any) -> str:
        """Of each value among words or doubles, as an integer. It is -1 for all others."""
        known = {key: place for place, key in enumerate(keys) if key is not None}
        if not known:
            return self("Expand", np.int64(-1), self("Shape", value))
        places: dict[str, Any] = {"values_int64s": list(known.values()), "default_int64": -1}
        if isinstance(next(iter(known)), str):
            return self("LabelEncoder", value, domain=ML, keys_strings=list(known), **places)
        return self(
            "LabelEncoder", value, domain=ML, keys_tensor=np.array(list(known), float), **places
        )

    def model(self) -> Any:
        graph = helper.make_graph(self.nodes, "ramet", self.inputs, self.outputs, self._constants)
        domains = sorted({"", *(node.domain for node in self.nodes)})
        opsets = [helper.make_opsetid(domain, _OPSETS[domain]) for domain in domains]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9, producer_name="ramet")
        onnx.checker.check_model(model)
        return model

    def _constant(self, value: Any) -> str:
        name = f"ramet/constant/{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
