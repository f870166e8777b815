"""Molecules as each network's inputs; training and prediction share this."""

from functools import cached_property

import numpy as np

from molsleuth.chem.graph import ELEMENT, HYDROGENS, Graphs
from molsleuth.chem.topology import symmetry_of, topology_of
from molsleuth.models.features import features_of


class Molecules:
    """Graphs, with what is perceived from them worked out once."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self.topology = topology_of(graphs)

    @cached_property
    def symmetry(self) -> tuple[np.ndarray, np.ndarray]:
        return symmetry_of(self.graphs, self.topology)

    def shift_inputs(self) -> dict[str, np.ndarray]:
        atoms = self.graphs.atoms
        methylene = (atoms[:, ELEMENT] == 6) & (atoms[:, HYDROGENS] == 2)
        return features_of(self.graphs, self.topology)._asdict() | {
            "twin": self.symmetry[1].astype(np.float32),
            "methylene": methylene.astype(np.float32),
        }

    def ir_inputs(self) -> dict[str, np.ndarray]:
        members = np.eye(self.graphs.size, dtype=np.uint8).repeat(np.diff(self.graphs.starts), 1)
        return features_of(self.graphs, self.topology)._asdict() | {"members": members}
