"""What a name says: whether it is a file's, of which format, and whether it is one of sqlte's own."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from sqlte.errors import SqlteError

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv"), "CSV"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON Lines"),
    ".parquet": "Parquet",
    ".feather": "Feather",
    ".xlsx": "Excel",
}


def format_named(path: str | PurePath) -> str | None:
    unpacked = re.sub(r"\.(gz|zip|bz2|xz|zst)$", "", str(path).lower())
    return _FORMATS.get(PurePath(unpacked).suffix)


def is_path(data: str) -> bool:
    """As opposed to a table's name."""
    return data == "-" or format_named(data) is not None or ("/" in data and not {'"', "`"} & set(data))


def refuse_reserved(columns: Iterable[str]) -> None:
    for name in columns:
        if name.lower().startswith("sqlte_"):
            raise SqlteError(f"The column {name!r} starts with sqlte_, as the query's own columns do. Rename it.")
