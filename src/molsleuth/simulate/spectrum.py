"""One molecule's IR spectrum, from its vibrations and its atoms' charges."""

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdForceFieldHelpers

from molsleuth.simulate.layout import WAVENUMBERS_CM, up_to_one
from molsleuth.simulate.modes import conformer_modes

CONFORMERS = 3
_HALF_WIDTH_CM = 20.0
_FREQUENCY_SCALE = 0.98
"""Harmonic frequencies lie above measured ones."""
_RT_KCAL = 0.593
_ALKYL_H = Chem.MolFromSmarts("[CX4][#1]")
_ALKYL_H_CHARGE = 0.1


def simulate_spectrum(mol: Chem.Mol, conformers: int = CONFORMERS) -> np.ndarray:
    """float32 [WAVENUMBERS_CM]: absorbance up to 1, averaged over conformers at 298 K."""
    mol = Chem.AddHs(mol)
    minima, charges = conformer_modes(mol, conformers), _charges(mol)
    lowest = min(modes.energy_kcal for modes in minima)
    absorbance = np.zeros_like(WAVENUMBERS_CM)
    for modes in minima:
        intensity = np.square(charges @ modes.displacement).sum(1)
        offsets = WAVENUMBERS_CM - _FREQUENCY_SCALE * modes.wavenumber[:, None]
        lorentzians = 1 / (1 + (offsets / _HALF_WIDTH_CM) ** 2)
        absorbance += np.exp((lowest - modes.energy_kcal) / _RT_KCAL) * intensity @ lorentzians
    return up_to_one(absorbance)


def _charges(mol: Chem.Mol) -> np.ndarray:
    types = rdForceFieldHelpers.MMFFGetMoleculeProperties(Chem.Mol(mol))
    charges = np.array([types.GetMMFFPartialCharge(i) for i in range(mol.GetNumAtoms())])
    # MMFF94 leaves alkyl C-H bonds without a dipole, so an alkane would absorb nothing.
    for bond in mol.GetSubstructMatches(_ALKYL_H):
        charges[list(bond)] += (-_ALKYL_H_CHARGE, _ALKYL_H_CHARGE)
    return charges
