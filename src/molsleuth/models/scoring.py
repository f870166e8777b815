"""The weights of the scorer's terms and of its probabilities, as `molsleuth fit` made them."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import numpy as np

from molsleuth.errors import InputError
from molsleuth.models.network import model_file


class Weights(dict[str, dict[str, float]]):
    """Groups of named numbers. A name that was not fitted is an error, and never a zero."""

    def vector(self, group: str, names: Iterable[str]) -> np.ndarray:
        try:
            return np.array([self[group][name] for name in names])
        except KeyError as error:
            raise InputError(
                f"scoring.json has no weight {error} for {group!r}; run `molsleuth fit` again"
            ) from None

    def dot(self, group: str, features: Mapping[str, float]) -> float:
        return float(self.vector(group, features) @ list(features.values()))


def load_weights(folder: str | Path | None = None) -> Weights:
    path = model_file("scoring.json", folder)
    return _load(path, path.stat().st_mtime_ns)


@cache
def _load(path: Path, _written: int) -> Weights:
    try:
        return Weights(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged; run `molsleuth fit` again") from None
