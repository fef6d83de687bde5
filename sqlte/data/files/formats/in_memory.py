"""Feather and Excel, which their own libraries read into memory."""

import datetime
import warnings
from abc import abstractmethod
from typing import Any
from uuid import uuid4

import pyarrow as pa

from sqlte.compiler.column_types import unit_of
from sqlte.data.files.formats.headers import HEAD_ROWS, find_header, unique_names
from sqlte.data.files.formats.reader import Reader, cell_names, log
from sqlte.data.files.sources import Source
from sqlte.errors import SqlteError


class _InMemory(Reader):
    @abstractmethod
    def _read(self, source: Source) -> dict[str, Any]:
        """One file's columns, by name."""

    @abstractmethod
    def _joined(self, parts: list[Any]) -> Any:
        """One column of all files, as an Arrow array."""

    def open(self) -> None:
        self._files = [self._read(source) for source in self.sources]
        self.columns = self.same_columns([list(file) for file in self._files])

    def load(self, keep_empty_rows: bool) -> None:
        self.relation, self.row = f"sqlte_file_{uuid4().hex}", "sqlte_position"
        self.cells = cell_names(len(self.columns))
        self.counts = [len(file[self.columns[0]]) for file in self._files]
        arrays = [self._joined([file[name] for file in self._files]) for name in self.columns]
        arrays = [array.cast(pa.string()) if array.type == pa.null() else array for array in arrays]
        positions = pa.array(range(sum(self.counts)), pa.int64())
        self.con.register(self.relation, pa.table([*arrays, positions], names=[*self.cells, self.row]))
        self.cleanup.callback(self.con.unregister, self.relation)


class Feather(_InMemory):
    parsed_roles = ("time",)

    def _read(self, source: Source) -> dict[str, Any]:
        with pa.ipc.open_file(source.path) as file:
            table = file.read_all()
        self.units |= {field.name.strip(): unit for field in table.schema if (unit := unit_of(field))}
        return dict(zip(unique_names(table.column_names), table.columns, strict=True))

    def _joined(self, parts: list[Any]) -> Any:
        return pa.concat_tables([pa.table({"part": part}) for part in parts], promote_options="permissive")[0]


class Excel(_InMemory):
    may_have_total = True

    def _read(self, source: Source) -> dict[str, Any]:
        rows = [[_plain(value) for value in row] for row in self._sheet(source)[self.options.skip or 0 :]]
        texts = [[_text(value) or "" for value in row] for row in rows[:HEAD_ROWS]]
        header = find_header(texts, skip_titles=self.options.skip is None)
        if header is None:
            raise SqlteError(f"{source.name} has no header row. Check --sheet and --skip.")
        rows = [row for row in rows[header + 1 :] if any(value is not None for value in row)]
        used = [i for i, name in enumerate(texts[header]) if name or any(row[i] is not None for row in rows)]
        names = unique_names([texts[header][i] for i in used])
        return {name: [row[i] for row in rows] for name, i in zip(names, used, strict=True)}

    def _joined(self, parts: list[Any]) -> Any:
        values = [value for part in parts for value in part]
        types = {type(value) for value in values if value is not None}
        if types == {int, float}:
            return pa.array([None if value is None else float(value) for value in values])
        if types == {datetime.date, datetime.datetime}:  # midnight arrives as a date
            return pa.array([value and datetime.datetime.fromisoformat(str(value)) for value in values])
        return pa.array(values if len(types) == 1 else map(_text, values))

    def _sheet(self, source: Source) -> list[list[Any]]:
        try:
            import python_calamine as calamine
        except ImportError:
            raise SqlteError(f"Reading {source.name} needs python-calamine. Install sqlte's extra `xlsx`.") from None
        try:
            with source.path.open("rb") as file, warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # about merged cells, which go unused
                book = calamine.CalamineWorkbook.from_filelike(file)
                visible = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
                tables = (name for name in visible if book.get_sheet_by_name(name).width > 1)  # not a cover
                name = self.options.sheet or next(tables, book.sheet_names[0])
                if name not in book.sheet_names:
                    raise SqlteError(f"{source.name} has no sheet {name!r}. Give --sheet one of {book.sheet_names}.")
                if not self.options.sheet and len(book.sheet_names) > 1:
                    log.warning("%s: read the sheet %r. For another, give --sheet.", source.name, name)
                return list(book.get_sheet_by_name(name).to_python(skip_empty_area=False))
        except calamine.CalamineError as error:
            raise SqlteError(f"{source.name} is not a readable workbook ({error}). Save it as xlsx or CSV.") from None


def _plain(value: Any) -> Any:
    """Excel keeps whole numbers as floats, and an empty cell arrives as ''."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    return None if value == "" else value


def _text(value: Any) -> str | None:
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
