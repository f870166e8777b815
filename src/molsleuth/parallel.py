"""The parallel map: over this machine's threads or processes, or a Dask cluster's workers."""

import gc
import itertools
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from contextvars import copy_context
from functools import partial
from typing import Any, Literal, TypeVar

from molsleuth.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CONNECT_TIMEOUT_S = 10
_AHEAD = 3
"""Items under way for each worker."""
_ATTEMPTS = 4
# loky would take a worker's mapped indexes for a leak, and restart it with a warning.
_WORKER_ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15", "OPENBLAS_NUM_THREADS": "1"}
PROCESSES_FROM_S = 5.0
"""With less work left than this, starting processes costs more than they gain over threads."""
_TRIAL_S, _PARCEL_S = 0.2, 0.15
_one_pool = threading.Lock()
"""Jobs side by side, or one within another, would each start a process for every core."""


def parallel_map(
    work: Callable[[T], R],
    items: Iterable[T],
    using: Literal["threads", "processes", "either"] = "threads",
    *,
    count: int = 0,
    scheduler: str | None = None,
) -> Generator[R, None, None]:
    """Map on all cores, in order, taking only a few items ahead of the results asked for.

    Threads start at once, but take turns to run Python code. For processes, `work`, the items and
    the results travel as pickles, and `work` must be safe to repeat, as a lost worker's items are
    run again. "either" starts in threads, and moves to processes if the `count` items prove slow.
    With `scheduler`, the address of a Dask scheduler, the processes are that cluster's.
    """
    if scheduler or using == "processes":
        return _in_processes(work, items, scheduler)
    return _in_threads(work, items) if using == "threads" else _in_either(work, items, count)


def _in_threads(work: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
    """Little is started ahead, so Ctrl-C has little to wait for."""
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


def _in_processes(
    work: Callable[[T], R], items: Iterable[T], scheduler: str | None = None
) -> Generator[R, None, None]:
    items = iter(items)
    first = list(itertools.islice(items, 2))
    items = itertools.chain(first, items)
    if not scheduler and (len(first) < 2 or CORES == 1):
        yield from map(work, items)
        return
    with closing(_Cluster(scheduler) if scheduler else _Processes()) as workers:
        pending: deque[tuple[T, Any]] = deque()
        losses = 0
        while True:
            for item in itertools.islice(items, max(0, _AHEAD * workers.count() - len(pending))):
                pending.append((item, workers.submit(work, item)))
            if not pending:
                return
            try:
                result = pending[0][1].result()
            except workers.lost:
                if (losses := losses + 1) == _ATTEMPTS:
                    raise InputError(
                        "the workers keep being lost; check their memory and logs, and run again"
                    ) from None
                workers.restart()
                pending = deque((item, workers.submit(work, item)) for item, _ in pending)
            else:
                losses = 0
                pending.popleft()
                yield result


def _in_either(work: Callable[[T], R], items: Iterable[T], count: int) -> Generator[R, None, None]:
    items, each_s, is_long = iter(items), 0.0, threading.Event()
    with ExitStack() as held:
        for done, result in enumerate(_in_threads(work, _until(is_long, items)), 1):
            # The first items also load what all of them need.
            if done <= CORES:
                start = time.monotonic()
            elif CORES > 1 and (taken := time.monotonic() - start) > _TRIAL_S:
                each_s = taken / (done - CORES)
                if each_s * (count - done) > PROCESSES_FROM_S and _one_pool.acquire(blocking=False):
                    held.callback(_one_pool.release)
                    is_long.set()
            yield result
        if is_long.is_set():
            parcels = batches(items, 1 + int(_PARCEL_S / each_s))
            for results in held.enter_context(
                closing(_in_processes(partial(_each, work), parcels))
            ):
                yield from results


def _until(stop: threading.Event, items: Iterator[T]) -> Iterator[T]:
    """Unlike `takewhile`, it loses no item."""
    while not stop.is_set() and (taken := list(itertools.islice(items, 1))):
        yield from taken


def _each(work: Callable[[T], R], items: list[T]) -> list[R]:
    return list(map(work, items))


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Small items travel best together."""
    items = iter(items)
    while batch := list(itertools.islice(items, size)):
        yield batch


def _serve(parent: int, collecting: tuple[int, int, int]) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive a parent that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    gc.set_threshold(*collecting)
    _one_pool.acquire()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class _Processes:
    lost: tuple[type[BaseException], ...] = (BrokenExecutor,)

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        from loky import ProcessPoolExecutor

        like_this = os.getpid(), gc.get_threshold()
        self._pool = ProcessPoolExecutor(
            CORES, initializer=_serve, initargs=like_this, env=_WORKER_ENVIRONMENT
        )

    def count(self) -> int:
        return CORES

    def submit(self, work: Callable[[T], R], item: T) -> Future[R]:
        try:
            return self._pool.submit(work, item)
        except BrokenExecutor as error:
            failed: Future[R] = Future()
            failed.set_exception(error)
            return failed

    def restart(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)


class _Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise InputError("a scheduler needs Dask; install molsleuth[cluster]") from None
        self.lost: tuple[type[BaseException], ...] = (KilledWorker, CancelledError)
        try:
            self._client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(
                f"no Dask scheduler answers at {address}; give an address such as tcp://host:8786"
            ) from None

    def count(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def submit(self, work: Callable[[T], R], item: T) -> Any:
        # In a closure, Dask does not search a long list for tasks, nor take a tuple for one.
        def task() -> R:
            return work(item)

        return self._client.submit(task, pure=False)

    def restart(self) -> None:
        """The scheduler itself hands a lost worker's items to the others."""

    def close(self) -> None:
        self._client.close()
