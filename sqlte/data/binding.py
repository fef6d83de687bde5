"""Ties a spec to an input: finds the columns it names, and checks that their types suit their parts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from sqlte.compiler.macros import call_cached, macros
from sqlte.compiler.spec import Spec
from sqlte.data.kinds import CALENDAR, NAMED, described, kind_of
from sqlte.data.source import Exposed, Input, Request, Shown
from sqlte.engines.base import Engine
from sqlte.errors import SqlteError

# How a file's column is read for each part that it plays. Where it plays several, the first one counts.
_ROLES = {
    "category": "category",
    "key": "category",
    "target": "target",
    "time": "time",
    "weight": "number",
    "fold": "number",
}
_KINDS = {
    "target": ("number", "boolean", "text"),
    "time": ("number", *CALENDAR),
    "weight": ("number", "boolean"),
    "fold": ("number", "boolean"),
}
Parts = Mapping[str, list[str]]


@dataclass
class Bound:
    """A table that the templates can read the spec's columns from."""

    engine: Engine
    spec: Spec
    table: dict[str, Any]  # see templates/steps/source.sql
    types: dict[str, pa.DataType]
    kept: list[str] = field(default_factory=list)
    sources: dict[str, list[str]] = field(default_factory=dict)  # what each derived column reads
    inputs: dict[str, str] = field(default_factory=dict)  # the SQL of each of those

    def kind(self, column: str) -> str:
        return kind_of(self.types[column])

    def read(self, column: str) -> str:
        return str(macros.column_sql(self.table, self.spec, self.engine.dialect, column))

    def read_as(self, column: str, sql: str, type_: pa.DataType) -> None:
        self.table["columns"][column], self.types[column] = sql, type_
        self.table.setdefault("kinds", {})[column] = kind_of(type_)

    def cast(self, sql: str, kind: str) -> str:
        return str(macros.cast_to_kind(call_cached("dialect", self.engine.dialect), sql, kind))

    def types_of(self, expressions: list[str]) -> list[pa.DataType]:
        return list(self.engine.fetch(macros.types_query(self.table["sql"], expressions)).schema.types)

    def any_row(self, condition: str) -> bool:
        return len(self.engine.fetch(macros.any_row_query(self.table["sql"], condition))) > 0

    def commonest(self, column: str, most: int) -> dict[Any, int]:
        found = self.engine.fetch(macros.values_query(self.table["sql"], self.read(column), most))
        return dict(zip(found[0].to_pylist(), found[1].to_pylist(), strict=True))

    def blank_as(self, column: str, other: pa.DataType) -> bool:
        """A column of nothing but NULL has whatever type its reader made up, so it may take `other`."""
        if self.any_row(f"{self.read(column)} IS NOT NULL"):
            return False
        self.read_as(column, self.cast("NULL", kind_of(other)) if kind_of(other) in NAMED else "NULL", other)
        return True


def bind(engine: Engine, rows: Input, spec: Spec, step: str, shown: Shown = Shown.NOTHING) -> Bound:
    """Expose what `step` reads of `rows`."""
    return checked(expose(engine, rows, spec, step, shown), step)


def expose(
    engine: Engine,
    rows: Input,
    spec: Spec,
    step: str,
    shown: Shown,
    roles: Mapping[tuple[str, str], str] | None = None,
    brought: Collection[str] = (),
) -> Bound:
    """The first half of `bind`. `roles` replaces a (column, role) of a file; `brought` columns are not derived."""
    parts: Parts = call_cached("columns_for", spec, step)
    request = Request({}, {}, shown, _kept(rows, spec) if shown != Shown.NOTHING else [])
    found, sources, inputs = {}, {}, {}
    for part, role in _ROLES.items():
        for column in parts.get(part, []):
            if column in spec["derive"] and column not in brought:
                sources[column] = sources_of(spec, column, engine.dialect)
            else:
                found[column] = rows.require(column, "a feature" if part == "category" else f"the {part}")
                is_text = role == "target" and macros.has_text_classes(spec, column)
                request.roles.setdefault(found[column], "text" if is_text else (roles or {}).get((column, role), role))
    for column, names in sources.items():
        for name in names:
            inputs[name] = rows.require(name, f"read by the derived column '{column}'")
            request.derived_from[inputs[name]] = (roles or {}).get((name, "value"), "value")
    _check_spellings(parts, found)
    if step == "encode":
        valued = {found.get(column, "") for part in parts if part != "category" for column in parts[part]}
        request.coded = set(found.values()) - valued

    bound = _describe(engine, spec, rows.expose(request), found, inputs)
    bound.kept, bound.sources, bound.table["to_frame"] = request.kept, sources, shown == Shown.FRAME
    _find_types(bound, list(found))
    nan_to_null = call_cached("dialect", engine.dialect)["nan_to_null"]
    for column in parts.get("time", []) + (parts["category"] if rows.nan_is_null else []):
        if column in found and pa.types.is_floating(bound.types[column]):
            bound.table["columns"][column] = nan_to_null.format(bound.read(column))
    return bound


