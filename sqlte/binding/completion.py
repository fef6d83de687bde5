"""Fills in the parts of a spec that depend on the data: a target's classes, and the unit of time."""

from collections.abc import Collection, Mapping, Sequence

import pyarrow as pa

from sqlte.binding.bound_table import Bound
from sqlte.compiler import Class, Spec
from sqlte.compiler.checks import classes_to_output, did_you_mean, limit
from sqlte.compiler.column_types import kind_of
from sqlte.errors import SqlteError

NO_ROWS = "The data has no rows to learn from. Check that it is the right file or table."

_MOST_VALUES = 100_000


def complete(train: Bound, more_to_come: bool = False) -> tuple[Spec, dict[str, list[str]]]:
    """The spec with nothing left to look up, and all classes of each target for which it named none."""
    named = train.spec.classes
    classes = {target: _as_kind(target, values, train.kind(target)) for target, values in named.items()}
    seen = {}
    for target in (target for target in train.spec.target if train.kind(target) == "text"):
        if target in named:
            _check_spelling(train, target, list(map(str, classes[target])), more_to_come)
        else:
            seen[target] = _find_classes(train, target)
    return _completed(train.spec, _time_units(train), classes, seen), seen


def check_update(new: Bound, seen_before: dict[str, list[str]]) -> tuple[Spec, dict[str, list[str]]]:
    """As `complete`, for rows that are added to a fit."""
    for target in new.spec.target:
        was = pa.string() if new.spec.has_text_classes(target) else pa.int64()
        if (kind_of(was) == "text") != (new.kind(target) == "text") and not new.blank_as(target, was):
            raise SqlteError(
                f"The target '{target}' was {kind_of(was)} in the fit and is {new.kind(target)} here. Convert it."
            )
    _time_units(new)
    seen = {target: _find_classes(new, target, known) for target, known in seen_before.items()}
    return _completed(new.spec, {}, new.spec.classes, seen), seen


def completed_like(spec: Spec, fitted: Spec) -> Spec:
    """`spec` as it would be completed on the data that gave the completed spec `fitted`."""
    days = {key: _in_days(spans) for key, spans in _spans(spec).items() if _spans(fitted).get(key) == _in_days(spans)}
    classes = dict(fitted.classes)
    for target, named in spec.classes.items():
        classes[target] = _as_kind(target, named, "text" if fitted.has_text_classes(target) else "number")
    return _completed(spec, days, classes, {})


def _completed(
    spec: Spec, spans: Mapping[str, object], named: Mapping[str, Sequence[Class]], seen: dict[str, list[str]]
) -> Spec:
    classes = dict(named) | {target: classes_to_output(values) for target, values in seen.items() if values}
    return spec.replace(**spans, classes=classes or None) if spans or classes else spec


def _spans(spec: Spec) -> dict[str, object]:
    keys = ("gap", "window", "half_life", "as_of")
    return {key: spans for key in keys if (spans := getattr(spec, key)) not in (None, "latest")}


def _in_days(spans: object) -> object:
    if isinstance(spans, list):
        return list(map(_in_days, spans))
    return spans if isinstance(spans, str) else f"{spans}d"


def _find_classes(train: Bound, target: str, known: Collection[str] = ()) -> list[str]:
    """The classes in a text target together with those `known` already, by code point."""
    counts = train.commonest(target, _MOST_VALUES)
    classes = sorted({*counts, *known})
    strays = [value for value in counts if not _is_number(value)]
    if not known and 2 * sum(counts[value] for value in strays) < sum(counts.values()):
        but = f", but for {', '.join(map(repr, strays[:5]))}" if strays else ""
        raise SqlteError(
            f"The target '{target}' is text that is mostly numbers{but}. Convert it to numbers, "
            "with missing values as NULL; or if these are classes, name them in `classes`."
        )
    if len(classes) > limit("classes"):
        raise SqlteError(
            f"The target '{target}' is text with more than {limit('classes')} classes, such as "
            f"{', '.join(map(repr, strays[:5]))}. Convert it to numbers, or name the `classes` to encode."
        )
    return classes


def _check_spelling(train: Bound, target: str, named: list[str], more_to_come: bool) -> None:
    """A misspelt class would be encoded as 0 in every row. But a class may also just not have occurred yet."""
    found = list(train.commonest(target, _MOST_VALUES))
    absent = [value for value in named if value not in found]
    folded = {value.strip().casefold() for value in found}
    for value in absent if 0 < len(found) < _MOST_VALUES else []:
        if value.strip().casefold() in folded or (absent == named and not more_to_come):
            raise SqlteError(f"The target '{target}' has no class {value!r}. {did_you_mean(value, found[:200])}")


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return any(character.isdigit() for character in text)


def _number(text: str) -> float:
    return text.lower() == "true" if text.lower() in ("true", "false") else float(text)


def _as_kind(target: str, classes: Sequence[Class], kind: str) -> list[Class]:
    """A flag cannot say whether its 1 is a number or text."""
    if kind == "text":
        return [str(value).lower() if isinstance(value, bool) else str(value) for value in classes]
    try:
        return [_number(value) if isinstance(value, str) else value for value in classes]
    except ValueError:
        raise SqlteError(
            f"The target '{target}' holds {kind}s, but `classes` are {classes}. Name its values."
        ) from None


def _time_units(train: Bound) -> dict[str, object]:
    """Checks that spans are written as the time column needs. A plain number on a date column counts days."""
    spec = train.spec
    if spec.time is None:
        return {}
    kind = train.kind(spec.time)
    _check_label_time(train, kind)
    days = {key: _in_days(spans) for key, spans in _spans(spec).items() if kind == "date" and key != "as_of"}
    for key, spans in (_spans(spec) | days).items():
        for span in spans if isinstance(spans, list) else [spans]:
            if span != "all" and isinstance(span, str) == (kind == "number"):
                calendar_form = "a date or timestamp" if key == "as_of" else "a span such as 12h or 7d"
                form = "a plain number" if kind == "number" else calendar_form
                raise SqlteError(f"The time '{spec.time}' is a {kind}, so `{key}` cannot be {span!r}. Write {form}.")
    return days


def _check_label_time(train: Bound, kind: str) -> None:
    label_time = train.spec.label_time
    if label_time is None or {kind, train.kind(label_time)} in ({kind}, {"date", "timestamp"}):
        return
    if not train.blank_as(label_time, train.types[str(train.spec.time)]):
        raise SqlteError(
            f"The time '{train.spec.time}' is a {kind} and the label_time '{label_time}' a {train.kind(label_time)}, "
            "so they cannot be compared. Convert one to the other's type."
        )
