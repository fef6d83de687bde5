"""What the readers of all formats share: the files' rows as one numbered table in DuckDB."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import duckdb

from sqlte.data.files.options import FileOptions
from sqlte.data.files.sources import Source
from sqlte.errors import SqlteError

log = logging.getLogger("sqlte")


class Reader(ABC):
    """The files of one format."""

    columns: list[str]  # set by `open`
    cells: list[str]  # set by `load`: each column as SQL,
    relation: str  # what to select them from,
    row: str  # and the SQL of a row's position, from 0

    typed = True  # text was meant as text, unless its role starts with one of:
    parsed_roles: tuple[str, ...] = ("time", "target", "classes", "number", "value", "as DATE", "as TIMESTAMP")
    may_have_total = False  # in the last row, as spreadsheets do
    delimiter = ""
    partitions: Sequence[str] = ()  # columns that come from the names of folders, and so have no type

    def __init__(self, con: duckdb.DuckDBPyConnection, sources: list[Source], options: FileOptions, scratch: Path):
        self.con, self.sources, self.options, self.scratch = con, sources, options, scratch
        self.counts: list[int] = []  # the rows of each source
        self.units: dict[str, str] = {}
        self.missing_marks: dict[str, str] = {}
        self.cleanup = ExitStack()

    @abstractmethod
    def open(self) -> None:
        """Find the columns."""

    @abstractmethod
    def load(self, keep_empty_rows: bool) -> None:
        """Make the rows readable by SQL."""

    def value(self, index: int, role: str | None) -> str:
        """A column that is not text, as its role needs it."""
        return self.cells[index]

    def place(self, row: int) -> str:
        for source, count in zip(self.sources, self.counts, strict=True):
            if row < count:
                return f"row {row + 1} of {source.name}"
            row -= count
        raise IndexError(row)

    def any_row(self, condition: str) -> bool:
        return bool(self.con.execute(f"SELECT 1 FROM {self.relation} WHERE {condition} LIMIT 1").fetchall())

    def describe(self, query: str) -> dict[str, str]:
        return {row[0]: row[1] for row in self.con.execute(f"DESCRIBE {query}").fetchall()}

    def same_columns(self, headers: list[list[str]]) -> list[str]:
        for source, header in zip(self.sources, headers, strict=True):
            if odd := set(header) ^ set(headers[0]):
                raise SqlteError(
                    f"{self.sources[0].name} and {source.name} have different columns: only one has "
                    f"{min(odd)!r}. Narrow the glob to files with the same columns."
                )
        return headers[0]

    def create_table(self, types: Sequence[str]) -> None:
        self.relation, self.row, self.cells = f"temp.main.sqlte_file_{uuid4().hex}", "rowid", cell_names(len(types))
        columns = ", ".join(f"{cell} {type_}" for cell, type_ in zip(self.cells, types, strict=True))
        self.con.execute(f"CREATE TEMP TABLE {self.relation} ({columns})")
        self.cleanup.callback(self.con.execute, f"DROP TABLE IF EXISTS {self.relation}")

    def append(self, select: str) -> None:
        """Add the next source's rows to the table."""
        self.counts += self.con.execute(f"INSERT INTO {self.relation} {select}").fetchall()[0]


def cell_names(count: int) -> list[str]:
    return [f"sqlte_cell_{index}" for index in range(count)]
