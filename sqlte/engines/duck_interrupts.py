"""Lets Ctrl-C stop a query of DuckDB's, without touching the program's signals."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import duckdb

Result = TypeVar("Result")

_SECONDS_BETWEEN_LOOKS = 0.1


def interruptibly(connection: duckdb.DuckDBPyConnection, query: Callable[[], Result]) -> Result:
    """DuckDB looks for a signal only while the calling thread has a share of the work. A thread that waits sees it."""
    # Only the main thread gets signals, and once it has ended, as in an `atexit` handler, it can start no other.
    if threading.current_thread() is not threading.main_thread() or not threading.main_thread().is_alive():
        return query()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(query)
        try:
            while not running.done():
                wait([running], _SECONDS_BETWEEN_LOOKS)
        finally:
            while not running.done():  # once may come before the query has begun
                connection.interrupt()
                wait([running], _SECONDS_BETWEEN_LOOKS)
    return running.result()
