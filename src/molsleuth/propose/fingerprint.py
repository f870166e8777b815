"""The library molecules whose fingerprints are nearest to the one that SPECTRE predicts."""

import hashlib
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from molsleuth.chem.graph import Graphs
from molsleuth.evidence import Evidence
from molsleuth.library.index import Index, Kind
from molsleuth.models.fingerprints import Bits, Fingerprint
from molsleuth.models.spectre import MOST_TOKENS, load_spectre
from molsleuth.propose.allowed import stated_mass
from molsleuth.propose.places import Place, Rows, lowest
from molsleuth.score.peaks import ways_up


class FingerprintSearch:
    def __init__(self, evidence: Evidence, models: str | Path | None) -> None:
        self.spectre = load_spectre(models)
        self.inferred = self.spectre(evidence, stated_mass(evidence), ways_up(evidence.hsqc, 1))
        self.kind = index_kind(self.spectre.fingerprint)

    @classmethod
    def if_able(cls, evidence: Evidence, models: str | Path | None) -> "FingerprintSearch | None":
        peaks = len(evidence.c13) + len(evidence.h1) + len(evidence.hsqc)
        return cls(evidence, models) if 0 < peaks < MOST_TOKENS else None

    def nearest(self, indexes: Sequence[Index], allowed: Sequence[Rows], count: int) -> list[Place]:
        """In library order."""
        for index, own in zip(indexes, allowed, strict=True):
            index.require(self.kind, own)

        def costs_of(index: Index, shard: int) -> np.ndarray:
            return -Bits(*index.arrays(self.kind, shard)).cosines(self.inferred.bits)

        return lowest(indexes, allowed, costs_of, count)

    def cosines(self, graphs: Graphs) -> np.ndarray:
        return self.spectre.fingerprint(graphs).cosines(self.inferred.bits)


@cache
def index_kind(fingerprint: Fingerprint) -> Kind:
    """Named for the bits, not for the network, so that fine-tuning keeps the index."""
    digest = hashlib.sha256(f"{fingerprint.scheme} {fingerprint.radius}".encode())
    digest.update(fingerprint.positions.tobytes())
    return Kind("fingerprints", digest.hexdigest()[:16], partial(_bits, fingerprint))


def _bits(fingerprint: Fingerprint, graphs: Graphs, _measured: object) -> list[np.ndarray]:
    return list(fingerprint(graphs))
