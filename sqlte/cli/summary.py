"""Sums up a run: its rows, each feature's groups, and the share of rows that fell back to a prior."""

from dataclasses import replace

from sqlte.analysis.lookalikes import find_lookalikes
from sqlte.compiler import Plan
from sqlte.engines.base import Engine
from sqlte.engines.duck_tally import Tally
from sqlte.jobs.destinations import Destination, Query


class Summarized(Destination):
    """Delivers to another destination, and returns the summary as text.

    On a warehouse only the rows are counted: the rest would be billed as a second query.
    """

    def __init__(self, destination: Destination, place: str | None) -> None:
        self._destination, self._place = destination, place
        self.shown, self.into = destination.shown, destination.into
        self._tally: Tally | None = None

    def start_tally(self, engine: Engine, plan: Plan) -> bool:
        self._tally = Tally(engine.local, len(plan.features)) if engine.in_process else None
        return self._tally is not None

    def deliver(self, engine: Engine, query: Query) -> str:
        if self._tally is None:
            return self._headline(self._destination.deliver(engine, query))
        # First, since the result may replace the rows.
        lookalikes = find_lookalikes(query.bound, *filter(None, [query.learned]))
        features = [feature.name for feature in query.plan.features]
        rows = self._destination.deliver(engine, replace(query, sql=self._tally.counting(query.sql)))
        if not rows:
            return self._headline(rows)
        width = max(map(len, [*features, "feature"]))
        lines = [self._headline(rows), f"  {'feature':<{width}}  {'groups':>11}  fell back to a prior"]
        for feature, (groups, unseen) in zip(features, self._tally.counts(), strict=True):
            lines.append(f"  {feature:<{width}}  {groups:>11,}  {unseen / rows:>6.1%} of rows")
        return "\n".join([*lines, *map(str, lookalikes)])

    def _headline(self, rows: int | None) -> str:
        counted = "the" if rows is None else f"{rows:,}"
        return f"Encoded {counted} rows" + (f" into {self._place}" if self._place else "")
