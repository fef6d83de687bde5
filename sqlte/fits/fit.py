"""A fit: what its header says, its groups, and where it came from."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.arrays.codes import joined
from sqlte.arrays.lookup import Lookup
from sqlte.binding.observed import Observed
from sqlte.compiler import Plan, Spec, fit_format, make_plan
from sqlte.engines import connect
from sqlte.engines.base import Engine
from sqlte.errors import SqlteError
from sqlte.fits.rows import WAITING, Groups, header_of, in_order, lower_cased, make_header, split, widen
from sqlte.fits.tables import StoredTable, fetch_groups


@dataclass(frozen=True, eq=False)
class Fit:
    spec: Spec
    dialect: str  # of the spec's `derive`
    batches: Sequence[str]
    observed: Observed
    loaded: Groups  # in memory: all of them, or only the header if there is a `table`
    table: StoredTable | None = None
    waiting_in_table: float | None = None  # the weight of the rows that wait there
    origin: Path | StoredTable | None = None  # where this fit was read, or the one that it is an update of
    earlier_fingerprints: tuple[int, ...] = ()  # of each fit between that one and this

    @classmethod
    def from_stored(cls, groups: Groups, origin: Path | StoredTable | None = None) -> "Fit":
        header = groups[None]
        row = (header[:1].to_pylist() or [{}])[0]
        version, newest = row.get("format_version"), fit_format.format_version()
        if isinstance(version, int) and version > newest:
            raise SqlteError(
                f"{origin or 'This'} is a fit in format version {version}, "
                f"and this sqlte reads up to {newest}. Upgrade sqlte."
            )
        try:
            spec, observed = Spec.resolve(json.loads(row["spec"])), Observed(**json.loads(row["observed"] or "{}"))
            fit = cls(spec, row["dialect"], fit_format.read_batches(row["batches"]), observed, groups, origin=origin)
            if isinstance(version, int) and set(fit_format.fit_columns(fit.plan)) <= {"row_id", *row}:
                return fit
        except (KeyError, TypeError, AttributeError, ValueError):
            pass
        raise not_a_fit(origin)

    @classmethod
    def from_rows(cls, rows: pa.Table) -> "Fit":
        check_fit_columns(rows.column_names, None)
        rows = lower_cased(rows)
        fit = cls.from_stored({None: header_of(rows)})
        return replace(fit, loaded=split(fit.plan, fit.header, [rows.column]))

    @classmethod
    def from_table(cls, engine: Engine, table: StoredTable) -> "Fit":
        """Its groups stay in the database until they are needed."""
        source = engine.source(table.sql)
        check_fit_columns(engine.columns(source), table)
        header = lower_cased(engine.fetch(f"SELECT * FROM {source} WHERE feature IS NULL"))
        fit = replace(cls.from_stored({None: header}, table), table=table)
        if not fit.plan.time.moves:
            return fit
        waiting = engine.fetch(f"SELECT SUM(n) AS waiting FROM {source} WHERE feature = '{WAITING}'")
        return replace(fit, waiting_in_table=waiting[0][0].as_py())

    @classmethod
    def from_groups(cls, spec: Spec, observed: Observed, groups: Groups, batches: Sequence[str] = ()) -> "Fit":
        """From numbers that were computed in memory. Under None, `groups` need only have `outcome` and numbers."""
        plan = make_plan(spec, "duckdb")
        header = make_header(plan, groups, fit_format.header_values(plan, observed.to_dict(), batches))
        return cls(spec, "duckdb", batches, observed, {**groups, None: header})

    @property
    def header(self) -> pa.Table:
        return self.loaded[None]

    @property
    def plan(self) -> Plan:
        return make_plan(self.spec, "duckdb")

    @property
    def types(self) -> dict[str, pa.DataType]:
        return dict(zip(self.header.column_names, self.header.schema.types, strict=True))

    @cached_property
    def groups(self) -> Groups:
        if self.table is None:
            return self.loaded
        with connect(self.table.db) as engine:
            return fetch_groups(engine, self.plan, f"SELECT * FROM {engine.source(self.table.sql)}")

    @property
    def learned(self) -> Groups:
        """All that a transform needs: the groups without the rows that wait."""
        return {name: rows for name, rows in self.groups.items() if name != WAITING}

    def values_of(self, column: str) -> pa.ChunkedArray:
        """A category's value in each group of the features that have it."""
        own = self.plan.groups[column]
        return joined([self.groups[feature.name][own] for feature in self.plan.features if column in feature.columns])

    @cached_property
    def lookup(self) -> Lookup:
        return Lookup(self.plan, self.learned, self.observed)

    @cached_property
    def moment(self) -> Any:
        """Its `as_of` as a date, a timestamp or a number. None if it has none."""
        moment = self.header["as_of"][0].as_py() if "as_of" in self.header.column_names else self.plan.time.as_of
        if moment is None or not self.plan.time.calendar:
            return moment
        return datetime(1970, 1, 1) + timedelta(microseconds=int(moment))

    @cached_property
    def unordered_rows(self) -> pa.Table:
        """The stored table as a query needs it, which is without sorting."""
        return pa.concat_tables(widen(self.groups))

    def ordered_parts(self) -> Iterable[pa.Table]:
        """The stored table, feature by feature."""
        return widen(in_order(self.groups))

    def in_memory(self) -> "Fit":
        return Fit.from_stored(self.groups, self.origin)

    @property
    def fingerprint(self) -> int:
        """Tells a fit from any update of it that took in a row."""
        sums = self.header.select(["outcome", "signature", "batches", "n", "total"]).sort_by("outcome").to_pylist()
        waiting = pc.sum(self.loaded[WAITING]["n"]).as_py() if WAITING in self.loaded else self.waiting_in_table
        return hash(f"{sums} {self.moment} {waiting or 0:.12g}")  # the order of a sum changes its last digits

    def updated_from(self, old: "Fit") -> "Fit":
        """An update that took nothing in is one too: saved over a later one, it would lose that one's rows."""
        if not old.origin or (self.origin and self is not old):
            return self
        return replace(self, origin=old.origin, earlier_fingerprints=(*old.earlier_fingerprints, old.fingerprint))

    def check_replaces(self, stored: "Fit") -> None:
        """Refuse to write this fit's update over `stored` if that has rows that the update lacks."""
        if stored.fingerprint not in (*self.earlier_fingerprints, self.fingerprint):
            raise SqlteError(
                f"Another job changed the fit {self.origin} after this one read it, so nothing was written. "
                "Load the fit again, and retry the update."
            )

    def refuse_other_dialect(self, derived: list[str], dialect: str) -> None:
        if derived and dialect != self.dialect:
            raise SqlteError(f"This is a {self.dialect} fit: {fit_format.other_dialect(derived, dialect)}")

    def __str__(self) -> str:
        features = ", ".join(feature.name + self._size_of(feature.name) for feature in self.plan.features)
        batches = f"; {len(self.batches)} batches, the last {self.batches[-1]!r}" if self.batches else ""
        return f"{', '.join(self.spec.target)} by {features}; method {self.spec.method}{batches}"

    def _size_of(self, feature: str) -> str:
        if feature not in self.loaded:
            return ""
        by_outcome = self.loaded[feature]["outcome"].value_counts().field("counts")
        return f" ({max(by_outcome.to_pylist(), default=0):,} groups)"


def not_a_fit(origin: object) -> SqlteError:
    return SqlteError(
        f"{origin or 'The table'} is not a sqlte fit, or not all of one. Make it with `sqlte fit`, or copy it again."
    )


def check_fit_columns(names: list[str], origin: object) -> None:
    """Refuse another table before any of its rows is read."""
    if not {"feature", "format_version"} <= {name.lower() for name in names}:
        raise not_a_fit(origin)
