"""What sqlte needs of an input."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from sqlte.compiler.checks import did_you_mean
from sqlte.errors import SqlteError

if TYPE_CHECKING:
    from sqlte.engines.base import Engine


class Shown(Enum):
    """What a result needs of the input's own columns."""

    NOTHING = auto()  # the input is only learned from
    FRAME = auto()  # they go back to the caller
    TYPED = auto()  # they are stored with types
    TEXT = auto()  # they are written as CSV


@dataclass
class Request:
    """The columns that a query reads, by their names in the input."""

    roles: dict[str, str]  # as FileInput lists them
    derived_from: dict[str, str]  # likewise those that `derive` reads, which keep their names
    shown: Shown
    kept: list[str]
    coded: set[str] = field(default_factory=set)  # only which rows are equal in these matters, not their values
    classes: dict[str, list[str]] = field(default_factory=dict)  # those known of each target that is text


@dataclass
class Exposed:
    """An input as the engine sees it."""

    sql: str
    renamed: dict[str, str] = field(default_factory=dict)  # where the engine knows a column by another name
    types: dict[str, pa.DataType] = field(default_factory=dict)  # where they are known without a query
    shown: dict[str, str] | None = None  # the result's columns and their sources; None leaves them as they are
    position: str | None = None
    ordered: bool = False
    input_types: dict[str, pa.DataType] = field(default_factory=dict)  # as `types`, of the columns that `derive` reads
    units: dict[str, str] = field(default_factory=dict)  # see `unit_of`
    missing_marks: dict[str, str] = field(default_factory=dict)  # of a text target, one that was read as missing


class Input(ABC):
    names: list[str]
    typed = True  # a CSV has no types of its own
    ordered = False
    nan_is_null = False  # whether a category of NaN must still be made NULL, as it would be in a frame
    keeps_nan = False  # as a category apart from NULL, which is what a database does
    row_count: int | None = None  # where it is known without a query

    @abstractmethod
    def expose(self, request: Request) -> Exposed:
        """Make the requested columns readable by SQL."""

    def result(self, engine: "Engine", sql: str, kept: list[str], added: list[str]) -> Any:
        """Run a query that was made for Shown.FRAME, and return the caller's frame."""
        return engine.frame(sql)

    def find(self, name: str) -> str | None:
        """The column that `name` means: itself, or the only one that differs just by case or outer spaces."""
        if name in self.names:
            return name
        alike = [own for own in self.names if own.strip().casefold() == name.strip().casefold()]
        if len(alike) > 1:
            raise SqlteError(f"The column '{name}' could be any of {alike}. Spell it as one of them.")
        return alike[0] if alike else None

    def require(self, name: str, purpose: str) -> str:
        found = self.find(name)
        if found is None:
            raise SqlteError(f"The data has no column '{name}' ({purpose}). {did_you_mean(name, self.names)}")
        return found


def refuse_twins(names: list[str]) -> None:
    """SQL cannot tell apart names that differ only by case."""
    seen: dict[str, str] = {}
    for name in names:
        if seen.setdefault(name.lower(), name) != name:
            raise SqlteError(f"The columns '{seen[name.lower()]}' and '{name}' differ only by case. Rename one.")
