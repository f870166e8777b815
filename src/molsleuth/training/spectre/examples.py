"""What SPECTRE learns from: measured peak lists, and structures whose lists are predicted."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from molsleuth.chem.formula import PERIODIC_TABLE
from molsleuth.chem.graph import ELEMENT, HYDROGENS, Graphs, graphs_of, join, ragged_rows, starts_of
from molsleuth.chem.structure import parse_smiles, require_organic, skeleton_of
from molsleuth.errors import InputError
from molsleuth.evaluation.labelled import rows_of
from molsleuth.evaluation.peak_lists import listed_peaks
from molsleuth.models.network import BUNDLED
from molsleuth.models.predictors import load_predictors
from molsleuth.models.sites import Sites
from molsleuth.training.spectre.lists import SHOWN_IN, measured_signals, predicted_signals
from molsleuth.training.spectre.recipe import Recipe
from molsleuth.training.splits import Splits
from molsleuth.training.structures import predicted_for

UNKNOWN = -100
"""The label that PyTorch's cross-entropy passes over."""


class Examples(NamedTuple):
    skeletons: np.ndarray
    graphs: Graphs
    signals: np.ndarray
    starts: np.ndarray

    def take(self, chosen: np.ndarray) -> "Examples":
        rows, starts = ragged_rows(self.starts, chosen)
        return Examples(
            self.skeletons[chosen], self.graphs.take(chosen), self.signals[rows], starts
        )

    def peak_counts(self) -> np.ndarray:
        """[examples, 3]: how many signals each has in each technique."""
        shown = self.signals[:, SHOWN_IN, None].astype(np.int32) >> np.arange(3) & 1
        return np.add.reduceat(shown, self.starts[:-1])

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


def load_measured(recipe: Recipe, folder: Path, splits: Splits) -> dict[str, list[Examples]]:
    """The examples of "train" and of "valid", one by one."""
    kept: dict[str, list[Examples]] = {"train": [], "valid": []}
    for row in (row for path in recipe.data for row in rows_of(folder / path, splits.skipped)):
        with splits.leaving_out():
            mol = require_organic(parse_smiles(str(row.get("smiles") or "")))
            skeleton = row.get("skeleton") or skeleton_of(mol)
            split = splits.of(skeleton, row.get("split"))
            if not len(signals := measured_signals(listed_peaks(row))):
                raise InputError("no NMR peaks")
            one = np.array([skeleton]), graphs_of([mol]), signals, np.array([0, len(signals)])
            kept[split].append(Examples(*one))
    return kept


def load_predicted(path: Path, splits: Splits, checked: np.ndarray) -> Examples:
    """Less the molecules that are held out, or that check the run."""
    name = f"sites {load_predictors(BUNDLED).shifts.digest}"
    skeletons, graphs, (rows, lengths) = predicted_for(path, _predict, name)
    starts = starts_of(lengths)
    allowed = np.array([not splits.is_held_out(key) for key in skeletons.tolist()], bool)
    examples = Examples(skeletons, graphs, predicted_signals(Sites(rows, starts)), starts)
    return examples.take(np.flatnonzero(allowed & ~np.isin(skeletons, checked)))


def _predict(graphs: Graphs) -> list[np.ndarray]:
    rows, starts = load_predictors(BUNDLED).sites(graphs)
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
