"""Finds the engine for what a user passed as `db`. An engine's driver is imported only when it is used."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import duckdb

from sqlte.engines.base import Engine
from sqlte.engines.duck import DuckDB
from sqlte.engines.urls import engine_at
from sqlte.errors import SqlteError
from sqlte.jobs.settings import Settings


@contextmanager
def connect(db: Any, data: Any, settings: Settings, writes: bool = False) -> Iterator[Engine]:
    """The engine for one job on `data`. Inside, the engine's errors become SqlteError."""
    with ExitStack() as cleanup:
        engine = _engine(database_for(db, data), settings, writes, cleanup)
        with engine.translating_errors():
            yield engine


def database_for(db: Any, data: Any) -> Any:
    """A Spark DataFrame brings its own."""
    return data.sparkSession if db is None and _is_a(data, "pyspark", "DataFrame") else db


def _engine(db: Any, settings: Settings, writes: bool, cleanup: ExitStack) -> Engine:
    if writes and db is None:
        raise SqlteError("`into` names a table, so it needs `db`. Name the database, or leave `into` out.")
    if _is_a(db, "sqlalchemy", "URL", "Engine", "Connection") or (isinstance(db, str) and _is_url(db)):
        return engine_at(db, cleanup)
    if db is None or isinstance(db, str | os.PathLike | duckdb.DuckDBPyConnection):
        return DuckDB(db, settings, writes, cleanup)
    if _is_a(db, "pyspark", "SparkSession"):
        from sqlte.engines.spark import Spark

        return Spark(db, writes, cleanup)
    if _is_a(db, "chdb", "Session"):
        from sqlte.engines.clickhouse import ClickHouse

        return ClickHouse(db, cleanup)
    raise SqlteError(
        "`db` must be a DuckDB file or connection, a SQLAlchemy URL or engine, a SparkSession or a chdb session, "
        f"not a {type(db).__name__}."
    )


def _is_url(db: str) -> bool:
    """A mistyped URL counts too: taken for a file's path, it would be shown with its password."""
    return bool(re.match(r"[\w+]{2,}:(//|.*@)|.*\bpassword=", db))


def _is_a(value: object, package: str, *classes: str) -> bool:
    """isinstance, without importing the package."""
    return any(own.__module__.split(".")[0] == package and own.__name__ in classes for own in type(value).__mro__)
