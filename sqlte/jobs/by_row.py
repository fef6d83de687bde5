"""Encoding by time row by row, where that is quicker on DuckDB: see templates/queries/encode_by_row.sql."""

import numpy as np
import pyarrow as pa

from sqlte.binding.bound_table import Bound
from sqlte.compiler import Plan, Table, queries
from sqlte.jobs.pieces import Options
from sqlte.log import log

# Grouping by instant and joining back pays only if it leaves the windows less than this share of the rows.
_SHARE_WORTH_GROUPING = 0.45
# With a window or half-life, the usual query sorts each instant this many times over.
_EVENTS_OF_AN_INSTANT = 5
_MOST_ROWS_REPEATABLE = 200_000


def by_row_options(plan: Plan, train: Bound, new: Bound | None) -> Options | None:
    """None where the usual query is the better one."""
    if not (train.engine.in_process and _is_supported(plan, train, new)):
        return None
    counts = train.engine.fetch(queries.crowding_query(train.table, plan, new.table if new else None))
    size, counting, instants, *by_feature = (min(column.to_pylist()) for column in counts.columns)
    has_blocks = plan.spec.window is not None or plan.spec.half_life is not None
    worth_grouping = _SHARE_WORTH_GROUPING * size / (_EVENTS_OF_AN_INSTANT if has_blocks else 1)
    # Where no row counts, the usual query is the one that says so.
    if np.mean(by_feature) < worth_grouping or not counting or size > np.iinfo(np.int32).max:
        return None
    log.debug("Encoding by time row by row.")
    return {
        "lone_instants": instants >= worth_grouping,
        "all_count": counting == size,
        "repeatable": size <= _MOST_ROWS_REPEATABLE,
    }


def in_runs(train: Table, plan: Plan, new: Table | None, options: Options, run_length: int) -> str:
    """For a frame, which puts values in place by position: each run of rows is numbered on from the last."""
    runs = queries.encode_by_row_query(train, plan, new, in_runs=True, **options)
    position = f"sqlte_run * {run_length}::BIGINT + sqlte_row AS sqlte_row"
    return f"SELECT {position}, * EXCLUDE (sqlte_run, sqlte_row) FROM (\n{runs}\n)"


def _is_supported(plan: Plan, train: Bound, new: Bound | None) -> bool:
    spec, time = plan.spec, plan.time
    if spec.time is None:
        return False
    decays = spec.half_life is not None
    types = [side.types[name] for side in (train, new) if side for name in spec.times if name in side.types]
    has_whole_times = time.calendar or (time.is_whole and all(map(pa.types.is_integer, types)))
    has_weighted_variance = plan.method.has_variance and (decays or spec.weight is not None)
    # A gap alone costs more as the end of a frame than in the usual query.
    suits_frames = has_whole_times if spec.window is not None else spec.gap is None
    return suits_frames and not has_weighted_variance
