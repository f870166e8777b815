"""Rings, resonance and symmetry, perceived from the bare graph.

RDKit knows all this, but the isomer walk looks at a hundred thousand structures a second and cannot
afford to build each one. Nothing here depends on atom order or on which Kekulé form was drawn.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from molsleuth.chem.graph import CHARGE, ELEMENT, GEOMETRY, HYDROGENS, MAX_BONDS, Graphs

RESONANT = 4
LARGEST_COUNTED_RING = 8
LONGEST_RESONANCE = 26
BOND_KINDS = 1 + 4 * 6


class Topology(NamedTuple):
    orders: np.ndarray
    """int8 [atoms, MAX_BONDS]: as in `Graphs`, but RESONANT where Kekulé forms differ."""
    ring_sizes: np.ndarray
    """int8 [atoms, MAX_BONDS]: the smallest ring through each bond, or 0."""


def topology_of(graphs: Graphs) -> Topology:
    return Topology(*_perceive(graphs.neighbours, graphs.orders, graphs.starts))


@njit(cache=True, nogil=True)
def _perceive(
    neighbours: np.ndarray, kekule: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    orders, ring_sizes = kekule.copy(), np.zeros(kekule.shape, np.int8)
    ring_orders = kekule.copy()
    for m in range(len(starts) - 1):
        a, b = starts[m], starts[m + 1]
        _measure_rings(neighbours[a:b], ring_sizes[a:b])
        for i in range(a, b):
            for slot in range(MAX_BONDS):
                ring_orders[i, slot] *= ring_sizes[i, slot] != 0
        _mark_resonance(neighbours[a:b], ring_orders[a:b], orders[a:b])
    return orders, ring_sizes


@njit(cache=True, nogil=True)
def set_both_ways(
    values: np.ndarray, neighbours: np.ndarray, i: int, slot: int, value: int
) -> None:
    values[i, slot] = value
    j = neighbours[i, slot]
    for back in range(MAX_BONDS):
        if neighbours[j, back] == i:
            values[j, back] = value


@njit(cache=True, nogil=True)
def _measure_rings(neighbours: np.ndarray, ring_sizes: np.ndarray) -> None:
    """For each bond, search breadth first for the shortest other way between its ends."""
    n = len(neighbours)
    queue, depth, visit = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    search = 0
    for i in range(n):
        for slot in range(MAX_BONDS):
            j = neighbours[i, slot]
            if j < i or neighbours[i, 1] < 0 or neighbours[j, 1] < 0:
                continue
            search += 1
            queue[0], depth[j], visit[j] = j, 1, search
            head, tail = 0, 1
            while head < tail and visit[i] != search:
                here = queue[head]
                head += 1
                for k in range(MAX_BONDS):
                    there = neighbours[here, k]
                    if there < 0:
                        break
                    if visit[there] != search and not (here == j and there == i):
                        visit[there], depth[there], queue[tail] = search, depth[here] + 1, there
                        tail += 1
            if visit[i] == search:
                set_both_ways(ring_sizes, neighbours, i, slot, min(depth[i], 127))


@njit(cache=True, nogil=True, inline="always")
def begin_cycles(atoms: int, longest: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The state of a search: the path's atoms, the bond that leaves each, and who is on it."""
    return np.zeros(longest, np.int64), np.full(longest, -1), np.zeros(atoms, np.bool_)


@njit(cache=True, nogil=True, inline="always")
def next_cycle(
    neighbours: np.ndarray,
    labels: np.ndarray,
    pattern: tuple[int, int],
    path: np.ndarray,
    slots: np.ndarray,
    on_path: np.ndarray,
    size: int,
) -> int:
    """Search depth first for another cycle whose bonds' labels alternate as in `pattern`.

    Each starts at its lowest atom, and is found in each direction that fits. `size` is what the
    last call returned, or 1 at first. The cycle is `path[:size]`; size 0 ends the search.
    """
    first, depth = path[0], size - 1
    while first < len(neighbours):
        here = path[depth]
        slots[depth] += 1
        slot = slots[depth]
        if slot == MAX_BONDS or neighbours[here, slot] < 0:
            on_path[here] = False
            if depth:
                depth -= 1
            else:
                first += 1
                path[0], slots[0] = first, -1
        elif labels[here, slot] == (pattern[1] if depth & 1 else pattern[0]):
            there = neighbours[here, slot]
            if there == first and depth > 1:
                return depth + 1
            if there > first and not on_path[there] and depth + 1 < len(path):
                depth += 1
                path[depth], slots[depth], on_path[there] = there, -1, True
    return 0


