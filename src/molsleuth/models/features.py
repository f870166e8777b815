"""What the graph networks are told about each atom and bond."""

from typing import NamedTuple

import numpy as np
from numba import njit

from molsleuth.chem.graph import CHARGE, ELEMENT, GEOMETRY, HYDROGENS, MAX_BONDS, Graphs
from molsleuth.chem.topology import (
    LARGEST_COUNTED_RING,
    RESONANT,
    Topology,
    begin_cycles,
    bond_kinds,
    next_cycle,
)

NEIGHBOURS = 4
_ELEMENTS = (5, 6, 7, 8, 9, 14, 15, 16, 17, 32, 33, 34, 35, 50, 52, 53)
_ELEMENT_COLUMN = np.full(128, len(_ELEMENTS))
_ELEMENT_COLUMN[list(_ELEMENTS)] = np.arange(len(_ELEMENTS))
# Where each block of columns begins.
_HYDROGENS, _DEGREE, _CHARGE, _PI, _RESONANT, _RING_BONDS = 17, 21, 27, 30, 33, 37
_SMALLEST_RING, _RINGS, _CONJUGATED_RINGS, _BONDED = 42, 54, 72, 78
GEOMETRY_COLUMNS = slice(94, 96)
FEATURES = 96


class Features(NamedTuple):
    atoms: np.ndarray
    """uint8 [atoms, FEATURES]"""
    neighbours: np.ndarray
    """int64 [atoms, NEIGHBOURS]: rows of `atoms`; an atom's own row where it has no more bonds."""
    bonds: np.ndarray
    """int64 [atoms, NEIGHBOURS]: bond kinds; 0 where there is none."""


def features_of(graphs: Graphs, topology: Topology) -> Features:
    return Features(*_describe(*graphs, *topology, bond_kinds(topology)))


@njit(cache=True, nogil=True)
def _describe(
    atoms: np.ndarray,
    neighbours: np.ndarray,
    kekule: np.ndarray,
    starts: np.ndarray,
    orders: np.ndarray,
    ring_sizes: np.ndarray,
    kinds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    table = np.zeros((len(atoms), FEATURES), np.uint8)
    rows = np.zeros((len(atoms), NEIGHBOURS), np.int64)
    bonds = np.zeros((len(atoms), NEIGHBOURS), np.int64)
    counted = np.zeros(neighbours.shape, np.int8)
    for m in range(len(starts) - 1):
        a, b = starts[m], starts[m + 1]
        for i in range(a, b):
            degree = pi = resonant = ring_bonds = passed = 0
            smallest = 127
            for k in range(NEIGHBOURS):
                rows[i, k] = i
            for slot in range(MAX_BONDS):
                if neighbours[i, slot] < 0:
                    break
                j = a + neighbours[i, slot]
                degree += 1
                pi += kekule[i, slot] - 1
                resonant += orders[i, slot] == RESONANT
                if ring_sizes[i, slot]:
                    ring_bonds, smallest = ring_bonds + 1, min(smallest, ring_sizes[i, slot])
                    counted[i, slot] = ring_sizes[i, slot] <= LARGEST_COUNTED_RING
                table[i, _BONDED + min(_ELEMENT_COLUMN[atoms[j, ELEMENT]], 15)] += 1
                # A crowded atom such as the S of SF5 passes no messages with its end atoms.
                crowded = neighbours[i, NEIGHBOURS] >= 0 or neighbours[j, NEIGHBOURS] >= 0
                is_end = neighbours[i, 1] < 0 or neighbours[j, 1] < 0
                if not (crowded and is_end) and passed < NEIGHBOURS:
                    rows[i, passed], bonds[i, passed] = j, kinds[i, slot]
                    passed += 1
            table[i, _ELEMENT_COLUMN[atoms[i, ELEMENT]]] = 1
            table[i, _HYDROGENS + min(atoms[i, HYDROGENS], 3)] = 1
            table[i, _DEGREE + min(degree, 5)] = 1
            table[i, _CHARGE + 1 + max(-1, min(atoms[i, CHARGE], 1))] = 1
            table[i, _PI + min(pi, 2)] = 1
            table[i, _RESONANT + min(resonant, 3)] = 1
            table[i, _RING_BONDS + min(ring_bonds, 4)] = 1
            if ring_bonds:
                table[i, _SMALLEST_RING + min(smallest, 14) - 3] = 1
            if atoms[i, GEOMETRY]:
                table[i, FEATURES - 3 + atoms[i, GEOMETRY]] = 1
        _count_rings(atoms[a:b], neighbours[a:b], counted[a:b], table[a:b])
    return table, rows, bonds


@njit(cache=True, nogil=True)
def _count_rings(
    atoms: np.ndarray, neighbours: np.ndarray, counted: np.ndarray, table: np.ndarray
) -> None:
    """Mark every small cycle, envelopes too: they are what tells bridged from fused."""
    path, slots, on_path = begin_cycles(len(atoms), LARGEST_COUNTED_RING)
    size = 1
    while True:
        size = next_cycle(neighbours, counted, (1, 1), path, slots, on_path, size)
        if not size:
            return
        if path[1] > path[size - 1]:
            continue  # The same cycle, the other way round.
        conjugated = True
        for i in path[:size]:
            conjugated &= atoms[i, ELEMENT] != 6 or table[i, _PI] == 0
        for i in path[:size]:
            column = _RINGS + 3 * (size - 3)
            table[i, column + table[i, column] + table[i, column + 1]] = 1
            if conjugated:
                table[i, _CONJUGATED_RINGS + size - 3] = 1
