"""Batches that all have the same number of atoms, so that a compiled trunk is compiled once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from molsleuth.chem.graph import GEOMETRY, ragged_rows
from molsleuth.models.inputs import Molecules
from molsleuth.training.examples import Examples


@dataclass
class Batch:
    molecules: Molecules
    targets: np.ndarray
    target_starts: np.ndarray


class Batches:
    """One pass over the examples; with a seed, shuffled and varied anew for each `epoch`."""

    def __init__(self, examples: Examples, atoms: int, seed: int | None = None) -> None:
        self.examples, self.atoms, self.seed = examples, atoms, seed
        self.epoch = 0

    def __iter__(self) -> Iterator[Batch]:
        graphs = self.examples.graphs
        rng = np.random.default_rng([self.seed or 0, self.epoch])
        order = np.arange(graphs.size) if self.seed is None else rng.permutation(graphs.size)
        ends = np.cumsum(np.diff(graphs.starts)[order])
        start = 0
        while start < len(order):
            stop = int(ends.searchsorted(self.atoms + (ends[start - 1] if start else 0), "right"))
            chosen = graphs.take(order[start:stop])
            if self.seed is not None:
                # Libraries are searched without E and Z, and `predict` is told them.
                told = rng.random(chosen.size) < 0.4
                chosen.atoms[:, GEOMETRY] *= told.repeat(np.diff(chosen.starts))
            rows, starts = ragged_rows(self.examples.target_starts, order[start:stop])
            yield Batch(Molecules(chosen), self.examples.targets[rows], starts)
            start = stop
