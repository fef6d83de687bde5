"""Finds copies of rows, as joins and oversampling make them. A copy in another fold tells a row its own target."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sqlte.analysis.suggest.sample import Sample
from sqlte.arrays.codes import coded
from sqlte.compiler import make_plan
from sqlte.compiler.column_types import NAMED, kind_of

_COMBINATIONS_PER_ROW = 10  # where the columns allow fewer, many rows are alike by chance
_LEAST_SHARE = 0.01  # of the distinct rows must repeat
_LEAST_MIXED = 10  # sets of rows that chance would give more than one target
_EXCEPTIONS = 0.05  # the share of those that may really have more than one
_KEY_COVERAGE = 0.9  # the share of the distinct rows that a key tells apart


def without_copies(sample: Sample) -> Sample:
    """If rows are copied, the sample with one of each, and in its spec a `key` that keeps copies in one fold."""
    spec = sample.spec
    if spec.key or spec.fold or spec.time:
        return sample
    inputs = [name for name in sample.inputs if kind_of(sample.rows[name].type) in NAMED]
    codes = pd.DataFrame({name: coded(sample.rows[name]).codes for name in [*inputs, *spec.target]})
    least_share = _LEAST_SHARE * sample.share  # a sample has both of two copies only that often
    # A copy may have been given a row id of its own, so a column that hardly ever repeats is not compared.
    sizes = {name: size for name in inputs if (size := codes[name].nunique()) * (1 + least_share) <= len(codes)}
    if math.prod(sizes.values()) < _COMBINATIONS_PER_ROW * len(codes):
        return sample
    columns = sorted(sizes, key=lambda name: -sizes[name])
    alike = _numbered(codes, columns)
    if not _share_targets(alike, _numbered(codes, spec.target), least_share):
        return sample

    key = _key(codes, columns, distinct=alike.nunique())
    if any(set(key) <= set(feature.columns) for feature in make_plan(spec, sample.dialect).features):
        return sample  # a feature that was asked for would have each group in one fold
    is_first = ~codes.duplicated([*columns, *spec.target])
    return replace(sample, rows=sample.rows.take(np.flatnonzero(is_first)), spec=spec.replace(key=key))


def _share_targets(alike: pd.Series, targets: pd.Series, least_share: float) -> bool:
    """Whether enough rows are alike, and nearly always have the same target, where chance would often have another."""
    sets = targets.groupby(alike).agg(["size", "nunique"])
    repeated, mixed = (sets["size"] > 1).sum(), (sets["nunique"] > 1).sum()
    mixed_by_chance = repeated * (1 - (targets.value_counts(normalize=True) ** 2).sum())
    is_enough = repeated >= least_share * len(sets) and mixed_by_chance >= _LEAST_MIXED
    return bool(is_enough and mixed <= _EXCEPTIONS * mixed_by_chance)


def _key(codes: pd.DataFrame, columns: Sequence[str], distinct: int) -> list[str]:
    """Few of the columns that tell most of the `distinct` rows apart. Copies share any of them."""
    key, groups = list[str](), 0
    for column in columns:
        if groups < _KEY_COVERAGE * distinct and (more := _numbered(codes, [*key, column]).nunique()) > groups:
            key, groups = [*key, column], more
    return key


def _numbered(codes: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Rows that are equal in these columns get the same number."""
    return codes.groupby(list(columns), sort=False).ngroup()
