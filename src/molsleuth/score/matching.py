"""Match one measured peak list with the predicted signals of many candidates.

Peaks and signals are paired one to one at the least cost. A peak left over is a stray, or repeats a
signal; a signal left over is missing, or hides under a peak. The result is a tally of these terms,
and the cost is that tally times weights fitted on measured spectra.
"""

from typing import Any

import numpy as np
from numba import njit

from molsleuth.models import sites as site
from molsleuth.score.assignment import assign

CARBONS, CROSS_PEAKS, PROTONS, PROTON_SIGNALS = range(4)
"""Modes. PROTONS pairs single protons, which needs integrals; PROTON_SIGNALS does without."""

# Columns of a measured peak, and of a predicted signal.
C, H, WEIGHT, WIDTH, ALLOWED_HYDROGENS, ALLOWED_VICINAL, REQUIRED = range(7)
C_PRECISION, H_PRECISION, LOG_C_ERROR, LOG_H_ERROR, HYDROGENS, VICINAL, IF_ABSENT = range(3, 10)
IF_HIDDEN, SITE, SOLVATED = 10, 11, 12

TERMS = (
    "c_misfit", "h_misfit", "far_misfit", "wrong_type", "c_vagueness", "h_vagueness",
    "stray", "repeat", "missing", "missing_faint", "hidden", "hidden_twin", "c_offset", "h_offset",
    "solvent_shift",
)  # fmt: skip
(
    C_MISFIT, H_MISFIT, FAR_MISFIT, WRONG_TYPE, C_VAGUENESS, H_VAGUENESS,
    STRAY, REPEAT, MISSING, MISSING_FAINT, HIDDEN, HIDDEN_TWIN, C_OFFSET, H_OFFSET,
    SOLVENT_SHIFT,
) = range(len(TERMS))  # fmt: skip
N_TERMS = len(TERMS)
Offsets = tuple[float, float, float]
"""In ppm: of the 13C reference, of the 1H reference, and the further one of SOLVATED protons."""

C_NOISE_PPM, H_NOISE_PPM = 0.5, 0.05
"""Added to the predictor's own expected error, for solvent and concentration."""
C_OFFSET_PPM, H_OFFSET_PPM = 1.0, 0.08
"""How far off a reference usually is."""
SOLVENT_SHIFT_PPM = 0.12
"""Pyridine moves O-CH protons by half a ppm and others little, so in HSQC they shift as a group."""
PASSES = 4
_TOO_FAR = 400.0
_NEVER = 1e4


