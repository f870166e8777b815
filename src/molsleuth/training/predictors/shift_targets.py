"""Measured shifts as training targets, whether or not anyone assigned them to atoms."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numba import njit

from molsleuth.chem.graph import ELEMENT, HYDROGENS
from molsleuth.evaluation.labelled import peaks_of
from molsleuth.techniques.nmr.lap import assign

C, LOW_H, HIGH_H, ATOM, ATTACHED = range(5)
PROTON_WEIGHT = 8.0
"""An error of 1 ppm in 1H counts as this many ppm in 13C."""


def targets_of(row: Mapping[str, Any]) -> np.ndarray:
    """float32 [targets, 5]: C, LOW_H, HIGH_H, ATOM and ATTACHED hydrogens, NaN where unknown.

    A target with neither a carbon nor an atom is one loose proton.
    """
    targets = []
    protons = defaultdict(list)
    carbons = peaks_of(row, "c13")
    sites = {peak.get("site") for peak in carbons} - {None}
    for peak in peaks_of(row, "h1"):
        if peak.get("atom") is not None:
            protons["atom", peak["atom"]].append(peak["shift"])
        elif peak.get("site") in sites:
            protons["site", peak["site"]].append(peak["shift"])
        else:
            targets += [[None, peak["shift"], None, None, None]] * round(peak.get("n") or 1)
    for peak in carbons:
        atom = peak.get("atom")
        own = protons.pop(("site", peak.get("site")) if atom is None else ("atom", atom), [None])
        targets.append([peak["shift"], min(own), max(own), atom, peak.get("nh")])
    targets += [[None, min(own), max(own), atom, None] for (_, atom), own in protons.items()]
    if not targets:
        cross_peaks = defaultdict(list)
        for peak in row.get("hsqc") or ():
            cross_peaks[peak["c"]].append(peak["h"])
        targets = [[c, min(own), max(own), None, None] for c, own in cross_peaks.items()]
    return np.array(targets, np.float32).reshape(-1, 5)


@njit(cache=True)
def place_targets(
    predicted: np.ndarray,
    atoms: np.ndarray,
    neighbours: np.ndarray,
    first: np.ndarray,
    twin: np.ndarray,
    starts: np.ndarray,
    targets: np.ndarray,
    target_starts: np.ndarray,
) -> np.ndarray:
    """float32 [atoms, 3]: put each target on the allowed atom that is predicted nearest to it."""
    placed = np.full((len(atoms), 3), np.nan, np.float32)
    for m in range(len(starts) - 1):
        rows = slice(starts[m], starts[m + 1])
        own = targets[target_starts[m] : target_starts[m + 1]]
        loose = np.isnan(own[:, C]) & np.isnan(own[:, ATOM])
        is_first = first[rows] == np.arange(starts[m], starts[m + 1])
        parents = np.where(twin[rows] != 0, neighbours[rows, 0], -1)
        _place_sites(predicted[rows], atoms[rows], is_first, parents, own[~loose], placed[rows])
        _place_loose_protons(predicted[rows], atoms[rows], own[loose, LOW_H], placed[rows])
    return placed


@njit(cache=True)
def _place_sites(
    predicted: np.ndarray,
    atoms: np.ndarray,
    is_first: np.ndarray,
    twin_parents: np.ndarray,
    targets: np.ndarray,
    placed: np.ndarray,
) -> None:
    carbons = atoms[:, ELEMENT] == 6
    # A list with one line a signal must not spend two lines on equivalent atoms.
    by_signal = len(targets) <= np.sum(carbons & is_first)
    cost = np.zeros((len(targets), len(atoms)), np.float32)
    for t, target in enumerate(targets):
        for j in range(len(atoms)):
            if np.isnan(target[ATOM]):
                allowed = carbons[j] and (is_first[j] or not by_signal)
                allowed &= np.isnan(target[ATTACHED]) or target[ATTACHED] == atoms[j, HYDROGENS]
            else:
                atom = int(target[ATOM])
                allowed = j == atom or twin_parents[j] == twin_parents[atom] >= 0
            if allowed:
                cost[t, j] = -4000
                for k in range(3):
                    if not np.isnan(target[k]):
                        weight = PROTON_WEIGHT / 2 if k else 1.0
                        # A convex cost breaks the ties of absolute errors in favour of order.
                        cost[t, j] += (weight * abs(target[k] - predicted[j, k])) ** 1.3
    for t, j in enumerate(assign(cost)):
        if j >= 0:
            if carbons[j]:
                placed[j, C] = targets[t, C]
            if atoms[j, HYDROGENS]:
                placed[j, 1:] = targets[t, 1:3]


@njit(cache=True)
def _place_loose_protons(
    predicted: np.ndarray, atoms: np.ndarray, shifts: np.ndarray, placed: np.ndarray
) -> None:
    if not len(shifts):
        return
    free = [
        (j, LOW_H + k % 2)
        for j in range(len(atoms))
        for k in range(atoms[j, HYDROGENS])
        if np.isnan(placed[j, LOW_H])
    ]
    cost = np.zeros((len(shifts), len(free)), np.float32)
    for t, shift in enumerate(shifts):
        for f, (j, k) in enumerate(free):
            cost[t, f] = abs(shift - predicted[j, k]) ** 1.3 - 8
    for t, f in enumerate(assign(cost)):
        if f >= 0:
            placed[free[f][0], free[f][1]] = shifts[t]
