"""What a candidate's sites should show: its carbons with their protons, and its 1H signals."""

import numpy as np
from numba import njit

from molsleuth.models import sites as site
from molsleuth.techniques.nmr.observed import HETEROATOM

# The columns of a float32 table of signals. OTHER_H is the higher proton of a CH2, or else H.
C, H, OTHER_H, C_PRECISION, H_PRECISION, LOG_C_ERROR, LOG_H_ERROR = range(7)
HYDROGENS, VICINAL, WEIGHT, SITE = range(7, 11)
IS_METHYLENE, IS_FAINT, IS_TWIN = range(11, 14)
"""Both protons of a CH2; a quaternary carbon, OH or NH; one proton of a CH2."""
IS_SOLVATED = 14
"""Pyridine moves O-CH protons by half a ppm and others little, so in HSQC they shift as a group."""
REACH = 15
"""A peak beyond this squared number of expected errors is never its partner."""
COLUMNS = 16

C_NOISE_PPM, H_NOISE_PPM = 0.5, 0.05
"""Added to the predictor's own expected error: what a shift varies by between laboratories."""
_FAR, _SAME_PROTON = 20.0**2, 2.5**2


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _begin(signal: np.ndarray, rows: np.ndarray, number: int) -> None:
    """What both kinds of signal have."""
    r = rows[number]
    signal[HYDROGENS] = min(r[site.HYDROGENS], 3) if r[site.IS_CARBON] else HETEROATOM
    signal[VICINAL], signal[SITE] = min(r[site.VICINAL], 7), number
    signal[IS_FAINT] = not (r[site.HYDROGENS] and r[site.IS_CARBON])
    signal[WEIGHT], signal[REACH] = 1, _FAR
    if r[site.HYDROGENS]:
        error = r[site.H_ERROR] * site.H_UNIT + H_NOISE_PPM
        signal[H_PRECISION], signal[LOG_H_ERROR] = 1 / error, np.log(error / H_NOISE_PPM)


@njit(cache=True, nogil=True, fastmath=True)
def carbon_signals(rows: np.ndarray, with_quaternary: bool) -> np.ndarray:
    signals, used = np.zeros((len(rows), COLUMNS), np.float32), 0
    for number, r in enumerate(rows):
        if r[site.IS_CARBON] and (r[site.HYDROGENS] or with_quaternary):
            s, used = signals[used], used + 1
            _begin(s, rows, number)
            error = r[site.C_ERROR] * site.C_UNIT + C_NOISE_PPM
            s[C_PRECISION], s[LOG_C_ERROR] = 1 / error, np.log(error / C_NOISE_PPM)
            s[C], s[IS_METHYLENE] = r[site.C] * site.C_UNIT, r[site.HYDROGENS] == 2
            s[H], s[OTHER_H] = r[site.LOW_H] * site.H_UNIT, r[site.HIGH_H] * site.H_UNIT
            s[IS_SOLVATED] = abs(s[C] - 82) < 24
    return signals[:used]


@njit(cache=True, nogil=True, fastmath=True)
def proton_signals(rows: np.ndarray, per_signal: int, seen: np.ndarray) -> np.ndarray:
    """One for every `per_signal` protons; or if that is 0, one for each that can be distinct.

    `seen` is [shifts, 2], sorted: a site, and a shift at which the HSQC shows its protons. They
    must then be there in the 1H spectrum too, so that the two cannot contradict each other.
    """
    signals = np.zeros((count_protons(rows)[0] + len(rows), COLUMNS), np.float32)
    used = first = 0
    for number, r in enumerate(rows):
        is_twin, last = r[site.IS_CARBON] and r[site.HYDROGENS] == 2, first
        while last < len(seen) and seen[last, 0] == number:
            last += 1
        copies = max((r[site.HYDROGENS] > 0) + is_twin, last - first)
        if per_signal:
            copies = r[site.HYDROGENS] * r[site.COUNT] // per_signal
        for copy in range(copies):
            s, used = signals[used], used + 1
            _begin(s, rows, number)
            s[H], s[IS_TWIN] = r[site.LOW_H + copy % 2] * site.H_UNIT, is_twin
            s[WEIGHT] = 1 / np.sqrt(copies) if per_signal else 1
            if last > first:
                s[H] = seen[first + copy * (last - first) // copies, 1]
                s[H_PRECISION], s[LOG_H_ERROR], s[REACH] = 1 / H_NOISE_PPM, 0, _SAME_PROTON
            s[OTHER_H] = s[H]
        first = last
    return signals[:used]


@njit(cache=True, nogil=True)
def count_protons(rows: np.ndarray) -> tuple[int, int, int]:
    """All of them, those on carbon, and the greatest divisor of every site's."""
    total = on_carbon = divisor = 0
    for r in rows:
        count = r[site.HYDROGENS] * r[site.COUNT]
        total, on_carbon = total + count, on_carbon + count * r[site.IS_CARBON]
        while count:
            divisor, count = count, divisor % count
    return total, on_carbon, divisor
