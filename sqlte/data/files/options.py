"""What a user can say about a file. Each field is a flag of the CLI and a keyword in Python."""

from dataclasses import dataclass

from sqlte.errors import SqlteError


@dataclass(frozen=True)
class FileOptions:
    """Overrides for what reading would otherwise work out from the file."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    skip: int | None = None
    date_format: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.delimiter in ("\\t", "tab"):  # a real tab is hard to type in a shell
            object.__setattr__(self, "delimiter", "\t")
        for name, (is_valid, expected) in _RULES.items():
            value = getattr(self, name)
            if value is not None and not is_valid(value):
                raise SqlteError(f"--{name.replace('_', '-')} must be {expected}, not {value!r}.")


def _is_encoding(value: object) -> bool:
    try:
        return isinstance(value, str) and bool("a".encode(value))
    except (LookupError, ValueError):
        return False


def _is_delimiter(value: object) -> bool:
    return isinstance(value, str) and len(value) == 1 and value not in '"\r\n\0'


_RULES = {
    "encoding": (_is_encoding, "a name such as 'utf-8', 'utf-16' or 'cp1252'"),
    "delimiter": (_is_delimiter, "one character, such as ';', or 'tab'"),
    "decimal": (lambda value: value in (".", ","), "'.' or ','"),
    "skip": (lambda value: type(value) is int and value >= 0, "the number of lines above the header"),
    "date_format": (lambda value: isinstance(value, str), "a form such as '%d/%m/%Y'"),
    "sheet": (lambda value: isinstance(value, str), "a sheet's name, as text"),
}
