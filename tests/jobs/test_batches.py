"""A batch is taken in once, and recorded only if its rows were."""

import duckdb
import numpy as np
import pandas as pd
import pytest
import reference

import sqlte
from sqlte import SqlteError

ROWS = pd.DataFrame({"c": list("abcab") * 3, "day": pd.date_range("2027", periods=3).repeat(5), "y": np.arange(15.0)})
DAYS = ["2027-01-01", "2027-01-02", "2027-01-03"]
SPEC = {"target": "y", "features": ["c"], "m": 1}


@pytest.mark.parametrize(
    "useless", [ROWS[:0], ROWS.assign(y=np.nan), ROWS.assign(y=None)], ids=["empty", "nan", "none"]
)
def test_a_batch_without_targets_keeps_its_name_free(useless, how, caplog):
    model = sqlte.fit(ROWS, SPEC).update(useless, "monday", **how)
    assert model.batches == []
    assert "'monday' is not recorded" in caplog.text
    model = model.update(ROWS, "monday", **how)
    assert (model.batches, model.table("c")["n"].sum()) == (["monday"], 30)


def test_a_batch_from_after_a_fits_moment_is_not_recorded(caplog):
    model = sqlte.fit(ROWS[:5], SPEC, time="day", as_of=DAYS[1]).update(ROWS[5:], "later")
    assert model.batches == []
    assert "'later' is not recorded" in caplog.text


@pytest.mark.parametrize(
    "keys", [{}, {"time": "day", "half_life": "2d"}, {"derive": {"day": "CAST(day AS DATE)"}}], ids=str
)
def test_each_value_of_the_batch_column_is_taken_in_once(keys, caplog):
    unlabelled = ROWS.assign(y=ROWS["y"].mask(ROWS["day"] == DAYS[2]))
    model = sqlte.fit(ROWS[:5], SPEC, batch_column="day", **keys)
    caplog.clear()  # a fit by time warns that its only day is not yet past
    model = model.update(unlabelled, batch_column="day")
    assert model.batches == DAYS[:2]
    model = model.update(ROWS, batch_column="day")
    assert caplog.text == ""
    model = model.update(ROWS, batch_column="day").update(ROWS[:5], DAYS[0])
    assert "Took in no batch" in caplog.text
    assert model.batches == DAYS
    pd.testing.assert_frame_equal(model.transform(ROWS[["c"]]), sqlte.fit(ROWS, SPEC, **keys).transform(ROWS[["c"]]))


def test_rendered_sql_and_python_agree_on_the_batches():
    db = duckdb.connect().register("sales", ROWS)
    sqlte.fit(ROWS[:10], SPEC, batch_column="day", db=db, into="old")
    db.execute(f"CREATE TABLE new AS {sqlte.render('sales', SPEC, step='fit', model='old', batch_column='day')}")
    model = sqlte.load("new", db=db)
    assert model.batches == DAYS
    reference.assert_close(model.transform(ROWS), reference.encode(ROWS, SPEC, ROWS))


def test_a_fit_without_batches_cannot_tell_which_it_has(caplog):
    assert sqlte.fit(ROWS[:5], SPEC).update(ROWS[5:], batch_column="day").batches == DAYS[1:]
    assert "every value of 'day' counted as new" in caplog.text


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        (ROWS, {"batch_column": "dya"}, "no column 'dya' .the batch_column"),
        (ROWS, {"batch_column": ["day"]}, "takes a name"),
        (ROWS, {"batch_column": "day", "batch": "x"}, "one of the two"),
        (ROWS.assign(day=ROWS["day"].dt.tz_localize("CET")), {"batch_column": "day"}, "has a time zone"),
        (ROWS.assign(day=[1] * 14 + [np.nan]), {"batch_column": "day"}, "missing in some row"),
    ],
)
def test_mistakes(rows, keys, message):
    with pytest.raises(SqlteError, match=message):
        sqlte.fit(rows, SPEC, **keys)
    with pytest.raises(SqlteError, match=message):
        sqlte.fit(ROWS, SPEC, batch="x").update(rows, **keys)


@pytest.mark.parametrize(
    ("one", "other"),
    [(DAYS[0], pd.Timestamp(DAYS[0])), (DAYS[0], f"{DAYS[0]}T00:00:00"), (7, 7.0), ("1.0.0", "1.0.0")],
    ids=str,
)
def test_two_spellings_of_a_name_are_one_batch(one, other, how):
    db = duckdb.connect().register("sales", ROWS)
    for first, second in [(one, other), (other, one)]:
        named = sqlte.fit(ROWS, SPEC, batch=first, db=db, into="old", replace=True)
        by_column = sqlte.fit(ROWS.assign(load=first), SPEC, batch_column="load")
        updates = [
            named.update(ROWS, second, **how),
            named.update(ROWS.assign(load=second), batch_column="load"),
            by_column.update(ROWS, second, **how),
        ]
        rendered = sqlte.render("sales", SPEC, step="fit", model="old", batch=str(second))
        db.execute(f"CREATE OR REPLACE TABLE new AS {rendered}")
        for model in (*updates, sqlte.load("new", db=db)):
            assert (len(model.batches), model.table("c")["n"].sum()) == (1, len(ROWS))


def test_versions_are_batches_of_their_own():
    rows = ROWS.assign(version=np.repeat(["1", "1.0.0", "1.1.0", "1.1", "1.10"], 3))
    model = sqlte.fit(rows[:3], SPEC, batch_column="version")
    for end in (6, 9, 12, 15, 15):
        model = model.update(rows[:end], batch_column="version")
        assert (model.batches, model.table("c")["n"].sum()) == (list(rows["version"][:end].unique()), end)


def test_a_retry_does_not_undo_another_jobs_update(tmp_path):
    path = tmp_path / "fit.parquet"
    sqlte.fit(ROWS, SPEC, batch="monday").save(path)
    retry = sqlte.load(path).update(ROWS, "monday")
    retry.save(path)
    sqlte.load(path).update(ROWS, "tuesday").save(path)
    with pytest.raises(SqlteError, match="Another job changed the fit"):
        retry.save(path)
    assert sqlte.load(path).batches == ["monday", "tuesday"]
