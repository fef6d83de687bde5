"""Types between a driver, which deals in Python values and the names of SQL types, and Arrow."""

import io
import json
import re
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from sqlglot import exp
from sqlglot.errors import SqlglotError

from sqlte.compiler import Dialect
from sqlte.errors import SqlteError

_DECIMAL = pa.decimal128(38, 9)
_MOST_DIGITS = 38
_ARROW_TYPES = [
    ({exp.DataType.Type.BOOLEAN}, pa.bool_()),
    (exp.DataType.INTEGER_TYPES - {exp.DataType.Type.BIT}, pa.int64()),
    ({exp.DataType.Type.FLOAT}, pa.float32()),
    ({exp.DataType.Type.DOUBLE}, pa.float64()),
    (exp.DataType.REAL_TYPES - {exp.DataType.Type.MONEY}, _DECIMAL),
    ({exp.DataType.Type[name] for name in ("DATE", "DATE32")}, pa.date32()),
    ({exp.DataType.Type.TIME}, pa.time64("us")),
    ({exp.DataType.Type[name] for name in ("TIMESTAMPTZ", "TIMESTAMPLTZ")}, pa.timestamp("us", "UTC")),
    ({exp.DataType.Type[name] for name in ("TIMESTAMP", "TIMESTAMPNTZ", "DATETIME", "DATETIME64")}, pa.timestamp("us")),
    ({exp.DataType.Type[name] for name in ("BINARY", "VARBINARY")}, pa.binary()),
]
# The names that templates/dialects/ has for types.
_DIALECT_TYPES = {
    "integer": pa.types.is_integer,
    "double": pa.types.is_floating,
    "string": lambda type_: type_ in (pa.string(), pa.large_string(), pa.string_view(), pa.null()),
    "date": pa.types.is_date,
    "zoned_timestamp": lambda type_: pa.types.is_timestamp(type_) and type_.tz,
    "timestamp": pa.types.is_timestamp,
}
_BINARY = {"postgres": "BYTEA", "redshift": "VARBYTE", "trino": "VARBINARY", "snowflake": "BINARY", "bigquery": "BYTES"}


def arrow_column(values: list[Any], type_name: str, dialect: str) -> pa.Array:
    """Values of a type that Arrow has no plain match for, such as an enum, a UUID or JSON, become text."""
    type_ = _arrow_type(type_name, dialect)
    if type_ == pa.string():
        values = [value if value is None or isinstance(value, str) else _as_text(value) for value in values]
    # A decimal of no declared size is as wide as its values need. Arrow has no decimal NaN, and takes it as missing.
    is_inferred = type_ is _DECIMAL and any(value is not None for value in values)
    try:
        return pa.array(values, None if is_inferred else type_, from_pandas=pa.types.is_decimal(type_))
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise SqlteError(f"Cannot fetch a column of type {type_name}: {error}. Store the result with `into`.") from None


def decimal_name(column: Any) -> str:
    """With its size, if a cursor's description of the column has one that Arrow can hold."""
    precision, scale = column[4:6]
    return f"DECIMAL({precision}, {scale})" if precision and 0 <= scale <= precision <= _MOST_DIGITS else "DECIMAL"


def sql_type(type_: pa.DataType, dialect: str) -> str:
    """The type of a column that holds these values whole."""
    if pa.types.is_dictionary(type_):
        return sql_type(type_.value_type, dialect)
    if pa.types.is_float32(type_) and dialect != "bigquery":
        return "REAL"
    for name, is_of_type in _DIALECT_TYPES.items():
        if is_of_type(type_):
            return Dialect.named(dialect).spell(name)
    if pa.types.is_boolean(type_):
        return "BOOLEAN"
    if pa.types.is_decimal(type_):
        return "BIGNUMERIC" if dialect == "bigquery" else f"DECIMAL({type_.precision}, {type_.scale})"
    if pa.types.is_time(type_):
        return "TIME(6)" if dialect == "trino" else "TIME"  # Trino would round to milliseconds
    if pa.types.is_binary(type_) and dialect in _BINARY:
        return _BINARY[dialect]
    raise SqlteError(f"A fit with categories of type {type_} cannot be sent to a database. Fit there, with `into`.")


def as_parquet(rows: pa.Table) -> io.BytesIO:
    """With times in microseconds, which every database reads."""
    file = io.BytesIO()
    pq.write_table(rows, file, coerce_timestamps="us", store_schema=False)
    file.seek(0)
    return file


@cache
def _arrow_type(name: str, dialect: str) -> pa.DataType:
    if size := re.fullmatch(r"(?i)decimal\((\d+), ?(\d+)\)", name):
        return pa.decimal128(*map(int, size.groups()))
    try:
        parsed = exp.DataType.build(name, dialect=dialect).this
    except (SqlglotError, ValueError):
        return pa.string()
    return next((type_ for types, type_ in _ARROW_TYPES if parsed in types), pa.string())


def _as_text(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, dict | list) else str(value)
