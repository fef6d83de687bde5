"""A table or view in the database."""

from typing import TYPE_CHECKING, Any

from sqlte.data.files.names import refuse_reserved
from sqlte.data.input import Exposed, Input, Request

if TYPE_CHECKING:
    from sqlte.engines.base import Engine


class TableInput(Input):
    keeps_nan = True
    lists_columns = False  # in place of *, even where all are kept

    def __init__(self, sql: str, names: list[str]) -> None:
        self.sql = sql
        self.names = names

    def expose(self, request: Request) -> Exposed:
        refuse_reserved(self.names)
        shown = None if request.kept == self.names and not self.lists_columns else {name: name for name in request.kept}
        return Exposed(self.sql, shown=shown, ordered=self.ordered)

    def result(self, engine: "Engine", sql: str, kept: list[str], added: list[str]) -> Any:
        return engine.named_frame(sql, kept + added)
