"""The names of an input's columns, and how a spec's names find them."""

from collections.abc import Iterable

from sqlte.compiler.checks import did_you_mean
from sqlte.errors import SqlteError


class ColumnNames:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)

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


def refuse_reserved(names: Iterable[str]) -> None:
    for name in names:
        if name.lower().startswith("sqlte_"):
            raise SqlteError(f"The column {name!r} starts with sqlte_, as the query's own columns do. Rename it.")


def refuse_same_but_for_case(names: Iterable[str]) -> None:
    """SQL cannot tell them apart."""
    seen: dict[str, str] = {}
    for name in names:
        if seen.setdefault(name.lower(), name) != name:
            raise SqlteError(f"The columns '{seen[name.lower()]}' and '{name}' differ only by case. Rename one.")
