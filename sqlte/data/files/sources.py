"""From what the user typed to plain files on disk, each with a format and a text encoding."""

import codecs
import glob
import gzip
import shutil
import sys
import zlib
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import IO
from uuid import uuid4

import charset_normalizer

from sqlte.data.names import format_named
from sqlte.errors import SqlteError
from sqlte.quoting import literal

HEAD_BYTES = 1 << 16
# Among more code pages, a few accented names are too little to choose by: São would come out as Săo.
NARROW_ENCODINGS = ["utf_8", "cp1252", "latin_1"]
WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]


@dataclass(frozen=True)
class Source:
    name: str  # as the user knows it
    path: Path  # a regular, uncompressed file

    @property
    def sql(self) -> str:
        """The path for DuckDB, which would take its brackets and stars as a pattern."""
        return literal(glob.escape(str(self.path.absolute())))

    def head(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(HEAD_BYTES)

    def format(self) -> str:
        head, named = self.head(), format_named(self.name)
        if not head:
            raise SqlteError(f"{self.name} is empty. Check the step that wrote it.")
        if named == "Parquet" or head.startswith(b"PAR1\x15"):
            return "Parquet"
        if named == "Excel" or head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return "Excel"
        if named == "JSON Lines" or head.startswith(b'{"'):
            return "JSON Lines"
        return "CSV"

    def encoding(self, sample: bytes) -> str:
        wide = b"\0" in sample and sample.count(b"\0") >= sample.count(b"\n")
        text = codecs.getincrementaldecoder("utf_8")("replace").decode(sample, final=len(sample) != HEAD_BYTES)
        # Mostly sound UTF-8 is UTF-8 with a broken line. Read as cp1252, every accent in it would change.
        if not wide and 2 * text.count("\ufffd") <= sum(not char.isascii() for char in text):
            return "utf_8"
        encodings = WIDE_ENCODINGS if wide else NARROW_ENCODINGS
        # A table of codes and symbols looks messier than the prose that the default threshold is made for.
        match = charset_normalizer.from_bytes(sample, cp_isolation=encodings, threshold=1.0).best()
        if match is None:
            raise SqlteError(
                f"{self.name} is not text in UTF-8, UTF-16 or cp1252. If it is CSV or JSON Lines, "
                "name its encoding, as in --encoding cp1251."
            )
        return match.encoding


def find_sources(path: str, scratch: Path) -> list[Source]:
    if path == "-":
        return [_unpacked(Source("standard input", _spool(sys.stdin.buffer, scratch)), scratch)]
    file = Path(path).expanduser()
    if file.is_dir():
        raise SqlteError(f"{path} is a folder. Name its files with a glob, such as '{file / '*.parquet'}'.")
    if file.exists():
        names = [str(file)]
    else:
        matches = glob.glob(str(file), recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
        names = sorted(name for name in matches if Path(name).is_file())
    if not names:
        raise SqlteError(f"No file matches {path}. Check the path; to read a table, give --db.")
    return [_unpacked(Source(name, Path(name)), scratch) for name in names]


def _unpacked(source: Source, scratch: Path) -> Source:
    if not source.path.is_file():  # a pipe can be read only once
        with source.path.open("rb") as pipe:
            source = Source(source.name, _spool(pipe, scratch))
    if not source.head().startswith(b"\x1f\x8b"):
        return source
    # Unpacked here, the checksum is verified, and DuckDB can parse in parallel.
    try:
        with gzip.open(source.path) as packed:
            return Source(source.name, _spool(packed, scratch))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise SqlteError(f"{source.name} is cut short or damaged ({error}). Get a new copy.") from None


def _spool(stream: IO[bytes] | BufferedIOBase, scratch: Path) -> Path:
    path = scratch / uuid4().hex
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path
