"""A suggested spec, with what was learned on the way to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from sqlte.analysis.gains import Gain
from sqlte.compiler import SpecDict, spec_yaml
from sqlte.log import log


@dataclass(frozen=True)
class Suggestion:
    spec: SpecDict
    gains: Sequence[Gain]  # of its features, in order
    notes: list[str]  # sentences of one line each

    def warn(self) -> None:
        for note in self.notes:
            log.warning("%s", note)

    def to_yaml(self) -> str:
        lines = [f"# {note}" for note in self.notes]
        keys = {key: value for key, value in self.spec.items() if key not in ("derive", "features")}
        lines.append(_yaml(keys))
        if derive := self.spec.get("derive"):
            lines += ["derive:", *(indent(_without_brackets({name: derive[name]}), "  ") for name in derive)]
        lines.append("features:  # with the share of the held-out squared error that each removes beyond its prior")
        items = [_list_item(feature) for feature in self.spec["features"]]
        last_lines = [len(item.rpartition("\n")[2]) for item in items]
        width = min(max(last_lines), 60)
        for item, length, gain in zip(items, last_lines, self.gains, strict=True):
            lines.append(f"{item}{' ' * (width - length)}  # gain {gain}")
        return "\n".join(lines) + "\n"


def _list_item(feature: Any) -> str:
    return f"- {_without_brackets([feature])}" if isinstance(feature, str) else _yaml([feature])


def _without_brackets(plain: Any) -> str:
    """A list or mapping of plain values is written in brackets, but its entries may stand on lines of their own."""
    return _yaml(plain)[1:-1]


def _yaml(part: Any) -> str:
    return spec_yaml(part).rstrip("\n")
