"""Observed carbons and HMBC and COSY peaks, made up from a structure's predicted shifts.

They have the faults of real lists: overlap, lost and stray lines, gaps and artefacts.
"""

import numpy as np
from numba import njit
from numpy.random import normal, randint, random, uniform

from molsleuth.chem.graph import ELEMENT, HYDROGENS
from molsleuth.techniques.nmr.couplings import COSY_SHOWN, HMBC_SHOWN, chance_shown, proton_kind
from molsleuth.techniques.nmr.ties import carbons_only_in_hmbc

_BY_SIGN = (0b0001, 0b1010, 0b0100, 0b1010)
"""The hydrogen counts that an edited spectrum cannot tell from each count."""


@njit(cache=True, nogil=True)
def _between(low: float, high: float) -> float:
    """Even on a logarithmic scale."""
    return low * (high / low) ** random()


@njit(cache=True, nogil=True)
def _now_and_then(most: float) -> float:
    """How common a fault is in one sample; most have none of it."""
    return uniform(0, most) if random() < 0.15 else 0.0


@njit(cache=True, nogil=True)
def measured_shifts(
    atoms: np.ndarray, predicted: np.ndarray, first: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """float32 [atoms, 3] of 13C and two 1H shifts or NaN, and each atom's first equivalent."""
    shifts, first = np.full((len(atoms), 3), np.nan, np.float32), first.astype(np.int64)
    # These give the spread, in units of the expected error, of measured natural products.
    c_spread, h_spread = _between(0.55, 2.4), _between(0.6, 1.7)
    c_offset, h_offset = normal(0, 0.7), normal(0, 0.06)
    # Stereocentres and slow rotation set apart atoms that the graph calls equivalent.
    splitting, exchanging = (0.4 if random() < 0.12 else 0.0), random() < 0.6
    for i in range(len(atoms)):
        if first[i] != i:
            shifts[i] = shifts[first[i]]
            if random() < splitting:
                first[i] = i
                shifts[i, 0] += normal(0, 0.7)
                shifts[i, 1:] += normal(0, 0.05)
            continue
        c, low, high, c_error, h_error = predicted[i]
        is_carbon, hydrogens = atoms[i, ELEMENT] == 6, atoms[i, HYDROGENS]
        if is_carbon:
            shifts[i, 0] = c + c_offset + c_spread * c_error * np.random.standard_t(3)
        if hydrogens and (is_carbon or not exchanging):
            middle = (low + high) / 2 + h_offset + h_spread * h_error * np.random.standard_t(4)
            gap = (high - low) * _between(0.3, 2.2) + abs(normal(0, 0.1)) * (high - low > 0.04)
            if is_carbon and hydrogens == 2 and gap > 0.03 and random() > 0.08:
                shifts[i, 1], shifts[i, 2] = middle - gap / 2, middle + gap / 2
            else:
                shifts[i, 1] = middle + (0.0 if is_carbon else normal(0, 0.7))
    return shifts, first


@njit(cache=True, nogil=True)
def correlations(
    atoms: np.ndarray,
    distances: np.ndarray,
    shifts: np.ndarray,
    first: np.ndarray,
    is_hmbc: bool,
    scatter: float,
) -> np.ndarray:
    """float32 [peaks, 2]. `scatter` is 1 for a list that was picked with usual care."""
    n = len(atoms)
    nearest = np.full((n, n), 9)
    for i in range(n):
        for j in range(n):
            nearest[first[i], first[j]] = min(
                nearest[first[i], first[j]], distances[i, j] if i != j or not is_hmbc else 9
            )
    coverage = _between(0.35, 1.7) if is_hmbc else _between(0.4, 1.2)
    long_range = _between(0.3, 4.0)
    peaks, count = np.zeros((2 * n * n + 400, 2), np.float32), 0
    for j in range(n):
        for own in range(1, 3):
            if first[j] != j or np.isnan(shifts[j, own]):
                continue
            kind = proton_kind(atoms[j, ELEMENT], atoms[j, HYDROGENS], shifts[j, 0])
            strength = coverage * (_between(0.5, 1.6) if kind else 1.0)
            for i in range(n if is_hmbc else j + 1):
                apart = nearest[i, j]
                for column in range(0 if is_hmbc else 1, 1 if is_hmbc else 3):
                    if apart > 3 or np.isnan(shifts[i, column]) or (i == j and column >= own):
                        continue
                    if is_hmbc:
                        usual = HMBC_SHOWN[kind, apart] * (long_range if apart == 3 else 1.0)
                    else:
                        usual = COSY_SHOWN[apart] * (long_range / 2 if apart == 2 else 1.0)
                    if random() < chance_shown(usual, strength):
                        peaks[count, 0], peaks[count, 1] = shifts[i, column], shifts[j, own]
                        count += 1
    count = _add_artefacts(peaks, count, shifts, is_hmbc)
    c_scatter, h_scatter = 0.045 * scatter * _between(0.6, 1.6), 0.005 * scatter
    for peak in peaks[:count]:
        peak[0] += (c_scatter if is_hmbc else h_scatter) * np.random.standard_t(6)
        peak[1] += h_scatter * np.random.standard_t(6)
    return peaks[:count].copy()


@njit(cache=True, nogil=True)
def _add_artefacts(peaks: np.ndarray, count: int, shifts: np.ndarray, is_hmbc: bool) -> int:
    carbons, protons = shifts[:, 0].copy(), shifts[:, 1:].copy().ravel()
    carbons, protons = carbons[~np.isnan(carbons)], protons[~np.isnan(protons)]
    if not len(protons):
        return count
    share = uniform(0.05, 0.45) if random() < (0.25 if is_hmbc else 0.1) else uniform(0, 0.03)
    off_lines, added = random() ** 3, min(np.random.poisson(share * count), 400)
    for peak in peaks[count : count + added]:
        peak[0] = np.random.choice(carbons if is_hmbc else protons)
        peak[1] = np.random.choice(protons)
        if random() < off_lines:
            peak[0] = uniform(10, 200) if is_hmbc else uniform(0.5, 8)
        if random() < off_lines / 2:
            peak[1] = uniform(0.5, 8)
    return count + added


@njit(cache=True, nogil=True)
def observed_carbons(
    atoms: np.ndarray,
    shifts: np.ndarray,
    first: np.ndarray,
    hmbc: np.ndarray,
    has_c13: bool,
    has_hsqc: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The table that the lists would be joined into, and each atom's row of it or -1."""
    n = len(atoms)
    rows, row_of, count = np.full((2 * n + 8, 5), np.nan, np.float32), np.full(n, -1), 0
    edited = random() < 0.7
    # Hydrogen counts from the 13C list: none, a DEPT-135's, or exact ones.
    listed = has_c13 * (randint(1, 3) if random() < (0.15 if has_hsqc else 0.5) else 0)
    resolution = _between(0.02, 0.15 if has_c13 else 0.3)
    lost, lost_hsqc, unpaired = _now_and_then(0.2), _now_and_then(0.15), _now_and_then(0.3)
    for i in np.argsort(-atoms[:, HYDROGENS] + random(n)):
        if atoms[i, ELEMENT] != 6 or first[i] != i:
            continue
        hydrogens = min(atoms[i, HYDROGENS], 3)
        in_hsqc = has_hsqc and hydrogens > 0 and random() > lost_hsqc
        in_c13 = has_c13 and random() > (lost / 4 if hydrogens else lost)
        if not in_hsqc and not in_c13:
            continue
        row, allowed = rows[count], (0b1111, _BY_SIGN[hydrogens], 1 << hydrogens)[listed * in_c13]
        if in_hsqc:
            allowed &= _BY_SIGN[hydrogens] if edited else 0b1110
        row[0], row[1:3], row[3], row[4] = shifts[i, 0], np.nan, allowed, in_c13 or not has_c13
        if in_hsqc:
            row[1:3] = shifts[i, 1:]
        if not np.isnan(row[2]) and random() < 2 * lost_hsqc:
            row[1], row[2] = row[randint(1, 3)], np.nan
        row_of[i] = _joined(rows, count, resolution)
        count += row_of[i] == count
        if row_of[i] == count - 1 and not np.isnan(rows[count - 1, 2]) and random() < unpaired:
            rows[count] = row = rows[count - 1]
            rows[count, 0] += 0.0 if has_c13 else normal(0, 0.1)
            rows[count, 1], rows[count, 2], row[2] = row[2], np.nan, np.nan
            count += 1
    for _ in range(randint(1, 5) if random() < 0.15 else 0):
        shift = uniform(10, 180) if random() < 0.7 else rows[randint(max(count, 1)), 0] + normal()
        in_hsqc = has_hsqc and shift < 140 and (not has_c13 or random() < 0.5)
        if in_hsqc or (has_c13 and not np.isnan(shift)):
            row = rows[count]
            row[0], row[1:3], row[3], row[4] = shift, np.nan, 0b1111, random() < 0.7
            if in_hsqc:
                row[1] = shift / 18 + uniform(-0.3, 1)
                row[3] = _BY_SIGN[randint(1, 3)] if edited else 0b1110
            count += 1
    others = carbons_only_in_hmbc(hmbc, rows[:count, 0].copy(), has_c13)
    table = np.full((count + len(others), 5), np.nan, np.float32)
    table[:count] = rows[:count]
    table[count:, 0], table[count:, 3], table[count:, 4] = others, 0b1111, 0
    for i in range(n):
        if first[i] != i:
            row_of[i] = row_of[first[i]]
        elif atoms[i, ELEMENT] == 6 and row_of[i] < 0 and len(table):
            gaps = np.abs(table[:, 0] - shifts[i, 0])
            row_of[i] = np.argmin(gaps) if gaps.min() < 0.35 else -1
    return table, row_of


@njit(cache=True, nogil=True)
def _joined(rows: np.ndarray, new: int, resolution: float) -> int:
    """The earlier row that hides the new one, if any. Overlapping CH2 groups may trade protons."""
    row = rows[new]
    for earlier in range(new):
        other = rows[earlier]
        if abs(other[0] - row[0]) > resolution:
            continue
        if np.isnan(row[1]):
            return earlier
        if np.isnan(other[1]):
            other[:] = row
            return earlier
        both = int(row[3]) & int(other[3])
        if np.isnan(row[2]) and np.isnan(other[2]):
            if both and abs(row[1] - other[1]) < 0.015:
                return earlier
            if both & 0b0100 and random() < 0.7:
                other[2] = row[1]
                return earlier
        elif both & 0b0100 and random() < 0.6:
            mine, theirs = (1 if np.isnan(row[2]) else randint(1, 3)), 1
            row[mine], other[theirs] = other[theirs], row[mine]
    return new