@njit(cache=True, nogil=True)
def _mark_resonance(neighbours: np.ndarray, ring_orders: np.ndarray, orders: np.ndarray) -> None:
    """Kekulé forms differ exactly on the cycles of alternating double and single bonds."""
    path, slots, on_path = begin_cycles(len(neighbours), LONGEST_RESONANCE)
    size = 1
    while True:
        size = next_cycle(neighbours, ring_orders, (2, 1), path, slots, on_path, size)
        if not size:
            return
        if size % 2 == 0:
            for step in range(size):
                set_both_ways(orders, neighbours, path[step], slots[step], RESONANT)


def bond_kinds(topology: Topology) -> np.ndarray:
    """Number each bond below BOND_KINDS by its order and smallest ring; 0 is no bond."""
    ring = np.clip(topology.ring_sizes - np.int8(2), 0, 5)
    return np.where(topology.orders > 0, topology.orders + np.int8(4) * ring, np.int8(0))


@njit(cache=True, nogil=True, inline="always")
def mix(x: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser: sums of its outputs make a hash that ignores order."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@njit(cache=True, nogil=True)
def environments(
    atoms: np.ndarray, neighbours: np.ndarray, kinds: np.ndarray, starts: np.ndarray, radius: int
) -> np.ndarray:
    """uint64 [4, atoms]: a hash of what lies within 0, 1, 2 and `radius` bonds of each atom."""
    hashes = np.zeros((4, len(atoms)), np.uint64)
    sums = np.zeros(len(atoms), np.uint64)
    for m in range(len(starts) - 1):
        a, b = starts[m], starts[m + 1]
        for i in range(a, b):
            code = atoms[i, ELEMENT] * 16 + atoms[i, CHARGE] + 8
            own = mix(np.uint64((code * 16 + atoms[i, HYDROGENS]) * 4 + atoms[i, GEOMETRY]))
            for slot in range(MAX_BONDS):
                own += mix(np.uint64(kinds[i, slot]))
            hashes[0, i] = mix(own)
        for step in range(1, max(3, min(radius, b - a)) + 1):
            known = hashes[min(step - 1, 3)]
            for i in range(a, b):
                total = known[i]
                for slot in range(MAX_BONDS):
                    if neighbours[i, slot] < 0:
                        break
                    total += mix(known[a + neighbours[i, slot]] + np.uint64(kinds[i, slot]))
                sums[i] = mix(total)
            for i in range(a, b):
                hashes[min(step, 3), i] = sums[i]
    return hashes


def symmetry_of(graphs: Graphs, topology: Topology) -> tuple[np.ndarray, np.ndarray]:
    """For each atom, the first atom that gives the same signal, and its sign as a twin.

    Twins are two methyls on one atom. The graph cannot tell them apart, but the spectrum does
    (25.7 and 17.7 ppm in a prenyl group), so they get +1 and -1; other atoms get 0. Methyls that a
    mirror plane exchanges, as in acetone or cumene, are not twins.
    """
    kinds = bond_kinds(topology)
    hashes = environments(graphs.atoms, graphs.neighbours, kinds, graphs.starts, 24)
    return _classes(graphs.atoms, graphs.neighbours, hashes[3], graphs.starts)


@njit(cache=True, nogil=True)
def _classes(
    atoms: np.ndarray, neighbours: np.ndarray, hashes: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    first, twin = np.zeros(len(atoms), np.int64), np.zeros(len(atoms), np.int8)
    saturated = np.zeros(len(atoms), np.bool_)
    for m in range(len(starts) - 1):
        a, b = starts[m], starts[m + 1]
        chiral = False
        for i in range(a, b):
            bonded = distinct = atoms[i, HYDROGENS]
            for slot in range(MAX_BONDS):
                j = neighbours[i, slot]
                if j >= 0:
                    bonded, distinct = bonded + 1, distinct + 1
                    for earlier in range(slot):
                        distinct -= hashes[a + neighbours[i, earlier]] == hashes[a + j]
            saturated[i] = bonded == 4
            chiral |= (bonded == 4) & (distinct == 4) & (atoms[i, HYDROGENS] < 2)
        for i in range(a, b):
            if atoms[i, ELEMENT] == 6 and atoms[i, HYDROGENS] == 3 and neighbours[i, 0] >= 0:
                parent, alike, other, goes_on = a + neighbours[i, 0], 0, i, False
                for j in neighbours[parent]:
                    if j >= 0 and a + j != i and hashes[a + j] == hashes[i]:
                        alike, other = alike + 1, a + j
                    if j >= 0 and neighbours[a + j, 1] >= 0:
                        goes_on = True
                if alike == 1 and goes_on and (chiral or not saturated[parent]):
                    twin[i] = 1 if i < other else -1
            first[i] = a
            while hashes[first[i]] != hashes[i] or twin[first[i]] != twin[i]:
                first[i] += 1
    return first, twin
