"""Peak lists with the errors that real ones have, from measured or predicted signals.

The constants were chosen so that simulated lists differ from their predictions as the validation
lists do: in the size and tails of the errors, their correlation, and the number of peaks.
"""

import numpy as np
from numba import njit

from molsleuth.models import sites as s
from molsleuth.models import spectre
from molsleuth.models.sites import Sites
from molsleuth.models.spectre import CARBON, COLUMNS, HSQC, MASS, MOST_SPLITTING, PROTON

C, LOW_H, HIGH_H, SIGN, C_ERROR, H_ERROR, SHOWN_IN, ATOMS, HYDROGENS, VICINAL = range(10)
"""A signal's columns. SHOWN_IN is a mask of the techniques that it appears in, and ATOMS the
number of equivalent atoms. A measured signal has 0 of them, and its integral as HYDROGENS."""
_IN_HSQC, _IN_C, _IN_H = (1 << kind - 1 for kind in (HSQC, CARBON, PROTON))
_MEASURED_ERRORS_PPM = 0.35, 0.03
"""Between solvents and laboratories."""
_Token = tuple[float, float, float, float, float, float]


def measured_signals(peaks: np.ndarray) -> np.ndarray:
    signals = np.zeros((len(peaks), 10), np.float32)
    columns = [spectre.C, spectre.H, spectre.H, spectre.SIGN, spectre.INTEGRAL]
    signals[:, [C, LOW_H, HIGH_H, SIGN, HYDROGENS]] = peaks[:, columns]
    signals[:, [C_ERROR, H_ERROR]] = _MEASURED_ERRORS_PPM
    signals[:, SHOWN_IN] = 2 ** (peaks[:, spectre.KIND] - 1)
    return signals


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
        rows[:, [s.COUNT, s.HYDROGENS, s.VICINAL]],
    ]
    return np.column_stack(columns).astype(np.float32)


@njit(cache=True, nogil=True)
def lists_of(
    signals: np.ndarray,
    starts: np.ndarray,
    masks: np.ndarray,
    masses: np.ndarray,
    spoiled: np.ndarray,
    jitter: float,
    lost_share: float,
    seed: int,
) -> np.ndarray:
    """Padded tokens of [lists, tokens, COLUMNS]. A mass of 0 is left out."""
    np.random.seed(seed)
    lists = []
    for m, mask in enumerate(masks):
        # Most lists are whole, and a few lack much.
        lost = np.random.rand() * (0.2 if spoiled[m] else 8 * lost_share * _chance(0.25))
        exchanged = (lost_share > 0 or spoiled[m]) and _chance(0.3)
        own = _measured(signals[starts[m] : starts[m + 1]], jitter, spoiled[m])
        peaks = _carbons(own, lost, jitter, spoiled[m]) if mask & _IN_C else _none()
        if mask & _IN_HSQC:
            peaks += _cross_peaks(own, lost, jitter, spoiled[m])
        if mask & _IN_H:
            peaks += _protons(own, lost, exchanged, jitter, spoiled[m])
        if masses[m]:
            peaks.append((float(MASS), float(masses[m]), 0.0, 0.0, 0.0, 0.0))
        lists.append(peaks)
    tokens = np.zeros((len(masks), max([1] + [len(own) for own in lists]), COLUMNS), np.float32)
    for m, peaks in enumerate(lists):
        for k, peak in enumerate(peaks):
            tokens[m, k] = peak
    return tokens


@njit(cache=True, nogil=True)
def _none() -> list[_Token]:
    return [(0.0, 0.0, 0.0, 0.0, 0.0, 0.0)][:0]


@njit(cache=True, nogil=True)
def _chance(share: float) -> bool:
    return np.random.rand() < share


@njit(cache=True, nogil=True)
def _measured(signals: np.ndarray, jitter: float, spoiled: bool) -> np.ndarray:
    """The signals as one sample shows them. An atom is off by as much in every spectrum."""
    normal = np.random.normal
    c_offset = jitter * normal(0, 1.0 if spoiled else 0.6 if _chance(0.2) else 0.1)
    h_offset = jitter * normal(0, 0.06 if spoiled else 0.02)
    # Solvents move carbonyls, and the protons of aromatic rings, more than the rest.
    solvent = jitter * _chance(0.3)
    carbonyls, aromatics = solvent * normal(0.5, 1.3), solvent * normal(0, 0.12)
    # The predictor is too sure of itself on large molecules, whose configuration it does not see.
    scale = jitter * min(0.6 + 0.02 * len(signals), 1.05) * np.exp(normal(0, 0.42))
    # Like atoms err alike: a part of each error is a smooth function of the shift.
    c_knots, h_knots = normal(0, 0.3, 32) + normal(0, 0.2), normal(0, 0.35, 32) + normal(0, 0.35)
    # Hindered rotation and remote stereocentres tell atoms apart that the graph does not.
    split = jitter > 0 and _chance(0.03)
    resolved = np.exp(np.random.uniform(np.log(0.02), np.log(0.15))) if jitter else 0.1
    found, used = np.empty((2 * len(signals), signals.shape[1])), 0
    for signal in signals:
        middle, gap = (signal[LOW_H] + signal[HIGH_H]) / 2, signal[HIGH_H] - signal[LOW_H]
        c_error = _curve(c_knots, signal[C] / 8) + 0.85 * np.random.standard_t(3.5)
        h_error = _curve(h_knots, middle / 0.5) + 0.8 * np.random.standard_t(3.5)
        c = signal[C] + c_offset + scale * signal[C_ERROR] * c_error + carbonyls * (signal[C] > 163)
        h = middle + h_offset + scale * signal[H_ERROR] * h_error + aromatics * (middle > 6)
        gap *= np.exp(jitter * normal(0.15, 0.6))
        gap *= gap > resolved and not _chance(0.05 * jitter)
        copies = 2 if split and signal[ATOMS] == 2 and _chance(0.6) else 1
        for _ in range(copies):
            found[used] = signal
            found[used, C], found[used, ATOMS] = c, signal[ATOMS] / copies
            found[used, LOW_H], found[used, HIGH_H] = h - gap / 2, h + gap / 2
            c, h, used = c + normal(0, 0.8), h + normal(0, 0.08), used + 1
    return found[:used]


