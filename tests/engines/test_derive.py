"""`derive` is DuckDB SQL, and gives DuckDB's values everywhere."""

from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import reference

import sqlte

from .databases import by_id
from .expressions import check_values

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_expressions_have_duckdbs_values(database):
    check_values(database)


def test_derived_targets_and_features(database):
    times = pd.date_range("2021-01-01", periods=40, freq="8h")
    rows = pd.DataFrame({"id": range(40), "timestamp": times, "meter": [0, 1] * 20, "reading": np.arange(40) % 7})
    derive = {"y": "ln(1 + reading)", "hour": 'hour("timestamp")', "late": "hour / 16 > 0.25"}
    spec = {"target": "y", "features": ["meter", ["meter", "hour"], "late"], "m": 2, "key": "id"}
    whole = rows.assign(y=np.log1p(rows["reading"]), hour=times.hour, late=times.hour > 4)
    reference.assert_close(database.encode(rows, spec, derive=derive), reference.encode(whole, spec))


@pytest.mark.parametrize("type_", [int, float, Decimal])
def test_a_quotient_is_whole_for_every_type_of_number(type_):
    rows = pd.DataFrame({"x": [type_(n) for n in (-15, 15, 19, 25)], "y": 1.0})
    model = sqlte.fit(rows, target="y", derive={"z": "'k' || x // 10"}, features=["z"])
    assert model.table("z").set_index("z")["n"].to_dict() == {"k-1": 1, "k1": 2, "k2": 1}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 + x // 2 * 3", 10),
        ("3 * x // 2 // 2 - 1", 4),
        ("-x // -2", 3),
        ("x*-1//2+1", -2),
        ("x ** 2 // 2 ** 3", 7),
        ("x // 25e-1::double", 3),
        ("(x + 1) // (x // 2) % 5", 2),
        ("CASE WHEN x // 2 = 3 THEN x ELSE 0 END // 2", 3),
        ("greatest(x // 2, 1) / 2", 1.5),
        ("length('a // b') // 4 -- c // d", 1),
        ("x /* // */ // 2", 3),
        ("{'end': x}.end // 2", 3),
        ("[x, 1][2 // 1.5] // 2", 3),
        ("(x // 2 BETWEEN 3 AND x // 2)::int", 1),
    ],
)
def test_the_operands_of_a_quotient_are_found(expression, expected):
    model = sqlte.fit(pd.DataFrame({"x": [7.5], "y": 1}), target="y", derive={"z": expression}, features=["z"])
    assert model.table("z")["z"].tolist() == [expected]


def test_a_fit_of_version_0_1_keeps_the_fraction_of_a_quotient():
    """It learned 1 for 15.0 and 9 for 19.0, by `x // 10`."""
    model, rows = sqlte.load(FIXTURES / "fit_v1_quotient.parquet"), pd.DataFrame({"x": [15, 19], "y": [1, 9]})
    for later in (model, model.update(rows)):
        assert later.transform(rows)["te_z"].tolist() == [1, 9]
        assert duckdb.sql(later.sql("rows")).order("x").df()["te_z"].tolist() == [1, 9]


def test_a_fit_of_version_0_1_takes_integers_as_they_come():
    """It derives `month(d + n)`, which DuckDB refuses for a 64-bit n."""
    sql = sqlte.load(FIXTURES / "fit_v1_collated.parquet").sql("t")
    db = duckdb.connect().execute("CREATE TABLE t AS SELECT DATE '2027-01-01' AS d, 40 AS n, 'Audi' AS c")
    assert db.sql(sql).df()["te_due"].tolist() == [9]


@pytest.mark.warehouse
def test_a_fit_of_version_0_1_derives_by_its_own_sql(postgres):
    """Its `x // 10` and `regexp_matches(s, '\\d')` would be translated otherwise today."""
    model = sqlte.load(FIXTURES / "fit_v1_postgres.parquet")
    table = postgres.load({"x": [19, 21], "s": ["7", "d"], "y": [1, 9]})
    for later in (model, model.update(table, db=postgres.db)):
        for encoded in (later.transform(table, db=postgres.db), postgres.query(later.sql(table, dialect="postgres"))):
            assert by_id(encoded)[["te_tens", "te_digit"]].to_numpy().tolist() == [[1, 1], [9, 9]]
    with pytest.raises(Exception, match="the column x was integer in training"):
        postgres.query(model.sql(postgres.load({"x": [19.0], "s": ["7"]}), dialect="postgres"))


def render(expression, dialect="duckdb"):
    return sqlte.render("t", target="y", features=["v"], derive={"v": expression}, key="id", dialect=dialect)


@pytest.mark.parametrize(
    "expression",
    [
        *["a", "'a;b'", "NULL", "TRUE", "-a", "NOT a", "(a)", "a.b", "a[1]", "a[1:2]", "[a, b]", "{'k': a}", "a->>'k'"],
        *[
            "a IS NULL",
            "a NOT IN (1, 2)",
            "a COLLATE nocase",
            "a AT TIME ZONE 'UTC'",
            "INTERVAL 1 DAY + a",
            "a.lower()",
        ],
        *["CASE a WHEN 1 THEN 2 END", "try_cast(a AS INT)", "a SIMILAR TO 'x'", "list_filter(a, x -> x > 0)[1]"],
        *["greatest(a, b)", "list_max(a)", "hash(a) % 10", "a -- why", "a /* why */ + 1", "a & 1"],
    ],
)
def test_scalar_expressions_are_accepted(expression):
    assert expression in render(expression)


@pytest.mark.parametrize(
    "expression",
    [
        *["1; DROP TABLE t", "a;", "DROP TABLE t", "SELECT 1", "(SELECT 1)", "a IN (SELECT 1)", "(FROM t)"],
        *["EXISTS (SELECT 1)", "a AS b", "a, b", "a) OR (b", "*", "COLUMNS('a')", "unnest(a)", "?", "$1", "-- a"],
        *["avg(a)", "mean(a)", "fsum(a)", "count(*)", "lag(a) OVER ()", "random()", "uuidv7()", "nextval('s')"],
    ],
)
def test_anything_else_is_refused(expression):
    with pytest.raises(sqlte.SqlteError, match="derive"):
        render(expression)


@pytest.mark.parametrize("expression", ["yearweek(a)", "hash(a)", "substr(a, -2)", "a::decimal(9, 1)", "lpad(a, 2)"])
def test_what_may_differ_is_refused_elsewhere(expression):
    with pytest.raises(sqlte.SqlteError, match=r"cannot be translated to spark.*other values"):
        render(expression, "spark")


def test_snowflake_finds_lower_case_names_in_upper_case():
    assert 'EXTRACT(HOUR FROM "TIMESTAMP") AS BIGINT) + "Mixed"' in render('hour("timestamp") + Mixed', "snowflake")


@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        ('"a b"."c;d"', "postgres"),
        ("db.Sales.t", "snowflake"),
        ("`a b`.`c--d`", "spark"),
        ("my-project.d.t", "bigquery"),
    ],
)
def test_table_names(name, dialect):
    assert f"FROM {name} AS " in sqlte.render(name, target="y", features=["c"], key="id", dialect=dialect)


@pytest.mark.parametrize("name", ["t; DROP TABLE t", "t u", "t --", "(SELECT 1)", "f(1)", "t, u", "t WHERE 1 = 1", ""])
@pytest.mark.parametrize("dialect", ["duckdb", "spark", "bigquery"])
def test_only_a_name_is_a_table(name, dialect):
    with pytest.raises(sqlte.SqlteError, match="not a table's name"):
        sqlte.render(name, target="y", features=["c"], key="id", dialect=dialect)
