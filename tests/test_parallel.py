import os
import time

import pytest

from molsleuth import parallel
from molsleuth.parallel import parallel_map


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel, "CORES", 2)


def test_a_short_job_stays_in_this_process():
    found = list(parallel_map(lambda n: (n, os.getpid()), range(30), "either", count=30))
    assert found == [(n, os.getpid()) for n in range(30)]


def test_a_worker_that_grows_is_not_restarted():
    def work(number):
        grown = vars(parallel).setdefault("grown", [])
        grown.append(b"x" * 320_000_000 if len(grown) == 1 else b"")
        time.sleep(0.6)
        return os.getpid()

    assert len(set(parallel_map(work, range(8), "processes"))) <= 2


def test_a_long_job_moves_to_processes_and_keeps_every_item_in_order(monkeypatch):
    monkeypatch.setattr(parallel, "PROCESSES_FROM_S", 0)
    monkeypatch.setattr(parallel, "_TRIAL_S", 0)
    monkeypatch.setattr(parallel, "_PARCEL_S", 0)

    def work(number):
        time.sleep(0.001)
        return number, os.getpid()

    # One that is given up halfway must not keep the next from its processes.
    stopped = parallel_map(work, range(40), "either", count=40)
    assert [next(stopped)[0] for _ in range(20)] == list(range(20))
    stopped.close()
    numbers, workers = zip(*parallel_map(work, range(40), "either", count=40), strict=True)
    assert numbers == tuple(range(40))
    assert workers[0] == os.getpid() != workers[-1]