@njit(cache=True, nogil=True)
def _curve(knots: np.ndarray, x: float) -> float:
    x = min(max(x, 0.0), len(knots) - 1.001)
    share = x - int(x)
    return knots[int(x)] * np.sqrt(1 - share) + knots[int(x) + 1] * np.sqrt(share)


@njit(cache=True, nogil=True)
def _carbons(signals: np.ndarray, lost: float, jitter: float, spoiled: bool) -> list[_Token]:
    """A fifth of the lists have the carbons' types: exactly, or as DEPT-135 or APT tell them."""
    resolution = jitter * np.random.uniform(0, 0.27) ** 2
    typed, experiment = _chance(0.2), np.random.randint(4)
    peaks, last = _none(), -np.inf
    for k in np.argsort(signals[:, C]):
        signal = signals[k]
        if int(signal[SHOWN_IN]) & _IN_C and signal[C] - last > resolution and not _chance(lost):
            last, types = signal[C], 1 << min(int(signal[HYDROGENS]), 3)
            if experiment < 2 and types & 0b1010:
                types = 0b1010
            elif experiment == 0:
                types = 0b0101
            known = typed and signal[ATOMS] > 0 and not _chance(lost + 0.03)
            peaks.append((float(CARBON), last, 0.0, 0.0, 0.0, float(types * known)))
    for _ in range(np.random.randint(4) * spoiled):
        peaks.append((float(CARBON), np.random.uniform(10, 180), 0.0, 0.0, 0.0, 0.0))
    return peaks


@njit(cache=True, nogil=True)
def _cross_peaks(signals: np.ndarray, lost: float, jitter: float, spoiled: bool) -> list[_Token]:
    signed = not _chance(0.6 if spoiled else 0.05 * jitter)
    # A picked HSQC places its carbons less well than the 13C list beside it.
    blur = 0.15 * jitter * _chance(0.4)
    peaks = _none()
    for signal in signals:
        if int(signal[SHOWN_IN]) & _IN_HSQC:
            sign = signal[SIGN] * signed * (-1 if _chance(lost / 4) else 1)
            for column in range(LOW_H, LOW_H + 1 + (signal[HIGH_H] > signal[LOW_H])):
                if not _chance(lost):
                    c = signal[C] + np.random.normal(0, blur)
                    peaks.append((float(HSQC), c, signal[column], sign, 0.0, 0.0))
    for _ in range(np.random.randint(4) * spoiled):
        c = np.random.uniform(8, 144)
        peaks.append((float(HSQC), c, c / 19 + np.random.normal(0.4, 0.5), 1.0 * signed, 0.0, 0.0))
    return peaks


@njit(cache=True, nogil=True)
def _protons(
    signals: np.ndarray, lost: float, exchanged: bool, jitter: float, spoiled: bool
) -> list[_Token]:
    integrated, described = _chance(0.3 if spoiled else 0.9), _chance(0.45)
    lines = [(np.random.uniform(0.8, 8), 1.0, 0.0) for _ in range(np.random.randint(4) * spoiled)]
    for signal in signals:
        is_labile = signal[SHOWN_IN] == _IN_H and signal[ATOMS] > 0
        if not int(signal[SHOWN_IN]) & _IN_H or (is_labile and exchanged and _chance(0.85)):
            continue
        sides = 1 + (signal[HIGH_H] > signal[LOW_H])
        for column in range(LOW_H, LOW_H + sides):
            if not _chance(lost):
                integral = signal[HYDROGENS] * max(signal[ATOMS], 1) / sides
                splitting = float(_splitting(signal, sides, is_labile) if described else 0)
                lines.append((signal[column], integral, splitting))
    # Signals that overlap are listed as one multiplet, at its middle.
    resolution, peaks, first = jitter * (0.004 + 0.15 * np.random.rand() ** 4), _none(), -np.inf
    for shift, integral, splitting in sorted(lines):
        integral *= integrated
        if shift - first <= 2 * resolution and shift - peaks[-1][spectre.H] <= resolution:
            total = peaks[-1][spectre.INTEGRAL] + integral
            peaks[-1] = (float(PROTON), 0.0, (first + shift) / 2, 0.0, total, 0.0)
            continue
        if integral and _chance(lost):
            integral = max(1.0, integral + 2 * np.random.randint(2) - 1)
        peaks.append((float(PROTON), 0.0, shift, 0.0, integral, splitting))
        first = shift
    return peaks


@njit(cache=True, nogil=True)
def _splitting(signal: np.ndarray, sides: int, is_labile: bool) -> int:
    """As `spectre.splitting_of` reads a multiplicity. No measured list has one to set this by."""
    partners = int(signal[VICINAL]) + sides - 1
    if is_labile and _chance(0.75):
        partners = 0
    elif signal[LOW_H] > 4.6 and _chance(0.35):
        # Meta and allylic couplings show.
        partners += 1 + _chance(0.25)
    elif _chance(0.15):
        # A small coupling is not resolved, or one to OH, NH, F or P is.
        partners += -1 if partners and _chance(0.6) else 1
    if not signal[ATOMS] or _chance(min(0.05 + 0.15 * partners, 0.8)):
        return 0
    return min(partners + 1, MOST_SPLITTING)
