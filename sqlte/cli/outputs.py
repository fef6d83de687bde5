"""Where the command line sends results, and what it says once they are there."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click

from sqlte.cli.summary import Summarized
from sqlte.data.files.writing import check_destination, check_path, write_csv, write_file
from sqlte.data.names import format_named
from sqlte.data.source import Shown
from sqlte.engines.base import Engine
from sqlte.engines.duck import DuckDB
from sqlte.errors import SqlteError
from sqlte.jobs.destinations import Destination, ToTable
from sqlte.jobs.queries import Query
from sqlte.jobs.settings import Settings
from sqlte.model import Model

_PREVIEW_ROWS = 10


def rows_destination(output: Path | None, into: str | None, settings: Settings) -> Summarized:
    if output is not None and into is not None:
        raise SqlteError("Both -o and --into are given. Choose one.")
    if into is not None:
        return Summarized(ToTable(into, settings.replace), into)
    if output is not None and output != Path("-"):
        check_destination(output, settings.replace)
        return Summarized(_ToFile(output, settings.replace), str(output))
    return Summarized(_Preview() if sys.stdout.isatty() and output is None else _ToPipe(), None)


def check_fit_destination(output: Path | None, into: str | None, replace: bool) -> None:
    if (output is None) == (into is None):
        raise SqlteError("A fit needs one place to go. Give either -o model.parquet, or --into TABLE with --db.")
    if output is not None:
        if format_named(output) not in (None, "Parquet") or output == Path("-"):
            raise SqlteError("A fit is stored as a Parquet file. Give it a name such as model.parquet.")
        check_path(output, replace)


@contextmanager
def taking_turns(path: Path) -> Iterator[None]:
    """Two updates at once would each drop the other's rows. The file gets replaced, so its folder is locked."""
    if sys.platform == "win32" or not os.path.isfile(path):  # noqa: PTH113 (a long URL is no error here)
        yield
        return
    import fcntl

    folder = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def finish_fit(model: Model, output: Path | None, into: str | None) -> None:
    if output is not None:
        model.save(output)
    click.echo(f"Wrote {output or into}: {model!r}", err=True)


@dataclass
class _ToFile(Destination):
    path: Path
    replace: bool

    def __post_init__(self) -> None:
        self.shown = Shown.TEXT if format_named(self.path) == "CSV" else Shown.TYPED

    def deliver(self, engine: Engine, query: Query) -> int:
        local, sql = _on_duckdb(engine, query.sql)
        return write_file(local.connection, sql, self.path, self.replace)


class _ToPipe(Destination):
    shown = Shown.TEXT

    def deliver(self, engine: Engine, query: Query) -> int:
        local, sql = _on_duckdb(engine, query.sql)
        return write_csv(local.connection, sql, sys.stdout.buffer, local.scratch)


class _Preview(Destination):
    def deliver(self, engine: Engine, query: Query) -> None:
        head = engine.fetch(f"SELECT * FROM ({query.sql}) AS result LIMIT {_PREVIEW_ROWS}").to_pandas()
        click.echo(head.to_string(index=False, max_cols=12, max_colwidth=24, float_format="{:.6g}".format))
        click.echo("This is a preview. Write all rows with -o FILE, or pipe them.", err=True)


def _on_duckdb(engine: Engine, sql: str) -> tuple[DuckDB, str]:
    """DuckDB writes the files, so another engine's result is handed to it."""
    if isinstance(engine, DuckDB):
        return engine, sql
    local = DuckDB(None, Settings(), False, engine.cleanup)
    return local, f"SELECT * FROM {local.upload(engine.fetch(sql))}"
