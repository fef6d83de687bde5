"""The queries of encode, fit and transform, made for real inputs on one engine."""

from dataclasses import asdict, dataclass, replace
from typing import Any, TypeAlias

import pyarrow as pa

from sqlte.compiler.macros import call_cached, macros
from sqlte.compiler.spec import Spec
from sqlte.data.binding import Bound, bind, sources_of
from sqlte.data.frame import FrameInput
from sqlte.data.matching import bind_pair, bind_to_match, observe
from sqlte.data.settling import NO_ROWS, check_update, settle
from sqlte.data.source import Input, Shown
from sqlte.engines.base import Engine
from sqlte.errors import SqlteError
from sqlte.fits.stored import StoredFit
from sqlte.jobs.pieces import Options, Table, fit_in_pieces, rows_in_pieces
from sqlte.jobs.shortcuts import melted, narrowed, rowwise

# A fit is a table of the database, or rows that must be sent there.
Place: TypeAlias = str | pa.Table


@dataclass
class Query:
    """A SELECT of the `kept` columns of `rows`, then the `added` ones, and a tally if one was asked for."""

    sql: str
    rows: Input
    kept: list[str]
    added: list[str]
    features: list[str]


def encode_query(engine: Engine, data: Any, apply: Any, spec: Spec, shown: Shown, tally: bool = False) -> Query:
    rows = train_rows = engine.open(data)
    if apply is None:
        train = output = bind(engine, rows, spec, "encode", shown)
    else:
        rows = engine.open(apply)
        train, output = bind_pair(engine, train_rows, rows, spec, shown)
    # With no row to return, an engine may skip the rest of the query, and so its checks.
    if engine.is_empty(train_rows, train.table["sql"]):
        raise SqlteError(NO_ROWS)
    spec, _ = settle(train)
    plan = call_cached("make_plan", spec, engine.dialect)
    added, options = _added(plan, output), engine.hints(rows) | {"tally": tally}

    def render(table: Table, more: Options, spec: Spec = spec) -> str:
        learned, new = (table, None) if apply is None else (train.table, table)
        return str(call_cached("encode_query", learned, spec, engine.dialect, new, options | more))

    if apply is None and shown == Shown.FRAME and (long := melted(rows, train, spec)):
        sql = render(*long)
    else:
        options |= rowwise(train, None if apply is None else output, spec, rows)
        sql = rows_in_pieces(engine, plan, output.table, render)
    return Query(sql, rows, output.kept, added, [feature["name"] for feature in plan["features"]])


def fit_query(engine: Engine, data: Any, spec: Spec, batch: str | None) -> str:
    rows = engine.open(data)
    train = bind(engine, rows, spec, "fit")
    spec, classes = settle(train, more_to_come=True)
    observed = {name: seen for name, seen in asdict(observe(train, rows, classes)).items() if seen}
    return _fit_query(train, spec, None, batch, engine.hints(rows) | {"observed": observed})


def update_query(engine: Engine, fit: StoredFit, place: Place, data: Any, batch: str | None) -> str:
    macros.check_updatable(fit.plan)
    stored, new = _bind_to_fit(engine, fit, place, engine.open(data), fit.spec, "fit", Shown.NOTHING)
    spec, classes = check_update(new, fit.observed.classes)
    if classes != fit.observed.classes:
        observed = asdict(replace(fit.observed, classes=classes))
        stored.table["sql"] = macros.reclass_query(
            stored.table["sql"], fit.spec, fit.observed.classes, spec, observed, engine.dialect
        )
    return _fit_query(new, spec, stored.table, batch, {})


def transform_query(
    engine: Engine, fit: StoredFit, place: Place, data: Any, spec: Spec, shown: Shown, tally: bool = False
) -> Query:
    rows, plan = engine.open(data), call_cached("make_plan", spec, engine.dialect)
    if isinstance(place, pa.Table) and isinstance(rows, FrameInput):
        place = narrowed(place, plan, rows)
    stored, new = _bind_to_fit(engine, fit, place, rows, spec, "transform", shown)
    added = _added(plan, new)

    def render(table: Table, more: Options) -> str:
        return str(call_cached("transform_query", table, stored.table, spec, engine.dialect, {"tally": tally} | more))

    sql = rows_in_pieces(engine, plan, new.table, render)
    return Query(sql, rows, new.kept, added, [feature["name"] for feature in plan["features"]])


def _fit_query(train: Bound, spec: Spec, previous: Table | None, batch: str | None, options: Options) -> str:
    dialect = train.engine.dialect

    def render(more: Options) -> str:
        return str(call_cached("fit_query", train.table, spec, dialect, previous, batch, options | more))

    return fit_in_pieces(train.engine, call_cached("make_plan", spec, dialect), render)


def _added(plan: dict[str, Any], output: Bound) -> list[str]:
    added = [column["name"] for column in plan["outputs"]]
    taken = {name.lower() for name in output.kept}
    if clash := [name for name in added if name.lower() in taken]:
        raise SqlteError(
            f"The output column '{clash[0]}' collides with a column of the data. "
            "Change `prefix`, or leave that one out with `keep`."
        )
    return added


def _bind_to_fit(
    engine: Engine, fit: StoredFit, place: Place, rows: Input, spec: Spec, step: str, shown: Shown
) -> tuple[Bound, Bound]:
    groups: dict[str, str] = fit.plan["groups"]
    table = {"sql": place if isinstance(place, str) else engine.upload(place)}
    stored = Bound(engine, spec, table | {"columns": {own: own for own in groups.values()}}, dict(fit.types))
    brought = _brought(fit, rows, step, engine.dialect)
    return stored, bind_to_match(stored, groups, fit.observed, rows, step, shown, brought)


def _brought(fit: StoredFit, rows: Input, step: str, dialect: str) -> list[str]:
    """The derived columns that are taken from the data, because they cannot be computed as the fit did."""
    derived = fit.derived(step)
    if dialect == fit.dialect:
        return [
            column
            for column in derived
            if rows.find(column) and not all(map(rows.find, sources_of(fit.spec, column, dialect)))
        ]
    fit.refuse_other_dialect([column for column in derived if not rows.find(column)], dialect)
    return derived
