"""Functional groups, read from an IR spectrum alone."""

from pathlib import Path

import numpy as np

from molsleuth.chem.groups import GROUP_NAMES
from molsleuth.errors import InputError
from molsleuth.evidence import IrSpectrum
from molsleuth.models.ir_grid import on_grid
from molsleuth.models.network import load_network

FEWEST_BINS = 40
_SPECTRA_PER_RUN = 256


def read_groups(ir: IrSpectrum, models_folder: str | Path | None = None) -> dict[str, float]:
    """The probability of each group, in the order of GROUP_NAMES. The phase need not be known."""
    spectrum = on_grid(np.array(ir.wavenumber), np.array(ir.absorbance))
    if np.isfinite(spectrum).sum() < FEWEST_BINS:
        raise InputError(
            "the IR spectrum covers too little of 440 to 3800 cm-1 to read groups from; "
            "give a wider range, in wavenumbers"
        )
    [probabilities] = group_probabilities(spectrum[None], models_folder)
    return dict(zip(GROUP_NAMES, probabilities.tolist(), strict=True))


def group_probabilities(spectra: np.ndarray, models_folder: str | Path | None) -> np.ndarray:
    """float32 [spectra, GROUP_NAMES] from [spectra, BINS] as `on_grid` gives them."""
    network = load_network("groups", models_folder)
    if tuple(network.about["groups"]) != GROUP_NAMES:
        raise InputError(f"{network.path} knows other groups than this version; train it again")
    runs = np.split(spectra, range(_SPECTRA_PER_RUN, len(spectra), _SPECTRA_PER_RUN))
    return np.concatenate([network({"spectra": run}) for run in runs])
