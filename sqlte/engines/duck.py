"""DuckDB: the engine for frames and files, and for tables in a DuckDB database."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, cached_property
from itertools import compress, count
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from sqlte.data.file import FileInput
from sqlte.data.frame import FrameInput
from sqlte.data.names import is_path
from sqlte.data.source import Input
from sqlte.engines.base import REPLACE_IT, Engine, first_lines, unique_name
from sqlte.errors import SqlteError
from sqlte.jobs.settings import Settings
from sqlte.quoting import literal

# DuckDB gives each batch of an Arrow table to one thread.
_BATCH_ROWS = 122_880
_FEW_ROWS = 2_000

# UTC, so that the hour of a zoned timestamp does not depend on the machine. Each CTE adds one to a query's depth.
_SESSION = {"TimeZone": "UTC", "max_expression_depth": "100000"}
# The queries already join in the best order, whereas DuckDB takes groups to be as many as rows and would index the
# rows. The time of the last one grows with the cube of the number of CTEs.
_HARMFUL_OPTIMIZERS = "'join_order', 'build_side_probe_side', 'projection_pullup'"

# Each job runs inside what this returns for its connection. The command line draws its progress so.
observer: ContextVar[Callable[[duckdb.DuckDBPyConnection], AbstractContextManager[object]] | None] = ContextVar(
    "observer", default=None
)


class DuckDB(Engine):
    dialect = "duckdb"
    errors = (duckdb.Error,)
    in_process = True
    can_keep = True

    def __init__(self, db: Any, settings: Settings, writes: bool, cleanup: ExitStack) -> None:
        super().__init__(cleanup)
        self._settings, self.has_tables, self._uploads = settings, db is not None, count(1)
        limits = {"memory_limit": settings.memory_limit, "threads": settings.threads}
        wanted = _SESSION | {name: str(value) for name, value in limits.items() if value is not None}
        with self.translating_errors():
            if isinstance(db, duckdb.DuckDBPyConnection):
                self.connection = db
            elif db is None and wanted == _SESSION:
                self.connection = cleanup.enter_context(_shared_database(os.getpid()).cursor())
            else:
                self.connection = cleanup.enter_context(_open(db, writes, self.scratch / "spill"))
                wanted["disabled_optimizers"] = _harmful_optimizers(self.connection)
            for name, value in wanted.items():
                if db is not None:  # others may have this database open, and must get it back as it was
                    before = self.connection.execute(f"SELECT current_setting('{name}')").fetchall()[0][0]
                    self.at_end(self._set, name, str(before))
                self._set(name, value)
        if observe := observer.get():
            cleanup.enter_context(observe(self.connection))

    @cached_property
    def local(self) -> "DuckDB":
        return self

    @cached_property
    def scratch(self) -> Path:
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sqlte-")))

    def open(self, data: Any) -> Input:
        if not isinstance(data, str | os.PathLike):
            return FrameInput(data, self)
        if self.has_tables and isinstance(data, str) and not is_path(data):
            rows = super().open(data)
            rows.ordered = True
            return rows
        files = FileInput(self.connection, os.fspath(data), self._settings.files, self.scratch)
        self.at_end(files.close)
        return files

    def fetch(self, sql: str) -> pa.Table:
        return self.connection.sql(sql).to_arrow_table()

    def fetch_numbers(self, sql: str, few: bool) -> pa.Table:
        """`fetch` copies less, but binds the query twice, and for few rows that is a third of the time."""
        return pa.table(self.connection.execute(sql).fetchnumpy()) if few else self.fetch(sql)

    def frame(self, sql: str) -> Any:
        result = self.connection.sql(sql)
        # DuckDB would round a decimal of more than 15 digits to a float.
        is_long = [re.match(r"DECIMAL\((1[6-9]|[23]\d),", str(type_)) for type_ in result.types]
        if not any(is_long):
            return result.df()
        rows = result.to_arrow_table()
        exact = {name: rows[name].to_pandas() for name in compress(rows.column_names, is_long)}
        return self.connection.from_arrow(rows).df().assign(**exact)

    def create(self, table: str, sql: str, replace: bool) -> int:
        return self._count(f"CREATE {'OR REPLACE ' if replace else ''}TABLE {table} AS {sql}")

    def keep(self, sql: str) -> str:
        return self.store(sql)[0]

    def store(self, sql: str) -> tuple[str, int]:
        """Keep a query's result for the rest of the job. Returns its name and its number of rows."""
        name = unique_name()
        self.at_end(self.connection.execute, f"DROP TABLE IF EXISTS {name}")
        return name, self._count(f"CREATE TEMP TABLE {name} AS {sql}")

    def upload(self, rows: pa.Table) -> str:
        # The same names in each job, so that a repeated job finds its query rendered already.
        name = f"sqlte_input_{next(self._uploads)}"
        self.connection.register(name, pa.Table.from_batches(rows.to_batches(_BATCH_ROWS), rows.schema))
        self.at_end(self.connection.unregister, name)
        return name

    def hints(self, rows: Input) -> dict[str, Any]:
        return {"few_rows": rows.row_count is not None and rows.row_count <= _FEW_ROWS}

    def explain(self, error: Exception) -> str:
        message = first_lines(error)
        if isinstance(error, duckdb.OutOfMemoryException):
            return f"{message}\nRaise --memory-limit, lower --threads, or free space in the temporary folder."
        if "already exists" in message:
            return f"{message} {REPLACE_IT}"
        if "lock on file" in message:
            return f"The database is locked by another program. Close it there and try again. {message}"
        return super().explain(error)

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        with super().translating_errors():
            try:
                yield
            except (RuntimeError, duckdb.InterruptException) as error:
                if "interrupted" not in str(error).lower():
                    raise
                self.connection.interrupt()
                raise KeyboardInterrupt from None

    def _set(self, name: str, value: str) -> None:
        self.connection.execute(f"SET {name} = {literal(value)}")

    def _count(self, statement: str) -> int:
        return int(self.connection.execute(statement).fetchall()[0][0])


@cache
def _shared_database(process: int) -> duckdb.DuckDBPyConnection:
    """Starting DuckDB takes longer than a small job. A forked process has lost its threads, so starts its own."""
    connection = _open(None, False, Path(tempfile.gettempdir()) / unique_name())
    return connection.execute(f"SET disabled_optimizers = {literal(_harmful_optimizers(connection))}")


def _harmful_optimizers(connection: duckdb.DuckDBPyConnection) -> str:
    known = connection.execute(f"SELECT name FROM duckdb_optimizers() WHERE name IN ({_HARMFUL_OPTIMIZERS})")
    return ",".join(name for (name,) in known.fetchall())


def _open(path: Any, writes: bool, spill: Path) -> duckdb.DuckDBPyConnection:
    """What does not fit in memory goes to `spill`, or beside the database where there is one."""
    if path in (None, ":memory:"):
        connection = duckdb.connect(config={"temp_directory": str(spill)})
    elif not writes and not Path(path).is_file():
        raise SqlteError(f"There is no DuckDB file at {path}. Check the path.")
    else:
        try:
            connection = duckdb.connect(path, read_only=not writes)
        except duckdb.ConnectionException:  # this process has the file open already, in the other mode
            connection = duckdb.connect(path, read_only=writes)
    # DuckDB opens a CSV or Parquet file as a database in memory, where a table would be lost.
    here = "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
    if writes and not connection.execute(here).fetchall()[0][0]:
        raise SqlteError(f"{path} is not a DuckDB file, so it cannot keep a table. Name one, such as data.duckdb.")
    return connection.execute("SET enable_progress_bar = false")
