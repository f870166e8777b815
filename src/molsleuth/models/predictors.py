"""Structures in, spectra out."""

from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from molsleuth.chem.graph import Graphs
from molsleuth.models.inputs import Molecules
from molsleuth.models.ir_grid import BINS, MEDIA
from molsleuth.models.network import BUNDLED, Network, models_folder
from molsleuth.models.sites import Sites, merge_equivalent


class Predictors:
    """The shift and the IR network from one folder; a bundled one stands in for one it lacks."""

    def __init__(self, folder: Path, atoms_per_run: int = 384, otherwise: Path = BUNDLED) -> None:
        """A run has few enough atoms that its arrays stay in the processor's cache."""
        self.folder, self.atoms_per_run = folder, atoms_per_run
        self.shifts, self.ir = (
            Network(folder / name if (folder / name).is_file() else otherwise / name)
            for name in ("shifts.onnx", "ir.onnx")
        )

    @cached_property
    def draft(self) -> "Predictors":
        """Small networks that only sift candidates; no score that a user sees comes from them."""
        folder = self.folder if (self.folder / "draft").is_dir() else BUNDLED
        return Predictors(folder / "draft", 1024, BUNDLED / "draft")

    def atom_shifts(self, molecules: Molecules) -> np.ndarray:
        """float32 [atoms, 5] in ppm: 13C, the lower and higher 1H, and the error of 13C and 1H."""
        return self.shifts(molecules.shift_inputs())

    def sites(self, graphs: Graphs) -> Sites:
        parts = [Sites(np.empty((0, 10), np.int16), np.zeros(1, np.int64))]
        for molecules in _runs(graphs, self.atoms_per_run):
            atoms, neighbours, _, starts = molecules.graphs
            shifts, first = self.atom_shifts(molecules), molecules.symmetry[0]
            parts.append(Sites(*merge_equivalent(shifts, atoms, neighbours, first, starts)))
        return Sites.join(parts)

    def ir_spectra(self, graphs: Graphs) -> np.ndarray:
        """float32 [molecules, MEDIA, BINS]: the square root of absorbance, on a free scale."""
        none = np.empty((0, len(MEDIA), BINS), np.float32)
        return np.concatenate(
            [none, *(self.ir(run.ir_inputs()) for run in _runs(graphs, self.atoms_per_run))]
        )


def _runs(graphs: Graphs, atoms: int) -> Iterator[Molecules]:
    cuts = np.flatnonzero(np.diff(graphs.starts[:-1] // atoms)) + 1
    for chosen in np.split(np.arange(graphs.size), cuts):
        if len(chosen):
            yield Molecules(graphs.take(chosen))


def load_predictors(folder: str | Path | None = None) -> Predictors:
    path = models_folder(folder)
    return _load(path, tuple(file.stat().st_mtime_ns for file in sorted(path.glob("*.onnx"))))


@cache
def _load(folder: Path, _written: tuple[int, ...]) -> Predictors:
    return Predictors(folder)
