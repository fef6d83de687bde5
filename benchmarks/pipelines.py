"""Encoding where the data is: PostgreSQL against a round trip through pandas, and Spark against DuckDB."""

import multiprocessing
import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg

import sqlte
from benchmarks.harness import Comparison, assert_equal, skewed_table, timed
from tests import servers

CARDINALITIES = (100, 1_000, 10_000)
FEATURES = ["c0", "c1", "c2"]
OUTPUTS = [f"te_{feature}" for feature in FEATURES]
SPEC = {"target": "y", "features": FEATURES, "m": 20}


def run() -> Iterator[Comparison]:
    yield from on_postgres(2_000_000)
    yield from on_spark(10_000_000)


def on_postgres(rows: int) -> Iterator[Comparison]:
    """Both sides take their folds from one column, so that their results can be compared."""
    table = skewed_table(rows, CARDINALITIES).assign(id=np.arange(rows), fold=np.arange(rows) * 5 // rows)
    with servers.postgres() as url:
        _copy(table, url, "sales")
        with psycopg.connect(_for_psycopg(url), autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE sales")
        ours, our_memory = _in_a_new_process(_in_the_database, url)
        theirs, their_memory = _in_a_new_process(_through_pandas, url)
        results = (
            pd.read_sql(f"SELECT {', '.join(OUTPUTS)} FROM {name} ORDER BY id", url) for name in ("ours", "theirs")
        )
        assert_equal(*results)
    work, against = f"PostgreSQL, {rows:,} rows into a table", "read_sql, scikit-learn and COPY"
    yield Comparison(work, against, ours, theirs, goal=2)
    yield Comparison(f"{work}: Python's peak memory", against, our_memory, their_memory, unit="MB")


def on_spark(rows: int) -> Iterator[Comparison]:
    spec = {"target": "y", "features": [*FEATURES, ["c0", "c1"]], "key": "id"}
    settings = {"spark.executor.memory": "3g", "spark.driver.memory": "2g", "spark.sql.shuffle.partitions": 8}
    with tempfile.TemporaryDirectory() as folder:
        source, by_spark, by_duckdb = (f"{folder}/{name}.parquet" for name in ("source", "spark", "duckdb"))
        skewed_table(rows, (10, 100, 1_000)).assign(id=np.arange(rows)).to_parquet(source)
        query = sqlte.render(source, spec)
        theirs, _ = timed(lambda: duckdb.sql(query).write_parquet(by_duckdb), most=1)
        with servers.spark("local-cluster[2,1,3072]", **settings) as spark:
            ours, _ = timed(lambda: sqlte.encode(spark.read.parquet(source), spec).write.parquet(by_spark), most=1)
            executors = len(spark.sparkContext.statusTracker().getExecutorInfos()) - 1
        assert executors == 2, executors
        assert_equal(
            *(
                duckdb.sql(f"FROM '{path}' SELECT id, COLUMNS('^te_') ORDER BY id").df()
                for path in (f"{by_spark}/*.parquet", by_duckdb)
            )
        )
    yield Comparison(f"Spark with two executors, {rows:,} rows of Parquet", "sqlte on DuckDB", ours, theirs)


def _in_the_database(url: str) -> float:
    encode = sqlte.encode
    return timed(lambda: encode("sales", SPEC, fold="fold", db=url, into="ours"), most=1)[0]


def _through_pandas(url: str) -> float:
    from sklearn.model_selection import PredefinedSplit
    from sklearn.preprocessing import TargetEncoder

    def round_trip() -> None:
        table = pd.read_sql("SELECT * FROM sales", url)
        encoder = TargetEncoder(smooth=SPEC["m"], target_type="continuous", cv=PredefinedSplit(table["fold"]))
        table[OUTPUTS] = encoder.fit_transform(table[FEATURES], table["y"])
        _copy(table, url, "theirs")

    return timed(round_trip, most=1)[0]


def _copy(table: pd.DataFrame, url: str, name: str) -> None:
    table[:0].to_sql(name, url, index=False)
    text = table.to_csv(index=False, header=False)
    with (
        psycopg.connect(_for_psycopg(url)) as connection,
        connection.cursor().copy(f"COPY {name} FROM STDIN CSV") as copy,
    ):
        copy.write(text)


def _for_psycopg(url: str) -> str:
    return url.replace("+psycopg", "")


def _in_a_new_process(work: Callable[[str], float], url: str) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work, url).result()


def _measured(work: Callable[[str], float], url: str) -> tuple[float, float]:
    """Seconds, and the process's peak memory in MB. getrusage would count the parent's."""
    seconds = work(url)
    return seconds, int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
