"""One self-contained page on a model and how it does on some rows."""

import contextlib
import html
import io
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ._dataset import Dataset
from ._explaining import as_given, feature_columns, frame_of
from ._files import write_text
from ._inspection import booster_of, label_numbers
from ._library import silenced
from ._parameters import merged
from ._plots import plain, plot_importance, plot_partial_dependence, shortened, written

MOST_PLOTTED_ROWS = 2000
CURVE_POINTS = 20
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222 }
body { max-width: 68em; margin: 2em auto; padding: 0 1em }
main { display: flex; flex-wrap: wrap; gap: 0 2.5em }
section { flex: 1 1 28em; min-width: 0; overflow-x: auto } section.wide { flex-basis: 100% }
h2 { font-size: 1.15em; border-bottom: 1px solid #ccc } p { color: #555 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .15em 1em .15em 0; white-space: nowrap }
svg { max-width: 100%; height: auto }
"""
FURTHER_METRICS = {
    "binary": ["binary_logloss", "auc", "binary_error"],
    "multiclass": ["multi_logloss", "multi_error"],
    "regression": ["rmse", "l1", "r2"],
    "cox": ["c_index"],
    "aft": ["c_index"],
}


def _cell(value: Any) -> str:
    return html.escape(
        written(value) if isinstance(value, float) and value == value else shortened(value, 60)
    )


def _table(rows: Iterable[Sequence[Any]], heading: Sequence[Any] = ()) -> str:
    lines = ["".join(f"<th>{_cell(name)}</th>" for name in heading)]
    lines += ["".join(f"<td>{_cell(value)}</td>" for value in row) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines if line) + "</table>"


def _section(title: str, note: str, body: str, is_wide: bool = False) -> str:
    start = '<section class="wide">' if is_wide else "<section>"
    return f"{start}<h2>{title}</h2>{f'<p>{html.escape(note)}</p>' * bool(note)}{body}</section>"


def _new_axes(width: float = 5.2, height: float = 3.4) -> Any:
    from matplotlib.figure import Figure

    ax = Figure((width, height), layout="constrained").subplots()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _svg(ax: Any) -> str:
    text = io.StringIO()
    ax.figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :]


@contextlib.contextmanager
def _text_as_text() -> Iterator[None]:
    """The browser draws the letters, so it does not matter which ones matplotlib has."""
    import matplotlib

    style = {"svg.fonttype": "none", "svg.hashsalt": "ramet", "font.size": 9}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class _Page:
    def __init__(self, model: Any, X: Any, y: Any, fields: dict[str, Any]) -> None:
        self.booster, self.frame = booster_of(model), frame_of(X)
        self.model = self.booster._part(0, None)
        self.summary = self.model.summary
        self.objective = self.summary["objective"].partition(" ")[0] or "custom"
        self.data = Dataset(as_given(self.frame), label_numbers(model, y), **fields)
        self.labels = self.data._read_by(self.model.handle).get_label().reshape(len(self.frame), -1)
        predictions = self.booster.predict(
            as_given(self.frame), base_margin=fields.get("init_score")
        )
        self.predictions = predictions.reshape(len(self.frame), -1)
        self.classes = self.summary["class_names"]
        if self.classes and hasattr(model, "classes_"):
            self.classes = list(map(str, model.classes_))
        self.curves = getattr(model, "evals_result_", {})
        self.sample = np.random.default_rng(0).permutation(len(self.frame))[:MOST_PLOTTED_ROWS]
        # The middle quantile, or an interval's point, stands for its target.
        each = self.predictions.shape[1] // self.labels.shape[1]
        self.output = 0 if self.classes else each // 2

    def facts(self) -> str:
        summary = self.summary
        facts = {
            "objective": summary["objective"] or "custom",
            "label": ", ".join(summary["label_names"]),
            "classes": ", ".join(self.classes),
            "preset": summary["parameters"].get("preset", "lightgbm"),
            "rounds": summary["rounds"],
            "learning rate": summary["parameters"].get("learning_rate"),
            "features": summary["roles"].count("feature"),
            "derived features": len(summary.get("derived_names", ())),
            "made by Ramet": summary["version"],
            "data fingerprint": summary["data_fingerprint"],
        }
        return _section(
            "Model", "", _table((name, value) for name, value in facts.items() if value)
        )

    def metric_names(self) -> list[str]:
        own = [
            name
            for name in self.summary["parameters"].get("metric", "").split(",")
            if name.lower() not in ("", "none")
        ]
        return own + FURTHER_METRICS.get(self.objective, [])

    def metrics(self) -> str:
        found = self.booster.eval(self.data, metric=self.metric_names() or None)
        rows = [
            (name, value, "higher" if is_higher else "lower") for _, name, value, is_higher in found
        ]
        return _section(
            "Metrics", f"On {len(self.frame):,} rows.", _table(rows, ("metric", "value", "better"))
        )

    def learning_curves(self) -> str:
        all_rounds = self.summary["rounds"]
        rounds = np.unique(np.linspace(1, all_rounds, CURVE_POINTS).round().astype(int))
        points, wanted = [], merged({"metric": self.metric_names() or None, "verbosity": -1})
        for count in rounds:
            part = self.model.slice(0, int(count))
            points.append(part.evaluate(self.data._read_by(part.handle), wanted)[0])
        name, _, is_higher = points[0]
        values = np.array([value for _, value, _ in points])
        best = rounds[np.argmin(np.nan_to_num(-values if is_higher else values, nan=np.inf))]
        ax = _new_axes()
        ax.plot(rounds, values, ".-", label="these rows")
        for of_set, curves in self.curves.items():
            if name in curves:
                ax.plot(np.arange(len(curves[name])) + 1, curves[name], label=plain(of_set))
        ax.axvline(best, color="grey", linestyle=":", label=f"best round shown: {best}")
        ax.set(xlabel="round", ylabel=plain(name))
        ax.legend()
        note = (
            f"Early stopping kept round {self.booster.best_iteration}."
            if self.booster.best_iteration
            else ""
        )
        return _section("Learning curve", note, _svg(ax))

    def chances(self) -> Any:
        one = self.predictions
        return np.hstack([1 - one, one]) if one.shape[1] == 1 else one

    def calibration(self) -> str:
        if self.objective == "binary":
            known = ~np.isnan(self.labels)
            chances, came_true = self.predictions[known], self.labels[known] > 0
            note = "Rows in ten groups, by their predicted chance."
        else:
            chances, came_true = (
                self.predictions.max(1),
                self.predictions.argmax(1) == self.labels[:, 0],
            )
            note = "Rows in ten groups, by the chance of their predicted class."
        groups = np.array_split(np.argsort(chances), min(10, len(chances)))
        ax = _new_axes()
        ax.plot([0, 1], [0, 1], color="grey", linestyle=":")
        ax.plot(
            [chances[rows].mean() for rows in groups],
            [came_true[rows].mean() for rows in groups],
            "o-",
        )
        ax.set(xlabel="predicted chance", ylabel="observed share")
        return _section("Calibration", note, _svg(ax))

    def residuals(self) -> str:
        predicted = self.predictions[self.sample, self.output]
        ax = _new_axes()
        ax.scatter(predicted, self.labels[self.sample, 0] - predicted, s=5, alpha=0.4)
        ax.axhline(0, color="grey", linestyle=":")
        ax.set(xlabel="prediction", ylabel="label - prediction")
        return _section("Residuals", self.output_note(), _svg(ax))

    def output_note(self) -> str:
        name = (
            self.classes[-1]
            if len(self.classes) == 2 and self.objective == "binary"
            else self.summary["output_names"][self.output]
        )
        name = self.classes[self.output] if self.objective.startswith("multiclass") else name
        return f"For the {'class' if self.classes else 'output'} {shortened(name)}." if name else ""

    def importance(self) -> str:
        ax = _new_axes(5.2, 0.8 + 0.22 * min(15, self.booster.num_feature()))
        return _section("Importance", "", _svg(plot_importance(self.booster, "gain", 15, ax)))

    def dependence(self) -> str:
        gains = dict(
            zip(self.booster.feature_name(), self.booster.feature_importance("gain"), strict=True)
        )
        present = [name for name in feature_columns(self.model, self.frame) if gains[name] > 0]
        rows = self.frame.iloc[self.sample]
        # The rows have had their warnings, and these curves leave out `init_score` on purpose.
        with silenced():
            plots = [
                plot_partial_dependence(self.booster, rows, name, self.output, _new_axes(3.4, 2.8))
                for name in sorted(present, key=lambda name: -gains[name])[:6]
            ]
        note = f"The mean prediction if all rows had that value. {self.output_note()}"
        return _section("Partial dependence", note, "".join(map(_svg, plots)), is_wide=True)

    def worst_errors(self) -> str:
        truth = self.labels[:, 0]
        if self.classes:
            chances, numbers = self.chances(), np.maximum(truth, 0).astype(int)
            own = chances[np.arange(len(truth)), numbers]
            errors, names = -own, np.array(self.classes, object)
            columns = {
                "label": names[numbers],
                "predicted": names[chances.argmax(1)],
                "chance of the label": own.round(4),
            }
        else:
            predicted = self.predictions[:, self.output]
            errors, columns = (
                np.nan_to_num(abs(truth - predicted)),
                {"label": truth, "prediction": predicted},
            )
        gains = dict(
            zip(self.booster.feature_name(), self.booster.feature_importance("gain"), strict=True)
        )
        labels = feature_columns(self.model, self.frame)
        shown = sorted(labels, key=lambda name: -gains[name])[:8]
        rows = (
            [
                row,
                *(values[row] for values in columns.values()),
                *(self.frame[labels[name]][row] for name in shown),
            ]
            for row in np.argsort(-errors, kind="stable")[:10]
        )
        return _section(
            "Worst errors",
            "Rows count from 0.",
            _table(rows, ["row", *columns, *shown]),
            is_wide=True,
        )

    def sections(self) -> list[str]:
        has_metrics = self.objective != "custom" or bool(self.metric_names())
        # The scores of the others are not on the scale of their labels.
        predicts_labels = self.objective not in (
            "custom",
            "cox",
            "aft",
            "lambdarank",
            "rank_xendcg",
        )
        parts = [self.facts]
        parts += [self.metrics, self.learning_curves] if has_metrics else []
        if predicts_labels:
            parts.append(
                self.calibration if self.classes or self.objective == "binary" else self.residuals
            )
        parts += [self.importance, self.dependence]
        return [part() for part in parts + [self.worst_errors] * predicts_labels]


def report(model: Any, X: Any, y: Any, filename: str | os.PathLike[str], **fields: Any) -> None:
    """Writes an HTML page on a Booster or an estimator, judged on rows that it has not seen.

    The page shows values of those rows. Further keywords, such as `weight`, go to `Dataset`.
    """
    with _text_as_text():
        body = "\n".join(_Page(model, X, y, fields).sections())
    write_text(
        filename,
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>Model report</title><style>{STYLE}</style>\n"
        f"<h1>Model report</h1>\n<main>{body}</main></html>\n",
    )
