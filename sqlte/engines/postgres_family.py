"""What PostgreSQL and Redshift share: a protocol, and tables that are created and dropped inside a transaction."""

from collections.abc import Sequence
from typing import Any

from sqlte.compiler import Dialect
from sqlte.engines.alchemy import Alchemy
from sqlte.engines.driver_types import decimal_name


class PostgresFamily(Alchemy):
    def store(self, table: str, sql: str, replace: bool) -> None:
        if not replace:
            return super().store(table, sql, replace)
        name = self.parsed(table)
        # Left to the search path, DROP might find a table of that name in another schema.
        if not name.db:
            schema = self.fetch_value("SELECT current_schema()") or "public"
            table = f"{Dialect.named(self.dialect).quote_exactly(schema)}.{table}"
        new = self.beside(table)
        super().store(new, sql, replace=False)
        self.execute(f"DROP TABLE IF EXISTS {table}")
        self.execute(f"ALTER TABLE {new} RENAME TO {name.this.sql(self.dialect)}")

    def type_names(self, described: Sequence[Any]) -> list[str]:
        codes = list({column[1] for column in described})
        with self.cursor("SELECT " + ", ".join(f"format_type({code:d}, NULL)" for code in codes)) as cursor:
            names = dict(zip(codes, cursor.fetchone(), strict=True))
        return [decimal_name(column) if names[column[1]] == "numeric" else names[column[1]] for column in described]

    def cancel(self, cursor: Any) -> None:
        """These cursors have no such method. psycopg cancels of its own accord."""
