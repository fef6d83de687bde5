from sqlte.compiler.column_types import CALENDAR, NAMED, described, kind_of

__all__ = ["CALENDAR", "NAMED", "can_match", "described", "kind_of"]


def can_match(one: str, other: str) -> bool:
    return one == other or {one, other} == {"date", "timestamp"} or not {one, other} & set(NAMED)
