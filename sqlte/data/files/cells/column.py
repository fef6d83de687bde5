"""A column of text, and the scans that tell which notation every one of its cells is written in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

from sqlte.compiler import DUCKDB
from sqlte.data.files.formats.reader import Reader
from sqlte.errors import SqlteError

SURELY_MISSING = ("", "na", "n/a", "nan", "null")
MISSING = (*SURELY_MISSING, "#n/a", "<na>", "none", "\\n", ".", "..", "-", "--", "–", "—", "?")


@dataclass(frozen=True)
class Notation:
    """One way to write numbers, dates or booleans, as SQL."""

    value: str  # NULL for a missing cell
    fits: str  # whether a cell is written this way; tested once, and left out of the query

    @classmethod
    def unless_null(cls, value: str) -> "Notation":
        return cls(value, f"{value} IS NOT NULL")

    @classmethod
    def cast(cls, text: str, type_: str) -> "Notation":
        return cls.unless_null(f"TRY_CAST({text} AS {type_})")

    @classmethod
    def exact(cls, text: str, type_: str) -> "Notation":
        """Values that are written back as the same text, and that equal no other text's value."""
        value = cls.cast(text, type_).value
        same = cls(value, f"{value}::VARCHAR = {text}")
        return same if type_ in ("BIGINT", "BOOLEAN") else same.only_if(f"isfinite({value}) AND {text} <> '-0.0'")

    def only_if(self, check: str) -> "Notation":
        return Notation(self.value, f"{self.fits} AND {check}")


@dataclass
class TextColumn:
    reader: Reader
    name: str
    text: str
    missing: tuple[str, ...] = MISSING
    # What reading it has shown:
    mark_taken_for_missing: str | None = None
    has_decimal_comma: bool = False

    @cached_property
    def first(self) -> str:
        """The first cell that is not missing, or ''."""
        return next((text for (text,) in self.select(self.text, f"NOT {self.is_missing}")), "")

    @cached_property
    def as_written(self) -> str:
        """The text, or a type that writes every cell back unchanged."""
        exact = [Notation.exact(self.text, type_) for type_ in ("BIGINT", "BOOLEAN", "DATE", "TIMESTAMP", "DOUBLE")]
        return (self.first and TextColumn(self.reader, self.name, self.text, ()).fitting(*exact)) or self.text

    @property
    def is_missing(self) -> str:
        return f"lower(trim({self.text})) IN ({', '.join(map(DUCKDB.text, self.missing))})" if self.missing else "false"

    def select(self, values: str, where: str = "true", limit: int = 1) -> list[tuple[Any, ...]]:
        return self.reader.select(values, f"{self.text} IS NOT NULL AND {where}", limit)

    def fitting(self, *notations: Notation) -> str | None:
        """The value by the first notation that fits every cell. Each scan stops at its first misfit."""
        return next((notation.value for notation in notations if not self.select("1", self._misfit(notation))), None)

    def unambiguous(self, one: str | None, other: str | None, flag: str) -> str | None:
        if one and other:
            readings = f"{self.reader.row}, {self.text}, ({one})::VARCHAR, ({other})::VARCHAR"
            for row, text, as_one, as_other in self.select(readings, f"{one} <> {other}"):
                raise SqlteError(
                    f"Column {self.name!r} is ambiguous: {text!r} in {self.reader.place(row)} could be "
                    f"{as_one} or {as_other}. Give {flag}."
                )
        return one or other

    def refuse(self, tried: list[Notation], expected: str, remedy: str) -> NoReturn:
        """Show the cells that do not fit the notation that fits the most."""
        examples = f"count(*), min_by(({self.reader.row}, {self.text}), {self.reader.row}, 3)"
        found = (self.select(examples, self._misfit(notation))[0] for notation in tried)
        count, cells = min(found, key=lambda misfits: misfits[0] or float("inf"))
        listed = ", ".join(f"{text[:60]!r} in {self.reader.place(row)}" for row, text in cells or [])
        more = f" and {count - 3:,} more" if count > 3 else ""
        raise SqlteError(f"Column {self.name!r} should hold {expected}, but has {listed}{more}. {remedy}")

    def _misfit(self, notation: Notation) -> str:
        return f"CASE WHEN {notation.fits} THEN false ELSE NOT {self.is_missing} END"


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {DUCKDB.text(pattern)})"
