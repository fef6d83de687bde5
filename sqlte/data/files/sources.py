"""From what the user typed to plain files on disk, each with a format and a text encoding."""

import bz2
import glob
import gzip
import lzma
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote
from uuid import uuid4

import pyarrow as pa

from sqlte.compiler import DUCKDB
from sqlte.data.files.suffixes import format_named
from sqlte.errors import SqlteError
from sqlte.log import log

# Among more code pages, a few accented names are too little to choose by: São could come out as Săo.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1"]
# An accented letter of UTF-8, or a cell that starts with four accents, as Москва does if it is read as cp1252.
_NOT_WESTERN = rb'\xc3[\xa0-\xbf]|[\n\t,;|"][\x80-\xff]{4}'
_SIGNATURES = {
    "Parquet": rb"PAR1\x15",
    "Feather": rb"ARROW1\0\0",
    "Excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "JSON Lines": rb'\[?\s*\{\s*"',
    # The rest are known only in order to be named in an error.
    "a pickle": rb"\x80[\x02-\x05][\x95c]",
    "a tar archive": rb"(?s:.{257})ustar *\0",
    "HDF5": rb"\x89HDF",
    "ORC": rb"(?s:ORC.?[\0-\x08])",
    "Stata's format": rb"<stata_dta>|[\x72\x73][\x01\x02]\x01\0",
    "XML or HTML": rb"(?i:<\?xml|<!doctype|<html|<table)",
    "a database": rb"SQLite format 3|(?s:.{8})DUCK..\0",
}


@dataclass(frozen=True)
class Source:
    name: str  # as the user knows it
    path: Path
    partitions: dict[str, str] = field(default_factory=dict)  # from folders such as year=2026

    @property
    def sql(self) -> str:
        """The path for DuckDB, which would take its brackets and stars as a pattern."""
        return DUCKDB.text(glob.escape(str(self.path.absolute())))

    @cached_property
    def head(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(1024)

    def format(self) -> str:
        if not self.head:
            raise SqlteError(f"{self.name} is empty. Check the step that wrote it.")
        by_content = (name for name, signature in _SIGNATURES.items() if re.match(signature, self.head))
        return next(by_content, format_named(self.name) or "CSV")

    def encoding(self) -> str:
        import chardet

        with self.path.open("rb") as file:  # the first accent may be far down
            blocks = iter(lambda: file.read(1 << 16), b"")
            sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        encoding = (chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8").lower()
        if not encoding.startswith("utf") and re.search(_NOT_WESTERN, sample):
            raise SqlteError(
                f"{self.name} is in a code page other than cp1252, or mixes encodings. Name it, as in "
                "--encoding cp1251; with --encoding utf-8, the error gives the first line that is not UTF-8."
            )
        if not encoding.startswith("utf"):
            log.warning("%s: read as %s. If letters look wrong, give --encoding.", self.name, encoding)
        return encoding


def find_sources(path: str, scratch: Path) -> list[Source]:
    if path == "-":
        return [_unpacked(Source("standard input", _spool(sys.stdin.buffer, scratch)), scratch)]
    file = Path(path).expanduser()
    if file.is_dir():
        return _partitions(file)
    matches = [str(file)] if file.exists() else glob.glob(str(file), recursive=True)  # noqa: PTH207 (may be absolute)
    sources = [_unpacked(Source(name, Path(name)), scratch) for name in sorted(matches) if not Path(name).is_dir()]
    if not sources:
        raise SqlteError(f"No file matches {path}. Check the path; to read a table, give --db.")
    return sources


def _partitions(folder: Path) -> list[Source]:
    """The Parquet files that pandas, Spark or DuckDB wrote as one table."""
    sources = []
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(part[0] in "._" and "=" not in part for part in parts):  # not _SUCCESS
            pairs = (part.split("=", 1) for part in parts[:-1] if "=" in part)
            sources.append(Source(str(path), path, {unquote(key): unquote(value) for key, value in pairs}))
    if not sources or any(source.format() != "Parquet" for source in sources):
        raise SqlteError(
            f"{folder} is a folder, but not of Parquet files alone. Name its files with a glob, "
            f"such as '{folder / '**' / '*.csv'}'."
        )
    return sources


def _unpacked(source: Source, scratch: Path) -> Source:
    """A regular, uncompressed file. Unpacked here, its checksum is verified, and DuckDB can parse it in parallel."""
    if not source.path.is_file():  # a pipe can be read only once
        with source.path.open("rb") as pipe:
            source = replace(source, path=_spool(pipe, scratch))
    opener = next((opener for signature, opener in _OPENERS.items() if re.match(signature, source.head)), None)
    try:
        if not opener or not (stream := opener(source)):
            return source
        with stream:
            return replace(source, path=_spool(stream, scratch))
    except (EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        raise SqlteError(f"{source.name} is cut short, damaged or locked ({error}). Get a new copy.") from None


def _open_zipped(source: Source) -> IO[bytes] | None:
    with zipfile.ZipFile(source.path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
        if {"[Content_Types].xml", "mimetype"} & set(names):  # a workbook, which is read as it is
            return None
        if len(names) != 1:
            raise SqlteError(f"{source.name} holds {len(names)} files, not one. Unpack it, and name those to read.")
        return archive.open(names[0])


_OPENERS: dict[bytes, Callable[[Source], Any]] = {
    rb"\x1f\x8b": lambda source: gzip.GzipFile(source.path),
    rb"BZh\d1AY&SY": lambda source: bz2.BZ2File(source.path),
    rb"\xfd7zXZ": lambda source: lzma.LZMAFile(source.path),  # noqa: SIM115 (closed by the caller)
    rb"\(\xb5/\xfd": lambda source: pa.input_stream(source.path, compression="zstd"),
    rb"PK\x03\x04": _open_zipped,
}


def _spool(stream: IO[bytes], scratch: Path) -> Path:
    path = scratch / uuid4().hex
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path
