"""The SQL of derived columns. They get their inputs as they did in training: 'k' || 15 is not 'k' || 15.0."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from sqlte.binding.bound_table import Bound
from sqlte.binding.observed import BLANK, Observed
from sqlte.binding.type_rules import COMPARED_AS, WHOLE_IN_A_FLOAT, mismatch
from sqlte.compiler import Dialect, Spec
from sqlte.compiler.column_types import NAMED, NUMBERS, SCALARS, type_name
from sqlte.errors import SqlteError

# Version 0.1 recorded less. For each of its names: the types that it took as they came, and what the others become.
_LOOSE_NAMES = {
    "integer": (["integer"], "int64"),
    "float": (["float32", "float64"], "float64"),
    "number": (NUMBERS, "float64"),
    "month_day_nano_interval": ([], "duration"),
    "duration[us]": ([], "duration"),
}
_UTC = ("UTC", "Etc/UTC")
_MAKES_A_ZONED_TIME = re.compile(r"to_timestamp|timestamptz|time\s+zone|timezone\s*\(", re.IGNORECASE)


@dataclass
class Derivation:
    """How a spec's derived columns are computed from one table."""

    dialect: Dialect
    spec: Spec
    observed: Observed
    cleaned: dict[str, str] = field(default_factory=dict)  # the SQL of inputs in which NaN is made NULL
    converted: dict[str, str] = field(default_factory=dict)  # the SQL of inputs that are read as another type
    only_if: dict[str, str] = field(default_factory=dict)  # for those that it may change, the rows where it does not
    zoned: dict[str, str] = field(default_factory=dict)  # the SQL of inputs that are zoned timestamps

    @classmethod
    def of_rows(cls, rows: Bound, observed: Observed, nan_is_null: bool) -> "Derivation":
        """Where the types are known, only inputs whose type has changed are converted."""
        derivation = cls(rows.dialect, rows.spec, observed)
        for name, sql in rows.inputs.items():
            now = input_type(rows.input_types[name])
            was = _expected(observed.inputs.get(name, now), now)
            if nan_is_null and rows.dialect.holds_nan(_without_size(now)):
                sql = derivation._clean(name, sql, rows.dialect.spell("nan_to_null", sql))
            if was != now:
                derivation._convert_rows(rows, name, sql, was, now)
            if was == "zoned timestamp":
                derivation.zoned[name] = derivation.converted.get(name, sql)
        other_zone = observed.time_zone not in (None, *_UTC) and derivation._other_zone()
        zoned = [column for column in rows.sources if other_zone and derivation._reads_a_zone(column)]
        if other_zone and zoned and rows.any_row(other_zone[0]):
            raise SqlteError(
                f"The fit derived '{zoned[0]}' from a zoned timestamp in {observed.time_zone}, and this session is in "
                "another zone. Make the fit again in a session that is in UTC."
            )
        return derivation

    @classmethod
    def of_any_table(cls, dialect: Dialect, spec: Spec, observed: Observed, nan_is_null: bool) -> "Derivation":
        """For a table that cannot be looked at, and that passes `checks`."""
        derivation = cls(dialect, spec, observed)
        for name, was in observed.inputs.items():
            sql = _column(dialect, name)
            if nan_is_null and _without_size(was) in NUMBERS:
                sql = derivation._clean(name, sql, dialect.without_nan(sql))
            if was == "zoned timestamp":
                derivation.zoned[name] = sql
            elif was == "float" and (is_short := dialect.has_type(sql, ["float32"])):
                derivation.converted[name], derivation.only_if[name] = dialect.cast(sql, "float64"), f"NOT {is_short}"
            elif was not in ("integer", "float", "number"):
                derivation._convert(name, sql, _expected(was, None))
        return derivation

    def checks(self, column: str) -> Iterator[tuple[str, str]]:
        """The conditions under which a query must refuse to derive `column` from such a table, with their messages."""
        dialect, inputs = self.dialect, self.observed.inputs
        sources = [name for name in sources_of(self.spec, column, dialect.name) if name in inputs]
        for name in sources:
            sql, was = _column(dialect, name), {now: _expected(inputs[name], now) for now in SCALARS}
            message = f"the column {name} was {_without_size(_expected(inputs[name], None))} in training; convert it."
            refused = [now for now in SCALARS if not _can_convert(was[now], now)]
            if inputs[name] == "integer":  # of a width that is not known, and no one width suits every expression
                refused += ["decimal", "float32", "float64"]
            if is_other := dialect.has_type(sql, refused):
                yield f"{sql} IS NOT NULL AND {is_other}", message
            for now in WHOLE_IN_A_FLOAT:
                if (is_long := _too_long(sql, was[now], now)) and (is_float := dialect.has_type(sql, [now])):
                    yield f"{is_float} AND {is_long}", message
        if other_zone := self._other_zone():
            inputs_now = [_column(dialect, name) for name in sources_of(self.spec, column, dialect.name)]
            is_zoned = " OR ".join(dialect.has_type(sql, ["zoned timestamp"]) or "FALSE" for sql in inputs_now)
            if self._reads_a_zone(column):
                yield other_zone
            elif self.observed.time_zone and is_zoned:
                yield f"({is_zoned}) AND {other_zone[0]}", other_zone[1]

    def sql(self, column: str) -> str:
        """In the session's time zone."""
        return self._sql(column, {})

    def sql_in_utc(self, column: str, result: pa.DataType) -> str:
        """The same in any session, given the type of `sql`."""
        dialect = self.dialect
        if not self._converts_to_utc():
            return self.sql(column)
        sql = self._sql(column, {name: dialect.spell("in_utc", own) for name, own in self.zoned.items()})
        return dialect.spell("from_utc", sql) if type_name(result) == "zoned timestamp" else sql

    def _converts_to_utc(self) -> bool:
        # On PostgreSQL version 0.1 read in UTC too, by setting the session's zone.
        zone = self.observed.time_zone or ("UTC" if self.observed.in_utc or self.dialect.name == "postgres" else None)
        return zone in _UTC and self.dialect.has("in_utc")

    def _reads_a_zone(self, column: str) -> bool:
        sources = sources_of(self.spec, column, self.dialect.name)
        return bool(self.zoned.keys() & sources or _MAKES_A_ZONED_TIME.search(self.spec.derive[column]))

    def _other_zone(self) -> tuple[str, str] | None:
        """The check that the session's zone is the one in which the fit was made, where that may matter."""
        zone = self.observed.time_zone or (None if self.dialect.has("in_utc") else "UTC")
        if zone is None or not self.dialect.has("time_zone"):
            return None
        names = ", ".join(map(self.dialect.text, _UTC if zone in _UTC else [zone]))
        message = f"the fit read zoned timestamps in {zone}; first run SET TimeZone = '{zone}'."
        return f"{self.dialect.spell('time_zone')} NOT IN ({names})", message

    def _sql(self, column: str, in_utc: Mapping[str, str]) -> str:
        """A row that a conversion would change is computed from its values as they are, as one fit on all would."""
        from sqlte.compiler.derive import standalone, with_columns  # sqlglot is slow to import

        def written(converted: Mapping[str, str]) -> str:
            text = with_columns(
                column, self.spec.derive[column], {**self.cleaned, **converted, **in_utc}, self.dialect.name
            )
            return standalone(text, self.dialect, self.observed.whole_division)

        conditions = [
            self.only_if[own] for own in sources_of(self.spec, column, self.dialect.name) if own in self.only_if
        ]
        if not conditions:
            return written(self.converted)
        lossless = {name: sql for name, sql in self.converted.items() if name not in self.only_if}
        return f"CASE WHEN {' AND '.join(conditions)} THEN {written(self.converted)} ELSE {written(lossless)} END"

    def _clean(self, name: str, sql: str, without_nan: str) -> str:
        if self.observed.inputs.get(name) not in _LOOSE_NAMES:  # version 0.1 left a file's NaN as it was
            self.cleaned[name] = without_nan
        return self.cleaned.get(name, sql)

    def _convert_rows(self, rows: Bound, name: str, sql: str, was: str, now: str) -> None:
        if not rows.any_row(f"{sql} IS NOT NULL"):  # it has whatever type its reader made up
            self.converted[name] = (
                self.dialect.cast("NULL", was) if _without_size(was) in (*NUMBERS, *NAMED) else "NULL"
            )
        elif not _can_convert(was, now):
            raise mismatch(name, _without_size(was), _without_size(now))
        elif (is_long := _too_long(sql, was, now)) and rows.any_row(is_long):
            raise SqlteError(
                f"The column '{name}' was {_without_size(was)} in training and is {now} here, with numbers so long "
                "that they may have lost digits. Keep its type; in pandas, integers with gaps are Int64."
            )
        else:
            self._convert(name, sql, was)
            if name in self.only_if and not rows.any_row(f"NOT {self.only_if[name]}"):
                del self.only_if[name]

    def _convert(self, name: str, sql: str, type_: str) -> None:
        if _without_size(type_) not in (*NUMBERS, "date", "timestamp"):
            return
        cast = self.converted[name] = self.dialect.cast(sql, type_)
        is_unchanged = {
            "int32": f"{self.dialect.is_whole(sql)} AND ABS({sql}) < 2147483647",
            "int64": self.dialect.is_whole(sql),
            "decimal": f"CASE WHEN ABS({sql}) < 1e18 THEN {sql} = {cast} ELSE FALSE END",  # AND might cast first
            "date": f"{sql} = {cast}",
        }.get(type_.partition("(")[0])
        if is_unchanged:
            self.only_if[name] = f"({sql} IS NULL OR {is_unchanged})"


