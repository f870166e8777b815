"""Simulated, transferred and predicted gas spectra against measured ones of the `valid` split.

    python benchmarks/transfer.py DATA_FOLDER TRANSFER_MODEL

Neither network is trained on these molecules. Every spectrum is on the simulator's 1,800 points
with its strongest band at 1, unless its row says otherwise, and only measured points count.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from molsleuth.chem.graph import graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.evaluation.labelled import rows_of
from molsleuth.models.ir_grid import CENTRES_CM, MEDIA, as_absorbance, on_grid
from molsleuth.models.predictors import load_predictors
from molsleuth.simulate.layout import WAVENUMBERS_CM, up_to_one
from molsleuth.simulate.run import simulate
from molsleuth.simulate.transfer import load_transfer, pseudo_experimental, transfer_inputs
from molsleuth.techniques.infrared.similarity import unit
from molsleuth.training.transfer.pairs import measured_of
from molsleuth.training.transfer.task import errors


def correlation(spectrum, measured):
    """Of root absorbance above the baseline, as the scorer sees spectra."""
    known = np.isfinite(measured)
    ours, theirs = (on_grid(WAVENUMBERS_CM[known], y[known]) for y in (spectrum, measured))
    return unit(ours[np.isfinite(theirs)]) @ unit(theirs[np.isfinite(theirs)])


def main(folder, model):
    network = load_transfer(model)
    by_skeleton = {
        row["skeleton"]: (row["smiles"], measured_of(row, "gas"))
        for row in rows_of(folder / "ir.parquet", Counter())
        if (row["split"], row["phase"]) == ("valid", "gas")
    }
    by_smiles = dict(by_skeleton.values())
    with tempfile.TemporaryDirectory() as scratch:
        simulate(by_smiles, Path(scratch))
        rows = list(rows_of(Path(scratch), Counter()))
    measured = np.array([by_smiles[row["smiles"]] for row in rows])
    graphs = graphs_of((parse_smiles(row["smiles"]) for row in rows), geometry=True)
    roots = load_predictors().ir_spectra(graphs)[:, MEDIA.index("gas")]
    predicted = [np.interp(WAVENUMBERS_CM, CENTRES_CM, as_absorbance(root)) for root in roots]
    made = {
        "Simulated": [row["ir_spectra"] for row in rows],
        "Transfer function": [row["ir_spectra"] for row in pseudo_experimental(rows, network)],
        "Transfer function, not rescaled": network(transfer_inputs(rows)),
        "IR predictor": [up_to_one(curve) for curve in predicted],
    }
    print(f"{len(rows)} of {len(by_smiles)} molecules could be simulated")
    print("| Spectrum | MSE | MAE | SID | Correlation |\n|---|---|---|---|---|")
    for name, spectra in made.items():
        scaled = np.array(spectra)
        means = errors(torch.as_tensor(scaled), torch.as_tensor(measured))
        cells = [f"{means[measure]:.4f}" for measure in ("MSE", "MAE", "SID")]
        cells.append(f"{np.mean(list(map(correlation, scaled, measured))):.3f}")
        print("|", " | ".join([name, *cells]), "|")
    print("| Alberts et al., on their own pairs | 0.0051 | 0.0297 | 0.0349 | |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
