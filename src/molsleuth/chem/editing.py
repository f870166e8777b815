"""A molecule being edited inside a compiled loop, and the edits that bring it to a formula.

It is a table of atoms as in `Graphs`, a matrix of bond orders, and the number of atoms in
use. Every edit trades bonds against hydrogens, so each atom keeps the valence that it came with.
"""

import numpy as np
from numba import njit

from molsleuth.chem.graph import CHARGE, ELEMENT, HYDROGENS, MAX_BONDS
from molsleuth.chem.structure import VALENCES

ROOM = 128
VALENCE = np.zeros(128, np.int64)
for _valence, _elements in VALENCES.items():
    VALENCE[list(_elements)] = _valence


@njit(cache=True, nogil=True)
def pick(count: int) -> int:
    return int(np.random.random() * count)


@njit(cache=True, nogil=True)
def room_for(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first three fields of `Graphs`, for so many atoms."""
    shape = (count, MAX_BONDS)
    return np.zeros((count, 4), np.int8), np.zeros(shape, np.int16), np.zeros(shape, np.int8)


@njit(cache=True, nogil=True)
def change_bond(atoms: np.ndarray, bonds: np.ndarray, a: int, b: int, change: int) -> None:
    bonds[a, b] += change
    bonds[b, a] += change
    atoms[a, HYDROGENS] -= change
    atoms[b, HYDROGENS] -= change


@njit(cache=True, nogil=True)
def is_ordinary(atoms: np.ndarray, bonds: np.ndarray, n: int, a: int) -> bool:
    """Neutral and of the usual valence, so that another element can take its place."""
    valence = np.int64(atoms[a, HYDROGENS])
    for b in range(n):
        valence += bonds[a, b]
    return atoms[a, CHARGE] == 0 and valence == VALENCE[atoms[a, ELEMENT]]


@njit(cache=True, nogil=True)
def pick_neighbour(bonds: np.ndarray, n: int, a: int) -> int:
    """-1 if there is none."""
    chosen, seen = -1, 0
    for b in range(n):
        if bonds[a, b]:
            seen += 1
            if seen == 1 or pick(seen) == 0:
                chosen = b
    return chosen


@njit(cache=True, nogil=True)
def pick_with_hydrogen(atoms: np.ndarray, n: int, other_than: int) -> int:
    for _ in range(3 * n):
        a = pick(n)
        if atoms[a, HYDROGENS] > 0 and a != other_than:
            return a
    return -1


@njit(cache=True, nogil=True)
def copy_in(
    atoms: np.ndarray,
    bonds: np.ndarray,
    n: int,
    own: np.ndarray,
    neighbours: np.ndarray,
    orders: np.ndarray,
    members: int,
) -> int:
    """Append the atoms of one molecule whose bits are set; bonds to its others become hydrogens."""
    place = np.full(len(own), -1, np.int64)
    for i in range(len(own)):
        if members >> i & 1:
            place[i] = n
            _new_atom(atoms, bonds, n, own[i, ELEMENT], own[i, CHARGE], own[i, HYDROGENS])
            for slot in range(MAX_BONDS):
                j = neighbours[i, slot]
                if j >= 0 and place[j] >= 0:
                    bonds[n, place[j]] = bonds[place[j], n] = orders[i, slot]
                elif j >= 0 and not members >> j & 1:
                    atoms[n, HYDROGENS] += orders[i, slot]
            n += 1
    return n


@njit(cache=True, nogil=True)
def copy_out(
    atoms: np.ndarray,
    bonds: np.ndarray,
    own: np.ndarray,
    neighbours: np.ndarray,
    orders: np.ndarray,
) -> bool:
    """Write the molecule as one molecule of `Graphs`, and say whether it is one."""
    n = len(own)
    for i in range(n):
        slot = 0
        for j in range(n):
            if bonds[i, j]:
                if slot == MAX_BONDS or i == j or not 0 < bonds[i, j] <= 3:
                    return False
                neighbours[i, slot], orders[i, slot] = j, bonds[i, j]
                slot += 1
        for rest in range(slot, MAX_BONDS):
            neighbours[i, rest], orders[i, rest] = -1, 0
        for k in range(4):
            own[i, k] = atoms[i, k]
        if atoms[i, HYDROGENS] < 0:
            return False
    return reached(neighbours, 0, -1) == (1 << n) - 1


@njit(cache=True, nogil=True)
def reached(neighbours: np.ndarray, start: int, not_towards: int) -> int:
    """The bits of the atoms that can be reached without the bond from `start` to `not_towards`."""
    found, spread = 1 << start, 0
    while found != spread:
        for i in range(len(neighbours)):
            if (found & ~spread) >> i & 1:
                spread |= 1 << i
                for slot in range(MAX_BONDS):
                    j = neighbours[i, slot]
                    if j >= 0 and not (i == start and j == not_towards):
                        found |= 1 << j
    return found


@njit(cache=True, nogil=True)
def _new_atom(
    atoms: np.ndarray, bonds: np.ndarray, n: int, element: int, charge: int, hydrogens: int
) -> None:
    atoms[n, ELEMENT], atoms[n, CHARGE], atoms[n, HYDROGENS] = element, charge, hydrogens
    for j in range(n + 1):
        bonds[n, j] = bonds[j, n] = 0


@njit(cache=True, nogil=True)
def detach(atoms: np.ndarray, bonds: np.ndarray, n: int, a: int) -> bool:
    """Free an atom at an end or in a chain, whose two neighbours are then joined."""
    first = second = -1
    for b in range(n):
        if bonds[a, b]:
            if second >= 0:
                return False
            first, second = b, first
    for b in (first, second):
        if b >= 0:
            change_bond(atoms, bonds, a, b, -bonds[a, b])
    if second >= 0:
        change_bond(atoms, bonds, first, second, 1)
    return True


@njit(cache=True, nogil=True)
def attach(atoms: np.ndarray, bonds: np.ndarray, n: int, a: int) -> bool:
    """Bond a free atom in the place of a hydrogen or two, or into the middle of a bond."""
    b, way = pick(n), pick(5)
    c = pick_neighbour(bonds, n, b)
    if way < 2 and atoms[a, HYDROGENS] > 1 and c >= 0 and bonds[b, c] == 1:
        change_bond(atoms, bonds, b, c, -1)
        change_bond(atoms, bonds, a, c, 1)
    else:
        b = pick_with_hydrogen(atoms, n, a)
        if b < 0:
            return False
        if way == 2 and min(atoms[a, HYDROGENS], atoms[b, HYDROGENS]) > 1:
            change_bond(atoms, bonds, a, b, 1)
    change_bond(atoms, bonds, a, b, 1)
    return True


@njit(cache=True, nogil=True)
def unsaturate(atoms: np.ndarray, bonds: np.ndarray, n: int) -> bool:
    """Try to lose two hydrogens, to a multiple bond or to a ring of usual size."""
    a = b = pick_with_hydrogen(atoms, n, -1)
    previous = -1
    for _ in range((1, 1, 1, 2, 4, 4, 5, 5, 5, 6)[pick(10)] if a >= 0 else 0):
        step = pick_neighbour(bonds, n, b)
        for _ in range(3):
            if step == previous:
                step = pick_neighbour(bonds, n, b)
        if step < 0:
            return False
        previous, b = b, step
    if a == b or atoms[b, HYDROGENS] <= 0 or bonds[a, b] == 3:
        return False
    change_bond(atoms, bonds, a, b, 1)
    return True


@njit(cache=True, nogil=True)
def fit_formula(atoms: np.ndarray, bonds: np.ndarray, n: int, target: np.ndarray) -> bool:
    """Edit at random until the molecule has `target`: atoms by atomic number, the charge at 0."""
    wanting = target.copy()
    for i in range(n):
        wanting[atoms[i, ELEMENT]] -= 1
        wanting[0] -= atoms[i, CHARGE]
    if wanting[0]:
        return False
    surplus = lacking = 0
    for element in range(2, len(wanting)):
        surplus, lacking = surplus + max(0, -wanting[element]), lacking + max(0, wanting[element])
    for _ in range(60 + 4 * lacking):
        if not surplus and not lacking:
            break
        new, choice = 1, pick(lacking)
        while lacking and choice >= 0:
            new += 1
            choice -= max(0, wanting[new])
        a = pick(n)
        old = atoms[a, ELEMENT]
        if surplus and (wanting[old] >= 0 or atoms[a, CHARGE]):
            continue
        hydrogens = atoms[a, HYDROGENS] + VALENCE[new] - VALENCE[old]
        if surplus and lacking and hydrogens >= 0 and is_ordinary(atoms, bonds, n, a) and pick(4):
            atoms[a, ELEMENT], atoms[a, HYDROGENS] = new, hydrogens
            wanting[old] += 1
            wanting[new] -= 1
            surplus, lacking = surplus - 1, lacking - 1
        elif surplus and n > 1 and detach(atoms, bonds, n, a):
            n, surplus = n - 1, surplus - 1
            wanting[old] += 1
            for k in range(4):
                atoms[a, k] = atoms[n, k]
            for j in range(n):
                bonds[a, j] = bonds[j, a] = bonds[n, j]
        elif not surplus:
            _new_atom(atoms, bonds, n, new, 0, VALENCE[new])
            if attach(atoms, bonds, n, n):
                n, lacking = n + 1, lacking - 1
                wanting[new] -= 1
    for _ in range(0 if surplus or lacking else 20 + 4 * n):
        excess = -target[1]
        for i in range(n):
            excess += atoms[i, HYDROGENS]
        if excess % 2 or not excess:
            return not excess
        a = pick(n)
        b = pick_neighbour(bonds, n, a)
        if excess > 0:
            unsaturate(atoms, bonds, n)
        elif b >= 0 and (bonds[a, b] > 1 or not pick(6)):
            change_bond(atoms, bonds, a, b, -1)
    return False
