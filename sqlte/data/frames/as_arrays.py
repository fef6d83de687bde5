"""A frame that is encoded as arrays. DuckDB sees its columns too, but reads them only if it is asked to."""

import pyarrow as pa

from sqlte.data.frames.frame import Frame
from sqlte.data.input import POSITION, Exposed, Request, Role


class ArrayInput(Frame):
    def expose(self, request: Request) -> Exposed:
        uses = request.read
        read = self._map(lambda name: self._column(name, keep_codes=uses[name].role is Role.CATEGORY), uses)
        self._exposed = dict(zip(uses, read, strict=True))
        renamed = {name: f"sqlte_{number}" for number, name in enumerate(uses)}
        columns = self._by_own_names(request, []) | dict(zip(renamed.values(), read, strict=True))
        sql = self.engine.upload(pa.table(columns or {POSITION: pa.nulls(self.row_count)}))
        return Exposed(sql, renamed, {name: column.type for name, column in columns.items()}, units=self._units)

    def exposed_column(self, name: str) -> pa.ChunkedArray:
        return self._exposed[self.require(name, "in the spec")]
