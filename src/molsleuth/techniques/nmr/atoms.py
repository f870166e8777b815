"""The shifts of one form of a compound, atom by atom."""

from typing import NamedTuple

import numpy as np

from molsleuth.chem.forms import Form
from molsleuth.chem.graph import ELEMENT, HYDROGENS, Graphs
from molsleuth.chem.topology import bond_kinds, environments
from molsleuth.models.inputs import Molecules
from molsleuth.models.predictors import Predictors
from molsleuth.models.sites import Sites, merge_equivalent


class AtomShifts(NamedTuple):
    graph: Graphs
    """Its HYDROGENS are the protons, with no deuterium."""
    shifts: np.ndarray
    """As `Predictors.atom_shifts` gives them."""
    leaders: np.ndarray
    """For each atom, the first that gives the same signal."""

    def sites(self) -> Sites:
        atoms, neighbours, _, starts = self.graph
        return Sites(*merge_equivalent(self.shifts, atoms, neighbours, self.leaders, starts))


def atom_shifts(form: Form, predictors: Predictors, graphs: Graphs | None = None) -> AtomShifts:
    """`graphs` replace the form's own, to tell the predictor of E and Z."""
    graphs = graphs or form.graphs
    each = predictors.atom_shifts(Molecules(graphs)).reshape(graphs.size, -1, 5)
    atoms = graphs.atoms.reshape(graphs.size, -1, 4)
    # Tautomers in fast exchange show their mean. The proton that moves keeps the first one's shift.
    stays = (atoms[0, :, ELEMENT] == 6) & (atoms[0, :, HYDROGENS] == atoms[-1, :, HYDROGENS])
    shifts = np.where(stays[:, None], each.mean(0), each[0])
    graph = graphs.take(np.zeros(1, int))
    graph.atoms[:, HYDROGENS] -= form.deuterium
    return AtomShifts(graph, shifts, leaders_of(graph, form))


def leaders_of(graph: Graphs, form: Form | None = None) -> np.ndarray:
    """For each atom of one molecule, the first that gives the same signal."""
    if form is None or form.is_plain:
        return Molecules(graph).symmetry[0]
    molecules = Molecules(form.graphs)
    atoms, neighbours, _, starts = form.graphs
    hashes = environments(atoms, neighbours, bond_kinds(molecules.topology), starts, 24)[3]
    size = graph.starts[1]
    # Two atoms are alike if each is in one tautomer what the other is in the other.
    alike = hashes.reshape(-1, size).sum(0).view(np.int64)
    is_carbon = atoms[:size, ELEMENT] == 6
    own = np.where(is_carbon, molecules.symmetry[1][:size], hashes[:size].view(np.int64))
    keys = np.column_stack([alike, own, form.deuterium])
    _, firsts, which = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return firsts[which.ravel()]
