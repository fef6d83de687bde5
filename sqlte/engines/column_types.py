"""Types between a driver, which deals in Python values and the names of SQL types, and Arrow."""

import json
from functools import cache
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TIME, TIMESTAMP
from sqlglot import exp
from sqlglot.errors import SqlglotError

from sqlte.data.kinds import kind_of
from sqlte.errors import SqlteError

_DECIMAL = pa.decimal128(38, 9)
_ARROW_TYPES = [
    ({exp.DataType.Type.BOOLEAN}, pa.bool_()),
    (exp.DataType.INTEGER_TYPES - {exp.DataType.Type.BIT}, pa.int64()),
    (exp.DataType.FLOAT_TYPES, pa.float64()),
    (exp.DataType.REAL_TYPES - {exp.DataType.Type.MONEY}, _DECIMAL),
    ({exp.DataType.Type[name] for name in ("DATE", "DATE32")}, pa.date32()),
    ({exp.DataType.Type.TIME}, pa.time64("us")),
    ({exp.DataType.Type[name] for name in ("TIMESTAMPTZ", "TIMESTAMPLTZ")}, pa.timestamp("us", "UTC")),
    ({exp.DataType.Type[name] for name in ("TIMESTAMP", "TIMESTAMPNTZ", "DATETIME", "DATETIME64")}, pa.timestamp("us")),
    ({exp.DataType.Type[name] for name in ("BINARY", "VARBINARY")}, pa.binary()),
]
# Unless told otherwise, Trino rounds to milliseconds.
_SQL_TYPES: dict[str, sa.types.TypeEngine[Any]] = {
    "integer": sa.BigInteger(),
    "number": sa.Double(),
    "text": sa.Text(),
    "boolean": sa.Boolean(),
    "date": sa.Date(),
    "time": sa.Time().with_variant(TIME(precision=6), "trino"),
    "timestamp": sa.DateTime().with_variant(TIMESTAMP(precision=6), "trino"),
    "zoned timestamp": sa.TIMESTAMP(timezone=True).with_variant(TIMESTAMP(timezone=True, precision=6), "trino"),
    "binary": sa.LargeBinary(),
    "null": sa.Text(),
}


def arrow_column(values: list[Any], type_name: str, dialect: str) -> pa.Array:
    """Values of a type that Arrow has no plain match for, such as an enum, a UUID or JSON, become text."""
    type_ = _arrow_type(type_name, dialect)
    if type_ == pa.string():
        values = [value if value is None or isinstance(value, str) else _as_text(value) for value in values]
    # Decimals are as wide as their values need. Arrow has no decimal NaN, and takes it as missing.
    is_inferred = type_ == _DECIMAL and any(value is not None for value in values)
    try:
        return pa.array(values, None if is_inferred else type_, from_pandas=is_inferred)
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise SqlteError(f"Cannot fetch a column of type {type_name}: {error}. Store the result with `into`.") from None


def sql_type(field: pa.Field) -> sa.types.TypeEngine[Any]:
    if pa.types.is_decimal(field.type):
        return sa.Numeric(field.type.precision, field.type.scale)
    kind = "integer" if pa.types.is_integer(field.type) else kind_of(field.type)
    if kind not in _SQL_TYPES:
        raise SqlteError(f"A fit with categories of type {kind} cannot be sent to a database. Fit there, with `into`.")
    return _SQL_TYPES[kind]


@cache
def _arrow_type(name: str, dialect: str) -> pa.DataType:
    try:
        parsed = exp.DataType.build(name, dialect=dialect).this
    except (SqlglotError, ValueError):
        return pa.string()
    return next((type_ for types, type_ in _ARROW_TYPES if parsed in types), pa.string())


def _as_text(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, dict | list) else str(value)
