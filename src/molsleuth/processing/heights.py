"""A measure of a list of peaks. Clean-up needs it too, and must not wait for SciPy."""

import numpy as np

from molsleuth.processing.spectra import Floats


def typical_height(heights: Floats) -> float:
    """A median by weight, which ignores a crowd of impurities; the root tames one tall methyl."""
    ordered = np.sort(np.abs(heights))
    weight = np.cumsum(np.sqrt(ordered))
    return float(ordered[weight.searchsorted(weight[-1] / 2)]) if len(ordered) else 0.0
