"""Molecules to tokens, in the order of their atoms or in a random one."""

from typing import NamedTuple

import numpy as np
from numba import njit

from molsleuth.chem import graph
from molsleuth.chem.graph import Graphs
from molsleuth.chem.topology import RESONANT, topology_of
from molsleuth.models.smiles import tokens as t
from molsleuth.models.smiles.tokens import TOKENS

LONGEST = 4 * t.MOST_ATOMS


class Tokenised(NamedTuple):
    tokens: np.ndarray
    """int64 [molecules, longest]: each ends with a 0, and is padded with more."""
    lengths: np.ndarray
    """With the end; 0 for a molecule that the vocabulary cannot write."""
    counts: np.ndarray
    """Each one's formula, as `counts_of` gives it."""


def tokenise(graphs: Graphs, ranks: np.ndarray | None = None) -> Tokenised:
    """Depth first, always on to the atom of lowest rank. By default that gives the SMILES read."""
    ranks = np.arange(len(graphs.atoms), dtype=float) if ranks is None else ranks
    tokens, lengths, counts = _tokenise_all(*graphs, topology_of(graphs).orders, ranks)
    return Tokenised(tokens[:, : lengths.max(initial=1)].astype(np.int64), lengths, counts)


@njit(cache=True, nogil=True)
def _tokenise_all(
    atoms: np.ndarray,
    neighbours: np.ndarray,
    kekule: np.ndarray,
    starts: np.ndarray,
    orders: np.ndarray,
    ranks: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size = len(starts) - 1
    tokens, lengths = np.zeros((size, LONGEST), np.int8), np.zeros(size, np.int64)
    counts = np.zeros((size, t.NET_CHARGE + 1), np.int64)
    for m in range(size):
        own = slice(starts[m], starts[m + 1])
        n = starts[m + 1] - starts[m]
        if n > t.MOST_ATOMS:
            continue
        order, parents = _depth_first(neighbours[own], ranks[own])
        if len(order) < n:
            continue
        places = np.argsort(order)
        bonds = np.zeros((n, n), np.int8)
        for i in range(n):
            for slot, j in enumerate(neighbours[starts[m] + i]):
                if j >= 0:
                    bonds[places[i], places[j]] = orders[starts[m] + i, slot]
        _kekulise(bonds)
        valences = kekule[own].sum(1) + atoms[own, graph.HYDROGENS]
        lengths[m] = _write(atoms[own][order], valences[order], bonds, parents, tokens[m])
        for token in tokens[m, : lengths[m]]:
            if TOKENS[token, t.ROLE] == t.ATOM:
                counts[m, TOKENS[token, t.PLACE]] += 1
        counts[m, t.HYDROGENS] = atoms[own, graph.HYDROGENS].sum()
        counts[m, t.NET_CHARGE] = atoms[own, graph.CHARGE].sum()
    return tokens, lengths, counts


@njit(cache=True, nogil=True)
def _depth_first(neighbours: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The atoms in the order of their visits, and the place in that order of each one's parent."""
    order, parents = np.zeros(len(ranks), np.int64), np.full(len(ranks), -1)
    visited = np.zeros(len(ranks), np.bool_)
    order[0], here, used = ranks.argmin(), 0, 1
    visited[order[0]] = True
    while here >= 0:
        best = -1
        for j in neighbours[order[here]]:
            if j >= 0 and not visited[j] and (best < 0 or ranks[j] < ranks[best]):
                best = j
        if best < 0:
            here = parents[here]
        else:
            order[used], parents[used], visited[best] = best, here, True
            here, used = used, used + 1
    return order[:used], parents


@njit(cache=True, nogil=True)
def _kekulise(bonds: np.ndarray) -> None:
    """Put double bonds as early as they can go, so that an atom order has one Kekulé form."""
    n = len(bonds)
    mates, firsts, depth = np.full(n, -1), np.zeros(n, np.int64), 0
    i, j = 0, 0
    while i < n:
        if mates[i] >= 0 or not (bonds[i] == RESONANT).any():
            i, j = i + 1, 0
            continue
        while j < n and (bonds[i, j] != RESONANT or mates[j] >= 0):
            j += 1
        if j < n:
            mates[i], mates[j], firsts[depth] = j, i, i
            depth += 1
        else:
            depth -= 1
            i = firsts[depth]
            j = mates[i] + 1
            mates[j - 1], mates[i] = -1, -1
    # Not a loop over all cells with a conditional store: LLVM vectorises that wrongly for AVX-512.
    for i, j in np.argwhere(bonds == RESONANT):
        bonds[i, j] = 1 + (mates[i] == j)


@njit(cache=True, nogil=True)
def _write(
    atoms: np.ndarray, valences: np.ndarray, bonds: np.ndarray, parents: np.ndarray, out: np.ndarray
) -> int:
    n = len(atoms)
    last_child = np.full(n, -1)
    for i in range(1, n):
        last_child[parents[i]] = i
    words = []
    rings = [(0, 0)][:0]
    for i in range(n):
        if i and parents[i] != i - 1:
            words.append(_token(t.RETURN, 0, 0, 0, 0, 0))
        if i and last_child[parents[i]] != i:
            words.append(_token(t.BRANCH, 0, 0, 0, 0, 0))
        element, charge = atoms[i, graph.ELEMENT], atoms[i, graph.CHARGE]
        order = bonds[i, parents[i]] if i else 1
        words.append(_token(t.ATOM, order, -1, element, valences[i], charge))
        for k in range(len(rings) - 1, -1, -1):
            if rings[k][1] == i:
                words.append(_token(t.CLOSURE, bonds[i, rings[k][0]], len(rings) - 1 - k, 0, 0, 0))
                rings.pop(k)
        for j in range(n - 1, i, -1):
            if bonds[i, j] and parents[j] != i:
                rings.append((i, j))
                words.append(_token(t.RING, 0, 0, 0, 0, 0))
        if len(rings) > t.MOST_OPEN_RINGS:
            return 0
    if min(words) < 0 or len(words) >= LONGEST:
        return 0
    out[: len(words)] = words
    return len(words) + 1


@njit(cache=True, nogil=True)
def _token(role: int, order: int, place: int, number: int, valence: int, charge: int) -> int:
    for token, own in enumerate(TOKENS):
        same_atom = own[t.NUMBER] == number and own[t.VALENCE] == valence
        same_bond = own[t.ROLE] == role and own[t.ORDER] == order
        if same_atom and same_bond and own[t.CHARGE] == charge and place in (-1, own[t.PLACE]):
            return token
    return -1
