"""A table or file that is named in a query but never opened."""

import os
from collections.abc import Sequence

from sqlte.compiler import DUCKDB, Dialect, Table
from sqlte.data.files.paths import format_named
from sqlte.errors import SqlteError

TableName = str | os.PathLike[str]

_READERS = {"CSV": "csv", "Parquet": "parquet", "JSON Lines": "json"}


def table_named(table: TableName, dialect: Dialect, texts: Sequence[str] = ()) -> Table:
    """In a CSV, the columns `texts` stay text."""
    if not isinstance(table, str | os.PathLike):
        raise SqlteError(f"SQL is rendered for a table's name or a file's path, not a {type(table).__name__}.")
    name = os.fspath(table)
    format_ = format_named(name)
    if format_ is None:
        return Table(dialect.table_name(name))
    if format_ not in _READERS or name.lower().endswith((".zip", ".bz2", ".xz")):
        raise SqlteError(
            f"Rendered SQL cannot read {name}. Save it as plain CSV or Parquet, name a table, "
            "or encode the file itself with `sqlte run`."
        )
    if dialect != DUCKDB:
        raise SqlteError(f"Only DuckDB reads files such as {name}. For {dialect.name}, name a table.")
    # Left to guess, DuckDB would read the categories 1.10 and 1.1 as one, and "" as NULL.
    types = ", ".join(f"{dialect.text(column)}: 'VARCHAR'" for column in texts if format_ == "CSV")
    options = f", types = {{{types}}}, allow_quoted_nulls = false" if types else ""
    return Table(f"read_{_READERS[format_]}({dialect.text(name)}{options})", ordered=True)
