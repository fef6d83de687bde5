"""What each feature adds to the others, in a least-squares blend of their held-out values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

# The best of many features is picked at each step, so chance reaches further than it would for one.
_CLEAR_ERRORS = 3
# Keeps a feature that the blend already holds, but for rounding, from seeming to add something.
_RIDGE = 1e-6


@dataclass(frozen=True)
class Addition:
    feature: int
    share: float  # of the root prior's squared error, which it removes beyond the features before it
    is_clear: bool


def select(products: npt.NDArray[np.float64], rows: int, tiers: Mapping[int, int]) -> Iterator[Addition]:
    """Forward selection: tier by tier, each feature in turn that adds the most. Only those that clearly add join.

    `products` has a matrix of sums of products for each outcome: term 0 is the target, and term i + 1 is feature i.
    `tiers` has the tier of each feature to try.
    """
    left_over = products.copy()
    squares = np.einsum("oii->oi", products)
    ridge = _RIDGE * squares + np.finfo(float).tiny
    for tier in sorted(set(tiers.values())):
        terms = [feature + 1 for feature in tiers if tiers[feature] == tier]
        while terms:
            spread = np.einsum("oii->oi", left_over) + ridge
            along = left_over[:, 0, terms] / np.sqrt(spread[:, terms])
            # Held-out values that predict the target backwards only reflect the folds, so the sign counts.
            errors = (along * np.sqrt(rows / spread[:, :1])).sum(axis=0) / np.sqrt(len(products))
            best = int(np.argmax(errors))
            term, is_clear = terms.pop(best), bool(errors[best] > _CLEAR_ERRORS)
            share = (along[:, best].clip(min=0) ** 2).sum() / (squares[:, 0].sum() or 1)
            yield Addition(term - 1, float(share), is_clear)
            if is_clear:
                scaled = left_over[:, term] / np.sqrt(spread[:, term, None])
                left_over -= scaled[:, :, None] * scaled[:, None, :]
