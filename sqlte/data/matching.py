"""Reads new rows so that their values match those that were learned from, or refuses where they could not."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from sqlte.compiler.macros import call_cached
from sqlte.compiler.spec import Spec
from sqlte.data.binding import Bound, bind, checked, expose
from sqlte.data.kinds import NAMED, can_match, described, kind_of
from sqlte.data.source import Input, Shown
from sqlte.engines.base import Engine
from sqlte.errors import SqlteError

_EXACT_IN_A_DOUBLE = 2**53
_MOST_VALUES = 1_000_000


@dataclass(frozen=True)
class Observed:
    """What was seen of the training data that the fit's own columns do not show. The fit stores it."""

    classes: dict[str, list[str]] = field(default_factory=dict)  # all, of each target for which the spec named none
    inputs: dict[str, str] = field(default_factory=dict)  # "integer", "float" or else the kind of what `derive` read
    from_csv: list[str] = field(default_factory=list)  # categories whose type is only what their text looked like


def observe(train: Bound, rows: Input, classes: dict[str, list[str]]) -> Observed:
    inputs = {
        name: own for name, own in _input_types(train).items() if train.any_row(f"{train.inputs[name]} IS NOT NULL")
    }
    categories = set(call_cached("columns_for", train.spec, "transform")["category"]) - set(train.sources)
    return Observed(classes, inputs, [] if rows.typed else sorted(categories))


def bind_pair(engine: Engine, train_rows: Input, new_rows: Input, spec: Spec, shown: Shown) -> tuple[Bound, Bound]:
    train = bind(engine, train_rows, spec, "fit")
    names = {column: column for part in call_cached("columns_for", spec, "apply").values() for column in part}
    return train, bind_to_match(train, names, observe(train, train_rows, {}), new_rows, "apply", shown)


def bind_to_match(
    learned: Bound,
    names: Mapping[str, str],
    observed: Observed,
    rows: Input,
    step: str,
    shown: Shown,
    brought: Collection[str] = (),
) -> Bound:
    """Bind `rows`. `names` maps their columns to those of `learned`, which may have to be read otherwise too."""
    roles = {(name, "value"): "text" for name, type_ in observed.inputs.items() if type_ == "text"}
    for column, own in names.items():
        if learned.kind(own) == "text" or (learned.kind(own) in NAMED and column not in observed.from_csv):
            roles[column, "category"] = _role_of(learned.types[own])
    new = expose(learned.engine, rows, learned.spec, step, shown, roles, brought)
    _derive_as_before(new, observed.inputs)
    checked(new, step)
    for column, own in names.items():
        before, now = learned.types[own], new.types[column]
        if kind_of(before) == kind_of(now) == "number":
            _compare_exactly(learned, own, new, column)
        elif not (
            can_match(kind_of(before), kind_of(now))
            or new.blank_as(column, before)
            or learned.blank_as(own, now)
            or (column in observed.from_csv and _retype(learned, own, now))
        ):
            raise _mismatch(column, described(before), described(now))
    return new


def _mismatch(column: str, before: str, now: str) -> SqlteError:
    return SqlteError(
        f"The column '{column}' was {before} in training and is {now} here, so no value could match. "
        "Convert one to the other's type."
    )


def _role_of(type_: pa.DataType) -> str:
    """How a CSV takes this type."""
    if pa.types.is_decimal(type_) and type_.precision <= 38:
        return f"as DECIMAL({type_.precision}, {type_.scale})"
    if kind_of(type_) == "number":
        exact = {pa.uint64(): "UBIGINT", pa.float32(): "FLOAT"}
        return f"as {exact.get(type_, 'BIGINT' if pa.types.is_integer(type_) else 'DOUBLE')}"
    return {"text": "text", "zoned timestamp": "as TIMESTAMPTZ"}.get(kind_of(type_), f"as {kind_of(type_).upper()}")


def _compare_exactly(learned: Bound, own: str, new: Bound, column: str) -> None:
    """An integer meets a float as a float, in which two long ids are one, and a row would join both their groups."""
    before, now = learned.types[own], new.types[column]
    if pa.types.is_floating(before) == pa.types.is_floating(now):
        return
    if pa.types.is_floating(now):
        is_long = f"ABS({learned.cast(learned.read(own), 'float')}) >= {_EXACT_IN_A_DOUBLE}"
        if learned.any_row(is_long) and not new.blank_as(column, before):
            raise SqlteError(
                f"The column '{column}' had numbers in training that a float cannot tell apart, and is "
                f"{described(now)} here. Keep it as integers; in pandas, as the dtype Int64."
            )
    if pa.float32() in (before, new.types[column]):
        new.read_as(column, new.cast(new.read(column), "float"), pa.float64())


def _retype(learned: Bound, own: str, now: pa.DataType) -> bool:
    """A CSV's column may be read as the other side's type, if that changes no code and merges no groups."""
    kind = "float" if kind_of(now) == "number" else kind_of(now)
    if kind != "text":
        if learned.kind(own) != "text" or kind not in (*NAMED, "float"):
            return False
        texts = list(learned.commonest(own, _MOST_VALUES))
        try:
            distinct = pa.array(texts).cast(pa.float64() if kind == "float" else now).unique()
        except pa.ArrowException:
            return False
        if not len(distinct) == len(texts) < _MOST_VALUES or (kind == "float" and any(map(_is_code, texts))):
            return False
    learned.read_as(own, learned.cast(learned.read(own), kind), now)
    return True


def _is_code(text: str) -> bool:
    return re.match(r"0\d|\d{16}", text) is not None


def _input_types(bound: Bound) -> dict[str, str]:
    types = bound.types_of(list(bound.inputs.values())) if bound.inputs else []
    return {
        name: "integer" if pa.types.is_integer(type_) else "float" if pa.types.is_floating(type_) else kind_of(type_)
        for name, type_ in zip(bound.inputs, types, strict=True)
    }


def _derive_as_before(new: Bound, before: Mapping[str, str]) -> None:
    """Gives `derive` the types it had in training: 15 // 10 is 1, but 1.5 once a missing value makes 15 a float."""
    casts, conditions = {}, {}
    for name, now in _input_types(new).items():
        was, sql = before.get(name, now), new.inputs[name]
        if was == now or was not in (*NAMED, "integer", "float"):
            continue
        if not new.any_row(f"{sql} IS NOT NULL"):
            casts[name] = new.cast("NULL", was)
        elif {was, now} == {"integer", "float"}:
            casts[name] = new.cast(sql, was)
            whole = f"COALESCE({sql} = FLOOR({sql}) AND ABS({sql}) < 9e18, TRUE)"
            if was == "integer" and new.any_row(f"NOT {whole}"):
                conditions[name] = whole
        elif "text" in (was, now) and {was, now} & {"integer", "float", "number"}:
            raise _mismatch(name, was, now)

    for column, sources in new.sources.items():
        if casts.keys() & sources:
            from sqlte.compiler.derive import with_columns  # sqlglot is slow to import

            sql = with_columns(column, new.spec["derive"][column], casts, new.engine.dialect)
            if needed := [conditions[name] for name in sources if name in conditions]:
                sql = f"CASE WHEN {' AND '.join(needed)} THEN {sql} ELSE {new.read(column)} END"
            new.table["columns"][column] = f"({sql})"
