"""`tune` against brute force: encoding once for each value, and scoring the rows."""

import duckdb
import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

import sqlte
from sqlte.analysis import tune as tuning
from sqlte.cli import main
from sqlte.engines.duck import DuckDB
from sqlte.jobs.settings import Settings

SHORT_GRID = [0.3, 2, 9, 40]
FEATURES = [["a", "b"], "a", "b"]


def table(rows=400, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.integers(12, size=rows), random.integers(5, size=rows)
    y = random.normal(size=12)[a] + 0.3 * random.normal(size=5)[b] + 0.6 * random.normal(size=(12, 5))[a, b]
    y += random.normal(size=rows)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "a": np.where(a == 0, None, a.astype(str)),
            "b": b,
            "y": np.where(random.random(rows) < 0.05, np.nan, y),
            "price": np.where(random.random(rows) < 0.05, np.nan, 1e5 * (y + 3 * random.normal(size=rows))),
            "label": pd.cut(y, [-np.inf, -1, 1, np.inf], labels=["low", "mid", "high"]).astype(str),
            "w": random.choice([0, 0.5, 1, 3], size=rows),
            "part": random.integers(-9, 9, size=rows),
            "t": random.integers(60, size=rows),
        }
    )


def errors(data, spec, name):
    """For each target, the mean squared error of a feature as `encode` gives it, over rows with a history."""
    encoded, targets = sqlte.encode(data, spec), np.atleast_1d(spec["target"])
    weights = encoded[spec["weight"]] if "weight" in spec else pd.Series(1.0, encoded.index)
    if "prior_mean" in spec and "time" in spec:
        weights = weights.where(encoded["t"] > data["t"].min(), 0)
    found = {}
    for target in targets:
        column = f"te_{name}" + (f"_{target}" if len(targets) > 1 else "")
        if target == "label":
            squares = sum(((encoded[target] == c) - encoded[f"{column}_{c}"]) ** 2 for c in ("low", "mid", "high")) / 3
        else:
            squares = (encoded[target] - encoded[column]) ** 2
        found[target] = np.average(squares.dropna(), weights=weights[squares.notna()])
    return pd.Series(found)


def with_value(spec, position, key, value):
    return spec | {"features": [f | {key: value} if i == position else f for i, f in enumerate(spec["features"])]}


CASES = {
    "kfold": {},
    "key and weights": {"key": "id", "weight": "w", "folds": 3},
    "gaussian": {"method": "gaussian", "fold": "part", "weight": "w"},
    "gaussian, no variance": {"no_variance": "prior"},
    "split": {"holdout": "split", "fraction": 0.4},
    "split by key": {"holdout": "split", "key": "id", "method": "gaussian"},
    "split by fold": {"holdout": "split", "fold": "part", "target": "label"},
    "time": {"time": "t", "prior_mean": 3},
    "gap and window": {"time": "t", "gap": 2, "window": 25, "method": "gaussian", "weight": "w"},
    "targets": {"target": ["y", "price", "label"]},
}


@pytest.mark.parametrize("case", CASES)
def test_picks_what_brute_force_picks(case, monkeypatch):
    monkeypatch.setattr(tuning, "_grid", lambda key, profiles: SHORT_GRID)
    data, keys = table(), {"target": "y", "features": FEATURES} | CASES[case]
    found = tuning.run_tuning(data, None, Settings(), None, keys)
    flat = found.spec | {"features": [{"by": "a", found.key: 1e30}]}
    baseline = errors(data, flat, "a")

    for position, name in enumerate(["a_b", "a", "b"]):
        tried = {v: errors(data, with_value(found.spec, position, found.key, v), name) for v in SHORT_GRID}
        best = min(tried, key=lambda value: (tried[value] / baseline).sum())
        assert found.spec["features"][position][found.key] == best
        scores = [score for score in found.scores if score.feature == name]
        assert {s.target: s.rmse**2 for s in scores} == pytest.approx(dict(tried[best]), rel=1e-9)
        assert {s.target: s.r2 for s in scores} == pytest.approx(dict(1 - tried[best] / baseline), abs=1e-9)


@pytest.mark.parametrize("case", ["key and weights", "split by key", "gap and window", "targets"])
def test_the_stacked_layout_agrees(case, monkeypatch):
    keys = {"target": "y", "features": [*FEATURES, ["a", "b", "part"]]} | CASES[case]
    joined = tuning.run_tuning(table(), None, Settings(), None, keys)
    monkeypatch.setattr(DuckDB, "hints", lambda *_: {"layout": "stacked"})
    stacked = tuning.run_tuning(table(), None, Settings(), None, keys)
    assert stacked.spec == joined.spec
    assert [score.rmse for score in stacked.scores] == pytest.approx([score.rmse for score in joined.scores], rel=1e-9)


