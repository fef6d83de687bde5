"""What is particular to a URL, to PostgreSQL and to Spark."""

import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
import reference
import servers
from click.testing import CliRunner

import sqlte
from sqlte.cli import main
from sqlte.engines import connect

from .databases import by_id, new_name

pytestmark = pytest.mark.warehouse

ROWS = pd.DataFrame({"id": range(20), "c": list("abcab") * 4, "y": [row**2 % 7 for row in range(20)]})
SPEC = {"target": "y", "features": ["c"], "m": 1, "key": "id"}
FLAGS = ["-t", "y", "-f", "c", "--m", "1", "--key", "id"]


def test_the_command_line_with_a_url(postgres, tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(main, [*map(str, arguments), "--db", postgres.db.replace("+psycopg", "")])
        assert result.exit_code == 0, result.output
        return result.output

    whole, fit, encoded = postgres.load(ROWS), new_name(), new_name()
    assert "20 rows" in run("run", whole, *FLAGS, "--into", encoded)
    reference.assert_close(postgres.read(encoded), reference.encode(ROWS, SPEC))
    run("fit", postgres.load(ROWS[:8]), *FLAGS, "--into", fit)
    run("update", fit, postgres.load(ROWS[8:]), "--batch", "monday")
    run("fit", whole, *FLAGS, "-o", tmp_path / "fit.parquet")
    for model in (fit, tmp_path / "fit.parquet"):
        run("transform", model, whole, "-o", tmp_path / "out.csv", "--replace")
        reference.assert_close(by_id(pd.read_csv(tmp_path / "out.csv")), reference.encode(ROWS, SPEC, ROWS))


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/x",
        "postgresql://me:x@hunter2@127.0.0.1:{port}/x",
        "postgresql://me@127.0.0.1:{port}/x?password=hunter2",
        "postgresql://me:hunter2@127.0.0.1:port/x",
        "postgresql:/me:hunter2@127.0.0.1:{port}/x",
        "host=127.0.0.1 port={port} password=hunter2",
        "mysql://me:hunter2@127.0.0.1:{port}/x",
    ],
)
def test_no_message_shows_a_password(url):
    with pytest.raises(sqlte.SqlteError) as raised:
        sqlte.encode("t", SPEC, db=url.format(port=servers.free_port()))
    assert "hunter2" not in str(raised.value)
    assert raised.value.__cause__ is None


@pytest.mark.parametrize("package", ["sqlalchemy", "psycopg"])
def test_a_missing_driver_is_named(package):
    script = f"import sys; sys.modules['{package}'] = None; from sqlte.cli import main; main()"
    url = f"postgresql://127.0.0.1:{servers.free_port()}/x"
    done = subprocess.run(
        [sys.executable, "-c", script, "run", "t", *FLAGS, "--db", url], capture_output=True, text=True
    )
    assert "extra `postgres`" in done.stderr
    assert "Traceback" not in done.stderr


def test_ctrl_c_cancels_the_query(postgres):
    slow, into = new_name(), new_name()
    postgres.query(f"CREATE VIEW {slow} AS SELECT *, pg_sleep(id)::text AS nap FROM {postgres.load(ROWS)}")
    command = [sys.executable, "-m", "sqlte", "run", slow, *FLAGS, "--db", postgres.db, "--into", into]

    def running():
        return len(
            postgres.query("SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'CREATE TABLE%'")
        )

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not running():
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert not running()
    assert into not in postgres.tables()


def test_postgres_types_come_back_and_match_a_fit_from_python(postgres):
    table = new_name()
    postgres.query(
        f"CREATE TYPE {table}_mood AS ENUM ('a', 'b', 'c'); CREATE TABLE {table} AS "
        f"SELECT id, c::{table}_mood AS mood, md5(c)::uuid AS token, c::varchar(5) AS short, c::char(3) AS padded, "
        "ascii(c)::numeric(9, 2) AS code, ascii(c)::smallint AS small, y::real AS y, "
        f"NULLIF(id, 0) + 9007199254740992 AS long, jsonb_build_object('k', c) AS document FROM {postgres.load(ROWS)}"
    )
    features = ["mood", "token", "short", "padded", "code", "small"]
    result = by_id(sqlte.fit(table, SPEC, features=features, db=postgres.engine).transform(table, db=postgres.engine))
    expected = reference.encode(ROWS, SPEC, ROWS)["te_c"]
    reference.assert_close(result, pd.DataFrame({f"te_{name}": expected for name in features}))
    assert (result["long"][1], result["document"][0]) == (2**53 + 1, '{"k": "a"}')


def test_postgres_replaces_no_other_table(postgres):
    rows, name = postgres.load(ROWS), new_name()
    postgres.query(f"CREATE SCHEMA mine; CREATE TABLE public.{name} AS SELECT 1 AS id")
    sqlte.encode(rows, SPEC, db=f"{postgres.db}?options=-csearch_path=mine,public", into=name, replace=True)
    assert (len(postgres.read(f"public.{name}")), len(postgres.read(f"mine.{name}"))) == (1, 20)
    with pytest.raises(sqlte.SqlteError, match="63 bytes"):
        sqlte.encode(rows, SPEC, db=postgres.db, into="t" * 64, replace=True)


def test_a_spark_frame_is_not_read_until_the_result_is(spark):
    result = sqlte.encode(spark.frame(ROWS).where("assert_true(id < 0, 'was read') IS NULL"), SPEC)
    assert result.columns == ["id", "c", "y", "te_c"]
    with pytest.raises(Exception, match="was read"):
        result.collect()


def test_a_spark_frame_keeps_its_cache_and_leaves_no_view(spark):
    frame, tables = spark.frame(ROWS.assign(**{"{x}": 1})).cache(), spark.tables()
    result = sqlte.encode(frame, SPEC, prefix="{te}_")
    assert frame.storageLevel.useMemory
    assert spark.tables() == tables
    reference.assert_close(by_id(result), reference.encode(ROWS, SPEC | {"prefix": "{te}_"}))


def test_a_spark_frame_is_fitted_into_a_table(spark):
    frame = spark.frame(ROWS)
    model = sqlte.fit(frame, SPEC, into=new_name())
    reference.assert_close(by_id(model.transform(frame)), reference.encode(ROWS, SPEC, ROWS))
    assert len(model.table("c")) == 3


@pytest.mark.parametrize("name", ["clickhouse", pytest.param("clickhouse_server", marks=pytest.mark.drivers)])
def test_clickhouse_takes_a_query_past_its_default_size(request, name):
    database = request.getfixturevalue(name)
    with connect(database.db) as engine:
        assert engine.fetch(f"SELECT length('{'x' * 300_000}')")[0].to_pylist() == [300_000]
    assert database.query("SELECT getSetting('max_query_size')").iloc[0, 0] == 262_144
