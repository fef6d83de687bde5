"""Add rows to a fit."""

from dataclasses import asdict, replace
from typing import Any

from sqlte.compiler import Table, make_plan, queries
from sqlte.compiler.fit_format import check_updatable
from sqlte.data.inputs import hold_tables, open_input
from sqlte.data.settling import check_update
from sqlte.data.source import Shown
from sqlte.engines import connect
from sqlte.engines.base import Engine
from sqlte.fits.fit import Fit
from sqlte.fits.tables import StoredTable
from sqlte.jobs import in_memory, notes
from sqlte.jobs.fit import fit_sql, run_fit
from sqlte.jobs.options import RunOptions
from sqlte.jobs.stored import bind_to_fit, database_with


def update(old: Fit, data: Any, batch: str | None, db: Any, into: str | None, options: RunOptions) -> Fit:
    """`old` itself if there is nothing to add and nothing to write."""
    if into is None and old.table is None and _is_skipped(old, batch):
        return old
    new = None
    if into is None and old.table is None and in_memory.suits(db, options, data):
        new = in_memory.update(old, data, batch, options)
    if new is None:
        db = database_with(old, db, data)
        with connect(db, data, options, writes=into is not None) as engine:
            target = None if into is None else StoredTable.named(engine, db, into)
            hold_tables(engine, data)
            old = _current(engine, old, db, target)
            if _is_skipped(old, batch) and target in (None, old.table):
                return old
            new = _merge(engine, old, data, batch, db, into, options)
    if batch is not None and batch not in new.batches:
        notes.warn_unrecorded(batch)
    return new.updated_from(old)


def _is_skipped(fit: Fit, batch: str | None) -> bool:
    if batch is None or batch not in fit.batches:
        return False
    notes.warn_skipped(batch)
    return True


def _current(engine: Engine, fit: Fit, db: Any, target: StoredTable | None) -> Fit:
    """The fit as this job must see it, since another update may have come first."""
    if target is not None and target == fit.origin:
        engine.lock(target.sql)
        if fit.table is None:
            fit.check_replaces(Fit.from_table(engine, target))
    return Fit.from_table(engine, fit.table) if fit.table and fit.table.db == db else fit


def _merge(
    engine: Engine, old: Fit, data: Any, batch: str | None, db: Any, into: str | None, options: RunOptions
) -> Fit:
    check_updatable(old.plan)
    rows = open_input(engine, data, options.files)
    stored, new = bind_to_fit(engine, old, db, rows, old.spec, "fit", Shown.NOTHING)
    spec, classes = check_update(new, old.observed.classes)
    plan, previous = make_plan(spec, engine.dialect), Table(**stored.table)
    if classes != old.observed.classes:
        observed = asdict(replace(old.observed, classes=classes))
        previous = previous.replace(sql=queries.reclass_query(previous, old.plan, old.observed.classes, plan, observed))
    return run_fit(engine, plan, fit_sql(engine, new.table, plan, previous, batch), db, into, options.replace)
