"""Expressions that `derive` must compute alike everywhere, and rows on which engines tend to disagree."""

import datetime
import re

import duckdb
import pandas as pd
import pyarrow as pa

from sqlte.compiler import DUCKDB, read_spec
from sqlte.compiler.derive import standalone

ROWS = pa.table(
    {
        "id": [0, 1, 2, 3],
        "timestamp": pa.array(["2021-01-03 23:59:59.75", "2021-03-27 02:30:00", "2024-12-30 12:05:07", None]).cast(
            pa.timestamp("us")
        ),
        "d": [datetime.date(2021, 1, 3), datetime.date(2020, 2, 29), datetime.date(2025, 1, 1), None],
        "i": [7, -7, 250, None],
        "j": [2, 3, 100, None],
        "x": [2.5, -3.5, 1234.567, None],
        "p": [0.5, 10.0, 1000.0, None],
        "s": ["€a b,c", " 12 ", "A_b", None],
        "Code": ["12", "-3", "007", None],
        "b": [True, False, True, None],
    }
)
PARTS = "year quarter month day dayofmonth hour minute second week weekofyear weekday dayofweek isodow dayofyear epoch"
EXPRESSIONS = [f'{part}("timestamp")' for part in PARTS.split()] + re.split(
    r";\s+",
    r"""month(d); dayofweek(d); isodow(d); week(d); extract(dow FROM d); extract(isodow FROM d); extract(week FROM d);
    date_part('hour', "timestamp"); date_part('doy', d); hour("timestamp") // 6; weekday(d) IN (0, 6); last_day(d);
    date_trunc('hour', "timestamp"); date_trunc('day', "timestamp"); date_trunc('week', "timestamp");
    date_trunc('month', d); "timestamp"::date; date("timestamp"); d::timestamp; "timestamp" - INTERVAL 2 HOUR;
    strftime("timestamp", '%Y-%m %H:%M'); date_diff('day', d, "timestamp");
    date_diff('month', d, "timestamp"); date_diff('year', d, "timestamp"); date_diff('minute', d, d + INTERVAL 1 DAY);
    date_trunc('hour', "timestamp" + INTERVAL 1 DAY); date_diff('hour', d, "timestamp" + INTERVAL 1 DAY);
    ln(1 + p); ln(j); log(p); floor(log10(p)); log2(p); log(3, p); exp(p / 1000); sqrt(p); j ** 2; abs(i); sign(x);
    cos(x) * pi(); i / j; 1 / 3; i * 1.0 / 3; i // j; (i + 1) // (j - 1); i % j;
    x // 1; x // j % 3; p // 0.1; i * 1.5 // 2; 19.99 // 10; (i + 9007199254740993) // 1 - 9007199254740993;
    i - -1; floor(i / 10); ceil(x);
    round(x); round(x + 1, 1); round(x, -1); trunc(x); x::int; i::bigint; Code::int; (i / 2)::int; b::int;
    (x > 0)::int; floor(x)::int; i::double; i::varchar; b::varchar; d::varchar; greatest(i, 0); least(x, p, 3);
    coalesce(i, 0); nullif(i, 7); if(b, 1, 0); CASE WHEN i > 0 THEN 'p' ELSE 'n' END; i BETWEEN 0 AND 9; i IS NULL;
    NOT b; x IS DISTINCT FROM 2.5; lower(s); upper(s); length(s); trim(s); left(s, 2); right(s, 2); substr(s, 2, 2);
    substring(s, 3); s || '-' || Code; concat(s, '-', Code); replace(s, 'a', 'x'); split_part(s, ',', 2);
    s LIKE 'a%'; s ILIKE 'a%'; contains(s, 'a'); starts_with(s, 'A'); strpos(s, 'b'); regexp_matches(s, 'a.b');
    lpad(s, 7, 'x'); rpad(s, 3, 'x'); md5(Code); s || 'it''s \'; s || '${java.version}'""",
)


def translated(dialect):
    derive = {f"v{number}": expression for number, expression in enumerate(EXPRESSIONS)}
    return read_spec({"target": "y", "features": ["c"], "derive": derive}, {}, dialect).derive


def on_duckdb(expression):
    return standalone(expression, DUCKDB, whole_division=True)


def check_values(database):
    columns = ", ".join(f"{sql} AS {name}" for name, sql in translated(database.dialect).items())
    result = database.query(f"SELECT {columns} FROM {database.load(ROWS)} ORDER BY id")
    differences = {}
    for expression, name in zip(EXPRESSIONS, result, strict=True):
        expected = [plain(value) for (value,) in duckdb.from_arrow(ROWS).select(on_duckdb(expression)).fetchall()]
        if (found := list(map(plain, result[name]))) != expected:
            differences[expression] = found, expected
    assert not differences, differences


def plain(value):
    if pd.isna(value):
        return None
    if isinstance(value, datetime.date) or re.match(r"\d{4}-\d\d-\d\d", str(value)):
        return str(pd.Timestamp(value).tz_localize(None))
    return value if isinstance(value, str) else float(f"{float(value):.12g}")
