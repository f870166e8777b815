"""The spectra that a structure should give."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
from rdkit import Chem

from molsleuth.chem.graph import ELEMENT, HYDROGENS, graphs_of
from molsleuth.chem.structure import given_numbers, parse_smiles, require_organic
from molsleuth.errors import InputError
from molsleuth.evidence import Phase
from molsleuth.models.inputs import Molecules
from molsleuth.models.ir_grid import CENTRES_CM, MEDIA
from molsleuth.models.predictors import load_predictors
from molsleuth.score.explain import as_absorbance

# The protons of a CH2 are one signal unless predicted further apart than this. In a chain, with no
# stereocentre anywhere, they are equivalent but for rare cases such as citrate.
_SAME_SIGNAL_PPM, _SAME_IN_ACHIRAL_CHAIN_PPM = 0.02, 0.12
_CHAIN_METHYLENE = Chem.MolFromSmarts("[CX4H2R0]")
_WAVENUMBERS = np.arange(444, 3797, 4)


@dataclass(frozen=True)
class Prediction:
    """Atoms are numbered as RDKit reads the SMILES. Shifts and expected errors are in ppm."""

    smiles: str
    c13: list[dict[str, Any]]
    h1: list[dict[str, Any]]
    hsqc: list[dict[str, Any]]
    ir: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def predict(smiles: str, *, phase: str = "atr", models: str | Path | None = None) -> Prediction:
    """Predict 13C, 1H, HSQC and IR. Of stereochemistry, only E and Z are taken into account."""
    if phase not in get_args(Phase):
        raise InputError(f"{phase!r} is not a phase; use one of {', '.join(get_args(Phase))}")
    mol = require_organic(parse_smiles(smiles))
    graphs = graphs_of([mol], geometry=True)
    gaps = np.full(mol.GetNumAtoms(), _SAME_SIGNAL_PPM)
    if all(
        found.type != Chem.StereoType.Atom_Tetrahedral for found in Chem.FindPotentialStereo(mol)
    ):
        gaps[[i for (i,) in mol.GetSubstructMatches(_CHAIN_METHYLENE)]] = _SAME_IN_ACHIRAL_CHAIN_PPM
    predictors = load_predictors(models)
    shifts = predictors.atom_shifts(Molecules(graphs)).tolist()
    c13, h1, hsqc = [], [], []
    atoms = zip(given_numbers(smiles), graphs.atoms.tolist(), shifts, gaps, strict=True)
    for atom, own, row, gap in atoms:
        c, low, high, c_error, h_error = row
        is_carbon, hydrogens = own[ELEMENT] == 6, own[HYDROGENS]
        if is_carbon:
            c13.append({"atom": atom, "shift": round(c, 2), "error": round(c_error, 2)})
        protons = [(low, 1), (high, 1)]
        if high - low < gap:
            protons = [((low + high) / 2, hydrogens)] if hydrogens else []
        for h, n in protons:
            proton = {"atom": atom, "shift": round(h, 3), "n": n, "error": round(h_error, 3)}
            h1.append(proton | {"exchangeable": own[ELEMENT] in (7, 8, 16)})
            if is_carbon:
                sign = -1 if hydrogens == 2 else 1
                hsqc.append({"atom": atom, "c": round(c, 2), "h": round(h, 3), "sign": sign})
    curve = as_absorbance(predictors.ir_spectra(graphs)[0, MEDIA.index(phase)])
    absorbance = np.interp(_WAVENUMBERS, CENTRES_CM, curve).round(4).tolist()
    ir = {"wavenumber": _WAVENUMBERS.tolist(), "absorbance": absorbance, "phase": phase}
    return Prediction(smiles, c13, h1, hsqc, ir)
