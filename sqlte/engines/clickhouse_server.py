"""A ClickHouse server, through clickhouse-connect. A job is one of its sessions."""

from contextlib import ExitStack
from typing import Any
from urllib.parse import parse_qsl

import clickhouse_connect
import pyarrow as pa
from clickhouse_connect.driver.exceptions import ClickHouseError, OperationalError

from sqlte.engines.base import unique_name
from sqlte.engines.clickhouse import ClickHouse, room_for
from sqlte.engines.driver_types import as_parquet
from sqlte.engines.messages import cannot_connect, connection_lost

_LONGEST_QUERY_SECONDS = "86400"


class ClickHouseServer(ClickHouse):
    errors = (ClickHouseError,)

    def __init__(self, client: Any, cleanup: ExitStack) -> None:
        super().__init__(cleanup)
        self._client = client

    @classmethod
    def at(cls, url: str, cleanup: ExitStack) -> "ClickHouseServer":
        try:
            address, _, query = url.partition("?")
            options = {"send_receive_timeout": _LONGEST_QUERY_SECONDS} | dict(parse_qsl(query))
            client = clickhouse_connect.get_client(
                dsn=address, secure=options.pop("secure", "false"), generic_args=options
            )
        except Exception as error:
            raise cannot_connect(cls.dialect, error, url) from None
        cleanup.callback(client.close)
        return cls(client, cleanup)

    def run(self, sql: str, output_format: str | None = None) -> bytes:
        query_id = unique_name()
        # Unless the server holds the result back, an error could arrive in the middle of it.
        settings = {"query_id": query_id, "wait_end_of_query": 1, **room_for(sql)}
        try:
            return bytes(self._client.raw_query(sql, settings=settings, fmt=output_format))
        except KeyboardInterrupt:
            # The job's own session is busy.
            self._client.command(f"KILL QUERY WHERE query_id = '{query_id}' SYNC", settings={"session_id": query_id})
            raise

    def upload(self, rows: pa.Table) -> str:
        """The server takes the columns' types from a file with no rows."""
        name = self.keep(f"SELECT * FROM format(Parquet, unhex('{as_parquet(rows[:0]).read().hex()}'))")
        self._client.raw_insert(name, insert_block=as_parquet(rows).read(), fmt="Parquet")
        return name

    def explain(self, error: Exception) -> str:
        return connection_lost(self.dialect, error) if isinstance(error, OperationalError) else super().explain(error)