def sources_of(spec: Spec, column: str, dialect: str) -> list[str]:
    """The input's columns that a derived column reads."""
    from sqlte.compiler.derive import columns_read  # sqlglot is slow to import

    return columns_read(column, spec.derive[column], dialect)


def input_type(type_: pa.DataType) -> str:
    """As `type_name`, with as much of a number's size as an expression can notice."""
    if pa.types.is_dictionary(type_):
        return input_type(type_.value_type)
    if pa.types.is_integer(type_):
        return "int32" if type_.bit_width < 32 or type_ == pa.int32() else "int64"
    return f"decimal({type_.scale})" if pa.types.is_decimal(type_) else type_name(type_)


def _without_size(type_: str) -> str:
    return {"int32": "integer", "int64": "integer"}.get(type_, type_.partition("(")[0])


def _expected(recorded: str, now: str | None) -> str:
    """The type to read an input in, given what the fit recorded and, if it is known, the type that it has now."""
    if recorded == BLANK:
        return now or BLANK
    as_they_come, otherwise = _LOOSE_NAMES.get(recorded, ((), recorded))
    return now if now and _without_size(now) in as_they_come else otherwise


def _can_convert(was: str, now: str) -> bool:
    """As for categories, but that no learned values can show that a float32 has digits enough."""
    was, now = _without_size(was), _without_size(now)
    if now == "float32" and was in ("float64", "decimal"):
        return False
    return was == now or (was, now) in COMPARED_AS or not {was, now} & set(SCALARS)


def _too_long(sql: str, was: str, now: str) -> str | None:
    """The condition that what was an exact number, such as an id, has come as a float that cannot hold it."""
    is_exact = _without_size(was) in ("integer", "decimal")
    return f"ABS({sql}) BETWEEN {WHOLE_IN_A_FLOAT[now]} AND 1e30" if is_exact and now in WHOLE_IN_A_FLOAT else None


def _column(dialect: Dialect, name: str) -> str:
    return f"source.{dialect.quote_exactly(name)}"
