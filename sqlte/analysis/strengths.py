"""Finds each feature's strength of least held-out squared error, with one query for each level of parents."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from sqlte.analysis.profiles import Profile
from sqlte.binding.bound_table import Bound
from sqlte.compiler import Plan, Spec, SpecDict, make_plan
from sqlte.compiler.analysis import tune_query
from sqlte.compiler.checks import check_number
from sqlte.compiler.variants import WrittenFeature, as_mapping, by_span, narrowed
from sqlte.errors import SqlteError

KEYS = {"m_estimate": "m", "gaussian": "prior_precision"}

# The grid, in units that suit the data: from a hundredth of a row, for prices, to a million, for rare events.
_STEPS = (1, 1.5, 2, 3, 5, 7)
_FIRST_DECADE, _LAST_DECADE = -2, 6

# Errors this close differ by rounding alone.
_TIE = 1e-12


class NoPastError(SqlteError):
    pass


@dataclass(frozen=True)
class Strength:
    """The value picked for a feature, and by target its errors."""

    value: float
    rmse: dict[str, float]
    r2_unsmoothed: dict[str, float]
    weight: float  # of the rows that were scored


def best_strengths(train: Bound, spec: Spec, profiles: Sequence[Profile]) -> dict[str, Strength]:
    """By feature, under one window. Each level is scored with its ancestors at the values picked for them."""
    engine, key = train.engine, KEYS[spec.method]
    plan, grid = make_plan(spec, engine.dialect), _grid(key, profiles)
    picked: dict[str, Strength] = {}
    for _, features in groupby(plan.by_level, lambda feature: feature.level):
        level = [feature.name for feature in features]
        settled = {name: strength.value for name, strength in picked.items()}
        so_far = make_plan(narrowed(spec, key, settled, level), engine.dialect)
        trials = engine.fetch(tune_query(train.table, so_far, level, key, grid))
        if len(trials) == 0:
            raise NoPastError("No row has a past to learn from, so nothing can be scored. Check `time` and `gap`.")
        errors = _by_target(trials.to_pandas(), profiles)
        picked |= {name: _pick(errors.loc[name]) for name in level}
    return picked


def strengths_by_span(train: Bound, plan: Plan, profiles: Sequence[Profile]) -> dict[str, list[Strength]]:
    """For each feature, its strength under each window or half-life."""
    found = [best_strengths(train, spec, profiles) for spec in by_span(plan)]
    return {feature.name: [strengths[feature.name] for strengths in found] for feature in plan.features}


def with_strengths(
    features: Sequence[WrittenFeature], key: str, found: Mapping[str, list[Strength]], spans: Sequence[str]
) -> list[SpecDict]:
    """The features, each with the `key` that was `found` for it. `spans` are the labels of several values."""
    tuned = []
    for feature, strengths in zip(features, found.values(), strict=True):
        values = [strength.value for strength in strengths]
        tuned.append(as_mapping(feature) | {key: dict(zip(spans, values, strict=True)) if values[1:] else values[0]})
    return tuned


def _grid(key: str, profiles: Sequence[Profile]) -> list[float]:
    """Multiples of an average row's weight, and for a precision of 1/V too. It covers the unit of every target."""
    if constant := [profile.target for profile in profiles if profile.target_variance == 0]:
        raise SqlteError(
            f"The target '{constant[0]}' is the same in every row to learn from, so there is nothing to tune. "
            "Check the column, or use more rows."
        )
    units = [profile.row_weight / (1 if key == "m" else profile.target_variance) for profile in profiles]
    decades = range(_FIRST_DECADE, _LAST_DECADE + round(math.log10(max(units)) - math.log10(min(units))))
    grid = [_rounded(min(units) * step * 10.0**decade) for decade in decades for step in _STEPS]
    return [0, *grid] if key == "m" else grid


def _by_target(trials: pd.DataFrame, profiles: Sequence[Profile]) -> pd.DataFrame:
    """The errors by feature, strength and target, with a target's classes added up."""
    targets = {number: profile.target for number, profile in enumerate(profiles, 1)}
    trials["target"] = trials["outcome"].map(targets) if len(targets) > 1 else targets[1]
    trials["strength"] = trials["strength"].map(_rounded)
    return trials.groupby(["feature", "strength", "target"])[["n", "squares", "baseline"]].sum()


def _pick(errors: pd.DataFrame) -> Strength:
    """Each target counts by its error relative to the root's, whatever its unit. A tie goes to the stronger prior."""
    relative = (errors["squares"] / errors["baseline"]).where(errors["baseline"] > 0, 1.0).unstack("target")
    loss = relative.sum(axis=1)
    best = loss.index[loss <= loss.min() * (1 + _TIE)].max()
    rmse = (errors["squares"].clip(lower=0) / errors["n"]) ** 0.5
    return Strength(_rounded(best), rmse[best].to_dict(), (1 - relative.iloc[0]).to_dict(), errors["n"][best].sum())


def _rounded(value: float) -> float:
    """To three digits, as someone would write it in a spec."""
    return check_number("strength", float(f"{value:.3g}"))
