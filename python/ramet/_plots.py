"""Pictures of training and of models, with matplotlib. Each function returns its axes."""

import datetime
from typing import Any

import numpy as np

from ._explaining import feature_columns, frame_of, is_categorical, ordering_of
from ._inspection import booster_of, partial_dependence
from ._library import InputError
from ._node_table import all_feature_names, walk

Size = tuple[float, float] | None


def _axes(given: Any, size: tuple[float, float]) -> Any:
    if given is not None:
        return given
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def written(number: float) -> str:
    """As people write it: 0, 0.25 and 12500.5, not 1e-35, 0.25000000000000006 and 1.25e+04."""
    if abs(number) < 1e-30:
        return "0"
    if not 1e-6 <= abs(number) < 1e15:
        return f"{number:.4g}"
    digits = max(6, len(str(int(abs(number)))) + 1)
    return np.format_float_positional(number, digits, fractional=False, trim="-")


def shortened(text: Any, most: int = 32) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= most else line[: most - 1] + "…"


def plain(text: Any) -> str:
    """Keeps matplotlib from reading a name as a formula."""
    return str(text).replace("$", r"\$")


def _strongest(strengths: Any, count: int) -> Any:
    """From the weakest of them up, as the rows of a chart count."""
    return np.argsort(-strengths, kind="stable")[:count][::-1]


def plot_metric(
    booster: Any, metric: str | None = None, ax: Any = None, figsize: Size = None
) -> Any:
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
    ax = _axes(ax, figsize or (6.4, 4))
    for name, of_set in curves.items():
        if metric not in of_set:
            raise InputError(f"{name} has no metric {metric}; it has {', '.join(of_set)}")
        ax.plot(np.arange(len(of_set[metric])) + 1, of_set[metric], label=plain(name))
    ax.set(xlabel="round", ylabel=plain(metric))
    ax.legend()
    return ax


def plot_importance(
    booster: Any,
    importance_type: str = "gain",
    max_num_features: int = 20,
    ax: Any = None,
    figsize: Size = None,
) -> Any:
    model = booster_of(booster)
    values, names = model.feature_importance(importance_type), model.feature_name()
    shown = _strongest(values, max_num_features)
    ax = _axes(ax, figsize or (6.4, 1 + 0.28 * len(shown)))
    ax.barh(range(len(shown)), values[shown], tick_label=[plain(names[i]) for i in shown])
    ax.set_xlabel("total gain" if importance_type == "gain" else "splits")
    return ax


def plot_partial_dependence(
    booster: Any,
    data: Any,
    feature: str | int,
    output: int = 0,
    ax: Any = None,
    figsize: Size = None,
) -> Any:
    """The mean prediction if all rows had each value of a feature."""
    model = booster_of(booster)
    name = feature if isinstance(feature, str) else model.feature_name()[feature]
    are_categories = is_categorical(model._model(), name)
    values, means = partial_dependence(model, data, name, 12 if are_categories else 20)
    means = means[:, output] if means.ndim > 1 else means
    ax = _axes(ax, figsize or (6.4, 4))
    if are_categories:
        order = np.argsort(means)
        ax.plot(means[order], range(len(order)), "o")
        ax.set_yticks(range(len(order)), [plain(shortened(values[i])) for i in order])
        ax.set_xlabel("mean prediction")
        ax.grid(axis="y", alpha=0.3)
    else:
        if all(isinstance(value, int | float | np.number) for value in values):
            ax.plot(values, means, ".-")
        else:
            ax.plot(means, ".-")
            ticks = range(0, len(values), len(values) // 5 + 1)
            ax.set_xticks(
                ticks, [plain(shortened(values[i], 19)) for i in ticks], rotation=30, ha="right"
            )
        ax.set_ylabel("mean prediction")
    ax.set_title(plain(shortened(name)))
    return ax


def _ranks(values: Any) -> Any:
    """From 0 to 1, and NaN for missing values."""
    known = np.sort(values[values == values])
    middles = np.searchsorted(known, values) + np.searchsorted(known, values, "right")
    return np.where(values == values, middles / max(2 * len(known), 1), np.nan)


def _name_categories(ax: Any, line: int, column: Any, order: Any, x: Any, shades: Any) -> None:
    """Colours the commonest ones, and writes their names above their dots where there is room."""
    from matplotlib import colors

    palette = ("green", "orange", "purple", "brown", "cyan", "olive", "pink")
    written_at: list[float] = []
    for place, colour in enumerate(f"tab:{name}" for name in palette):
        if not (rows := order == place).any():
            return
        shades[rows] = colors.to_rgba(colour)
        middle = float(x[rows].mean())
        if all(abs(middle - other) > np.ptp(x) / 6 for other in written_at):
            written_at.append(middle)
            text = plain(shortened(column[rows].iloc[0], 12))
            ax.text(middle, line + 0.27, text, color=colour, size=7, ha="center")


def plot_shap_summary(
    booster: Any,
    data: Any,
    max_num_features: int = 20,
    output: int = 0,
    ax: Any = None,
    figsize: Size = None,
) -> Any:
    """A dot for each row and feature, at its SHAP value for the class `output`.

    Numbers are coloured by size. Each of the commonest categories has its own colour, and its name.
    """
    from matplotlib import cm, colors

    model = booster_of(booster)
    names = model.feature_name()
    values = model.predict(data, pred_contrib=True)
    values = values.reshape(len(values), -1, len(names) + 1)[:, output, :-1]
    shown = _strongest(np.abs(values).mean(axis=0), max_num_features)
    ax = _axes(ax, figsize or (7, 1.4 + 0.45 * len(shown)))
    jitter = np.random.default_rng(0).uniform(-0.25, 0.25, len(values))
    frame = frame_of(data)
    labels = feature_columns(model._model(), frame)
    by_size = cm.ScalarMappable(colors.Normalize(0, 1), "coolwarm")
    for line, feature in enumerate(shown):
        name, x = names[feature], values[:, feature]
        column = frame[labels[name]] if name in labels else None
        order = (
            np.full(len(x), np.nan) if column is None else ordering_of(model._model(), name, column)
        )
        shades = np.tile(colors.to_rgba("grey"), (len(x), 1))
        if column is not None and is_categorical(model._model(), name):
            _name_categories(ax, line, column, order, x, shades)
        else:
            shades[order == order] = by_size.to_rgba(_ranks(order)[order == order])
        ax.scatter(x, line + jitter, s=5, c=shades)
    scale = ax.figure.colorbar(by_size, ax=ax, label="value (grey: missing, or a rare category)")
    scale.set_ticks([0, 1], labels=["low", "high"])
    ax.axvline(0, color="black", linewidth=0.5)
    ax.set_yticks(range(len(shown)), [plain(names[i]) for i in shown])
    ax.set_xlabel("SHAP value")
    return ax


def _threshold(value: float, feature: int, summary: Any) -> str:
    kind = summary["types"][feature] if feature < len(summary["types"]) else "number"
    if kind == "ordered" and 0 <= value < len(summary["categories"][feature]):
        return str(summary["categories"][feature][int(value)])
    if kind == "date" and -6e10 < value < 2e11:
        moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=int(value))
        return str(moment).removesuffix(":00").removesuffix(" 00:00")
    return (
        str(datetime.timedelta(seconds=int(value)))
        if kind == "time" and 0 <= value < 1e13
        else written(value)
    )


