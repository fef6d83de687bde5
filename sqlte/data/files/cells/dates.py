"""Dates and timestamps as people write them: 2026-04-03, 03.04.2026 or Apr 3, 2026."""

import re

import duckdb

from sqlte.compiler import DUCKDB
from sqlte.data.files.cells.column import Notation, TextColumn, matches
from sqlte.errors import SqlteError

_ISO_DATE = r"\s*\d{4}[-/]\d\d?[-/]\d\d?"
_ISO_CLOCK = r"[T ]\d\d?:\d\d(:\d\d(\.\d+)?)?"
_ISO_ZONE = r"\s?(Z|UTC|[-+]\d\d(:?\d\d)?)"
_CLOCKS = (" %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", "")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%d-%b-%y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
_DAY_FIRST = ("%d/%m/%y", "%d/%m/%Y", "%d.%m.%y", "%d.%m.%Y", "%d-%m-%Y")
_MONTH_FIRST = ("%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y")  # never with points
_DATE_LIKE = r"\d[-/. ]\w+[-/. ]\d|\d, \d|\d{4}-\d\d$"


def find_date(column: TextColumn) -> str | None:
    if column.reader.options.date_format:
        return column.fitting(*all_dates(column)) if column.first else None
    if not re.search(_DATE_LIKE, column.first):
        return None
    return column.fitting(*_beyond_doubt(column)) or column.unambiguous(
        column.fitting(*_in_forms(column, _DAY_FIRST)),
        column.fitting(*_in_forms(column, _MONTH_FIRST)),
        "--date-format, such as '%d/%m/%Y' or '%m/%d/%Y %H:%M'",
    )


def all_dates(column: TextColumn) -> list[Notation]:
    if not (form := column.reader.options.date_format):
        return [*_beyond_doubt(column), *_in_forms(column, _DAY_FIRST), *_in_forms(column, _MONTH_FIRST)]
    try:
        column.reader.describe(f"SELECT try_strptime('', {DUCKDB.text(form)})")
    except duckdb.InvalidInputException as error:
        raise SqlteError(f"--date-format {form!r} is not a form such as '%d/%m/%Y': {error}") from None
    return [_formatted(column.text, form), *iso_dates(column.text)]


def iso_dates(text: str) -> list[Notation]:
    patterns = {"DATE": "", "TIMESTAMP": f"({_ISO_CLOCK})?", "TIMESTAMPTZ": _ISO_CLOCK + _ISO_ZONE}
    return [Notation.cast(text, t).only_if(matches(text, rf"{_ISO_DATE}{rest}\s*")) for t, rest in patterns.items()]


def _beyond_doubt(column: TextColumn) -> list[Notation]:
    """The forms in which a day cannot be taken for a month."""
    return [*iso_dates(column.text), _formatted(column.text, "%Y.%m.%d", "%Y-%m"), *_in_forms(column, _NAMED_MONTHS)]


def _in_forms(column: TextColumn, days: tuple[str, ...]) -> list[Notation]:
    """Dates, then timestamps, in those of the forms that are punctuated like the first cell."""
    forms = [day for day in days if all(mark in column.first for mark in re.findall("[-/.,]", day))]
    timestamps = [form + clock for form in forms for clock in _CLOCKS]
    return [_formatted(column.text, *forms), _formatted(column.text, *timestamps)] if forms else []


def _formatted(text: str, *forms: str) -> Notation:
    value = f"try_strptime({text}, [{', '.join(map(DUCKDB.text, forms))}])"
    has_clock = re.search("%-?[HIcXTzZ]", forms[0])
    return Notation(value if has_clock else f"{value}::DATE", f"year({value}) >= 1000")  # %Y accepts 24
