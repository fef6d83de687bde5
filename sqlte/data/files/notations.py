"""The ways that people write numbers, dates and booleans, each as SQL that reads a column of text."""

import re
from dataclasses import dataclass

from sqlte.compiler import DUCKDB

GROUPING = " '’\xa0\u202f"  # between thousands, besides a point or a comma
ISO_DATE = r"\s*\d{4}[-/]\d\d?[-/]\d\d?"
ISO_CLOCK = r"[T ]\d\d?:\d\d(:\d\d(\.\d+)?)?"
ISO_ZONE = r"\s?(Z|UTC|[-+]\d\d(:?\d\d)?)"
CLOCKS = (" %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", "")
NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%d-%b-%y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
DAY_FIRST = ("%d/%m/%y", "%d/%m/%Y", "%d.%m.%y", "%d.%m.%Y", "%d-%m-%Y")
MONTH_FIRST = ("%m/%d/%y", "%m/%d/%Y", "%m-%d-%Y")  # never with points


@dataclass(frozen=True)
class Notation:
    value: str  # NULL for a missing cell
    fits: str  # whether a cell is written this way; tested once, and left out of the query

    def only_if(self, check: str) -> "Notation":
        return Notation(self.value, f"{self.fits} AND {check}")


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {DUCKDB.text(pattern)})"


def _unless_null(value: str) -> Notation:
    return Notation(value, f"{value} IS NOT NULL")


def cast(text: str, type_: str) -> Notation:
    return _unless_null(f"TRY_CAST({text} AS {type_})")


def exact(text: str, type_: str) -> Notation:
    """Values that are written back as the same text, and that equal no other text's value."""
    value = cast(text, type_).value
    same = Notation(value, f"{value}::VARCHAR = {text}")
    return same if type_ in ("BIGINT", "BOOLEAN") else same.only_if(f"isfinite({value}) AND {text} <> '-0.0'")


def boolean(text: str) -> Notation:
    return _unless_null(f"CASE lower(trim({text})) WHEN 'true' THEN true WHEN 'false' THEN false END")


def double(text: str) -> Notation:
    value = cast(text, "DOUBLE").value
    return Notation(f"nullif({value}, 'nan')", f"{value} <> 'nan' AND NOT contains({text}, '_')")


def styled(text: str, decimal: str, unit: str) -> Notation:
    """Numbers with this decimal mark, perhaps with thousands separators and a unit such as $."""
    text = f"translate({text}, {DUCKDB.text('−' + unit)}, '-')"
    marks = GROUPING + ("," if decimal == "." else ".")
    whole = rf"\d*|[1-9]\d{{0,2}}([{marks}]\d{{3}})+"
    pattern = rf"[\s\xa0]*[-+]?({whole})([{decimal}]\d*)?([eE][-+]?\d+)?[\s\xa0]*"
    return double(f"translate({text}, {DUCKDB.text(decimal + marks)}, '.')").only_if(matches(text, pattern))


def iso_dates(text: str) -> list[Notation]:
    patterns = {"DATE": "", "TIMESTAMP": f"({ISO_CLOCK})?", "TIMESTAMPTZ": ISO_CLOCK + ISO_ZONE}
    return [cast(text, t).only_if(matches(text, rf"{ISO_DATE}{rest}\s*")) for t, rest in patterns.items()]


def formatted(text: str, *forms: str) -> Notation:
    value = f"try_strptime({text}, [{', '.join(map(DUCKDB.text, forms))}])"
    has_clock = re.search("%-?[HIcXTzZ]", forms[0])
    return Notation(value if has_clock else f"{value}::DATE", f"year({value}) >= 1000")  # %Y accepts 24


def dates(text: str, days: tuple[str, ...], example: str) -> list[Notation]:
    """Dates, then timestamps, in those of the forms that are punctuated like the example."""
    forms = [day for day in days if all(mark in example for mark in re.findall("[-/.,]", day))]
    timestamps = [form + clock for form in forms for clock in CLOCKS]
    return [formatted(text, *forms), formatted(text, *timestamps)] if forms else []


def plain_dates(text: str, example: str) -> list[Notation]:
    """The forms that leave no doubt about day and month."""
    year_first = formatted(text, "%Y.%m.%d", "%Y-%m")
    return [*iso_dates(text), year_first, *dates(text, NAMED_MONTHS, example)]
