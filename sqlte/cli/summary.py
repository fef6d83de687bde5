"""Sums up a run: its rows, each feature's groups, and the share of rows that fell back to a prior."""

from dataclasses import replace

from sqlte.analysis.lookalikes import find_lookalikes
from sqlte.compiler import Plan
from sqlte.engines.base import Engine, LocalEngine
from sqlte.jobs.destinations import Destination, Query


class Summarized(Destination):
    """Delivers to another destination, and returns the summary as text.

    On a warehouse only the rows are counted: the rest would be billed as a second query.
    """

    def __init__(self, destination: Destination, place: str | None) -> None:
        self._destination, self._place = destination, place
        self.shown, self.into = destination.shown, destination.into
        self._tally: _Tally | None = None

    def start_tally(self, engine: Engine, plan: Plan) -> bool:
        self._tally = _Tally(engine.local, len(plan.features)) if engine.in_process else None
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


class _Tally:
    """Counts while a query's rows pass by, so that the result need not be kept and read twice.

    A feature has two sequences. The query draws a number from one for each group (see `tally_columns` in the
    templates), and from the other for each row that fell back.
    """

    def __init__(self, engine: LocalEngine, features: int) -> None:
        self._connection, self._numbers = engine.connection, range(features)
        for n in self._numbers:  # they end with the connection
            self._connection.execute(f"CREATE TEMP SEQUENCE sqlte_groups_{n} MINVALUE 0")
            self._connection.execute(f"CREATE TEMP SEQUENCE sqlte_unseen_{n} MINVALUE 0")

    def counting(self, sql: str) -> str:
        """The query without its tally columns. The condition always holds."""
        columns = ", ".join(f"sqlte_seen_{n}, sqlte_groups_{n}" for n in self._numbers)
        draws = " AND ".join(
            f"sqlte_groups_{n} >= 0 AND CASE WHEN sqlte_seen_{n} THEN true ELSE nextval('sqlte_unseen_{n}') >= 0 END"
            for n in self._numbers
        )
        return f"SELECT * EXCLUDE ({columns}) FROM ({sql}) WHERE {draws}"

    def counts(self) -> list[list[int]]:
        """For each feature, its groups and the rows that fell back."""
        pairs = ", ".join(f"[nextval('sqlte_groups_{n}'), nextval('sqlte_unseen_{n}')]" for n in self._numbers)
        return list(self._connection.execute(f"SELECT {pairs}").fetchall()[0])
