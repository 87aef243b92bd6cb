"""Independent fits side by side, with a progress line and a way to stop them."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Below this, a fit is mostly Python, and threads would only queue for the interpreter.
FEWEST_SAMPLES_FOR_THREADS = 3000
QUIET_SECONDS = 1.0

_thread = threading.local()


def stop_if_asked() -> None:
    """In a worker, ends the job once its caller has been interrupted."""
    if hasattr(_thread, "stop") and _thread.stop.is_set():
        raise KeyboardInterrupt


class Workers:
    """Runs jobs in order or on threads, with the same results either way.

    BLAS is held to one thread meanwhile, as its sums would otherwise depend on the core count.
    """

    def __init__(self, samples: int, progress: bool | None) -> None:
        self._stop = threading.Event()
        self._threaded = samples >= FEWEST_SAMPLES_FOR_THREADS
        self._pool = ThreadPoolExecutor(
            os.cpu_count(), initializer=lambda: setattr(_thread, "stop", self._stop)
        )
        on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._progress = on_terminal if progress is None else progress
        self._quiet_until = time.monotonic() + (QUIET_SECONDS if progress is None else 0)
        self._width = 0

    def __enter__(self) -> Workers:
        self._blas = threadpool_limits(1, "blas")
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)
        self._blas.restore_original_limits()
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)

    def map(self, job: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(self._pool.map(job, items) if self._threaded else map(job, items))

    def report(self, doing: str) -> None:
        if self._progress and time.monotonic() >= self._quiet_until:
            line = f"identify: {doing}".ljust(self._width)
            self._width = len(line)
            print("\r" + line, end="", file=sys.stderr, flush=True)
