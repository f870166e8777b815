"""What SPECTRE learns from: measured peak lists, and structures whose lists are predicted."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from molsleuth.chem.formula import PERIODIC_TABLE
from molsleuth.chem.graph import ELEMENT, HYDROGENS, Graphs, join, starts_of
from molsleuth.errors import InputError
from molsleuth.evaluation.spectre import Listed
from molsleuth.models.predictors import load_predictors
from molsleuth.models.sites import Sites
from molsleuth.training.spectre.lists import SHOWN_IN, measured_signals, predicted_signals
from molsleuth.training.splits import Splits
from molsleuth.training.structures import allowed_structures, predicted_for

UNKNOWN = -100
"""The label that PyTorch's cross-entropy passes over."""


class Examples(NamedTuple):
    skeletons: np.ndarray
    graphs: Graphs
    signals: np.ndarray
    starts: np.ndarray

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


def measured_example(one: Listed) -> Examples:
    signals = measured_signals(one.peaks)
    return Examples(np.array([one.skeleton]), one.graph, signals, np.array([0, len(signals)]))


def load_predicted(path: Path, splits: Splits, predictor: Path) -> Examples:
    skeletons, graphs = allowed_structures(path, splits)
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
