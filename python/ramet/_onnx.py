"""A model as an ONNX graph."""

import json
import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from ._library import InputError
from ._model import Model
from ._node_table import Node, walk
from ._onnx_features import Features
from ._onnx_graph import DOUBLE, FLOAT, INT64, ML, STRING, Graph

# A longer list of categories is looked up in a table, instead of being tested one by one.
MOST_TESTED_CATEGORIES = 16

# A column of the ensemble's input, a mode, the value to compare with, and where NaN goes.
Test = tuple[int, str, float, bool]


def _codes_of(node: Node) -> frozenset[int]:
    return frozenset(int(code) for code in node["threshold"].split("||") if code)


def _sends_nan_left(node: Node) -> bool:
    return bool(node["default_left"] if node["missing_type"] != "None" else node["threshold"] >= 0)


class _Ensemble:
    """The lists of ONNX's tree operators. `tests_of(node)` go left if any of them holds."""

    def __init__(
        self, trees: list[Node], outputs: int, tests_of: Callable[[Node], list[Test]]
    ) -> None:
        self.nodes: list[tuple[int, int, int, str, float, bool, int, int]] = []
        self.leaves: list[tuple[int, int, int, float]] = []
        for tree, root in enumerate(trees):
            nodes = [node for node, _, _ in walk(root)]
            tests = [tests_of(node) if "split_index" in node else [] for node in nodes]
            starts = np.cumsum([0] + [max(len(each), 1) for each in tests]).tolist()
            number = {id(node): start for node, start in zip(nodes, starts, strict=False)}
            for node, own in zip(nodes, tests, strict=True):
                first = number[id(node)]
                if not own:
                    self.nodes.append((tree, first, 0, "LEAF", 0, False, 0, 0))
                    self.leaves.append((tree, first, tree % outputs, node["leaf_value"]))
                for step, test in enumerate(own):
                    no = (
                        number[id(node["right_child"])]
                        if step + 1 == len(own)
                        else first + step + 1
                    )
                    self.nodes.append(
                        (tree, first + step, *test, number[id(node["left_child"])], no)
                    )

    def attributes(self, prefix: str) -> dict[str, Any]:
        of_nodes = (
            "treeids",
            "nodeids",
            "featureids",
            "modes",
            "values",
            "missing_value_tracks_true",
            "truenodeids",
            "falsenodeids",
        )
        names = [f"nodes_{name}" for name in of_nodes] + [
            f"{prefix}_{name}" for name in ("treeids", "nodeids", "ids", "weights")
        ]
        lists = [*zip(*self.nodes, strict=True), *zip(*self.leaves, strict=True)]
        found = dict(zip(names, map(list, lists), strict=True))
        found["nodes_missing_value_tracks_true"] = list(
            map(int, found["nodes_missing_value_tracks_true"])
        )
        return found


def _nested_chains(sets: set[frozenset[int]]) -> list[list[frozenset[int]]]:
    """Each set of a chain holds the one before, as those of splits on label means do."""
    chains: list[list[frozenset[int]]] = []
    for codes in sorted(sets, key=lambda codes: (len(codes), sorted(codes))):
        chain = next((chain for chain in chains if chain[-1] <= codes), None)
        if chain is None:
            chains.append([codes])
        else:
            chain.append(codes)
    return chains


