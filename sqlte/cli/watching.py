"""While a command runs: draws the progress of its queries, and stops it in good order when it is told to."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sqlte.engines.duck import Progress, observer

_WIDTH = 30
_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.2
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def watching_jobs() -> Iterator[None]:
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():  # no other may handle signals
            # A polite kill counts as Ctrl-C, so that temporary files are removed.
            undo.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        if sys.stderr.isatty():
            undo.callback(observer.reset, observer.set(_showing_progress))
        yield


@contextmanager
def _showing_progress(progress: Progress) -> Iterator[None]:
    done = threading.Event()
    drawer = threading.Thread(target=_draw_until, args=(done, progress), daemon=True)
    drawer.start()
    try:
        yield
    finally:
        done.set()
        drawer.join()


def _draw_until(done: threading.Event, progress: Progress) -> None:
    start = time.monotonic()
    if done.wait(_QUIET_SECONDS):
        return
    while not done.wait(_REFRESH_SECONDS):
        _draw(_bar(progress(), time.monotonic() - start))
    _draw("")


def _bar(percent: float, seconds: float) -> str:
    filled = "#" * round(percent / 100 * _WIDTH)
    return f"[{filled:-<{_WIDTH}}] {max(percent, 0):3.0f}%  {seconds:.0f}s"


def _draw(line: str) -> None:
    """The cursor goes back, so that a message in between writes over the bar."""
    print(f"{_CLEAR_LINE}{line}\r", end="", file=sys.stderr, flush=True)
