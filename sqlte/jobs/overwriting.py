"""Refuses to write a result over what it is made from, even with `replace`.

Encoded rows may replace the very rows that they encode, so callers leave those out.
"""

import glob
import os
from pathlib import Path
from typing import Any

from sqlte.data.files.paths import user_path
from sqlte.data.opening import names_a_table
from sqlte.engines import connect
from sqlte.errors import SqlteError


def check_table_unread(into: str | None, source: object, db: Any) -> None:
    if into is not None and names_a_table(source) and _is_same_table(into, str(source), db):
        raise SqlteError(f"This job reads the table {into}, so its result cannot replace it. Choose another name.")


def check_file_unread(output: Path | None, *inputs: str | None) -> None:
    """`inputs` are as the user named them: files, globs or folders, or else something that is not on disk."""
    if output is None or not output.is_file():
        return
    names = [str(user_path(name)) for name in inputs if name]
    paths = [path for name in names for path in (name, *glob.glob(name, recursive=True))]  # noqa: PTH207
    if any(_is_same(path, own) for path in paths for own in (output, *output.resolve().parents)):
        raise SqlteError(f"This job reads {output}, so its result cannot replace it. Choose another name.")


def _is_same(name: str, path: Path) -> bool:
    return os.path.exists(name) and path.samefile(name)  # noqa: PTH110 (a long URL is no error here)


def _is_same_table(name: str, other: str, db: Any) -> bool:
    """`sales` may be `shop.sales`, which only the database can tell."""
    one, two = ([part.strip(' "`') for part in own.lower().split(".")] for own in (name, other))
    if one == two or one[-1] != two[-1]:
        return one == two
    with connect(db) as engine:
        implied = {part.lower() for part in engine.default_schema()}
    return set(one[:-1]) - implied == set(two[:-1]) - implied
