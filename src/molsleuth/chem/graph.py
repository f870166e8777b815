"""Many molecules as flat arrays, the form that networks and compiled loops work on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from rdkit import Chem

MAX_BONDS = 6
ELEMENT, CHARGE, HYDROGENS, GEOMETRY = range(4)
CIS, TRANS = 1, 2
_DOUBLE_BOND = Chem.MolFromSmarts("[!D1]=[!D1]")


class Graphs(NamedTuple):
    """Heavy atoms only, with bonds in one Kekulé form."""

    atoms: np.ndarray
    """int8 [atoms, 4]: ELEMENT, CHARGE, HYDROGENS and GEOMETRY (CIS, TRANS, or 0 if unknown)."""
    neighbours: np.ndarray
    """int16 [atoms, MAX_BONDS]: numbered within the molecule, then -1."""
    orders: np.ndarray
    """int8 [atoms, MAX_BONDS]: 1, 2 or 3, then 0."""
    starts: np.ndarray
    """int64 [molecules + 1]: where each molecule's atoms begin."""

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def take(self, molecules: np.ndarray) -> "Graphs":
        rows, starts = ragged_rows(self.starts, molecules)
        return Graphs(self.atoms[rows], self.neighbours[rows], self.orders[rows], starts)


def starts_of(lengths: Iterable[int] | np.ndarray) -> np.ndarray:
    """Where each of some consecutive runs begins, and where the last one ends."""
    counts = lengths if isinstance(lengths, np.ndarray) else np.fromiter(lengths, np.int64)
    return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))


def ragged_rows(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the chosen runs, and where each run begins among those rows."""
    lengths = starts[chosen + 1] - starts[chosen]
    new_starts = starts_of(lengths)
    return np.repeat(starts[chosen] - new_starts[:-1], lengths) + np.arange(
        new_starts[-1]
    ), new_starts


def join(parts: Sequence[Graphs]) -> Graphs:
    atoms, neighbours, orders, starts = zip(*parts, strict=True)
    return Graphs(
        np.concatenate(atoms),
        np.concatenate(neighbours),
        np.concatenate(orders),
        starts_of(np.concatenate([np.diff(s) for s in starts])),
    )


def graphs_of(mols: Iterable[Chem.Mol], geometry: bool = False) -> Graphs:
    """Convert molecules that have no hydrogen atoms of their own, keeping their atom order."""
    atoms: list[int] = []
    matrices = [np.empty(0)]
    sizes = []
    for given in mols:
        mol = Chem.Mol(given)
        Chem.Kekulize(mol, clearAromaticFlags=True)
        sides = _double_bond_sides(mol) if geometry else {}
        sizes.append(mol.GetNumAtoms())
        for i, atom in enumerate(map(mol.GetAtomWithIdx, range(sizes[-1]))):
            atoms += (
                atom.GetAtomicNum(),
                atom.GetFormalCharge(),
                atom.GetTotalNumHs(),
                sides.get(i, 0),
            )
        matrices.append(Chem.GetAdjacencyMatrix(mol, useBO=True, force=True).ravel())
    starts = starts_of(sizes)
    neighbours, orders = _neighbour_lists(np.concatenate(matrices), starts)
    return Graphs(np.array(atoms, np.int8).reshape(-1, 4), neighbours, orders, starts)


def mol_of(graphs: Graphs, number: int) -> Chem.Mol:
    """One molecule, back in RDKit's form."""
    rows = slice(*graphs.starts[number : number + 2])
    mol = Chem.RWMol()
    for element, charge, hydrogens, _ in graphs.atoms[rows].tolist():
        atom = Chem.Atom(element)
        atom.SetFormalCharge(charge)
        atom.SetNumExplicitHs(hydrogens)
        atom.SetNoImplicit(True)
        mol.AddAtom(atom)
    for i, slot in np.argwhere(graphs.orders[rows]).tolist():
        if i < (j := int(graphs.neighbours[rows][i, slot])):
            mol.AddBond(i, j, Chem.BondType.values[int(graphs.orders[rows][i, slot])])
    Chem.SanitizeMol(mol)
    return mol.GetMol()


def _double_bond_sides(mol: Chem.Mol) -> dict[int, int]:
    """Mark each substituent of an E or Z bond: CIS if a heavy atom faces it across the bond."""
    sides: dict[int, int] = {}
    # Walking over all bonds from Python would take longer than the network does.
    for pair in mol.GetSubstructMatches(_DOUBLE_BOND):
        bond = mol.GetBondBetweenAtoms(*pair)
        if bond.GetStereo() <= Chem.BondStereo.STEREOANY or len(bond.GetStereoAtoms()) < 2:
            continue
        together = bond.GetStereo() in (Chem.BondStereo.STEREOZ, Chem.BondStereo.STEREOCIS)
        ends = bond.GetBeginAtom(), bond.GetEndAtom()
        inner = {end.GetIdx() for end in ends}
        left, right = ({a.GetIdx() for a in end.GetNeighbors()} - inner for end in ends)
        marked = set(bond.GetStereoAtoms())
        for near, far in ((left, right), (right, left)):
            for i in near:
                faced = any(((i in marked) == (j in marked)) == together for j in far)
                sides[i] = min(sides.get(i, TRANS), CIS if faced else TRANS)
    return sides


@njit(cache=True, nogil=True)
def _neighbour_lists(matrices: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    neighbours = np.full((starts[-1], MAX_BONDS), -1, np.int16)
    orders = np.zeros((starts[-1], MAX_BONDS), np.int8)
    cell = 0
    for m in range(len(starts) - 1):
        for row in range(starts[m], starts[m + 1]):
            slot = 0
            for j in range(starts[m + 1] - starts[m]):
                if matrices[cell] > 0 and slot < MAX_BONDS:
                    neighbours[row, slot], orders[row, slot] = j, matrices[cell]
                    slot += 1
                cell += 1
    return neighbours, orders


@njit(cache=True, nogil=True)
def bond_distances(neighbours: np.ndarray) -> np.ndarray:
    """int8 [atoms, atoms]: the fewest bonds between the atoms of one molecule, up to 127."""
    n = len(neighbours)
    distances, queue = np.full((n, n), 127, np.int8), np.zeros(n, np.int64)
    for start in range(n):
        queue[0], distances[start, start], head, tail = start, 0, 0, 1
        while head < tail and distances[start, queue[head]] < 126:
            here = queue[head]
            head += 1
            for slot in range(MAX_BONDS):
                there = neighbours[here, slot]
                if there < 0:
                    break
                if distances[start, there] == 127:
                    distances[start, there], queue[tail] = distances[start, here] + 1, there
                    tail += 1
    return distances
