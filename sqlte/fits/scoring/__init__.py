"""A fit written out as one query, for scoring where only SQL runs.

Nothing has looked at the table, so the query reads it in a way that suits every type that `transform` would take,
and checks for itself that it has none of the others.
"""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.binding.new_rows import has_two_spellings
from sqlte.binding.type_rules import refused_types
from sqlte.compiler import Dialect, Spec, make_plan, queries
from sqlte.compiler.column_types import NAMED, kind_of, type_name
from sqlte.data.files.cells.spellings import plain_spelling
from sqlte.data.files.paths import format_named
from sqlte.data.unopened import TableName, table_named
from sqlte.engines import connect
from sqlte.errors import SqlteError
from sqlte.fits.collations import COLLATED, has_one_spelling, may_follow_collation
from sqlte.fits.fit import Fit
from sqlte.fits.rows import in_order
from sqlte.fits.scoring.derive import Check, derive_checks, for_any_types, was_other_type

MAX_GROUPS = 50_000


def scoring_sql(fit: Fit, name: TableName, spec: Spec, dialect: Dialect) -> str:
    derived = [column for column in fit.spec.derived_for("transform") if column in spec.derive]
    fit.refuse_other_dialect(derived, dialect.name)
    if (groups := sum(map(len, fit.learned.values())) - len(fit.header)) > MAX_GROUPS:
        raise SqlteError(
            f"The fit has {groups:,} groups and at most {MAX_GROUPS:,} are written into a query. "
            "Store it as a table with `sqlte fit --into`, and join to that with `sqlte render --step transform`."
        )
    format_ = format_named(str(name))
    nan_is_null = format_ is not None or fit.observed.nan_is_missing
    derivation = for_any_types(dialect, spec, fit.observed, nan_is_null)
    rows = [row | {"feature": name} for name, groups in in_order(fit.learned).items() for row in groups.to_pylist()]
    columns, kinds, checks = {}, {}, [check for column in derived for check in derive_checks(derivation, column)]
    for column, own in fit.plan.groups.items():
        learned = _learned_values(fit, column)
        sql = derivation.sql_in_utc(column, learned.type) if column in derived else f"source.{dialect.quote(column)}"
        if format_ == "CSV" and column in fit.observed.from_csv and (spellings := _plain_spellings(learned)):
            columns[column], kinds[column] = plain_spelling(dialect.cast(sql, "text")), "text"
            rows = [row | {own: spellings.get(row[own])} if own in row else row for row in rows]
            continue
        checks += _type_checks(dialect, column, sql, learned)
        kinds[column] = kind_of(learned.type)
        if nan_is_null and kinds[column] == "number" and column not in derived:
            sql = dialect.without_nan(sql)
        columns[column] = _like_learned(dialect, sql, learned.type, column in fit.observed.padded)

    table = table_named(name, dialect, [own for own in kinds if kinds[own] == "text" and own not in derived])
    checked = dialect.checked_table(table.sql, list(dict.fromkeys(checks)))
    stored_kinds = {fit.plan.groups[column]: kind for column, kind in kinds.items()}
    for column in filter(partial(may_follow_collation, fit, dialect), fit.plan.groups):
        if kinds[column] == "text" and format_ is None and has_one_spelling(fit, column):
            columns[column], kinds[column] = dialect.cast(columns[column], "text"), COLLATED
    return queries.scoring_query(
        table.replace(sql=checked, columns=columns, kinds=kinds), rows, stored_kinds, make_plan(spec, dialect.name)
    )


def _learned_values(fit: Fit, column: str) -> pa.Array:
    values = fit.values_of(column).drop_null().combine_chunks()
    has_literals = kind_of(values.type) in NAMED or len(values) == 0
    if pa.types.is_timestamp(values.type):  # a literal has no nanoseconds
        has_literals = not pc.any(pc.not_equal(pc.nanosecond(values.view(pa.timestamp(values.type.unit))), 0)).as_py()
    if not has_literals:
        raise SqlteError(f"Values of '{column}' ({values.type}) have no literal in SQL. Use `sqlte fit --into`.")
    return values


def _plain_spellings(learned: pa.Array) -> dict[object, str]:
    """From one CSV to another, cells are compared in the spelling that stands for all those of their value."""
    with connect(None) as engine:
        table, cell = engine.upload(pa.table({"learned": learned})), "CAST(learned AS VARCHAR)"
        if has_two_spellings(engine, f"SELECT {cell} FROM {table}"):
            return {}
        found = engine.fetch(f"SELECT {plain_spelling(cell)} FROM {table}")
    return dict(zip(learned.to_pylist(), found[0].to_pylist(), strict=True))


def _type_checks(dialect: Dialect, column: str, sql: str, learned: pa.Array) -> Iterator[Check]:
    refused = refused_types(learned)
    if kind_of(learned.type) == "text" and pc.any(pc.ends_with(learned, " ")).as_py():
        refused.append("padded text")
    if is_refused := dialect.has_type(sql, refused):
        yield f"{sql} IS NOT NULL AND {is_refused}", was_other_type(column, type_name(learned.type))


def _like_learned(dialect: Dialect, sql: str, type_: pa.DataType, was_padded: bool) -> str:
    """Engines compare the other types that match by value of their own accord."""
    if type_name(type_) == "float32" and dialect.has("real"):
        return dialect.cast(dialect.cast(sql, "float32"), "float64")
    text = dialect.cast(sql, "text")
    if was_padded:
        return f"RTRIM({text})"
    # Where `plain_text` casts nothing, a UUID would not meet a text.
    is_uncast = kind_of(type_) == "text" and dialect.spell("plain_text", sql) == sql
    is_padded = is_uncast and dialect.has_type(sql, ["padded text"])
    return f"CASE WHEN {is_padded} THEN RTRIM({text}) ELSE {text} END" if is_padded else sql
