"""Predicted spectra of a library's shards: computed when first needed, then kept in the cache.

A file is named for the structures and the weights that made it, and appears only when whole. So
an interrupted run loses one shard at most, two runs at once do no harm, and nothing is ever stale.
"""

import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.files import cache_folder, replacing
from molsleuth.library.store import Library
from molsleuth.models.predictors import Predictors
from molsleuth.models.sites import Sites
from molsleuth.progress import CORES, in_threads, report
from molsleuth.score.ir_screen import coarse_copies

Kind = Literal["nmr", "ir"]
_LAYOUT = 1
_cores = threading.Semaphore(CORES)


class Index:
    def __init__(self, library: Library, predictors: Predictors) -> None:
        self.library, self.predictors = library, predictors
        self._open: dict[tuple[Kind, int], list[np.ndarray]] = {}
        self._locks: dict[tuple[Kind, int], threading.Lock] = {}

    def sites(self, shard: int) -> Sites:
        return Sites(*self._open["nmr", shard])

    def ir_copies(self, shard: int) -> np.ndarray:
        return self._open["ir", shard][0]

    def graphs(self, shard: int, rows: np.ndarray | None = None) -> Graphs:
        column = self.library.column(shard, "smiles")
        texts = column.to_pylist() if rows is None else [column[row].as_py() for row in rows]
        return graphs_of(map(parse_smiles, texts))

    def require(self, kind: Kind, shards: Iterable[int]) -> None:
        """Make these shards ready for `sites` or `ir_copies`."""
        missing = [shard for shard in shards if not self._load(kind, shard)]
        if not missing:
            return
        job = f"Predicting {kind.upper()} for {self.library.name} (once only)"
        report(job, 0, len(missing))
        for done, _ in enumerate(in_threads(lambda shard: self._build(kind, shard), missing), 1):
            report(job, done, len(missing))

    def path(self, kind: Kind, shard: int) -> Path:
        network = self.predictors.shifts if kind == "nmr" else self.predictors.draft.ir
        return cache_folder() / f"{kind}{_LAYOUT}-{network.digest}" / self.library.shards[shard]

    def _build(self, kind: Kind, shard: int) -> None:
        # Queries that want one shard at once share the work, and no more run than there are cores.
        with self._locks.setdefault((kind, shard), threading.Lock()), _cores:
            if self._load(kind, shard):
                return
            graphs = self.graphs(shard)
            if kind == "nmr":
                arrays = list(self.predictors.sites(graphs))
            else:
                # The copies only pick finalists, and the small network does that as well.
                arrays = [coarse_copies(self.predictors.draft.ir_spectra(graphs))]
            write_arrays(self.path(kind, shard), arrays)
            self._open[kind, shard] = arrays

    def _load(self, kind: Kind, shard: int) -> bool:
        if (kind, shard) not in self._open:
            if not (arrays := read_arrays(self.path(kind, shard))):
                return False
            self._open[kind, shard] = arrays
        return True


def write_arrays(path: Path, arrays: list[np.ndarray]) -> None:
    with replacing(path) as file:
        np.savez(file, *arrays)


def read_arrays(path: Path) -> list[np.ndarray]:
    """Nothing if the file is absent or fails its checksum: it is only a cache."""
    try:
        with np.load(path) as stored:
            return list(stored.values())
    except (OSError, ValueError, EOFError, BadZipFile):
        return []
