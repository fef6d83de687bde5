"""PostgreSQL, and Redshift, which speaks its protocol. A job is one transaction."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, ClassVar, cast

import pyarrow as pa
import sqlalchemy as sa

from sqlte.data.source import Input
from sqlte.data.table import TableInput
from sqlte.engines.alchemy import Alchemy
from sqlte.engines.base import unique_name
from sqlte.quoting import identifier

_SETTINGS = {
    # The planner cannot estimate joins of CTEs: it would compile for seconds, and sort or loop where it could hash.
    "jit": "off",
    "enable_nestloop": "off",
    "enable_mergejoin": "off",
    # So that `derive` and fetched doubles are as on DuckDB.
    "TimeZone": "UTC",
    "extra_float_digits": "3",
}


class Redshift(Alchemy):
    def store(self, table: str, sql: str, replace: bool) -> None:
        if not replace:
            return super().store(table, sql, replace)
        name = self.parsed(table)
        # Left to the search path, DROP might find a table of that name in another schema.
        if not name.db:
            table = f"{identifier(self.fetch('SELECT current_schema()')[0][0].as_py())}.{table}"
        new = self.beside(table)
        super().store(new, sql, replace=False)
        self.execute(f"DROP TABLE IF EXISTS {table}")
        self.execute(f"ALTER TABLE {new} RENAME TO {name.this.sql(self.dialect)}")

    def scratch_table(self, columns: list[sa.Column[Any]]) -> sa.Table:
        return sa.Table(unique_name(), sa.MetaData(), *columns, prefixes=["TEMPORARY"])

    def type_names(self, codes: Sequence[Any]) -> list[str]:
        names = ", ".join(f"format_type({code:d}, NULL)" for code in codes)
        return [str(name) for name in self.connection.exec_driver_sql(f"SELECT {names}").one()]


class Postgres(Redshift):
    connection_options: ClassVar[dict[str, Any]] = {"isolation_level": "REPEATABLE READ"}
    can_keep = True
    prefers_listed_columns = True

    def __init__(self, engine: sa.Engine, dialect: str, cleanup: ExitStack) -> None:
        super().__init__(engine, dialect, cleanup)
        with self.translating_errors():
            self.execute("; ".join(f"SET LOCAL {name} = '{value}'" for name, value in _SETTINGS.items()))

    def open(self, data: Any) -> Input:
        rows = cast(TableInput, super().open(data))
        rows.lists_columns = True  # to hide the fold from *, the query would pack and unpack each row
        return rows

    def keep(self, sql: str) -> str:
        name = unique_name()
        self.execute(f"CREATE TEMPORARY TABLE {name} ON COMMIT DROP AS {sql}")
        self.execute(f"ANALYZE {name}")
        return name

    def upload(self, rows: pa.Table) -> str:
        name = super().upload(rows)
        self.execute(f"ANALYZE {name}")
        return name

    def scratch_table(self, columns: list[sa.Column[Any]]) -> sa.Table:
        return sa.Table(unique_name(), sa.MetaData(), *columns, prefixes=["TEMPORARY"], postgresql_on_commit="DROP")

    def insert(self, table: sa.Table, rows: list[dict[str, Any]]) -> None:
        self.connection.execute(table.insert(), rows)
