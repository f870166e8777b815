"""Conformers and their harmonic vibrations in the MMFF94 force field."""

from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers
from scipy.linalg import null_space

from molsleuth.errors import InputError

_CM_PER_ROOT = 108.591
"""The wavenumber of a mass-weighted curvature of 1 kcal/mol/Å²/u."""
_STEP_A = 1e-3
_FREE_ROTOR_CM = 10
"""A torsion with no barrier, as in 2-butyne, comes out this near to zero, on either side."""


class Modes(NamedTuple):
    """The vibrations of one conformer: 3N-6 of them, or 3N-5 if it is linear."""

    energy_kcal: float
    wavenumber: np.ndarray
    """[modes] in cm-1, rising."""
    displacement: np.ndarray
    """[modes, atoms, 3] for a unit step of each normal coordinate."""


def conformer_modes(mol: Chem.Mol, conformers: int) -> list[Modes]:
    """The distinct minima reached from `conformers` starts. `mol` has explicit hydrogens."""
    mol = Chem.Mol(mol)  # Typing for MMFF94 changes which rings count as aromatic.
    options = rdDistGeom.ETKDGv3()
    options.randomSeed, options.maxIterations = 1, 20
    with rdBase.BlockLogs():
        starts = rdDistGeom.EmbedMultipleConfs(mol, conformers, options)
        types = rdForceFieldHelpers.MMFFGetMoleculeProperties(mol)
    if types is None:
        raise InputError("MMFF94 has no parameters for one of its atoms")
    masses = np.array([atom.GetMass() for atom in mol.GetAtoms()])
    minima: list[Modes] = []
    for start in starts:
        field = rdForceFieldHelpers.MMFFGetMoleculeForceField(mol, types, confId=start)
        for _ in range(4):
            field.Minimize(maxIts=5000, forceTol=1e-5, energyTol=1e-9)
            if any(abs(field.CalcEnergy() - known.energy_kcal) < 1e-3 for known in minima):
                break
            modes = _modes_at(field, masses)
            if modes.wavenumber[0] > -_FREE_ROTOR_CM:
                minima.append(modes._replace(wavenumber=np.abs(modes.wavenumber)))
                break
            # A symmetric start can end on a saddle, which its imaginary mode leads down from.
            conformer, down = mol.GetConformer(start), modes.displacement[0]
            conformer.SetPositions(conformer.GetPositions() + 0.3 * down / np.abs(down).max())
    if not minima:
        raise InputError("no stable 3D geometry was found")
    return minima


def _modes_at(field: Any, masses: np.ndarray) -> Modes:
    """An imaginary frequency is given as a negative one."""

    def gradient(at: np.ndarray) -> np.ndarray:
        coordinates = at.tolist()
        field.CalcEnergy(coordinates)  # Without it, RDKit uses the last geometry's distances.
        return np.array(field.CalcGrad(coordinates))

    energy, rest = field.CalcEnergy(), np.array(field.Positions())
    steps = _STEP_A * np.eye(len(rest))
    hessian = np.array([gradient(rest + s) - gradient(rest - s) for s in steps]) / (2 * _STEP_A)
    root_mass = np.sqrt(masses).repeat(3)
    weighted = (hessian + hessian.T) / 2 / np.outer(root_mass, root_mass)
    internal = _internal_motions(rest.reshape(-1, 3), masses)
    curvatures, vectors = np.linalg.eigh(internal.T @ weighted @ internal)
    return Modes(
        energy,
        _CM_PER_ROOT * np.sign(curvatures) * np.sqrt(np.abs(curvatures)),
        ((internal @ vectors).T / root_mass).reshape(len(curvatures), -1, 3),
    )


def _internal_motions(positions: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """[3N, modes]: a mass-weighted basis of the motions that neither move nor turn the whole."""
    centred = positions - np.average(positions, 0, masses)
    rigid = [np.broadcast_to(axis, centred.shape) for axis in np.eye(3)]
    rigid += [np.cross(axis, centred) for axis in np.eye(3)]
    # Turning a linear molecule about its axis moves nothing, so the rank is then 5.
    return null_space((np.array(rigid) * np.sqrt(masses)[:, None]).reshape(6, -1), rcond=1e-3)
