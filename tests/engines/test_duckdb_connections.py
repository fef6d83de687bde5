"""A caller's DuckDB connection changes no number, and comes back as it was lent."""

import os
import subprocess
import sys

import duckdb
import pandas as pd
import pytest
import reference

import sqlte

from .databases import by_id

ROWS = pd.DataFrame(
    {
        "id": range(24),
        "c": ["a", "A", "b", None] * 6,
        "at": pd.date_range("2024-03-30 20:00", periods=24, freq="5h", tz="UTC"),
        "y": [row**2 % 7 for row in range(24)],
    }
)
DERIVE = {"half": "(id / 2) % 2", "date": 'month("at") * 100 + day("at")'}
DERIVED = ROWS.assign(half=ROWS["id"] / 2 % 2, date=ROWS["at"].dt.month * 100 + ROWS["at"].dt.day)
SPEC = {"target": "y", "features": ["c"], "m": 1, "key": "id"}
SETTINGS = [
    "TimeZone = 'Asia/Tokyo'",
    "Calendar = 'hebrew'",
    "default_collation = 'nocase'",
    "default_order = 'DESC'",
    "default_null_order = 'NULLS_FIRST'",
    "integer_division = true",
    "ieee_floating_point_ops = false",
    "preserve_insertion_order = false",
    "preserve_identifier_case = false",
    "arrow_lossless_conversion = true",
    "errors_as_json = true",
]


@pytest.fixture
def db():
    with duckdb.connect() as connection:
        connection.from_df(ROWS).create("sales")
        yield connection


def settings_of(connection):
    return connection.execute("SELECT name, value FROM duckdb_settings() ORDER BY name ASC").fetchall()


def objects_of(connection):
    return set(connection.execute("SELECT table_name FROM information_schema.tables").fetchall())


@pytest.mark.parametrize("in_transaction", [False, True])
@pytest.mark.parametrize("holdout", [{}, {"time": "at", "window": "2d"}], ids=["kfold", "time"])
def test_no_setting_changes_a_number_or_is_changed(db, holdout, in_transaction):
    for setting in SETTINGS:
        db.execute(f"SET {setting}")
    if in_transaction:
        db.begin()
    spec, before = SPEC | holdout | {"features": ["c", "half", "date"]}, (settings_of(db), objects_of(db))
    result = sqlte.encode("sales", spec, derive=DERIVE, db=db, threads=1)
    assert list(result["id"]) == list(ROWS["id"])
    reference.assert_close(result, reference.encode(DERIVED, spec))
    model = sqlte.fit("sales", spec | {"window": None, "time": None}, derive=DERIVE, db=db)
    assert len(model.table("c")) == 4
    with pytest.raises(sqlte.SqlteError, match=r"^The target z is infinite"):
        sqlte.encode("sales", SPEC, target="z", derive={"z": "y / 0"}, db=db)
    assert (settings_of(db), objects_of(db)) == before


def test_the_connection_still_follows_its_database(db):
    db.execute("SET GLOBAL default_order = 'DESC'")
    sqlte.encode("sales", SPEC, db=db)
    db.execute("SET GLOBAL default_order = 'ASC'")
    assert db.execute("SELECT id FROM sales ORDER BY id").fetchall()[0] == (0,)


