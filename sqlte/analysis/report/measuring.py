"""Runs the queries of templates/queries/report.sql, and gathers their few rows into findings."""

from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from sqlte.analysis.profiles import Profile, survey
from sqlte.analysis.report.findings import RARE_ROWS, Encoding, Findings, Group, Histogram
from sqlte.compiler.macros import call_cached, macros
from sqlte.compiler.spec import Spec, read_spec
from sqlte.data.binding import bind
from sqlte.data.bound import Bound
from sqlte.data.completion import complete
from sqlte.data.matching import bind_pair
from sqlte.data.source import Input, Shown
from sqlte.engines.base import Engine
from sqlte.errors import SqlteError

MAX_ENCODINGS = 300
_ENDS, _SAMPLE, _BINS = 5, 400, 48
# A chart shows the target this many standard deviations around its mean, so that an outlier cannot flatten it.
_REACH = 4

Row = dict[str, Any]


@dataclass
class _View:
    """What one histogram shows: see `histograms_query`."""

    outcome: int
    output: int | None
    mean: float
    low: float
    width: float
    bins: int = _BINS

    @classmethod
    def between(cls, outcome: int, output: int | None, mean: float, low: float, high: float) -> "_View":
        # A single value gets some room around it.
        margin = 0 if high - low > 1e-12 * abs(high) else 0.05 * abs(high) or 0.5
        return cls(outcome, output, mean, low - margin, (high - low + 2 * margin) / _BINS)

    def histogram(self, sums: list[Row]) -> Histogram:
        weights = np.zeros(self.bins)
        weights[[row["bin"] for row in sums]] = [row["n"] for row in sums]
        return Histogram(self.low + self.width * np.arange(self.bins + 1), weights / (weights.sum() or 1))


def measure(engine: Engine, data: Any, apply: Any, written: Spec) -> Findings:
    spec = read_spec(written, {}, engine.dialect) | {"stats": ["mean"]}
    rows = engine.open(data)
    # Under `time` there is no one fit, so groups are described by all of their rows.
    whole = bind(engine, rows, {k: v for k, v in spec.items() if k not in ("gap", "window", "as_of")}, "fit")
    whole.spec, outcomes = survey(whole)
    plan = call_cached("make_plan", whole.spec, engine.dialect)
    if len(plan["outputs"]) > MAX_ENCODINGS:
        raise SqlteError(
            f"The spec makes {len(plan['outputs']):,} encodings and a report shows at most {MAX_ENCODINGS}. "
            "Report on fewer features, targets or `classes` at a time."
        )
    hints = engine.hints(rows)

    groups = _groups(whole, plan, outcomes, hints)
    views = _views(plan, outcomes, groups)
    sums = held_out = _histograms(engine, rows, spec, views, hints)
    why_not_held_out = None
    if spec["holdout"] == "none":
        try:
            folded = read_spec(written, {"holdout": "kfold", "stats": "mean"}, engine.dialect)
            with engine.translating_errors():
                held_out = _histograms(engine, rows, folded, views, hints)
        except SqlteError as error:
            held_out, why_not_held_out = [[] for _ in views], str(error)
    apply_rows, *unseen = [None] if apply is None else _unseen(engine, rows, apply, spec, hints)

    targets = {view.outcome: view.histogram(own) for view, own in zip(views, sums, strict=True) if not view.output}
    encodings: dict[tuple[str, int], Encoding] = {}
    for index, output in sorted(enumerate(plan["outputs"]), key=lambda pair: pair[1]["feature"]["level"]):
        feature, number, own = output["feature"], output["outcome"]["number"], groups[index]
        outcome, totals = outcomes[number - 1], own[0]
        encodings[feature["name"], number] = Encoding(
            name=output["name"],
            columns=feature["columns"],
            parents=[encodings[parent["name"], number] for parent in feature["parents"]],
            outcome=outcome,
            groups=totals["group_count"],
            rare=totals["rare_n"] / outcome.weight,
            unseen=unseen[index] / apply_rows if apply_rows else None,
            settings=_settings(spec, feature, totals),
            r2_held_out=_r2(held_out[index]) if outcome.variance else None,
            r2_in_sample=totals["explained"] / (outcome.weight * outcome.variance) if outcome.variance else None,
            histogram=views[index].histogram(sums[index]),
            target_histogram=targets.get(number),
            sample=[_group(row, feature) for row in own if row["sampled"]],
            ends=[_group(row, feature) for row in (own if len(own) <= 2 * _ENDS else own[:_ENDS] + own[-_ENDS:])],
        )
    listed = [encodings[output["feature"]["name"], output["outcome"]["number"]] for output in plan["outputs"]]
    return Findings(written, spec, outcomes, listed, apply_rows, why_not_held_out)


