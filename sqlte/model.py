"""A fit in hand: encode new rows with it, add rows to it, look into it, save it."""

import logging
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.compiler.macros import macros
from sqlte.compiler.spec import Spec, SpecSource, read_spec, written_spec
from sqlte.data.names import is_path
from sqlte.data.settling import settled_like
from sqlte.engines import connect, database_for
from sqlte.engines.base import Engine
from sqlte.errors import SqlteError
from sqlte.fits.scoring import scoring_sql
from sqlte.fits.stored import StoredFit, check_fit_columns, lower_cased, write_fit
from sqlte.jobs import queries as jobs
from sqlte.jobs.destinations import Destination, destination_for
from sqlte.jobs.render import TableName, checked_table_name, dialect_name
from sqlte.jobs.settings import Settings, split_settings

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger("sqlte")


class Model:
    """What `sqlte.fit` learned. It never changes, so threads can share it.

    A fit that is a table in a warehouse stays there until its rows are needed in Python.
    """

    def __init__(self, fit: StoredFit, rows: pa.Table | None, home: tuple[Any, str] | None = None) -> None:
        self._fit, self._fetched, self._home = fit, rows, home

    @classmethod
    def from_rows(cls, rows: pa.Table, origin: object = "The table") -> "Model":
        rows = lower_cased(rows)
        return cls(StoredFit.from_header(rows.filter(pc.is_null(rows["feature"])), origin), rows)

    @classmethod
    def from_table(cls, engine: Engine, db: Any, name: str) -> "Model":
        table = checked_table_name(name, engine.dialect)
        check_fit_columns(engine.open(name).names, name)
        if engine.dialect == "duckdb":
            return cls.from_rows(engine.fetch(f"SELECT * FROM {table} ORDER BY row_id"), name)
        header = lower_cased(engine.fetch(f"SELECT * FROM {table} WHERE feature IS NULL"))
        return cls(StoredFit.from_header(header, name), None, (db, table))

    @classmethod
    def from_query(cls, engine: Engine, db: Any, sql: str, into: str | None, replace: bool) -> "Model":
        if into is None:
            return cls.from_rows(engine.fetch(sql))
        engine.create(checked_table_name(into, engine.dialect), sql, replace)
        return cls.from_table(engine, db, into)

    @property
    def spec(self) -> Spec:
        """The spec of the fit, with its defaults filled in."""
        return self._fit.spec.to_dict()

    @property
    def batches(self) -> list[str]:
        """The named batches taken in so far."""
        return list(self._fit.batches)

    @property
    def columns(self) -> list[str]:
        """The columns that `transform` adds."""
        return [output["name"] for output in self._fit.plan["outputs"]]

    def transform(self, data: Any, *, db: Any = None, into: str | None = None, **keys: Any) -> Any:
        """`data` with its encodings. It needs only the features' columns. `keys` may set `keep`, `prefix`, `stats`."""
        settings, keys = split_settings(keys)
        return self.transform_to(destination_for(into, settings), data, db, settings, None, keys)

    def transform_to(
        self,
        destination: Destination,
        data: Any,
        db: Any,
        settings: Settings,
        spec: SpecSource,
        keys: Mapping[str, Any],
    ) -> Any:
        spec = self._spec_with(keys, spec)
        db = self._database(db, data)
        with connect(db, data, settings, destination.is_table) as engine:
            query = jobs.transform_query(
                engine, self._fit, self._place(db), data, spec, destination.shown, destination.tallies(engine)
            )
            return destination.deliver(engine, query)

    def update(
        self, data: Any, batch: object = None, *, db: Any = None, into: str | None = None, **options: Any
    ) -> "Model":
        """A new Model, equal to one fit on the old rows and `data`. A `batch` seen before is skipped."""
        settings, keys = split_settings(options)
        self._spec_with(keys)
        batch = batch_name(batch)
        if batch in self._fit.batches:
            _log.warning("Skipped the batch '%s': the fit has already taken it in.", batch)
            if into is None:
                return self
        db = self._database(db, data)
        with connect(db, data, settings, writes=into is not None) as engine:
            return Model.from_query(
                engine, db, jobs.update_query(engine, self._fit, self._place(db), data, batch), into, settings.replace
            )

    def table(self, feature: str | list[str]) -> "pd.DataFrame":
        """The groups of one feature, each with its `n`, `mean`, `prior` and `encoding`."""
        plan = self._fit.plan
        features = {own["name"]: own for own in plan["features"]}
        name = macros.check_choice("feature", "_".join(map(str, macros.as_list(feature))), list(features))
        rows = self.rows.filter(pc.field("feature") == name).sort_by("row_id")
        columns = [(column, rows[plan["groups"][column]]) for column in features[name]["columns"]]
        for part in ("target", "class"):
            labels = [outcome[part] for outcome in plan["outcomes"]]
            if len(set(labels)) > 1:
                labels = labels if len(set(map(type, labels))) == 1 else [label and str(label) for label in labels]
                columns.append((part, pa.array([None, *labels]).take(rows["outcome"])))
        columns += [("n", rows["n"]), ("mean", pc.divide(rows["total"], rows["n"]))]
        columns += [(column, rows[column]) for column in ("prior", "encoding")]
        return pa.table([values for _, values in columns], names=[name for name, _ in columns]).to_pandas()

    def sql(self, table: TableName, *, dialect: str = "duckdb", derive: bool = True, **keys: Any) -> str:
        """A SELECT that encodes `table`, with the learned values written into it.

        With `derive=False` the derived columns are read from the table, not computed.
        """
        spec: Spec = self._spec_with(keys) | ({} if derive else {"derive": {}})
        return scoring_sql(self._fit, self.rows, table, spec, dialect_name(dialect))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fit as one Parquet file. An existing file is replaced only once the new one is complete."""
        write_fit(self.rows, path)

    @property
    def rows(self) -> pa.Table:
        """The fit's table, as docs/fits.md describes it."""
        if self._fetched is None:
            assert self._home is not None
            db, table = self._home
            with connect(db, None, Settings()) as engine:
                self._fetched = lower_cased(engine.fetch(f"SELECT * FROM {table} ORDER BY row_id"))
        return self._fetched

    def group_counts(self) -> dict[str, int]:
        """The number of groups that each feature has seen."""
        first = self.rows.select(["feature", "outcome"]).filter(pc.field("outcome") == 1)
        counts = {entry["values"]: entry["counts"] for entry in pc.value_counts(first["feature"]).to_pylist()}
        return {feature["name"]: counts.get(feature["name"], 0) for feature in self._fit.spec["features"]}

    def __repr__(self) -> str:
        spec = self._fit.spec
        counts = {} if self._fetched is None else {name: f" ({n:,} groups)" for name, n in self.group_counts().items()}
        features = ", ".join(feature["name"] + counts.get(feature["name"], "") for feature in spec["features"])
        batches = f"; {len(self.batches)} batches, the last {self.batches[-1]!r}" if self.batches else ""
        return f"<sqlte.Model: {', '.join(spec['target'])} by {features}; method {spec['method']}{batches}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_rows, (self.rows,)

    def _spec_with(self, keys: Mapping[str, Any], source: SpecSource = None) -> Spec:
        """The fit's spec as `source` and `keys` restate it."""
        if not keys and source is None:
            return self._fit.spec
        if source is None:
            spec = Spec.resolve(written_spec(self._fit.spec, keys))
        else:
            spec = settled_like(read_spec(source, keys, self._fit.dialect), self._fit.spec)
        same_numbers = spec.signature == self._fit.spec.signature
        if not same_numbers or spec["derive"] != self._fit.spec["derive"]:
            raise SqlteError(
                "The fit was made with another spec. Only `keep`, `prefix` and `stats` can change; else fit again."
            )
        return spec

    def _database(self, db: Any, data: Any) -> Any:
        """A table's name is looked up where the fit is, unless another database is named."""
        db = database_for(db, data)
        is_name = isinstance(data, str) and not is_path(data)
        return self._home[0] if db is None and self._home and is_name else db

    def _place(self, db: Any) -> jobs.Place:
        return self._home[1] if self._home and db == self._home[0] else self.rows


def batch_name(batch: object) -> str | None:
    return None if batch is None else str(batch)
