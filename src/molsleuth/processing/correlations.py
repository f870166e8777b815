"""The cross peaks of an HMBC, a COSY or a NOESY. A false one costs more than a missed one.

Clean-up then holds them against the sample's other spectra.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from molsleuth.processing.heights import typical_height
from molsleuth.processing.maxima import Maxima, Surface, is_ripple, surface_of, unfolded
from molsleuth.processing.spectra import Floats, Plane

_MULTIPLET_HZ = 20.0
# These shares were chosen on eleven measured samples, for few peaks of four bonds or more.
_LEAST_OF_COLUMN, _LEAST_OF_TYPICAL, _LEAST_OF_DIAGONAL = 0.05, 0.02, 0.03
_LEAST_NOE_OF_DIAGONAL = 0.002
_DIAGONAL_HZ = 28.0


def long_range_peaks(plane: Plane, carbons_ppm: Floats) -> list[dict[str, Any]]:
    """Fields of a `LongRangePeak` for each peak of an HMBC."""
    maxima = surface_of(plane, _MULTIPLET_HZ, is_signed=False).maxima()
    maxima = maxima.where(maxima.height > 0)
    maxima = maxima.where(~is_ripple(maxima, plane, _LEAST_OF_COLUMN, 0.015))
    typical = typical_height(maxima.height[maxima.f2 > 0.2])  # TMS may tower over the sample.
    maxima = maxima.where(maxima.height > _LEAST_OF_TYPICAL * typical)
    peaks = zip(unfolded(maxima, plane, carbons_ppm), maxima.f2, maxima.height, strict=True)
    return [
        {"c": round(float(c), 2), "h": round(float(h), 3), "height": float(height)}
        for c, h, height in sorted(peaks, reverse=True)
    ]


def proton_pairs(plane: Plane, is_noesy: bool) -> list[dict[str, Any]]:
    """Fields of a `ProtonPair` for each pair that shows on both sides of the diagonal."""
    surface = surface_of(plane, _MULTIPLET_HZ, is_signed=is_noesy)
    maxima = surface.maxima()
    # The axes are often referenced apart, but the diagonal says by how much.
    near = maxima.where(np.abs(maxima.f1 - maxima.f2) < 0.25)
    offset = _weighted_median(near.f1 - near.f2, np.abs(near.height))
    surface = replace(surface, plane=replace(plane, f1_ppm=plane.f1_ppm - offset))
    maxima = maxima._replace(f1=maxima.f1 - offset)
    maxima = maxima.where(np.abs(maxima.f1 - maxima.f2) * plane.mhz > _DIAGONAL_HZ)
    maxima = maxima.where(~is_ripple(maxima, plane, 0.01, 0.01))
    mirror, noise = surface.at(maxima.f2, maxima.f1)
    diagonal = np.sqrt(np.abs(_diagonal(surface, maxima.f1) * _diagonal(surface, maxima.f2)))
    # t1 noise has no mirror image.
    shared = np.minimum(np.abs(maxima.height), mirror * np.sign(maxima.height))
    least = _LEAST_NOE_OF_DIAGONAL if is_noesy else _LEAST_OF_DIAGONAL
    is_real = (shared > 3 * noise) & (shared > 0.1 * np.abs(maxima.height))
    is_real &= np.sqrt(np.abs(shared * maxima.height)) > least * diagonal
    if is_noesy:
        # In a small molecule an NOE is opposite to the diagonal, and exchange is not.
        is_opposite = maxima.height * near.height.sum() < 0
        is_real &= is_opposite == (
            2 * (is_real & is_opposite).sum() > (is_real & ~is_opposite).sum()
        )
    else:
        is_real &= maxima.height > _LEAST_OF_TYPICAL / 2 * typical_height(maxima.height[is_real])
    return _pairs(maxima.where(is_real), plane.mhz)


def _weighted_median(values: Floats, weights: Floats) -> float:
    if len(values) == 0:
        return 0.0
    order = np.argsort(values)
    return float(values[order][np.cumsum(weights[order]).searchsorted(weights.sum() / 2)])


def _diagonal(surface: Surface, ppm: Floats) -> Floats:
    return surface.at(ppm, ppm)[0]


def _pairs(maxima: Maxima, mhz: float) -> list[dict[str, Any]]:
    """A peak, its mirror image and its other lobes are one pair, which lies at their mean."""
    groups: list[list[tuple[float, float, float]]] = []
    for f1, f2, height in zip(*maxima, strict=True):
        peak = max(f1, f2), min(f1, f2), abs(height)
        gaps = [max(abs(peak[0] - g[0][0]), abs(peak[1] - g[0][1])) * mhz for g in groups]
        if min(gaps, default=np.inf) < 0.8 * _MULTIPLET_HZ:
            groups[int(np.argmin(gaps))].append(peak)
        else:
            groups.append([peak])
    means = [np.average(g, axis=0, weights=[peak[2] for peak in g]).tolist() for g in groups]
    return [
        {"h1": round(h1, 3), "h2": round(h2, 3), "height": height}
        for h1, h2, height in sorted(means, reverse=True)
    ]
