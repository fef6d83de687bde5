"""Snowflake. Its driver's Arrow reader is not used: it makes decimals floats, and types each batch by its values."""

from collections.abc import Sequence
from typing import Any

from snowflake.connector.constants import FIELD_ID_TO_NAME

from sqlte.engines.alchemy import Alchemy
from sqlte.engines.driver_types import decimal_name


class Snowflake(Alchemy):
    dialect = "snowflake"
    can_keep = True

    def type_names(self, described: Sequence[Any]) -> list[str]:
        return [_type_name(column) for column in described]

    def cancel(self, cursor: Any) -> None:
        """The cursor learns its query's id only with the result."""
        self.execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({self.driver.session_id:d})")


def _type_name(column: Any) -> str:
    name: str = FIELD_ID_TO_NAME[column.type_code]
    if name == "FIXED":
        return decimal_name(column) if column.scale else "BIGINT"
    return "DOUBLE" if name == "REAL" else name