def _groups(whole: Bound, plan: dict[str, Any], outcomes: list[Profile], hints: Row) -> list[list[Row]]:
    """For each output a few of its groups, from the highest encoding down."""
    means, rare = [own.mean for own in outcomes], [RARE_ROWS * own.row_weight * (1 - 1e-9) for own in outcomes]
    sql = macros.groups_query(whole.table, whole.spec, whole.engine.dialect, means, rare, _ENDS, _SAMPLE, hints)
    found = defaultdict(list)
    for row in sorted(whole.engine.fetch(sql).to_pylist(), key=lambda row: row["rank_by_value"]):
        found[row["feature"], row["outcome"]].append(row)
    return [found[output["feature"]["name"], output["outcome"]["number"]] for output in plan["outputs"]]


def _views(plan: dict[str, Any], outcomes: list[Profile], groups: list[list[Row]]) -> list[_View]:
    """One for each output, then one for each target that is worth drawing: a 0/1 target would dwarf its rates."""
    targets = {}
    for number, own in enumerate(outcomes, 1):
        if not own.is_binary and plan["method"]["has_prior"]:
            reach = _REACH * own.variance**0.5
            low, high = max(own.least, own.mean - reach), min(own.greatest, own.mean + reach)
            targets[number] = _View.between(number, None, own.mean, low, high)
    views = []
    for index, (output, rows) in enumerate(zip(plan["outputs"], groups, strict=True), 1):
        number = output["outcome"]["number"]
        span = _View.between(number, index, outcomes[number - 1].mean, rows[-1]["encoding"], rows[0]["encoding"])
        views.append(replace(targets.get(number, span), output=index))
    return views + list(targets.values())


def _histograms(engine: Engine, rows: Input, spec: Spec, views: list[_View], hints: Row) -> list[list[Row]]:
    """For each view, the sums of its bins."""
    train = bind(engine, rows, spec, "encode")
    sql = macros.histograms_query(train.table, complete(train)[0], engine.dialect, list(map(asdict, views)), hints)
    sums: list[list[Row]] = [[] for _ in views]
    for row in engine.fetch(sql).to_pylist():
        sums[row["sqlte_view"] - 1].append(row)
    return sums


def _unseen(engine: Engine, rows: Input, apply: Any, spec: Spec, hints: Row) -> list[Any]:
    train, new = bind_pair(engine, rows, engine.open(apply), spec, Shown.NOTHING)
    sql = macros.unseen_query(train.table, complete(train)[0], engine.dialect, new.table, hints)
    return [column[0].as_py() for column in engine.fetch(sql).columns]


def _r2(sums: list[Row]) -> float | None:
    n, deviation, spread, squares = (sum(row[name] for row in sums) for name in ("n", "deviation", "spread", "squares"))
    around_own_mean = n and spread - deviation**2 / n
    return 1 - squares / around_own_mean if around_own_mean > 1e-12 * spread else None


def _settings(spec: Spec, feature: Row, group: Row) -> dict[str, float]:
    """The method's numbers for a feature. Those that were estimated are read back from any one of its groups."""
    given = {key: feature.get(key, spec.get(key)) for key, rule in macros.method_keys().items() if "bounds" in rule}
    settings = {key: value for key, value in given.items() if value is not None}
    before, after = group["prior_variance"], group["variance"]
    if settings or not before:
        return settings
    return {"m": group["n"] * after / (before - after)} if spec["method"] == "auto" else {"prior_precision": 1 / before}


def _group(row: Row, feature: Row) -> Group:
    return Group([row[column] for column in feature["group"]], row["n"], row["mean"], row["encoding"], row["predicted"])
