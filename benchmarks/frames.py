"""Frames in and out, conversion counted: against scikit-learn, category_encoders, Polars and pandas."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import category_encoders
import numpy as np
import pandas as pd
import polars as pl
from sklearn.preprocessing import TargetEncoder

import sqlte
import sqlte.sklearn
from benchmarks import baselines
from benchmarks.harness import CARDINALITIES, Comparison, assert_equal, skewed_table, timed

ENERGY_SPEC = Path(__file__).parent.parent / "examples" / "energy" / "spec.yml"
CLASSIC = {
    "method": "gaussian",
    "prior_precision": baselines.PRIOR_PRECISION,
    "no_variance": "prior",
    "holdout": "none",
}
BY_TIME = {"time": "t", "m": 1}


def features_of(table: pd.DataFrame) -> list[str]:
    return [column for column in table.columns if column.startswith("c")]


def encoding(table: pd.DataFrame, **keys: Any) -> Callable[[], Any]:
    return partial(sqlte.encode, table, target="y", features=features_of(table), **keys)


def seconds_of_sqlte(table: pd.DataFrame) -> float:
    return timed(encoding(table), budget=6)[0]


def seconds_of_sklearn(table: pd.DataFrame) -> float:
    return timed(partial(TargetEncoder(target_type="continuous").fit_transform, table[features_of(table)], table["y"]))[
        0
    ]


def defaults() -> Iterator[Comparison]:
    for rows, label in ((1_000_000, "1M"), (5_000_000, "5M")):
        table = skewed_table(rows)
        features, ours, sklearn = features_of(table), seconds_of_sqlte(table), seconds_of_sklearn(table)
        yield Comparison(f"Defaults, six text columns, {label} rows", "scikit-learn", ours, sklearn, goal=10)
        theirs, _ = timed(partial(category_encoders.TargetEncoder().fit_transform, table[features], table["y"]))
        yield Comparison(
            f"Defaults, six text columns, {label} rows", "category_encoders (no holdout)", ours, theirs, goal=10
        )
        if rows == 1_000_000:
            ours, _ = timed(partial(sqlte.sklearn.TargetEncoder().fit_transform, table[features], table["y"]))
            yield Comparison("The same through the scikit-learn class, 1M rows", "scikit-learn", ours, sklearn)
            ours, _ = timed(partial(sqlte.encode, pl.from_pandas(table), target="y", features=features))
            yield Comparison("The same, Polars in and out, 1M rows", "scikit-learn", ours, sklearn)

        table["fold"] = np.random.default_rng(1).integers(0, 5, rows)
        ours, encoded = timed(encoding(table, m=5, fold="fold"), budget=6)
        theirs, expected = timed(partial(baselines.polars_out_of_fold, table, features, m=5), budget=6)
        assert_equal(encoded.filter(like="te_"), expected.filter(like="te_"))
        yield Comparison(f"m: 5, six text columns, {label} rows", "hand-written Polars", ours, theirs, goal=2)


def small_and_wide() -> Iterator[Comparison]:
    for work, table in (
        ("200 rows", skewed_table(200)),
        ("10,000 rows", skewed_table(10_000)),
        ("100 columns, 10,000 rows", skewed_table(10_000, [10, 100, 1_000, 10_000] * 25)),
        ("100 columns, 100,000 rows", skewed_table(100_000, [10, 100, 1_000, 10_000] * 25)),
    ):
        yield Comparison(
            f"Defaults, {work}", "scikit-learn", seconds_of_sqlte(table), seconds_of_sklearn(table), goal=1
        )


def other_shapes(rows: int = 1_000_000) -> Iterator[Comparison]:
    random = np.random.default_rng(2)
    codes = pd.DataFrame({f"c{n}": random.integers(0, 50_000, rows) for n in range(3)})
    for work, columns in (
        ("integer keys", codes),
        ("200-character text", codes.astype(str) + "x" * 195),
        ("one dominant category", codes.where(random.random(codes.shape) < 0.02, 0).astype(str)),
        ("all unique", pd.DataFrame({"c0": random.permutation(rows)}).astype(str)),
    ):
        table = columns.assign(y=random.normal(size=rows))
        yield Comparison(
            f"Defaults, {work}, 1M rows", "scikit-learn", seconds_of_sqlte(table), seconds_of_sklearn(table)
        )


def meter_readings(buildings: int = 286) -> pd.DataFrame:
    """A year of hourly readings from two meters in each building, one of them at 0 all January."""
    random, hours = np.random.default_rng(3), pd.date_range("2018-01-01", periods=8760, freq="h")
    index = pd.MultiIndex.from_product([range(buildings), [0, 1], hours], names=["building_id", "meter", "timestamp"])
    readings = index.to_frame(index=False)
    size = random.lognormal(3, 1, buildings)[readings["building_id"]]
    is_on = (readings["meter"] == 0) | (readings["timestamp"].dt.month > 1)
    return readings.assign(meter_reading=is_on * size * random.lognormal(0, 0.5, len(readings)))


def energy() -> Iterator[Comparison]:
    readings, work = meter_readings(), "Twelve energy features, classic recipe, 5M rows"
    classic, encoded = timed(partial(sqlte.encode, readings, ENERGY_SPEC, **CLASSIC), budget=6)
    names = list(encoded.filter(like="te_").columns)
    for against, baseline, goal in (("pandas", baselines.pandas_energy, 15), ("Polars", baselines.polars_energy, 3)):
        theirs, expected = timed(partial(baseline, readings), budget=6)
        assert_equal(encoded[names], expected[names])
        yield Comparison(work, against, classic, theirs, goal=goal)
    ours, _ = timed(partial(sqlte.encode, readings, ENERGY_SPEC), budget=6)
    yield Comparison(
        "Twelve energy features, defaults, 5M rows", "the classic recipe in sqlte", ours, classic, goal=0.5
    )


def fits() -> Iterator[Comparison]:
    random = np.random.default_rng(4)
    ids = pd.Series(random.permutation(5_000_000) % 1_000_000)
    for kind, column in (("text", "cat_" + ids.astype(str)), ("integer", ids)):
        table = pd.DataFrame({"c": column, "y": random.normal(size=len(ids))})
        ours, model = timed(partial(sqlte.fit, table, target="y", features=["c"], m=5))
        theirs, encoder = timed(partial(TargetEncoder(smooth=5).fit, table[["c"]], table["y"]))
        yield Comparison(f"Fit, 1M {kind} categories, 5M rows", "scikit-learn", ours, theirs)
        ours, _ = timed(partial(model.update, table[:50_000]))
        yield Comparison(f"Update that {kind} fit with 50,000 rows", "scikit-learn, fitting again", ours, theirs)
        for rows in (1, 1_000, 5_000_000):
            new = table[["c"]][:rows]
            (ours, encoded), (theirs, expected) = (
                timed(partial(model.transform, new)),
                timed(partial(encoder.transform, new)),
            )
            assert_equal(encoded["te_c"], expected[:, 0])
            yield Comparison(f"Transform {rows:,} by that {kind} fit", "scikit-learn", ours, theirs, goal=1)


def timed_table(rows: int, cardinalities: tuple[int, ...] = CARDINALITIES) -> pd.DataFrame:
    """In order of time, as CatBoostEncoder needs, with five rows to an instant."""
    return skewed_table(rows, cardinalities).assign(t=np.arange(rows) // 5)


def against_catboost(work: str, table: pd.DataFrame) -> Comparison:
    features = features_of(table)
    ours, encoded = timed(encoding(table, prior_mean=table["y"].mean(), **BY_TIME), budget=15)
    theirs, expected = timed(partial(category_encoders.CatBoostEncoder().fit_transform, table[features], table["y"]))
    # CatBoostEncoder lets a row learn from those above it at its own instant.
    is_first = ~table["t"].duplicated()
    assert_equal(encoded.filter(like="te_")[is_first], expected[is_first])
    return Comparison(f"Time, 5M rows, 1M instants, {work}", "CatBoostEncoder", ours, theirs, goal=5)


def point_in_time() -> Iterator[Comparison]:
    yield against_catboost("six text columns", timed_table(5_000_000))
    for label, categories in (("1,000", 1_000), ("1M", 1_000_000)):
        yield against_catboost(f"one column of {label} categories", timed_table(5_000_000, (categories,)))
    # As many runs of each, or the short job would get the luckier best.
    jobs = (encoding(timed_table(rows), **BY_TIME) for rows in (5_000_000, 500_000))
    whole, tenth = (timed(job, budget=60, most=3)[0] for job in jobs)
    growth = 10 * np.log(5e6) / np.log(5e5)
    yield Comparison(
        "Time, 5M rows, six text columns, no prior_mean", "a tenth, scaled by n log n", whole, tenth * growth, goal=1
    )


def run() -> Iterator[Comparison]:
    for part in (defaults, small_and_wide, other_shapes, energy, fits, point_in_time):
        yield from part()
