"""Progress on standard error."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from molsleuth.progress import reporting_to

if TYPE_CHECKING:
    from rich.progress import Progress

_LOG_EVERY_S = 10


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class _Display:
    """Bars on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self.bars: Progress | None = None
        self.logged = time.monotonic() - _LOG_EVERY_S + 1
        self.lock = threading.Lock()

    def __call__(self, job: str, done: int, total: int) -> None:
        with self.lock:
            if sys.stderr.isatty():
                self._draw(job, done, total)
            elif done < total and (not done or time.monotonic() - self.logged > _LOG_EVERY_S):
                self.logged = time.monotonic()
                say(f"{job}: {done:,} of {total:,}")

    def _draw(self, job: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        if self.bars is None:
            self.bars = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
            )
            self.bars.start()
        tasks = [task.id for task in self.bars.tasks if task.description == escape(job)]
        task = tasks[0] if tasks else self.bars.add_task(escape(job))
        self.bars.update(task, completed=done, total=total, visible=done < total)


@contextmanager
def showing_progress() -> Iterator[None]:
    display = _Display()
    try:
        with reporting_to(display):
            yield
    finally:
        if display.bars:
            display.bars.stop()
