"""Batches that all have the same number of atoms, so that a compiled trunk is compiled once."""

from dataclasses import dataclass

import numpy as np

from molsleuth.chem.graph import GEOMETRY, ragged_rows
from molsleuth.models.inputs import Molecules
from molsleuth.training.predictors.examples import Examples


@dataclass
class Batch:
    molecules: Molecules
    targets: np.ndarray
    target_starts: np.ndarray


def filled(examples: Examples, order: np.ndarray, atoms: int) -> list[np.ndarray]:
    """Cut `order` into runs of as many molecules as `atoms` has room for."""
    ends = np.cumsum(np.diff(examples.graphs.starts)[order])
    runs, start = [], 0
    while start < len(order):
        stop = int(ends.searchsorted(atoms + (ends[start - 1] if start else 0), "right"))
        runs.append(order[start:stop])
        start = stop
    return runs


def batch_of(
    examples: Examples, chosen: np.ndarray, rng: np.random.Generator | None = None
) -> Batch:
    graphs = examples.graphs.take(chosen)
    if rng:
        # Libraries are searched without E and Z, and `predict` is told them.
        told = rng.random(graphs.size) < 0.4
        graphs.atoms[:, GEOMETRY] *= told.repeat(np.diff(graphs.starts))
    rows, starts = ragged_rows(examples.target_starts, chosen)
    return Batch(Molecules(graphs), examples.targets[rows], starts)