@pytest.mark.parametrize("in_transaction", [False, True])
@pytest.mark.parametrize("view", ["VIEW local", "TEMP VIEW local", 'VIEW "my ""view"""'])
def test_a_view_is_computed_as_its_owner_sees_it(db, view, in_transaction):
    db.execute("SET TimeZone = 'Asia/Tokyo'; SET integer_division = true; SET VARIABLE width = 5")
    db.execute(f"""CREATE {view} AS SELECT id, y, hour("at") / getvariable('width') AS c FROM sales""")
    if in_transaction:
        db.begin()
    name = view.partition("VIEW ")[2]
    seen = db.execute(f"FROM {name}").df()
    result = sqlte.encode(name, SPEC, db=db)
    assert list(result["c"]) == list(seen["c"]) == list((ROWS["at"].dt.hour + 9) % 24 // 5)
    reference.assert_close(result, reference.encode(seen, SPEC))


def test_a_job_is_part_of_an_open_transaction(db):
    db.execute("CREATE TYPE size AS ENUM ('small', 'large'); BEGIN; DELETE FROM sales WHERE id >= 20")
    db.execute("CREATE TEMP TABLE typed AS SELECT *, 'large'::size AS size, uuid() AS token FROM sales")
    assert sqlte.encode("typed", SPEC, db=db, into="encoded") == 20
    assert db.table("encoded").types[:-1] == db.table("typed").types
    model = sqlte.fit("sales", SPEC, db=db, into="fit").update("typed", "again", db=db, into="fit", replace=True)
    expected = reference.encode(pd.concat([ROWS[:20]] * 2), SPEC, ROWS[:20])
    reference.assert_close(by_id(model.transform("sales", db=db)), expected)
    db.rollback()
    assert objects_of(db) == {("sales",)}


@pytest.mark.parametrize(
    ("data", "keys", "message"),
    [
        ("sales", {"target": "z", "derive": {"z": "y / 0"}}, "infinite"),
        ("sales", {"features": ["z"], "derive": {"z": "c::INTEGER"}}, "convert"),
        ("sales", {"into": "sales"}, "already exists"),
        ("sales", {"into": "nowhere.encoded"}, "nowhere"),
        ("nothing", {}, "nothing"),
    ],
)
def test_a_failure_loses_nothing_of_an_open_transaction(db, data, keys, message):
    db.execute("CREATE TABLE log (entry INTEGER); BEGIN; INSERT INTO log VALUES (1)")
    before = settings_of(db)
    with pytest.raises(sqlte.SqlteError, match=message):
        sqlte.encode(data, SPEC, db=db, **keys)
    db.commit()
    assert (db.execute("FROM log").fetchall(), settings_of(db)) == ([(1,)], before)


def test_a_connection_that_cannot_be_used_is_named(db):
    with pytest.raises(duckdb.Error):
        db.execute("BEGIN; SELECT error('mine')")
    with pytest.raises(sqlte.SqlteError, match="ROLLBACK"):
        sqlte.encode("sales", SPEC, db=db)
    db.close()
    with pytest.raises(sqlte.SqlteError, match="closed"):
        sqlte.encode("sales", SPEC, db=db)


@pytest.mark.parametrize("read_only", [False, True])
def test_a_file_that_the_caller_has_open_is_joined_and_left_as_it_was(tmp_path, read_only):
    with duckdb.connect(path := tmp_path / "shop.duckdb") as connection:
        connection.from_df(ROWS).create("sales")
    with duckdb.connect(path, read_only) as connection:
        before = settings_of(connection.execute("SET GLOBAL default_collation = 'nocase'"))
        reference.assert_close(sqlte.encode("sales", SPEC, db=path, memory_limit="1GB"), reference.encode(ROWS, SPEC))
        assert settings_of(connection) == before


@pytest.mark.parametrize("kind", ["none", "limits", "file", "connection"])
def test_no_job_may_download_an_extension(db, tmp_path, kind):
    duckdb.connect(tmp_path / "shop.duckdb").close()
    keys = {"limits": {"threads": 1}, "file": {"db": tmp_path / "shop.duckdb"}, "connection": {"db": db}}.get(kind, {})
    derive = {"may": "id >= 0 AND current_setting('autoinstall_known_extensions')"}
    assert list(sqlte.fit(ROWS, SPEC, features=["may"], derive=derive, **keys).table("may")["may"]) == [False]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.skipif(duckdb.__version__.startswith("1."), reason="DuckDB 1 starts threads when it is imported")
def test_a_forked_child_works_and_exits_cleanly():
    script = """
import os, signal, sys, pandas, sqlte

def work():
    rows = pandas.DataFrame({"c": ["a"] * 4, "t": range(4), "y": [1, 3, 5, 7]})
    assert list(sqlte.encode(rows, target="y", features=["c"], time="t", m=0)["te_c"][1:]) == [1, 2, 3]

for child_works in (False, True):
    work()
    if (child := os.fork()) == 0:
        signal.alarm(60)
        sys.exit(work() if child_works else 0)
    print(os.waitpid(child, 0)[1])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split() == ["0", "0"]
