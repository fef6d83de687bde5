"""CSV and TSV. The first lines give the layout, and DuckDB parses every cell as text."""

import codecs
import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO
from uuid import uuid4

import duckdb

from sqlte.data.files.sources import Source
from sqlte.data.files.table import Reader, Table, cell, find_header, unique_names
from sqlte.errors import SqlteError
from sqlte.quoting import literal

DELIMITERS = "\t;|,"  # the comma loses a tie, since it also turns up in numbers and titles
HEAD_LINES = 500
MAX_LINE_BYTES = 2_000_000


@dataclass(frozen=True)
class Layout:
    source: Source
    encoding: str
    delimiter: str
    names: list[str]
    lines: int  # down to the end of the header
    padded: bool  # a space follows each delimiter
    direct: bool  # DuckDB can skip to the rows of the file as it is


class Delimited(Reader):
    def open(self) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        self.layouts = [self._layout(source) for source in self.sources]
        self.match_columns([layout.names for layout in self.layouts])

    def load(self, keep_empty_rows: bool) -> Table:
        table = self.create(["VARCHAR"] * len(self.columns))
        for layout in self.layouts:
            self._append_file(table, layout)
        empty = " AND ".join(f"coalesce({cell(i)}, '') = ''" for i in range(len(self.columns)))
        if keep_empty_rows or not self.any_row(table, empty):
            return self.numbered(table)
        return self._without(table, empty)

    def _without(self, table: str, empty: str) -> Table:
        kept, counts, start = self.create(["VARCHAR"] * len(self.columns)), self.counts, 0
        self.counts = []
        for count in counts:
            rows = f"sqlte_row >= {start} AND sqlte_row < {start + count} AND NOT ({empty})"
            self.append(kept, f"SELECT * EXCLUDE (sqlte_row) FROM ({self.numbered(table).select()}) WHERE {rows}")
            start += count
        self.con.execute(f"DROP TABLE {table}")
        self.notes.append(f"Empty rows left out: {start - sum(self.counts):,}.")
        return self.numbered(kept)

    def _layout(self, source: Source) -> Layout:
        encoding = self.options.encoding or source.encoding(source.head())
        skip = self.options.skip or 0
        with _open(source, encoding, errors="replace") as file:
            lines = list(islice(file, skip + HEAD_LINES))
        lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
        delimiter = self.options.delimiter or max(DELIMITERS, key=lambda d: _evenness(lines[skip:], d))
        records = list(_records(lines[skip:], delimiter))
        header = find_header([cells for _, cells in records], skip_titles=self.options.skip is None)
        if header is None:
            raise SqlteError(f"{source.name} has no header line. Check the file, and --skip.")
        above, top = (skip + sum(len(raw) for raw, _ in records[:n]) for n in (header, header + 1))
        if above > skip:
            self.notes.append(f"{source.name}: the header is line {above + 1}.")
        names = records[header][1]
        padded = all(line.count(delimiter + " ") >= len(names) - 1 > 0 for line in lines[above : top + 1])
        # DuckDB takes the first line break for the file's own, even a quoted one, and may then find no rows.
        breaks = {line[len(line.rstrip("\r\n")) :] for line in lines[: top + 1]}
        plain_top = len(breaks) == 1 and not any(line.count('"') % 2 for line in lines[:top])
        direct = plain_top and codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
        return Layout(source, encoding, delimiter, unique_names(names), top, padded, direct)

    def _append_file(self, table: str, layout: Layout) -> None:
        if layout.direct and not self._in_transaction():  # which a failed attempt would abort
            try:
                return self.append(table, self._select(layout, layout.source, skip=layout.lines))
            except duckdb.InvalidInputException:
                pass  # The slow reading below mends the file, or names the broken line.
        tidy = Source(layout.source.name, self.scratch / uuid4().hex)
        self._write_tidy(layout, tidy.path)
        self.append(table, self._select(layout, tidy, skip=1))
        tidy.path.unlink()

    def _in_transaction(self) -> bool:
        one, other = (self.con.execute("SELECT txid_current()").fetchall() for _ in range(2))
        return one == other

    def _select(self, layout: Layout, source: Source, skip: int) -> str:
        types = ", ".join(f"c{i}: 'VARCHAR'" for i in range(len(layout.names)))
        position = {name: i for i, name in enumerate(layout.names)}
        cells = [f"c{position[name]}" for name in self.columns]
        if layout.padded:
            cells = [f"nullif(regexp_replace({text}, '^ ', ''), '')" for text in cells]
        return f"""
            SELECT {", ".join(cells)} FROM read_csv(
                {source.sql}, columns = {{{types}}}, delim = {literal(layout.delimiter)}, skip = {skip},
                auto_detect = false, header = false, quote = '"', escape = '"', allow_quoted_nulls = false,
                compression = 'none', hive_partitioning = false, max_line_size = {MAX_LINE_BYTES})"""

    def _write_tidy(self, layout: Layout, path: Path) -> None:
        """Copy the rows as UTF-8, with one kind of line break and no blank lines."""
        source, encoding, width = layout.source, layout.encoding, len(layout.names)
        if not self.options.encoding and not encoding.startswith(("utf_16", "utf_32")):
            # The accents that tell encodings apart may be far down.
            with source.path.open("rb") as raw_file:
                encoding = source.encoding(b"".join(islice((x for x in raw_file if not x.isascii()), 5000)))
        if not self.options.encoding and not encoding.startswith("utf"):
            self.notes.append(f"{source.name}: read as {encoding}. If letters look wrong, give --encoding.")
        line = layout.lines + 1

        def broken(problem: str) -> SqlteError:
            return SqlteError(f"Line {line} of {source.name} {problem}")

        with _open(source, encoding, errors="surrogateescape") as file, path.open("wb") as tidy:
            tidy.write(b"rows\n")
            try:
                for raw, cells in _records(islice(file, layout.lines, None), layout.delimiter, strict=True):
                    text = "".join(raw).rstrip("\r\n")
                    if len(text.encode()) >= MAX_LINE_BYTES:
                        raise broken(f"is over the limit of {MAX_LINE_BYTES:,} bytes. Use Parquet for such rows.")
                    if len(cells) >= width and not any(cells[width:]):
                        tidy.write(text.encode() + b"\n")
                    elif text.strip(" \t\xa0\x1a" + layout.delimiter):
                        raise broken(
                            f"should have {width} cells, like the header, but has {len(cells)}: "
                            f"{text[:80]!r}. Mend it; if the header was misread, give --delimiter or --skip."
                        )
                    line += len(raw)
            except csv.Error as error:
                raise broken(
                    f'has a stray or unclosed quote, or is too long ({error}). Within quotes, write a quote as "".'
                ) from None
            except UnicodeError:
                raise broken(f"is not {encoding} text. Mend the line, or give --encoding.") from None


def _open(source: Source, encoding: str, errors: str) -> TextIO:
    return source.path.open(encoding=encoding, errors=errors, newline="")


def _records(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[tuple[list[str], list[str]]]:
    """Each record's lines, and its cells."""
    raw: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            raw.append(line)
            yield line

    for cells in csv.reader(remembered(), delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict):
        yield raw, cells
        raw = []


def _evenness(lines: list[str], delimiter: str) -> tuple[int, bool]:
    """How well a delimiter splits the lines: rows of the usual width, less the other rows among them."""
    widths = [len(cells) for _, cells in _records(lines, delimiter) if cells]
    score = 0
    for usual, count in Counter(width for width in widths if width > 1).most_common(1):
        if count > 1 or widths[0] == usual:
            score = count - (len(widths) - widths.index(usual) - count)
    # If nothing splits evenly, the file has one column or broken lines: go by its first line.
    return (score, False) if score > 0 else (int(any(width > 1 for width in widths[:1])), delimiter == ",")
