"""ClickHouse: a session of chdb inside this process, or a server through clickhouse-connect."""

import re
import tempfile
from abc import abstractmethod
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sqlte.compiler import Dialect
from sqlte.engines.base import unique_name
from sqlte.engines.warehouse import Warehouse

# A session or profile that sets these otherwise would silently get other numbers, or fewer rows.
_SETTINGS = {
    "join_default_strictness": "ALL",
    "enable_positional_arguments": "1",
    "aggregate_functions_null_for_empty": "0",
    "empty_result_for_aggregation_by_empty_set": "0",
    "transform_null_in": "0",
    "count_distinct_implementation": "uniqExact",
    "use_query_cache": "0",
    "limit": "0",
    "offset": "0",
    "output_format_parquet_string_as_string": "1",
    **{
        f"{what}_overflow_mode": "throw"
        for what in ("distinct", "group_by", "join", "read", "result", "set", "sort", "timeout", "transfer")
    },
}
_MERGE_TREE = "ENGINE = MergeTree ORDER BY ()"


class ClickHouse(Warehouse):
    dialect = "clickhouse"
    before_check = "DB::Exception: "
    can_keep = True

    def __init__(self, cleanup: ExitStack) -> None:
        super().__init__(cleanup)
        self._text = Dialect.named(self.dialect).text
        with self.translating_errors():
            self._pin_settings()

    @abstractmethod
    def run(self, sql: str, output_format: str | None = None) -> bytes: ...

    def fetch(self, sql: str) -> pa.Table:
        # Unlike ClickHouse's Arrow, its Parquet tells dates and timestamps from integers.
        return pq.read_table(pa.BufferReader(self.run(sql, "Parquet")))

    def execute(self, statement: str) -> None:
        self.run(statement)

    def store(self, table: str, sql: str, replace: bool) -> None:
        super().store(f"{table} {_MERGE_TREE}", sql, replace)

    def keep(self, sql: str) -> str:
        name = unique_name()
        self.at_end(self.execute, f"DROP TEMPORARY TABLE IF EXISTS {name}")
        self.execute(f"CREATE TEMPORARY TABLE {name} AS {sql}")
        return name

    def explain(self, error: Exception) -> str:
        return re.sub(r"(?s)\.? In scope .*", ".", super().explain(error))

    def _pin_settings(self) -> None:
        changed = self.run("SHOW CHANGED SETTINGS LIKE '%'", "TabSeparated")
        for name, _, value in (line.split("\t") for line in changed.decode().splitlines()):
            if _SETTINGS.get(name, value) != value:
                self.at_end(self.execute, f"SET {name} = {self._text(value)}")
                self.execute(f"SET {name} = '{_SETTINGS[name]}'")


class Chdb(ClickHouse):
    errors = (RuntimeError,)  # all that chdb raises

    def __init__(self, session: Any, cleanup: ExitStack) -> None:
        self._session = session
        super().__init__(cleanup)

    def run(self, sql: str, output_format: str | None = None) -> bytes:
        return bytes(self._session.query(sql, output_format or "CSV").bytes())

    def upload(self, rows: pa.Table) -> str:
        with tempfile.TemporaryDirectory(prefix="sqlte-") as folder:
            pq.write_table(rows, path := Path(folder) / "rows.parquet")
            return self.keep(f"SELECT * FROM file({self._text(str(path))}, Parquet)")
