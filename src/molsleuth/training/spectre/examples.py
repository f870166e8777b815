"""What SPECTRE learns from: measured peak lists, and structures whose lists are predicted."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from molsleuth.chem.formula import PERIODIC_TABLE
from molsleuth.chem.graph import ELEMENT, HYDROGENS, Graphs, graphs_of, join, mol_of, starts_of
from molsleuth.chem.structure import require_organic, skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.spectre import Listed
from molsleuth.models.predictors import load_predictors
from molsleuth.models.sites import Sites
from molsleuth.parallel import parallel_map
from molsleuth.training.spectre.analogues import analogues_of
from molsleuth.training.spectre.lists import measured_signals, predicted_signals
from molsleuth.training.splits import Splits
from molsleuth.training.structures import allowed_structures, predicted_for

UNKNOWN = -100
"""The label that PyTorch's cross-entropy passes over."""
_CHUNK = 2048
"""So many molecules swap substituents among themselves."""


class Examples(NamedTuple):
    skeletons: np.ndarray
    graphs: Graphs
    signals: np.ndarray
    starts: np.ndarray

    def masses(self) -> np.ndarray:
        weights = np.array([PERIODIC_TABLE.GetAtomicWeight(z) for z in range(100)])
        atoms = self.graphs.atoms
        each = weights[atoms[:, ELEMENT]] + weights[1] * atoms[:, HYDROGENS]
        return np.add.reduceat(each, self.graphs.starts[:-1])


def joined(parts: list[Examples]) -> Examples:
    skeletons, graphs, signals, starts = zip(*parts, strict=True)
    lengths = np.concatenate([np.diff(own) for own in starts])
    return Examples(
        np.concatenate(skeletons), join(graphs), np.concatenate(signals), starts_of(lengths)
    )


def measured_example(one: Listed) -> Examples:
    signals = measured_signals(one.peaks)
    return Examples(np.array([one.skeleton]), one.graph, signals, np.array([0, len(signals)]))


def load_predicted(path: Path, splits: Splits, predictor: Path) -> Examples:
    """One drawing of each molecule. E and Z are kept, since they move the shifts."""
    skeletons, graphs = allowed_structures(path, splits, geometry=True)
    firsts = np.unique(skeletons, return_index=True)[1]
    return _predicted(skeletons[firsts], graphs.take(firsts), predictor)


def load_analogues(path: Path, rounds: int, splits: Splits, predictor: Path) -> Examples:
    """Made of molecules that may be fitted on, and themselves such."""
    skeletons, graphs = allowed_structures(path, splits, geometry=True)
    firsts, rng = np.unique(skeletons, return_index=True)[1], np.random.default_rng(0)
    orders = (rng.permutation(firsts) for _ in range(rounds))
    chunks = (own for order in orders for own in np.array_split(order, len(order) // _CHUNK + 1))
    work = ((graphs.take(own), int(rng.integers(2**31))) for own in chunks)
    made, parts = zip(*parallel_map(swapped, work, "processes"), strict=True)
    keys, firsts = np.unique(np.concatenate(made), return_index=True)
    new = np.array(list(map(splits.allows, keys.tolist())), bool) & ~np.isin(keys, skeletons)
    if not new.any():
        raise InputError(f"the molecules of {path.name} give no analogue; leave that key out")
    return _predicted(keys[new], join(parts).take(firsts[new]), predictor)


def swapped(work: tuple[Graphs, int]) -> tuple[np.ndarray, Graphs]:
    """The skeletons and graphs of some molecules' analogues, with a seed."""
    graphs, seed = work
    parents, skeletons, mols = [mol_of(graphs, k) for k in range(graphs.size)], [], []
    for mol in analogues_of(parents, np.random.default_rng(seed)):
        with suppress(InputError):
            skeletons.append(skeleton_of(require_organic(mol)))
            mols.append(mol)
    return np.array(skeletons, "U14"), graphs_of(mols)


def _predicted(skeletons: np.ndarray, graphs: Graphs, predictor: Path) -> Examples:
    name = f"sites {load_predictors(predictor).shifts.digest}"
    rows, lengths = predicted_for(graphs, partial(_predict, predictor), name)
    starts = starts_of(lengths)
    return Examples(skeletons, graphs, predicted_signals(Sites(rows, starts)), starts)


def _predict(predictor: Path, graphs: Graphs) -> list[np.ndarray]:
    rows, starts = load_predictors(predictor).sites(graphs)
    return [rows, np.diff(starts)]


def read_classes(path: Path | None) -> dict[str, tuple[str | None, str | None]]:
    """Each natural product's pathway and superclass, by skeleton."""
    if path is None:
        return {}
    columns = ["skeleton", "np_pathway", "np_superclass"]
    try:
        skeletons, *classes = pq.read_table(path, columns=columns).to_pydict().values()
    except pa.ArrowException:
        raise InputError(f"{path.name} is no Parquet table of {', '.join(columns)}") from None
    return dict(zip(skeletons, zip(*classes, strict=True), strict=True))
