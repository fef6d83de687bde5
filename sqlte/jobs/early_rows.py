"""Warns of rows from before a fit's `as_of`: the fit has seen their future, so they make a backtest look too good."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timezone
from typing import Any

from sqlte.binding.columns import Training, bind
from sqlte.data.input import Input
from sqlte.engines.base import Engine
from sqlte.errors import SqlteError
from sqlte.fits.fit import Fit
from sqlte.log import log


def check_rows(fit: Fit, engine: Engine, rows: Input) -> None:
    """A transform does not need the time, so rows may lack it, or have one that cannot be read."""
    column = fit.spec.time
    if column is None or fit.moment is None or engine.is_lazy:
        return
    with suppress(SqlteError, *engine.errors):
        is_precomputed = rows.find(column) is not None and column not in fit.observed.inputs
        if column in fit.spec.derive and not is_precomputed and engine.dialect != fit.dialect:
            return
        parts = {"category": [], "time": [column]}
        training = Training(fit.observed, precomputed=[column] if is_precomputed else [])
        times = bind(engine, rows, fit.spec, "transform", training=training, parts=parts)
        _check(fit, times.select([f"MIN({times.read(column)})"])[0].to_pylist())


def check_records(fit: Fit, records: Iterable[Mapping[str, object]]) -> None:
    if fit.spec.time is not None and fit.moment is not None:
        _check(fit, [record.get(fit.spec.time) for record in records])


def _check(fit: Fit, times: Iterable[object]) -> None:
    as_of = _comparable(fit.moment)
    for value in times:
        with suppress(TypeError, ValueError):
            if _comparable(value) < as_of:
                log.warning(
                    "A row has the time %s, before the fit's `as_of` of %s, so its encodings know of its future. "
                    "For rows of the past use `encode`, or a fit with an earlier `as_of`.",
                    value,
                    fit.moment,
                )
                return


def _comparable(value: Any) -> Any:
    """A time without a zone is in UTC, as everywhere."""
    if isinstance(value, str):
        value = datetime.fromisoformat(value.replace("Z", "+00:00"))
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=timezone.utc)
    return datetime.combine(value, time(), timezone.utc) if isinstance(value, date) else value
