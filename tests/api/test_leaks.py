"""No row's value depends on a target that it may not see."""

import numpy as np
import pandas as pd
import pytest
from leak_cases import LEAKY, OLD_FIT, OLD_SPEC, ROWS, SOUND
from random_cases import METHODS, methods_of, stats_of
from reference import assert_close

import sqlte

FOLDS_BY = {"position": {}, "key": {"key": "id"}, "fold": {"fold": "fold"}}


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    size = 120
    table = pd.DataFrame(
        {
            "id": range(size),
            "a": rng.choice(["x", "y", "z", None], size),
            "b": rng.integers(4, size=size),
            "fold": rng.integers(5, size=size),
            "t": rng.integers(20, size=size),
        }
    )
    return table.assign(y=(rng.random(size) < 0.1 + 0.15 * table["b"] + 0.3 * (table["a"] == "x")) * 1.0)


def encodings(rows, method, **keys):
    features = ["a", "b", ["a", "b"]]
    result = sqlte.encode(rows, target="y", features=features, method=method, stats=stats_of(method), **keys)
    return result.drop(columns=rows.columns)


def other_targets(rows, chosen, method):
    """Copies of the table in which the chosen rows have the opposite target, then an enormous one."""
    for other in [1 - rows["y"]] if method == "woe" else [1 - rows["y"], 1e15]:
        yield rows.assign(y=rows["y"].mask(chosen, other))


def differ(before, after):
    return not np.allclose(before.astype(float), after.astype(float), equal_nan=True)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("folds", FOLDS_BY.values(), ids=FOLDS_BY)
def test_a_row_never_sees_its_own_target(rows, folds, method):
    before = encodings(rows, method, **folds)
    # The first row is the likeliest pivot for a shifted sum.
    for chosen in (rows["id"] == 0, rows["id"] == 77):
        for changed in other_targets(rows, chosen, method):
            after = encodings(changed, method, **folds)
            assert_close(after[chosen], before[chosen])
            assert differ(before, after)


def test_rows_that_share_a_key_never_see_each_other(rows):
    rows["customer"] = rows["id"] // 6
    chosen = rows["customer"] == 3
    before = encodings(rows, "auto", key="customer")
    for changed in other_targets(rows, chosen, "auto"):
        after = encodings(changed, "auto", key="customer")
        assert_close(after[chosen], before[chosen])
        assert differ(before, after)


@pytest.mark.parametrize("method", methods_of("time"))
@pytest.mark.parametrize("spans", [{}, {"gap": 2, "window": 5}], ids=["all history", "gap and window"])
def test_a_target_never_reaches_its_own_time_or_the_past(rows, spans, method):
    before = encodings(rows, method, time="t", **spans)
    for now in (0, 11):
        # One row of an instant, whose ties must not notice; then everything from that instant on.
        one_row = rows["id"] == rows.loc[rows["t"] == now, "id"].iloc[0]
        for changed in other_targets(rows, one_row if now == 0 else rows["t"] >= now, method):
            after = encodings(changed, method, time="t", **spans)
            assert_close(after[rows["t"] <= now], before[rows["t"] <= now])
            assert differ(before, after)


def test_no_single_target_reaches_its_own_time_or_the_past(rows):
    rows = rows.head(12).assign(t=lambda table: table["t"] // 4)
    before = encodings(rows, "gaussian", time="t")
    for row in rows.itertuples():
        after = encodings(rows.assign(y=rows["y"].mask(rows["id"] == row.id, 1e15)), "gaussian", time="t")
        assert_close(after[rows["t"] <= row.t], before[rows["t"] <= row.t])
        assert differ(before, after) == (row.t < rows["t"].max())


@pytest.mark.parametrize("folds", [{}, {"seed": 1}, {"key": "id"}], ids=["position", "seed", "key"])
def test_a_periodic_category_is_not_confounded_with_the_folds(folds):
    rows = pd.DataFrame({"id": range(2000)}).assign(day=lambda table: table["id"] % 5)
    rows["y"] = 10.0 * rows["day"]
    result = sqlte.encode(rows, target="y", features=["day"], m=1, prior_mean=-1, **folds)
    trust = (result["te_day"] + 1) / (rows["y"] + 1)
    rows_in_other_folds = trust / (1 - trust)
    # Four fifths of a day's 400 rows, give or take five standard deviations.
    assert rows_in_other_folds.between(280, 360).all()


@pytest.mark.parametrize("method", ["auto", "woe"])
@pytest.mark.parametrize("folds", [{}, {"key": "id"}], ids=["position", "key"])
def test_only_the_split_is_learned_from_and_it_is_left_out(rows, folds, method):
    split = {"holdout": "split", "fraction": 0.4, **folds}
    before = encodings(rows, method, **split)
    kept = rows.index.isin(before.index)
    assert 0.25 < 1 - kept.mean() < 0.55

    for changed in other_targets(rows, kept, method):
        assert_close(encodings(changed, method, **split), before)
    assert_close(encodings(rows[~kept], method, holdout="none", apply=rows[kept]), before)


def test_a_split_keeps_every_row_without_a_target(rows):
    rows["y"] = rows["y"].mask(rows["id"] % 2 == 0)
    result = encodings(rows, "auto", holdout="split", fraction=0.5, key="id")
    assert set(rows.index[rows["y"].isna()]) <= set(result.index)
    assert len(result) < len(rows)


@pytest.mark.parametrize(("spec", "words"), LEAKY.values(), ids=LEAKY)
def test_a_leaky_spec_is_refused(spec, words):
    for step, data in [(sqlte.encode, ROWS), (sqlte.fit, ROWS), (sqlte.render, "rows")]:
        with pytest.raises(sqlte.SqlteError, match=words):
            step(data, spec)


@pytest.mark.parametrize("spec", SOUND.values(), ids=SOUND)
def test_a_sound_spec_is_not(spec):
    encoded = sqlte.encode(ROWS, spec).drop(columns=ROWS.columns)
    assert encoded.notna().any(axis=None)
    assert all(name in sqlte.render("rows", spec) for name in encoded)


def test_a_stored_fit_still_works_when_its_spec_is_refused():
    new = pd.DataFrame({"make": "new", "price": [990_000, 990_000]})
    with pytest.raises(sqlte.SqlteError, match="would leak"):
        sqlte.fit(new, OLD_SPEC)
    model = sqlte.load(OLD_FIT)
    assert model.transform(new, stats=["mean"])["te_make_band"].tolist() == pytest.approx([1e-05, 1e-05])
    assert model.update(new).transform(new, stats=["count"])["te_band_count"].tolist() == [2, 2]
    assert "te_band" in sqlte.render("new", OLD_SPEC, step="transform", model="old_fit")
