"""Adds a spec's derived columns to a bound table. Only inputs whose type has changed since training are converted."""

from sqlte.binding.bound_table import Bound
from sqlte.binding.derive.sql import Derivation
from sqlte.binding.derive.time_zones import UTC, is_other_zone, required_zone
from sqlte.binding.input_types import can_convert, expected_type, input_type, too_long, without_size
from sqlte.binding.observed import Observed
from sqlte.binding.type_rules import mismatch
from sqlte.compiler.column_types import NAMED, NUMBERS
from sqlte.errors import SqlteError


def add_derived(rows: Bound, observed: Observed, nan_is_null: bool) -> None:
    unknown = [name for name in rows.inputs if name not in rows.input_types]
    rows.input_types |= zip(unknown, rows.types_of([rows.inputs[name] for name in unknown]), strict=True)
    derivation, columns = _derivation(rows, observed, nan_is_null), list(rows.sources)
    _check_zone(rows, derivation)
    written = list(map(derivation.sql, columns))
    try:
        types = rows.types_of(written)
    except rows.engine.errors as error:
        raise SqlteError(
            f"Cannot derive {', '.join(columns)} from {', '.join(rows.inputs)}. Check that those columns hold "
            f"what `derive` expects, or add a cast. {rows.engine.explain(error).splitlines()[0]}"
        ) from None
    in_utc = list(map(derivation.sql_in_utc, columns, types))
    for column, sql, type_ in zip(columns, in_utc, types if in_utc == written else rows.types_of(in_utc), strict=True):
        rows.read_as(column, sql, type_)


def _derivation(rows: Bound, observed: Observed, nan_is_null: bool) -> Derivation:
    derivation = Derivation(rows.dialect, rows.spec, observed)
    for name, sql in rows.inputs.items():
        now = input_type(rows.input_types[name])
        was = expected_type(observed.inputs.get(name, now), now)
        if nan_is_null and rows.dialect.holds_nan(without_size(now)):
            sql = derivation.clean(name, sql, rows.dialect.spell("nan_to_null", sql))
        if was != now:
            _convert(rows, derivation, name, sql, was, now)
        if was == "zoned timestamp":
            derivation.zoned[name] = derivation.converted.get(name, sql)
    return derivation


def _convert(rows: Bound, derivation: Derivation, name: str, sql: str, was: str, now: str) -> None:
    if not rows.any_row(f"{sql} IS NOT NULL"):  # it has whatever type its reader made up
        can_cast = without_size(was) in (*NUMBERS, *NAMED)
        derivation.converted[name] = rows.dialect.cast("NULL", was) if can_cast else "NULL"
        return
    if not can_convert(was, now):
        raise mismatch(name, without_size(was), without_size(now))
    if (is_long := too_long(sql, was, now)) and rows.any_row(is_long):
        raise SqlteError(
            f"The column '{name}' was {without_size(was)} in training and is {now} here, with numbers so long "
            "that they may have lost digits. Keep its type; in pandas, integers with gaps are Int64."
        )
    derivation.convert(name, sql, was)
    if name in derivation.only_if and not rows.any_row(f"NOT {derivation.only_if[name]}"):
        del derivation.only_if[name]


def _check_zone(rows: Bound, derivation: Derivation) -> None:
    zone = required_zone(rows.dialect, derivation.observed)
    if zone is None or zone in UTC:
        return
    zoned = list(filter(derivation.reads_a_zone, rows.sources))
    if zoned and rows.any_row(is_other_zone(rows.dialect, zone)):
        raise SqlteError(
            f"The fit derived '{zoned[0]}' from a zoned timestamp in {zone}, and this session is in "
            "another zone. Make the fit again in a session that is in UTC."
        )
