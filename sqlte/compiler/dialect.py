"""How one engine's SQL is written. templates/dialects/ holds the facts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sqlte.compiler.macros import macros


@dataclass(frozen=True)
class Dialect:
    name: str  # never an alias, so sqlglot knows it too
    facts: Mapping[str, Any] = field(repr=False, compare=False)  # for use inside this package

    @staticmethod
    @cache
    def named(name: str) -> "Dialect":
        facts = macros.dialect(name)
        return Dialect(facts["name"], facts)

    @property
    def name_bytes(self) -> int | None:
        """The longest name of a table or column."""
        limit: int | None = self.facts["name_bytes"]
        return limit

    def quote(self, name: str) -> str:
        """A name that a user wrote: a plain one is folded as the engine would fold it."""
        return str(macros.quote(self.facts, name))

    def quote_exactly(self, name: str) -> str:
        """A name as the engine has it."""
        return str(macros.quote_exactly(self.facts, name))

    def text(self, value: str) -> str:
        return str(macros.text(self.facts, value))

    def cast(self, sql: str, kind: str) -> str:
        """`kind` is "integer", "float" or a kind of value, such as "text" or "zoned timestamp"."""
        return str(macros.cast_to_kind(self.facts, sql, kind))

    def spell(self, pattern: str, *sql: str) -> str:
        """One of the dialect's patterns, such as "nan_to_null", filled in."""
        return str(self.facts[pattern].format(*sql))

    def table_name(self, written: str) -> str:
        """A table's name as SQL. Anything else is refused."""
        if not re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*){0,2}", written):
            from sqlte.compiler.table_names import check_table_name  # sqlglot is slow to import

            check_table_name(written, self.name)
        return str(macros.table_name(self.facts, written))


DUCKDB = Dialect.named("duckdb")


def dialect_names() -> list[str]:
    """With their aliases."""
    return list(macros.dialect_names())
