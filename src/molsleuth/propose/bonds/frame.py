"""A molecule as the bond network sees it: a frame of atoms, without oxygen and halogens.

Nothing in a spectrum tells one oxygen from the next, so each would take a step of its own to
place. Instead one at an end is part of its neighbour's atom type, and one in a chain is a kind of
link between its two neighbours.
"""

import numpy as np
from numba import njit

from molsleuth.chem.editing import ROOM, copy_out
from molsleuth.chem.graph import CHARGE, ELEMENT, HYDROGENS, MAX_BONDS

# An atom type is a row that begins as one of `Graphs.atoms`. PI and DEGREE count its bonds within
# the frame, and the other columns the groups that end on it.
PI, DEGREE, OXO, HYDROXY, OXIDE, HYDROPEROXY, FLUORO, CHLORO, BROMO, IODO = range(3, 13)
TYPE_COLUMNS = 13
HALOGENS = (9, 17, 35, 53)
NO_LINK, BOND, ETHER, EPOXIDE, PEROXIDE = range(5)
LINKS = 5
"""An epoxide is a bond and an ether at once."""
LINK_DEGREE = np.array([0, 1, 1, 2, 1])
LINK_OXYGENS = np.array([0, 0, 1, 1, 2])
LINK_LENGTH = np.array([0, 1, 2, 1, 3])


@njit(cache=True, nogil=True, inline="always")
def in_frame(element: int) -> bool:
    return element != 8 and element not in HALOGENS


@njit(cache=True, nogil=True)
def oxygens_of(row: np.ndarray) -> int:
    return row[OXO] + row[HYDROXY] + row[OXIDE] + 2 * row[HYDROPEROXY]


@njit(cache=True, nogil=True)
def hydrogens_of(row: np.ndarray) -> int:
    return row[HYDROGENS] + row[HYDROXY] + row[HYDROPEROXY]


@njit(cache=True, nogil=True)
def fold(
    atoms: np.ndarray, neighbours: np.ndarray, orders: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    """One molecule's type rows (zero outside the frame) and links, and whether they say it all."""
    n = len(atoms)
    rows, links = np.zeros((n, TYPE_COLUMNS), np.int8), np.zeros((n, n), np.int8)
    whole = True
    for i in range(n):
        if not in_frame(atoms[i, ELEMENT]):
            continue
        rows[i, :PI] = atoms[i, :PI]
        for slot in range(MAX_BONDS):
            previous, j, oxygens = i, neighbours[i, slot], 0
            if j < 0:
                break
            while atoms[j, ELEMENT] == 8 and neighbours[j, 1] >= 0 and oxygens < 3:
                whole &= atoms[j, CHARGE] == 0
                previous, j = j, neighbours[j, 1 if neighbours[j, 0] == previous else 0]
                oxygens += 1
            element = atoms[j, ELEMENT]
            if in_frame(element) and oxygens < 3 and j != i:
                link = (BOND, ETHER, PEROXIDE)[oxygens]
                whole &= links[i, j] == NO_LINK or links[i, j] + link == EPOXIDE
                links[i, j] += link
                rows[i, DEGREE] += 1
                rows[i, PI] += orders[i, slot] - 1
            elif element == 8 and oxygens == 0 and atoms[j, CHARGE] <= 0:
                hydroxy = OXIDE if atoms[j, CHARGE] else HYDROXY
                rows[i, OXO if orders[i, slot] == 2 else hydroxy] += 1
                whole &= orders[i, slot] + atoms[j, HYDROGENS] - atoms[j, CHARGE] == 2
            elif element == 8 and oxygens == 1 and atoms[j, HYDROGENS] == 1:
                rows[i, HYDROPEROXY] += 1
            elif element in HALOGENS and oxygens == 0 and neighbours[j, 1] < 0:
                for k in range(4):
                    rows[i, FLUORO + k] += element == HALOGENS[k]
            else:
                whole = False
    return rows, links, whole


@njit(cache=True, nogil=True)
def unfold(
    rows: np.ndarray, links: np.ndarray, own: np.ndarray, neighbours: np.ndarray, orders: np.ndarray
) -> int:
    """Write a frame as one molecule of `Graphs`, in arrays with room to spare.

    Returns how many atoms it has, or 0 if it is in pieces. An atom that lacks a link or a partner
    for a double bond gets hydrogens instead, so the formula may be another than was meant.
    """
    atoms, bonds = np.zeros((ROOM, 4), np.int8), np.zeros((ROOM, ROOM), np.int8)
    n = frame = len(rows)
    atoms[:frame, :PI] = rows[:, :PI]
    for i in range(frame):
        atoms[i, HYDROGENS] += rows[i, DEGREE] + rows[i, PI]
        for column in range(OXO, TYPE_COLUMNS):
            for _ in range(rows[i, column]):
                if n + 2 > len(own):
                    return 0
                end = i
                if column == HYDROPEROXY:
                    end, n = n, _append(atoms, bonds, n, 8, i, 1)
                element = 8 if column < FLUORO else HALOGENS[column - FLUORO]
                atoms[n, CHARGE] = -1 if column == OXIDE else 0
                atoms[n, HYDROGENS] = column in (HYDROXY, HYDROPEROXY)
                n = _append(atoms, bonds, n, element, end, 2 if column == OXO else 1)
        for j in range(frame):
            link = links[i, j]
            atoms[i, HYDROGENS] -= LINK_DEGREE[link]
            bonds[i, j] = LINK_LENGTH[link] == 1
            if j < i and LINK_OXYGENS[link]:
                if n + 2 > len(own):
                    return 0
                end = i
                for _ in range(LINK_OXYGENS[link]):
                    end, n = n, _append(atoms, bonds, n, 8, end, 1)
                bonds[end, j] = bonds[j, end] = 1
    draw_double_bonds(atoms, bonds, rows[:, PI].astype(np.int64))
    return n if n < 64 and copy_out(atoms, bonds, own[:n], neighbours[:n], orders[:n]) else 0


@njit(cache=True, nogil=True)
def _append(atoms: np.ndarray, bonds: np.ndarray, n: int, element: int, to: int, order: int) -> int:
    atoms[n, ELEMENT] = element
    bonds[n, to] = bonds[to, n] = order
    return n + 1


@njit(cache=True, nogil=True)
def draw_double_bonds(atoms: np.ndarray, bonds: np.ndarray, wanted: np.ndarray) -> None:
    """Pair the atoms that want a π bond, those with fewest partners first; try a few times."""
    n = len(wanted)
    best, fewest_left = np.zeros((n, n), np.int8), wanted.sum() + 1
    for _ in range(8):
        left, pi = wanted.copy(), np.zeros((n, n), np.int8)
        while True:
            a, b, fewest = -1, -1, 99.0
            for atom in np.flatnonzero(left):
                partners = np.flatnonzero((bonds[atom, :n] > 0) & (left > 0) & (pi[atom] < 2))
                rank = len(partners) + np.random.random()
                if len(partners) and rank < fewest:
                    a, b, fewest = int(atom), partners[np.random.randint(len(partners))], rank
            if a < 0:
                break
            pi[a, b] = pi[b, a] = pi[a, b] + 1
            left[a], left[b] = left[a] - 1, left[b] - 1
        if left.sum() < fewest_left:
            best, fewest_left = pi, left.sum()
        if fewest_left < 2:
            break
    for i in range(n):
        for j in range(n):
            bonds[i, j] += best[i, j]
            atoms[i, HYDROGENS] -= best[i, j]
