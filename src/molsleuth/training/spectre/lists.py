"""Peak lists with the errors that real ones have, from measured or predicted signals."""

import numpy as np
from numba import njit

from molsleuth.models import sites as s
from molsleuth.models import spectre
from molsleuth.models.sites import Sites
from molsleuth.models.spectre import CARBON, HSQC, MASS, PROTON

_RESOLVED_PPM = 0.1
"""The two protons of a CH2 that are predicted nearer than this give one peak."""
C, LOW_H, HIGH_H, SIGN, C_ERROR, H_ERROR, SHOWN_IN = range(7)
"""A signal's columns. SHOWN_IN is a mask of the techniques that it appears in."""
_IN_HSQC, _IN_C, _IN_H = (1 << kind - 1 for kind in (HSQC, CARBON, PROTON))
_MEASURED_ERRORS_PPM = 0.25, 0.02
"""Between solvents and laboratories."""


def measured_signals(peaks: np.ndarray) -> np.ndarray:
    kind, c, h, sign = (peaks[:, k] for k in (spectre.KIND, spectre.C, spectre.H, spectre.SIGN))
    errors = np.broadcast_to(_MEASURED_ERRORS_PPM, (len(peaks), 2))
    return np.column_stack([c, h, h, sign, errors, 2 ** (kind - 1)]).astype(np.float32)


def predicted_signals(sites: Sites) -> np.ndarray:
    rows = sites.rows
    carbon, bearer = rows[:, s.IS_CARBON] > 0, rows[:, s.HYDROGENS] > 0
    columns = [
        rows[:, s.C] * s.C_UNIT,
        rows[:, [s.LOW_H, s.HIGH_H]] * s.H_UNIT,
        np.where(rows[:, s.HYDROGENS] == 2, -1, 1),
        rows[:, s.C_ERROR] * s.C_UNIT,
        rows[:, s.H_ERROR] * s.H_UNIT,
        _IN_C * carbon + _IN_H * bearer + _IN_HSQC * (carbon & bearer),
    ]
    return np.column_stack(columns).astype(np.float32)


@njit(cache=True, nogil=True)
def lists_of(
    signals: np.ndarray,
    starts: np.ndarray,
    masks: np.ndarray,
    masses: np.ndarray,
    spoiled: np.ndarray,
    seed: int,
) -> np.ndarray:
    """Padded tokens of [lists, tokens, 4]. A mass of 0 is left out."""
    np.random.seed(seed)
    tokens = np.zeros((len(masks), 5 * np.diff(starts).max() + 10, 4), np.float32)
    longest = 1
    for m, mask in enumerate(masks):
        peaks = _peaks(signals[starts[m] : starts[m + 1]], mask, spoiled[m])
        if masses[m]:
            peaks.append((float(MASS), float(masses[m]), 0.0, 0.0))
        for k, peak in enumerate(peaks):
            tokens[m, k] = peak
        longest = max(longest, len(peaks))
    return tokens[:, :longest].copy()


@njit(cache=True, nogil=True)
def _peaks(
    signals: np.ndarray, mask: int, spoiled: bool
) -> list[tuple[float, float, float, float]]:
    normal, uniform = np.random.normal, np.random.uniform
    c_offset, h_offset = normal(0, 1.0 if spoiled else 0.25), normal(0, 0.06 if spoiled else 0.02)
    scale, lost = uniform(0.5, 1.2), uniform(0, 0.2) if spoiled else 0.01
    signed = not spoiled or uniform(0, 1) < 0.4
    exchanged = uniform(0, 1) < 0.6
    peaks, protons = [(0.0, 0.0, 0.0, 0.0)][:0], [0.0][:0]
    for signal in signals:
        own = int(signal[SHOWN_IN])
        shown = own & mask
        if not shown:
            continue
        # A carbon is off by as much in every spectrum, as it is when a prediction errs.
        c = signal[C] + c_offset + scale * signal[C_ERROR] * np.random.standard_t(5)
        h_error = scale * signal[H_ERROR]
        h = (signal[LOW_H] + signal[HIGH_H]) / 2 + h_offset + h_error * np.random.standard_t(5)
        gap = (signal[HIGH_H] - signal[LOW_H]) * np.exp(normal(0, 0.6))
        if shown & _IN_C and uniform(0, 1) > lost:
            peaks.append((float(CARBON), c, 0.0, 0.0))
        is_labile = own == _IN_H and signal[C] != 0
        for side in range(1 + (gap > _RESOLVED_PPM)):
            shift = h + (side - 0.5) * gap * (gap > _RESOLVED_PPM)
            if shown & _IN_HSQC and uniform(0, 1) > lost:
                peaks.append((float(HSQC), c, shift, float(signal[SIGN] * signed)))
            if shown & _IN_H and uniform(0, 1) > lost and not (is_labile and exchanged):
                protons.append(shift)
    for _ in range(np.random.randint(4) * spoiled):
        c = uniform(10, 180)
        if mask & _IN_C:
            peaks.append((float(CARBON), c, 0.0, 0.0))
        if mask & _IN_HSQC:
            peaks.append((float(HSQC), 0.8 * c, 0.8 * c / 19 + normal(0.4, 0.5), 1.0 * signed))
        if mask & _IN_H:
            protons.append(uniform(0.8, 8))
    # Signals that overlap are listed as one multiplet.
    resolution, last = uniform(0, 0.3) ** 2, -np.inf
    for shift in sorted(protons):
        if shift - last > resolution:
            peaks.append((float(PROTON), 0.0, shift, 0.0))
            last = shift
    return peaks