class _Columns:
    """The ensemble's input: features, and for each chain of long lists a category's first list."""

    def __init__(self, graph: Graph, features: Features, trees: list[Node]) -> None:
        self._graph, self._features = graph, features
        self._parts: list[str] = []
        self._width = 0
        self._plain: dict[tuple[int, str], int] = {}
        self._long: dict[tuple[int, frozenset[int]], Test] = {}
        long_lists = defaultdict(set)
        for node, _, _ in (entry for root in trees for entry in walk(root)):
            if (
                node.get("decision_type") == "=="
                and node["threshold"].count("||") >= MOST_TESTED_CATEGORIES
            ):
                long_lists[node["split_feature"]].add(_codes_of(node))
        for feature, sets in long_lists.items():
            self._add_chains(feature, _nested_chains(sets))

    def _add_chains(self, feature: int, chains: list[list[frozenset[int]]]) -> None:
        listed = sorted(frozenset().union(*(chain[-1] for chain in chains)))
        rows = {code: row for row, code in enumerate(listed)}
        longest = max(map(len, chains))
        # The last row is for the codes that no list has.
        table = np.full(
            (len(listed) + 1, len(chains)), longest, np.uint8 if longest < 256 else np.int32
        )
        for column, chain in enumerate(chains):
            for place, codes in reversed(list(enumerate(chain))):
                table[[rows[code] for code in codes], column] = place
                self._long[feature, codes] = self._width + column, "BRANCH_LEQ", place, False
        g, features = self._graph, self._features
        places = g.places(g.cast(features.whole(features.value(feature)), DOUBLE), listed)
        self._parts.append(g.cast(g("Gather", table, g("Reshape", places, [-1])), DOUBLE))
        self._width += len(chains)

    def _column(self, feature: int, form: str) -> int:
        if (feature, form) not in self._plain:
            g, value = self._graph, self._features.value(feature)
            if form == "whole":
                value = g.cast(self._features.whole(value), DOUBLE)
            elif form == "Zero":
                value = g("Where", g("Equal", value, 0.0), math.nan, value)
            self._parts.append(value)
            self._plain[feature, form] = self._width
            self._width += 1
        return self._plain[feature, form]

    def tests_of(self, node: Node) -> list[Test]:
        feature = node["split_feature"]
        if node["decision_type"] == "<=":
            column = self._column(feature, "Zero" if node["missing_type"] == "Zero" else "")
            limit = math.inf if node["threshold"] >= 1e300 else node["threshold"]
            return [(column, "BRANCH_LEQ", limit, _sends_nan_left(node))]
        codes = _codes_of(node)
        if (feature, codes) in self._long:
            return [self._long[feature, codes]]
        return [
            (self._column(feature, "whole"), "BRANCH_EQ", code, False)
            for code in sorted(codes) or [-2]
        ]

    def joined(self, otherwise: int) -> str:
        if not self._parts:
            self._column(otherwise, "")
        return self._graph("Concat", *self._parts, axis=1)


def _linked(g: Graph, scores: str, link: Any, outputs: int) -> str:
    """See src/math/link.h."""
    scores = g("Mul", scores, np.float32(link["scale"]))
    zero = np.float32(0)
    if link["quantiles"] > 1:
        runs = g("Reshape", scores, [-1, link["quantiles"]])
        scores = g(
            "Reshape", g("TopK", runs, [link["quantiles"]], results=2, largest=0), [-1, outputs]
        )
    if link["is_interval"]:
        below, scores, above = (g("Gather", scores, [place], axis=1) for place in range(3))
    point = {
        "identity": lambda: scores,
        "logistic": lambda: g("Sigmoid", g("Mul", scores, np.float32(link["slope"]))),
        "softmax": lambda: g("Softmax", scores),
        "exp": lambda: g("Exp", scores),
        "softplus": lambda: g("Softplus", scores),
        "square": lambda: g("Mul", scores, g("Abs", scores)),
    }[link["kind"]]()
    if not link["is_interval"]:
        return point
    lower = g("Add", point, g("Min", below, zero))
    lower = g("Max", lower, zero) if link["kind"] == "exp" else lower
    return g("Concat", lower, point, g("Add", point, g("Max", above, zero)), axis=1)


def _add_outputs(g: Graph, scores: str, summary: Any) -> None:
    outputs, classes = summary["outputs"], summary["class_names"]
    predictions = _linked(g, scores, summary["link"], outputs)
    g.output("prediction", predictions, FLOAT, outputs)
    if not classes:
        return
    best = (
        g("ArgMax", predictions, axis=1)
        if outputs > 1
        else g.cast(g("Greater", predictions, np.float32(0.5)), INT64)
    )
    g.output("class", g("Gather", np.array(classes, object), best), STRING, 1)


