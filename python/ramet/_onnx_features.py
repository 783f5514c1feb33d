"""From a model's raw columns to the values that its trees read, in ONNX."""

import functools
import math
from typing import Any

import numpy as np

from ._library import InputError
from ._onnx_graph import DOUBLE, FLOAT, INT64, STRING, Graph

_ARITHMETIC = {"sum": "Add", "difference": "Sub", "product": "Mul"}
_DAYS_UNTIL_1970 = 719468  # from 1 March of the year 0
_MONTH, _DAY_OF_MONTH, _WEEKDAY, _DAY_OF_YEAR, _HOUR_OF_DAY = range(5)


class Features:
    """Doubles, with NaN if missing, and codes for categories. See src/math/derivations.h."""

    def __init__(self, graph: Graph, summary: Any, derived: list[Any]) -> None:
        self._graph, self._summary, self._derived = graph, summary, derived
        self._inputs: dict[int, str] = {}
        self.value = functools.cache(self._value)

    def add_inputs(self) -> None:
        """One for each feature, and for the offsets."""
        names, roles = self._summary["feature_names"], self._summary["roles"]
        for feature, name in enumerate(names):
            if roles[feature] not in ("feature", "offset"):
                continue
            if not name or names.count(name) > 1:
                raise InputError(f"ONNX needs a name of its own for each column, unlike {name!r}")
            self._inputs[feature] = self._graph.input(
                name, STRING if self._is_text(feature) else DOUBLE
            )

    def add_matrix(self) -> None:
        """One input for all, as floats, for a model whose columns have no names."""
        g, count = self._graph, len(self._summary["feature_names"])
        if any(map(self._is_text, range(count))):
            return self.add_inputs()
        matrix = g.cast(g.input("x", FLOAT, count), DOUBLE)
        self._inputs = {feature: g("Gather", matrix, [feature], axis=1) for feature in range(count)}

    def whole(self, value: str) -> str:
        """As a tree reads a category: truncated, and -1 if it is missing or out of range."""
        g = self._graph
        is_code = g("And", g("Greater", value, -1.0), g("Less", value, 2.0**53))
        return g.cast(g("Where", is_code, value, -1.0), INT64)

    def pick(self, table: Any, places: str) -> str:
        """The table's entry at each place, or its last one for -1 and for places past it."""
        return self._graph("Gather", table, self._graph("Min", places, len(table) - 1))

    def _is_text(self, feature: int) -> bool:
        return bool(self._summary["has_words"][feature]) or feature in self._summary["hashed"]

    def _value(self, feature: int) -> str:
        g, summary = self._graph, self._summary
        if feature >= len(summary["feature_names"]):
            return self._derive(self._derived[feature - len(summary["feature_names"])])
        value = self._inputs[feature]
        if feature in summary["hashed"]:
            return self._bucket(value)
        if not self._is_text(feature) and "missing" in summary["parameters"]:
            mark = float(summary["parameters"]["missing"])
            is_missing = g(
                "Or", g("Equal", value, mark), g("Equal", value, float(np.float32(mark)))
            )
            value = g("Where", is_missing, math.nan, value)
        if summary["categories"][feature] is None:
            return value
        codes = g.cast(g.places(value, summary["categories"][feature]), DOUBLE)
        return g("Where", g("Less", codes, 0.0), math.nan, codes)

    def _bucket(self, text: str) -> str:
        g, parameters = self._graph, self._summary["parameters"]
        hashes = g(
            "MurmurHash3",
            text,
            domain="com.microsoft",
            positive=1,
            seed=int(parameters["hash_seed"]),
        )
        buckets = g.cast(g("Mod", g.cast(hashes, INT64), int(parameters["hash_buckets"])), DOUBLE)
        missing = ["", "NA", "na", "NaN", "nan", "N/A", "n/a", "#N/A", "null", "NULL"]
        return g("Where", g("Less", g.places(text, missing), 0), buckets, math.nan)

    def _derive(self, rule: Any) -> str:
        g, kind = self._graph, rule["kind"]
        if kind in ("text_length", "token_count", "token_score"):
            name = self._summary["feature_names"][rule["of"][0]]
            raise InputError(
                f"ONNX cannot split the free text of {name!r} into words; train with that column "
                "in ignore_column or with preset=lightgbm, or export the model as C"
            )
        a, b = (self.value(feature) for feature in (rule["of"] * 2)[:2])
        keys, values = rule.get("keys", []), rule.get("values", [])
        fallback = float(rule.get("fallback", math.nan))
        if kind in _ARITHMETIC:
            return g(_ARITHMETIC[kind], a, b)
        if kind == "ratio":
            return g("Where", g("Equal", b, 0.0), math.nan, g("Div", a, b))
        if kind == "pair":
            return g("Add", g("Mul", a, 65536.0), b)
        if kind == "steps":
            below = g("ReduceSum", g.cast(g("Greater", a, np.array([*keys, math.inf])), INT64), [1])
            return g(
                "Where", self._is_known(a), g("Gather", np.array(values, float), below), fallback
            )
        if kind == "lookup":
            places = g.places(g.cast(self.whole(a), DOUBLE), keys) if keys else self.whole(a)
            return self.pick(np.array([*values, fallback], float), places)
        if kind == "date_of_number":
            return self._seconds_of_digits(a) if rule.get("option") else g("Div", a, 1000.0)
        return self._calendar_part(rule.get("option", 0), a)

    def _is_known(self, value: str) -> str:
        return self._graph("Equal", value, value)

    def _divided(self, value: str, divisor: int) -> str:
        return self._graph("Floor", self._graph("Div", value, float(divisor)))

    def _rest(self, value: str, divisor: int) -> str:
        return self._graph("Mod", value, float(divisor), fmod=1)

    def _days_until_march(self, year: str) -> str:
        g = self._graph
        leap_days = g(
            "Sub",
            g("Add", self._divided(year, 4), self._divided(year, 400)),
            self._divided(year, 100),
        )
        return g("Add", g("Mul", year, 365.0), leap_days)

    def _days_until_month(self, after_march: str) -> str:
        return self._divided(self._graph("Add", self._graph("Mul", after_march, 153.0), 2.0), 5)

    def _where_within(self, value: str, low: float, high: float, result: str) -> str:
        g = self._graph
        return g(
            "Where", g("And", g("Greater", value, low), g("Less", value, high)), result, math.nan
        )

    def _seconds_of_digits(self, digits: str) -> str:
        g = self._graph
        month = self._rest(self._divided(digits, 100), 100)
        year = g("Sub", self._divided(digits, 10000), g.cast(g("Less", month, 3.0), DOUBLE))
        days = g(
            "Add",
            self._days_until_march(year),
            self._days_until_month(self._rest(g("Add", month, 9.0), 12)),
        )
        days = g("Add", days, self._rest(g("Floor", digits), 100))
        seconds = g("Mul", g("Sub", days, _DAYS_UNTIL_1970 + 1.0), 86400.0)
        return self._where_within(digits, math.nextafter(10101, 0), 1e8, seconds)

    def _calendar_part(self, part: int, seconds: str) -> str:
        g = self._graph
        midnights = self._divided(seconds, 86400)
        days = g("Add", midnights, float(_DAYS_UNTIL_1970))
        if part == _HOUR_OF_DAY:
            result = g("Div", g("Sub", seconds, g("Mul", midnights, 86400.0)), 3600.0)
        elif part == _WEEKDAY:
            result = self._rest(g("Add", days, 2.0), 7)
        else:
            result = self._date_part(part, days)
        return self._where_within(seconds, -6e10, 1e15, result)

    def _date_part(self, part: int, days: str) -> str:
        g = self._graph
        year = g("Add", self._divided(g("Mul", days, 400.0), 146097), 1.0)
        for _ in range(2):  # the guess is at most that many years too late
            year = g("Sub", year, g.cast(g("Greater", self._days_until_march(year), days), DOUBLE))
        day = g("Sub", days, self._days_until_march(year))
        month = self._divided(g("Add", g("Mul", day, 5.0), 2.0), 153)
        if part == _MONTH:
            return g("Add", self._rest(g("Add", month, 2.0), 12), 1.0)
        if part == _DAY_OF_MONTH:
            return g("Add", g("Sub", day, self._days_until_month(month)), 1.0)
        # January starts 306 days after March.
        of_january = g("Sub", year, g.cast(g("Less", month, 10.0), DOUBLE))
        return g("Sub", days, g("Add", self._days_until_march(of_january), 305.0))
