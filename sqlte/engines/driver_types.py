"""Types between Arrow and a driver that deals in Python values and the names of SQL types."""

import io
import json
import re
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from sqlglot.errors import SqlglotError
from sqlglot.expressions import DataType

from sqlte.compiler import Dialect
from sqlte.compiler.column_types import type_name
from sqlte.errors import SqlteError

_DECIMAL = pa.decimal128(38, 9)
_MOST_DIGITS = 38
# By sqlglot's names. A later entry wins, and any other type is text.
_ARROW_TYPES = {
    **{type_.name: pa.int64() for type_ in DataType.INTEGER_TYPES},
    **{type_.name: _DECIMAL for type_ in DataType.REAL_TYPES},
    **dict.fromkeys(["BIT", "MONEY"], pa.string()),
    "BOOLEAN": pa.bool_(),
    "FLOAT": pa.float32(),
    "DOUBLE": pa.float64(),
    "DATE": pa.date32(),
    "TIME": pa.time64("us"),
    **dict.fromkeys(["TIMESTAMP", "TIMESTAMPNTZ", "DATETIME"], pa.timestamp("us")),
    **dict.fromkeys(["TIMESTAMPTZ", "TIMESTAMPLTZ"], pa.timestamp("us", "UTC")),
    **dict.fromkeys(["BINARY", "VARBINARY"], pa.binary()),
}
# sqlte's name for a type -> its entry in templates/dialects/.
_SQL_TYPES = {
    **{name: name for name in ("integer", "boolean", "date", "time", "timestamp", "binary")},
    "float32": "real",
    "float64": "double",
    "text": "string",
    "null": "string",
    "zoned timestamp": "zoned_timestamp",
}


def arrow_column(values: list[Any], name: str, dialect: str) -> pa.Array:
    """Values of a type that Arrow has no plain match for, such as an enum, a UUID or JSON, become text."""
    type_ = _arrow_type(name, dialect)
    if type_ == pa.string():
        values = [value if value is None or isinstance(value, str) else _as_text(value) for value in values]
    # A decimal of no declared size is as wide as its values need. Arrow has no decimal NaN, and takes it as missing.
    is_inferred = type_ is _DECIMAL and any(value is not None for value in values)
    try:
        return pa.array(values, None if is_inferred else type_, from_pandas=pa.types.is_decimal(type_))
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise SqlteError(f"Cannot fetch a column of type {name}: {error}. Store the result with `into`.") from None


def decimal_name(column: Any) -> str:
    """With its size, if a cursor's description of the column has one that Arrow can hold."""
    precision, scale = column[4:6]
    return f"DECIMAL({precision}, {scale})" if precision and 0 <= scale <= precision <= _MOST_DIGITS else "DECIMAL"


def sql_type(type_: pa.DataType, dialect: str) -> str:
    """The type of a column that holds these values whole."""
    if pa.types.is_dictionary(type_):
        return sql_type(type_.value_type, dialect)
    if pa.types.is_decimal(type_):  # any wider, and a join with another scale might round
        return f"DECIMAL({type_.precision}, {type_.scale})"
    spellings, entry = Dialect.named(dialect), _SQL_TYPES.get(type_name(type_))
    if entry and spellings.has(entry):
        return spellings.spell(entry)
    if entry == "real":
        return spellings.spell("double")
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
        return _ARROW_TYPES.get(DataType.build(name, dialect=dialect).this.name, pa.string())
    except (SqlglotError, ValueError):
        return pa.string()


def _as_text(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, dict | list) else str(value)
