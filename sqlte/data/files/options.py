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
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n\0'):
            raise SqlteError(f"--delimiter is one character, such as ';', or 'tab', not {self.delimiter!r}.")
        if self.decimal not in (None, ".", ","):
            raise SqlteError(f"--decimal is '.' or ',', not {self.decimal!r}.")
        if self.skip is not None and not (isinstance(self.skip, int) and self.skip >= 0):
            raise SqlteError(f"--skip is the number of lines above the header, not {self.skip!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise SqlteError(
                f"--encoding {self.encoding!r} is unknown. Try a name such as utf-8, utf-16 or cp1252."
            ) from None
