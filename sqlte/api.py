"""The functions that run a job: encode, fit and load."""

import os
from collections.abc import Mapping
from typing import Any

from sqlte.compiler.spec import SpecSource, read_spec
from sqlte.engines import connect, database_for
from sqlte.fits.stored import read_fit
from sqlte.jobs import queries as jobs
from sqlte.jobs.destinations import Destination, destination_for
from sqlte.jobs.settings import Settings, split_settings
from sqlte.model import Model, batch_name


def encode(
    data: Any,
    spec: SpecSource = None,
    *,
    apply: Any = None,
    db: Any = None,
    into: str | None = None,
    **keys: Any,
) -> Any:
    """`data` with a new column for each feature: its group's mean target, learned from other rows.

    data:  a pandas, Polars, Arrow or Spark frame (the same kind comes back), a path or glob, or a table in `db`.
    spec:  a mapping or the path of a YAML file; `keys` override it. docs/spec.md lists the keys.
    apply: learn from all of `data`, and encode these rows instead.
    into:  store the result as this table of `db`, and return its number of rows. `replace=True` replaces one.

    >>> encoded = encode(train, target="price", features=["make", ["make", "body_style"]])
    """
    settings, keys = split_settings(keys)
    return encode_to(destination_for(into, settings), data, apply, db, settings, spec, keys)


def encode_to(
    destination: Destination,
    data: Any,
    apply: Any,
    db: Any,
    settings: Settings,
    spec: SpecSource,
    keys: Mapping[str, Any],
) -> Any:
    with connect(db, data, settings, destination.is_table) as engine:
        resolved = read_spec(spec, keys, engine.dialect)
        query = jobs.encode_query(engine, data, apply, resolved, destination.shown, destination.tallies(engine))
        return destination.deliver(engine, query)


def fit(
    data: Any,
    spec: SpecSource = None,
    *,
    db: Any = None,
    into: str | None = None,
    batch: object = None,
    **keys: Any,
) -> Model:
    """Learn from all of `data`, to encode other rows later. `batch` names these rows for `Model.update`.

    To encode the training rows themselves use `encode`: a fit has seen their targets.

    >>> fit(train, target="price", features=["make"]).transform(test)
    """
    settings, keys = split_settings(keys)
    db = database_for(db, data)
    with connect(db, data, settings, writes=into is not None) as engine:
        sql = jobs.fit_query(engine, data, read_spec(spec, keys, engine.dialect), batch_name(batch))
        return Model.from_query(engine, db, sql, into, settings.replace)


def load(path: str | os.PathLike[str], *, db: Any = None) -> Model:
    """Open a fit: a file that `Model.save` wrote, or with `db` a table that `fit` or dbt built."""
    if db is None or os.path.isfile(path):  # noqa: PTH113
        return Model.from_rows(read_fit(path), path)
    with connect(db, None, Settings()) as engine:
        return Model.from_table(engine, db, os.fspath(path))
