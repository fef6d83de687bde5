"""The threads of one job. NumPy and Arrow release the interpreter's lock, so long arrays are worked on side by side."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

import pyarrow as pa

from sqlte.arrays.programs import Program

_ROWS_WORTH_THREADS = 20_000
# With this many values at a time, a formula's intermediate results stay in the processor's cache, and yet each step
# is long beside the wait for the interpreter's lock.
_BLOCK = 131_072

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    """Its threads end with the `with` block, so none is left for a fork to lose."""

    def __init__(self, threads: int | None, rows: int) -> None:
        self._count = (threads or pa.cpu_count()) if rows >= _ROWS_WORTH_THREADS else 1
        self._pool = ThreadPoolExecutor(self._count) if self._count > 1 else None
        self._owner, self._has_ended = threading.current_thread(), False

    @property
    def are_several(self) -> bool:
        return self._pool is not None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *error: object) -> None:
        self._has_ended = True
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def start(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Returns a function that waits for the result. Work that is given out later may call it."""
        if self._pool:
            return self._pool.submit(work).result
        result = work()
        return lambda: result

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """`work` may call this too. It then takes its own items in turn, and is helped by any thread that is idle."""
        items = list(items)
        if self._pool is None or len(items) <= 1:
            return list(map(work, items))
        if threading.current_thread() is self._owner:
            return list(self._pool.map(work, items))
        results: list[Any] = [None] * len(items)

        def run(number: int, item: Item) -> None:
            results[number] = work(item)

        # A helper that is never needed stays in the pool's queue, where it must not hold on to any array.
        tasks = deque(partial(run, number, item) for number, item in enumerate(items))
        helpers = [self._pool.submit(self._take, tasks) for _ in range(min(self._count, len(tasks)) - 1)]
        self._take(tasks)
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return results

    def map_blocks(self, work: Callable[[slice], Result], length: int, height: int = 1) -> list[Result]:
        """`work` on each block of the columns of an array that has `height` rows. There is at least one."""
        step = max(_BLOCK // height, 1)
        return self.map(work, [slice(start, start + step) for start in range(0, length or 1, step)])

    def fill(self, results: Sequence[Any], program: Program, read: Callable[[slice], Mapping[str, Any]]) -> None:
        """Fills arrays of one shape with the results of `program`, given how to `read` its inputs for a block."""

        def fill(block: slice) -> None:
            for result, values in zip(results, program(read(block)), strict=True):
                result[..., block] = values

        *others, length = results[0].shape
        self.map_blocks(fill, length, math.prod(others))

    def _take(self, tasks: "deque[partial[None]]") -> None:
        while not self._has_ended:
            try:
                task = tasks.popleft()
            except IndexError:
                return
            task()
        raise InterruptedError  # by Ctrl-C, or by an error on another thread
