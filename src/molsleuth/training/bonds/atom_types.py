"""The atom types that a set of structures is made of."""

import numpy as np
from numba import njit

from molsleuth.chem.graph import ELEMENT, Graphs
from molsleuth.propose.bonds.features import MOST_TYPES
from molsleuth.propose.bonds.frame import TYPE_COLUMNS, fold

# No column of a type has more than eight values but the element, which comes last in a key.
_PLACES = 8 ** np.roll(np.arange(TYPE_COLUMNS), 1)


def typed(
    graphs: Graphs, atom_types: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each atom's type or -1, the types (by default the commonest), and the molecules' sizes.

    A size counts the frame's atoms, and is 0 for a molecule that these types cannot spell.
    """
    rows, whole = _folded(graphs)
    framed = np.flatnonzero(rows[:, ELEMENT])
    keys = rows[framed] @ _PLACES
    if atom_types is None:
        _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
        atom_types = rows[framed[firsts[np.argsort(-counts, kind="stable")[:MOST_TYPES]]]]
    types = np.full(len(rows), -1, np.int8)
    for number, key in enumerate(atom_types @ _PLACES):
        types[framed[keys == key]] = number
    sizes = np.add.reduceat(types >= 0, graphs.starts[:-1], dtype=np.int64)
    whole &= sizes == np.add.reduceat(rows[:, ELEMENT] > 0, graphs.starts[:-1], dtype=np.int64)
    return types, atom_types, sizes * whole


@njit(cache=True, nogil=True)
def _folded(graphs: Graphs) -> tuple[np.ndarray, np.ndarray]:
    rows = np.zeros((len(graphs.atoms), TYPE_COLUMNS), np.int8)
    whole = np.zeros(len(graphs.starts) - 1, np.bool_)
    for m in range(len(whole)):
        own = slice(graphs.starts[m], graphs.starts[m + 1])
        rows[own], _, whole[m] = fold(graphs.atoms[own], graphs.neighbours[own], graphs.orders[own])
    return rows, whole
