"""What the bond network is told: the spectra, the formula, and the drawing so far."""

from typing import NamedTuple

import numpy as np
from numba import njit

from molsleuth.chem.graph import ELEMENT
from molsleuth.propose.bonds.frame import (
    DEGREE,
    FLUORO,
    HALOGENS,
    LINK_DEGREE,
    LINK_LENGTH,
    LINK_OXYGENS,
    OXO,
    PI,
    hydrogens_of,
    oxygens_of,
)
from molsleuth.techniques.nmr.ties import CHOICES, Ties

ONE = 48
"""Features are bytes, in which this stands for 1."""
MOST_TYPES = 128
MOST_COPIES = 8
"""A line stands for fewer carbons than this, and fewer than this are taken to have no line."""
ATOM_FEATURES, PAIR_FEATURES = 544, 32
FAR = 99
_ELEMENTS = (6, 7, 16, 15, 5, 14)


class Problem(NamedTuple):
    carbons: np.ndarray
    """float32 [lines, 5]: the observed carbons."""
    ties: Ties
    formula: np.ndarray
    """int64 [128]: atoms by atomic number, and the charge at 0."""
    has_c13: bool
    atom_types: np.ndarray
    """int8 [types, TYPE_COLUMNS]: those that the network knows."""


class Drawing(NamedTuple):
    """A frame, finished or not. Carbons of one line follow each other."""

    elements: np.ndarray
    lines: np.ndarray
    """int64 [atoms]: each one's observed carbon, or -1."""
    types: np.ndarray
    """int64 [atoms]: rows of `atom_types`, or -1 while that is open."""
    links: np.ndarray
    """int8 [atoms, atoms]: those drawn so far."""


@njit(cache=True, nogil=True)
def blank_drawing(counts: np.ndarray, unseen: int, formula: np.ndarray) -> Drawing:
    """`counts` carbons for each line, `unseen` with none, and the rest of the formula's frame."""
    others = formula.copy()
    for element in (0, 1, 6, 8, *HALOGENS):
        others[element] = 0
    seen = counts.sum()
    elements = np.concatenate((np.full(seen + unseen, 6), np.repeat(np.arange(128), others)))
    n = len(elements)
    lines = np.full(n, -1)
    lines[:seen] = np.repeat(np.arange(len(counts)), counts)
    return Drawing(elements, lines, np.full(n, -1), np.zeros((n, n), np.int8))


@njit(cache=True, nogil=True)
def count_copies(row_of: np.ndarray, lines: int) -> np.ndarray:
    """How many atoms have each line. Those past the most that one may have lose theirs."""
    counts = np.zeros(lines, np.int64)
    for atom, line in enumerate(row_of):
        if line >= 0 and counts[line] == MOST_COPIES - 1:
            row_of[atom] = -1
        elif line >= 0:
            counts[line] += 1
    return counts


@njit(cache=True, nogil=True)
def atoms_of(
    drawing: Drawing, atoms: np.ndarray, neighbours: np.ndarray, row_of: np.ndarray
) -> np.ndarray:
    """Which atom each of the drawing's is, or -1 for a stray line.

    They are dealt out breadth first, so that the first carbons of all lines lie in the same half
    of a symmetric molecule, and the network can draw a whole half at once.
    """
    order, queued = [np.random.randint(len(atoms))], np.zeros(len(atoms), np.bool_)
    queued[order[0]] = True
    for k in range(len(atoms)):
        for j in neighbours[order[k]]:
            if j >= 0 and not queued[j]:
                queued[j] = True
                order.append(j + 0)  # As wide as the first.
    atom_of = np.full(len(drawing.lines), -1)
    for atom in order:
        for i in range(len(atom_of)):
            fits = drawing.elements[i] == atoms[atom, ELEMENT] and drawing.lines[i] == row_of[atom]
            if fits and atom_of[i] < 0:
                atom_of[i] = atom
                break
    return atom_of


@njit(cache=True, nogil=True)
def distances_in(links: np.ndarray) -> np.ndarray:
    """In bonds, counting those of the oxygens in links; FAR between pieces."""
    n = len(links)
    distances = np.empty((n, n), np.int16)
    for i in range(n):
        for j in range(n):
            distances[i, j] = 0 if i == j else LINK_LENGTH[links[i, j]] or FAR
    for k in range(n):
        for i in range(n):
            first = distances[i, k]
            if first < FAR:
                for j in range(n):
                    distances[i, j] = min(distances[i, j], first + distances[k, j])
    return distances


@njit(cache=True, nogil=True)
def left_to_place(problem: Problem, drawing: Drawing) -> np.ndarray:
    """The formula, less the hydrogens, oxygens and halogens that have been drawn."""
    left = problem.formula.copy()
    for i in range(len(drawing.types)):
        for j in range(i):
            left[8] -= LINK_OXYGENS[drawing.links[i, j]]
        if drawing.types[i] >= 0:
            row = problem.atom_types[drawing.types[i]]
            left[1] -= hydrogens_of(row)
            left[8] -= oxygens_of(row)
            for k in range(4):
                left[HALOGENS[k]] -= row[FLUORO + k]
    return left


