"""Rearrangements of a job that spare DuckDB work. None of them changes a number."""

from typing import Any

import numpy as np

from sqlte.compiler.macros import call_cached
from sqlte.compiler.spec import Spec
from sqlte.data.bound import Bound
from sqlte.data.frame import FrameInput
from sqlte.data.source import Input
from sqlte.engines.duck import DuckDB

# Grouping by instant and joining back pays only if it leaves the windows less than this share of the rows.
_SHARE_WORTH_GROUPING = 0.45
_MOST_ROWS_REPEATABLE = 200_000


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
