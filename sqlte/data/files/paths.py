"""What a name says: whether it is a file's, and of which format."""

import os
import re
from pathlib import Path, PurePath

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


def user_path(name: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own fails on a name such as ~draft.csv)
