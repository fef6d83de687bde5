"""What a report says, as plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sqlte.analysis.profiles import Profile
from sqlte.compiler.spec import Spec

RARE_ROWS = 10

# Bounds on R². Chance alone seldom explains more than a few rows' worth of the variance.
_CHANCE_ROWS, _WEAK, _SUSPECT = 4, 0.005, 0.99


@dataclass(frozen=True)
class Group:
    values: list[Any]
    n: float
    mean: float
    encoding: float
    predicted: float  # the encoding on the target's scale, which differs only under woe


@dataclass(frozen=True)
class Histogram:
    edges: np.ndarray[Any, Any]
    shares: np.ndarray[Any, Any]


@dataclass(frozen=True)
class Encoding:
    """One output column: a feature, for one target or class. A measure that cannot be taken is None."""

    name: str
    columns: list[str]
    parents: list["Encoding"]
    outcome: Profile
    groups: int
    rare: float
    unseen: float | None
    settings: dict[str, float]
    r2_held_out: float | None
    r2_in_sample: float | None
    histogram: Histogram
    target_histogram: Histogram | None
    sample: list[Group]
    ends: list[Group]  # the highest and the lowest, or all, in falling order

    @property
    def strength(self) -> float | None:
        return next(iter(self.settings.values()), None)

    @property
    def verdict(self) -> str | None:
        held_out, in_sample = self.r2_held_out, self.r2_in_sample
        if held_out is None or in_sample is None:
            return None
        if held_out > _SUSPECT:
            return "check for a leak"
        chance = _CHANCE_ROWS / self.outcome.rows
        if held_out < chance:
            return "no clear signal"
        if any(held_out < (parent.r2_held_out or 0) + chance for parent in self.parents):
            return "no better than a parent"
        if held_out < _WEAK:
            return "weak"
        return "useful if held out" if in_sample > 2 * held_out else "useful"


@dataclass(frozen=True)
class Findings:
    written: Spec
    spec: Spec
    outcomes: list[Profile]
    encodings: list[Encoding]
    apply_rows: int | None
    why_not_held_out: str | None
