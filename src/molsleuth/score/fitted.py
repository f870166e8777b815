"""The numbers of the scorer that were fitted on measured spectra, by the scripts `fit_*.py`."""

import json
from functools import cache

import numpy as np

from molsleuth.models.network import BUNDLED

WEIGHTS_FILE = BUNDLED / "scoring.json"
IR_ERRORS_FILE = BUNDLED / "ir_errors.npz"


@cache
def _all_weights() -> dict[str, dict[str, float]]:
    return json.loads(WEIGHTS_FILE.read_text())


def forget() -> None:
    """Read the files anew, after a fit has changed them."""
    _all_weights.cache_clear()
    ir_error_covariance.cache_clear()


def weights(group: str, names: tuple[str, ...]) -> np.ndarray:
    """A group's weight for each name; 0 for one that it does not use."""
    known = _all_weights()[group]
    return np.array([known.get(name, 0.0) for name in names])


def weigh(group: str, values: dict[str, float]) -> float:
    return float(weights(group, tuple(values)) @ list(values.values()))


@cache
def ir_error_covariance(gas: bool) -> np.ndarray:
    """[BINS, BINS]: how measured spectra differ from predicted ones."""
    with np.load(IR_ERRORS_FILE) as stored:
        lower = stored["gas" if gas else "condensed"].astype(float)
    return lower @ lower.T
