import os
import time

import pytest

from molsleuth import cluster, progress
from molsleuth.cluster import on_all_cores


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    for module in (cluster, progress):
        monkeypatch.setattr(module, "CORES", 2)


def test_a_short_job_stays_in_this_process():
    found = list(on_all_cores(lambda n: (n, os.getpid()), range(30), 30))
    assert found == [(n, os.getpid()) for n in range(30)]


def test_a_worker_that_grows_is_not_restarted():
    def work(number):
        grown = vars(cluster).setdefault("grown", [])
        grown.append(b"x" * 320_000_000 if len(grown) == 1 else b"")
        time.sleep(0.6)
        return os.getpid()

    assert len(set(cluster.spread(work, range(8)))) <= 2


def test_a_long_job_moves_to_processes_and_keeps_every_item_in_order(monkeypatch):
    monkeypatch.setattr(cluster, "PROCESSES_FROM_S", 0)
    monkeypatch.setattr(cluster, "_TRIAL_S", 0)
    monkeypatch.setattr(cluster, "_PARCEL_S", 0)

    def work(number):
        time.sleep(0.001)
        return number, os.getpid()

    # One that is given up halfway must not keep the next from its processes.
    stopped = on_all_cores(work, range(40), 40)
    assert [next(stopped)[0] for _ in range(20)] == list(range(20))
    stopped.close()
    numbers, workers = zip(*on_all_cores(work, range(40), 40), strict=True)
    assert numbers == tuple(range(40))
    assert workers[0] == os.getpid() != workers[-1]
