"""Long jobs: spreading them over the cores, and telling whoever listens how far they are."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
Listener = Callable[[str, int, int], None]
"""Takes the job's name, how much is done, and how much there is. It may raise, to stop the job."""

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(job: str, done: int, total: int) -> None:
    if listener := _listener.get():
        listener(job, done, total)


def in_threads(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Map on all cores, in order. Little is started ahead, so Ctrl-C has little to wait for."""
    pool = ThreadPoolExecutor(CORES)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) > 4 * CORES:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
