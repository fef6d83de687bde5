"""The formats that have types of their own: Parquet, JSON Lines and Excel."""

import datetime
import json
import shutil
import warnings
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any
from uuid import uuid4

import duckdb

from sqlte.data.files.sources import Source
from sqlte.data.files.table import Reader, Table, cell, find_header, unique_names
from sqlte.errors import SqlteError
from sqlte.quoting import identifier, literal


def _describe(reader: Reader, relation: str) -> dict[str, str]:
    return {row[0]: row[1] for row in reader.con.execute(f"DESCRIBE FROM {relation}").fetchall()}


def _paths(sources: list[Source]) -> str:
    return "[" + ", ".join(source.sql for source in sources) + "], hive_partitioning = false"


class Parquet(Reader):
    def open(self) -> None:
        self.match_columns([list(_describe(self, self._read([source]))) for source in self.sources])
        self.types = _describe(self, self._read(self.sources))
        self.columns = unique_names(list(self.types))

    def load(self, keep_empty_rows: bool) -> Table:
        cells = [identifier(name) for name in self.types]
        if {"file_index", "file_row_number"} & {name.lower() for name in self.types}:
            table = self.create(list(self.types.values()))  # the file's columns hide DuckDB's
            for source in self.sources:
                self.append(table, f"SELECT {', '.join(cells)} FROM {self._read([source])}")
            return self.numbered(table)
        for source in self.sources:
            self.counts += self.con.execute(f"SELECT count(*) FROM {self._read([source])}").fetchall()[0]
        starts = [0, *accumulate(self.counts[:-1])]
        start = f" + {starts}[file_index::BIGINT + 1]" if len(starts) > 1 else ""
        return Table(self._read(self.sources), f"file_row_number{start}", cells)

    def _read(self, sources: list[Source]) -> str:
        return f"read_parquet({_paths(sources)}, union_by_name = {len(sources) > 1})"


class JsonLines(Reader):
    def open(self) -> None:
        self.sources = [self._as_utf8(source) for source in self.sources]
        every_row = "sample_size = -1, maximum_sample_files = -1, map_inference_threshold = -1"
        try:
            self.guesses = _describe(self, self._read(self.sources, f"{every_row}, field_appearance_threshold = 0"))
        except (duckdb.InvalidInputException, duckdb.BinderException):
            for source in self.sources:
                self._name_broken_line(source)  # DuckDB's line numbers are approximate
            raise
        self.columns = unique_names(list(self.guesses))

    def load(self, keep_empty_rows: bool) -> Table:
        # DuckDB's guesses would turn text into dates, at any depth, and round long ids.
        types = [
            guess if guess in ("BOOLEAN", "BIGINT") else "JSON" if guess.endswith(("]", ")")) else "VARCHAR"
            for guess in self.guesses.values()
        ]
        table = self.create(types)
        columns = ", ".join(f"{literal(key)}: '{type_}'" for key, type_ in zip(self.guesses, types, strict=True))
        for source in self.sources:
            self.append(table, f"FROM {self._read([source], f'columns = {{{columns}}}')}")
        cells = []
        for i, (key, guess) in enumerate(self.guesses.items()):
            has_values = guess not in ("JSON", '"NULL"')
            if has_values and not self.any_row(table, f"{cell(i)} IS NOT NULL"):  # DuckDB renamed the key
                raise SqlteError(
                    f"{self.sources[0].name} has a key that is empty, or differs from another only in letter "
                    f"case (near {key!r}). Rename it."
                )
            long_id = f"regexp_full_match({cell(i)}, '-?[0-9]{{16,}}')"
            is_float = guess == "DOUBLE" and not self.any_row(table, long_id)
            cells.append(f"{cell(i)}::DOUBLE" if is_float else cell(i))
        return replace(self.numbered(table), cells=cells)

    def _read(self, sources: list[Source], options: str) -> str:
        layout = "array" if self._is_array(sources[0]) else "newline_delimited"
        options += f", format = '{layout}', records = true, compression = 'uncompressed'"
        return f"read_json({_paths(sources)}, {options})"

    def _is_array(self, source: Source) -> bool:
        return source.head().lstrip().startswith(b"[")

    def _name_broken_line(self, source: Source) -> None:
        with source.path.open("rb") as file:
            for number, line in enumerate([] if self._is_array(source) else file, start=1):
                with suppress(ValueError, RecursionError):
                    if not line.strip() or isinstance(json.loads(line), dict):
                        continue
                raise SqlteError(
                    f"Line {number} of {source.name} is not one JSON object in UTF-8: "
                    f"{line[:80].decode(errors='replace').strip()!r}. Mend the line, or give --encoding."
                )

    def _as_utf8(self, source: Source) -> Source:
        encoding = self.options.encoding or source.encoding(source.head())
        if encoding == "utf_8":
            if not source.head().startswith(b"\xef\xbb\xbf"):
                return source
            encoding = "utf_8_sig"
        copy = Source(source.name, self.scratch / uuid4().hex)
        with source.path.open(encoding=encoding) as text, copy.path.open("w", encoding="utf_8") as utf8:
            shutil.copyfileobj(text, utf8)
        return copy


