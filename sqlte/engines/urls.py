"""From a URL or a SQLAlchemy engine to an Engine. No message here repeats the URL, which may hold a password."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

from sqlte.engines.base import Engine
from sqlte.engines.messages import cannot_connect, first_lines
from sqlte.errors import SqlteError

# A URL's scheme -> the name of the database's module here and of its extra, and its class there.
_DATABASES = {
    "postgresql": ("postgres", "Postgres"),
    "trino": ("trino", "Trino"),
    "snowflake": ("snowflake", "Snowflake"),
    "bigquery": ("bigquery", "BigQuery"),
    "redshift": ("redshift", "Redshift"),
    "databricks": ("databricks", "Databricks"),
}
_NOT_VALID = (
    "`db` is not a valid URL. Write it as postgresql://user:password@host:5432/database, with @ in a password as %40."
)


def engine_at(db: Any, cleanup: ExitStack) -> Engine:
    if isinstance(db, str):
        scheme = db.partition(":")[0].partition("+")[0]
    else:
        scheme = db.engine.name if hasattr(db, "engine") else db.get_backend_name()
    if isinstance(db, str) and scheme in ("clickhouse", "clickhousedb"):
        with _importing_driver("clickhouse-server"):
            from sqlte.engines.clickhouse_server import ClickHouseServer
        return ClickHouseServer.at(db, cleanup)
    scheme = {"postgres": "postgresql"}.get(scheme, scheme)
    if scheme not in _DATABASES:
        raise SqlteError(
            f"`db` is not the URL of a database that sqlte runs on: {', '.join(_DATABASES)}, clickhouse. For DuckDB "
            "give the file's path; for another engine, run the SQL from `sqlte render` there."
        )
    name, class_name = _DATABASES[scheme]
    with _importing_driver(name):
        import sqlalchemy as sa

        engine_class = getattr(import_module(f"sqlte.engines.{name}"), class_name)
    if isinstance(db, sa.Connection):
        raise SqlteError("`db` is a connection, but a job needs a transaction of its own. Pass its `.engine`.")
    engine: Engine = engine_class(db if isinstance(db, sa.Engine) else _create_engine(db, name), cleanup)
    return engine


def _create_engine(written: Any, name: str) -> Any:
    import sqlalchemy as sa

    try:
        url = sa.make_url(written)
    except (sa.exc.ArgumentError, ValueError):
        raise SqlteError(_NOT_VALID) from None
    if "@" in f"{url.host}{url.database}":  # the rest of a password, which the driver would quote
        raise SqlteError(_NOT_VALID)
    if url.drivername in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    with _importing_driver(name):
        url.get_dialect().import_dbapi()
    try:
        return sa.create_engine(url, poolclass=sa.NullPool)
    except Exception as error:  # BigQuery looks for its credentials here
        raise cannot_connect(name, error, url.render_as_string(hide_password=False)) from None


@contextmanager
def _importing_driver(extra: str) -> Iterator[None]:
    """A driver made for another version of SQLAlchemy may raise anything."""
    try:
        yield
    except Exception as error:
        raise SqlteError(
            f"The driver is not installed, or does not fit what is ({first_lines(error)}). "
            f"Install sqlte's extra `{extra}`, which names versions that work together."
        ) from None
