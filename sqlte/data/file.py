"""A file, a glob of files, or standard input."""

import logging
from pathlib import Path

import duckdb

from sqlte.data.files.options import FileOptions
from sqlte.data.files.reading import open_files
from sqlte.data.source import Exposed, Input, Request, Shown


class FileInput(Input):
    nan_is_null = True

    def __init__(self, connection: duckdb.DuckDBPyConnection, path: str, options: FileOptions, scratch: Path) -> None:
        self._connection = connection
        self._files = open_files(connection, path, options, scratch)
        self.names = self._files.columns
        self._said: set[str] = set()
        self.typed = self._files.typed

    def expose(self, request: Request) -> Exposed:
        # A category is read as it is written, so `derive`, which needs its value, gets a column of its own.
        twice = {
            name: role
            for name, role in request.roles.items()
            if name in request.derived_from and role not in ("target", "time", "number")
        }
        roles = request.derived_from | {name: role for name, role in request.roles.items() if name not in twice}
        # Finding the types of columns that nobody will see is wasted work, so those stay text too.
        selection = self._files.select(roles, twice, cells_as_text=request.shown in (Shown.TEXT, Shown.NOTHING))
        for note in self._files.notes:
            if note not in self._said:
                self._said.add(note)
                logging.getLogger("sqlte").warning("%s", note)
        shown = {name: selection.shown[name] for name in request.kept}
        return Exposed(f"({selection.sql})", selection.also, shown=shown, position="sqlte_row", ordered=True)

    def close(self) -> None:
        for statement in self._files.temporary:
            self._connection.execute(statement)
