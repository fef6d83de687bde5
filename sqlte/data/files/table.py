"""What the readers of all formats share: a numbered table in DuckDB, and the header above it."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import duckdb

from sqlte.data.files.options import FileOptions
from sqlte.data.files.sources import Source
from sqlte.errors import SqlteError


@dataclass(frozen=True)
class Table:
    """Loaded rows, as parts of a SELECT."""

    source: str
    row: str  # the position, from 0
    cells: list[str]

    def select(self, only: int | None = None) -> str:
        """The columns, named by `cell`, and sqlte_row. Planning for `only` one is quick in a wide table."""
        indexes = range(len(self.cells)) if only is None else [only]
        cells = ", ".join(f"{self.cells[i]} AS {cell(i)}" for i in indexes)
        return f"SELECT {cells}, {self.row} AS sqlte_row FROM {self.source}"


@dataclass
class Reader(ABC):
    """The files of one format."""

    con: duckdb.DuckDBPyConnection
    sources: list[Source]
    options: FileOptions
    scratch: Path
    columns: list[str] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)  # rows in each source
    temporary: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @abstractmethod
    def open(self) -> None:
        """Set `columns`."""

    @abstractmethod
    def load(self, keep_empty_rows: bool) -> Table:
        """Read the rows."""

    def place(self, row: int) -> str:
        for source, count in zip(self.sources, self.counts, strict=False):
            if row < count:
                return f"row {row + 1} of {source.name}"
            row -= count
        raise IndexError(row)

    def match_columns(self, headers: list[list[str]]) -> None:
        self.columns = headers[0]
        for source, header in zip(self.sources, headers, strict=True):
            if odd := set(header) ^ set(self.columns):
                raise SqlteError(
                    f"{self.sources[0].name} and {source.name} have different columns: only one has "
                    f"{min(odd)!r}. Narrow the glob to files with the same columns."
                )

    def create(self, types: Sequence[str]) -> str:
        table = f"temp.main.sqlte_file_{uuid4().hex}"
        columns = ", ".join(f"{cell(i)} {type_}" for i, type_ in enumerate(types))
        self.con.execute(f"CREATE TEMP TABLE {table} ({columns})")
        self.temporary.append(f"DROP TABLE IF EXISTS {table}")
        return table

    def append(self, table: str, select: str) -> None:
        with in_order(self.con):
            self.counts.append(self.con.execute(f"INSERT INTO {table} {select}").fetchall()[0][0])

    def any_row(self, table: str, condition: str) -> bool:
        return bool(self.con.execute(f"SELECT 1 FROM {table} WHERE {condition} LIMIT 1").fetchall())

    def numbered(self, table: str) -> Table:
        # Inside a user's open transaction, row ids do not start at 0.
        first = self.con.execute(f"SELECT coalesce(min(rowid), 0) FROM {table}").fetchall()[0][0]
        return Table(table, f"rowid - {first}", [cell(i) for i in range(len(self.columns))])


def cell(index: int) -> str:
    return f"sqlte_cell_{index}"


@contextmanager
def in_order(con: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """Keep the order of rows, even on a connection that was told not to."""
    if con.execute("SELECT current_setting('preserve_insertion_order')").fetchall()[0][0]:
        yield
        return
    con.execute("SET preserve_insertion_order = true")
    try:
        yield
    finally:
        con.execute("SET preserve_insertion_order = false")


def unique_names(header: Sequence[str]) -> list[str]:
    """Trimmed names that DuckDB, which ignores letter case, can tell apart."""
    names = [name.strip() or f"column_{i + 1}" for i, name in enumerate(header)]
    taken, seen = {name.lower() for name in names}, set()
    for i, name in enumerate(names):
        if name.lower() in seen:
            names[i] = next(f"{name}_{n}" for n in range(1, len(names)) if f"{name}_{n}".lower() not in taken)
            taken.add(names[i].lower())
        seen.add(name.lower())
    return names


def _is_number(text: str) -> bool:
    return re.fullmatch(r"-?[\d.,]+", text) is not None


def find_header(rows: Sequence[Sequence[str]], skip_titles: bool) -> int | None:
    """The index of the first row that is not blank, a title, a comment or a line of column numbers."""
    filled = [[text.strip() for text in row if text.strip()] for row in rows]
    widths = Counter(len(cells) for cells in filled if len(cells) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)

    def is_title(i: int) -> bool:
        cells, below = filled[i], filled[i + 1] if i + 1 < len(rows) else []
        if cells[0].startswith("#") and len(rows[i]) != len(rows[-1]):
            return True
        # A data frame's index columns have no names, but its last column does, and data follows.
        unnamed_index = not rows[i][0] and rows[i][-1] and len(rows[i]) >= usual
        if len(cells) >= usual or (unnamed_index and (len(cells) + 1 == usual or any(map(_is_number, below)))):
            return False
        numbers_the_columns = len(cells) > 2 and cells[-2:] == [str(len(cells) - 2), str(len(cells) - 1)]
        labelled = re.match(r"#|.*:$", cells[0]) is not None
        return len(cells) <= usual / 2 or labelled or numbers_the_columns or not below

    return next((i for i, cells in enumerate(filled) if cells and not (skip_titles and is_title(i))), None)
