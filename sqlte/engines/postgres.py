"""PostgreSQL. A job is one transaction, so all its queries see the same rows."""

from functools import cached_property

import pyarrow as pa
import sqlalchemy as sa

from sqlte.engines.base import unique_name
from sqlte.engines.postgres_family import PostgresFamily
from sqlte.errors import SqlteError

_SETTINGS = {
    # The planner cannot estimate joins of CTEs: it would compile for seconds, and sort or loop where it could hash.
    "jit": "off",
    "enable_nestloop": "off",
    "enable_mergejoin": "off",
    # So that a value's text, and the meaning of the query's own text, are the same in every session.
    "extra_float_digits": "3",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "bytea_output": "hex",
    "standard_conforming_strings": "on",
    "transform_null_equals": "off",
}
# Long enough for autovacuum, which takes the same lock as an update, to give way.
_LOCK_TIMEOUT = "2s"
_LOCK_NOT_AVAILABLE = "55P03"
_ACCESS_RULE_VIOLATION = "42"

_MAY_KEEP = "current_setting('transaction_read_only') = 'off' AND has_database_privilege(current_database(), 'TEMP')"
# pg_class is read as of the transaction's snapshot, whereas the functions tell how things are now.
_REWRITTEN_TABLES = """
SELECT relation::regclass::text
FROM pg_catalog.pg_locks
LEFT JOIN pg_catalog.pg_class ON pg_class.oid = relation
WHERE pid = pg_backend_pid()
  AND pg_get_indexdef(relation) IS NULL
  AND relfilenode IS DISTINCT FROM 0
  AND COALESCE(relfilenode, 0) <> pg_relation_filenode(relation)
"""


class Postgres(PostgresFamily):
    dialect = "postgres"
    prefers_listed_columns = True  # to hide the fold from *, the query would pack and unpack each row

    def begin(self) -> None:
        self.connection.execution_options(isolation_level="REPEATABLE READ")
        super().begin()
        self.execute("; ".join(f"SET LOCAL {name} = '{value}'" for name, value in _SETTINGS.items()))
        self._has_snapshot = False

    @cached_property
    def can_keep(self) -> bool:  # type: ignore[override]
        return bool(self.fetch_value(f"SELECT {_MAY_KEEP}"))

    def hold(self, table: str) -> None:
        """To a snapshot older than a TRUNCATE, the table looks empty. The first query takes one, and LOCK does not."""
        self.execute("SAVEPOINT sqlte_hold")
        try:
            self.execute(f"LOCK TABLE {table} IN ACCESS SHARE MODE; RELEASE sqlte_hold")
        except self.errors as error:
            # A foreign table or materialized view cannot be locked, and the query will tell of a missing table.
            if not _state_of(error).startswith(_ACCESS_RULE_VIOLATION):
                raise
            self.execute("ROLLBACK TO sqlte_hold; RELEASE sqlte_hold")
        if self._has_snapshot and (rewritten := self.fetch(_REWRITTEN_TABLES)[0].to_pylist()):
            raise SqlteError(f"The table {rewritten[0]} was reloaded after this job began. Nothing changed; retry.")

    def lock(self, table: str) -> None:
        """This mode keeps out another update, but no reader."""
        self.execute(f"SET LOCAL lock_timeout = '{_LOCK_TIMEOUT}'")
        try:
            self.execute(f"LOCK TABLE {table} IN SHARE UPDATE EXCLUSIVE MODE")
        except self.errors as error:
            if _state_of(error) != _LOCK_NOT_AVAILABLE:
                raise
            raise SqlteError(f"Another job is updating {table}, so this one changed nothing. Retry later.") from None
        self.execute("SET LOCAL lock_timeout TO DEFAULT")

    def fetch(self, sql: str) -> pa.Table:
        self._has_snapshot = True
        return super().fetch(sql)

    def keep(self, sql: str) -> str:
        name = unique_name()
        self.execute(f"CREATE TEMPORARY TABLE {name} ON COMMIT DROP AS {sql}")
        self.execute(f"ANALYZE {name}")
        return name

    def scratch_table(self, definition: str) -> str:
        name = unique_name()
        self.execute(f"CREATE TEMPORARY TABLE {name} {definition} ON COMMIT DROP")
        return name

    def insert(self, table_name: str, rows: pa.Table) -> None:
        table = sa.table(table_name, *map(sa.column, rows.column_names))
        for batch in rows.to_batches(10_000):
            self.connection.execute(table.insert(), batch.to_pylist())
        self.execute(f"ANALYZE {table_name}")


def _state_of(error: Exception) -> str:
    return getattr(getattr(error, "diag", None), "sqlstate", None) or ""
