"""What was seen of the training data that a fit's own columns do not show. The fit stores it."""

from dataclasses import asdict, dataclass, field

BLANK = "null"  # the type of an input that has held nothing but NULL so far


@dataclass(frozen=True)
class Observed:
    classes: dict[str, list[str]] = field(default_factory=dict)  # all, of each target for which the spec named none
    inputs: dict[str, str] = field(default_factory=dict)  # the type of each column that `derive` read: see derived.py
    from_csv: list[str] = field(default_factory=list)  # categories whose type is only what their text looked like
    padded: list[str] = field(default_factory=list)  # categories of a type such as char(8), stored without the padding
    units: dict[str, str] = field(default_factory=dict)  # a period's frequency, whether `time` had a zone
    missing_marks: dict[str, str] = field(default_factory=dict)  # for a target, one such as NA that was not a class
    nan_is_missing: bool = False  # in training, as in a frame; a database's table keeps it apart from NULL
    time_zone: str | None = None  # that of the session in which dbt or rendered SQL computed `derive`
    # Fits of version 0.1 have neither, and go on deriving as they did.
    whole_division: bool = False  # `//` gave whole numbers for floats and decimals too
    in_utc: bool = False  # `derive` read zoned timestamps in UTC, whatever the session's zone

    def to_dict(self) -> dict[str, object]:
        """As it is stored, without what is empty."""
        return {name: seen for name, seen in asdict(self).items() if seen}
