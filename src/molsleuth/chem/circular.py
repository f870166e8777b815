"""Morgan's circular environments of many molecules at once, and what each of them looks like."""

from typing import NamedTuple

import numpy as np
from numba import njit
from rdkit import Chem

from molsleuth.chem.graph import CHARGE, ELEMENT, HYDROGENS, MAX_BONDS, Graphs
from molsleuth.chem.topology import mix, topology_of

_SLOTS = MAX_BONDS + 4


class Environments(NamedTuple):
    keys: np.ndarray
    """int64: equal for equal environments, in whichever molecule."""
    radii: np.ndarray
    centres: np.ndarray
    starts: np.ndarray
    """Where each molecule's environments begin."""


def environments_of(graphs: Graphs, radius: int, explicit_hydrogens: bool) -> Environments:
    """As in ECFP, of several environments with the same bonds only the first counts."""
    orders, ring_sizes = topology_of(graphs)
    atoms = graphs.atoms.astype(np.int64)
    code = (atoms[:, ELEMENT] * 16 + atoms[:, CHARGE] + 8) * 8 + atoms[:, HYDROGENS]
    code = (code * 8 + (orders > 0).sum(1)) * 2 + ring_sizes.any(1)
    hydrogens = atoms[:, HYDROGENS].clip(0, 4) * explicit_hydrogens
    return Environments(*_all(code, hydrogens, graphs.neighbours, orders, graphs.starts, radius))


@njit(cache=True, nogil=True)
def _all(
    codes: np.ndarray,
    hydrogens: np.ndarray,
    all_neighbours: np.ndarray,
    all_orders: np.ndarray,
    starts: np.ndarray,
    radius: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    room = (len(codes) + hydrogens.sum()) * (radius + 1)
    keys, radii, centres = (
        np.empty(room, np.int64),
        np.empty(room, np.int8),
        np.empty(room, np.int16),
    )
    out_starts, used = np.zeros(len(starts), np.int64), 0
    for m in range(len(starts) - 1):
        own = slice(starts[m], starts[m + 1])
        neighbours, orders = _with_hydrogens(all_neighbours[own], all_orders[own], hydrogens[own])
        n, heavy = len(neighbours), starts[m + 1] - starts[m]
        hashes = np.zeros(n, np.uint64)
        for i in range(n):
            hashes[i] = mix(np.uint64(codes[starts[m] + i] if i < heavy else 1))
        # An environment's bonds are those of its inner atoms, which are kept as a set of bits.
        inner = np.zeros((n, n // 64 + 1), np.uint64)
        seen, count = np.zeros(n * (radius + 1) + 1, np.uint64), 1
        for r in range(radius + 1):
            covers = np.zeros(n, np.uint64)
            if r:
                hashes, inner = _grown(hashes, inner, neighbours, orders)
                covers = _bond_sets(inner, neighbours)
            for i in _rising(hashes):
                is_seen = False
                for k in range(count if r else 0):
                    is_seen |= seen[k] == covers[i]
                if not is_seen:
                    seen[count] = covers[i]
                    count += r > 0
                    keys[used], radii[used], centres[used] = hashes[i] >> np.uint64(1), r, i
                    used += 1
        out_starts[m + 1] = used
    return keys[:used], radii[:used], centres[:used], out_starts


@njit(cache=True, nogil=True)
def _rising(values: np.ndarray) -> np.ndarray:
    """Numba takes seconds to compile `argsort`, and likewise a set or an assignment to a slice."""
    order = np.zeros(len(values), np.int64)
    for i in range(len(values)):
        place = i
        while place and values[order[place - 1]] > values[i]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = i
    return order


@njit(cache=True, nogil=True)
def _with_hydrogens(
    heavy: np.ndarray, heavy_orders: np.ndarray, hydrogens: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    neighbours = np.full((len(heavy) + hydrogens.sum(), _SLOTS), -1)
    orders, used = np.ones(neighbours.shape, np.int64), len(heavy)
    for i, count in enumerate(hydrogens):
        for slot in range(MAX_BONDS):
            neighbours[i, slot], orders[i, slot] = heavy[i, slot], heavy_orders[i, slot]
        for slot in range(MAX_BONDS, MAX_BONDS + count):
            neighbours[i, slot], neighbours[used, 0] = used, i
            used += 1
    return neighbours, orders


@njit(cache=True, nogil=True)
def _grown(
    hashes: np.ndarray, inner: np.ndarray, neighbours: np.ndarray, orders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    wider, more = np.empty_like(hashes), inner.copy()
    for i in range(len(hashes)):
        total = hashes[i]
        more[i, i // 64] |= np.uint64(1) << np.uint64(i % 64)
        for slot, j in enumerate(neighbours[i]):
            if j >= 0:
                total += mix(hashes[j] + np.uint64(orders[i, slot]))
                for word in range(inner.shape[1]):
                    more[i, word] |= inner[j, word]
        wider[i] = mix(total)
    return wider, more


@njit(cache=True, nogil=True)
def _bond_sets(inner: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """For each atom, a hash of the bonds that touch its inner atoms."""
    covers = np.zeros(len(inner), np.uint64)
    for a in range(len(inner)):
        for b in neighbours[a]:
            if b > a:
                bond = mix(np.uint64(a * 1024 + b))
                for i in range(len(inner)):
                    touches = inner[i, a // 64] >> np.uint64(a % 64)
                    touches |= inner[i, b // 64] >> np.uint64(b % 64)
                    covers[i] += bond * (touches & np.uint64(1))
    return covers


def fragment_of(mol: Chem.Mol, centre: int, radius: int) -> str:
    """An environment as SMILES, with `*` for each bond that leads out of it."""
    distances = Chem.GetDistanceMatrix(mol)[centre]
    piece, places = Chem.RWMol(), {}
    for i in np.flatnonzero(distances <= radius).tolist():
        atom = Chem.Atom(mol.GetAtomWithIdx(i))
        places[i] = piece.AddAtom(atom)
    for bond in mol.GetBonds():
        ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        if min(distances[list(ends)]) < radius:
            piece.AddBond(*(places[i] for i in ends), bond.GetBondType())
            continue
        for i in set(ends) & places.keys():
            piece.AddBond(places[i], piece.AddAtom(Chem.Atom(0)), bond.GetBondType())
    piece.UpdatePropertyCache(strict=False)
    return Chem.MolToSmiles(piece, isomericSmiles=False)
