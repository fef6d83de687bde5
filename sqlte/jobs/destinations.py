"""Where the result of a query goes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from sqlte.data.source import Shown
from sqlte.engines.base import Engine
from sqlte.jobs.queries import Query
from sqlte.jobs.render import checked_table_name
from sqlte.jobs.settings import Settings


class Destination(ABC):
    shown = Shown.TYPED
    is_table = False

    def tallies(self, engine: Engine) -> bool:
        """Whether the query is to have the extra columns of a summary."""
        return False

    @abstractmethod
    def deliver(self, engine: Engine, query: Query) -> Any: ...


class ToFrame(Destination):
    shown = Shown.FRAME

    def deliver(self, engine: Engine, query: Query) -> Any:
        return query.rows.result(engine, query.sql, query.kept, query.added)


@dataclass
class ToTable(Destination):
    name: str
    replace: bool
    is_table = True

    def deliver(self, engine: Engine, query: Query) -> int:
        return engine.create(checked_table_name(self.name, engine.dialect), query.sql, self.replace)


def destination_for(into: str | None, settings: Settings) -> Destination:
    return ToFrame() if into is None else ToTable(into, settings.replace)
