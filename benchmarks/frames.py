"""Frames in and out, conversion counted: against scikit-learn, category_encoders, Polars and pandas."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import category_encoders
import duckdb
import numpy as np
import pandas as pd
import polars as pl
from sklearn.preprocessing import TargetEncoder

import sqlte
import sqlte.sklearn
from benchmarks import baselines, by_hand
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


def seconds_of_sqlte(table: pd.DataFrame, **keys: Any) -> float:
    return timed(encoding(table, **keys), most=50)[0]


def seconds_of_sklearn(table: pd.DataFrame, **keys: Any) -> float:
    encoder = TargetEncoder(target_type="continuous" if table["y"].dtype.kind == "f" else "auto", **keys)
    return timed(partial(encoder.fit_transform, table[features_of(table)], table["y"]), budget=1)[0]


def against_sklearn(work: str, table: pd.DataFrame, goal: float | None = None) -> Comparison:
    return Comparison(f"Defaults, {work}", "scikit-learn", seconds_of_sqlte(table), seconds_of_sklearn(table), goal)


def as_integers(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{column: table[column].str[4:].astype(int) for column in features_of(table)})


def defaults() -> Iterator[Comparison]:
    for rows, label in ((1_000_000, "1M"), (5_000_000, "5M")):
        table = skewed_table(rows)
        yield (text := against_sklearn(f"six text columns, {label} rows", table, goal=20))
        if rows == 1_000_000:
            yield from other_ways_in(table, text)

        table["fold"] = np.random.default_rng(1).integers(0, 5, len(table))
        ours, encoded = timed(encoding(table, m=5, fold="fold"))
        theirs, expected = timed(partial(baselines.polars_out_of_fold, table, features_of(table), m=5))
        assert_equal(encoded.filter(like="te_"), expected.filter(like="te_"))
        yield Comparison(f"m: 5, six text columns, {label} rows", "hand-written Polars", ours, theirs, goal=2)


def other_ways_in(table: pd.DataFrame, text: Comparison) -> Iterator[Comparison]:
    features = features_of(table)
    theirs, _ = timed(partial(category_encoders.TargetEncoder().fit_transform, table[features], table["y"]))
    yield Comparison(text.work, "category_encoders (no holdout)", text.ours, theirs)
    ours, _ = timed(partial(sqlte.sklearn.TargetEncoder().fit_transform, table[features], table["y"]))
    yield Comparison("The same through the scikit-learn class", "scikit-learn", ours, text.theirs, goal=15)
    for kind, frame in (
        ("a Polars frame", pl.from_pandas(table)),
        ("pandas categoricals", table.astype(dict.fromkeys(features, "category"))),
        ("pandas objects", table.astype(dict.fromkeys(features, object))),
    ):
        ours, _ = timed(partial(sqlte.encode, frame, target="y", features=features), budget=1)
        yield Comparison(f"The same from {kind}", "scikit-learn on the text", ours, text.theirs)
    yield against_sklearn("the same six columns as integers, 1M rows", as_integers(table), goal=6)


def small_and_wide() -> Iterator[Comparison]:
    yield against_sklearn("200 rows", skewed_table(200), goal=2)
    yield against_sklearn("10,000 rows", skewed_table(10_000), goal=5)
    for rows in (10_000, 100_000):
        yield against_sklearn(f"100 columns, {rows:,} rows", skewed_table(rows, [10, 100, 1_000, 10_000] * 25), goal=6)


def other_shapes(rows: int = 1_000_000) -> Iterator[Comparison]:
    random = np.random.default_rng(2)
    codes, y = pd.DataFrame({f"c{n}": random.integers(0, 50_000, rows) for n in range(3)}), random.normal(size=rows)
    yield against_sklearn("integer keys, 1M rows", codes.assign(y=y), goal=6)
    yield against_sklearn("integer keys, four classes, 1M rows", codes.assign(y=random.choice(list("abcd"), rows)))
    for work, columns in (
        ("integer keys with gaps, as floats", codes.mask(random.random(codes.shape) < 0.1)),
        ("200-character text", codes.astype(str) + "x" * 195),
        ("one dominant category", codes.where(random.random(codes.shape) < 0.02, 0).astype(str)),
        ("all unique", pd.DataFrame({"c0": random.permutation(rows)}).astype(str)),
    ):
        yield against_sklearn(f"{work}, 1M rows", columns.assign(y=y))
    table = codes.assign(y=y)
    ours, theirs = seconds_of_sqlte(table, folds=20), seconds_of_sklearn(table, cv=20)
    yield Comparison("Integer keys, 20 folds, 1M rows", "scikit-learn", ours, theirs)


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
    classic, encoded = timed(partial(sqlte.encode, readings, ENERGY_SPEC, **CLASSIC))
    names = list(encoded.filter(like="te_").columns)
    for against, baseline, goal in (("pandas", baselines.pandas_energy, 15), ("Polars", baselines.polars_energy, 3)):
        theirs, expected = timed(partial(baseline, readings))
        assert_equal(encoded[names], expected[names])
        yield Comparison(work, against, classic, theirs, goal=goal)
    ours, _ = timed(partial(sqlte.encode, readings, ENERGY_SPEC))
    yield Comparison(
        "Twelve energy features, defaults, 5M rows", "the classic recipe in sqlte", ours, classic, goal=0.5
    )


def fits() -> Iterator[Comparison]:
    random = np.random.default_rng(4)
    ids = pd.Series(random.permutation(2_000_000) % 1_000_000)
    for kind, column in (("text", "cat_" + ids.astype(str)), ("integer", ids)):
        table = pd.DataFrame({"c": column, "y": random.normal(size=len(ids))})
        ours, model = timed(partial(sqlte.fit, table, target="y", features=["c"], m=5))
        theirs, encoder = timed(partial(TargetEncoder(smooth=5).fit, table[["c"]], table["y"]))
        yield Comparison(f"Fit, 1M {kind} categories, 2M rows", "scikit-learn", ours, theirs)
        ours, _ = timed(partial(model.update, table[:50_000]))
        yield Comparison(f"Update that {kind} fit with 50,000 rows", "scikit-learn, fitting again", ours, theirs)
        for rows in (1, 1_000, 2_000_000):
            new = table[["c"]][:rows]
            (ours, encoded), (theirs, expected) = (
                timed(partial(model.transform, new)),
                timed(partial(encoder.transform, new)),
            )
            assert_equal(encoded["te_c"], expected[:, 0])
            yield Comparison(f"Transform {rows:,} by that {kind} fit", "scikit-learn", ours, theirs, goal=2)


def records() -> Iterator[Comparison]:
    """scikit-learn has no parents, so it gets each feature as a column of its own, ready made."""
    text = skewed_table(100_000, [10, 100, 1_000, 10_000])
    features = [["c0"], ["c1"], ["c2"], ["c3"], ["c0", "c1"], ["c0", "c2"], ["c1", "c3"], ["c0", "c1", "c2"]]
    for kind, table in (("text", text), ("integer", as_integers(text))):
        model, rows = sqlte.fit(table, target="y", features=features), table[:1_000].to_dict("records")
        ours, encoded = timed(partial(transform_each, model, rows))
        assert_equal(pd.DataFrame(encoded)[model.columns], model.transform(table[:1_000])[model.columns])
        columns = pd.DataFrame({"_".join(by): table.groupby(by).ngroup() for by in features})
        columns = columns.astype(str) if kind == "text" else columns
        encoder = TargetEncoder(target_type="continuous").fit(columns, table["y"])
        theirs, _ = timed(partial(encoder.transform, columns[:1]))
        work = f"One record, eight features with parents, {kind} keys"
        yield Comparison(work, "scikit-learn", ours / len(rows), theirs, goal=20)


def transform_each(model: sqlte.Model, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [model.transform(row) for row in rows]


def timed_table(rows: int, cardinalities: tuple[int, ...] = CARDINALITIES) -> pd.DataFrame:
    """In order of time, as CatBoostEncoder needs, with five rows to an instant."""
    return skewed_table(rows, cardinalities).assign(t=np.arange(rows) // 5)


def against_catboost(work: str, table: pd.DataFrame) -> Comparison:
    features = features_of(table)
    ours, encoded = timed(encoding(table, prior_mean=table["y"].mean(), **BY_TIME), budget=5)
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
    whole, tenth = (timed(job, budget=60, most=2)[0] for job in jobs)
    growth = 10 * np.log(5e6) / np.log(5e5)
    yield Comparison(
        "Time, 5M rows, six text columns, no prior_mean", "a tenth, scaled by n log n", whole, tenth * growth, goal=1
    )


def windows(rows: int = 5_000_000, window: int = 20_000) -> Iterator[Comparison]:
    table, work = timed_table(rows, (1_000,)), "5M rows, 1,000 categories"
    keys = BY_TIME | {"prior_mean": 0}
    one, encoded = timed(encoding(table, window=window, **keys), budget=6)
    query = by_hand.range_window("readings", "c0", window, m=1, root=0)
    theirs, expected = timed(lambda: duckdb.from_df(table).query("readings", query).df(), budget=6)
    assert_equal(*(result.sort_values(["t", "c0"])["te_c0"] for result in (encoded, expected)))
    yield Comparison(f"One window, {work}", "a RANGE window on DuckDB", one, theirs, goal=1)
    for against, rolling in (("pandas", baselines.pandas_rolling), ("Polars", baselines.polars_rolling)):
        theirs, _ = timed(partial(rolling, table, "c0", window))
        yield Comparison(f"One window, {work}", f"{against}' rolling sums, unsmoothed", one, theirs)
    three, _ = timed(encoding(table, window=[window // 10, window, window * 10], **keys), budget=6)
    yield Comparison(f"Three windows, {work}", "one window", three, one, goal=0.5)
    decay, _ = timed(encoding(table, half_life=window // 10, **keys), budget=6)
    yield Comparison(f"A half-life, {work}", "one window", decay, one, goal=1)


def run() -> Iterator[Comparison]:
    for part in (defaults, small_and_wide, other_shapes, energy, fits, records, point_in_time, windows):
        yield from part()