def _question(node: Any, names: list[str], summary: Any) -> str:
    name = shortened(names[node["split_feature"]])
    if node["decision_type"] == "<=":
        takes_missing: bool = node["default_left"] and node["missing_type"] != "None"
        if node["threshold"] >= 1e300:
            return f"{name}\nis not missing"
        limit = _threshold(node["threshold"], node["split_feature"], summary)
        return f"{name}\n≤ {limit}" + " or missing" * takes_missing
    words = list(map(str, node.get("categories") or node["threshold"].split("||")))
    return f"{name} in\n{', '.join(words[:3])}" + f" +{len(words) - 3}" * (len(words) > 3)


def plot_tree(
    booster: Any, tree_index: int = 0, max_depth: int = 4, ax: Any = None, figsize: Size = None
) -> Any:
    """The top levels of a tree, from left to right. The upper branch is the answer yes."""
    model = booster_of(booster)
    if not 0 <= tree_index < model.num_trees():
        raise InputError(f"tree_index={tree_index}: the model has {model.num_trees()} trees")
    iteration, output = divmod(tree_index, model.num_model_per_iteration())
    root = model.dump_model(1, iteration)["tree_info"][output]["tree_structure"]
    names = all_feature_names(model._model())
    boxes: list[tuple[int, float, str, str]] = []
    edges: list[tuple[int, float, float, str]] = []
    ends: list[int] = []

    def place(node: Any, depth: int) -> float:
        if "leaf_value" in node or depth == max_depth:
            kind = "leaf" if "leaf_value" in node else "internal"
            text = f"{node[f'{kind}_value']:.4g}\n{node[f'{kind}_count']} rows"
            ends.append(depth)
            if kind == "leaf":
                boxes.append((depth, len(ends), text, "honeydew"))
            else:
                leaves = sum("leaf_value" in below for below, _, _ in walk(node))
                boxes.append(
                    (
                        depth,
                        len(ends),
                        f"… {leaves} leaves not shown\n{node['internal_count']} rows",
                        "lightgrey",
                    )
                )
            return len(ends)
        yes, no = place(node["left_child"], depth + 1), place(node["right_child"], depth + 1)
        line = (yes + no) / 2
        edges.extend([(depth, line, yes, "yes"), (depth, line, no, "no")])
        boxes.append((depth, line, _question(node, names, model._model().summary), "aliceblue"))
        return line

    place(root, 0)
    ax = _axes(ax, figsize or (2.1 * (max(ends) + 1), 0.5 * len(ends) + 0.5))
    for depth, start, end, answer in edges:
        ax.plot([depth, depth + 0.45, depth + 0.45, depth + 1], [start, start, end, end], "grey")
        ax.text(depth + 0.47, end, answer, size=7, va="bottom")
    for depth, line, text, colour in boxes:
        frame = {"boxstyle": "round", "facecolor": colour}
        ax.text(depth, line, plain(text), size=8, ha="center", va="center", bbox=frame)
    ax.set(xlim=(-0.5, max(ends) + 0.5), ylim=(len(ends) + 0.5, 0.5))
    ax.set_axis_off()
    return ax
