"""A fit as of a moment: the rows that wait in it, its spans, and rows from before it."""

import pickle

import duckdb
import pandas as pd
import pytest
import reference

import sqlte
from sqlte import SqlteError

ROWS = pd.DataFrame({"c": list("ababzz"), "t": pd.to_datetime([1, 1, 2, 2, 3, 3], unit="D"), "y": [1.0, 2, 3, 4, 5, 6]})
LATER = pd.DataFrame({"c": ["a"], "t": pd.to_datetime([5], unit="D"), "y": 7.0})
SPEC = {"target": "y", "features": ["c"], "time": "t", "m": 1}
MOVING = [{"half_life": "2d"}, {"as_of": "latest"}]


@pytest.mark.parametrize("keys", MOVING, ids=str)
def test_rows_that_wait_are_kept_in_every_form_and_never_shown(keys, tmp_path):
    model, db = sqlte.fit(ROWS, SPEC, **keys), duckdb.connect()
    model.save(tmp_path / "fit.parquet")
    whole = pd.concat([ROWS, LATER], ignore_index=True)
    expected = reference.encode(whole, SPEC | keys, ROWS.assign(t=LATER["t"][0]))
    for copy in (
        sqlte.load(tmp_path / "fit.parquet"),
        pickle.loads(pickle.dumps(model)),
        sqlte.fit(ROWS, SPEC, **keys, db=db, into="fit"),
    ):
        assert copy.table("c")["c"].tolist() == ["a", "b"]
        assert "'z'" not in copy.sql("new")
        reference.assert_close(copy.update(LATER).transform(ROWS[["c"]]), expected)


def test_an_update_whose_rows_all_wait_is_not_overwritten(tmp_path):
    path, place = tmp_path / "fit.parquet", {"db": duckdb.connect(), "into": "fit", "replace": True}
    in_table = sqlte.fit(ROWS, SPEC, half_life="2d", **place)
    in_table.save(path)
    in_file = sqlte.load(path)
    for update in (lambda rows: in_file.update(rows).save(path), lambda rows: in_table.update(rows, **place)):
        update(ROWS[4:])
        with pytest.raises(SqlteError, match="retry"):
            update(ROWS[5:])


@pytest.mark.parametrize("keys", [*MOVING, {"as_of": "latest", "window": "9d"}], ids=str)
def test_the_latest_time_is_the_moment_that_rows_are_compared_with(keys, caplog):
    model = sqlte.fit(ROWS, SPEC, **keys)
    model.transform(ROWS[4:])
    assert "as_of" not in caplog.text
    model.transform(ROWS[3:])
    assert "time 1970-01-03 00:00:00, before the fit's `as_of` of 1970-01-04" in caplog.text


def test_the_table_has_a_row_for_each_window():
    model = sqlte.fit(ROWS, SPEC, window=["1d", "all"], as_of="1970-01-05")
    assert model.table("c")[["window", "c", "n"]].to_numpy().tolist() == [
        ["1d", "z", 2],
        *(["all", name, 2] for name in "abz"),
    ]
    assert "3 groups" in repr(model)


def test_only_an_update_with_a_half_life_moves_the_moment():
    with pytest.raises(SqlteError, match="Only a fit with `half_life`"):
        sqlte.fit(ROWS, SPEC, as_of="1970-01-05").update(LATER, as_of="1970-01-09")
    with pytest.raises(SqlteError, match="another spec"):
        sqlte.fit(ROWS, SPEC, half_life="2d").transform(LATER, as_of="1970-01-09")
