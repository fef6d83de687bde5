"""What sqlte needs of a database."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import pyarrow as pa

from sqlte.compiler.macros import macros
from sqlte.data.names import is_path
from sqlte.data.source import Input
from sqlte.data.table import TableInput
from sqlte.errors import SqlteError
from sqlte.jobs.render import checked_table_name

if TYPE_CHECKING:
    from sqlte.engines.duck import DuckDB

REPLACE_IT = "Pass --replace (in Python, replace=True), or choose another name."


class Engine(ABC):
    """One job's use of a database. `cleanup` undoes, when the job ends, whatever it set up."""

    dialect: str
    errors: tuple[type[Exception], ...]
    before_check = r"(?<!error\(')"  # what stands before the message of a check that failed

    in_process = False  # it reads frames and files, its tables keep their order, and nobody pays for a further query
    has_tables = True
    is_lazy = False  # a result is computed only when the caller acts on it, so no query should run before
    can_keep = False
    prefers_listed_columns = False  # to *

    def __init__(self, cleanup: ExitStack) -> None:
        self.cleanup = cleanup

    @abstractmethod
    def fetch(self, sql: str) -> pa.Table:
        """The result of a query, typed even if it has no rows."""

    @abstractmethod
    def create(self, table: str, sql: str, replace: bool) -> int:
        """Store a query's result and return its number of rows. A failure leaves an old table as it was."""

    @abstractmethod
    def upload(self, rows: pa.Table) -> str:
        """Make `rows` a table for the rest of the job, and return its name as SQL."""

    @abstractmethod
    def frame(self, sql: str) -> Any:
        """The result of a query, as the kind of frame that this engine's users expect."""

    def named_frame(self, sql: str, names: list[str]) -> Any:
        """Likewise, with these names: the engine's own may be folded, or stand in for ones too long for it."""
        return self.frame(sql).set_axis(names, axis="columns")

    def source(self, table: str) -> str:
        """The name by which the job is to read one of the user's tables."""
        return table

    def columns(self, table: str) -> list[str]:
        """The names of a table's columns."""
        return list(self.fetch(f"SELECT * FROM {table} WHERE 1 = 0").column_names)

    def adopt(self, data: object) -> str | None:
        """The name, as SQL, of a frame that lives in this engine. None for any other data."""
        return None

    def keep(self, sql: str) -> str:
        """Keep a query's result in a temporary table until the job ends, and return its name. Needs `can_keep`."""
        raise NotImplementedError

    def lock(self, table: str) -> None:  # noqa: B027
        """Keep other jobs from replacing a table until this one ends, where the engine has the means."""

    @cached_property
    def local(self) -> "DuckDB":
        """The engine that reads and writes this job's files."""
        from sqlte.engines.duck import DuckDB
        from sqlte.jobs.settings import Settings

        return DuckDB(None, Settings(), False, self.cleanup)

    def open(self, data: Any) -> Input:
        if not isinstance(data, str) or is_path(data):
            what = f"the file {data}" if isinstance(data, str | os.PathLike) else f"a {type(data).__name__}"
            raise SqlteError(
                f"With this `db` the data is the name of a table on {self.dialect}, not {what}. "
                "Load it into a table there, or leave `db` out to encode it here."
            )
        table = checked_table_name(data, self.dialect)
        return TableInput(table, self.columns(table))

    def is_empty(self, rows: Input, table: str) -> bool:
        if rows.row_count is not None:
            return rows.row_count == 0
        return len(self.fetch(macros.any_row_query(table, "TRUE"))) == 0

    def hints(self, rows: Input) -> dict[str, Any]:
        """Options of templates/queries/start.sql that make the query faster for these rows."""
        return {}

    def explain(self, error: Exception) -> str:
        """The message for an error that the engine raised of its own accord."""
        return f"{self.dialect} refused the query: {first_lines(error)}"

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        try:
            yield
        except self.errors as error:
            # A check in the query says `sqlte: <sentence>.`; other errors may echo the query, with all its checks.
            check = re.search(self.before_check + r"sqlte: (.*?; .*?\.)(?!\w)", first_lines(error))
            raise SqlteError(check[1][0].upper() + check[1][1:] if check else self.explain(error)) from None

    def at_end(self, undo: Callable[..., object], *args: object) -> None:
        """Tidy up when the job ends. A failure to do so must not hide the job's own result or error."""

        def quietly() -> None:
            try:
                undo(*args)
            except self.errors:
                return

        self.cleanup.callback(quietly)


def first_lines(error: Exception) -> str:
    return re.split(r"\n\s*\n|\nLINE \d", str(error).strip())[0]


def unique_name() -> str:
    return f"sqlte_{uuid4().hex[:12]}"
