"""Excel, which calamine reads into memory."""

import datetime
import warnings
from typing import Any

import pyarrow as pa

from sqlte.data.files.formats.layout import HEAD_ROWS, find_header, unique_names
from sqlte.data.files.formats.reader import Reader
from sqlte.data.files.source import Source
from sqlte.errors import SqlteError
from sqlte.log import log


class Excel(Reader):
    may_have_total = True

    def find_columns(self) -> list[str]:
        self._tables = list(map(self._table, self.sources))
        return self.same_columns([list(table) for table in self._tables])

    def load(self, keep_empty_rows: bool) -> None:
        columns = [_as_array([value for table in self._tables for value in table[name]]) for name in self.columns]
        self.register(columns, [len(table[self.columns[0]]) for table in self._tables])

    def _table(self, source: Source) -> dict[str, list[Any]]:
        rows = [[_plain(value) for value in row] for row in self._sheet(source)[self.options.skip or 0 :]]
        texts = [[_text(value) or "" for value in row] for row in rows[:HEAD_ROWS]]
        header = find_header(texts, skip_titles=self.options.skip is None)
        if header is None:
            raise SqlteError(f"{source.name} has no header row. Check --sheet and --skip.")
        rows = [row for row in rows[header + 1 :] if any(value is not None for value in row)]
        used = [i for i, name in enumerate(texts[header]) if name or any(row[i] is not None for row in rows)]
        names = unique_names([texts[header][i] for i in used])
        return {name: [row[i] for row in rows] for name, i in zip(names, used, strict=True)}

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


def _as_array(values: list[Any]) -> pa.Array:
    types = {type(value) for value in values if value is not None}
    if types == {int, float}:
        return pa.array([None if value is None else float(value) for value in values])
    if types == {datetime.date, datetime.datetime}:  # midnight arrives as a date
        return pa.array([value and datetime.datetime.fromisoformat(str(value)) for value in values])
    return pa.array(values if len(types) == 1 else map(_text, values))


def _plain(value: Any) -> Any:
    """Excel keeps whole numbers as floats, and an empty cell arrives as ''."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    return None if value == "" else value


def _text(value: Any) -> str | None:
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
