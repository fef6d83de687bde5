"""Sums up a run: its rows, each feature's groups, and the share of rows that fell back to a prior."""

from dataclasses import replace

from sqlte.data.lookalikes import find_lookalikes
from sqlte.engines.base import Engine
from sqlte.jobs.destinations import Destination, Query


class Summarized(Destination):
    """Delivers to another destination, and returns the summary as text.

    On a warehouse only the rows are counted: the rest would be billed as a second query.
    """

    def __init__(self, destination: Destination, place: str | None) -> None:
        self._destination, self._place = destination, place
        self.shown, self.into = destination.shown, destination.into

    def tallies(self, engine: Engine) -> bool:
        return engine.in_process

    def deliver(self, engine: Engine, query: Query) -> str:
        if not engine.in_process:
            return self._headline(self._destination.deliver(engine, query))
        features = [feature.name for feature in query.plan.features]
        result, rows = engine.local.store(query.sql)
        seen = [f"sqlte_seen_{number}" for number in range(len(features))]
        groups = [f"sqlte_groups_{number}" for number in range(len(features))]
        plain = f"SELECT * EXCLUDE ({', '.join(seen + groups)}) FROM {result}"
        self._destination.deliver(engine, replace(query, sql=plain))
        if not rows:
            return self._headline(rows)

        tallies = ", ".join(
            f"[max({count}), count_if(NOT {was_seen})]" for count, was_seen in zip(groups, seen, strict=True)
        )
        counts = engine.local.connection.execute(f"SELECT {tallies} FROM {result}").fetchall()[0]
        width = max(map(len, [*features, "feature"]))
        lines = [self._headline(rows), f"  {'feature':<{width}}  {'groups':>11}  fell back to a prior"]
        for feature, (count, unseen) in zip(features, counts, strict=True):
            lines.append(f"  {feature:<{width}}  {count:>11,}  {unseen / rows:>6.1%} of rows")
        lines += map(str, find_lookalikes(query.bound, *filter(None, [query.learned])))
        return "\n".join(lines)

    def _headline(self, rows: int | None) -> str:
        counted = "the" if rows is None else f"{rows:,}"
        return f"Encoded {counted} rows" + (f" into {self._place}" if self._place else "")
