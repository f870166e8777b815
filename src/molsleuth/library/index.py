"""Predicted spectra of a library's shards: computed when first needed, then kept in the cache.

A file is named for the structures and the weights that made it, and appears only when whole. So
an interrupted run loses one shard at most, two runs at once do no harm, and nothing is ever stale.
A search of many shards that the shipped screen covers predicts only the molecules that pass it.
"""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import numpy as np

from molsleuth.chem.graph import Graphs, graphs_of
from molsleuth.chem.structure import parse_smiles
from molsleuth.errors import InputError
from molsleuth.files import cache_folder, locked
from molsleuth.library.arrays import read_arrays, write_arrays
from molsleuth.library.coarse import CoarseSpectra
from molsleuth.library.store import Library, measured_in
from molsleuth.models.fingerprints import Fingerprint
from molsleuth.models.network import BUNDLED
from molsleuth.models.predictors import Predictors, load_predictors
from molsleuth.parallel import CORES, parallel_map
from molsleuth.progress import report
from molsleuth.techniques.match import Match, References

_LAYOUT = 2
_FEW_SHARDS = 4
"""So many are predicted whole at once, which serves every later query of that mass."""
_SHARE_PREDICTED_SINGLY = 0.25
"""A process that has needed this much of a shard will need more, and so predicts it whole."""
_cores = threading.Semaphore(CORES)


@dataclass(frozen=True)
class Kind:
    """Something that is computed for every molecule of a shard."""

    name: str
    digest: str
    """Names all that the result depends on, apart from the shard."""
    compute: Callable[[Graphs, References], list[np.ndarray]] = field(compare=False)
    """It is pickled for other processes."""


_Contents = tuple[list[str], list[list[str]]]
"""A shard's SMILES and its stored spectra."""
Part = tuple[list[np.ndarray], np.ndarray]
"""Arrays of an index, and some of the molecules in them."""


class Index:
    def __init__(self, library: Library) -> None:
        self.library = library
        self._open: dict[tuple[Kind, int], list[np.ndarray]] = {}
        self._coarse: dict[tuple[Kind, int], list[np.ndarray]] = {}
        self._singles: dict[tuple[Kind, int], dict[int, Part]] = defaultdict(dict)
        self.memos: dict[tuple[Kind, int], dict] = defaultdict(dict)
        """For each shard, what a search derives from its arrays and every later one can use."""

    def arrays(self, kind: Kind, shard: int) -> list[np.ndarray]:
        """What `require` made ready; read-only."""
        return self._open[kind, shard]

    def to_screen(self, kind: Kind, shard: int) -> list[np.ndarray]:
        """What `require_screen` made ready; read-only."""
        return self._open.get((kind, shard)) or self._coarse[kind, shard]

    def parts(self, kind: Kind, shard: int, rows: np.ndarray) -> list[Part]:
        """Where these molecules are, in order, after `require_rows`."""
        if arrays := self._open.get((kind, shard)):
            return [(arrays, rows)]
        return [self._singles[kind, shard][row] for row in rows.tolist()]

    def require_screen(self, kind: Kind, shards: Iterable[int], models: Path) -> None:
        """Make these shards ready to screen, from the shipped screen if many are not cached."""
        missing = [s for s in shards if (kind, s) not in self._coarse and not self._load(kind, s)]
        if len(missing) > _FEW_SHARDS:
            shipped = CoarseSpectra(models)
            for shard in missing:
                if (name := self.name(kind, shard)) in shipped:
                    self._coarse[kind, shard] = shipped[name]
        self.require(kind, [shard for shard in missing if (kind, shard) not in self._coarse])

    def require_rows(self, kind: Kind, wanted: Sequence[tuple[int, np.ndarray]]) -> None:
        """Make these rows of these shards ready. What is predicted singly stays in memory."""
        whole, jobs = [], []
        for shard, rows in wanted:
            if (kind, shard) in self._open:
                continue
            known = self._singles[kind, shard]
            new = [row for row in rows.tolist() if row not in known]
            if new and len(known) > _SHARE_PREDICTED_SINGLY * self.library.shard_size(shard):
                whole.append(shard)
            elif new and not self._load(kind, shard):
                jobs.append((shard, new))
        self.require(kind, whole)
        results = parallel_map(partial(self._compute_rows, kind), jobs)
        for (shard, new), arrays in zip(jobs, results, strict=True):
            self._singles[kind, shard].update(
                {row: (arrays, np.array([number])) for number, row in enumerate(new)}
            )

    def require(self, kind: Kind, shards: Iterable[int], scheduler: str | None = None) -> None:
        """Make these shards ready, on this machine's cores or on a Dask cluster."""
        missing = [shard for shard in shards if not self._load(kind, shard)]
        if not missing:
            return
        what = "Fingerprints" if kind.name == "fingerprints" else f"Predicting {kind.name.upper()}"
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

    def name(self, kind: Kind, shard: int) -> str:
        contents = self.library.shards[shard] + self.library.measured[shard]
        return f"{kind.name}{_LAYOUT}-{kind.digest}/{contents}"

    def path(self, kind: Kind, shard: int) -> Path:
        return cache_folder() / self.name(kind, shard)

    def _compute_rows(self, kind: Kind, job: tuple[int, list[int]]) -> list[np.ndarray]:
        """The shipped screen covers no shard that has measured spectra."""
        shard, rows = job
        smiles = self.library.column(shard, "smiles")
        return _compute(kind, ([smiles[row].as_py() for row in rows], []))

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


def predicted_kind(match: type[Match], predictors: Predictors) -> Kind:
    """What one kind of spectrum is screened by."""
    # A worker has the bundled networks wherever its own molsleuth is installed.
    folder = None if predictors.folder == BUNDLED.resolve() else predictors.folder
    digest = match.indexing_network(predictors).digest
    return Kind(match.name, digest, partial(_predict, match, folder, digest))


@cache
def fingerprint_kind(fingerprint: Fingerprint) -> Kind:
    """Named for the bits, not for the network, so that fine-tuning keeps the index."""
    digest = hashlib.sha256(f"{fingerprint.scheme} {fingerprint.radius}".encode())
    digest.update(fingerprint.positions.tobytes())
    return Kind("fingerprints", digest.hexdigest()[:16], partial(_bits, fingerprint))


def _bits(fingerprint: Fingerprint, graphs: Graphs, _: References) -> list[np.ndarray]:
    return list(fingerprint(graphs))


def _predict(
    match: type[Match], folder: Path | None, digest: str, graphs: Graphs, references: References
) -> list[np.ndarray]:
    predictors = load_predictors(folder or BUNDLED)
    if (network := match.indexing_network(predictors)).digest != digest:
        raise InputError(
            f"{network.path} is not the model that the run began with; run again, "
            "with the same molsleuth and models on every worker"
        )
    return match.index(graphs, references, predictors)
