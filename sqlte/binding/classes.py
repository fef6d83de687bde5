"""The classes of a target: those that its text holds, and those that the spec names."""

from collections.abc import Collection, Sequence

from sqlte.binding.bound_table import Bound
from sqlte.compiler import Class
from sqlte.compiler.checks import did_you_mean, limit
from sqlte.errors import SqlteError

_MOST_VALUES = 100_000


def find_classes(train: Bound, target: str, known: Collection[str] = ()) -> list[str]:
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


def check_spelling(train: Bound, target: str, named: list[str], more_to_come: bool) -> None:
    """A misspelt class would be encoded as 0 in every row. But a class may also just not have occurred yet."""
    found = list(train.commonest(target, _MOST_VALUES))
    absent = [value for value in named if value not in found]
    folded = {value.strip().casefold() for value in found}
    for value in absent if 0 < len(found) < _MOST_VALUES else []:
        if value.strip().casefold() in folded or (absent == named and not more_to_come):
            raise SqlteError(f"The target '{target}' has no class {value!r}. {did_you_mean(value, found[:200])}")


def as_kind(target: str, classes: Sequence[Class], kind: str) -> list[Class]:
    """A flag cannot say whether its 1 is a number or text."""
    if kind == "text":
        return [str(value).lower() if isinstance(value, bool) else str(value) for value in classes]
    try:
        return [_number(value) if isinstance(value, str) else value for value in classes]
    except ValueError:
        raise SqlteError(
            f"The target '{target}' holds {kind}s, but `classes` are {classes}. Name its values."
        ) from None


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return any(character.isdigit() for character in text)


def _number(text: str) -> float:
    return text.lower() == "true" if text.lower() in ("true", "false") else float(text)
