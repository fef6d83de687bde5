"""Picks each feature's strength by held-out squared error, with one query for each level of parents."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from typing import Any

import pandas as pd

from sqlte.analysis.profiles import Profile, survey
from sqlte.compiler.macros import call_cached, macros
from sqlte.compiler.spec import Spec, SpecSource, read_spec, written_spec
from sqlte.data.binding import bind
from sqlte.data.bound import Bound
from sqlte.engines import connect
from sqlte.errors import SqlteError
from sqlte.jobs.settings import Settings, split_settings

_KEYS = {"m_estimate": "m", "gaussian": "prior_precision"}

# The grid, in units that suit the data: from a hundredth of a row, for prices, to a million, for rare events.
_STEPS = (1, 1.5, 2, 3, 5, 7)
_FIRST_DECADE, _LAST_DECADE = -2, 6

# Errors this close differ by rounding alone.
_TIE = 1e-12


@dataclass(frozen=True)
class Score:
    """How a feature does on one target with the value picked. `r2` is the share of the root's error that it removes."""

    feature: str
    target: str
    value: float
    rmse: float
    r2: float
    r2_unsmoothed: float


@dataclass(frozen=True)
class Tuning:
    spec: Spec
    key: str
    holdout: str
    scores: list[Score]

    def __str__(self) -> str:
        table = pd.DataFrame(
            {
                "feature": score.feature,
                "target": score.target,
                self.key: f"{score.value:g}",
                "RMSE": f"{score.rmse:.6g}",
                "R²": f"{score.r2:.4f}",
                "R² unsmoothed": f"{score.r2_unsmoothed:.4f}",
            }
            for score in self.scores
        )
        return f"Tuned {self.key} by squared error, held out by {self.holdout}\n{table.to_string(index=False)}"


def tune(data: Any, spec: SpecSource = None, *, db: Any = None, **keys: Any) -> Spec:
    """The spec as given, with the `m` or `prior_precision` of least held-out squared error filled in for each feature.

    `data`, `spec`, `db` and `keys` are as for `encode`. With no method named, `m` is tuned.

    >>> encoded = encode(train, tune(train, target="price", features=["make", ["make", "body_style"]]))
    """
    settings, keys = split_settings(keys)
    return run_tuning(data, db, settings, spec, keys).spec


def run_tuning(data: Any, db: Any, settings: Settings, source: SpecSource, keys: Mapping[str, Any]) -> Tuning:
    written = written_spec(source, keys)
    method = _method(written)
    key = _KEYS[method]
    with connect(db, data, settings) as engine:
        spec = read_spec(written, {"method": method}, engine.dialect)
        if spec["holdout"] == "none":
            raise SqlteError(
                "Under `holdout: none` each row sees its own target, so no smoothing at all would always score best. "
                "Tune under kfold, split or time, for example with `--holdout kfold`."
            )
        rows = engine.open(data)
        train = bind(engine, rows, spec, "encode")
        spec, profiles = survey(train)
        hints = engine.hints(rows)
        scores = list(_search(train, spec, key, profiles, hints))

    values = {score.feature: score.value for score in scores}
    features = [
        {**(own if isinstance(own, dict) else {"by": own}), key: values[resolved["name"]]}
        for own, resolved in zip(macros.as_list(written["features"]), spec["features"], strict=True)
    ]
    return Tuning(written | {"features": features}, key, spec["holdout"], scores)


def _method(written: Spec) -> str:
    # Without a holdout, because under `time` a spec that names no method is refused.
    method: str = call_cached("resolve_spec", written | {"holdout": "none"})["method"]
    if method == "auto" and written.get("method") is None:
        return "m_estimate"
    if method not in _KEYS:
        reason = "estimates its own strength" if method == "auto" else "has neither `m` nor `prior_precision`"
        raise SqlteError(
            f"The method {method} {reason}, so there is nothing to tune. "
            "Leave the method and its keys out to tune `m`, or use `method: gaussian`."
        )
    return method


def _search(train: Bound, spec: Spec, key: str, profiles: list[Profile], hints: dict[str, Any]) -> Iterator[Score]:
    """Parents first: each level is scored with its ancestors at the values picked for them."""
    engine, grid = train.engine, _grid(key, profiles)
    written = {feature["name"]: feature for feature in spec["features"]}
    settled: list[dict[str, Any]] = []
    for _, level in groupby(call_cached("make_plan", spec, engine.dialect)["by_level"], lambda f: f["level"]):
        names = [feature["name"] for feature in level]
        so_far = spec | {"features": settled + [written[name] for name in names]}
        trials = engine.fetch(macros.tune_query(train.table, so_far, engine.dialect, names, key, grid, hints))
        if len(trials) == 0:
            raise SqlteError("No row has a past to learn from, so nothing can be scored. Check `time` and `gap`.")
        errors = _by_target(trials.to_pandas(), profiles)
        for name in names:
            scores = _pick(name, errors.loc[name])
            settled.append(written[name] | {key: scores[0].value})
            yield from scores


def _grid(key: str, profiles: list[Profile]) -> list[float]:
    """Multiples of an average row's weight, and for a precision of 1/V too. It covers the unit of every target."""
    units = []
    for target, group in groupby(profiles, lambda outcome: outcome.target):
        outcomes = list(group)
        variance = fmean(outcome.variance for outcome in outcomes)
        if variance == 0:
            raise SqlteError(
                f"The target '{target}' is the same in every row that teaches, so there is nothing to tune. "
                "Check the column, or use more rows."
            )
        units.append(outcomes[0].row_weight / (1 if key == "m" else variance))
    decades = range(_FIRST_DECADE, _LAST_DECADE + round(math.log10(max(units)) - math.log10(min(units))))
    grid = [_rounded(min(units) * step * 10.0**decade) for decade in decades for step in _STEPS]
    return [0, *grid] if key == "m" else grid


def _by_target(trials: pd.DataFrame, profiles: list[Profile]) -> pd.DataFrame:
    """The errors by feature, strength and target, with a target's classes added up."""
    targets = {number: outcome.target for number, outcome in enumerate(profiles, 1)}
    trials["target"] = trials["outcome"].map(targets) if len(targets) > 1 else targets[1]
    trials["strength"] = trials["strength"].map(_rounded)
    return trials.groupby(["feature", "strength", "target"])[["n", "squares", "baseline"]].sum()


def _pick(feature: str, errors: pd.DataFrame) -> list[Score]:
    """Each target counts by its error relative to the root's, whatever its unit. A tie goes to the stronger prior."""
    relative = (errors["squares"] / errors["baseline"]).where(errors["baseline"] > 0, 1.0).unstack("target")
    loss = relative.sum(axis=1)
    best = loss.index[loss <= loss.min() * (1 + _TIE)].max()
    rmse = (errors["squares"].clip(lower=0) / errors["n"]) ** 0.5
    return [
        Score(feature, target, _rounded(best), rmse[best, target], 1 - ratios[best], 1 - ratios.iloc[0])
        for target, ratios in relative.items()
    ]


def _rounded(value: float) -> float:
    """To three digits, as someone would write it in a spec."""
    rounded: float = macros.check_number("strength", float(f"{value:.3g}"))
    return rounded
