"""Telling whoever listens how far a long job is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]
"""Takes the job's name, how much is done, and how much there is. It may raise, to stop the job."""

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
