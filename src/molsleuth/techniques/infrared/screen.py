"""A rough IR cost for every molecule of a library, from coarse copies of their spectra."""

import numpy as np
from numba import njit

from molsleuth.models.ir_grid import BINS, MEDIA
from molsleuth.techniques.infrared.similarity import BandSimilarity, CurveSimilarity

KEPT_MEDIA = ("gas", "solid", "atr")
_AS_SOLID = np.array([MEDIA.index(name) for name in ("solid", "liquid", "mull", "solution")])
"""These are screened by one copy: the solid's, unless only another of them was measured."""
COARSE_BINS = BINS // 2
_STEPS = np.arange(COARSE_BINS)
_BLUR = np.exp(-0.5 * ((_STEPS[:, None] - _STEPS) / 5) ** 2).astype(np.float32)


def _detail(curves: np.ndarray) -> np.ndarray:
    """Halve the bins and take away most of what is broad. NaN, for not measured, becomes 0."""
    coarse = (curves[..., 0 : 2 * COARSE_BINS : 2] + curves[..., 1::2]) / 2
    known, values = np.isfinite(coarse).astype(np.float32), np.nan_to_num(coarse)
    mean = values.sum(-1, keepdims=True) / known.sum(-1, keepdims=True)
    return (values - 0.75 * (values @ _BLUR) / (known @ _BLUR + 1e-6) - 0.25 * mean) * known


def coarse_copies(spectra: np.ndarray, is_measured: np.ndarray) -> np.ndarray:
    """int8 [KEPT_MEDIA, molecules, COARSE_BINS]"""
    solid, molecules = _AS_SOLID[is_measured[:, _AS_SOLID].argmax(1)], np.arange(len(spectra))
    media = [solid if name == "solid" else MEDIA.index(name) for name in KEPT_MEDIA]
    detail = np.array([_detail(spectra[molecules, medium]) for medium in media])
    return np.round(127 * detail / (np.abs(detail).max(2, keepdims=True) + 1e-9)).astype(np.int8)


class IrScreen:
    def __init__(self, similarity: CurveSimilarity | BandSimilarity) -> None:
        self.template = _detail(similarity.template()).astype(np.float32)
        self.template /= np.linalg.norm(self.template) + 1e-9
        names = {
            MEDIA[medium] if MEDIA[medium] in KEPT_MEDIA else "solid" for medium in similarity.media
        }
        self.media = [KEPT_MEDIA.index(name) for name in names]
        # Set by judgement, against the cost of a 1H list beside it.
        self.weight = 12 if isinstance(similarity, CurveSimilarity) else 6

    def costs(self, copies: np.ndarray) -> np.ndarray:
        best = np.max([_correlate(copies[medium], self.template) for medium in self.media], 0)
        return self.weight * np.log(1.02 - best)


@njit(cache=True, nogil=True, fastmath=True)
def _correlate(copies: np.ndarray, template: np.ndarray) -> np.ndarray:
    found = np.empty(len(copies), np.float32)
    measured = (template != 0).astype(np.float32)
    for i in range(len(copies)):
        product, size = np.float32(0), np.float32(1e-6)
        for k in range(len(template)):
            value = np.float32(copies[i, k])
            product, size = product + value * template[k], size + value * value * measured[k]
        found[i] = product / np.sqrt(size)
    return found
