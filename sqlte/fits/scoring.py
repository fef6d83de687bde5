"""A fit written out as one query, for scoring where only SQL runs."""

import pyarrow as pa

from sqlte.compiler import Dialect
from sqlte.compiler.macros import macros
from sqlte.compiler.spec import Spec
from sqlte.data.binding import sources_of
from sqlte.data.by_name import TableName, table_named
from sqlte.data.kinds import NAMED, kind_of
from sqlte.errors import SqlteError
from sqlte.fits.fit import Fit

MAX_GROUPS = 50_000


def scoring_sql(fit: Fit, rows: pa.Table, table: TableName, spec: Spec, dialect: str) -> str:
    derived = fit.spec.derived_for("transform") if spec["derive"] else []
    fit.refuse_other_dialect(derived, dialect)
    if (groups := len(rows) - rows["feature"].null_count) > MAX_GROUPS:
        raise SqlteError(
            f"The fit has {groups:,} groups and at most {MAX_GROUPS:,} are written into a query. "
            "Store it as a table with `sqlte fit --into`, and join to that with `sqlte render --step transform`."
        )
    for column, own in fit.plan.groups.items():
        if not _has_literals(rows[own]):
            raise SqlteError(f"Values of '{column}' ({rows[own].type}) have no literal in SQL. Use `sqlte fit --into`.")
    kinds = {own: kind_of(fit.types[own]) for own in fit.plan.groups.values()}
    inputs = [fit.observed.inputs.get(name) for column in derived for name in sources_of(spec, column, dialect)]
    options = {"needs_utc": dialect == "duckdb" and "zoned timestamp" in inputs}
    texts = [column for column, own in fit.plan.groups.items() if kinds[own] == "text" and column not in derived]
    return str(
        macros.scoring_query(
            table_named(table, Dialect.named(dialect), texts), rows.to_pylist(), kinds, spec, dialect, options
        )
    )


def _has_literals(values: pa.ChunkedArray) -> bool:
    if pa.types.is_timestamp(values.type):  # a literal has no nanoseconds
        return bool(values.cast(pa.timestamp("us", values.type.tz), safe=False).cast(values.type).equals(values))
    return kind_of(values.type) in NAMED or values.null_count == len(values)
