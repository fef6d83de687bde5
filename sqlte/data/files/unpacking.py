"""Compressed files and pipes, which are copied to the temporary folder as plain files."""

import bz2
import gzip
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import pyarrow as pa

from sqlte.data.files.source import Source
from sqlte.errors import SqlteError


def unpacked(source: Source, scratch: Path) -> Source:
    """A regular, uncompressed file. Unpacked here, its checksum is verified, and DuckDB can parse it in parallel."""
    if not source.path.is_file():  # a pipe can be read only once
        with source.path.open("rb") as pipe:
            source = replace(source, path=spool(pipe, scratch))
    opener = next((opener for signature, opener in _OPENERS.items() if re.match(signature, source.head)), None)
    try:
        if not opener or not (stream := opener(source)):
            return source
        with stream:
            return replace(source, path=spool(stream, scratch))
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


def spool(stream: IO[bytes], scratch: Path) -> Path:
    path = scratch / uuid4().hex
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path
