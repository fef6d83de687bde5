"""A pandas, Polars or Arrow frame. Only the columns that a query reads go to DuckDB, and only new ones come back."""

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np
import numpy.typing as npt
import pyarrow as pa

from sqlte.data.columns import prepare, variety, without_nan, without_views
from sqlte.data.kinds import kind_of
from sqlte.data.names import refuse_reserved
from sqlte.data.source import Exposed, Input, Request, Shown, refuse_twins
from sqlte.errors import MixedTypesError, SqlteError

if TYPE_CHECKING:
    from sqlte.engines.base import Engine
    from sqlte.engines.duck import DuckDB

POSITION = "sqlte_row"
_ROWS_WORTH_THREADS = 20_000


class FrameInput(Input):
    row_count: int

    def __init__(self, data: Any, engine: "DuckDB") -> None:
        self._engine = engine
        self._frame = wrap(data)
        self._is_lazy = isinstance(nw.from_native(data, pass_through=True), nw.LazyFrame)
        self._labels = {str(label): label for label in self._frame.columns}
        self.names = list(self._labels)
        self.row_count = len(self._frame)

    def expose(self, request: Request) -> Exposed:
        stores_all = request.shown in (Shown.TYPED, Shown.TEXT)
        by_name = [name for name in self.names if name in request.derived_from or (stores_all and name in request.kept)]
        refuse_twins(by_name)
        refuse_reserved(by_name)
        columns = {name: self.column(name) for name in by_name}
        for name in request.derived_from:
            columns[name] = without_nan(columns[name])

        roles = {name: "code" if name in request.coded else role for name, role in request.roles.items()}
        renamed = {name: f"sqlte_{number}" for number, name in enumerate(roles)}
        raw = dict(zip(roles, self._map(lambda name: self.column(name, roles[name] == "code"), roles), strict=True))
        # On threads, the slowest to code must not start last.
        queue = sorted(raw, key=lambda name: -variety(raw[name])) if self._is_long else list(raw)
        prepared = dict(zip(queue, self._map(lambda name: prepare(raw[name], roles[name]), queue), strict=True))
        columns |= {own: prepared[name] for name, own in renamed.items()}
        columns[POSITION] = pa.array(np.arange(len(self._frame)))
        shown = {name: name for name in (request.kept if stores_all else [POSITION])}
        types = {name: columns[own].type for name, own in renamed.items()}
        return Exposed(self._engine.upload(pa.table(columns)), renamed, types, shown, POSITION, ordered=stores_all)

    def result(self, engine: "Engine", sql: str, kept: list[str], added: list[str]) -> Any:
        """A query may return each feature as a run of rows, numbered on from the last: see shortcuts.py."""
        frame, fetched = self._frame, self._engine.fetch_numbers(sql, few=not self._is_long)
        columns = self._in_order(fetched, len(added))
        fetched_values = len(fetched) * (fetched.num_columns - 1)
        if fetched_values < len(added) * self.row_count:  # a split leaves rows out
            positions = fetched[POSITION].to_numpy()
            remaining = np.sort(positions[positions < self.row_count])
            frame, columns = _rows_at(frame, remaining), [column[remaining] for column in columns]
        joined = frame.with_columns(*map(partial(_series, like=frame), added, columns))
        if kept != self.names:
            places = {str(label): place for place, label in enumerate(joined.columns)}
            joined = joined[:, [places[name] for name in kept + added]]
        return (joined.lazy() if self._is_lazy else joined).to_native()

    @property
    def _is_long(self) -> bool:
        return self.row_count >= _ROWS_WORTH_THREADS

    def _in_order(self, fetched: pa.Table, count: int) -> list[Any]:
        """The `count` new columns. Scattering on the position restores the order faster than a sort would."""
        values = fetched.drop_columns(POSITION).column_names
        runs = {name: np.empty((count // len(values), self.row_count)) for name in values}

        def scatter(part: tuple[pa.RecordBatch, str]) -> None:
            batch, name = part
            runs[name].reshape(-1)[batch[POSITION].to_numpy()] = batch[name].to_numpy(zero_copy_only=False)

        self._map(scatter, product(fetched.to_batches(), values))
        return [column for run in zip(*runs.values(), strict=True) for column in run]

    def _map(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """Arrow and NumPy release the interpreter's lock, so long columns are worked on side by side."""
        if not self._is_long:
            return list(map(work, items))
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return list(pool.map(work, items))

    def column(self, name: str, keep_codes: bool = False) -> pa.ChunkedArray:
        series = self._frame.get_column(self._labels[name])
        try:
            column = series.to_arrow()
            # Arrow would cut timestamps among dates to dates, and take text among bytes for bytes.
            lenient = pa.types.is_date(column.type) or pa.types.is_binary(column.type)
            if lenient and series.dtype == nw.Object and len(types := set(map(type, series.drop_nulls()))) > 1:
                raise pa.ArrowTypeError(" and ".join(sorted(kind.__name__ for kind in types)))
        except (pa.ArrowException, OverflowError, UnicodeError) as error:
            raise MixedTypesError(
                f"The column '{name}' mixes types, or has one that SQL lacks ({error}). Within a column, each value "
                "of the argument must be a string, or each a number, a date or a boolean. Convert it to text."
            ) from None
        column = pa.chunked_array(column if isinstance(column, pa.ChunkedArray) else [column])
        column = column.cast(without_views(column.type))
        if pa.types.is_dictionary(column.type) and not (keep_codes and kind_of(column.type) == "text"):
            column = pa.chunked_array([chunk.dictionary_decode() for chunk in column.chunks], column.type.value_type)
        if isinstance(column.type, pa.BaseExtensionType):  # periods, intervals, UUIDs
            column = column.cast(column.type.storage_type)
        return column.cast(pa.float32()) if pa.types.is_float16(column.type) else column


def wrap(data: Any) -> nw.DataFrame[Any]:
    labels = getattr(data, "column_names", None) or getattr(data, "axes", [()])[-1]
    if repeated := [name for name, count in Counter(map(str, labels)).items() if count > 1]:
        raise SqlteError(f"The data has several columns named '{repeated[0]}'. Rename or drop all but one.")
    frame = nw.from_native(
        pa.table(data) if isinstance(data, pa.RecordBatch | pa.RecordBatchReader) else data, pass_through=True
    )
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise SqlteError(
            f"Cannot read a {type(data).__name__}. Pass a pandas, Polars, Arrow or Spark frame, a file's path, "
            "or a table's name with `db`."
        )
    # A lazy frame is collected once: run twice, its plan might give the rows in two orders.
    return frame.collect() if isinstance(frame, nw.LazyFrame) else frame


def _series(name: str, values: Any, like: nw.DataFrame[Any]) -> nw.Series[Any]:
    """NaN stands for NULL, as pandas has it. By way of Arrow, pandas would copy the values."""
    backend = nw.get_native_namespace(like)
    if like.implementation.is_pandas_like():
        return nw.new_series(name, values, backend=backend)
    return nw.from_arrow(pa.table({name: pa.array(values, from_pandas=True)}), backend=backend).get_column(name)


def _rows_at(frame: nw.DataFrame[Any], positions: npt.NDArray[np.integer]) -> nw.DataFrame[Any]:
    if isinstance(table := frame.to_native(), pa.Table):
        fields = [field.with_type(without_views(field.type)) for field in table.schema]
        return wrap(table.cast(pa.schema(fields, table.schema.metadata)).take(positions))
    return frame[positions, :]
