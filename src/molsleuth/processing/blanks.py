"""Tell an IR curve that shows a compound from noise, drift, fringes or air."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from molsleuth.errors import InputError

_STEP_CM = 4.0
_JUDGED_CM = 715, 4000  # Below, many detectors and windows give out.
# Water vapour and CO2 hardly absorb here, and nearly every organic compound does.
_CLEAR_OF_AIR_CM = ((715, 1300), (2420, 3480))
_WATER_BEND_CM, _WATER_STRETCH_CM = (1300, 2000), (3550, 4000)
_QUIET_CM = 1850, 2700
BLANK = "the IR curve shows no bands of a compound, only noise, drift, fringes or air"
_MAD_OF_CURVATURE = 1.65  # The median size of second differences, for white noise of unit spread.
# These were chosen on the training and validation spectra, and on simulated blanks.
_WIDE_CM, _NARROW_CM = 300, 100
_LEAST_CONTRAST_WHITE, _LEAST_CONTRAST_SMOOTH = 2.6, 5.5
_LEAST_HEIGHT, _LEAST_SHARP_HEIGHT = 0.005, 0.003


def require_bands(wavenumber: ArrayLike, absorbance: ArrayLike) -> None:
    """Refuse a curve with no band of a compound in it, on whatever scale it is."""
    if not has_bands(wavenumber, absorbance):
        raise InputError(f"{BLANK}; record it again with more sample, or leave it out")


def has_bands(wavenumber: ArrayLike, absorbance: ArrayLike) -> bool:
    """Noise and fringes are alike all along the axis, and drift has nothing narrow in it.

    A compound makes some stretch that air leaves clear much rougher than the quiet ones.
    """
    x, y = _binned(np.asarray(wavenumber, float), np.asarray(absorbance, float))
    if len(x) * _STEP_CM <= _WIDE_CM or np.ptp(y) == 0:
        return False
    y = (y - y.min()) / np.ptp(y)
    wide, is_clear = _stretches(x, y, _WIDE_CM)
    roughness = wide.std(axis=1)
    height = roughness[is_clear].max()
    narrow, is_clear = _stretches(x, y, _NARROW_CM)
    if height < _LEAST_HEIGHT or narrow[is_clear].std(axis=1).max() < _LEAST_SHARP_HEIGHT:
        return False
    if np.sum((x > _QUIET_CM[0]) & (x < _QUIET_CM[1])) * _STEP_CM < 1.5 * _WIDE_CM:
        # The fingerprint alone has no quiet stretch, so only the scatter of its points is known.
        noise = np.median(np.abs(np.diff(y[::2], 2))) / _MAD_OF_CURVATURE
        return bool(height >= _LEAST_CONTRAST_WHITE * noise)
    # Smooth noise has few independent points in a stretch, so its roughness varies more by chance.
    quiet = wide[roughness <= np.percentile(roughness, 40)]
    smoothness = ((quiet[:, 1:] * quiet[:, :-1]).sum() / max((quiet**2).sum(), 1e-30)) ** 2
    least = np.interp(smoothness, (0, 1), (_LEAST_CONTRAST_WHITE, _LEAST_CONTRAST_SMOOTH))
    return bool(height >= least * np.percentile(roughness, 20))


def _binned(x: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
    """Means over even bins of the mid-infrared, without spikes of one point."""
    x, first = np.unique(x, return_index=True)
    y = y[first] / max(np.abs(y).max(), 1e-300)
    y = np.median(sliding_window_view(np.pad(y, 1, "edge"), 3), axis=1)
    low, high = np.clip(x[[0, -1]], *_JUDGED_CM)
    edges = np.arange(low, high, _STEP_CM)
    area = np.concatenate(([0], np.cumsum(np.diff(x) * (y[1:] + y[:-1]) / 2)))
    return edges[:-1], np.diff(np.interp(edges, x, area)) / _STEP_CM


def _stretches(x: NDArray, y: NDArray, width_cm: int) -> tuple[NDArray, NDArray]:
    """Overlapping stretches [n, points], each less its cubic baseline, and which are clear of air.

    If the curve lacks the clear part of the fingerprint, all count.
    """
    points = int(width_cm / _STEP_CM)
    stretches, starts = sliding_window_view(y, points)[::3], x[: len(x) - points + 1 : 3]
    cubics = np.linalg.qr(np.vander(np.linspace(-1, 1, points), 4))[0]
    residuals = stretches - stretches @ cubics @ cubics.T
    fingerprint, stretching, bend, water = (
        (low <= starts) & (starts + width_cm <= high)
        for low, high in (*_CLEAR_OF_AIR_CM, _WATER_BEND_CM, _WATER_STRETCH_CM)
    )
    is_clear = fingerprint | stretching | ~fingerprint.any()
    # Water vapour is about as rough at 3750 cm-1 as at 1600, so without the one there is neither.
    roughness = residuals.std(axis=1)
    if water.any() and roughness[water].max() < 0.03 * roughness[bend].max(initial=0):
        is_clear |= bend
    return residuals, is_clear
