"""IR spectra varied as instruments, samples and operators vary them."""

import numpy as np
from numba import njit
from pydantic import ConfigDict, NonNegativeFloat
from scipy.ndimage import gaussian_filter1d

from molsleuth.evidence import Frozen
from molsleuth.training.recipe import Share

_KNOT_CM = 40
"""Bands closer than this move and grow together."""
_LOWEST = np.float32(1e-6)
"""Of a measured point, since 0 marks one that was not."""


class IrAugment(Frozen):
    """How spectra are varied, anew each time that they are drawn."""

    model_config = ConfigDict(allow_inf_nan=False)

    shift_cm: NonNegativeFloat = 0
    """The whole spectrum moves by up to so much."""
    smoothing_points: list[NonNegativeFloat] = []  # noqa: RUF012
    """The widths of Gaussians; one of them, or none, is applied."""
    noise: NonNegativeFloat = 0
    """Wu's noise: each point's standard deviation, as a share of its height."""
    distortion: NonNegativeFloat = 0
    """Bands of predicted spectra move and grow one by one; 1 is about the predictor's error."""
    thickness: NonNegativeFloat = 0
    """The spread of a power's logarithm: a thick sample flattens its strong bands."""
    ripple: NonNegativeFloat = 0
    """The usual height of added waves, as a share of the strongest band."""
    cropping: Share = 0
    """How often the range is cut short, as instruments do."""
    windows: Share = 0
    """How often only a random part of the range is left."""


def augmented(
    spectra: np.ndarray,
    wavenumbers: np.ndarray,
    computed: np.ndarray,
    how: IrAugment,
    rng: np.random.Generator,
) -> np.ndarray:
    """New float32 [spectra, points] up to 1, and 0 where not measured, as `spectra` are.

    Those not `computed` are distorted half as much.
    """
    count, knots = len(spectra), 4000 // _KNOT_CM + 2
    strength = (np.where(computed, 1, 0.5) * rng.uniform(0.3, 1.3, count))[:, None]

    def waves(height: float) -> np.ndarray:
        return height * strength * rng.standard_normal((count, knots))

    moves = rng.uniform(-how.shift_cm, how.shift_cm, (count, 1)) + waves(5 * how.distortion)
    gains = np.exp(waves(0.16 * how.distortion))
    varied = _warped(spectra, wavenumbers, moves, gains, waves(how.ripple)).clip(_LOWEST)
    if how.thickness:
        varied **= np.exp(how.thickness * rng.standard_normal((count, 1), np.float32))
    widths = rng.integers(len(how.smoothing_points) + 1, size=count)
    for k, width in enumerate(how.smoothing_points):
        if width:
            varied[widths == k] = gaussian_filter1d(varied[widths == k], width)
    if how.noise:
        varied *= 1 + how.noise * rng.standard_normal(varied.shape, np.float32)
    varied *= _kept(spectra > 0, wavenumbers, how, rng)
    return varied / varied.max(1, keepdims=True).clip(_LOWEST)


def _kept(
    known: np.ndarray, wavenumbers: np.ndarray, how: IrAugment, rng: np.random.Generator
) -> np.ndarray:
    """bool [spectra, points]. A cut that would leave under a tenth of the points is not made."""
    (count, size), points = known.shape, np.arange(known.shape[1])
    cropped, windowed = rng.random((2, count, 1)) < [[[how.cropping]], [[how.windows]]]
    low, high = rng.uniform(440, 700, (count, 1)), rng.uniform(3500, 4000, (count, 1))
    first, last = np.sort(rng.uniform(-0.2, 1.2, (2, count, 1)), 0) * size
    kept = known & ~(cropped & ((wavenumbers < low) | (wavenumbers > high)))
    kept &= ~(windowed & ((points < first) | (points > last)))
    return np.where(kept.mean(1, keepdims=True) >= 0.1, kept, known)


@njit(cache=True, nogil=True)
def _warped(
    spectra: np.ndarray,
    wavenumbers: np.ndarray,
    moves: np.ndarray,
    gains: np.ndarray,
    offsets: np.ndarray,
) -> np.ndarray:
    """`moves` in cm-1, `gains` and `offsets` are given at the knots, and interpolated between."""
    knots = np.arange(moves.shape[1]) * float(_KNOT_CM)
    out = np.empty_like(spectra)
    for k in range(len(spectra)):
        source = wavenumbers - np.interp(wavenumbers, knots, moves[k])
        out[k] = np.interp(source, wavenumbers, spectra[k])
        out[k] *= np.interp(wavenumbers, knots, gains[k])
        out[k] += np.interp(wavenumbers, knots, offsets[k])
    return out
