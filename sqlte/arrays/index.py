"""Finds values among the categories of a fit."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlte.arrays.codes import comparable, dictionary_parts, narrow_range
from sqlte.arrays.stats import Codes
from sqlte.binding.observed import Observed
from sqlte.binding.type_rules import common_type, read_as
from sqlte.compiler.column_types import kind_of

# Arrow hashes all the categories at each call. Where they are this many times the values sought, a dict is quicker.
_FEW = 100


class Categories:
    """The distinct `values` that a fit has of one column, in which new values of any matching type are found."""

    def __init__(self, name: str, values: pa.Array, observed: Observed) -> None:
        self.name, self.values, self.absent, self._observed = name, values, len(values), observed
        self._indexes: dict[pa.DataType, Index] = {}

    def find(self, column: pa.ChunkedArray) -> Codes:
        column = without_padding(self.name, column, self._observed)
        index = self.index_for(own_type(column))
        if pa.types.is_dictionary(column.type):
            listed, rows = dictionary_parts(column)
            return index.find(column_as(listed, index.values.type)).take(rows)
        return index.find(column_as(column, index.values.type))

    def index_for(self, new: pa.DataType) -> "Index":
        if new not in self._indexes:
            common = type_in_common(self.name, self.values, new, self._observed)
            alike = [index for index in list(self._indexes.values()) if index.values.type == common]
            self._indexes[new] = alike[0] if alike else Index(read_as(self.values, common))
        return self._indexes[new]


def column_as(column: pa.ChunkedArray, type_: pa.DataType) -> pa.ChunkedArray:
    values = read_as(column, type_)
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def in_whole_microseconds(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Durations and zoned times are learned as finely as they are matched, which is as finely as SQL has them."""
    if not (pa.types.is_temporal(column.type) and kind_of(column.type) in ("duration", "zoned timestamp")):
        return column
    return column_as(column, common_type("", column.type, column.type, lambda: column))


def own_type(column: pa.Array | pa.ChunkedArray) -> pa.DataType:
    """A column of nothing but NULL has whatever type its reader made up, so it has none of its own."""
    return pa.null() if column.null_count == len(column) else column.type


def without_padding(name: str, column: pa.ChunkedArray, observed: Observed) -> pa.ChunkedArray:
    """A fit of a type such as char(8) has its categories without the spaces at their end."""
    is_padded = name in observed.padded and kind_of(column.type) == "text"
    return pc.utf8_rtrim(column.cast(pa.large_string()), " ") if is_padded else column


def type_in_common(name: str, learned: pa.Array | pa.ChunkedArray, new: pa.DataType, observed: Observed) -> pa.DataType:
    return common_type(name, own_type(learned), new, lambda: learned, name in observed.from_csv)


class Index:
    """Each of the distinct `values` has its position in them, and all others have the position `absent`."""

    def __init__(self, values: pa.Array) -> None:
        self.values, self.absent = values, len(values)
        self._keys, self._range = comparable(values), narrow_range(values)

    @cached_property
    def positions(self) -> dict[Any, int]:
        return dict(zip(self._keys.to_pylist(), range(self.absent), strict=True))

    def find(self, column: pa.ChunkedArray) -> Codes:
        """`column` has the type of the values."""
        if self._range:
            return self._find_by_offset(column, *self._range)
        keys = comparable(column)
        if len(keys) * _FEW <= self.absent:
            return np.array([self.positions.get(key, self.absent) for key in keys.to_pylist()], np.intp)
        found: Codes = pc.index_in(keys, self._keys).fill_null(self.absent).to_numpy()
        return found

    def _find_by_offset(self, column: pa.ChunkedArray, least: int, most: int) -> Codes:
        table, of_null = self._by_offset
        integers = column.fill_null(least) if column.null_count else column
        found = table.take(np.subtract(integers.to_numpy(), least - 1, dtype=np.int64), mode="clip")
        return np.where(column.is_null().to_numpy(), of_null, found) if column.null_count else found

    @cached_property
    def _by_offset(self) -> tuple[Codes, int]:
        """The position of each integer from just below the least to just above the greatest, and that of NULL."""
        assert self._range
        least, most = self._range
        is_valid = self.values.is_valid().to_numpy(zero_copy_only=False)
        table = np.full(most - least + 3, self.absent)
        table[np.subtract(self.values.drop_null().to_numpy(), least - 1, dtype=np.int64)] = np.flatnonzero(is_valid)
        return table, self.absent if is_valid.all() else int(is_valid.argmin())
