"""Run a trained transfer function: simulated spectra in, pseudo-experimental ones out."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from rdkit.Chem import rdFingerprintGenerator

from molsleuth.chem.groups import groups_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.errors import InputError
from molsleuth.models.network import Network
from molsleuth.simulate.layout import Row, up_to_one

FINGERPRINT_BITS = 2048
_ROWS_PER_RUN = 256


def load_transfer(model: Path) -> Network:
    """`model` is a transfer.onnx, or the folder that training wrote it to."""
    path = model / "transfer.onnx" if model.is_dir() else model
    if path.name != "transfer.onnx" or not path.is_file():
        raise InputError(f"{model} is no transfer.onnx and holds none; train recipes/transfer.toml")
    network = Network(path)
    network.check()
    return network


def transfer_inputs(rows: Sequence[Row]) -> dict[str, np.ndarray]:
    """float32 spectrum [rows, 1800] up to 1, fingerprint [rows, 2048] and groups [rows, 38]."""
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=FINGERPRINT_BITS)
    mols = [parse_smiles(row["smiles"]) for row in rows]
    return {
        "spectrum": np.array([up_to_one(row["ir_spectra"]) for row in rows]),
        "fingerprint": np.array([morgan.GetFingerprintAsNumPy(mol) for mol in mols], np.float32),
        "groups": np.array([groups_of(mol) for mol in mols], np.float32),
    }


def pseudo_experimental(rows: Iterable[Row], network: Network) -> Iterator[Row]:
    """The same rows, each with the spectrum that the network makes of its simulated one."""
    rows = iter(rows)
    while batch := list(itertools.islice(rows, _ROWS_PER_RUN)):
        for row, spectrum in zip(batch, network(transfer_inputs(batch)), strict=True):
            yield row | {"ir_spectra": up_to_one(spectrum)}
