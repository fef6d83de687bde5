"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5 or $5."""

from typing import NoReturn

from sqlte.compiler import DUCKDB
from sqlte.data.files.cells.column import Notation, TextColumn, matches

_GROUPING = " '’\xa0\u202f"  # between thousands, besides a point or a comma
_NUMBER_LIKE = rf"[-+−]?[\d.,{_GROUPING}]+([eE][-+]?\d+)?|\D{{0,4}}\d+[.,]\d[\d.,]*\D{{0,5}}|[$€£¥][\d.,]+\w?"


def find_number(column: TextColumn, unit: str = "", check: str = "true") -> str | None:
    """Unless they are plain integers, all cells must also pass the `check`."""
    if value := column.fitting(Notation.exact(column.text, "BIGINT")):
        return value
    plain = double(column.text).only_if(check)
    point, comma = (_styled(column.text, mark, unit).only_if(check) for mark in ".,")
    if decimal := column.reader.options.decimal:
        by_point, by_comma = (column.fitting(plain, point), None) if decimal == "." else (None, column.fitting(comma))
    elif (value := column.fitting(plain)) and not column.reader.point_may_part_thousands:
        return value
    else:
        by_point, by_comma = value or column.fitting(point), column.fitting(comma)
    column.has_decimal_comma |= bool(by_comma and not by_point)
    return column.unambiguous(by_point, by_comma, "--decimal '.' or --decimal ','")


def find_amount(column: TextColumn) -> str | None:
    """A number that may have one unit throughout."""
    return find_number(column, _unit(column))


def is_mostly_numbers(column: TextColumn) -> bool:
    share = f"avg({matches(column.text, _NUMBER_LIKE)}::INTEGER)"
    return bool(column.select(share, f"NOT {column.is_missing}")[0][0] >= 0.5)


def refuse_as_numbers(column: TextColumn, remedy: str) -> NoReturn:
    tried = [_styled(column.text, mark, _unit(column)) for mark in column.reader.options.decimal or ".,"]
    column.refuse(tried, "numbers", f"{remedy} --decimal sets the decimal mark, and --derive can parse text.")


def double(text: str) -> Notation:
    value = Notation.cast(text, "DOUBLE").value
    return Notation(f"nullif({value}, 'nan')", f"{value} <> 'nan' AND NOT contains({text}, '_')")


def _styled(text: str, decimal: str, unit: str) -> Notation:
    """With this decimal mark, and perhaps with thousands separators."""
    written, text = text, f"translate({text}, {DUCKDB.text('−' + unit)}, '-')"
    marks = _GROUPING + ("," if decimal == "." else ".")
    whole = rf"\d*|[1-9]\d{{0,2}}([{marks}]\d{{3}})+"
    pattern = rf"[\s\xa0]*[-+]?({whole})([{decimal}]\d*)?([eE][-+]?\d+)?[\s\xa0]*"
    number = double(f"translate({text}, {DUCKDB.text(decimal + marks)}, '.')").only_if(matches(text, pattern))
    # Beside 5%, 0.06 may be 6%.
    return number.only_if(f"(contains({written}, '%') OR {number.value} = 0)") if unit == "%" else number


def _unit(column: TextColumn) -> str:
    return next((sign for sign in "$€£¥%" if sign in column.first), "")
