"""What another instrument, sample or operator would have made of a spectrum."""

from functools import cache

import numpy as np

from molsleuth.models.groups import FEWEST_BINS
from molsleuth.models.ir_grid import BINS, CENTRES_CM, EDGES_CM, FLOOR

_STEPS = np.arange(BINS, dtype=np.float32)
_WIDTHS_CM = np.diff(EDGES_CM).astype(np.float32)


def augmented(spectra: np.ndarray, predicted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """float32 [spectra, BINS] as `on_grid` gives them.

    Where `predicted` is true, bands also move and change in height as the predictor's errors do.
    """
    count = len(spectra)

    def normal(columns: int = 1) -> np.ndarray:
        return rng.standard_normal((count, columns), np.float32)

    def wavy(knots: int) -> np.ndarray:
        return normal(knots) @ _between(knots)

    def by_kind(measured: float, made: float) -> np.ndarray:
        return np.where(predicted, made, measured).astype(np.float32)[:, None]

    shift_cm = 2 * normal() + by_kind(4, 6) * wavy(30)
    root = _moved(spectra, shift_cm / _WIDTHS_CM) - np.float32(FLOOR**0.5)
    root *= np.exp(0.15 * wavy(4) + by_kind(0.2, 0.25) * wavy(60))
    # A thick sample flattens its strong bands, which the power imitates.
    root = root.clip(1e-6) ** np.exp(0.12 * normal())
    ripple = by_kind(0.025, 0.04) * wavy(150) + 0.008 * normal(BINS)
    root += np.abs(normal()) * ripple + 0.02 * np.abs(normal() * wavy(8))
    absorbance = np.square(root.clip(0) + np.float32(FLOOR**0.5)) - np.float32(FLOOR)
    absorbance[~_ranges(np.isfinite(absorbance), predicted, rng)] = np.nan
    top = np.fmax.reduce(absorbance, 1, keepdims=True, initial=1e-6)
    return np.sqrt(absorbance.clip(0) / top + np.float32(FLOOR))


@cache
def _between(knots: int) -> np.ndarray:
    """[knots, BINS]: interpolates evenly spaced values."""
    distances = _STEPS * (knots - 1) / (BINS - 1) - np.arange(knots, dtype=np.float32)[:, None]
    return (1 - np.abs(distances)).clip(0)


def _moved(spectra: np.ndarray, bins: np.ndarray) -> np.ndarray:
    fraction, whole = np.modf((_STEPS - bins).clip(0, BINS - 1.001))
    below = whole.astype(np.intp) + BINS * np.arange(len(spectra))[:, None]
    return spectra.take(below) * (1 - fraction) + spectra.take(below + 1) * fraction


def _ranges(known: np.ndarray, predicted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """bool [spectra, BINS]: mostly all that is known, often less at the ends, at times a window."""
    count = len(known)
    trimmed = rng.random(count) < np.where(predicted, 0.8, 0.3)
    low = trimmed * np.searchsorted(CENTRES_CM, rng.uniform(440, 720, count))
    high = BINS - (rng.random(count) < 0.15) * rng.integers(0, 25, count)
    windowed = rng.random(count) < 0.08
    ends = np.sort(rng.integers(-80, BINS + 80, (2, count)), 0)
    low, high = np.where(windowed, ends, (low, high))[:, :, None]
    kept = known & (low <= _STEPS) & (high > _STEPS)
    return np.where(kept.sum(1, keepdims=True) >= FEWEST_BINS, kept, known)
