"""One of XGBoost's forests in the forms that other predictors take, so all walk the same trees."""

import json
from pathlib import Path
from typing import Any

import numpy as np


def trees_of(booster: Any) -> Any:
    return json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]


def lightgbm_tree(index: int, tree: dict[str, Any]) -> str:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    inner, leaves = np.flatnonzero(left >= 0), np.flatnonzero(left < 0)
    numbers = np.empty(len(left), int)
    numbers[inner], numbers[leaves] = np.arange(len(inner)), ~np.arange(len(leaves))
    values = np.array(tree["split_conditions"], np.float32)
    # SHAP weighs branches by whole counts here, and by hessians there.
    counts = np.maximum(1, np.round(4 * np.array(tree["sum_hessian"]))).astype(int)
    for node in inner[::-1]:
        counts[node] = counts[left[node]] + counts[right[node]]
    fields = {
        "num_leaves": [len(leaves)],
        "num_cat": [0],
        "split_feature": np.array(tree["split_indices"])[inner],
        # XGBoost goes left below its threshold, and LightGBM up to it.
        "threshold": np.nextafter(values[inner], np.float32(-np.inf)),
        "decision_type": 8 + 2 * np.array(tree["default_left"])[inner],
        "left_child": numbers[left[inner]],
        "right_child": numbers[right[inner]],
        "leaf_value": values[leaves],
        "leaf_count": counts[leaves],
        "internal_count": counts[inner],
        "shrinkage": [1],
    }
    lines = (f"{key}={' '.join(map(repr, np.array(v).tolist()))}\n" for key, v in fields.items())
    return f"Tree={index}\n{''.join(lines)}\n\n"


def as_lightgbm_text(booster: Any) -> str:
    """Of a binary model with `base_score=0.5`."""
    features = booster.num_features()
    return (
        "tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
        f"max_feature_idx={features - 1}\nobjective=binary sigmoid:1\n"
        f"feature_names={' '.join(f'Column_{i}' for i in range(features))}\n"
        f"feature_infos={' '.join(['[-9:9]'] * features)}\n\n"
        + "".join(lightgbm_tree(*numbered) for numbered in enumerate(trees_of(booster)))
        + "end of trees\n"
    )


def as_ydf(booster: Any) -> Any:
    """It takes the features as one multi-dimensional column `x`."""
    import ydf

    sample = {
        "x": np.random.default_rng(0).random((200, booster.num_features())),
        "y": np.arange(200) % 2,
    }
    model = ydf.GradientBoostedTreesLearner(label="y", num_trees=1, validation_ratio=0.0).train(
        sample, verbose=0
    )
    columns = sorted(feature.column_idx for feature in model.input_features())

    def node(tree: dict[str, Any], index: int) -> Any:
        value = tree["split_conditions"][index]
        if tree["left_children"][index] < 0:
            return ydf.tree.Leaf(ydf.tree.RegressionValue(1, value))
        attribute = columns[tree["split_indices"][index]]
        return ydf.tree.NonLeaf(
            condition=ydf.tree.NumericalHigherThanCondition(value <= 0.5, 1, attribute, value),
            pos_child=node(tree, tree["right_children"][index]),
            neg_child=node(tree, tree["left_children"][index]),
        )

    for tree in trees_of(booster):
        model.add_tree(ydf.tree.Tree(node(tree, 0)))
    model.remove_tree(0)
    model.set_initial_predictions([0.0])
    return model


def as_tl2cgen(booster: Any, folder: Path) -> Any:
    import tl2cgen
    import treelite

    library = folder / "forest.so"
    forest = treelite.frontend.from_xgboost(booster)
    tl2cgen.export_lib(forest, "gcc", library, params={"parallel_comp": 16, "quantize": 1})
    predictor = tl2cgen.Predictor(library)
    return lambda rows: predictor.predict(tl2cgen.DMatrix(rows))
