"""Rendered SQL, which is also dbt's, and Python use each other's fits with the same numbers, or refuse to."""

from pathlib import Path

import duckdb
import pytest

import sqlte

QUOTIENT = {"target": "y", "derive": {"z": "x // 10"}, "features": ["z"], "m": 0}
HOUR = QUOTIENT | {"derive": {"z": "hour(t)"}}


@pytest.fixture
def db():
    with duckdb.connect() as connection:
        yield connection.execute(
            """SET TimeZone = 'UTC';
            CREATE TABLE rows AS SELECT x::DOUBLE AS x, t::TIMESTAMPTZ AS t, y
            FROM (VALUES (15, '2027-01-01 09:00', 1), (19, '2027-01-01 18:00', 9), (25, '2027-01-01 18:00', 9))
            AS given(x, t, y)"""
        )


def rendered(db, spec, fit="fit", table="rows"):
    return db.sql(sqlte.render(table, spec, step="transform", model=fit)).df().iloc[:, -1].tolist()


def render_fit(db, spec, name="fit", **keys):
    db.execute(f"CREATE OR REPLACE TABLE {name} AS {sqlte.render('rows', spec, step='fit', **keys)}")
    return sqlte.load(name, db=db)


@pytest.mark.parametrize("maker", ["python", "sql", "version 0.1"])
def test_a_quotient_is_what_it_was_in_the_fit(db, maker):
    if maker == "python":
        sqlte.fit("rows", QUOTIENT, db=db, into="fit")
    elif maker == "sql":
        render_fit(db, QUOTIENT)
    else:  # which learned 1 for 15.0 and 9 for 19.0
        db.read_parquet(str(Path(__file__).parents[1] / "fixtures" / "fit_v1_quotient.parquet")).create("fit")
    first, updated = ([1, 9, 5], [1, 9, 9]) if maker == "version 0.1" else ([5, 5, 9], [5, 5, 9])
    assert rendered(db, QUOTIENT) == sqlte.load("fit", db=db).transform("rows", db=db)["te_z"].tolist() == first
    later = render_fit(db, QUOTIENT, "later", model="fit")
    assert rendered(db, QUOTIENT, "later") == later.transform("rows", db=db)["te_z"].tolist() == updated


def test_a_fit_from_python_needs_a_session_in_utc(db):
    sqlte.fit("rows", HOUR, db=db, into="fit")
    assert rendered(db, HOUR) == [1, 9, 9]
    with pytest.raises(duckdb.Error, match="read zoned timestamps in UTC"):
        rendered(db.execute("SET TimeZone = 'Asia/Tokyo'"), HOUR)


def test_a_fit_from_another_zone_is_used_only_in_that_zone(db):
    assert render_fit(db, HOUR).transform("rows", db=db)["te_z"].tolist() == [1, 9, 9]
    db.execute("SET TimeZone = 'Asia/Tokyo'")
    assert render_fit(db, QUOTIENT).transform("rows", db=db)["te_z"].tolist() == [5, 5, 9]
    model = render_fit(db, HOUR)
    assert rendered(db, HOUR) == db.sql(model.sql("rows")).df()["te_z"].tolist() == [1, 9, 9]
    with pytest.raises(sqlte.SqlteError, match="'z' from a zoned timestamp in Asia/Tokyo"):
        model.transform("rows", db=db)
    with pytest.raises(duckdb.Error, match="read zoned timestamps in Asia/Tokyo"):
        db.execute("SET TimeZone = 'UTC'").sql(model.sql("rows")).df()
