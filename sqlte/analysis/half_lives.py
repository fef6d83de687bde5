"""Finds the half-life under which a spec's features predict best."""

import datetime
import math
from collections.abc import Sequence
from functools import cache
from statistics import fmean
from typing import Any

from sqlte.analysis.profiles import Profile
from sqlte.analysis.strengths import NoPastError, best_strengths
from sqlte.binding.bound_table import Bound
from sqlte.compiler import Spec
from sqlte.errors import SqlteError

_UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}
_SAME_ROWS = 0.99  # a short half-life can leave rows with no past, and then their errors would not count


def best_half_life(train: Bound, spec: Spec, profiles: Sequence[Profile]) -> str | float | None:
    """Halves the time that the rows cover again and again, two steps at a time, then tries the best one's neighbours.

    Each half-life is scored with its own best strengths. None if it is best to forget nothing.
    """
    time = train.read(str(spec.time))
    extent = train.select([f"MIN({time})", f"MAX({time})", f"COUNT(DISTINCT {time})"])
    first, last, instants = (column[0].as_py() for column in extent.columns)

    def half_life(halvings: int) -> str | float | None:
        return _rounded((last - first) / 2**halvings) if halvings else None

    @cache
    def scored(halvings: int) -> tuple[float, float]:
        try:
            decaying = spec.replace(half_life=half_life(halvings))
        except SqlteError:  # too short for the gap
            return math.inf, 0
        return _error_and_weight(train, decaying, profiles)

    def error(halvings: int) -> float:
        (squared_error, weight), (_, whole_weight) = scored(halvings), scored(0)
        return squared_error if weight >= _SAME_ROWS * whole_weight else math.inf

    most = int(math.log2(instants)) + 1 if instants > 1 else 0
    rough = min(range(0, most + 1, 2), key=error)
    return half_life(min(range(max(rough - 1, 0), min(rough + 1, most) + 1), key=error))


def _error_and_weight(train: Bound, spec: Spec, profiles: Sequence[Profile]) -> tuple[float, float]:
    """The error is not relative to the root's, as a gain is, since the root follows the half-life too."""
    try:
        strengths = list(best_strengths(train, spec, profiles).values())
    except NoPastError:
        return math.inf, 0
    variances = {profile.target: profile.target_variance for profile in profiles}
    errors = (rmse**2 / variances[target] for strength in strengths for target, rmse in strength.rmse.items())
    return fmean(errors), strengths[0].weight


def _rounded(span: Any) -> str | float:
    """As someone would write it."""
    if not isinstance(span, datetime.timedelta):
        return float(f"{float(span):.2g}")
    seconds = max(span.total_seconds(), 1)
    unit = next(unit for unit, length in _UNITS.items() if seconds >= length)
    return f"{round(seconds / _UNITS[unit])}{unit}"
