"""The fingerprints that SPECTRE predicts, and the scan that ranks molecules by them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, Self

import numpy as np
from numba import njit

from molsleuth.chem.circular import environments_of, fragment_of
from molsleuth.chem.graph import Graphs, mol_of, ragged_rows, starts_of

Scheme = Literal["entropy", "deepsat", "collision-free", "counted"]
FOLDED = ("entropy", "deepsat")
_FOLDED_SIZE, _DEEPSAT_BLOCK, _CHUNK = 6144, 2048, 8192


class Bits(NamedTuple):
    """The bits that are on in each of some molecules."""

    on: np.ndarray
    """uint16, rising within a molecule."""
    starts: np.ndarray

    def take(self, molecules: np.ndarray) -> "Bits":
        rows, starts = ragged_rows(self.starts, molecules)
        return Bits(self.on[rows], starts)

    def dense(self, size: int) -> np.ndarray:
        flags = np.zeros((len(self.starts) - 1, size), np.uint8)
        flags[np.arange(len(flags)).repeat(np.diff(self.starts)), self.on] = 1
        return flags

    def cosines(self, query: np.ndarray) -> np.ndarray:
        """float32: of each molecule's bits with the probabilities in `query`."""
        return _scan(self.on, self.starts, (query / np.linalg.norm(query)).astype(np.float32))


@njit(cache=True, nogil=True, fastmath=True)
def _scan(on: np.ndarray, starts: np.ndarray, query: np.ndarray) -> np.ndarray:
    cosines = np.empty(len(starts) - 1, np.float32)
    for m in range(len(cosines)):
        total = np.float32(0)
        # With unsigned indices no check for negative ones is compiled in.
        for k in range(np.uint64(starts[m]), np.uint64(starts[m + 1])):
            total += query[on[k]]
        cosines[m] = total / np.sqrt(np.float32(max(1, starts[m + 1] - starts[m])))
    return cosines


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """Which environments set which bits."""

    scheme: Scheme
    radius: int
    positions: np.ndarray
    """int64, sorted: what each bit stands for."""

    @classmethod
    def fit(cls, graphs: Graphs, scheme: Scheme, radius: int, size: int) -> Self:
        """Keep the positions of highest binary entropy among these molecules."""
        if scheme == "deepsat":
            return cls(scheme, 2, np.arange(3 * _DEEPSAT_BLOCK))
        found = [_positions(part, scheme, radius)[0] for part in _chunks(graphs)]
        positions, counts = np.unique(np.concatenate(found), return_counts=True)
        # Entropy is highest at one half, and falls alike on both sides of it.
        best = np.argsort(np.abs(counts / graphs.size - 0.5), kind="stable")[:size]
        return cls(scheme, radius, np.sort(positions[best]))

    def __call__(self, graphs: Graphs) -> Bits:
        on, counts = [], []
        for part in _chunks(graphs):
            positions, owners = _positions(part, self.scheme, self.radius)
            bits, kept = self._look_up(positions)
            on.append(bits[kept].astype(np.uint16))
            counts.append(np.bincount(owners[kept], minlength=part.size))
        return Bits(np.concatenate(on), starts_of(np.concatenate(counts)))

    def _look_up(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bits = self.positions.searchsorted(positions).clip(max=len(self.positions) - 1)
        return bits, self.positions[bits] == positions

    def fragments(self, graphs: Graphs) -> list[str]:
        """Each bit as the first molecule that has it shows it; "" if folded or repeated."""
        drawn = [""] * len(self.positions)
        for part in () if self.scheme in FOLDED else _chunks(graphs):
            keys, radii, centres, starts = environments_of(part, self.radius, False)
            bits, kept = self._look_up(keys)
            places = np.flatnonzero(kept)
            for k in places[np.unique(bits[places], return_index=True)[1]].tolist():
                if not drawn[bits[k]]:
                    mol = mol_of(part, int(starts.searchsorted(k, "right")) - 1)
                    drawn[bits[k]] = fragment_of(mol, int(centres[k]), int(radii[k]))
        return drawn


def _chunks(graphs: Graphs) -> Iterator[Graphs]:
    for chosen in np.array_split(np.arange(graphs.size), graphs.size // _CHUNK + 1):
        yield graphs.take(chosen)


def _positions(graphs: Graphs, scheme: Scheme, radius: int) -> tuple[np.ndarray, np.ndarray]:
    """Each molecule's distinct positions in rising order, and the molecule of each."""
    keys, radii, _, starts = environments_of(graphs, radius, scheme in FOLDED)
    owners = np.arange(graphs.size).repeat(np.diff(starts))
    if scheme == "deepsat":
        keys = radii.astype(np.int64) * _DEEPSAT_BLOCK + keys % _DEEPSAT_BLOCK
    elif scheme == "entropy":
        # The Morgan fingerprint of one radius holds the environments of all smaller ones too.
        which, block = np.nonzero(radii[:, None] <= np.arange(radius + 1))
        keys, owners = block * _FOLDED_SIZE + keys[which] % _FOLDED_SIZE, owners[which]
    keys = _sorted_within(keys, starts_of(np.bincount(owners, minlength=graphs.size)))
    first = (np.diff(keys, prepend=-1) != 0) | (np.diff(owners, prepend=-1) != 0)
    if scheme != "counted":
        return keys[first], owners[first]
    # The second, third and later times that an environment occurs are positions of their own.
    places = np.arange(len(keys))
    return keys + places - np.maximum.accumulate(places * first), owners


def _sorted_within(keys: np.ndarray, starts: np.ndarray) -> np.ndarray:
    for first, last in pairwise(starts.tolist()):
        keys[first:last].sort()
    return keys
