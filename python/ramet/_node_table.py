"""A model's trees, node by node."""

import json
from collections.abc import Iterator
from typing import Any

from ._model import Model

Node = dict[str, Any]


def all_feature_names(model: Model) -> list[str]:
    """Derived features follow the columns."""
    return [*model.summary["feature_names"], *model.summary.get("derived_names", ())]


def walk(root: Node) -> Iterator[tuple[Node, Node | None, int]]:
    """Each node of a dumped tree, before its children, with its parent and its depth from 1."""
    pending: list[tuple[Node, Node | None, int]] = [(root, None, 1)]
    while pending:
        node, parent, depth = pending.pop()
        yield node, parent, depth
        if "split_index" in node:
            pending += [(node[side], node, depth + 1) for side in ("right_child", "left_child")]


def _label(tree: int, node: Node | None) -> str | None:
    if node is None:
        return None
    return (
        f"{tree}-S{node['split_index']}"
        if "split_index" in node
        else f"{tree}-L{node.get('leaf_index', 0)}"
    )


def node_table(model: Model) -> Any:
    import pandas as pd

    names, rows = all_feature_names(model), []
    for index, tree in enumerate(json.loads(model.text("dump"))["tree_info"]):
        for node, parent, depth in walk(tree["tree_structure"]):
            is_split = "split_index" in node
            kind = "internal" if is_split else "leaf"
            rows.append(
                {
                    "tree_index": index,
                    "node_depth": depth,
                    "node_index": _label(index, node),
                    "left_child": _label(index, node.get("left_child")),
                    "right_child": _label(index, node.get("right_child")),
                    "parent_index": _label(index, parent),
                    "split_feature": names[node["split_feature"]] if is_split else None,
                    "split_gain": node.get("split_gain"),
                    "threshold": node.get("threshold"),
                    "decision_type": node.get("decision_type"),
                    "missing_direction": ("left" if node["default_left"] else "right")
                    if is_split
                    else None,
                    "missing_type": node.get("missing_type"),
                }
                | {key: node.get(f"{kind}_{key}") for key in ("value", "weight", "count")}
            )
    return pd.DataFrame(rows)
