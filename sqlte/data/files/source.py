"""One plain file on disk: its format, and its text encoding."""

import glob
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sqlte.compiler import DUCKDB
from sqlte.data.files.paths import format_named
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
