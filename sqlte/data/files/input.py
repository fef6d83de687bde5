"""A file, a glob, a folder or standard input as one SELECT, with each column read as its role in the spec asks."""

import csv
import math
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa

from sqlte.compiler import DUCKDB
from sqlte.data.files.formats.delimited import Delimited
from sqlte.data.files.formats.in_memory import Excel, Feather
from sqlte.data.files.formats.json_lines import JsonLines
from sqlte.data.files.formats.parquet import Parquet
from sqlte.data.files.formats.reader import Reader
from sqlte.data.files.names import refuse_reserved
from sqlte.data.files.options import FileOptions
from sqlte.data.files.sources import find_sources
from sqlte.data.files.text_columns import TextColumn
from sqlte.data.input import Exposed, Input, Request, Shown
from sqlte.errors import SqlteError

_READERS: dict[str, type[Reader]] = {
    "CSV": Delimited,
    "Parquet": Parquet,
    "Feather": Feather,
    "JSON Lines": JsonLines,
    "Excel": Excel,
}
_BAD_FILE = (duckdb.InvalidInputException, duckdb.IOException, duckdb.BinderException, csv.Error, pa.ArrowException)
_TOTAL = r"\s*(grand total|totals?|totale|totaal|sum|summe|gesamt\w*|insgesamt)\W*"


class FileInput(Input):
    """A column's role is one of: category, text, number, target, classes, time, value, as <DuckDB type>."""

    nan_is_null = True

    def __init__(self, connection: duckdb.DuckDBPyConnection, path: str, options: FileOptions, scratch: Path) -> None:
        self._name = "standard input" if path == "-" else path
        with self._reading():
            sources = find_sources(path, scratch)
            (format_, name), *others = {source.format(): source.name for source in sources}.items()
            for other, other_name in others:
                raise SqlteError(f"{name} is {format_}, but {other_name} is {other}. Narrow the glob to one format.")
            if format_ not in _READERS:
                raise SqlteError(f"{name} is {format_}, which is not read. Save it as one of {', '.join(_READERS)}.")
            self._reader = _READERS[format_](connection, sources, options, scratch)
            self._reader.open()
        self.names, self.typed = self._reader.columns, self._reader.typed
        refuse_reserved(self.names)
        self._types: list[str] = []
        self._read_once = cache(self._read)

    def expose(self, request: Request) -> Exposed:
        selected, shown, renamed = [], {}, {}
        with self._reading():
            self._load(request)
            for index, name in enumerate(self.names):
                role, derive_role = request.roles.get(name), request.derived_from.get(name)
                # Finding the type of a column that nobody will see typed is wasted work.
                as_text = request.shown in (Shown.TEXT, Shown.NOTHING) or name not in request.kept
                value, output = self._read_once(
                    index, role or derive_role, as_text, tuple(request.classes.get(name, ()))
                )
                if role in ("target", "classes") and self._reader.may_have_total:
                    self._refuse_total(name, value)
                if role and derive_role and role not in ("target", "time", "number"):
                    # A category is read as it is written, so `derive`, which needs its value, gets a column of its own.
                    renamed[name] = f"sqlte_also_{index}"
                    selected.append(f"{value} AS {renamed[name]}")
                    value = self._read_once(index, derive_role, True, ())[0]
                selected.append(f"{value} AS {DUCKDB.quote_exactly(name)}")
                shown[name] = name if output == value else f"sqlte_text_{index}"
                if output != value:
                    selected.append(f"{output} AS {shown[name]}")
        sql = f"(SELECT {', '.join(selected)}, {self._reader.row} AS sqlte_row FROM {self._reader.relation})"
        kept = {name: shown[name] for name in request.kept}
        units, marks = self._reader.units, self._reader.missing_marks
        return Exposed(sql, renamed, shown=kept, position="sqlte_row", ordered=True, units=units, missing_marks=marks)

    def close(self) -> None:
        self._reader.cleanup.close()

    def _load(self, request: Request) -> None:
        if self._types:
            return
        # Where the features are all there is, an empty row is a row whose features are missing.
        roles = request.derived_from | request.roles
        self._reader.load(len(roles) == len(self.names) and not {"target", "classes"} & set(roles.values()))
        cells = ", ".join(f"{cell} AS column_{index}" for index, cell in enumerate(self._reader.cells))
        self._types = list(self._reader.describe(f"SELECT {cells} FROM {self._reader.relation}").values())

    def _read(self, index: int, role: str | None, as_text: bool, classes: Collection[str]) -> tuple[str, str]:
        """SQL for a column's value, and for what the output shows of it."""
        reader, name, cell = self._reader, self.names[index], self._reader.cells[index]
        if self._types[index] != "VARCHAR":
            return reader.value(index, role), cell
        column = TextColumn(reader, name, cell)
        if reader.typed and name not in reader.partitions:
            if not (role and role.startswith(reader.parsed_roles)):
                return cell, cell
            return (column.date() or cell) if role == "value" else column.read(role, classes), cell
        if role is None:
            return (cell, cell) if as_text else (column.passed_on(),) * 2
        value = column.read(role, classes)
        if role == "category" and value == cell:
            return column.without_twins() or cell, cell
        if as_text or value == cell or role == "classes":
            return value, cell
        return value, value if role in ("category", "target", "number", "time") else column.passed_on()

    def _refuse_total(self, name: str, value: str) -> None:
        """A spreadsheet's last row of sums would count as one huge observation."""
        reader, last = self._reader, sum(self._reader.counts) - 1
        is_last, texts = f"{reader.row} = {last}", ", ".join(f"{cell}::VARCHAR" for cell in reader.cells)
        cells = reader.con.execute(f"SELECT {texts} FROM {reader.relation} WHERE {is_last}").fetchall()
        if last > 1 and any(re.fullmatch(_TOTAL, text or "", re.IGNORECASE) for text in cells[0]):
            sums = f"SELECT sum(TRY_CAST({value} AS DOUBLE)) FROM {reader.relation} GROUP BY {is_last}"
            (one,), (other,) = reader.con.execute(sums).fetchall()
            if one and other and math.isclose(one, other, rel_tol=1e-3):
                raise SqlteError(f"The total of {name!r} is in {reader.place(last)}. Delete that row.")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            remedy = "Check the file, and the space for temporary files."
            raise SqlteError(f"Cannot read {self._name}: {error}. {remedy}") from None
        except UnicodeError as error:
            raise SqlteError(f"Cannot read {self._name}: {error}. Give its encoding with --encoding.") from None
        except _BAD_FILE as error:
            cause = str(error).splitlines()[0].split(" Error: ", 1)[-1].rstrip(". ")
            raise SqlteError(f"Cannot read {self._name}: {cause}. Mend the file, or export it again.") from error
