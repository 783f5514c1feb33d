"""Pictures of training and of models, with matplotlib. Each function returns its axes."""

from typing import Any

import numpy as np

from ._booster import Booster
from ._library import InputError


def _booster_of(model: Any) -> Booster:
    booster: Booster = getattr(model, "booster_", model)
    return booster


def _axes(given: Any, width: float, height: float) -> Any:
    if given is not None:
        return given
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _plain(text: Any) -> str:
    """Keeps matplotlib from reading a name as a formula."""
    return str(text).replace("$", r"\$")


def _strongest(strengths: Any, count: int) -> Any:
    """From the weakest of them up, as the rows of a chart count."""
    return np.argsort(-strengths, kind="stable")[:count][::-1]


def plot_metric(booster: Any, metric: str | None = None, ax: Any = None) -> Any:
    """Learning curves, from a fitted estimator, from `cv`, or from `record_evaluation`."""
    curves = getattr(booster, "evals_result_", booster)
    if not isinstance(curves, dict) or not curves:
        raise InputError("there are no curves; train with a validation set and record_evaluation")
    if any(key.endswith("-mean") for key in curves):
        means, curves = curves, {}
        for key in (key for key in means if key.endswith("-mean")):
            name, _, own = key.removesuffix("-mean").partition(" ")
            curves.setdefault(name, {})[own] = means[key]
    metric = metric or next(iter(next(iter(curves.values()))))
    ax = _axes(ax, 6.4, 4)
    for name, of_set in curves.items():
        if metric not in of_set:
            raise InputError(f"{name} has no metric {metric}; it has {', '.join(of_set)}")
        ax.plot(np.arange(len(of_set[metric])) + 1, of_set[metric], label=_plain(name))
    ax.set(xlabel="round", ylabel=_plain(metric))
    ax.legend()
    return ax


def plot_importance(
    booster: Any, importance_type: str = "split", max_num_features: int = 20, ax: Any = None
) -> Any:
    model = _booster_of(booster)
    values, names = model.feature_importance(importance_type), model.feature_name()
    shown = _strongest(values, max_num_features)
    ax = _axes(ax, 6.4, 1 + 0.28 * len(shown))
    ax.barh(range(len(shown)), values[shown], tick_label=[_plain(names[i]) for i in shown])
    ax.set_xlabel("total gain" if importance_type == "gain" else "splits")
    return ax


def _ranks(data: Any, feature: int, name: str) -> Any:
    """From 0 to 1, and NaN for what has no order."""
    if hasattr(data, "tocsc"):
        values = data.tocsc()[:, [feature]].toarray()[:, 0]
    elif hasattr(data, "columns"):
        by_text = {str(key): key for key in getattr(data, "column_names", data.columns)}
        values = np.asarray(data[by_text.get(name) or list(by_text.values())[feature]])
    else:
        values = np.asarray(data)[:, feature]
    if values.dtype.kind not in "biuf":
        return np.full(len(values), np.nan)
    known = np.sort(values[values == values])
    middles = np.searchsorted(known, values) + np.searchsorted(known, values, "right")
    return np.where(values == values, middles / max(2 * len(known), 1), np.nan)


def plot_shap_summary(
    booster: Any, data: Any, max_num_features: int = 20, output: int = 0, ax: Any = None
) -> Any:
    """A dot for each row and feature, at its SHAP value for the class `output`."""
    model = _booster_of(booster)
    names = model.feature_name()
    values = model.predict(data, pred_contrib=True)
    values = values.reshape(len(values), -1, len(names) + 1)[:, output, :-1]
    shown = _strongest(np.abs(values).mean(axis=0), max_num_features)
    ax = _axes(ax, 7, 1.4 + 0.35 * len(shown))
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(values))
    for line, feature in enumerate(shown):
        ranks = _ranks(data, feature, names[feature])
        x, y, has_rank = values[:, feature], line + jitter, ~np.isnan(ranks)
        ax.scatter(x[~has_rank], y[~has_rank], s=5, color="grey")
        style = {"s": 5, "cmap": "coolwarm", "vmin": 0, "vmax": 1}
        dots = ax.scatter(x[has_rank], y[has_rank], c=ranks[has_rank], **style)
    scale = ax.figure.colorbar(dots, ax=ax, label="value (grey: text or missing)")
    scale.set_ticks([0, 1], labels=["low", "high"])
    ax.axvline(0, color="black", linewidth=0.5)
    ax.set_yticks(range(len(shown)), [_plain(names[i]) for i in shown])
    ax.set_xlabel("SHAP value")
    return ax


def _question(node: Any, names: list[str]) -> str:
    name = names[node["split_feature"]]
    if node["decision_type"] == "<=":
        takes_missing: bool = node["default_left"] and node["missing_type"] != "None"
        return f"{name}\n≤ {node['threshold']:.4g}" + " or missing" * takes_missing
    words = list(map(str, node.get("categories") or node["threshold"].split("||")))
    return f"{name} in\n{', '.join(words[:3])}" + f" +{len(words) - 3}" * (len(words) > 3)


def plot_tree(booster: Any, tree_index: int = 0, max_depth: int = 4, ax: Any = None) -> Any:
    """The top levels of a tree, from left to right. The upper branch is the answer yes."""
    model = _booster_of(booster)
    if not 0 <= tree_index < model.num_trees():
        raise InputError(f"tree_index={tree_index}: the model has {model.num_trees()} trees")
    iteration, output = divmod(tree_index, model.num_model_per_iteration())
    root = model.dump_model(1, iteration)["tree_info"][output]["tree_structure"]
    names = model.feature_name()
    boxes: list[tuple[int, float, str, str]] = []
    edges: list[tuple[int, float, float, str]] = []
    ends: list[int] = []

    def place(node: Any, depth: int) -> float:
        if "leaf_value" in node or depth == max_depth:
            kind = "leaf" if "leaf_value" in node else "internal"
            text = f"{node[f'{kind}_value']:.4g}\n{node[f'{kind}_count']} rows"
            ends.append(depth)
            boxes.append((depth, len(ends), text + " …" * (kind != "leaf"), "honeydew"))
            return len(ends)
        yes, no = place(node["left_child"], depth + 1), place(node["right_child"], depth + 1)
        line = (yes + no) / 2
        edges.extend([(depth, line, yes, "yes"), (depth, line, no, "no")])
        boxes.append((depth, line, _question(node, names), "aliceblue"))
        return line

    place(root, 0)
    ax = _axes(ax, 2.1 * (max(ends) + 1), 0.5 * len(ends) + 0.5)
    for depth, start, end, answer in edges:
        ax.plot([depth, depth + 0.45, depth + 0.45, depth + 1], [start, start, end, end], "grey")
        ax.text(depth + 0.47, end, answer, size=7, va="bottom")
    for depth, line, text, colour in boxes:
        frame = {"boxstyle": "round", "facecolor": colour}
        ax.text(depth, line, _plain(text), size=8, ha="center", va="center", bbox=frame)
    ax.set(xlim=(-0.5, max(ends) + 0.5), ylim=(len(ends) + 0.5, 0.5))
    ax.set_axis_off()
    return ax
