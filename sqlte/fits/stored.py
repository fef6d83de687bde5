"""A fit as it is stored: what its header row says, and its Parquet file. docs/fits.md describes the format."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from sqlte.compiler.macros import call_cached, macros
from sqlte.compiler.spec import Spec
from sqlte.data.files.writing import replacing
from sqlte.data.matching import Observed
from sqlte.errors import SqlteError


@dataclass(frozen=True)
class StoredFit:
    spec: Spec
    dialect: str
    batches: list[str]
    observed: Observed
    types: dict[str, pa.DataType]

    @classmethod
    def from_header(cls, header: pa.Table, origin: object) -> "StoredFit":
        """From the rows of a fit that have no `feature`."""
        format_ = macros.fit_format()
        row = (header.slice(0, 1).to_pylist() or [{}])[0]
        version = row.get("format_version")
        if isinstance(version, int) and version > format_["version"]:
            raise SqlteError(
                f"{origin} is a fit in format version {version}, "
                f"and this sqlte reads up to {format_['version']}. Upgrade sqlte."
            )
        try:
            spec = Spec.resolve(json.loads(row["spec"]))
            batches = [unquote(batch) for batch in row["batches"].split(",")[1:-1]]
            types = dict(zip(header.column_names, header.schema.types, strict=True))
            fit = cls(spec, row["dialect"], batches, Observed(**json.loads(row["observed"] or "{}")), types)
            is_whole = {*format_["numbers"], *fit.plan["groups"].values()} <= set(row) and version == format_["version"]
        except (KeyError, TypeError, AttributeError, ValueError):
            is_whole = False
        if not is_whole:
            raise not_a_fit(origin)
        return fit

    @property
    def plan(self) -> dict[str, Any]:
        plan: dict[str, Any] = call_cached("make_plan", self.spec, "duckdb")
        return plan

    def derived(self, step: str) -> list[str]:
        used = call_cached("columns_for", self.spec, step).values()
        return [name for name in self.spec["derive"] if any(name in names for names in used)]

    def refuse_other_dialect(self, columns: list[str], dialect: str) -> None:
        if columns and dialect != self.dialect:
            raise SqlteError(f"This is a {self.dialect} fit: {macros.other_dialect(columns, dialect)}")


def not_a_fit(origin: object) -> SqlteError:
    return SqlteError(f"{origin} is not a sqlte fit, or not all of one. Make it with `sqlte fit`, or copy it again.")


def check_fit_columns(names: list[str], origin: object) -> None:
    """Refuse another table before any of its rows is read."""
    if not {"feature", "format_version"} <= {name.lower() for name in names}:
        raise not_a_fit(origin)


def lower_cased(rows: pa.Table) -> pa.Table:
    """Some warehouses fold the names of a fit's columns to upper case."""
    return rows.rename_columns([name.lower() for name in rows.column_names])


def read_fit(path: str | os.PathLike[str]) -> pa.Table:
    if not Path(path).is_file():
        raise SqlteError(f"There is no fit at {path}. Check the path; for a table, name its database as `db`.")
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            check_fit_columns(file.schema_arrow.names, path)
            return file.read()
    except (pa.ArrowException, OSError):
        raise not_a_fit(path) from None


def write_fit(rows: pa.Table, path: str | os.PathLike[str]) -> None:
    with replacing(Path(path)) as partial:
        try:
            pq.write_table(rows.sort_by("row_id"), partial, compression="zstd", write_page_checksum=True)
        except pa.ArrowNotImplementedError as error:
            raise SqlteError(f"Parquet cannot hold a category's type ({error}). Make it a number or text.") from None
