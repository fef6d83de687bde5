"""Files as one DuckDB SELECT, with each column read as its role in the spec asks."""

import csv
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from sqlte.data.files.conversion import Column
from sqlte.data.files.delimited import Delimited
from sqlte.data.files.options import FileOptions
from sqlte.data.files.sources import find_sources
from sqlte.data.files.table import Reader, Table, cell
from sqlte.data.files.typed import Excel, JsonLines, Parquet
from sqlte.data.names import refuse_reserved
from sqlte.errors import SqlteError
from sqlte.quoting import identifier

TOTAL = r"\s*(grand total|totals?|totale|totaal|sum|summe|gesamt\w*|insgesamt)\W*"
READERS: dict[str, type[Reader]] = {
    "CSV": Delimited,
    "Parquet": Parquet,
    "JSON Lines": JsonLines,
    "Excel": Excel,
}


@dataclass(frozen=True)
class Selection:
    sql: str  # every column under its own name, and sqlte_row: the row's position, from 0
    shown: dict[str, str]  # for each column, the column of `sql` that goes to the output
    also: dict[str, str]  # for each column that is read a second way, the column of `sql` that has it so


class Files:
    """One table, from a file, a glob or standard input."""

    def __init__(self, path: str, reader: Reader) -> None:
        self.columns = reader.columns
        self.typed = not isinstance(reader, Delimited)
        self.temporary = reader.temporary  # DROP statements; `select` adds to them
        self.notes = reader.notes  # what reading decided or left out, for the user
        self._path, self._reader = path, reader
        self._table: Table | None = None

    def select(self, roles: Mapping[str, str], also: Mapping[str, str], cells_as_text: bool) -> Selection:
        """`roles` gives columns one of: category, text, number, target, time, value, as <type>; `also` a second."""
        with _reading(self._path):
            # Where the features are all there is, an empty row is a row whose features are missing.
            only_features = len(roles) == len(self.columns) and "target" not in roles.values()
            table = self._table = self._table or self._reader.load(keep_empty_rows=only_features)
            types = [row[1] for row in self._reader.con.execute(f"DESCRIBE {table.select()}").fetchall()]
            selected, shown, seconds = [], {}, {}
            for i, name in enumerate(self.columns):
                value = output = cell(i)
                if types[i] == "VARCHAR":
                    value, output = self._convert(table, i, roles.get(name), cells_as_text)
                    if name in also:
                        second, output = self._convert(table, i, also[name], cells_as_text)
                        seconds[name] = f"sqlte_also_{i}"
                        selected.append(f"{second} AS {seconds[name]}")
                if roles.get(name) == "target" and isinstance(self._reader, Delimited | Excel):
                    self._refuse_total(table, name, value)
                selected.append(f"{value} AS {identifier(name)}")
                shown[name] = name if output == value else f"sqlte_text_{i}"
                if output != value:
                    selected.append(f"{output} AS {shown[name]}")
        return Selection(f"SELECT {', '.join(selected)}, sqlte_row FROM ({table.select()})", shown, seconds)

    def _convert(self, table: Table, index: int, role: str | None, cells_as_text: bool) -> tuple[str, str]:
        """SQL for a text column's value, and for what the output shows of it."""
        reader, text = self._reader, cell(index)
        semicolons = isinstance(reader, Delimited) and reader.layouts[0].delimiter == ";"
        column = Column(reader, table.select(index), text, self.columns[index], semicolons)
        as_read = cells_as_text or self.typed
        if role is None:
            value = text if as_read else column.shown()
            return value, value
        if role == "text" or (self.typed and not self._may_convert(role)):
            return text, text
        if role.startswith("as "):
            value = column.as_type(role.removeprefix("as "))
        elif role == "value" and self.typed:
            value = column.date() or text
        else:
            value = getattr(column, role)()
        if as_read or value == text:
            return value, text
        return value, value if role in ("category", "target", "number", "time") else column.shown()

    def _refuse_total(self, table: Table, name: str, value: str) -> None:
        """A spreadsheet's last row of sums would count as one huge observation."""
        con, last = self._reader.con, sum(self._reader.counts) - 1
        select = f"SELECT COLUMNS(*)::VARCHAR FROM ({table.select()}) WHERE sqlte_row = {last}"
        texts = con.execute(select).fetchall()[0] if last > 1 else ()
        if any(re.fullmatch(TOTAL, text or "", re.IGNORECASE) for text in texts):
            sums = f"SELECT sum(TRY_CAST({value} AS DOUBLE)) FROM ({table.select()}) GROUP BY sqlte_row = {last}"
            (one,), (other,) = con.execute(sums).fetchall()
            if one and other and math.isclose(one, other, rel_tol=1e-3):
                raise SqlteError(f"The total of {name!r} is in {self._reader.place(last)}. Delete that row.")

    def _may_convert(self, role: str) -> bool:
        """Text in Parquet is meant as text. JSON has no dates, and JSON and Excel mix text with numbers."""
        if isinstance(self._reader, Parquet):
            return role == "time"
        return role.startswith(("time", "target", "number", "value", "as DATE", "as TIMESTAMP"))


def open_files(con: duckdb.DuckDBPyConnection, path: str, options: FileOptions, scratch: Path) -> Files:
    """Read the header of a file, a glob or "-". `scratch` must outlive the queries."""
    with _reading(path):
        sources = find_sources(path, scratch)
        formats = {source.format(): source.name for source in sources}
        if len(formats) > 1:
            found = " and ".join(f"{name} is {format_}" for format_, name in formats.items())
            raise SqlteError(f"{path} matches files of several formats: {found}. Narrow the glob.")
        reader = READERS[next(iter(formats))](con, sources, options, scratch)
        reader.open()
    refuse_reserved(reader.columns)
    return Files(path, reader)


@contextmanager
def _reading(path: str) -> Iterator[None]:
    name = "standard input" if path == "-" else path
    try:
        yield
    except OSError as error:
        raise SqlteError(f"Cannot read {name}: {error}. Check the file, and the space for temporary files.") from None
    except UnicodeError as error:
        raise SqlteError(f"Cannot read {name}: {error}. Give its encoding with --encoding.") from None
    except (duckdb.InvalidInputException, duckdb.IOException, duckdb.BinderException, csv.Error) as error:
        cause = str(error).splitlines()[0].split(" Error: ", 1)[-1].rstrip(". ")
        raise SqlteError(f"Cannot read {name}: {cause}. Mend the file, or export it again.") from error
