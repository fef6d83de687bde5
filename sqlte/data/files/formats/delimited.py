"""CSV and TSV. The first lines give the layout, and DuckDB parses every cell as text."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, tee
from uuid import uuid4

import duckdb

from sqlte.compiler import DUCKDB
from sqlte.data.files.formats.layout import HEAD_ROWS, find_header, unique_names
from sqlte.data.files.formats.reader import Reader, cell_names
from sqlte.data.files.source import Source
from sqlte.errors import SqlteError
from sqlte.log import log

_MAX_ROW_BYTES = 2_000_000
_DELIMITERS = "\t;|,"  # the comma loses a tie, since it also turns up in numbers and titles


@dataclass(frozen=True)
class _Layout:
    source: Source
    encoding: str
    delimiter: str
    names: list[str]
    top: list[str]  # the lines down to the end of the header
    padded: bool  # a space follows each delimiter


class Delimited(Reader):
    typed = False
    may_have_total = True

    def find_columns(self) -> list[str]:
        csv.field_size_limit(max(csv.field_size_limit(), _MAX_ROW_BYTES))
        self._layouts = [self._layout(source) for source in self.sources]
        self.point_may_part_thousands = self._layouts[0].delimiter == ";"
        return self.same_columns([layout.names for layout in self._layouts])

    def load(self, keep_empty_rows: bool) -> None:
        self.create_table(["VARCHAR"] * len(self.columns))
        for layout in self._layouts:
            if _is_plain(layout):
                with suppress(duckdb.InvalidInputException):  # the copy below mends the file, or names its broken line
                    self.append(self._select(layout, keep_empty_rows))
                    continue
            copy = replace(layout.source, path=self.scratch / uuid4().hex)
            with copy.path.open("wb") as file:
                file.writelines(_plain_lines(layout))
            self.append(self._select(replace(layout, source=copy, top=["header"]), keep_empty_rows))
            copy.path.unlink()

    def _layout(self, source: Source) -> _Layout:
        encoding, skip = self.options.encoding or source.encoding(), self.options.skip or 0
        with source.path.open(encoding=encoding, errors="replace", newline="") as file:
            lines = [line.removeprefix("\ufeff") for line in islice(file, skip + HEAD_ROWS)]
        if "\0" in "".join(lines[:1]):
            raise SqlteError(
                f"{source.name} is neither text nor a format that is read. If it is text, give --encoding."
            )
        delimiter = self.options.delimiter or max(_DELIMITERS, key=lambda own: _evenness(lines[skip:], own))
        rows = list(_rows(lines[skip:], delimiter))
        header = find_header([cells for _, cells in rows], skip_titles=self.options.skip is None)
        if header is None:
            raise SqlteError(f"{source.name} has no header line. Check the file, and --skip.")
        above = skip + sum(len(own) for own, _ in rows[:header])
        if above > skip:
            log.warning("%s: the header is line %d. If not, give --skip or --delimiter.", source.name, above + 1)
        top, names = lines[:above] + rows[header][0], rows[header][1]
        padded = all(line.count(delimiter + " ") >= len(names) - 1 > 0 for line in lines[above : len(top) + 1])
        return _Layout(source, encoding, delimiter, unique_names(names), top, padded)

    def _select(self, layout: _Layout, keep_empty_rows: bool) -> str:
        cell_of = cell_names(layout.names)
        cells = [cell_of[name] for name in self.columns]
        if layout.padded:
            cells = [f"nullif(regexp_replace({cell}, '^ ', ''), '')" for cell in cells]
        # The first cell settles it for nearly every row.
        is_filled = f"CASE WHEN {cells[0]} <> '' THEN true ELSE concat({', '.join(cells)}) <> '' END"
        return f"""
            SELECT {", ".join(cells)}
            FROM read_csv(
                {layout.source.sql}, columns = {dict.fromkeys(cell_of.values(), "VARCHAR")}, skip = {len(layout.top)},
                delim = {DUCKDB.text(layout.delimiter)}, quote = '"', escape = '"', allow_quoted_nulls = false,
                auto_detect = false, header = false, compression = 'none', hive_partitioning = false,
                max_line_size = {_MAX_ROW_BYTES})
            WHERE {"true" if keep_empty_rows else is_filled}"""


def _evenness(lines: list[str], delimiter: str) -> tuple[int, bool]:
    """How well a delimiter splits the lines: rows of the usual width, less the other rows among them.

    DuckDB's sniffer cannot allow for a title and for commas within cells at once.
    """
    widths = [len(cells) for _, cells in _rows(lines, delimiter) if cells]
    score = 0
    for usual, count in Counter(width for width in widths if width > 1).most_common(1):
        if count > 1 or widths[0] == usual:
            score = count - (len(widths) - widths.index(usual) - count)
    # If nothing splits evenly, the file has one column or broken lines: go by its first line.
    return (score, False) if score > 0 else (int(any(width > 1 for width in widths[:1])), delimiter == ",")


def _is_plain(layout: _Layout) -> bool:
    """Whether DuckDB can skip to the rows. It takes the first line break for the file's own, even a quoted one."""
    breaks = {line[len(line.rstrip("\r\n")) :] for line in layout.top}
    open_quote = any(line.count('"') % 2 for line in layout.top)
    return layout.encoding in ("utf-8", "utf-8-sig") and len(breaks) == 1 and not open_quote


def _plain_lines(layout: _Layout) -> Iterator[bytes]:
    """The file in UTF-8, with one kind of line break and no blank lines; or the number of its first broken line."""
    width, number = len(layout.names), len(layout.top) + 1

    def broken(problem: str) -> SqlteError:
        return SqlteError(f"Line {number} of {layout.source.name} {problem}")

    yield b"header\n"
    with layout.source.path.open(encoding=layout.encoding, errors="surrogateescape", newline="") as file:
        try:
            for lines, cells in _rows(islice(file, len(layout.top), None), layout.delimiter, strict=True):
                text = "".join(lines).rstrip("\r\n")
                if len(row := text.encode()) >= _MAX_ROW_BYTES:
                    raise broken(f"is over the limit of {_MAX_ROW_BYTES:,} bytes. Use Parquet for such rows.")
                if len(cells) >= width and not any(cells[width:]):
                    yield row + b"\n"
                elif text.strip(" \t\xa0\x1a" + layout.delimiter):
                    raise broken(
                        f"should have {width} cells, like the header, but has {len(cells)}: "
                        f"{text[:80]!r}. Mend it; if the header was misread, give --delimiter or --skip."
                    )
                number += len(lines)
        except csv.Error as error:
            raise broken(f'has a stray or unclosed quote ({error}). Within quotes, write a quote as "".') from None
        except UnicodeError:
            raise broken(f"is not {layout.encoding} text. Mend the line, or give --encoding.") from None


def _rows(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[tuple[list[str], list[str]]]:
    """Each row's lines, and its cells."""
    to_parse, to_keep = tee(lines)
    reader, start = csv.reader(to_parse, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict), 0
    for cells in reader:
        yield list(islice(to_keep, reader.line_num - start)), cells
        start = reader.line_num
