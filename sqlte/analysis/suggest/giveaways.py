"""Finds columns that all but give a target away."""

from typing import Any

import numpy as np
import numpy.typing as npt

from sqlte.analysis.gains import gives_away
from sqlte.analysis.suggest.sample import Sample


class Giveaways:
    """Compares the targets of rows that are neighbours by a column with those of rows paired at random.

    A held-out score would miss some: bins blur a number, and a few rare values are enough to spoil it.
    """

    def __init__(self, sample: Sample) -> None:
        self._shuffled = np.random.default_rng(0).permutation(len(sample.rows))
        self._profiles = {profile.target: profile for profile in sample.profiles}
        # By rank, so that outliers decide nothing. A missing target stays NaN.
        self._ranks = {target: sample.rows[target].to_pandas().rank().to_numpy() for target in self._profiles}

    def includes(self, values: npt.NDArray[Any], has_order: bool) -> bool:
        """Without an order only equal values are neighbours, and most rows must have one."""
        order = self._shuffled[np.argsort(values[self._shuffled], kind="stable")]
        are_neighbours = np.full(len(order) - 1, True) if has_order else np.diff(values[order]) == 0
        if 2 * np.count_nonzero(are_neighbours) < len(order):
            return False
        for target, profile in self._profiles.items():
            near = self._mean_square(target, np.diff(self._ranks[target][order])[are_neighbours])
            apart = self._mean_square(target, np.diff(self._ranks[target][self._shuffled]))
            if apart and gives_away(1 - near / apart, profile):
                return True
        return False

    def _mean_square(self, target: str, steps: npt.NDArray[np.float64]) -> float:
        steps = steps[~np.isnan(steps)]
        squares = steps**2 if self._profiles[target].class_ is None else steps != 0  # classes have no distances
        return float(squares.mean()) if len(steps) else np.nan
