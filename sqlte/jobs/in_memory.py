"""The jobs on frames, which run on arrays. DuckDB computes only `derive`, and the folds of a `key`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from sqlte.arrays.index import column_as, in_whole_microseconds, own_type, type_in_common, without_padding
from sqlte.arrays.learning import Learned, Tables, learn
from sqlte.arrays.rows import read_rows
from sqlte.arrays.workers import Workers
from sqlte.binding.bound_table import Bound
from sqlte.binding.columns import Training, bind
from sqlte.binding.completion import NO_ROWS, check_update, complete
from sqlte.binding.observed import observe, observe_more
from sqlte.compiler import Plan, Spec, Step, make_plan
from sqlte.compiler.fit_format import check_updatable
from sqlte.compiler.formulas import holdout_by_columns
from sqlte.data.frames.as_arrays import ArrayInput
from sqlte.data.frames.columns import has_nan
from sqlte.data.input import Shown
from sqlte.engines import connect, database_for
from sqlte.errors import SqlteError
from sqlte.fits.fit import Fit
from sqlte.jobs import early_rows
from sqlte.jobs.options import RunOptions
from sqlte.jobs.unmatched import warn_unmatched
from sqlte.jobs.with_fit import precomputed_columns
from sqlte.log import log


def suits(db: Any, options: RunOptions, *inputs: Any) -> bool:
    """Whether the inputs are frames that were not sent to a database. Learning by `time` needs SQL even so."""
    are_frames = not any(isinstance(data, str | os.PathLike) or database_for(db, data) is not None for data in inputs)
    return are_frames and options.memory_limit is None


def encode(data: Any, apply: Any, spec: Spec, options: RunOptions) -> Any:
    if apply is None:
        return _encode(data, spec, options, fits=False)[0]
    with _open(data, options) as frame:
        train = frame.bind(spec, "fit")
        frame.refuse_empty()
        learned = frame.fit(train, more_to_come=False)
    return transform(learned, apply, learned.spec, options, allow_precomputed=False)


def encode_and_fit(data: Any, spec: Spec, options: RunOptions) -> tuple[Any, Fit]:
    """In one pass. `keep` applies to these rows alone."""
    encoded, learned = _encode(data, spec, options, fits=True)
    assert learned is not None
    return encoded, learned


def fit(data: Any, spec: Spec, batch: str | None, options: RunOptions) -> Fit:
    with _open(data, options) as frame:
        return frame.fit(frame.bind(spec, "fit"), more_to_come=True, batches=[] if batch is None else [batch])


def update(old: Fit, data: Any, batch: str | None, options: RunOptions) -> Fit | None:
    """None where it takes SQL: by `time`, in another dialect, or if the rows bring a new class."""
    if old.spec.time is not None or old.dialect != "duckdb":
        return None
    if any(has_nan(old.values_of(column)) for column in old.plan.groups):  # which arrays cannot keep apart from NULL
        return None
    check_updatable(old.plan)
    with _open(data, options) as frame:
        new = frame.bind_like(old, old.spec, "fit", Shown.NOTHING, allow_precomputed=True)
        spec, classes = check_update(new, old.observed.classes)
        if classes != old.observed.classes:
            return None
        observed = observe_more(old.observed, new, classes)
        plan, columns = make_plan(spec, "duckdb"), frame.columns(new, "fit")
        earlier = _in_common_types(old, columns)
        learned = frame.learn(plan, new, columns, encodes=False, fits=True, earlier=earlier)
    batches = [*old.batches, batch] if batch is not None and learned.has_counted_rows else old.batches
    return Fit.from_groups(spec, observed, learned.tables, batches)


def transform(fit: Fit, data: Any, spec: Spec, options: RunOptions, allow_precomputed: bool = True) -> Any:
    encoded, unmatched = looked_up(fit, data, spec, options, allow_precomputed)
    warn_unmatched(unmatched)
    return encoded


def looked_up(fit: Fit, data: Any, spec: Spec, options: RunOptions, allow_precomputed: bool) -> tuple[Any, list[str]]:
    """The encoded frame, and the features that match none of its rows."""
    plan = make_plan(spec, "duckdb")
    with _open(data, options) as frame:
        early_rows.check_rows(fit, frame.rows.engine, frame.rows)
        new = frame.bind_like(fit, spec, "transform", Shown.FRAME, allow_precomputed)
        plan.check_outputs(new.kept)
        outputs, unmatched = fit.lookup.encode(plan, frame.columns(new, "transform"), frame.workers)
        return frame.rows.with_columns(new.kept, plan.output_names, outputs), unmatched if frame.rows.row_count else []


def _encode(data: Any, spec: Spec, options: RunOptions, fits: bool) -> tuple[Any, Fit | None]:
    with _open(data, options) as frame:
        train = frame.bind(spec, "encode", Shown.FRAME)
        frame.refuse_empty()
        spec, classes = complete(train)
        plan = make_plan(spec, "duckdb")
        plan.check_outputs(train.kept)
        learned = frame.learn(plan, train, frame.columns(train, "encode"), encodes=True, fits=fits)
        encoded = frame.rows.with_columns(train.kept, plan.output_names, learned.outputs, learned.output_rows)
        if not fits:
            return encoded, None
        return encoded, Fit.from_groups(spec.replace(keep=None), observe(train, frame.rows, classes), learned.tables)


@dataclass
class _Frame:
    rows: ArrayInput
    workers: Workers

    def refuse_empty(self) -> None:
        if self.rows.row_count == 0:
            raise SqlteError(NO_ROWS)

    def bind(self, spec: Spec, step: Step, shown: Shown = Shown.NOTHING) -> Bound:
        return bind(self.rows.engine, self.rows, spec, step, shown)

    def bind_like(self, fit: Fit, spec: Spec, step: Step, shown: Shown, allow_precomputed: bool) -> Bound:
        """So that `derive` reads what it read in training. The categories are matched later, as arrays."""
        precomputed = precomputed_columns(fit, self.rows, step, "duckdb") if allow_precomputed else []
        return bind(self.rows.engine, self.rows, spec, step, shown, Training(fit.observed, precomputed=precomputed))

    def columns(self, bound: Bound, step: Step) -> dict[str, pa.ChunkedArray]:
        """Those that the step reads, but for a `key`, which stays with DuckDB."""
        parts = bound.spec.columns_for(step)
        names = dict.fromkeys(name for part in parts if part != "key" for name in parts[part])
        derived = [name for name in names if name in bound.sources]
        computed = bound.select(list(map(bound.read, derived))).columns if derived else []
        columns = dict(zip(derived, computed, strict=True))
        columns |= {name: self.rows.exposed_column(name) for name in names if name not in columns}
        return {name: in_whole_microseconds(column) for name, column in columns.items()}

    def fit(self, train: Bound, more_to_come: bool, batches: Sequence[str] = ()) -> Fit:
        spec, classes = complete(train, more_to_come)
        learned = self.learn(make_plan(spec, "duckdb"), train, self.columns(train, "fit"), encodes=False, fits=True)
        return Fit.from_groups(spec, observe(train, self.rows, classes), learned.tables, batches)

    def learn(
        self,
        plan: Plan,
        train: Bound,
        columns: dict[str, pa.ChunkedArray],
        encodes: bool,
        fits: bool,
        earlier: Tables | None = None,
    ) -> Learned:
        def holdout() -> list[pa.ChunkedArray]:
            return list(train.select(list(holdout_by_columns(plan, train.table))).columns)

        rows = partial(read_rows, plan, columns, encodes, holdout, self.workers)
        return learn(plan, columns, rows, self.workers, encodes=encodes, fits=fits, earlier=earlier)


@contextmanager
def _open(data: Any, options: RunOptions) -> Iterator[_Frame]:
    with connect(None, data, options) as engine:
        rows = ArrayInput(data, engine.local, options.threads)
        log.debug("Working on %d rows as arrays.", rows.row_count)
        with Workers(options.threads, rows.row_count) as workers:
            yield _Frame(rows, workers)


def _in_common_types(old: Fit, columns: dict[str, pa.ChunkedArray]) -> Tables:
    """The fit's tables, with each category in the type that this also gives it in `columns`."""
    tables = dict(old.groups)
    for column, own in old.plan.groups.items():
        names = [feature.name for feature in old.plan.features if column in feature.columns]
        learned = old.values_of(column)
        common = type_in_common(column, learned, own_type(columns[column]), old.observed)
        columns[column] = column_as(without_padding(column, columns[column], old.observed), common)
        for name in names:
            place = tables[name].column_names.index(own)
            tables[name] = tables[name].set_column(place, own, column_as(tables[name][own], common))
    return tables
