"""`tune` against brute force: encoding once for each value, and scoring the rows."""

import io
import re

import duckdb
import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from scipy.signal import lfilter

import sqlte
from sqlte.cli import main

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


def run_tune(data, spec, tmp_path):
    """The tuned spec and the scores by feature and target, as the command prints them."""
    data.to_parquet(tmp_path / "rows.parquet")
    (tmp_path / "spec.yml").write_text(yaml.safe_dump(spec))
    done = CliRunner().invoke(main, ["tune", str(tmp_path / "rows.parquet"), "-s", str(tmp_path / "spec.yml")])
    assert done.exit_code == 0, done.output
    names = ["feature", "target", "value", "rmse", "gain", "±", "error", "r2", "r2_default", "r2_unsmoothed"]
    lines = "\n".join(line for line in done.stderr.splitlines() if "±" in line)
    return yaml.safe_load(done.stdout), pd.read_csv(io.StringIO(lines), sep=r"\s+", names=names, index_col=[0, 1])


@pytest.mark.parametrize("case", CASES)
def test_no_other_value_does_better_by_brute_force(case, tmp_path):
    data, spec = table(), {"target": "y", "features": FEATURES} | CASES[case]
    tuned, scores = run_tune(data, spec, tmp_path)
    key = "m" if "m" in tuned["features"][0] else "prior_precision"
    baseline = errors(data, tuned | {"features": [{"by": "a", key: 1e30}]}, "a")

    for position, name in enumerate(["a_b", "a"]):
        picked = tuned["features"][position][key]
        best = errors(data, tuned, name)
        for other in (picked / 10, picked * 10):  # the grid has the same values in each power of ten
            assert (best / baseline).sum() <= (
                errors(data, with_value(tuned, position, key, other), name) / baseline
            ).sum()
        assert dict(scores.loc[name, "rmse"] ** 2) == pytest.approx(dict(best), rel=1e-4)
        if "prior_mean" not in spec:
            assert dict(scores.loc[name, "r2"]) == pytest.approx(dict(1 - best / baseline), abs=1e-4)


def test_it_says_when_the_default_is_better(tmp_path, caplog):
    random = np.random.default_rng(0)
    data = pd.DataFrame({name: random.integers(60, size=2000) for name in "ab"})
    data["y"] = random.normal(size=60)[data["a"]] + random.normal(size=60)[data["b"]] + random.normal(size=2000)
    spec = {"target": "y", "features": FEATURES}
    _, scores = run_tune(data, spec, tmp_path)
    baseline = errors(data, {"target": "y", "features": ["a"], "m": 1e30}, "a")
    assert scores.loc["a_b", "r2_default"].item() == pytest.approx(
        1 - (errors(data, spec, "a_b") / baseline).item(), abs=1e-4
    )
    caplog.clear()
    sqlte.tune(data, spec)
    [warning] = caplog.messages
    assert re.findall(r"(\w+) \(R²", warning) == ["a_b"]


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
        ({"half_life": "auto"}, "needs `time`"),
        ({"method": "gausian"}, "Did you mean 'gaussian'"),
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


def drifting(rows=3000, days=300):
    """Each group's mean wanders, and forgets where it was within some ten days."""
    random = np.random.default_rng(0)
    levels = lfilter([0.4], [1, -0.9], random.normal(size=(5, days)))
    data = pd.DataFrame({"g": random.integers(5, size=rows), "t": random.integers(days, size=rows)})
    return data.assign(
        y=levels[data["g"], data["t"]] + random.normal(size=rows),
        day=(pd.Timestamp("2026-01-01") + pd.to_timedelta(data["t"], "D")).dt.date,
    )


@pytest.mark.parametrize(("key", "time"), [("window", "day"), ("half_life", "t")])
def test_each_span_gets_its_own_strength(key, time):
    data, spec = drifting(), {"target": "y", "features": ["g"], "time": time}
    tuned = sqlte.tune(data, spec, **{key: [3, 200]})
    alone = {str(span): sqlte.tune(data, spec, **{key: span})["features"][0]["m"] for span in (3, 200)}
    assert tuned["features"] == [{"by": "g", "m": alone}]
    assert alone["3"] < alone["200"]
    assert list(sqlte.report(data, tuned).table["strength"]) == list(alone.values())
    assert sqlte.tune(data, tuned) == tuned


def test_it_picks_the_half_life():
    data, spec = drifting(), {"target": "y", "features": ["g"], "time": "t"}
    tuned = sqlte.tune(data, spec, half_life="auto")
    assert 1 < tuned["half_life"] < 3
    for other in (tuned["half_life"] / 4, tuned["half_life"] * 4):
        assert errors(data, tuned, "g").item() < errors(data, sqlte.tune(data, spec, half_life=other), "g").item()
    assert sqlte.tune(data, spec, time="day", half_life="auto")["half_life"] in ("1d", "2d")
    in_seconds = data.assign(t=data["t"] * 3600)
    assert 3600 < sqlte.tune(in_seconds, spec, half_life="auto", gap=1800)["half_life"] < 3 * 3600
    steady = data.assign(y=data["g"] + np.random.default_rng(1).normal(size=len(data)))
    assert sqlte.tune(steady, spec, half_life="auto").get("half_life", np.inf) > 50
