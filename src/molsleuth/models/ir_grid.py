"""The form in which measured and predicted IR spectra meet."""

import numpy as np

from molsleuth.evidence import Phase

# Bins are narrow where bands are sharp and telling, and wide where there are few.
EDGES_CM = np.concatenate(
    [np.arange(440, 1856, 6), np.arange(1856, 2704, 16), np.arange(2704, 3801, 10)]
).astype(float)
CENTRES_CM = (EDGES_CM[1:] + EDGES_CM[:-1]) / 2
BINS = len(CENTRES_CM)
FLOOR = 0.004
"""Added to absorbance before its square root, so that noise on the baseline stays small."""

MEDIA = ("gas", "liquid", "solid", "mull", "atr", "solution")
"""What the network tells apart. Users seldom say whether a solid was a disc or an oil mull."""


def media_of(phase: Phase | None) -> list[int]:
    names = MEDIA if phase is None else ("solid", "mull") if phase == "solid" else (phase,)
    return [MEDIA.index(name) for name in names]


def on_grid(wavenumber: np.ndarray, absorbance: np.ndarray) -> np.ndarray:
    """float32 [BINS]: root absorbance above the baseline, up to 1; NaN where not measured."""
    x, first = np.unique(wavenumber, return_index=True)
    y = np.asarray(absorbance, float)[first]
    area = np.concatenate(([0], np.cumsum(np.diff(x) * (y[1:] + y[:-1]) / 2)))
    means = np.diff(np.interp(EDGES_CM, x, area)) / np.diff(EDGES_CM)
    if np.median(np.diff(x)) > 6:
        means = np.interp(CENTRES_CM, x, y)
    covered = (EDGES_CM[:-1] >= x[0]) & (EDGES_CM[1:] <= x[-1])
    grid = np.full(BINS, np.nan, np.float32)
    if covered.sum() > 2:
        above = means[covered] - _rubber_band(CENTRES_CM[covered], means[covered])
        grid[covered] = np.sqrt(above.clip(0) / max(above.max(), 1e-30) + FLOOR)
    return grid


def as_measured(roots: np.ndarray, baseline: float = 0.0) -> np.ndarray:
    """Predicted roots [..., BINS], whose zero and scale are free, from sqrt(FLOOR) up to 1.

    `baseline` is the quantile of each that is taken for no absorbance.
    """
    above = (roots - np.quantile(roots, baseline, axis=-1, keepdims=True)).clip(0)
    return FLOOR**0.5 + (1 - FLOOR**0.5) * above / above.max(-1, keepdims=True).clip(1e-9)


def as_absorbance(root: np.ndarray) -> np.ndarray:
    """Undo the square root of a predicted spectrum, and scale it from 0 to 1."""
    return (as_measured(root.astype(float)) ** 2 - FLOOR).clip(0) / (1 - FLOOR)


def _rubber_band(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The lower convex hull, with level ends so that a band at the edge is not cut away."""
    low = y.copy()
    reach = len(y) // 12 + 1
    low[0], low[-1] = y[:reach].min(), y[-reach:].min()
    hull = [0]
    while (last := hull[-1]) < len(x) - 1:
        slopes = (low[last + 1 :] - low[last]) / (x[last + 1 :] - x[last])
        hull.append(last + 1 + int(slopes.argmin()))
    return np.interp(x, x[hull], low[hull])
