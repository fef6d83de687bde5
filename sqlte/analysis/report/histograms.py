"""How the values of each encoding, and of its target, are spread over the rows."""

from collections.abc import Mapping

import numpy as np

from sqlte.analysis.gains import ScoredRows
from sqlte.analysis.profiles import Profile
from sqlte.analysis.report.findings import Histogram
from sqlte.compiler import Output
from sqlte.compiler.analysis import Bins, bins_query, outcome_column

_BINS = 48
# A chart shows the target this many standard deviations around its mean, so that an outlier cannot flatten it.
_REACH = 4

Range = tuple[float, float]


def histograms(scored: ScoredRows, ranges: Mapping[Output, Range]) -> dict[Output, tuple[Histogram, Histogram | None]]:
    """For each output, given the range of its values: its histogram, and its target's if that is worth drawing."""
    wanted: dict[Output, tuple[Bins, Bins | None]] = {}
    for output, own_range in ranges.items():
        profile, y = scored.profiles[output.outcome], outcome_column(output.outcome)
        # A 0/1 target would dwarf its rates.
        shares_axis = scored.plan.method.has_prior and not profile.is_binary
        axis = _bulk_of(profile) if shares_axis else own_range
        column = scored.column(output.feature, output.outcome)
        wanted[output] = _bins(column, y, *axis), _bins(y, y, *axis) if shares_axis else None
    counted = _count(scored, list(dict.fromkeys(bins for pair in wanted.values() for bins in pair if bins)))
    return {output: (counted[own], counted[y] if y else None) for output, (own, y) in wanted.items()}


def _bulk_of(profile: Profile) -> Range:
    reach = _REACH * profile.variance**0.5
    return max(profile.least, profile.mean - reach), min(profile.greatest, profile.mean + reach)


def _bins(column: str, y: str, low: float, high: float) -> Bins:
    # A single value gets some room around it.
    margin = 0 if high - low > 1e-12 * abs(high) else 0.05 * abs(high) or 0.5
    return Bins(column, y, low - margin, (high - low + 2 * margin) / _BINS, _BINS)


def _count(scored: ScoredRows, wanted: list[Bins]) -> dict[Bins, Histogram]:
    weights = np.zeros((len(wanted), _BINS))
    for row in scored.engine.fetch(bins_query(scored.plan.dialect, scored.sql, wanted)).to_pylist():
        weights[row["sqlte_number"] - 1, row["bin"]] = row["n"]
    return {
        bins: Histogram(bins.low + bins.width * np.arange(_BINS + 1), own / (own.sum() or 1))
        for bins, own in zip(wanted, weights, strict=True)
    }