def checked(bound: Bound, step: str) -> Bound:
    """The second half: computes the derived columns' types, and checks all."""
    parts: Parts = call_cached("columns_for", bound.spec, step)
    try:
        _find_types(bound, list(bound.sources))
    except bound.engine.errors as error:
        raise SqlteError(
            f"Cannot derive {', '.join(bound.sources)} from {', '.join(bound.inputs)}. Check that those columns hold "
            f"what `derive` expects, or add a cast. {bound.engine.explain(error).splitlines()[0]}"
        ) from None
    bound.table["kinds"] = {column: bound.kind(column) for column in bound.types}
    bound.table["floats"] = [column for column in parts.get("key", []) if pa.types.is_floating(bound.types[column])]
    for part, allowed in _KINDS.items():
        for column in parts.get(part, []):
            if bound.kind(column) not in allowed and not bound.blank_as(column, pa.int64()):
                wanted = "dates, timestamps or numbers" if part == "time" else "numbers"
                raise SqlteError(
                    f"The {part} '{column}' is {described(bound.types[column])}, but must hold {wanted}. "
                    "Convert it, for example with a cast in `derive`."
                )
    return bound


def sources_of(spec: Spec, column: str, dialect: str) -> list[str]:
    from sqlte.compiler.derive import columns_read  # sqlglot is slow to import

    return columns_read(column, spec["derive"][column], dialect)


def _kept(rows: Input, spec: Spec) -> list[str]:
    return [rows.require(name, "in `keep`") for name in spec["keep"]] if "keep" in spec else rows.names


def _check_spellings(parts: Parts, found: Mapping[str, str]) -> None:
    """The templates check the spec's names, and two of those may find the same column."""
    first: dict[str, str] = {}
    for part in ("target", "key", "fold", "category", "time", "weight"):
        for column in (column for column in parts.get(part, []) if column in found):
            if first.setdefault(found[column], column) != column:
                raise SqlteError(
                    f"'{first[found[column]]}' and '{column}' are both the column '{found[column]}', which could "
                    "leak the target. Spell it one way."
                )


def _describe(engine: Engine, spec: Spec, exposed: Exposed, found: dict[str, str], inputs: dict[str, str]) -> Bound:
    dialect = call_cached("dialect", engine.dialect)

    def quoted(name: str) -> str:
        return str(macros.quote_exactly(dialect, name))

    table: dict[str, Any] = {"sql": exposed.sql, "position": exposed.position, "ordered": exposed.ordered}
    table["columns"] = {column: f"source.{quoted(exposed.renamed.get(own, own))}" for column, own in found.items()}
    if exposed.shown is not None:
        table["shown"] = [f"source.{quoted(own)} AS {quoted(name)}" for name, own in exposed.shown.items()]
    types = {column: exposed.types[own] for column, own in found.items() if own in exposed.types}
    return Bound(engine, spec, table, types, inputs={name: f"source.{quoted(own)}" for name, own in inputs.items()})


def _find_types(bound: Bound, columns: list[str]) -> None:
    if unknown := [column for column in columns if column not in bound.types]:
        bound.types |= zip(unknown, bound.types_of([bound.read(column) for column in unknown]), strict=True)
