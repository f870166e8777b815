"""Predicted spectra of a library's shards: computed when first needed, then kept in the cache.

A file is named for the structures and the weights that made it, and appears only when whole. So
an interrupted run loses one shard at most, two runs at once do no harm, and nothing is ever stale.
"""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.errors import InputError
from molsleuth.files import cache_folder, locked
from molsleuth.library.arrays import read_arrays, write_arrays
from molsleuth.library.store import Library, measured_in
from molsleuth.models.network import BUNDLED, Network
from molsleuth.models.predictors import Predictors, load_predictors
from molsleuth.models.sites import Sites
from molsleuth.parallel import CORES, parallel_map
from molsleuth.progress import report
from molsleuth.score.ir_screen import coarse_copies
from molsleuth.score.measured import Measured, with_measured_ir, with_measured_nmr
from molsleuth.score.screen import Cells, cells_of

_LAYOUT = 2
_cores = threading.Semaphore(CORES)


@dataclass(frozen=True)
class Kind:
    """Something that is computed for every molecule of a shard."""

    name: str
    digest: str
    """Names all that the result depends on, apart from the shard."""
    compute: Callable[[Graphs, Measured], list[np.ndarray]] = field(compare=False)
    """It is pickled for other processes."""


Wanted = Kind | Literal["nmr", "ir"]
_Contents = tuple[list[str], list[list[str]]]
"""A shard's SMILES and its stored spectra."""


class Index:
    def __init__(self, library: Library, predictors: Predictors) -> None:
        self.library, self.predictors = library, predictors
        self._open: dict[tuple[Kind, int], list[np.ndarray]] = {}
        # A query asks for these of every shard.
        self.sites, self.further_sites = cache(self._own_sites), cache(self._further_sites)
        self.cells = cache(self._cells)

    def arrays(self, kind: Wanted, shard: int) -> list[np.ndarray]:
        """What `require` made ready; read-only."""
        return self._open[self._kind(kind), shard]

    def _own_sites(self, shard: int) -> Sites:
        rows, starts, *_ = self.arrays("nmr", shard)
        return Sites(rows, starts[: self.library.shard_size(shard) + 1])

    def _further_sites(self, shard: int) -> tuple[Sites, np.ndarray] | None:
        """Where entries have several measured samples, the others, and the row of each."""
        rows, starts, *owners = self.arrays("nmr", shard)
        return (Sites(rows, starts[-len(owners[0]) - 1 :]), owners[0]) if owners else None

    def _cells(self, shard: int, mode: int) -> Cells:
        return cells_of(self.sites(shard), mode)

    def ir_copies(self, shard: int) -> np.ndarray:
        return self.arrays("ir", shard)[0]

    def require(self, kind: Wanted, shards: Iterable[int], scheduler: str | None = None) -> None:
        """Make these shards ready, on this machine's cores or on a Dask cluster."""
        kind = self._kind(kind)
        missing = [shard for shard in shards if not self._load(kind, shard)]
        if not missing:
            return
        what = f"Predicting {kind.name.upper()}" if kind.name in ("nmr", "ir") else "Fingerprints"
        job = f"{what} for {self.library.name} (once only)"
        report(job, 0, len(missing))
        results: Iterable[list[np.ndarray] | None]
        if scheduler:
            results = parallel_map(
                partial(_compute, kind),
                map(self._contents, missing),
                "processes",
                scheduler=scheduler,
            )
        else:
            jobs = ((self.path(kind, shard), self._contents(shard)) for shard in missing)
            results = parallel_map(partial(_store, kind), jobs, "either", count=len(missing))
        for done, (shard, arrays) in enumerate(zip(missing, results, strict=True), 1):
            if arrays:
                write_arrays(self.path(kind, shard), arrays)
            # The mapped file takes no memory of its own; but the cache may be deleted at any time.
            if not self._load(kind, shard):
                self._open[kind, shard] = arrays or _compute(kind, self._contents(shard))
            report(job, done, len(missing))

    def path(self, kind: Wanted, shard: int) -> Path:
        kind = self._kind(kind)
        name = self.library.shards[shard] + self.library.measured[shard]
        return cache_folder() / f"{kind.name}{_LAYOUT}-{kind.digest}" / name

    def _kind(self, kind: Wanted) -> Kind:
        return kind if isinstance(kind, Kind) else self._nmr if kind == "nmr" else self._ir

    @cached_property
    def _nmr(self) -> Kind:
        return self._predicted("nmr", self.predictors.shifts, _sites)

    @cached_property
    def _ir(self) -> Kind:
        # The copies only pick finalists, and the small network does that as well.
        return self._predicted("ir", self.predictors.draft.ir, _ir_copies)

    def _predicted(self, name: str, network: Network, compute: Callable) -> Kind:
        # A worker has the bundled networks wherever its own molsleuth is installed.
        folder = None if self.predictors.folder == BUNDLED.resolve() else self.predictors.folder
        return Kind(name, network.digest, partial(compute, folder, network.digest))

    def _contents(self, shard: int) -> _Contents:
        smiles, spectra = (self.library.column(shard, name) for name in ("smiles", "spectra"))
        return smiles.to_pylist(), spectra.to_pylist()

    def _load(self, kind: Kind, shard: int) -> bool:
        if (kind, shard) not in self._open:
            if not (arrays := read_arrays(self.path(kind, shard))):
                return False
            self._open[kind, shard] = arrays
        return True


def _store(kind: Kind, job: tuple[Path, _Contents]) -> None:
    path, contents = job
    # All who want one shard at once share the work, and no more run than there are cores.
    with locked(path), _cores:
        if not read_arrays(path):
            write_arrays(path, _compute(kind, contents))


def _compute(kind: Kind, contents: _Contents) -> list[np.ndarray]:
    smiles, spectra = contents
    return kind.compute(graphs_of(map(parse_smiles, smiles)), measured_in(spectra))


def _sites(folder: Path | None, digest: str, graphs: Graphs, measured: Measured) -> list:
    predictors = load_predictors(folder or BUNDLED)
    _require_weights(predictors.shifts, digest)
    sites, owners = with_measured_nmr(predictors.sites(graphs), measured)
    return [*sites, owners] if len(owners) else list(sites)


def _ir_copies(folder: Path | None, digest: str, graphs: Graphs, measured: Measured) -> list:
    draft = load_predictors(folder or BUNDLED).draft
    _require_weights(draft.ir, digest)
    return [coarse_copies(*with_measured_ir(draft.ir_spectra(graphs), measured))]


def _require_weights(network: Network, digest: str) -> None:
    if network.digest != digest:
        raise InputError(
            f"{network.path} is not the model that the run began with; run again, "
            "with the same molsleuth and models on every worker"
        )
