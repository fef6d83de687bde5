"""Rearrangements of a job that spare DuckDB work. None of them changes a number."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlte.compiler.macros import call_cached
from sqlte.compiler.spec import Spec
from sqlte.data.binding import Bound
from sqlte.data.frame import POSITION, FrameInput
from sqlte.data.kinds import kind_of
from sqlte.data.source import Input
from sqlte.engines.duck import DuckDB

_FEW_ROWS = 20_000
# Grouping by instant and joining back pays only if it leaves the windows less than this share of the rows.
_SHARE_WORTH_GROUPING = 0.45
_MOST_ROWS_REPEATABLE = 200_000


def melted(rows: Input, train: Bound, spec: Spec) -> tuple[dict[str, Any], dict[str, Any], Spec] | None:
    """The table, options and spec that encode a short frame's features as one; None unless they are all alike.

    DuckDB takes longer to plan a feature than to encode thousands of rows by it.
    """
    columns = [feature["by"][0] for feature in spec["features"]]
    if (
        not isinstance(rows, FrameInput)
        or rows.row_count > _FEW_ROWS
        or len(columns) == 1
        or any(set(feature) != {"by", "name"} or len(feature["by"]) > 1 for feature in spec["features"])
        or not all(name in train.table["columns"] and pa.types.is_integer(train.types[name]) for name in columns)
    ):
        return None
    reads = train.table["columns"]
    runs = f"unnest([{', '.join(map(reads.get, columns))}]) AS sqlte_code, unnest(range({len(columns)})) AS sqlte_run"
    table = train.table | {
        "sql": f"(SELECT *, {runs} FROM {train.table['sql']} AS source)",
        "columns": reads | {name: f"source.{name}" for name in ("sqlte_run", "sqlte_code")},
        "shown": [f"source.sqlte_run * {rows.row_count} + source.{POSITION} AS {POSITION}"],
    }
    return table, {"within": "sqlte_run"}, spec | {"features": [["sqlte_run", "sqlte_code"]]}


def rowwise(train: Bound, apply: Bound | None, spec: Spec, rows: Input) -> dict[str, Any]:
    """The options of templates/layouts/rowwise.sql, where that is the quicker way to encode `rows` by time."""
    engine = train.engine
    if not isinstance(engine, DuckDB) or spec["holdout"] != "time" or "gap" in spec or "window" in spec:
        return {}
    sql = call_cached("crowding_query", train.table, spec, engine.dialect, apply and apply.table)
    by_outcome = engine.connection.execute(sql).fetchall()
    size, teaching, instants, *by_feature = np.min(by_outcome, axis=0).tolist()
    worth_grouping, last_position = _SHARE_WORTH_GROUPING * size, size * len(by_feature)
    # Where no row teaches, the usual query is the one that says so.
    if np.mean(by_feature) < worth_grouping or not teaching or last_position > np.iinfo(np.int32).max:
        return {}
    is_scattered = isinstance(rows, FrameInput) and (apply or train).table["to_frame"]
    return {
        "layout": "rowwise",
        "lone_instants": instants >= worth_grouping,
        "all_teach": teaching == size,
        "repeatable": size <= _MOST_ROWS_REPEATABLE,
        "run_length": rows.row_count if is_scattered else None,
    }


def narrowed(fit_rows: pa.Table, plan: dict[str, Any], rows: FrameInput) -> pa.Table:
    """The rows of a large fit that a short frame could match, so that DuckDB need not index the rest."""
    spec = plan["spec"]
    # Constants of a feature are read from its groups, so where there are any, no group can be spared.
    has_constants = {"variance", "precision"} & set(spec["stats"]) or any(f["blends"] for f in plan["features"])
    if rows.row_count > _FEW_ROWS or len(fit_rows) <= _FEW_ROWS or has_constants:
        return fit_rows
    wanted = np.ones(len(fit_rows), dtype=bool)
    for column, own in plan["groups"].items():
        name, stored = rows.find(column), fit_rows[own]
        if name is not None and column not in spec["derive"]:
            values = rows.column(name)
            both_text = kind_of(values.type) == kind_of(stored.type) == "text"
            if both_text or (pa.types.is_integer(stored.type) and values.type == stored.type):
                choices = pa.chunked_array([*values.cast(stored.type).chunks, pa.nulls(1, stored.type)])
                wanted &= pc.is_in(stored, choices).to_numpy()
    # Batch by batch: to take from a whole table, Arrow would first copy it into one.
    batches = fit_rows.to_batches()
    masks = np.split(wanted, np.cumsum([len(batch) for batch in batches]))
    return pa.Table.from_batches(batch.take(np.flatnonzero(mask)) for batch, mask in zip(batches, masks, strict=False))