class Excel(Reader):
    def open(self) -> None:
        self.sheets = [self._sheet(source) for source in self.sources]
        self.match_columns([list(sheet) for sheet in self.sheets])

    def load(self, keep_empty_rows: bool) -> Table:
        import pyarrow as pa

        columns = [[value for sheet in self.sheets for value in sheet[name]] for name in self.columns]
        arrays = {cell(i): pa.array(_one_type(values)) for i, values in enumerate(columns)}
        arrays = {name: a.cast(pa.string()) if a.type == pa.null() else a for name, a in arrays.items()}
        self.counts = [len(sheet[self.columns[0]]) for sheet in self.sheets]
        view = f"sqlte_file_{uuid4().hex}"
        self.con.register(view, pa.table({**arrays, "sqlte_row": pa.array(range(sum(self.counts)), pa.int64())}))
        self.temporary.append(f"DROP VIEW IF EXISTS {view}")
        return Table(view, "sqlte_row", list(arrays))

    def _sheet(self, source: Source) -> dict[str, list[Any]]:
        rows = [[_plain(value) for value in row] for row in self._cells(source)[self.options.skip or 0 :]]
        texts = [[_text(value) or "" for value in row] for row in rows[:500]]
        header = find_header(texts, skip_titles=self.options.skip is None)
        if header is None:
            raise SqlteError(f"{source.name} has no header row. Check --sheet and --skip.")
        body = rows[header + 1 :]
        rows = [row for row in body if any(value is not None for value in row)]
        if len(rows) < len(body):
            self.notes.append(f"{source.name}: empty rows left out: {len(body) - len(rows):,}.")
        used = [i for i, name in enumerate(texts[header]) if name or any(row[i] is not None for row in rows)]
        names = unique_names([texts[header][i] for i in used])
        return {name: [row[i] for row in rows] for name, i in zip(names, used, strict=True)}

    def _cells(self, source: Source) -> list[list[Any]]:
        try:
            import python_calamine as calamine
        except ImportError:
            raise SqlteError(f"Reading {source.name} needs python-calamine. Install sqlte's extra `xlsx`.") from None
        try:
            with source.path.open("rb") as file:
                book = calamine.CalamineWorkbook.from_filelike(file)
            if self.options.sheet not in (None, *book.sheet_names):
                raise SqlteError(
                    f"{source.name} has no sheet {self.options.sheet!r}. Give --sheet one of {book.sheet_names}."
                )
            visible = [s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # about merged cells, which go unused
                tables = (name for name in visible if book.get_sheet_by_name(name).width > 1)  # not a cover
                name = self.options.sheet or next(tables, book.sheet_names[0])
                rows: list[list[Any]] = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            if not self.options.sheet and len(book.sheet_names) > 1:
                self.notes.append(f"{source.name}: read the sheet {name!r}. For another, give --sheet.")
            return rows
        except calamine.CalamineError as error:
            raise SqlteError(f"{source.name} is not a readable workbook ({error}). Save it as xlsx or CSV.") from None


def _plain(value: Any) -> Any:
    """Excel keeps whole numbers as floats, and an empty cell arrives as ''."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    return None if value == "" else value


def _text(value: Any) -> str | None:
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _one_type(values: list[Any]) -> list[Any]:
    types = {type(value) for value in values if value is not None}
    if types == {int, float}:
        return [None if value is None else float(value) for value in values]
    if types == {datetime.date, datetime.datetime}:  # midnight arrives as a date
        return [value and datetime.datetime.fromisoformat(str(value)) for value in values]
    return values if len(types) == 1 else [_text(value) for value in values]
