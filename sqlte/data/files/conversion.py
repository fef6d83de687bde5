"""The type of a column of text, by its role. A notation is taken only if every cell is written in it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import duckdb

from sqlte.data.files import notations as n
from sqlte.data.files.notations import Notation
from sqlte.data.files.table import Reader
from sqlte.errors import SqlteError
from sqlte.quoting import literal

SURELY_MISSING = ("", "na", "n/a", "nan", "null")
MISSING = (*SURELY_MISSING, "#n/a", "<na>", "none", "\\n", ".", "..", "-", "--", "–", "—", "?")
NUMBER_LIKE = rf"[-+−]?[\d.,{n.GROUPING}]+([eE][-+]?\d+)?|\D{{0,4}}\d+[.,]\d[\d.,]*\D{{0,5}}|[$€£¥][\d.,]+\w?"
NUMBER_TYPES = r"u?(tinyint|smallint|integer|bigint|hugeint)|decimal|double|float"
SAMPLE_ROWS = 2048


@dataclass
class Column:
    """A column of text. Each public method gives the SQL that converts it."""

    reader: Reader
    table: str
    text: str
    name: str
    semicolons: bool  # the file comes from where a point may separate thousands
    missing: tuple[str, ...] = MISSING

    def category(self) -> str:
        exact = [n.exact(self.text, type_) for type_ in ("BIGINT", "BOOLEAN", "DATE", "TIMESTAMP", "DOUBLE")]
        return (self._first and replace(self, missing=())._fitting(exact)) or self.text

    def number(self) -> str:
        return self._number(self._unit) or self._refuse_as_number("Mend those cells.")

    def target(self) -> str:
        if value := self._number(self._unit) or self._fitting([n.boolean(self.text)]):
            return value
        share = f"avg({n.matches(self.text, NUMBER_LIKE)}::INTEGER)"
        if self._query(share, f"NOT {self._is_missing}")[0] >= 0.5:
            self._refuse_as_number("Mend or empty those cells; if the values are classes, give --classes.")
        return f"nullif({self.text}, '')"

    def time(self) -> str:
        if value := self.date() or self._number():
            return value
        remedy = "Mend those cells, or give the form, as in --date-format '%d/%m/%Y %H:%M'."
        self._refuse([*self._all_dates(), n.double(self.text)], "dates in one form, or numbers", remedy)

    def date(self) -> str | None:
        if form := self.reader.options.date_format:
            try:
                return self._fitting(self._all_dates()) if self._first else None
            except duckdb.InvalidInputException as error:
                raise SqlteError(f"--date-format {form!r} is not a form such as '%d/%m/%Y': {error}") from None
        if not re.search(r"\d[-/. ]\w+[-/. ]\d|\d, \d|\d{4}-\d\d$", self._first):
            return None
        return self._fitting(n.plain_dates(self.text, self._first)) or self._unambiguous(
            self._fitting(n.dates(self.text, n.DAY_FIRST, self._first)),
            self._fitting(n.dates(self.text, n.MONTH_FIRST, self._first)),
            "--date-format, such as '%d/%m/%Y' or '%m/%d/%Y %H:%M'",
        )

    def value(self) -> str:
        """The natural type. Versions, codes with leading zeros and long ids stay text."""
        if not self._first or re.fullmatch(r"\d+\.\d+\.\d\d?", self._first):
            return self.text
        quantity = "NOT " + n.matches(self.text, r"\s*-?(0\d.*|\d{16,}\s*)")
        return self.date() or self._number(check=quantity) or self._fitting([n.boolean(self.text)]) or self.text

    def shown(self) -> str:
        """The natural type of a column that is only passed on, where that is certain and loses nothing."""
        if not re.match(r"\s*(-?\d|true|false)", self._first, re.IGNORECASE):
            return self.text
        strict = replace(self, missing=SURELY_MISSING)
        marks = self.reader.options.decimal or (".," if self.semicolons else ".")
        plain = n.matches(self.text, rf"-?(0|[1-9]\d{{0,14}})([{marks}]\d{{1,20}})?([eE][-+]\d+)?")
        with suppress(SqlteError):  # ambiguous
            if value := strict._number(check=plain):
                unpadded = f"SELECT {self.text}[:-2] FROM ({self.table}) WHERE {self.text} LIKE '%.%0'"
                merges = "DOUBLE" in value and self._query("count(*)", f"{self.text} IN ({unpadded})")[0]
                return self.text if merges else value  # as the versions 1.1 and 1.10 would
        value = strict._fitting([*n.iso_dates(self.text), n.boolean(self.text)]) or self.text
        nanoseconds = "TIMESTAMP" in value and self._query("count(*)", n.matches(self.text, r".*\.\d{7}.*"))[0]
        return self.text if nanoseconds else value

    def as_type(self, name: str) -> str:
        """A fit's type. A number or date that the type cannot hold keeps its value, and matches nothing."""
        type_ = self.reader.con.sqltype(name)
        if type_.id in ("varchar", "enum"):
            return self.text
        if not self._first:
            return f"NULL::{type_}"
        tried = [n.cast(self.text, str(type_))]
        if re.fullmatch(NUMBER_TYPES, type_.id):
            tried = [n.double(self.text)]
            if number := self._number():
                # Straight from the text where it can be, since a double would round a long id.
                typed = n.cast(self.text if number == tried[0].value else number, str(type_))
                same = "true" if type_.id == "float" else f"{typed.value}::DOUBLE = {number}"
                return self._fitting([typed.only_if(same)]) or number
        elif type_.id.startswith(("date", "timestamp")):
            tried = self._all_dates()
            if date := self.date():
                typed = n.cast(date, str(type_))
                return self._fitting([typed.only_if(f"{typed.value} = {date}")]) or date
        elif value := self._fitting(tried):
            return value
        self._refuse(tried, f"{type_} as in the fit, not text (VARCHAR)", "Mend those cells, or fit again.")

    def _number(self, unit: str = "", check: str = "true") -> str | None:
        if value := self._fitting([n.exact(self.text, "BIGINT")]):
            return value
        plain = n.double(self.text).only_if(check)
        point, comma = (n.styled(self.text, mark, unit).only_if(check) for mark in ".,")
        if decimal := self.reader.options.decimal:
            return self._fitting([plain, point] if decimal == "." else [comma])
        value = self._fitting([plain])
        if value and not self.semicolons:
            return value
        flag = "--decimal '.' or --decimal ','"
        return self._unambiguous(value or self._fitting([point]), self._fitting([comma]), flag)

    def _all_dates(self) -> list[Notation]:
        if form := self.reader.options.date_format:
            return [n.formatted(self.text, form), *n.iso_dates(self.text)]
        either = (n.dates(self.text, days, self._first) for days in (n.DAY_FIRST, n.MONTH_FIRST))
        return sum(either, n.plain_dates(self.text, self._first))

    @cached_property
    def _first(self) -> str:
        """The first cell that is not missing, or ''."""
        select = f"SELECT {self.text} FROM ({self.table}) WHERE NOT {self._is_missing} LIMIT 1"
        return next((row[0] for row in self.reader.con.execute(select).fetchall()), "")

    @property
    def _unit(self) -> str:
        return next((sign for sign in "$€£¥%" if sign in self._first), "")

    @property
    def _is_missing(self) -> str:
        marks = ", ".join(map(literal, self.missing))
        return f"lower(trim({self.text})) IN ({marks})" if marks else "false"

    def _query(self, aggregates: str, where: str = "true", rows: str = "") -> tuple[Any, ...]:
        select = f"SELECT {aggregates} FROM ({self.table} {rows}) WHERE {self.text} IS NOT NULL AND {where}"
        return self.reader.con.execute(select).fetchall()[0]

    def _misfit(self, notation: Notation) -> str:
        fits = f"({notation.value}) IS NOT NULL AND {notation.check}"
        return f"CASE WHEN {fits} THEN false ELSE NOT {self._is_missing} END"

    def _fitting(self, notations: list[Notation]) -> str | None:
        """The first notation that fits every cell. A sample rules most out, which saves whole scans."""
        counts = [f"count(*) FILTER ({self._misfit(notation)})" for notation in notations]
        in_sample = self._query(", ".join(counts), rows=f"LIMIT {SAMPLE_ROWS}") if counts else ()
        for notation, count, ruled_out in zip(notations, counts, in_sample, strict=True):
            if not ruled_out and not self._query(count)[0]:
                return notation.value
        return None

    def _unambiguous(self, one: str | None, other: str | None, flag: str) -> str | None:
        if one and other:
            first = f"min_by([{self.text}, ({one})::VARCHAR, ({other})::VARCHAR], sqlte_row), min(sqlte_row)"
            example, row = self._query(first, f"{one} <> {other}")
            if example:
                raise SqlteError(
                    f"Column {self.name!r} is ambiguous: {example[0]!r} in {self.reader.place(row)} could be "
                    f"{example[1]} or {example[2]}. Give {flag}."
                )
        return one or other

    def _refuse_as_number(self, remedy: str) -> NoReturn:
        tried = [n.styled(self.text, mark, self._unit) for mark in self.reader.options.decimal or ".,"]
        self._refuse(tried, "numbers", f"{remedy} --decimal sets the decimal mark, and --derive can parse text.")

    def _refuse(self, tried: list[Notation], expected: str, remedy: str) -> NoReturn:
        """Show the cells that do not fit the notation that fits the most."""
        examples = f"count(*), min_by((sqlte_row, {self.text}), sqlte_row, 3)"
        found = (self._query(examples, self._misfit(notation)) for notation in tried)
        count, cells = min(found, key=lambda misfits: misfits[0] or float("inf"))
        listed = ", ".join(f"{text[:60]!r} in {self.reader.place(row)}" for row, text in cells or [])
        more = f" and {count - 3:,} more" if count > 3 else ""
        raise SqlteError(f"Column {self.name!r} should hold {expected}, but has {listed}{more}. {remedy}")
