"""Spark. A result is a lazy DataFrame: nothing runs until the caller acts on it."""

import re
from contextlib import ExitStack
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from sqlte.engines.warehouse import Warehouse

# Set otherwise, these change what the text of a query means. Views and DataFrames keep their own.
_SETTINGS = {
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.legacy.exponentLiteralAsDecimal.enabled": "false",
    "spark.sql.groupByOrdinal": "true",
    "spark.sql.orderByOrdinal": "true",
}


class Spark(Warehouse):
    dialect = "spark"
    default_schema_sql = "current_catalog(), current_schema()"
    errors = (PySparkException, Py4JJavaError)
    before_check = r"USER_RAISED_EXCEPTION\] "

    def __init__(self, session: Any, writes: bool, cleanup: ExitStack) -> None:
        super().__init__(cleanup)
        self.session, self.is_lazy = session, not writes
        self._frames: dict[str, DataFrame] = {}
        for name, value in _SETTINGS.items():
            if (before := session.conf.get(name, value)).lower() != value:
                session.conf.set(name, value)
                self.at_end(session.conf.set, name, before)

    def adopt(self, data: object) -> str | None:
        return self._name(data) if isinstance(data, DataFrame) else None

    def columns(self, table: str) -> list[str]:
        return list(self.frame(f"SELECT * FROM {table}").columns)

    def frame(self, sql: str) -> Any:
        """DataFrames go in as parameters, so that no temporary view stays behind."""
        text = sql.replace("{", "{{").replace("}", "}}") if self._frames else sql
        for name in self._frames:
            text = text.replace(f"FROM `{name}`", f"FROM {{{name}}}")
        return self.session.sql(text, **self._frames)

    def named_frame(self, sql: str, names: list[str]) -> Any:
        return self.frame(sql)

    def fetch(self, sql: str) -> pa.Table:
        return self.frame(sql).toArrow()

    def execute(self, statement: str) -> None:
        self.frame(statement)

    def store(self, table: str, sql: str, replace: bool) -> None:
        self.store_by_renaming(table, sql, replace, self.session.catalog.tableExists(table))

    def upload(self, rows: pa.Table) -> str:
        return self._name(self.session.createDataFrame(rows, from_arrow_schema(rows.schema, prefer_timestamp_ntz=True)))

    def explain(self, error: Exception) -> str:
        """Without Java's stack, or the plan."""
        return re.sub(r"\n\t.*|(?s:;\n.*)", "", super().explain(error))

    def _name(self, frame: DataFrame) -> str:
        name = f"sqlte_frame_{len(self._frames)}"
        # Spark drops the cache of a parameter when it is done with it, so it gets a copy of the plan.
        self._frames[name] = frame.where("TRUE")
        return f"`{name}`"
