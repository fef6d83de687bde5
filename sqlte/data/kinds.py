"""The kinds of value that sqlte tells apart, whatever an engine or a frame calls their types."""

import pyarrow as pa

_TESTS = {
    "number": (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal),
    "text": (pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view),
    "boolean": (pa.types.is_boolean,),
    "date": (pa.types.is_date,),
    "time": (pa.types.is_time,),
}
CALENDAR = ("date", "timestamp", "zoned timestamp")
NAMED = (*_TESTS, *CALENDAR)


def kind_of(type_: pa.DataType) -> str:
    """One of NAMED, or else the type's own name."""
    if pa.types.is_dictionary(type_):
        return kind_of(type_.value_type)
    if pa.types.is_timestamp(type_):
        return "zoned timestamp" if type_.tz else "timestamp"
    return next((kind for kind, tests in _TESTS.items() if any(test(type_) for test in tests)), str(type_))


def can_match(one: str, other: str) -> bool:
    """Whether values of two kinds compare by value. pandas keeps dates as timestamps."""
    return one == other or {one, other} == {"date", "timestamp"} or not {one, other} & set(NAMED)


def described(type_: pa.DataType) -> str:
    return f"{kind_of(type_)} ({type_})" if kind_of(type_) in NAMED else str(type_)
