"""Ties a spec to an input: finds the columns it names, and checks that their types suit their parts."""

from collections.abc import Collection, Mapping

import pyarrow as pa

from sqlte.binding.bound_table import Bound
from sqlte.binding.derive import add_derived
from sqlte.binding.observed import Observed
from sqlte.binding.type_rules import mismatch
from sqlte.compiler import Dialect, Spec, Step, Table
from sqlte.compiler.column_types import CALENDAR, NAMED, described, kind_of, type_name
from sqlte.data.input import Exposed, Input, Request, Role, Shown, Use
from sqlte.engines.base import Engine
from sqlte.errors import SqlteError

# What a column is read for, by the part that it plays. Where it plays several, the first one counts.
_ROLES = {
    "category": Role.CATEGORY,
    "key": Role.CATEGORY,
    "target": Role.TARGET,
    "time": Role.TIME,
    "weight": Role.NUMBER,
    "fold": Role.NUMBER,
    "batch_column": Role.CATEGORY,
}
_KINDS = {
    "target": ("number", "boolean", "text"),
    "time": ("number", *CALENDAR),
    "weight": ("number", "boolean"),
    "fold": ("number", "boolean"),
}
Parts = Mapping[str, list[str]]


def bind(
    engine: Engine,
    rows: Input,
    spec: Spec,
    step: Step,
    shown: Shown = Shown.NOTHING,
    observed: Observed | None = None,
    brought: Collection[str] = (),
    learned_types: Mapping[str, pa.DataType] | None = None,
    parts: Parts | None = None,
) -> Bound:
    """Expose what `step` reads of `rows`, or else `parts`.

    For rows that follow a training, `observed` makes `derive` work as it did there, `brought` are the derived columns
    to take from the rows instead, and `learned_types` are those that the categories had.
    """
    parts, dialect = parts or spec.columns_for(step), Dialect.named(engine.dialect)
    is_training = observed is None
    observed, learned_types = observed or Observed(whole_division=True, in_utc=True), learned_types or {}
    request = Request(shown, [] if shown is Shown.NOTHING else _kept(rows, spec))
    found, sources, inputs = {}, {}, {}
    for part, role in _ROLES.items():
        for column in parts.get(part, []):
            if column in spec.derive and column not in brought:
                sources[column] = spec.sources_of(column, dialect.name)
                continue
            own = found[column] = rows.require(column, "a feature" if part == "category" else f"the {part}")
            request.read.setdefault(own, _use(role, column, spec, observed, learned_types.get(column)))
    for column, names in sources.items():
        for name in names:
            inputs[name] = rows.require(name, f"read by the derived column '{column}'")
            request.derived_from[inputs[name]] = _use_by_derive(observed.inputs.get(name), rows)
    if step == "encode" and shown is not Shown.NOTHING:
        valued = {found.get(column, "") for part in parts if part != "category" for column in parts[part]}
        request.coded = set(found.values()) - valued

    bound = _describe(engine, spec, rows.expose(request), found, inputs)
    bound.kept, bound.sources = request.kept, sources
    _find_types(bound, list(found), parts["category"], learned_types)
    # A fit's decimals cannot hold NaN once they have left the database.
    has_decimals = any(type_name(bound.types[column]) == "decimal" for column in parts["category"] if column in found)
    would_lose_nan = is_training and has_decimals and dialect.holds_nan("decimal")
    bound.nan_is_missing = not rows.keeps_nan or observed.nan_is_missing or would_lose_nan
    nan_is_null = rows.nan_is_null or (rows.keeps_nan and bound.nan_is_missing)
    for column in parts.get("time", []) + (parts["category"] if nan_is_null else []):
        if column in found and dialect.holds_nan(type_name(bound.types[column])):
            bound.read_as(column, dialect.spell("nan_to_null", bound.read(column)), bound.types[column])
    if sources:
        add_derived(bound, observed, nan_is_null)
    _check_kinds(bound, parts)
    if spec.as_of is not None and spec.time in bound.types and bound.kind(spec.time) in CALENDAR:
        bound.units[spec.time] = "with a zone" if bound.kind(spec.time) == "zoned timestamp" else "without a zone"
    _check_units(bound.units, observed.units)
    bound.table = bound.table.replace(
        kinds={column: bound.kind(column) for column in bound.types},
        floats=[column for column in parts.get("key", []) if pa.types.is_floating(bound.types[column])],
        to_frame=shown == Shown.FRAME,
    )
    return bound


