"""Kills, full disks, lost workers and other processes."""

import os
import random
import resource
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from molsleuth import InputError, build_library
from molsleuth.library.index import Index, predicted_kind
from molsleuth.library.store import Library
from molsleuth.models.predictors import load_predictors
from molsleuth.parallel import parallel_map
from molsleuth.progress import reporting_to
from molsleuth.techniques.nmr.match import NmrMatch

COMPOUNDS = Path(__file__).parents[1] / "compounds.smi"
# Each child is a fork, which imports nothing anew, and kills itself at its nth function call.
KILLER = """
import os, signal, sys
from molsleuth import build_library, parallel
from molsleuth.library import build, spill, store
parallel.CORES, build.CHUNK, spill.CHUNK, store.SHARD_SIZE = 1, 8, 8, 8
source, library, *moments = sys.argv[1:]
calls, last = 0, None
def count(frame, *_):
    global calls
    calls += frame.f_globals.get("__name__") in ("molsleuth.files", store.__name__, spill.__name__)
    if calls == last:
        os.kill(os.getpid(), signal.SIGKILL)
build_library([source], library + ".whole")
sys.setprofile(count)
build_library([source], library + ".whole")
sys.setprofile(None)
total, calls = calls, 0
for moment in moments:
    if not os.fork():
        last = int(float(moment) * total)
        sys.setprofile(count)
        build_library([source], library)
        os._exit(0)
    status = os.wait()[1]
    print(status, len(list(store.Library(store.Path(library)).entries())), flush=True)
"""


@pytest.fixture(autouse=True)
def small_steps(tmp_path, monkeypatch):
    monkeypatch.setenv("MOLSLEUTH_CACHE", str(tmp_path / "cache"))
    for name in ("build.CHUNK", "spill.CHUNK", "store.SHARD_SIZE"):
        monkeypatch.setattr(f"molsleuth.library.{name}", 8)
    monkeypatch.setattr("molsleuth.parallel.CORES", 1)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "one.smi").write_text("CCCCCCCCCCCCCCCCF\n")
    return build_library([tmp_path / "one.smi"], tmp_path / "libraries" / "a.lib").path


def entries(path):
    return list(Library(Path(path)).entries())


def stopping_at(count):
    def listen(job, done, total):
        if done >= count:
            raise KeyboardInterrupt

    return reporting_to(listen)


def test_kills_leave_the_old_library_or_the_new(old, small_library):
    chance = random.Random(0)
    moments = sorted(chance.uniform(0.01, 1) for _ in range(25))
    command = [sys.executable, "-c", KILLER, COMPOUNDS, old, *map(str, moments)]
    lines = subprocess.run(command, capture_output=True, check=True, text=True).stdout.splitlines()
    outcomes = [tuple(map(int, line.split())) for line in lines]
    assert outcomes.count((signal.SIGKILL, 1)) > 10
    assert {size for _, size in outcomes} <= {1, Library(small_library).size}
    build_library([COMPOUNDS], old)
    assert entries(old) == entries(small_library)
    assert not list(old.parent.glob("*.partial"))


def test_a_full_cache_disk_leaves_the_old_library(old):
    before, limits = old.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(InputError, match="make room"):
            build_library([COMPOUNDS], old, extend=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert old.read_bytes() == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_library_disk_leaves_the_old_library(old, monkeypatch):
    before, really_open = old.read_bytes(), Path.open

    def open_full(path, *arguments, **options):
        path = Path("/dev/full") if path.suffix == ".partial" else path
        return really_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_full)
    with pytest.raises(OSError, match="No space"):
        build_library([COMPOUNDS], old, extend=True)
    assert old.read_bytes() == before


def test_a_stopped_build_resumes(old, small_library):
    with pytest.raises(KeyboardInterrupt), stopping_at(24):
        build_library([COMPOUNDS], old)
    steps = []
    with reporting_to(lambda job, done, total: steps.append(done)):
        build_library([COMPOUNDS], old)
    assert steps[0] == 32
    assert entries(old) == entries(small_library)


def test_a_stopped_build_leaves_nothing_in_that_of_another_source(old, tmp_path):
    with pytest.raises(KeyboardInterrupt), stopping_at(24):
        build_library([COMPOUNDS], old)
    build_library([tmp_path / "one.smi"], old)
    assert [entry.formula for entry in entries(old)] == ["C16H33F"]


def all_sites(path, scheduler=None):
    index = Index(Library(path))
    shards = range(len(index.library.shards))
    index.require(kind := predicted_kind(NmrMatch, load_predictors()), shards, scheduler)
    return [index.arrays(kind, shard)[0].tolist() for shard in shards]


def test_ctrl_c_and_two_processes_indexing_at_once(tmp_path, monkeypatch):
    path = build_library([COMPOUNDS], tmp_path / "a.lib").path
    expected = all_sites(path)
    monkeypatch.setenv("MOLSLEUTH_CACHE", str(tmp_path / "shared"))
    main = "from molsleuth.cli import main; main()"
    # The first sends itself a Ctrl-C while it writes a shard.
    ctrl_c = f"import os; os.fsync = lambda _: os.kill(os.getpid(), {signal.SIGINT:d}); {main}"
    ctrl_c = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {ctrl_c}"
    words = ["library", "index", "--library", path]
    stopped = subprocess.run([sys.executable, "-c", ctrl_c, *words], capture_output=True)
    assert stopped.returncode in (130, -signal.SIGINT)
    runs = [subprocess.Popen([sys.executable, "-c", main, *words]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    with stopping_at(0):
        assert all_sites(path) == expected


def dying_once():
    def square(mark, number):
        if number == 3 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number**2

    return square


def test_local_work_survives_a_lost_process(tmp_path, monkeypatch):
    monkeypatch.setattr("molsleuth.parallel.CORES", 2)
    numbers = iter(range(10**6))
    squares = parallel_map(partial(dying_once(), tmp_path / "died"), numbers, "processes")
    assert [next(squares) for _ in range(20)] == [n**2 for n in range(20)]
    squares.close()
    assert (tmp_path / "died").exists()
    assert next(numbers) < 30


def test_a_cluster_that_loses_a_worker_builds_and_indexes(tmp_path, small_library, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        address, victims = cluster.scheduler_address, [cluster.workers[0].pid]

        def kill_one(*_):
            while victims:
                os.kill(victims.pop(), signal.SIGKILL)

        with reporting_to(kill_one):
            path = build_library([COMPOUNDS], tmp_path / "a.lib", scheduler=address).path
        assert not victims
        assert entries(path) == entries(small_library)
        with monkeypatch.context() as here:
            here.delattr("molsleuth.models.predictors.Predictors.sites")
            remote = all_sites(path, address)
    monkeypatch.setenv("MOLSLEUTH_CACHE", str(tmp_path / "other"))
    assert remote == all_sites(path)


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="no Dask scheduler answers at nonsense://"):
        list(parallel_map(abs, [1], "processes", scheduler="nonsense://127.0.0.1"))
