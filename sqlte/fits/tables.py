"""A fit that is a table in a database."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from sqlte.compiler import Dialect, Plan
from sqlte.engines.base import Engine
from sqlte.fits.rows import Groups, header_of, lower_cased, split


@dataclass(frozen=True)
class StoredTable:
    db: Any
    sql: str
    name: str = field(compare=False)
    in_process: bool = field(compare=False)

    @classmethod
    def named(cls, engine: Engine, db: Any, name: str) -> "StoredTable":
        return cls(db, Dialect.named(engine.dialect).table_name(name), name, engine.in_process)

    def __str__(self) -> str:
        return self.name


def fetch_groups(engine: Engine, plan: Plan, sql: str) -> Groups:
    """The rows of a query of a fit. They are narrowed as they come, so the whole table is never in memory."""
    parts = [split(plan, header_of(rows), [rows.column]) for rows in map(lower_cased, engine.fetch_batches(sql))]
    return {name: pa.concat_tables(part[name] for part in parts) for name in parts[0]}
