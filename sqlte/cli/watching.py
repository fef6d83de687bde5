"""Watches a DuckDB connection from a second thread: draws its progress, and passes Ctrl-C on to it."""

import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import duckdb

from sqlte.engines.duck import observer

_WIDTH = 30
_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.2
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def watching_jobs() -> Iterator[None]:
    """Only the main thread may handle signals. A polite kill counts as Ctrl-C, so that temporary files are removed."""
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            undo.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
            undo.callback(observer.reset, observer.set(_watching))
        yield


@contextmanager
def _watching(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """Python handles a signal only when DuckDB returns to it, which can take the whole query. But it writes the
    signal's number to a socket at once."""
    progress = sys.stderr.isatty()
    if progress:  # DuckDB's own bar would go to standard output, among the results
        connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    signals, sender = socket.socketpair()
    sender.setblocking(False)
    signals.settimeout(_REFRESH_SECONDS)
    watcher = threading.Thread(target=_watch, args=(connection, signals, progress), daemon=True)
    with signals, sender:
        before = signal.set_wakeup_fd(sender.fileno())
        try:
            watcher.start()
            yield
        finally:
            signal.set_wakeup_fd(before)
            sender.close()
            watcher.join()


def _watch(connection: duckdb.DuckDBPyConnection, signals: socket.socket, progress: bool) -> None:
    start, has_drawn = time.monotonic(), False
    while True:
        try:
            received = signals.recv(1)
        except TimeoutError:
            if progress and (seconds := time.monotonic() - start) > _QUIET_SECONDS:
                _draw(_bar(connection.query_progress(), seconds))
                has_drawn = True
            continue
        if not received:
            break
        if signal.getsignal(received[0]) is signal.default_int_handler:
            connection.interrupt()
    if has_drawn:
        _draw("")


def _bar(percent: float, seconds: float) -> str:
    """The percentage is that of the running query, and negative where DuckDB cannot tell."""
    filled = "#" * round(percent / 100 * _WIDTH)
    return f"[{filled:-<{_WIDTH}}] {max(percent, 0):3.0f}%  {seconds:.0f}s"


def _draw(line: str) -> None:
    """The cursor goes back, so that a message in between writes over the bar."""
    print(f"{_CLEAR_LINE}{line}\r", end="", file=sys.stderr, flush=True)
