"""The counts of a run's summary, on DuckDB."""

from sqlte.engines.base import LocalEngine


class Tally:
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
