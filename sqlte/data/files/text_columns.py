"""The type of a column of text, by its use. A notation is taken only if every cell is written in it."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import duckdb
import pyarrow as pa

from sqlte.compiler import DUCKDB
from sqlte.compiler.column_types import CALENDAR, kind_of
from sqlte.data.files import notations as n
from sqlte.data.files.formats.reader import Reader
from sqlte.data.files.notations import Notation
from sqlte.data.files.spellings import plain_spelling, two_spellings_query
from sqlte.data.input import Role, Use
from sqlte.errors import SqlteError
from sqlte.log import log

_SURELY_MISSING = ("", "na", "n/a", "nan", "null")
_MISSING = (*_SURELY_MISSING, "#n/a", "<na>", "none", "\\n", ".", "..", "-", "--", "–", "—", "?")
_YES_OR_NO = {"yes", "no", "y", "n", "true", "false", "t", "f"}
_NUMBER_LIKE = rf"[-+−]?[\d.,{n.GROUPING}]+([eE][-+]?\d+)?|\D{{0,4}}\d+[.,]\d[\d.,]*\D{{0,5}}|[$€£¥][\d.,]+\w?"


@dataclass
class TextColumn:
    """Each public method gives SQL that reads the column."""

    reader: Reader
    name: str
    text: str
    missing: tuple[str, ...] = _MISSING
    mark_taken_for_missing: str | None = None  # by `classes`

    def read(self, use: Use) -> str:
        if use.learned_type is not None:
            return self.as_learned(use.learned_type)
        if use.role is Role.CLASSES:
            return self.classes(use.classes)
        return {
            Role.CATEGORY: self.category,
            Role.TARGET: self.target,
            Role.TIME: self.time,
            Role.NUMBER: self.number,
            Role.DERIVE_INPUT: self.natural,
        }[use.role]()

    @cached_property
    def as_written(self) -> str:
        """The text, or a type that writes every cell back unchanged."""
        exact = [n.exact(self.text, type_) for type_ in ("BIGINT", "BOOLEAN", "DATE", "TIMESTAMP", "DOUBLE")]
        return (self._first and replace(self, missing=())._fitting(exact)) or self.text

    def category(self) -> str:
        """As written, or in its plain spelling if the column has two spellings of one value."""
        if self.as_written == self.text:
            select = two_spellings_query(f"SELECT {self.text} FROM {self.reader.relation}")
            for pair in self.reader.con.execute(select).fetchall():
                log.warning("Column %r: %r and %r are read as one category.", self.name, *pair)
                return replace(self, text=f"({plain_spelling(self.text)})").as_written
        return self.as_written

    def number(self) -> str:
        return self._number(self._unit) or self._refuse_as_number("Mend those cells.")

    def target(self) -> str:
        if value := self._number(self._unit) or self._fitting([n.boolean(self.text)]):
            return value
        share = f"avg({n.matches(self.text, _NUMBER_LIKE)}::INTEGER)"
        if self._select(share, f"NOT {self._is_missing}")[0][0] >= 0.5:
            self._refuse_as_number("Mend or empty those cells; if the values are classes, give --classes.")
        return self.classes(())

    def classes(self, known: Collection[str]) -> str:
        """Beside two classes NA is missing. Beside more it may be North America, and None may be a level of risk."""
        found = self._select(f"DISTINCT {self.text}", limit=100)
        texts = {*known, *(text for (text,) in found)}
        others = {text.strip().lower() for text in texts} - set(_MISSING)
        marks = set(_MISSING) if others <= _YES_OR_NO else set(_MISSING) - {"none"}
        missing = sorted(text for text in texts - {"", *known} if text.strip().lower() in marks and len(others) <= 2)
        if missing:
            self.mark_taken_for_missing = missing[0]
            log.warning("Target %r: %r is read as missing. If it is a class, give --classes.", self.name, missing[0])
        missing += [] if "" in known else [""]
        is_missing = f"{self.text} IN ({', '.join(map(DUCKDB.text, missing)) or 'NULL'})"
        return f"CASE WHEN {is_missing} THEN NULL ELSE {self.text} END"

    def time(self) -> str:
        if value := self.date() or self._number():
            return value
        remedy = "Mend those cells, or give the form, as in --date-format '%d/%m/%Y %H:%M'."
        self._refuse([*self._all_dates(), n.double(self.text)], "dates in one form, or numbers", remedy)

    def date(self) -> str | None:
        if self.reader.options.date_format:
            return self._fitting(self._all_dates()) if self._first else None
        if not re.search(r"\d[-/. ]\w+[-/. ]\d|\d, \d|\d{4}-\d\d$", self._first):
            return None
        return self._fitting(n.plain_dates(self.text, self._first)) or self._unambiguous(
            self._fitting(n.dates(self.text, n.DAY_FIRST, self._first)),
            self._fitting(n.dates(self.text, n.MONTH_FIRST, self._first)),
            "--date-format, such as '%d/%m/%Y' or '%m/%d/%Y %H:%M'",
        )

    def natural(self) -> str:
        """Whatever type fits. Versions, codes with leading zeros and long ids stay text."""
        if not self._first or re.fullmatch(r"\d+\.\d+\.\d\d?", self._first):
            return self.text
        is_quantity = "NOT " + n.matches(self.text, r"\s*-?(0\d.*|\d{16,}\s*)")
        return self.date() or self._number(check=is_quantity) or self._fitting([n.boolean(self.text)]) or self.text

    def passed_on(self) -> str:
        """The natural type where that is certain and loses nothing."""
        if not re.match(r"\s*(-?\d|true|false)", self._first, re.IGNORECASE):
            return self.text
        strict = replace(self, missing=_SURELY_MISSING)
        marks = self.reader.options.decimal or (".," if self.reader.delimiter == ";" else ".")
        is_plain = n.matches(self.text, rf"-?(0|[1-9]\d{{0,14}})([{marks}]\d{{1,20}})?([eE][-+]\d+)?")
        with suppress(SqlteError):  # ambiguous
            if value := strict._number(check=is_plain):
                unpadded = f"SELECT {self.text}[:-2] FROM {self.reader.relation} WHERE {self.text} LIKE '%.%0'"
                merges = "DOUBLE" in value and self.reader.any_row(f"{self.text} IN ({unpadded})")
                return self.text if merges else value  # as the versions 1.1 and 1.10 would
        in_microseconds = "NOT " + n.matches(self.text, r".*\.\d{7}.*")
        dates = [date.only_if(in_microseconds) for date in n.iso_dates(self.text)]
        return strict._fitting([*dates, n.boolean(self.text)]) or self.text

    def as_learned(self, learned: pa.DataType) -> str:
        """A number or date that the type cannot hold keeps its value, and matches nothing."""
        kind, type_ = kind_of(learned), _duckdb_type(learned)
        if kind == "text":
            return self.text
        if not self._first:
            return f"NULL::{type_}"
        tried = [n.cast(self.text, type_)]
        if kind in CALENDAR:
            tried, value = self._all_dates(), self.date()
        elif kind == "number":
            tried = [n.double(self.text)]
            if value := self._number():
                # Straight from the text where it can be, since a double would round a long id.
                typed = n.cast(self.text if value == tried[0].value else value, type_)
                is_same = "true" if type_ == "FLOAT" else f"{typed.value}::DOUBLE = {value}"
                value = self._fitting([typed.only_if(is_same)]) or value
        else:
            value = self._fitting(tried)
        return value or self._refuse(tried, f"{type_} as in the fit, not text (VARCHAR)", "Mend them, or fit again.")

    def _number(self, unit: str = "", check: str = "true") -> str | None:
        if value := self._fitting([n.exact(self.text, "BIGINT")]):
            return value
        plain = n.double(self.text).only_if(check)
        point, comma = (n.styled(self.text, mark, unit).only_if(check) for mark in ".,")
        if decimal := self.reader.options.decimal:
            return self._fitting([plain, point] if decimal == "." else [comma])
        value = self._fitting([plain])
        if value and self.reader.delimiter != ";":  # where semicolons are used, a point may separate thousands
            return value
        flag = "--decimal '.' or --decimal ','"
        return self._unambiguous(value or self._fitting([point]), self._fitting([comma]), flag)

    def _all_dates(self) -> list[Notation]:
        if form := self.reader.options.date_format:
            try:
                self.reader.describe(f"SELECT try_strptime('', {DUCKDB.text(form)})")
            except duckdb.InvalidInputException as error:
                raise SqlteError(f"--date-format {form!r} is not a form such as '%d/%m/%Y': {error}") from None
            return [n.formatted(self.text, form), *n.iso_dates(self.text)]
        either = (n.dates(self.text, days, self._first) for days in (n.DAY_FIRST, n.MONTH_FIRST))
        return sum(either, n.plain_dates(self.text, self._first))

    @cached_property
    def _first(self) -> str:
        """The first cell that is not missing, or ''."""
        return next((text for (text,) in self._select(self.text, f"NOT {self._is_missing}")), "")

    @property
    def _unit(self) -> str:
        return next((sign for sign in "$€£¥%" if sign in self._first), "")

    @property
    def _is_missing(self) -> str:
        return f"lower(trim({self.text})) IN ({', '.join(map(DUCKDB.text, self.missing))})" if self.missing else "false"

    def _select(self, values: str, where: str = "true", limit: int = 1) -> list[tuple[Any, ...]]:
        return self.reader.select(values, f"{self.text} IS NOT NULL AND {where}", limit)

    def _misfit(self, notation: Notation) -> str:
        return f"CASE WHEN {notation.fits} THEN false ELSE NOT {self._is_missing} END"

    def _fitting(self, notations: list[Notation]) -> str | None:
        """The first notation that fits every cell. Each scan stops at its first misfit."""
        return next((notation.value for notation in notations if not self._select("1", self._misfit(notation))), None)

    def _unambiguous(self, one: str | None, other: str | None, flag: str) -> str | None:
        if one and other:
            readings = f"{self.reader.row}, {self.text}, ({one})::VARCHAR, ({other})::VARCHAR"
            for row, text, as_one, as_other in self._select(readings, f"{one} <> {other}"):
                raise SqlteError(
                    f"Column {self.name!r} is ambiguous: {text!r} in {self.reader.place(row)} could be "
                    f"{as_one} or {as_other}. Give {flag}."
                )
        return one or other

    def _refuse_as_number(self, remedy: str) -> NoReturn:
        tried = [n.styled(self.text, mark, self._unit) for mark in self.reader.options.decimal or ".,"]
        self._refuse(tried, "numbers", f"{remedy} --decimal sets the decimal mark, and --derive can parse text.")

    def _refuse(self, tried: list[Notation], expected: str, remedy: str) -> NoReturn:
        """Show the cells that do not fit the notation that fits the most."""
        examples = f"count(*), min_by(({self.reader.row}, {self.text}), {self.reader.row}, 3)"
        found = (self._select(examples, self._misfit(notation))[0] for notation in tried)
        count, cells = min(found, key=lambda misfits: misfits[0] or float("inf"))
        listed = ", ".join(f"{text[:60]!r} in {self.reader.place(row)}" for row, text in cells or [])
        more = f" and {count - 3:,} more" if count > 3 else ""
        raise SqlteError(f"Column {self.name!r} should hold {expected}, but has {listed}{more}. {remedy}")


def _duckdb_type(type_: pa.DataType) -> str:
    """The widest of its kind, unless that would change which values are equal."""
    if pa.types.is_decimal(type_) and type_.precision <= 38:
        return f"DECIMAL({type_.precision}, {type_.scale})"
    if pa.types.is_integer(type_):
        return "UBIGINT" if type_ == pa.uint64() else "BIGINT"
    names = {"number": "FLOAT" if type_ == pa.float32() else "DOUBLE", "zoned timestamp": "TIMESTAMPTZ"}
    return names.get(kind_of(type_), kind_of(type_).upper())
