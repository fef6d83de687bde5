"""Trino."""

from trino.exceptions import HttpError, TrinoConnectionError

from sqlte.engines.alchemy import Alchemy


class Trino(Alchemy):
    dialect = "trino"
    default_schema_sql = "current_catalog, current_schema"
    errors = (HttpError,)
    network_errors = (ConnectionError, TrinoConnectionError)

    def store(self, table: str, sql: str, replace: bool) -> None:
        name = self.parsed(table)
        schema = f" FROM {'.'.join(part.sql('trino') for part in name.parts[:-1])}" if name.db else ""
        tables = self.fetch(f"SHOW TABLES{schema}")[0].to_pylist()
        self.store_by_renaming(table, sql, replace, exists=name.name.lower() in tables)
