"""ClickHouse inside this process: a session of chdb."""

import re
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sqlte.compiler.macros import call_cached, macros
from sqlte.engines.base import unique_name
from sqlte.engines.warehouse import Warehouse


class ClickHouse(Warehouse):
    dialect = "clickhouse"
    errors = (RuntimeError,)  # all that chdb raises
    before_check = "DB::Exception: "

    def __init__(self, session: Any, cleanup: ExitStack) -> None:
        super().__init__(cleanup)
        self.session = session

    def fetch(self, sql: str) -> pa.Table:
        # Unlike ClickHouse's Arrow, its Parquet tells dates and timestamps from integers.
        return pq.read_table(pa.BufferReader(self.session.query(sql, "Parquet").bytes()))

    def execute(self, statement: str) -> None:
        self.session.query(statement)

    def store(self, table: str, sql: str, replace: bool) -> None:
        super().store(f"{table} ENGINE = MergeTree ORDER BY ()", sql, replace)

    def explain(self, error: Exception) -> str:
        return re.sub(r"(?s)\.? In scope .*", ".", super().explain(error))

    def upload(self, rows: pa.Table) -> str:
        name = unique_name()
        with tempfile.TemporaryDirectory(prefix="sqlte-") as folder:
            pq.write_table(rows, path := Path(folder) / "rows.parquet")
            file = macros.text(call_cached("dialect", self.dialect), str(path))
            self.execute(f"CREATE TEMPORARY TABLE {name} AS SELECT * FROM file({file}, Parquet)")
        self.at_end(self.execute, f"DROP TEMPORARY TABLE {name}")
        return name
