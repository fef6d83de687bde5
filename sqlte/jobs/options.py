"""How a job runs, as opposed to what it computes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from sqlte.data.files.options import FileOptions


@dataclass(frozen=True)
class RunOptions:
    files: FileOptions = field(default_factory=FileOptions)
    memory_limit: str | None = None
    threads: int | None = None
    replace: bool = False

    def keywords(self) -> dict[str, Any]:
        """As the API takes them."""
        own = asdict(self)
        return {**own.pop("files"), **own}


def split_options(keywords: Mapping[str, Any]) -> tuple[RunOptions, dict[str, Any]]:
    """The options among `keywords`, and the rest, which are keys of the spec."""
    rest = dict(keywords)

    def take(kind: type) -> dict[str, Any]:
        return {f.name: rest.pop(f.name) for f in fields(kind) if f.name in rest and f.name != "files"}

    return RunOptions(FileOptions(**take(FileOptions)), **take(RunOptions)), rest
