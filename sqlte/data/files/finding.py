"""From what the user typed, be it a file, a glob, a folder or standard input, to plain files on disk."""

import glob
import sys
from pathlib import Path
from urllib.parse import unquote

from sqlte.data.files.paths import user_path
from sqlte.data.files.source import Source
from sqlte.data.files.unpacking import spool, unpacked
from sqlte.errors import SqlteError


def find_sources(path: str, scratch: Path) -> list[Source]:
    if path == "-":
        return [unpacked(Source("standard input", spool(sys.stdin.buffer, scratch)), scratch)]
    file = user_path(path)
    if file.is_dir():
        return _partitions(file)
    matches = [str(file)] if file.exists() else glob.glob(str(file), recursive=True)  # noqa: PTH207 (may be absolute)
    sources = [unpacked(Source(name, Path(name)), scratch) for name in sorted(matches) if not Path(name).is_dir()]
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
