"""Tells a table's name from other SQL."""

import re

import sqlglot
from sqlglot import exp

from sqlte.errors import SqlteError


def check_table_name(name: str, dialect: str) -> None:
    try:
        table = exp.to_table(name, dialect=dialect)
        is_name = all(isinstance(part, exp.Identifier) for part in table.parts) and not table.alias
        is_name &= len(sqlglot.tokenize(name, dialect)) <= 2 * len(table.parts) - 1 + 2 * name.count("-")
    except (sqlglot.errors.SqlglotError, ValueError):
        is_name = False
    if not is_name or any(mark in re.sub(r'"[^"]*"|`[^`]*`', "", name) for mark in (";", "--", "/*")):
        raise SqlteError(f"{name!r} is not a table's name. Write it as in SQL, with odd parts in quotes.")
