"""Feather, which Arrow reads into memory."""

import pyarrow as pa

from sqlte.compiler.column_types import units_of
from sqlte.data.files.formats.layout import unique_names
from sqlte.data.files.formats.reader import Reader
from sqlte.data.files.source import Source


class Feather(Reader):
    has_strict_types = True

    def find_columns(self) -> list[str]:
        self._tables = list(map(_read, self.sources))
        self.units = units_of(self._tables[0].schema)
        return self.same_columns([table.column_names for table in self._tables])

    def load(self, keep_empty_rows: bool) -> None:
        self.register(
            pa.concat_tables(self._tables, promote_options="permissive").columns, list(map(len, self._tables))
        )


def _read(source: Source) -> pa.Table:
    with pa.ipc.open_file(source.path) as file:
        table = file.read_all()
    names = unique_names(table.column_names)
    return pa.table(table.columns, pa.schema(map(pa.Field.with_name, table.schema, names)))
