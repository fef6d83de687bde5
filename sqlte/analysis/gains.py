"""The score that `suggest`, `tune` and `report` share: a feature's held-out gain over its own prior."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, groupby

import numpy as np
import numpy.typing as npt

from sqlte.analysis.profiles import Profile, variance_of
from sqlte.compiler import Feature, Outcome, Plan, Spec, Table, make_plan
from sqlte.compiler import analysis as queries
from sqlte.engines.base import Engine

STATS = ["mean", "prior"]

_CLEAR_ERRORS = 2
# The standard error of a tiny gain is itself unsure. Chance seldom removes more than a few rows' worth of error.
_CHANCE_ROWS = 4
# A model never predicts this well without having been told the answer. For classes it means 99 right out of 100.
_GIVEAWAY, _GIVEAWAY_OF_CLASSES = 0.98, 0.95


@dataclass(frozen=True)
class Gain:
    """Shares of the squared error that the root prior makes on held-out rows."""

    value: float  # what the feature removes beyond its own prior
    error: float  # the standard error of that
    r2: float  # what it removes together with its parents
    rows: int

    @property
    def is_clear(self) -> bool:
        return self.value > max(_CLEAR_ERRORS * self.error, _CHANCE_ROWS / self.rows)

    def __str__(self) -> str:
        return f"{round(self.value, 4) + 0.0:.4f} ± {self.error:.4f}"


def best_of(gains: Iterable[Gain]) -> Gain:
    """A feature is worth what it does for the target and window that it serves best."""
    return max(gains, key=lambda gain: (gain.is_clear, gain.value))


def gives_away(r2: float, profile: Profile) -> bool:
    return r2 > (_GIVEAWAY_OF_CLASSES if profile.is_binary else _GIVEAWAY)


class ScoredRows:
    """Rows with their weights and targets, and each feature's held-out mean and prior."""

    def __init__(self, engine: Engine, plan: Plan, rows: queries.Encoded, profiles: Sequence[Profile]) -> None:
        self.engine, self.plan, self.sql = engine, plan, f"(\n{rows.sql}\n)"
        self.profiles = dict(zip(plan.outcomes, cycle(profiles)))  # each window has the same ones
        self._variances = {target: variance_of(target, profiles) for target in plan.spec.target}
        self._columns = {(own.feature.name, own.outcome, own.stat): rows.columns[own.name] for own in plan.outputs}

    @classmethod
    def encode(cls, engine: Engine, table: Table, spec: Spec, profiles: Sequence[Profile]) -> "ScoredRows":
        """In the database, which keeps the rows for further sums if it can."""
        plan = make_plan(spec.replace(stats=STATS), engine.dialect)
        rows = cls(engine, plan, encoded := queries.scored_rows(table, plan), profiles)
        if engine.can_keep:
            rows.sql = engine.keep(encoded.sql)
        return rows

    def column(self, feature: Feature, outcome: Outcome, stat: str = "mean") -> str:
        return self._columns[feature.name, outcome, stat]

    def gains(self, scores: Sequence[tuple[Feature, Sequence[Outcome]]]) -> list[Gain]:
        """The gain of each feature on some outcomes together."""
        predictions = [[self._prediction(feature, outcome) for outcome in outcomes] for feature, outcomes in scores]
        row_weight = next(iter(self.profiles.values())).row_weight
        [sums] = self.engine.fetch(queries.gain_query(self.plan.dialect, self.sql, predictions, row_weight)).to_pylist()
        sums = {name: value or 0 for name, value in sums.items()}
        return [
            Gain(sums[f"gain_{number}"], sums[f"error_{number}"], sums[f"r2_{number}"], sums["row_count"] or 1)
            for number in range(1, len(scores) + 1)
        ]

    def gains_by_target(self, names: Sequence[str]) -> dict[str, dict[tuple[str, str], Gain]]:
        """Of the features with these names, by target and window. A target's classes count together."""
        features = {feature.name: feature for feature in self.plan.features}
        together = {key: list(own) for key, own in groupby(self.plan.outcomes, lambda own: (own.target, own.span))}
        gains = iter(self.gains([(features[name], own) for name in names for own in together.values()]))
        return {name: {key: next(gains) for key in together} for name in names}

    def products(self, features: Sequence[Feature]) -> npt.NDArray[np.float64]:
        """For each outcome, the matrix that `blend.select` takes."""
        predictions = [[self._prediction(feature, outcome) for feature in features] for outcome in self.plan.outcomes]
        sums = self.engine.fetch(queries.products_query(self.plan.dialect, self.sql, predictions))
        triangles = np.array([column.to_numpy() for column in sums.sort_by("sqlte_number").columns[1:]]).T
        products = np.zeros((len(predictions), len(features) + 1, len(features) + 1))
        one, other = np.tril_indices(len(features) + 1)
        products[:, one, other] = products[:, other, one] = np.nan_to_num(triangles)
        return products

    def _prediction(self, feature: Feature, outcome: Outcome) -> queries.Prediction:
        return queries.Prediction(
            y=queries.outcome_column(outcome),
            value=self.column(feature, outcome),
            prior=self.column(feature, outcome, "prior"),
            root=self.column((*feature.ancestors, feature)[0], outcome, "prior"),
            variance=self._variances[outcome.target] or 1.0,
            rate=None if self.plan.method.has_prior else self.profiles[outcome].mean,
        )
