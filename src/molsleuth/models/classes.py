"""What kind of natural product a structure is, if it looks like one at all."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from molsleuth.chem.graph import Graphs
from molsleuth.models.fingerprints import Fingerprint, Scheme
from molsleuth.models.network import model_file, read_arrays
from molsleuth.models.odds import chance_of, shares_of

SCHEME: Scheme = "counted"
RADIUS = 2


class Classes(NamedTuple):
    """Probabilities. The names are NPClassifier's."""

    natural: float
    pathways: dict[str, float]
    superclasses: dict[str, float]

    @classmethod
    def from_logits(
        cls, logits: np.ndarray, pathways: list[str], superclasses: list[str]
    ) -> "Classes":
        natural, *parts = np.split(logits, [1, 1 + len(pathways)])
        chances = (
            dict(zip(names, shares_of(part).tolist(), strict=True)) if names else {}
            for names, part in zip((pathways, superclasses), parts, strict=True)
        )
        return cls(float(chance_of(natural[0])), *chances)

    @classmethod
    def mean(cls, votes: Sequence["Classes"], weights: np.ndarray) -> "Classes":
        natural, *parts = zip(*votes, strict=True)
        means = (
            dict(zip(part[0], np.dot(weights, [list(one.values()) for one in part]), strict=True))
            for part in parts
        )
        return cls(np.dot(weights, natural), *means)


class Classifier:
    """One hidden layer over a fingerprint."""

    def __init__(self, stored: dict[str, np.ndarray]) -> None:
        self.fingerprint = Fingerprint(SCHEME, RADIUS, stored["positions"])
        self.names = stored["pathways"].tolist(), stored["superclasses"].tolist()
        self.stored = stored

    def __call__(self, graphs: Graphs) -> list[Classes]:
        (on, starts), w = self.fingerprint(graphs), self.stored
        sums = np.array([w["bits"][own].sum(0) for own in np.split(on, starts[1:-1])])
        hidden = (sums * w["bit_units"] + w["hidden_bias"]).clip(0)
        return [Classes.from_logits(row, *self.names) for row in hidden @ w["out"] + w["out_bias"]]


def load_classifier(folder: str | Path | None = None) -> Classifier:
    path = model_file("classes.npz", folder)
    return _load(path, path.stat().st_mtime_ns)


@cache
def _load(path: Path, _written: int) -> Classifier:
    return Classifier(read_arrays(path, "positions", "pathways", "superclasses", "bits", "out"))
