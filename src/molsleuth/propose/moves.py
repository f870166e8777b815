"""Random steps from structures to their isomers."""

import numpy as np
from numba import njit

from molsleuth.chem import editing
from molsleuth.chem.editing import ROOM, change_bond, pick, pick_neighbour, pick_with_hydrogen
from molsleuth.chem.graph import ELEMENT, HYDROGENS, Graphs


def neighbours_of(graphs: Graphs, parents: np.ndarray, rng: np.random.Generator) -> Graphs:
    """Up to one isomer for each entry of `parents`. All of `graphs` are isomers."""
    return Graphs(*_mutate(*graphs[:3], int(graphs.starts[1]), parents, int(rng.integers(2**31))))


@njit(cache=True, nogil=True)
def _mutate(
    all_atoms: np.ndarray,
    all_neighbours: np.ndarray,
    all_orders: np.ndarray,
    n: int,
    parents: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    np.random.seed(seed)  # Numba keeps one generator for each thread.
    own, neighbours, orders = editing.room_for(len(parents) * n)
    atoms, bonds = np.zeros((ROOM, 4), np.int8), np.zeros((ROOM, ROOM), np.int8)
    used = 0
    for parent in parents:
        rows, out = slice(parent * n, parent * n + n), slice(used, used + n)
        for _ in range(6):
            editing.copy_in(
                atoms, bonds, 0, all_atoms[rows], all_neighbours[rows], all_orders[rows], -1
            )
            # A second move crosses the absurd structure that often lies between two good ones.
            moved = _move(atoms, bonds, n) and (pick(6) > 0 or _move(atoms, bonds, n))
            if moved and editing.copy_out(atoms, bonds, own[out], neighbours[out], orders[out]):
                used += n
                break
    return own[:used], neighbours[:used], orders[:used], np.arange(0, used + 1, n)


@njit(cache=True, nogil=True)
def _move(atoms: np.ndarray, bonds: np.ndarray, n: int) -> bool:
    """One move that keeps the formula. It may leave pieces, or too few hydrogens on an atom."""
    kind, a, c = pick(20), pick(n), pick(n)
    b, d = pick_neighbour(bonds, n, a), pick_neighbour(bonds, n, c)
    if b < 0 or d < 0:
        return False
    if kind < 6:  # Move one end of a bond: a substituent moves, or a ring or a double bond does.
        order = bonds[a, b] if pick(3) == 0 else 1
        c = pick_with_hydrogen(atoms, n, a)
        if c < 0 or c == b:
            return False
        change_bond(atoms, bonds, a, b, -order)
        change_bond(atoms, bonds, a, c, order)
    elif kind < 10:  # Two bonds swap their ends.
        if a == c or a == d or b == c or b == d:  # noqa: SIM109
            return False
        order = min(bonds[a, b], bonds[c, d])
        change_bond(atoms, bonds, a, b, -order)
        change_bond(atoms, bonds, c, d, -order)
        change_bond(atoms, bonds, a, d, order)
        change_bond(atoms, bonds, c, b, order)
    elif kind < 13:  # Two atoms of different elements change places.
        for _ in range(n):
            if atoms[a, ELEMENT] == atoms[c, ELEMENT]:
                c = pick(n)
        gain = editing.VALENCE[atoms[c, ELEMENT]] - editing.VALENCE[atoms[a, ELEMENT]]
        ordinary = editing.is_ordinary(atoms, bonds, n, a) and editing.is_ordinary(
            atoms, bonds, n, c
        )
        if atoms[a, ELEMENT] == atoms[c, ELEMENT] or not ordinary:
            return False
        atoms[a, ELEMENT], atoms[c, ELEMENT] = atoms[c, ELEMENT], atoms[a, ELEMENT]
        atoms[a, HYDROGENS] += gain
        atoms[c, HYDROGENS] -= gain
    elif (
        kind < 17
    ):  # An atom leaves its chain with what it bears, and enters another bond or a C-H.
        e = pick_neighbour(bonds, n, a) if pick(4) else b
        if bonds[a, b] != 1 or bonds[a, e] != 1 or c == a or d == a:
            return False
        change_bond(atoms, bonds, a, b, -1)
        if e != b:
            change_bond(atoms, bonds, a, e, -1)
            change_bond(atoms, bonds, b, e, 1)
        change_bond(atoms, bonds, a, c, 1)
        if pick(3) and bonds[c, d] == 1:
            change_bond(atoms, bonds, c, d, -1)
            change_bond(atoms, bonds, a, d, 1)
    else:  # A ring or a multiple bond opens, and another closes elsewhere.
        for _ in range(pick(2) * n):
            if bonds[a, b] < 2:
                a = pick(n)
                b = pick_neighbour(bonds, n, a)
        if b < 0:
            return False
        change_bond(atoms, bonds, a, b, -1)
        tries = 6
        while tries and not editing.unsaturate(atoms, bonds, n):
            tries -= 1
        return tries > 0
    return True
