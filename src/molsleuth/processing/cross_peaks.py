"""The cross peaks of an HSQC or HMQC plane."""

import re
from typing import Any

import numpy as np

from molsleuth.chem.shift_ranges import can_be_bonded
from molsleuth.chem.solvents import find_solvent
from molsleuth.processing.heights import typical_height
from molsleuth.processing.maxima import Maxima, is_ripple, surface_of, unfolded
from molsleuth.processing.spectra import Floats, Plane

_MULTIPLET_HZ = 16.0
_IMPURITY_FRACTION = 0.06


def one_bond_maxima(plane: Plane) -> Maxima:
    """The maxima that are no by-products of taller ones."""
    maxima = surface_of(plane, _MULTIPLET_HZ, is_signed=True).maxima()
    return maxima.where(~(is_ripple(maxima, plane, 0.05, 0.035) | _is_echo(maxima)))


def cross_peaks(plane: Plane, carbons_ppm: Floats, notes: list[str]) -> list[dict[str, Any]]:
    """Fields of a `CrossPeak` for each peak. Clean-up decides what the signs mean."""
    maxima = one_bond_maxima(plane)
    c, h, height = unfolded(maxima, plane, carbons_ppm), maxima.f2, maxima.height
    if not len(carbons_ppm):
        # Only an aldehyde lies beyond the usual window, and folds to where no carbon can be.
        width = np.ptp(plane.f1_ppm) + abs(plane.f1_ppm[1] - plane.f1_ppm[0])
        c = np.where((h > 9.2) & (c < 60) & (c + width > 175) & (c + width < 208), c + width, c)
    solvent = find_solvent(plane.experiment.solvent)
    is_solvent = np.zeros(len(c), dtype=bool)
    for c_ppm, h_ppm in solvent.hsqc_ppm if solvent else ():
        is_solvent |= (np.abs(c - c_ppm) < 2) & (np.abs(h - h_ppm) < 0.06)
    is_real = np.array([can_be_bonded(*at) for at in zip(c, h, strict=True)], dtype=bool)
    for ppm in solvent.water_ppm if solvent else ():
        # Water has no carbon, so a column of peaks at its shift is its ridge.
        is_on_water = np.abs(h - ppm) < 0.08
        is_real &= ~(
            is_on_water
            & ((is_on_water & ~is_real).sum() > 1)
            & (np.abs(height) < typical_height(height) / 2)
        )
    typical = typical_height(height[is_real & ~is_solvent & (h > 0.2)])
    is_faint = np.abs(height) < _IMPURITY_FRACTION * typical
    program = plane.experiment.pulse_program.lower()
    is_unedited = bool(re.search(r"h[sm]qc(et|gp|ph|qf)", program)) and "ed" not in program
    if is_unedited:
        # Bruker's name rules out editing, so a peak of the other sign is an artefact.
        is_real &= height * height.sum() > 0
    own = is_real & ~is_faint & ~is_solvent
    if not own.any():
        return []
    if not is_unedited and _has_methylenes_up(c[own], height[own]):
        notes.append("The HSQC is phased with CH2 positive, so its signs were reversed.")
        height = -height
    signs = np.where(is_solvent | is_unedited, 0, np.sign(height))
    # What is left out is listed too, unless it is too faint for a chemist to miss it.
    labels = np.select(
        [own, is_solvent & is_faint, is_solvent, ~is_real],
        ["", "solvent", "", "artefact"],
        "impurity",
    )
    return [
        {
            "c": round(float(c[i]), 2),
            "h": round(float(h[i]), 3),
            "sign": int(signs[i]),
            "height": float(height[i]),
            "foreign": str(labels[i]) or None,
        }
        for i in np.argsort(-c)
        if is_solvent[i] or abs(height[i]) > _IMPURITY_FRACTION / 2 * typical
    ]


def _is_echo(maxima: Maxima) -> np.ndarray:
    c, h, size = maxima.f1, maxima.f2, np.abs(maxima.height)
    dc, dh = np.abs(c[:, None] - c), np.abs(h[:, None] - h)
    ratio = size[:, None] / size
    is_shoulder = ((dc < 0.15) & (dh < 0.035) & np.tri(len(c), k=-1, dtype=bool)).any(axis=1)
    # Coupled protons lend each other a little signal, which shows on the neighbour's carbon.
    is_relayed = ((dc < 0.3) & (ratio < 0.3)).any(axis=1) & ((dh < 0.05) & (ratio < 0.35)).any(
        axis=1
    )
    # Non-uniform sampling turns t1 noise into spikes, on a floor that seems free of noise.
    is_spike = (dh < 0.02) & (ratio < 0.15)
    on_ridge = (is_spike & (is_spike.sum(axis=0) > 5)).any(axis=1)
    echo: np.ndarray = is_shoulder | is_relayed | on_ridge
    return echo


def _has_methylenes_up(c: Floats, height: Floats) -> bool:
    """Two peaks of one sign on one carbon are a CH2, which by convention points down."""
    signs = np.sign(height)
    is_paired = ((np.abs(c[:, None] - c) < 0.1) & (signs[:, None] == signs)).sum(axis=1) == 2
    return bool(np.ptp(signs) and signs[is_paired & (c > 18) & (c < 120)].sum() > 0)