@njit(cache=True, nogil=True)
def describe(
    problem: Problem, drawing: Drawing, counting: bool, atoms: np.ndarray, pairs: np.ndarray
) -> None:
    """Fill uint8 [atoms, ATOM_FEATURES] and [atoms, atoms, PAIR_FEATURES]; spare rows stay zero.

    While `counting`, the drawing has one carbon a line, and it is asked how many there really are.
    """
    atoms[:], pairs[:] = 0, 0
    distances = distances_in(drawing.links)
    evidence = _evidence(problem, drawing, distances)
    _describe_pairs(problem, drawing, distances, evidence, pairs)
    at = _describe_whole(problem, drawing, distances, atoms[0])
    for i in range(len(drawing.lines)):
        atoms[i, :at] = atoms[0, :at]
        _describe_atom(problem, drawing, counting, evidence, i, atoms[i, at:])


@njit(cache=True, nogil=True, inline="always")
def _byte(value: float) -> int:
    return min(int(value * ONE + 0.5), 255)


@njit(cache=True, nogil=True, inline="always")
def _one_hot(row: np.ndarray, at: int, value: float, size: int) -> int:
    """A fraction is shared between two columns. Returns where the next feature begins."""
    if not np.isnan(value):
        place = min(max(value, 0.0), size - 1.0)
        low = min(int(place), size - 2)
        row[at + low], row[at + low + 1] = _byte(low + 1 - place), _byte(place - low)
    return at + size


@njit(cache=True, nogil=True)
def _evidence(problem: Problem, drawing: Drawing, distances: np.ndarray) -> np.ndarray:
    """[HMBC or COSY, 3, owner, owner]: peaks in all, those unexplained, and the surest one."""
    ties, lines = problem.ties, drawing.lines
    size = len(problem.carbons) + len(ties.loose)
    nearest = np.full((size, size), FAR)
    for i in range(len(lines)):
        for j in range(len(lines)):
            if lines[i] >= 0 and lines[j] >= 0:
                nearest[lines[i], lines[j]] = min(nearest[lines[i], lines[j]], distances[i, j])
    evidence = np.zeros((2, 3, size, size), np.float32)
    for peak in range(len(ties.owners)):
        kind, explained = int(peak >= ties.hmbc), 0.0
        for stage in range(2):
            for first in range(CHOICES):
                for second in range(CHOICES):
                    a, b = ties.owners[peak, 0, first], ties.owners[peak, 1, second]
                    if a < 0 or b < 0:
                        break
                    share = ties.shares[peak, 0, first] * ties.shares[peak, 1, second]
                    if stage == 0:
                        explained += share * (1 - kind <= nearest[a, b] <= 2 - kind)
                        continue
                    for _ in range(1 + kind):
                        evidence[kind, 0, a, b] += share
                        evidence[kind, 1, a, b] += share * max(0.0, 1 - 4 * explained)
                        evidence[kind, 2, a, b] = max(evidence[kind, 2, a, b], share)
                        a, b = b, a
    return evidence


