"""Spectra varied as instruments and samples vary them."""

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter1d

from molsleuth.training.transformer.recipe import Augment

_KNOT_CM = 40
"""Bands closer than this move and grow together."""


def augmented(
    spectra: np.ndarray,
    wavenumbers: np.ndarray,
    computed: np.ndarray,
    how: Augment,
    rng: np.random.Generator,
) -> np.ndarray:
    """New float32 [spectra, points]. Those not `computed` are distorted half as much."""
    count, knots = len(spectra), 4000 // _KNOT_CM + 2
    strength = (how.distortion * np.where(computed, 1, 0.5) * rng.uniform(0.3, 1.3, count))[:, None]
    moves = rng.uniform(-how.shift_cm, how.shift_cm, (count, 1))
    moves = moves + 5 * strength * rng.standard_normal((count, knots))
    gains = np.exp(0.16 * strength * rng.standard_normal((count, knots)))
    varied = _warped(spectra, wavenumbers, moves, gains)
    widths = rng.integers(len(how.smoothing_points) + 1, size=count)
    for k, width in enumerate(how.smoothing_points):
        if width:
            varied[widths == k] = gaussian_filter1d(varied[widths == k], width)
    if how.noise:
        varied *= 1 + how.noise * rng.standard_normal(varied.shape, np.float32)
    varied /= varied.max(1, keepdims=True).clip(1e-9)
    cropped = rng.random((count, 1)) < how.cropping
    low, high = rng.uniform(440, 700, (count, 1)), rng.uniform(3500, 4000, (count, 1))
    varied[(spectra == 0) | (cropped & ((wavenumbers < low) | (wavenumbers > high)))] = 0
    return varied


@njit(cache=True, nogil=True)
def _warped(
    spectra: np.ndarray, wavenumbers: np.ndarray, moves: np.ndarray, gains: np.ndarray
) -> np.ndarray:
    """`moves` in cm-1 and `gains` are given at the knots, and interpolated between them."""
    knots = np.arange(moves.shape[1]) * float(_KNOT_CM)
    out = np.empty_like(spectra)
    for k in range(len(spectra)):
        source = wavenumbers - np.interp(wavenumbers, knots, moves[k])
        out[k] = np.interp(source, wavenumbers, spectra[k]) * np.interp(
            wavenumbers, knots, gains[k]
        )
    return out
