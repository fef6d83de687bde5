"""The size and spread of each outcome, which `tune` and `report` need before they can ask for more."""

import math
from dataclasses import dataclass
from typing import Any

from sqlte.compiler.macros import call_cached
from sqlte.compiler.spec import Spec
from sqlte.data.bound import Bound
from sqlte.data.completion import NO_ROWS, complete
from sqlte.errors import SqlteError


@dataclass(frozen=True)
class Profile:
    """A target, or one class of it, over the rows that a fit would learn from."""

    target: str
    class_: Any
    mean: float
    weight: float
    rows: int
    variance: float
    least: float
    greatest: float

    @property
    def row_weight(self) -> float:
        """The weight of an average row."""
        return self.weight / self.rows

    @property
    def is_binary(self) -> bool:
        """Only a target of two values reaches the greatest variance that its mean and range allow."""
        return math.isclose(self.variance, (self.greatest - self.mean) * (self.mean - self.least))


def survey(train: Bound) -> tuple[Spec, list[Profile]]:
    """The settled spec, and a profile of each of its outcomes, in order."""
    spec, _ = complete(train)
    dialect = train.engine.dialect
    outcomes = call_cached("make_plan", spec, dialect)["outcomes"]
    found = train.engine.fetch(call_cached("profile_query", train.table, spec, dialect)).to_pylist()
    if not found:
        raise SqlteError(NO_ROWS)
    return spec, [
        Profile(
            outcome["target"],
            outcome["class"],
            row["overall_mean"],
            row["overall_n"],
            int(row["overall_rows"]),
            row["overall_variance"] or 0.0,
            row["overall_lo"],
            row["overall_hi"],
        )
        for outcome, row in zip(outcomes, found, strict=True)
    ]
