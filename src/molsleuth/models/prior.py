"""How much a structure looks like a real molecule, compared with its isomers.

Each atom's surroundings within 0, 1 and 2 bonds have a weight, learned by telling real molecules
from their random isomers. `training/stages/prior.py` fits them.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from molsleuth.chem.graph import Graphs
from molsleuth.chem.topology import bond_kinds, environments, topology_of
from molsleuth.models.network import model_file, read_arrays

WEIGHT_UNIT = 1 / 24
# The weights begin with one for an unknown environment of each radius, and one for asymmetry.
ASYMMETRY, SHARED = 3, 4
_SLOTS = 2**20


class Plausibility(NamedTuple):
    log_prior: np.ndarray
    absurd: np.ndarray
    """How many atoms are bonded in a way that no known molecule has."""
    keys: np.ndarray
    """uint64: equal for two drawings of one structure."""


def hashes_of(graphs: Graphs) -> np.ndarray:
    kinds = bond_kinds(topology_of(graphs))
    return environments(graphs.atoms, graphs.neighbours, kinds, graphs.starts, 10)


def keys_of(graphs: Graphs) -> np.ndarray:
    """uint64: equal for two drawings of one structure."""
    return np.add.reduceat(hashes_of(graphs)[3], graphs.starts[:-1])


class Prior:
    def __init__(self, keys: np.ndarray, weights: np.ndarray) -> None:
        self.table, self.weights = _hash_table(keys), weights

    def __call__(self, graphs: Graphs) -> Plausibility:
        hashes = hashes_of(graphs)
        terms, firsts = self.terms(graphs, hashes), graphs.starts[:-1]
        return Plausibility(
            np.add.reduceat(self.weights[terms].sum(0), firsts),
            np.add.reduceat((terms[0] == 0).astype(int), firsts),
            np.add.reduceat(hashes[3], firsts),
        )

    def terms(self, graphs: Graphs, hashes: np.ndarray) -> np.ndarray:
        """int32 [4, atoms]: the weights that apply. The last weight is 0, for none."""
        return _look_up(self.table, hashes, graphs.starts)


def load_prior(folder: str | Path | None = None) -> Prior:
    path = model_file("prior.npz", folder)
    return _load(path, path.stat().st_mtime_ns)


@cache
def _load(path: Path, _written: int) -> Prior:
    stored = read_arrays(path, "key_steps", "weights")
    keys = np.cumsum(stored["key_steps"], dtype=np.uint32)
    return Prior(keys, stored["weights"] * np.float32(WEIGHT_UNIT))


@njit(cache=True, nogil=True)
def _hash_table(keys: np.ndarray) -> np.ndarray:
    """uint32 [slots, 2]: a key and the place of its weight, by open addressing."""
    table = np.zeros((_SLOTS, 2), np.uint32)
    for place, key in enumerate(keys):
        slot = key % _SLOTS
        while table[slot, 1]:
            slot = (slot + 1) % _SLOTS
        table[slot, 0], table[slot, 1] = key, SHARED + place
    return table


@njit(cache=True, nogil=True)
def _look_up(table: np.ndarray, hashes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    terms = np.empty(hashes.shape, np.int32)
    for radius in range(3):
        for i in range(hashes.shape[1]):
            key = np.uint32(hashes[radius, i])
            slot = key % _SLOTS
            while table[slot, 1] and table[slot, 0] != key:
                slot = (slot + 1) % _SLOTS
            terms[radius, i] = max(table[slot, 1], radius)
    for m in range(len(starts) - 1):
        for i in range(starts[m], starts[m + 1]):
            terms[3, i] = ASYMMETRY
            for j in range(starts[m], i):
                if hashes[3, i] == hashes[3, j]:
                    terms[3, i] = -1
    return terms