@pytest.mark.parametrize(("rate", "spread", "ideal"), [(None, None, 0.04), (0.01, 0.005, 400)])
def test_the_grid_reaches_from_prices_to_rare_events(rate, spread, ideal):
    random = np.random.default_rng(1)
    if rate is None:
        group = random.integers(5000, size=20_000)
        y = 2e5 + 5e4 * random.normal(size=5000)[group] + 1e4 * random.normal(size=len(group))
    else:
        group = random.integers(500, size=200_000)
        y = random.random(len(group)) < random.gamma((rate / spread) ** 2, spread**2 / rate, size=500)[group]
    tuned = sqlte.tune(pd.DataFrame({"g": group, "y": y}), target="y", features="g")
    assert ideal / 2 < tuned["features"][0]["m"] < ideal * 2


def test_units_of_the_target_and_of_weights_do_not_matter():
    data, spec = table(), {"target": "y", "features": FEATURES, "weight": "w"}

    def values(rows, key, **keys):
        return np.array([feature[key] for feature in sqlte.tune(rows, spec, **keys)["features"]])

    precisions = values(data, "prior_precision", method="gaussian")
    moved = values(data.assign(y=7e6 * data["y"] + 1e9), "prior_precision", method="gaussian")
    assert moved * 7e6**2 == pytest.approx(precisions, rel=0.01)
    assert values(data.assign(w=data["w"] * 1e-8), "m") * 1e8 == pytest.approx(values(data, "m"), rel=0.01)


def test_a_column_of_ids_gets_the_strongest_prior():
    assert sqlte.tune(table(), target="y", features=["id"])["features"][0]["m"] > 1e5


def test_frames_files_and_tables_agree(tmp_path):
    data, spec = table(), {"target": "y", "features": FEATURES}
    data.to_parquet(tmp_path / "rows.parquet")
    with duckdb.connect() as db:
        db.from_df(data).create("rows")
        assert sqlte.tune(data, spec) == sqlte.tune(tmp_path / "rows.parquet", spec) == sqlte.tune("rows", spec, db=db)


def test_the_printed_spec_is_the_users_own_and_runs(tmp_path):
    table().rename(columns={"b": "1e3", "a": "größe: no"}).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "spec.yml").write_text(
        "target: double\nderive: {double: 2 * y}\nprefix: x_\n"
        "features: ['1e3', {by: 'größe: no', name: size, prior: ['1e3'], m: 77}]",
        encoding="utf-8",
    )
    rows = str(tmp_path / "rows.csv")
    tuned = CliRunner().invoke(main, ["tune", rows, "-s", str(tmp_path / "spec.yml"), "--time", "t"])
    assert tuned.exit_code == 0, tuned.output
    assert "RMSE" in tuned.stderr
    spec = yaml.safe_load(tuned.stdout)
    assert 77 not in [feature.pop("m") for feature in spec["features"]]
    assert spec == {
        "target": "double",
        "derive": {"double": "2 * y"},
        "prefix": "x_",
        "features": [{"by": "1e3"}, {"by": "größe: no", "name": "size", "prior": ["1e3"]}],
        "time": "t",
    }
    (tmp_path / "tuned.yml").write_bytes(tuned.stdout_bytes)
    run = CliRunner().invoke(main, ["run", rows, "-s", str(tmp_path / "tuned.yml")])
    assert run.stdout.splitlines()[0].endswith("x_1e3,x_size"), run.output


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"holdout": "none"}, "sees its own target"),
        ({"method": "auto"}, "auto estimates its own strength"),
        ({"midpoint": 3}, "sigmoid has neither"),
        ({"method": "woe"}, "nothing to tune"),
        ({"time": "t", "gap": 1000}, "No row has a past"),
        ({"target": "one", "derive": {"one": "1 + 0 * b"}}, "the same in every row"),
        ({"features": ["aa"]}, "no column 'aa'"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(sqlte.SqlteError, match=message):
        sqlte.tune(table(), {"target": "y", "features": ["a"]}, **keys)


@pytest.mark.parametrize("target", ["y", ["y", "price"]])
def test_no_rows(target):
    with pytest.raises(sqlte.SqlteError, match="to learn from"):
        sqlte.tune(table()[:0], target=target, features=["b"])
