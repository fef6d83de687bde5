"""Queries as text, with no database at hand."""

import os
import re
from typing import Any

from sqlte.compiler.macros import call_cached, macros
from sqlte.compiler.spec import Spec, SpecSource, read_spec
from sqlte.data.names import format_named
from sqlte.errors import SqlteError
from sqlte.quoting import literal

TableName = str | os.PathLike[str]

_READERS = {"CSV": "csv", "Parquet": "parquet", "JSON Lines": "json"}


def render(
    table: TableName,
    spec: SpecSource = None,
    *,
    dialect: str = "duckdb",
    apply: TableName | None = None,
    step: str = "encode",
    model: TableName | None = None,
    batch: str | None = None,
    **keys: Any,
) -> str:
    """One SELECT that encodes `table`, or with `apply` the rows of that table.

    `step="fit"` gives the query of the fit instead, merged into the stored fit `model` if one is named;
    `step="transform"` gives the query that encodes `table` with the stored fit `model`.

    >>> sql = render("analytics.sales", target="price", features=["make"], key="id")
    """
    dialect = dialect_name(dialect)
    resolved = read_spec(spec, keys, dialect)
    macros.check_choice("step", step, ["encode", "fit", "transform"])
    for name, value, steps in (
        ("apply", apply, ["encode"]),
        ("model", model, ["fit", "transform"]),
        ("batch", batch, ["fit"]),
    ):
        if value is not None and step not in steps:
            raise SqlteError(f"`{name}` has no part in the step {step}. Remove it, or choose the step {steps[-1]}.")
    if step == "transform" and model is None:
        raise SqlteError("The step transform needs `model`. Name the table that holds the fit.")

    tables = [name for name in (table, apply, model) if name is not None]
    # Against a typed table, DuckDB's guess at a CSV's types is more likely to match than text is.
    texts = _plain_categories(resolved) if all(format_named(str(name)) == "CSV" for name in tables) else []
    source, other, *_ = [*(describe(name, dialect, texts) for name in tables), None]
    if step == "encode":
        return str(macros.encode_query(source, resolved, dialect, other))
    if step == "fit":
        return str(macros.fit_query(source, resolved, dialect, other, batch))
    return str(macros.transform_query(source, other, resolved, dialect))


def dialect_name(dialect: str) -> str:
    """The dialect's own name, which sqlglot knows too, in place of an alias."""
    return str(call_cached("dialect", str(dialect))["name"])


def checked_table_name(name: str, dialect: str) -> str:
    if not re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*){0,2}", name):
        from sqlte.compiler.derive import check_table_name  # sqlglot is slow to import

        check_table_name(name, dialect)
    return str(macros.table_name(call_cached("dialect", dialect), name))


def describe(table: TableName, dialect: str, texts: list[str]) -> dict[str, Any]:
    """A table's name or a file's path, as the templates take it. In a CSV, the columns `texts` stay text."""
    if not isinstance(table, str | os.PathLike):
        raise SqlteError(f"SQL is rendered for a table's name or a file's path, not a {type(table).__name__}.")
    name = os.fspath(table)
    reader = _READERS.get(format_named(name) or "")
    if reader is None:
        return {"sql": checked_table_name(name, dialect)}
    if dialect != "duckdb":
        raise SqlteError(f"Only DuckDB reads files such as {name}. For {dialect}, name a table.")
    # Left to guess, DuckDB would read the categories 1.10 and 1.1 as one, and "" as NULL.
    types = ", ".join(f"{literal(column)}: 'VARCHAR'" for column in texts if reader == "csv")
    options = f", types = {{{types}}}, allow_quoted_nulls = false" if types else ""
    return {"sql": f"read_{reader}({literal(name)}{options})", "ordered": True}


def _plain_categories(spec: Spec) -> list[str]:
    """The categories whose values nothing else needs."""
    derived = " ".join([*spec["derive"], *spec["derive"].values()]).lower()
    others = [spec.get("time"), spec.get("weight"), spec.get("fold")]
    return [
        column
        for column in macros.columns_for(spec, "transform")["category"]
        if column not in others and not re.search(rf"(?<!\w){re.escape(column.lower())}(?!\w)", derived)
    ]
