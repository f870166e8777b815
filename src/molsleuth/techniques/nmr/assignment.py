"""One candidate's assignment: the observed carbons first, and then the 1H signals to suit them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from molsleuth.techniques.nmr import observed as o
from molsleuth.techniques.nmr import signals as s
from molsleuth.techniques.nmr.pairing import (
    INTEGRAL_MISFIT,
    N_PENALTIES,
    RESCALED,
    Pairing,
    links_of,
    pair,
)

PASSES = 4
_MOST_PROTONS = 400


class Lists(NamedTuple):
    """What compiled code needs of a sample."""

    carbons: np.ndarray
    protons: np.ndarray
    weights: np.ndarray
    """[2, N_PENALTIES]: for pairing the carbons, and the protons."""
    shows_quaternary: bool
    hsqc_h_offset: float


@njit(cache=True, nogil=True)
def assign_all(lists: Lists, sites: np.ndarray, starts: np.ndarray, passes: int) -> np.ndarray:
    """[molecules, 2, N_PENALTIES]"""
    penalties = np.zeros((len(starts) - 1, 2, N_PENALTIES))
    for m in range(len(starts) - 1):
        carbons, protons = assign_one(lists, sites[starts[m] : starts[m + 1]], passes)
        for kind in range(N_PENALTIES):
            penalties[m, 0, kind] = carbons.penalties[kind]
            penalties[m, 1, kind] = protons.penalties[kind]
    return penalties


@njit(cache=True, nogil=True)
def assign_one(lists: Lists, sites: np.ndarray, passes: int) -> tuple[Pairing, Pairing]:
    """A list that the sample lacks is paired with nothing."""
    matched = sites if len(lists.carbons) else sites[:0]
    signals = s.carbon_signals(matched, lists.shows_quaternary)
    carbons = pair(lists.carbons, signals, lists.weights[0], passes)
    if not len(lists.protons):
        return carbons, _unpaired(lists.protons, signals)
    seen = _seen_in_hsqc(carbons, lists.hsqc_h_offset)
    return carbons, _assign_protons(lists.protons, sites, seen, lists.weights[1], passes)


@njit(cache=True, nogil=True)
def _seen_in_hsqc(carbons: Pairing, offset: float) -> np.ndarray:
    """As `proton_signals` takes it."""
    links, rows, signals = links_of(carbons), carbons.rows, carbons.signals
    seen, used = np.empty((2 * len(links), 2)), 0
    for k in range(len(links)):
        i, j = links[k, 0], links[k, 1]
        is_pair = rows[i, o.PROTONS] == 2 and signals[j, s.IS_METHYLENE]
        for side in range((1 + is_pair) if rows[i, o.PROTONS] and signals[j, s.HYDROGENS] else 0):
            new, used = (signals[j, s.SITE], rows[i, o.H + side] - offset), used + 1
            place = used - 1
            while place and (seen[place - 1, 0], seen[place - 1, 1]) > new:
                seen[place, 0], seen[place, 1] = seen[place - 1, 0], seen[place - 1, 1]
                place -= 1
            seen[place, 0], seen[place, 1] = new
    return seen[:used]


@njit(cache=True, nogil=True)
def _assign_protons(
    peaks: np.ndarray, sites: np.ndarray, seen: np.ndarray, weights: np.ndarray, passes: int
) -> Pairing:
    """With integrals, protons are paired one by one, at the scale that suits the candidate."""
    area, is_counted = 0.0, True
    for peak in peaks:
        area, is_counted = area + peak[o.INTEGRAL], is_counted and not peak[o.INTEGRAL_ERROR]
    total, on_carbon, divisor = s.count_protons(sites)
    if not area or (is_counted and area > _MOST_PROTONS):
        return pair(peaks, s.proton_signals(sites, np.int64(0), seen), weights, passes)
    best, least = _unpaired(peaks, peaks), np.inf
    for trial, protons in enumerate((area, float(total), float(on_carbon))):
        scale, is_rescaled = max(protons, 1.0) / area, abs(protons / area - 1) > 0.03
        if trial and (is_counted or not is_rescaled or (trial == 2 and on_carbon == total)):
            continue
        if not trial and area > _MOST_PROTONS:
            continue
        # Even counts are only ratios: diethyl ether may be given as 2 to 3.
        per_signal = int(total / (area * scale) + 0.5)
        if per_signal < 2 or divisor % per_signal:
            per_signal = 1
        rows, misfit = _single_protons(peaks, scale)
        found = pair(rows, s.proton_signals(sites, per_signal, seen), weights, passes)
        found.penalties[INTEGRAL_MISFIT], found.penalties[RESCALED] = misfit, trial > 0
        cost = 0.0
        for kind in range(N_PENALTIES):
            cost += found.penalties[kind] * weights[kind]
        if cost < least:
            best, least = found, cost
    return best


@njit(cache=True, nogil=True)
def _unpaired(rows: np.ndarray, signals: np.ndarray) -> Pairing:
    none = np.zeros(0, np.int64)
    return Pairing(rows[:0], signals[:0], none, none, np.zeros(N_PENALTIES), (0.0, 0.0, 0.0))


@njit(cache=True, nogil=True)
def _single_protons(peaks: np.ndarray, scale: float) -> tuple[np.ndarray, float]:
    """A row for each proton that a peak may hold, and how far the integrals are from whole."""
    room = 0
    for peak in peaks:
        room += 4 + int((peak[o.INTEGRAL] + peak[o.INTEGRAL_ERROR]) * scale)
    rows, used, misfit = np.empty((room, o.COLUMNS), np.float32), 0, 0.0
    for peak in peaks:
        protons, error = peak[o.INTEGRAL] * scale, peak[o.INTEGRAL_ERROR] * scale
        whole, most = int(protons + 0.5), int(protons + error + 0.5)
        # A sure signal is a proton at any scale, or having few protons would excuse a candidate.
        fewest = max(int(protons - error + 0.5), int(error < 0.45 * protons))
        whole = max(whole, fewest)
        if not protons:  # Among integrated peaks, it is one proton and perhaps two more.
            fewest, most = 1, 3
        elif error:
            misfit += np.log1p(((protons - whole) / (error + 0.05)) ** 2)
        for copy in range(max(most, 1)):
            for column in range(o.COLUMNS):
                rows[used, column] = peak[column]
            rows[used, o.REQUIRED] *= copy < fewest
            rows[used, o.WEIGHT] = max(whole, 1) ** -0.5
            used += 1
    return rows[:used], misfit