def _kept(rows: Input, spec: Spec) -> list[str]:
    return rows.names if spec.keep is None else [rows.require(name, "in `keep`") for name in spec.keep]


def _use(role: Role, column: str, spec: Spec, observed: Observed, learned: pa.DataType | None) -> Use:
    if role is Role.TARGET and spec.has_text_classes(column):
        return Use(Role.CLASSES, classes=(*map(str, spec.classes[column]), *observed.classes.get(column, [])))
    if role is not Role.CATEGORY or learned is None or kind_of(learned) not in NAMED:
        return Use(role)
    was_guessed = column in observed.from_csv and kind_of(learned) != "text"
    return Use(role, None if was_guessed else learned)


def _use_by_derive(recorded: str | None, rows: Input) -> Use:
    if recorded == "integer" and rows.typed:  # version 0.1 took a Parquet file's durations for integers
        return Use(Role.DERIVE_INPUT, pa.int64())
    return Use(Role.DERIVE_INPUT, pa.string() if recorded == "text" else None)


def _describe(engine: Engine, spec: Spec, exposed: Exposed, found: dict[str, str], inputs: dict[str, str]) -> Bound:
    quoted = Dialect.named(engine.dialect).quote_exactly
    aliases = {column: exposed.renamed.get(own, own) for column, own in found.items()}
    columns = {column: f"source.{quoted(alias)}" for column, alias in aliases.items()}
    table = Table(exposed.sql, columns, position=exposed.position, ordered=exposed.ordered)
    if exposed.shown is not None:
        table = table.replace(shown=[f"source.{quoted(own)} AS {quoted(name)}" for name, own in exposed.shown.items()])
    types = {column: exposed.types[own] for column, own in aliases.items() if own in exposed.types}
    bound = Bound(engine, spec, table, types, inputs={name: f"source.{quoted(own)}" for name, own in inputs.items()})
    bound.input_types = {name: exposed.types[own] for name, own in inputs.items() if own in exposed.types}
    bound.units = {name: exposed.units[own] for name, own in (found | inputs).items() if own in exposed.units}
    bound.missing_marks = {name: mark for name, own in found.items() if (mark := exposed.missing_marks.get(own))}
    return bound


def _find_types(bound: Bound, columns: list[str], categories: list[str], learned: Mapping[str, pa.DataType]) -> None:
    unknown = [column for column in columns if column not in bound.types]
    bound.types |= zip(unknown, bound.types_of([bound.read(column) for column in unknown]), strict=True)
    if bound.dialect.has("fetch_hides_types"):
        # Version 0.1 learned some of these types as bytes, and they go on matching as bytes.
        as_bytes = [column for column, type_ in learned.items() if kind_of(type_) == "binary"]
        _find_hidden_text(bound, [column for column in unknown if column in categories and column not in as_bytes])


def _find_hidden_text(bound: Bound, columns: list[str]) -> None:
    """Fetched, an IP address may look like an integer, and char(8) like any other text."""
    dialect = bound.dialect
    for column, type_ in zip(columns, bound.own_types(columns), strict=True):
        text = dialect.cast(bound.read(column), "text")
        if type_ == "padded text":
            bound.padded.add(column)
            bound.read_as(column, f"RTRIM({text})", pa.string())
        elif type_ == "other text":
            bound.read_as(column, text, pa.string())


def _check_units(units: Mapping[str, str], learned: Mapping[str, str]) -> None:
    for column, unit in units.items():
        if learned.get(column, unit) != unit:
            raise mismatch(column, learned[column], unit)


def _check_kinds(bound: Bound, parts: Parts) -> None:
    for part, allowed in _KINDS.items():
        for column in parts.get(part, []):
            if bound.kind(column) not in allowed and not bound.blank_as(column, pa.int64()):
                wanted = "dates, timestamps or numbers" if part == "time" else "numbers"
                raise SqlteError(
                    f"The {part} '{column}' is {described(bound.types[column])}, but must hold {wanted}. "
                    "Convert it, for example with a cast in `derive`."
                )