@njit(cache=True, nogil=True)
def _describe_pairs(
    problem: Problem,
    drawing: Drawing,
    distances: np.ndarray,
    evidence: np.ndarray,
    pairs: np.ndarray,
) -> None:
    carbons, lines = problem.carbons, drawing.lines
    for i in range(len(lines)):
        for j in range(len(lines)):
            a, b, apart = lines[i], lines[j], distances[i, j]
            pairs[i, j, drawing.links[i, j]] = ONE
            pairs[i, j, 5 + (9 if apart == FAR else min(apart, 8))] = ONE
            if a < 0 or b < 0:
                continue
            for k in range(3):
                pairs[i, j, 15 + k] = _byte(evidence[0, k, a, b])
                pairs[i, j, 18 + k] = _byte(evidence[0, k, b, a])
                pairs[i, j, 21 + k] = _byte(evidence[1, k, a, b])
            # Carbons that correlate with the same OH or NH are near to it, and so to each other.
            for k in range(4):
                shared = 0.0
                for proton in range(len(carbons), evidence.shape[2]):
                    shared += evidence[k // 2, 2, a, proton] * evidence[k % 2, 2, b, proton]
                pairs[i, j, 24 + k] = _byte(shared)
            pairs[i, j, 28] = ONE * (a == b)
            pairs[i, j, 29] = ONE * (a == b and i < j)
            pairs[i, j, 30] = _byte(max(0.0, 1 - abs(carbons[a, 0] - carbons[b, 0])))
            gap = 1.0
            for first in range(1, 3):
                for second in range(1, 3):
                    if abs(carbons[a, first] - carbons[b, second]) < gap:
                        gap = abs(carbons[a, first] - carbons[b, second])
            pairs[i, j, 31] = _byte(max(0.0, 1 - gap / 0.06))


@njit(cache=True, nogil=True)
def _describe_whole(
    problem: Problem, drawing: Drawing, distances: np.ndarray, row: np.ndarray
) -> int:
    formula, carbons, ties, n = problem.formula, problem.carbons, problem.ties, len(drawing.lines)
    left, protons = left_to_place(problem, drawing), (~np.isnan(carbons[:, 1:3])).sum()
    # In halves, as hydrogens are.
    unsaturation = 2 + 2 * (formula[6] + formula[14]) + formula[0] - formula[1]
    unsaturation += formula[5] + formula[7] + formula[15]
    for halogen in HALOGENS:
        unsaturation -= formula[halogen]
    drawn = pieces = 0
    for i in range(n):
        pieces += not (distances[i, :i] < FAR).any()
        for j in range(n):
            drawn += LINK_DEGREE[drawing.links[i, j]]
        if drawing.types[i] >= 0:
            own = problem.atom_types[drawing.types[i]]
            drawn += own[PI] + 2 * own[OXO] * (own[ELEMENT] < 8)
    at = _one_hot(row, 0, 1.0, 2)
    for flag in (problem.has_c13, protons > 0, ties.hmbc > 0, len(ties.owners) > ties.hmbc):
        at = _one_hot(row, at, 1.0 * flag, 2)
    for value, size in (
        (2.0 * ties.hmbc / max(protons, 1), 10),
        (4.0 * (len(ties.owners) - ties.hmbc) / max(protons, 1), 6),
        (formula[6] - len(carbons) + 5.0, 20),
        (formula[6] / max(len(carbons), 1) * 4 - 3, 10),
        (formula[6] / 5, 10),
        (formula[0] + 1.0, 3),
        (formula[1] / 8, 10),
        (formula[7] * 1.0, 6),
        (formula[8] / 2, 8),
        (unsaturation / 4, 10),
        ((unsaturation - drawn + 2 * (n - pieces)) / 2 + 1, 16),
        (pieces - 1.0, 8),
        (left[1] * 1.0, 8),
        (left[1] / 6, 12),
        (left[8] * 1.0, 16),
        (left[9] * 1.0, 7),
        (left[17] * 1.0, 4),
        (left[35] * 1.0, 4),
        (left[53] * 1.0, 3),
    ):
        at = _one_hot(row, at, value, size)
    return at


@njit(cache=True, nogil=True)
def _describe_atom(
    problem: Problem,
    drawing: Drawing,
    counting: bool,
    evidence: np.ndarray,
    i: int,
    row: np.ndarray,
) -> None:
    line, own, lines = drawing.lines[i], drawing.types[i], len(problem.carbons)
    degree = 0
    for link in drawing.links[i]:
        degree += LINK_DEGREE[link]
    for k in range(len(_ELEMENTS)):
        row[k] = ONE * (drawing.elements[i] == _ELEMENTS[k])
    at = _one_hot(row, len(_ELEMENTS), 1.0 * counting, 2)
    at = _one_hot(row, at, 1.0 * degree, 5)
    at = _one_hot(row, at, 0.0 if own < 0 else 1.0 + problem.atom_types[own, DEGREE] - degree, 6)
    at = _one_hot(row, at, np.nan if own < 0 else 1.0 * own, MOST_TYPES)
    if line < 0:
        return
    shift, low, high, hydrogens, required = problem.carbons[line, :5]
    copies = drawing.lines == line
    at = _one_hot(row, at, copies.sum() - 1.0, 6)
    at = _one_hot(row, at, 1.0 * copies[:i].sum(), 6)
    at = _one_hot(row, at, 1.0 * required, 2)
    for count in range(4):
        row[at + count] = ONE * (int(hydrogens) >> count & 1)
    at = _one_hot(row, at + 4, 2.0 - np.isnan(low) - np.isnan(high), 3)
    at = _one_hot(row, at, shift / 3.5, 64)
    at = _one_hot(row, at, shift / 20, 12)
    high = low if np.isnan(high) else high
    at = _one_hot(row, at, min(low, high) / 0.3, 36)
    at = _one_hot(row, at, max(low, high) / 0.3, 36)
    at = _one_hot(row, at, abs(high - low) / 0.2, 5)
    for kind in range(2):
        for proton in range(len(problem.ties.loose)):
            column = at + min(max(int(problem.ties.loose[proton] / 1.5), 0), 9)
            row[column] = max(row[column], _byte(evidence[kind, 2, line, lines + proton]))
        at += 10
        row[at] = _byte(evidence[kind, 0, line].sum() / 3)
        row[at + 1] = _byte(evidence[kind, 0, :, line].sum() / 3)
        at += 2
