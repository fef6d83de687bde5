"""`derive` is DuckDB SQL, and gives DuckDB's values everywhere."""

import numpy as np
import pandas as pd
import pytest
import reference

import sqlte

from .expressions import check_values


def test_expressions_have_duckdbs_values(host):
    check_values(host)


def test_derived_targets_and_features(host):
    times = pd.date_range("2021-01-01", periods=40, freq="8h")
    rows = pd.DataFrame({"id": range(40), "timestamp": times, "meter": [0, 1] * 20, "reading": np.arange(40) % 7})
    derive = {"y": "ln(1 + reading)", "hour": 'hour("timestamp")', "late": "hour / 16 > 0.25"}
    spec = {"target": "y", "features": ["meter", ["meter", "hour"], "late"], "m": 2, "key": "id"}
    whole = rows.assign(y=np.log1p(rows["reading"]), hour=times.hour, late=times.hour > 4)
    reference.assert_close(host.encode(rows, spec, derive=derive), reference.encode(whole, spec))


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