@njit(cache=True, nogil=True, fastmath=True)
def list_signals(rows: np.ndarray, mode: int, measured: int) -> np.ndarray:
    """float32 [signals, 13]: what one molecule's sites would show in this mode."""
    protons = common = 0
    for r in rows:
        count = r[site.HYDROGENS] * r[site.COUNT]
        protons += count
        while count:
            common, count = count, common % count
    # Integrals are only ratios: diethyl ether may be given as 2 to 3.
    share = (2 * protons + measured) // (2 * measured)
    if share < 2 or common % share:
        share = 1
    signals, used = np.empty((protons + len(rows), 13), np.float32), 0
    for number, r in enumerate(rows):
        hydrogens, is_carbon = r[site.HYDROGENS], r[site.IS_CARBON] == 1
        is_methylene = is_carbon and hydrogens == 2
        if mode == CARBONS:
            copies = int(is_carbon)
        elif mode == PROTONS:
            copies = hydrogens * r[site.COUNT] // share
        else:
            copies = (hydrogens > 0 and (is_carbon or mode != CROSS_PEAKS)) + is_methylene
        c_error = r[site.C_ERROR] * site.C_UNIT + C_NOISE_PPM
        h_error = r[site.H_ERROR] * site.H_UNIT + H_NOISE_PPM
        for copy in range(copies):
            s = signals[used]
            s[C], s[H] = r[site.C] * site.C_UNIT, r[site.LOW_H + copy % 2] * site.H_UNIT
            s[WEIGHT] = 1 / np.sqrt(copies) if mode == PROTONS else 1
            s[C_PRECISION] = 1 / c_error if mode <= CROSS_PEAKS else 0
            s[H_PRECISION] = 1 / h_error if mode != CARBONS else 0
            s[LOG_C_ERROR] = np.log(c_error / C_NOISE_PPM) if mode <= CROSS_PEAKS else 0
            s[LOG_H_ERROR] = np.log(h_error / H_NOISE_PPM) if mode != CARBONS else 0
            s[HYDROGENS] = min(hydrogens, 3) if is_carbon else 4
            s[VICINAL], s[SITE] = min(r[site.VICINAL], 7), number
            s[SOLVATED] = mode == CROSS_PEAKS and abs(s[C] - 82) < 24
            s[IF_ABSENT] = MISSING if hydrogens and is_carbon else MISSING_FAINT
            s[IF_HIDDEN] = HIDDEN_TWIN if is_methylene and mode != CARBONS else HIDDEN
            used += 1
    return signals[:used]


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def squared_errors(
    peaks: np.ndarray, i: int, signals: np.ndarray, j: int, offsets: Offsets
) -> tuple[float, float]:
    dc, dh = offsets[0], offsets[1] + offsets[2] * signals[j, SOLVATED]
    zc = (peaks[i, C] - dc - signals[j, C]) * signals[j, C_PRECISION]
    zh = max(abs(peaks[i, H] - dh - signals[j, H]) - peaks[i, WIDTH], 0) * signals[j, H_PRECISION]
    return zc * zc, zh * zh


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _wrong_type(peaks: np.ndarray, i: int, signals: np.ndarray, j: int) -> float:
    fits = (int(peaks[i, ALLOWED_HYDROGENS]) >> int(signals[j, HYDROGENS])) & 1
    splits = (int(peaks[i, ALLOWED_VICINAL]) >> int(signals[j, VICINAL])) & 1
    return (1 - fits) + 0.5 * (1 - splits)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _misfits(zc2: Any, zh2: Any) -> tuple[np.float32, np.float32, np.float32]:
    """The first three TERMS for one pair. Logarithms give the heavy tails of real errors."""
    return _log1p(zc2), _log1p(zh2), _log1p((zc2 + zh2) * np.float32(0.1))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _log1p(x: float) -> np.float32:
    """Good to 1e-5 for x >= 0. Unlike the library's, it compiles to eight at a time."""
    bits = np.float32(np.float32(1) + np.float32(x)).view(np.int32)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # Leaves a factor from 0.71 to 1.41.
    factor = np.int32(bits - (exponent << 23)).view(np.float32)
    t = (factor - np.float32(1)) / (factor + np.float32(1))
    series = np.float32(2) + t * t * (np.float32(2 / 3) + np.float32(2 / 5) * t * t)
    return np.float32(np.log(2)) * np.float32(exponent) + t * series


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _near_pairs(
    peaks: np.ndarray, signals: np.ndarray, weights: np.ndarray, offsets: Offsets
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The peak, the signal and the cost of the distance, for each pair that might be made."""
    room, count = len(peaks) * len(signals), np.uint64(0)
    of_peaks, of_signals = np.empty((2, room), np.uint32)
    zc2, zh2 = np.empty(room, np.float32), np.empty(room, np.float32)
    for j in range(len(signals)):
        for i in range(len(peaks)):
            c, h = squared_errors(peaks, i, signals, j, offsets)
            of_peaks[count], of_signals[count], zc2[count], zh2[count] = i, j, c, h
            count += np.uint64(c + h < _TOO_FAR)
    costs, w = np.empty(count, np.float32), weights.astype(np.float32)
    for k in range(count):
        of_c, of_h, far = _misfits(zc2[k], zh2[k])
        costs[k] = w[C_MISFIT] * of_c + w[H_MISFIT] * of_h + w[FAR_MISFIT] * far
    return of_peaks[:count], of_signals[:count], costs


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _match_once(
    peaks: np.ndarray, signals: np.ndarray, weights: np.ndarray, offsets: Offsets
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tally; for each peak its signal or -1; for each signal its peak or -1."""
    n, m = len(peaks), len(signals)
    peak_alone, signal_alone = np.full(n, weights[STRAY], np.float32), np.empty(m, np.float32)
    signal_of, peak_of = np.full(n, -1, np.int64), np.full(m, -1, np.int64)
    for j in range(m):
        signal_alone[j] = weights[int(signals[j, IF_ABSENT])]
    of_peaks, of_signals, misfits = _near_pairs(peaks, signals, weights, offsets)
    for k in range(len(misfits)):
        i, j = int(of_peaks[k]), int(of_signals[k])
        misfit = misfits[k] + weights[WRONG_TYPE] * _wrong_type(peaks, i, signals, j)
        misfit += weights[C_VAGUENESS] * signals[j, LOG_C_ERROR]
        misfit += weights[H_VAGUENESS] * signals[j, LOG_H_ERROR]
        misfits[k] = misfit
        if misfit + weights[REPEAT] < peak_alone[i]:
            peak_alone[i], signal_of[i] = misfit + weights[REPEAT], j
        if misfit + weights[int(signals[j, IF_HIDDEN])] < signal_alone[j]:
            signal_alone[j], peak_of[j] = misfit + weights[int(signals[j, IF_HIDDEN])], i
    cost = np.full((n, m), _NEVER, np.float32)
    for k in range(len(misfits)):
        i, j = int(of_peaks[k]), int(of_signals[k])
        cost[i, j] = (misfits[k] - peak_alone[i] * peaks[i, REQUIRED]) * peaks[i, WEIGHT]
        cost[i, j] -= signal_alone[j] * signals[j, WEIGHT]
    partners = assign(cost)
    tally, paired = np.zeros(N_TERMS), np.zeros(m, np.bool_)
    for k in range(n + m):
        if k < n and partners[k] >= 0:
            i, j, weight = k, partners[k], peaks[k, WEIGHT]
            signal_of[i], peak_of[j], paired[j] = j, i, True
        elif k < n:
            i, j, weight = k, signal_of[k], peaks[k, WEIGHT] * peaks[k, REQUIRED]
            tally[STRAY if j < 0 else REPEAT] += weight
        elif not paired[k - n]:
            i, j, weight = peak_of[k - n], k - n, signals[k - n, WEIGHT]
            tally[int(signals[j, IF_ABSENT if i < 0 else IF_HIDDEN])] += weight
        else:
            continue
        if i >= 0 and j >= 0:
            zc2, zh2 = squared_errors(peaks, i, signals, j, offsets)
            for term, value in enumerate(_misfits(zc2, zh2)):
                tally[term] += weight * value
            tally[WRONG_TYPE] += weight * _wrong_type(peaks, i, signals, j)
            tally[C_VAGUENESS] += weight * signals[j, LOG_C_ERROR]
            tally[H_VAGUENESS] += weight * signals[j, LOG_H_ERROR]
    tally[C_OFFSET] = np.log1p((offsets[0] / C_OFFSET_PPM) ** 2)
    tally[H_OFFSET] = np.log1p((offsets[1] / H_OFFSET_PPM) ** 2)
    tally[SOLVENT_SHIFT] = np.log1p((offsets[2] / SOLVENT_SHIFT_PPM) ** 2)
    return tally, signal_of, peak_of


@njit(cache=True, nogil=True, fastmath=True)
def _fit_offsets(
    peaks: np.ndarray,
    signals: np.ndarray,
    signal_of: np.ndarray,
    peak_of: np.ndarray,
    offsets: Offsets,
) -> Offsets:
    """One step of reweighted least squares, drawn towards no offset."""
    c_sum = h_sum = solvated_sum = h_total = solvated_total = 0.0
    c_total, m = C_OFFSET_PPM**-2, len(signals)
    # Hidden signals and repeats count as partners do, since only rounding decides which is which.
    for k in range(m + len(peaks)):
        i, j = (peak_of[k], k) if k < m else (k - m, signal_of[k - m])
        if min(i, j) >= 0 and (k < m or peak_of[j] != i):
            zc2, zh2 = squared_errors(peaks, i, signals, j, offsets)
            trust = peaks[i, WEIGHT] * peaks[i, REQUIRED] * 4 / (2 + zc2 + zh2)
            c, h = trust * signals[j, C_PRECISION] ** 2, trust * signals[j, H_PRECISION] ** 2
            c_sum, c_total = c_sum + c * (peaks[i, C] - signals[j, C]), c_total + c
            h_sum, h_total = h_sum + h * (peaks[i, H] - signals[j, H]), h_total + h
            solvated_sum += signals[j, SOLVATED] * h * (peaks[i, H] - signals[j, H])
            solvated_total += signals[j, SOLVATED] * h
    a, b, d = h_total + H_OFFSET_PPM**-2, solvated_total, solvated_total + SOLVENT_SHIFT_PPM**-2
    dh = (h_sum * d - solvated_sum * b) / (a * d - b * b)
    return c_sum / c_total, dh, (solvated_sum - b * dh) / d


@njit(cache=True, nogil=True, fastmath=True)
def match(
    peaks: np.ndarray, signals: np.ndarray, weights: np.ndarray, passes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Offsets]:
    """As `_match_once`, with the offsets fitted between the passes."""
    offsets = (0.0, 0.0, 0.0)
    while True:
        tally, signal_of, peak_of = _match_once(peaks, signals, weights, offsets)
        passes -= 1
        new = offsets
        for _ in range(3 if passes else 0):
            new = _fit_offsets(peaks, signals, signal_of, peak_of, new)
        moved = abs(new[1] - offsets[1]) + abs(new[2] - offsets[2])
        if abs(new[0] - offsets[0]) < 0.1 and moved < 0.015:
            return tally, signal_of, peak_of, offsets
        offsets = new


@njit(cache=True, nogil=True)
def tally_all(
    peaks: np.ndarray,
    mode: int,
    rows: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    passes: int,
) -> np.ndarray:
    """[molecules, N_TERMS]"""
    tallies = np.zeros((len(starts) - 1, N_TERMS))
    measured = max(1, int(peaks[:, REQUIRED].sum()))
    for m in range(len(starts) - 1):
        signals = list_signals(rows[starts[m] : starts[m + 1]], mode, measured)
        tally = match(peaks, signals, weights, passes)[0]
        for term in range(N_TERMS):
            tallies[m, term] = tally[term]
    return tallies
