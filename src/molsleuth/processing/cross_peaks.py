"""The cross peaks of an HSQC or HMQC plane."""

import re
from typing import Any

import numpy as np
from scipy import ndimage

from molsleuth.chem.solvents import find_solvent
from molsleuth.evidence import MAX_PEAKS
from molsleuth.processing.picking import FWHM_PER_SIGMA, typical_height, vertex
from molsleuth.processing.spectra import Floats, Plane

_MULTIPLET_HZ = 16.0
_MIN_SIGNAL_TO_NOISE = 6.0
_IMPURITY_FRACTION = 0.06


def cross_peaks(plane: Plane, notes: list[str]) -> list[dict[str, Any]]:
    """Fields of a `CrossPeak` for each peak. Clean-up decides what the signs mean."""
    c, h, height = _candidates(plane)
    solvent = find_solvent(plane.experiment.solvent)
    is_solvent = np.zeros(len(c), dtype=bool)
    for c_ppm, h_ppm in solvent.hsqc_ppm if solvent else ():
        is_solvent |= (np.abs(c - c_ppm) < 2) & (np.abs(h - h_ppm) < 0.06)
    is_real = ~_is_echo(c, h, np.abs(height))
    typical = typical_height(height[is_real & ~is_solvent])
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
    return [
        {
            "c": round(float(c[i]), 2),
            "h": round(float(h[i]), 3),
            "sign": int(signs[i]),
            "height": float(height[i]),
            "foreign": "solvent" if is_faint[i] else None,
        }
        for i in np.argsort(-c)
        if own[i] or (is_real[i] and is_solvent[i])
    ]


def _candidates(plane: Plane) -> tuple[Floats, Floats, Floats]:
    """The maxima that stand above both the thermal noise and their own column's t1 noise."""
    h_step, c_step = (abs(axis[1] - axis[0]) for axis in (plane.h_ppm, plane.c_ppm))
    # Broadening along 1H turns a multiplet into one peak, whose height then follows its area.
    sigma = min(_MULTIPLET_HZ / FWHM_PER_SIGMA / (h_step * plane.mhz), 50)
    values = plane.intensity / (np.abs(plane.intensity).max() or 1)
    z = ndimage.gaussian_filter1d(values.astype(np.float32), sigma, axis=1)
    # A magnitude spectrum has a floor, and a ridge of it under every strong signal.
    z -= np.median(z[:: max(len(z) // 256, 1)], axis=0)
    size = np.abs(z)
    # t1 noise runs the length of a column, whereas real peaks fill under a fifth of it.
    column_noise = np.quantile(size[:: max(len(z) // 512, 1)], 0.8, axis=0) / 1.28
    noise = np.maximum(column_noise, max(np.median(column_noise), 1e-5))
    window = [2 * int(np.clip(reach, 1, 50)) + 1 for reach in (0.15 / c_step, 0.015 / h_step)]
    is_peak = size > _MIN_SIGNAL_TO_NOISE * noise
    is_peak &= size == ndimage.maximum_filter(size, window)
    is_peak[[0, -1]] = is_peak[:, [0, -1]] = False
    rows, columns = np.nonzero(is_peak)
    tallest = np.argsort(-size[rows, columns], kind="stable")[:MAX_PEAKS]
    found = [
        (
            _between(plane.c_ppm, row + vertex(*size[row - 1 : row + 2, column])),
            _between(plane.h_ppm, column + vertex(*size[row, column - 1 : column + 2])),
            z[row, column],
        )
        for row, column in zip(rows[tallest], columns[tallest], strict=True)
    ]
    c, h, height = np.array(found, dtype=float).reshape(-1, 3).T
    inside = (c > -25) & (c < 230) & (h > -3) & (h < 13)
    return c[inside], h[inside], height[inside]


def _between(axis: Floats, position: float) -> float:
    return float(axis[0] + position * (axis[1] - axis[0]))


def _is_echo(c: Floats, h: Floats, size: Floats) -> np.ndarray:
    """Which peaks are by-products of a taller one. The peaks come tallest first."""
    dc, dh = np.abs(c[:, None] - c), np.abs(h[:, None] - h)
    ratio = size[:, None] / size
    is_later = np.tri(len(c), k=-1, dtype=bool)
    same_carbon, same_proton = dc < 0.3, dh < 0.02
    ripple = same_proton & (((dc < 3) & (ratio < 0.1)) | (ratio < 0.03))
    shoulder = (dc < 0.15) & (dh < 0.035)
    # Coupled protons lend each other a little signal, which shows on the neighbour's carbon.
    is_relayed = (same_carbon & (ratio < 0.2)).any(axis=1) & ((dh < 0.03) & (ratio < 0.25)).any(
        axis=1
    )
    echo: np.ndarray = ((ripple | shoulder) & is_later).any(axis=1) | is_relayed
    return echo


def _has_methylenes_up(c: Floats, height: Floats) -> bool:
    """Two peaks of one sign on one carbon are a CH2, which by convention points down."""
    signs = np.sign(height)
    is_paired = ((np.abs(c[:, None] - c) < 0.1) & (signs[:, None] == signs)).sum(axis=1) == 2
    return bool(np.ptp(signs) and signs[is_paired & (c > 18) & (c < 120)].sum() > 0)
