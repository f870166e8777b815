import subprocess
import sys
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest

from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import ir_of, rows_of
from molsleuth.models.ir_grid import CENTRES_CM
from molsleuth.progress import reporting_to
from molsleuth.simulate import run

SMILES = ["CC(C)=O", "CCO", "CC#N", "CCCl", "COC", "CN"]


@pytest.fixture
def small_files(monkeypatch):
    monkeypatch.setattr(run, "MOLECULES_PER_FILE", 2)
    monkeypatch.setattr("molsleuth.parallel.CORES", 1)


def spectra_in(folder):
    return sorted((row["smiles"], row["ir_spectra"]) for row in rows_of(folder, Counter()))


def test_an_interrupted_run_ends_the_same(small_files, tmp_path):
    def interrupt(job, done, total):
        if done:
            raise InterruptedError

    with reporting_to(interrupt), pytest.raises(InterruptedError):
        run.simulate(SMILES, tmp_path / "cut")
    assert run.simulate(SMILES[::-1] * 2, tmp_path / "cut") == (4, 2, {})
    assert run.simulate(SMILES, tmp_path / "whole") == (6, 0, {})
    assert spectra_in(tmp_path / "cut") == spectra_in(tmp_path / "whole")


def test_dask_workers_give_the_same_spectra(small_files, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "dashboard_address": None, "protocol": "tcp://"}
    with distributed.LocalCluster(n_workers=2, processes=False, **options) as cluster:
        run.simulate(SMILES, tmp_path / "dask", scheduler=cluster.scheduler_address)
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) == 3
    run.simulate(SMILES, tmp_path / "local")
    assert spectra_in(tmp_path / "dask") == spectra_in(tmp_path / "local")


def test_a_folder_is_never_mixed_or_overwritten(tmp_path):
    run.simulate(["CCO"], tmp_path)
    [part], before = tmp_path.iterdir(), spectra_in(tmp_path)
    with pytest.raises(InputError, match="not simulated with these settings"):
        run.simulate(["CCN"], tmp_path, conformers=1)
    with pytest.raises(InputError, match="is a file"):
        run.simulate(["CCN"], part)
    with pytest.raises(InputError, match=r"no transfer\.onnx"):
        run.simulate(["CCN"], tmp_path, transfer=tmp_path)
    assert spectra_in(tmp_path) == before
    part.write_bytes(part.read_bytes()[:100])
    with pytest.raises(InputError, match="damaged; delete it"):
        run.simulate(["CCO"], tmp_path)


def test_the_command_writes_the_published_layout_and_names_what_it_left_out(tmp_path):
    (tmp_path / "in.smi").write_text("CC(C)=O acetone\nC1CC\nCB(C)C\n")
    command = [sys.executable, "-c", "from molsleuth.cli import main; main()", "simulate"]
    done = subprocess.run(
        [*command, "in.smi", "--output", "out"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "out: 1 simulated, 0 there already, 2 left out\n"
    assert "C1CC" in done.stderr and "CB(C)C: MMFF94 has no parameters" in done.stderr
    [row] = pq.read_table(tmp_path / "out").to_pylist()
    assert list(row) == ["smiles", "molecular_formula", "ir_spectra"]
    assert (row["molecular_formula"], len(row["ir_spectra"])) == ("C3H6O", 1800)
    assert 1700 < CENTRES_CM[np.argmax(ir_of(row)[0] * (abs(CENTRES_CM - 2000) < 450))] < 1800
