"""Parquet, which DuckDB reads in place."""

from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlte.compiler import DUCKDB
from sqlte.compiler.column_types import units_of
from sqlte.data.files.formats.layout import unique_names
from sqlte.data.files.formats.reader import Reader, cell_names
from sqlte.data.files.source import Source
from sqlte.data.input import Use

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


class Parquet(Reader):
    has_strict_types = True

    def find_columns(self) -> list[str]:
        self._stored = self.same_columns([[*self.describe(f"FROM {_read([source])}")] for source in self.sources])
        partitions = self.same_columns([list(source.partitions) for source in self.sources])
        self.partitions = [name for name in partitions if name not in self._stored]
        return unique_names([*self._stored, *self.partitions])

    def load(self, keep_empty_rows: bool) -> None:
        self.cells = cell_names(self.columns[: len(self._stored)])
        self.relation = f"{_read(self.sources)} AS file({', '.join(self.cells.values())})"
        for name, folder in zip(self.columns[len(self._stored) :], self.partitions, strict=True):
            texts = [DUCKDB.text(source.partitions[folder]) for source in self.sources]
            self.cells[name] = f"nullif({_by_file(texts)}, '{_NULL_PARTITION}')"
        self.counts = self._metadata("num_rows", "parquet_file_metadata")
        self.row = f"file_row_number + {_by_file([str(start) for start in accumulate([0, *self.counts[:-1]])])}"
        # Parquet has no durations or periods. pandas and Polars keep the unit in an Arrow schema beside the data.
        stored = self._metadata("from_base64(decode(value))", "parquet_kv_metadata", "key = 'ARROW:schema'")
        schemas = [pa.ipc.read_schema(pa.py_buffer(schema)) if schema else pa.schema([]) for schema in stored]
        self._duration_units = [
            {own.name.strip(): own.type.unit for own in schema if pa.types.is_duration(own.type)} for schema in schemas
        ]
        self.units = units_of(schemas[0])

    def value(self, name: str, use: Use) -> str:
        """DuckDB reads a duration as a bare count. It stays one where a fit holds counts."""
        cell, units = self.cells[name], [units.get(name) for units in self._duration_units]
        if None in units or (use.learned_type is not None and pa.types.is_integer(use.learned_type)):
            return cell
        nanoseconds = _by_file([str(_NANOSECONDS[str(unit)]) for unit in units])
        return f"to_microseconds(({cell}::HUGEINT * {nanoseconds} // 1000)::BIGINT)"

    def _metadata(self, value: str, function: str, where: str = "true") -> list[Any]:
        """A value for each file, or None."""
        select = f"SELECT file_name, {value} FROM {function}({_paths(self.sources)}) WHERE {where}"
        found = {Path(name): own for name, own in self.con.execute(select).fetchall()}
        return [found.get(source.path.absolute()) for source in self.sources]


def _paths(sources: list[Source]) -> str:
    return f"[{', '.join(source.sql for source in sources)}]"


def _read(sources: list[Source]) -> str:
    options = f"union_by_name = {len(sources) > 1}, hive_partitioning = false, binary_as_string = false"
    return f"read_parquet({_paths(sources)}, {options})"


def _by_file(values: list[str]) -> str:
    """For each row, the one of these SQL values that belongs to its file."""
    return values[0] if len(set(values)) == 1 else f"[{', '.join(values)}][file_index::BIGINT + 1]"
