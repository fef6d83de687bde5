"""What the readers of all formats share: the files' rows as one numbered table in DuckDB."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from sqlte.data.files.options import FileOptions
from sqlte.data.files.source import Source
from sqlte.data.input import POSITION, Use
from sqlte.engines.base import unique_name
from sqlte.errors import SqlteError


class Reader(ABC):
    """The files of one format."""

    # Set by `load`:
    relation: str
    cells: dict[str, str]  # each column, as SQL on the relation
    row: str  # likewise a row's position, from 0

    typed = True
    has_strict_types = False  # a column of text never stands for numbers or dates
    may_have_total = False  # in the last row, as spreadsheets do
    point_may_part_thousands = False  # so that 1.234 is ambiguous
    partitions: Sequence[str] = ()  # columns that come from the names of folders, and so have no type

    def __init__(self, con: duckdb.DuckDBPyConnection, sources: list[Source], options: FileOptions, scratch: Path):
        self.con, self.sources, self.options, self.scratch = con, sources, options, scratch
        self.counts: list[int] = []  # the rows of each source, once they are loaded
        self.units: dict[str, str] = {}
        self.cleanup = ExitStack()
        self.columns = self.find_columns()

    @abstractmethod
    def find_columns(self) -> list[str]: ...

    @abstractmethod
    def load(self, keep_empty_rows: bool) -> None:
        """Make the rows readable by SQL."""

    def value(self, name: str, use: Use) -> str:
        """A column that is not text, as its use needs it."""
        return self.cells[name]

    def text_columns(self) -> list[str]:
        types = self.con.sql(f"SELECT {', '.join(self.cells.values())} FROM {self.relation}").types
        return [name for name, type_ in zip(self.cells, types, strict=True) if str(type_) == "VARCHAR"]

    def select(self, values: str, where: str = "true", limit: int = 1) -> list[tuple[Any, ...]]:
        return self.con.execute(f"SELECT {values} FROM {self.relation} WHERE {where} LIMIT {limit}").fetchall()

    def any_row(self, condition: str) -> bool:
        return bool(self.select("1", condition))

    def describe(self, query: str) -> dict[str, str]:
        return {row[0]: row[1] for row in self.con.execute(f"DESCRIBE {query}").fetchall()}

    def place(self, row: int) -> str:
        for source, count in zip(self.sources, self.counts, strict=True):
            if row < count:
                return f"row {row + 1} of {source.name}"
            row -= count
        raise IndexError(row)

    def same_columns(self, headers: list[list[str]]) -> list[str]:
        for source, header in zip(self.sources, headers, strict=True):
            if odd := set(header) ^ set(headers[0]):
                raise SqlteError(
                    f"{self.sources[0].name} and {source.name} have different columns: only one has "
                    f"{min(odd)!r}. Narrow the glob to files with the same columns."
                )
        return headers[0]

    def create_table(self, types: Sequence[str]) -> None:
        """For rows that DuckDB parses. `append` adds those of each source."""
        self.relation, self.cells, self.row = f"temp.main.{unique_name()}", cell_names(self.columns), "rowid"
        columns = ", ".join(f"{cell} {type_}" for cell, type_ in zip(self.cells.values(), types, strict=True))
        self.con.execute(f"CREATE TEMP TABLE {self.relation} ({columns})")
        self.cleanup.callback(self.con.execute, f"DROP TABLE IF EXISTS {self.relation}")

    def append(self, select: str) -> None:
        self.counts += self.con.execute(f"INSERT INTO {self.relation} {select}").fetchall()[0]

    def register(self, columns: Sequence[pa.Array | pa.ChunkedArray], counts: list[int]) -> None:
        """For rows that a library has read into memory."""
        self.relation, self.cells, self.row, self.counts = unique_name(), cell_names(self.columns), POSITION, counts
        typed = [column.cast(pa.string()) if column.type == pa.null() else column for column in columns]
        positions = pa.array(range(sum(counts)), pa.int64())
        self.con.register(self.relation, pa.table([*typed, positions], names=[*self.cells.values(), POSITION]))
        self.cleanup.callback(self.con.unregister, self.relation)


def cell_names(columns: Sequence[str]) -> dict[str, str]:
    """Under these, no column can hide one of DuckDB's own, such as rowid."""
    return {name: f"sqlte_cell_{index}" for index, name in enumerate(columns)}
