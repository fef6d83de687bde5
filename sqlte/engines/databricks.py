"""A Databricks SQL warehouse. Its SQL is Spark's."""

import json
from collections.abc import Iterator

import pyarrow as pa

from sqlte.engines.alchemy import Alchemy
from sqlte.engines.driver_types import sql_type

_MOST_BYTES = 900_000  # of the 1 MB that a statement's parameters may have


class Databricks(Alchemy):
    name = "databricks"
    dialect = "spark"
    default_schema_sql = "current_catalog(), current_schema()"
    before_check = r"USER_RAISED_EXCEPTION\] "

    def commit(self) -> None:
        """Each statement commits itself."""

    def fetch(self, sql: str) -> pa.Table:
        with self.cursor(sql) as cursor:
            return cursor.fetchall_arrow()

    def insert(self, table_name: str, rows: pa.Table) -> None:
        """A statement may have only 255 parameters, so many rows go in one, as a JSON array of arrays of texts."""
        cells = [f"CAST(cells[{i}] AS {sql_type(field.type, self.dialect)})" for i, field in enumerate(rows.schema)]
        statement = f"""
            INSERT INTO {table_name}
            SELECT {", ".join(cells)}
            FROM (SELECT explode(from_json(:rows, 'ARRAY<ARRAY<STRING>>')) AS cells)
        """
        for text in _as_json(rows):
            with self.cursor(statement, {"rows": text}):
                pass


def _as_json(rows: pa.Table) -> Iterator[str]:
    lines: list[str] = []
    size = 0
    for row in zip(*(column.cast(pa.string()).to_pylist() for column in rows.columns), strict=True):
        line = json.dumps(row)
        if lines and size + len(line) > _MOST_BYTES:
            yield f"[{','.join(lines)}]"
            lines, size = [], 0
        lines.append(line)
        size += len(line) + 1
    yield f"[{','.join(lines)}]"