def _scores_of_columns(g: Graph, summary: Any, derived: list[Any], trees: list[Node]) -> str:
    features = Features(g, summary, derived)
    if summary["has_names"]:
        features.add_inputs()
    else:
        features.add_matrix()
    columns = _Columns(g, features, trees)
    lists = _Ensemble(trees, summary["outputs"], columns.tests_of).attributes("target")
    for name in ("nodes_values", "target_weights"):
        lists[f"{name}_as_tensor"] = np.array(lists.pop(name), float)
    cells = columns.joined(summary["roles"].index("feature"))
    scores = g("TreeEnsembleRegressor", cells, domain=ML, n_targets=summary["outputs"], **lists)
    if "offset" in summary["roles"]:
        return g("Add", scores, g.cast(features.value(summary["roles"].index("offset")), FLOAT))
    if summary["has_offsets"]:
        return g(
            "Add",
            scores,
            g.cast(g.input(g.free_name("base_margin"), DOUBLE, summary["outputs"]), FLOAT),
        )
    return scores


def _is_bare_classifier(summary: Any, trees: list[Node]) -> bool:
    """Whether ONNX's classifier can be the whole model."""
    link = summary["link"]
    is_plain = (link["kind"] == "softmax" and summary["outputs"] > 2) or (
        link["kind"] == "logistic" and summary["outputs"] == 1
    )
    has_preparation = (
        summary["has_names"]
        or summary["has_offsets"]
        or summary.get("derived_names")
        or "missing" in summary["parameters"]
    )
    splits = (node for root in trees for node, _, _ in walk(root) if "split_index" in node)
    return (
        is_plain
        and bool(summary["class_names"])
        and not has_preparation
        and link["slope"] == link["scale"] == 1
        and all(node["decision_type"] == "<=" and node["missing_type"] != "Zero" for node in splits)
    )


def _add_bare_classifier(g: Graph, summary: Any, trees: list[Node]) -> None:
    """In the form that other converters write, which tools such as Conifer expect."""

    def tests_of(node: Node) -> list[Test]:
        # Rounded down, it sends every float the way that the double does.
        limit = np.float32(np.clip(node["threshold"], -3e38, 3e38))
        limit = np.nextafter(limit, -np.inf) if float(limit) > node["threshold"] else limit
        return [(node["split_feature"], "BRANCH_LEQ", float(limit), _sends_nan_left(node))]

    outputs, classes = summary["outputs"], list(range(len(summary["class_names"])))
    lists = _Ensemble(trees, outputs, tests_of).attributes("class")
    lists |= {
        "nodes_values": list(map(float, lists["nodes_values"])),
        "class_weights": list(map(float, lists["class_weights"])),
    }
    g.nodes += [
        helper.make_node(
            "TreeEnsembleClassifier",
            [g.input("x", FLOAT, len(summary["feature_names"]))],
            ["label", "chances"],
            domain=ML,
            classlabels_int64s=classes,
            base_values=[0.0] * outputs,
            post_transform="SOFTMAX" if outputs > 1 else "LOGISTIC",
            **lists,
        ),
        helper.make_node(
            "ZipMap", ["chances"], ["by_class"], "ZipMap", domain=ML, classlabels_int64s=classes
        ),
    ]
    g.output(
        "prediction",
        "chances" if outputs > 1 else g("Gather", "chances", [1], axis=1),
        FLOAT,
        outputs,
    )
    g.outputs.append(helper.make_tensor_value_info("label", TensorProto.INT64, [None]))


def to_onnx(model: Model) -> Any:
    dump, graph = json.loads(model.text("dump")), Graph()
    trees = [tree["tree_structure"] for tree in dump["tree_info"]]
    if not trees:
        raise InputError("ONNX cannot hold a model with no trees")
    if any("leaf_coeff" in node for root in trees for node, _, _ in walk(root)):
        raise InputError(
            "ONNX has no linear leaves; train without linear_tree, or export the model as C"
        )
    if model.summary["has_pandas_lists"]:
        raise InputError(
            "ONNX would need to know which columns LightGBM's pandas_categorical lists belong to"
        )
    if _is_bare_classifier(model.summary, trees):
        _add_bare_classifier(graph, model.summary, trees)
    else:
        scores = _scores_of_columns(graph, model.summary, dump.get("derived_features", []), trees)
        _add_outputs(graph, scores, model.summary)
    return graph.model()
